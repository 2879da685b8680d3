/* A star join and its tables: every outer row meets the chosen rows of each inner table that have
 * its key for that table, and its value is summed in the group of their labels. TPC-H's shape is
 * the star with one inner table. */
#ifndef MB_PROBES_JOIN_QUERY_H
#define MB_PROBES_JOIN_QUERY_H

#include "data/dictionary.h"
#include "probes/join/columns.h"

#define MAX_LABELS 256
#define OUTER_TABLE MAX_INNERS /* in place of the index of an inner table */

/* The names and the constants of a query. */
struct table_shape {
    const char *name;
    const char *columns[COLUMN_COUNT]; /* NULL where it has none */
    int32_t least, most;               /* the filter of an inner table */
};

struct query_shape {
    unsigned inner_count;
    struct table_shape inners[MAX_INNERS], outer;
    /* Whose labels make up a group, in the order shown. */
    unsigned grouped_by[MAX_INNERS], grouped_count;
};

extern const struct query_shape tpch_shape, star_shape;

/* What a database's catalog and planner would know of an inner table before the query. */
struct inner_statistics {
    uint64_t least_key, most_key, varying_bits; /* of the chosen rows */
    uint64_t chosen_rows;
    /* The labels of the chosen rows are numbered from 1, so that 0 can stand for no row. */
    uint16_t digit_of_code[MAX_LABELS];
    uint8_t code_of_digit[MAX_LABELS + 1];
    unsigned digit_count; /* 0 included */
};

struct inner_table {
    struct column_table table;
    struct dictionary *labels;
    struct inner_statistics statistics;
    uint32_t stride; /* a group's index is the outer code plus each inner digit times its stride */
};

struct group_sum {
    __int128 sum;
    uint64_t rows;
};

/* All zeros is empty. */
struct query {
    const struct query_shape *shape;
    struct inner_table inners[MAX_INNERS];
    bool unique; /* no two chosen rows of an inner table have the same key */

    uint64_t outer_rows;
    struct column_table outer; /* empty when it is streamed */
    struct dictionary *outer_labels;
    unsigned decimal_places;

    uint32_t group_count;
    struct group_sum *expected; /* the answer, by a method that no kernel uses */
    bool has_nulls;             /* an empty label is NULL, and the empty text is FIELD_EMPTY_TEXT */
    bool *priced;               /* NULL, or for each group whether any of its values is not NULL */
    char *note;                 /* NULL, or what the user should hear about the files */
};

/* Where the rows of the outer table go as they are generated or read. */
struct row_sink {
    int (*take)(void *context, const struct rows *rows, struct error *err);
    void *context;
};

void query_init(struct query *query, const struct query_shape *shape);
void query_free(struct query *query);
unsigned shape_columns(const struct table_shape *shape);

/* Once the inner tables are filled. */
void query_gather_statistics(struct query *query);
/* Numbers the groups, from the statistics and this many outer labels. */
void query_set_strides(struct query *query, unsigned outer_labels);
/* Does that, and starts the expected sums at zero. */
void query_number_groups(struct query *query, unsigned outer_labels);
/* The label of a group from one table: an inner one, or OUTER_TABLE. */
const char *query_label(const struct query *query, uint32_t group, unsigned table);

static inline bool shape_chooses(const struct table_shape *shape, int32_t filter)
{
    return (uint32_t)filter - (uint32_t)shape->least <=
           (uint32_t)shape->most - (uint32_t)shape->least;
}

#endif
