/* The memory of a table's columns. */
#include "data/column_set.h"

#include <stdlib.h>

void *column_set_array(struct column_set *set, uint64_t bytes, enum pages pages, struct error *err)
{
    struct region *region = &set->regions[set->region_count];
    if (region_alloc(region, (struct region_request){bytes + COLUMN_PADDING_BYTES, pages}, err) < 0)
        return NULL;
    set->region_count++;
    return region->base;
}

void column_set_free(struct column_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        free(set->columns[i].name);
    for (size_t i = 0; i < set->region_count; i++)
        region_free(&set->regions[i]);
    free(set->note);
    *set = (struct column_set){0};
}

struct label column_type_name(const struct typed_column *column)
{
    static const char *const names[] = {[COLUMN_INT32] = "int32",
                                        [COLUMN_INT64] = "int64",
                                        [COLUMN_DOUBLE] = "double",
                                        [COLUMN_TEXT] = "text"};
    return column->type == COLUMN_DECIMAL ? label_printf("decimal(%u)", column->places)
                                          : label_printf("%s", names[column->type]);
}
