/* A module is all that the rest of mb knows about one probe: its command, what its figures mean,
 * how its results are shown, and its part in the survey. probes/modules.h lists the modules. */
#ifndef MB_MODULE_MODULE_H
#define MB_MODULE_MODULE_H

#include <stdio.h>

#include "result/set.h"

struct entries;
struct page;
struct terminal;

/* The unit and the direction of a metric are stored with each of its numbers. */
struct metric_description {
    const char *name, *label, *meaning;
};

/* Only the name and the command are required. Every table ends with {0}. Any field of a saved
 * result may be missing, so a view checks what it reads. */
struct module {
    const char *name; /* of the command, and the "probe" of its results */
    const struct command *command;
    const struct command *older_program; /* runs when mb is started under that command's name */
    const char *group;                   /* its heading in mb --help, if that is not "Measure" */
    const char *title;                   /* of its section of a page */

    const struct metric_description *metrics, *shared_metrics;
    const char *const *metric_prefixes; /* such as "read_", for one kind of operation's metrics */

    /* Shows the set, or its first results, and returns how many it showed. 0 leaves the first to
     * the general view. Failed checks and warnings are not its job. */
    size_t (*text)(const struct terminal *terminal, struct result_run run);
    int (*micbench)(FILE *out, const struct result *result, struct error *err);

    /* Its section of a page: its own figures, then curves and matrices (report/html/views.h). */
    void (*html)(struct page *page, struct entries results);
    const struct curve_kind *curves;
    const struct matrix_kind *matrices;
    /* The params that can tell its curves apart in a legend; ends with NULL. Only the value of the
     * first is shown, as in "mutex, critical=100". Without a list, any param can. */
    const char *const *legend_params;

    const struct survey_step *steps; /* see probes/survey/steps.h */
};

extern const struct module *const modules[]; /* ends with NULL */

/* NULL for a name that no module has, such as the probe of an imported result. */
const struct module *module_named(const char *name);
/* NULL if the module is NULL or reports no such metric. */
const struct metric_description *module_metric(const struct module *module, const char *name);

#endif
