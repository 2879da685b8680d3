/* Tables in the shapes of TPC-H and of the Star Schema Benchmark. A row depends only on the seed
 * and its number, so any thread can make any part, and a table need never be whole in memory. */
#ifndef MB_PROBES_JOIN_GENERATE_H
#define MB_PROBES_JOIN_GENERATE_H

#include "probes/join/join.h"
#include "probes/join/query.h"

#define CALENDAR_DAYS 2557 /* 1992 to 1998 */

struct generator {
    const struct query_shape *shape;
    uint64_t inner_rows[MAX_INNERS], outer_rows;
    uint64_t salts[MAX_INNERS + 1];
    bool random_keys;
    int32_t calendar[CALENDAR_DAYS];
};

void generator_init(struct generator *generator, const struct join_settings *settings,
                    uint64_t seed);
/* Starts a query: its inner tables, labels and statistics. */
int generate_inners(const struct generator *generator, enum pages pages, struct query *query,
                    struct error *err);
/* Fills `rows` with the outer rows from number `first` on, and adds their part of the answer to
 * `sums`, which it knows from how it made them and not by any join. */
void generate_outer(const struct generator *generator, const struct query *query, uint64_t first,
                    const struct rows *rows, struct group_sum *sums);
/* The whole outer table, a batch at a time, with `sums` as above. Stops at an interrupt. */
int generate_outer_into(const struct generator *generator, const struct query *query,
                        struct row_sink sink, struct group_sum *sums, struct error *err);

/* The text of a filter column's value, as a file has it. */
struct label generator_filter_text(const struct generator *generator, unsigned inner,
                                   int32_t filter);

/* Saves generated tables as CSV, so that any engine can run the same work. */

/* Refuses a directory that already has a table of one of these names, or lacks the room. */
int emit_check(const char *directory, const struct generator *generator, struct error *err);
/* Writes TABLE.csv for each table: all of them or none. */
int emit_tables(const char *directory, const struct generator *generator, const struct query *query,
                struct error *err);

#endif
