/* The states of a query's aggregates: adding rows to them, merging them, and reading them. */
#ifndef MB_PROBES_GROUPBY_ENGINE_STATES_H
#define MB_PROBES_GROUPBY_ENGINE_STATES_H

#include "probes/groupby/engine/layout.h"

/* Each adds a block of rows, from the columns or from a partition, to the slots of their groups. */
void states_add_rows(const struct row_layout *layout, uint64_t first, size_t count,
                     uint64_t *const *slots);
void states_add_records(const struct row_layout *layout, const uint64_t *records, size_t count,
                        uint64_t *const *slots);
/* Adds the rows and the states of one slot to another's, and reads neither key. */
void states_merge(const struct row_layout *layout, uint64_t *slot, const uint64_t *from);

/* Works out the averages of an answer's group. */
void states_finish(const struct row_layout *layout, uint64_t *group);
struct value states_value(const struct row_layout *layout, unsigned aggregate,
                          const uint64_t *group);

#endif
