/* The groups that a kernel found, as a checksum and as text. */
#include "probes/join/probe.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/random.h"
#include "data/values.h"

static const char *label_at(const struct query *query, uint32_t group, unsigned position)
{
    return query_label(query, group, query->shape->grouped_by[position]);
}

/* The checksum covers the labels' text, not their codes, so a table and its CSV get the same one.
 */
static uint64_t group_checksum(const struct query *query, uint32_t group, struct group_sum sum)
{
    uint64_t hash = mix64(mix64(mix64(sum.rows) ^ (uint64_t)sum.sum) ^ (uint64_t)(sum.sum >> 64));
    for (unsigned i = 0; i < query->shape->grouped_count; i++, hash = mix64(hash + 1))
        for (const char *text = label_at(query, group, i); *text; text++)
            hash = mix64(hash ^ (unsigned char)*text);
    return hash;
}

void answer_check(const struct query *query, const struct group_sum *sums, struct result *result)
{
    uint64_t groups = 0, matches = 0, checksum = 0;
    for (uint32_t group = 0; group < query->group_count; group++) {
        struct group_sum got = sums[group], expected = query->expected[group];
        if (got.sum != expected.sum || got.rows != expected.rows)
            result_fail(result,
                        "a group has %" PRIu64 " rows that sum to %s, where an independent method "
                        "finds %" PRIu64 " that sum to %s",
                        got.rows, value_format_decimal(got.sum, DECIMAL_PLACES).s, expected.rows,
                        value_format_decimal(expected.sum, DECIMAL_PLACES).s);
        if (got.rows == 0 || expected.rows == 0)
            continue;
        groups++;
        matches += got.rows;
        checksum += group_checksum(query, group, got);
    }
    fields_set_count(result->check, "rows", query->outer_rows);
    fields_set_count(result->check, "matches", matches);
    fields_set_count(result->check, "groups", groups);
    fields_set_textf(result->check, "checksum", "%016" PRIx64, checksum);
}

static int compare_groups(const void *a, const void *b, void *context)
{
    const struct query *query = context;
    int order = 0;
    for (unsigned i = 0; i < query->shape->grouped_count && order == 0; i++)
        order = strcmp(label_at(query, *(const uint32_t *)a, i),
                       label_at(query, *(const uint32_t *)b, i));
    return order;
}

static json_t *column_names(const struct query_shape *shape)
{
    json_t *names = json_array();
    for (unsigned i = 0; i < shape->grouped_count; i++) {
        unsigned table = shape->grouped_by[i];
        const struct table_shape *from =
            table == OUTER_TABLE ? &shape->outer : &shape->inners[table];
        json_array_append_new(names, json_text(from->columns[COLUMN_CODE]));
    }
    json_array_append_new(names, json_text("sum"));
    return names;
}

static json_t *label_json(const struct query *query, const char *label)
{
    if (query->has_nulls && !*label)
        return json_null();
    return json_text(query->has_nulls && strcmp(label, FIELD_EMPTY_TEXT) == 0 ? "" : label);
}

void answer_show(const struct query *query, const struct group_sum *sums, struct result *result)
{
    uint32_t *groups = alloc_zeroed(query->group_count, sizeof *groups), count = 0;
    for (uint32_t group = 0; group < query->group_count; group++)
        if (sums[group].rows > 0)
            groups[count++] = group;
    qsort_r(groups, count, sizeof *groups, compare_groups, (void *)query);
    json_t *rows = json_array();
    for (uint32_t i = 0; i < count; i++) {
        json_t *row = json_array();
        for (unsigned position = 0; position < query->shape->grouped_count; position++)
            json_array_append_new(row, label_json(query, label_at(query, groups[i], position)));
        bool is_null = query->priced && !query->priced[groups[i]];
        json_array_append_new(
            row, is_null ? json_null()
                         : json_text(
                               value_format_decimal(sums[groups[i]].sum, query->decimal_places).s));
        json_array_append_new(rows, row);
    }
    free(groups);
    json_object_set_new(result->extra, "groups",
                        json_pack("{so so sb}", "columns", column_names(query->shape), "rows", rows,
                                  "has_nulls", query->has_nulls));
}
