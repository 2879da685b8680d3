/* The rows that a run groups: 64-bit keys or a query's columns, generated or from a file. All
 * functions take settings whose defaults are filled in. */
#ifndef MB_PROBES_GROUPBY_SOURCE_H
#define MB_PROBES_GROUPBY_SOURCE_H

#include "probes/groupby/kernel_set.h"
#include "probes/groupby/reference.h"

/* All zeros is empty. */
struct group_source {
    struct summary summary;

    /* Without a query. */
    struct key_column column; /* the user's; zeroed for generated keys */
    struct region generated;
    uint64_t *keys;

    /* With one. */
    struct column_set table;
    struct group_query query;
    struct query_check check;
};

/* The groups of so many generated keys, unless the user says otherwise. */
uint64_t source_usual_groups(uint64_t rows);

/* The most memory that a run takes at one time on rows that are yet to be generated, those
 * included. Refuses a query that does not suit the generated table. */
int source_estimate(const struct groupby_settings *settings, const struct run_options *options,
                    const struct topology *topology, uint64_t *bytes, struct error *err);
/* What the kernels need besides the rows. */
uint64_t source_workspace_bytes(const struct group_source *source,
                                const struct groupby_settings *settings,
                                const struct run_options *options, const struct topology *topology);

/* Reads or generates the rows, in place of any earlier ones, and works out what the kernels are
 * checked against. */
int source_fill(struct group_source *source, struct bench *bench,
                const struct groupby_settings *settings, struct error *err);
void source_free(struct group_source *source);

/* Makes the kernels' specs for these rows. */
void source_init_kernels(const struct group_source *source, struct kernel_set *set,
                         const struct groupby_settings *settings,
                         const struct run_options *options);
/* Adds to a spec's name and params what the rows are. */
void source_label(const struct group_source *source, const struct groupby_settings *settings,
                  struct spec *spec);
/* NULL, or a guess about the file that the user should hear of. */
const char *source_note(const struct group_source *source);

#endif
