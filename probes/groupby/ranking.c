/* Puts groups in order, and turns them into text. */
#include "probes/groupby/ranking.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "data/values.h"
#include "probes/groupby/query_request.h"

void ranking_of_keys(struct ranking *ranking, const struct key_column *column, struct group *groups,
                     uint64_t count, uint64_t wanted)
{
    *ranking = (struct ranking){
        count, {alloc_string("key"), alloc_string("count")}, 2, groups, .column = column};
    groups_rank(groups, count, wanted);
}

/* Larger for a larger number, and 0 for NULL. Numbers past 2^53 can come out equal. */
static uint64_t size_of(struct value value)
{
    if (value.kind == VALUE_NULL)
        return 0;
    double real = value.kind == VALUE_REAL ? value.real + 0.0 : (double)value.exact;
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits >> 63 ? ~bits : bits | two_to_the(63);
}

/* Ascending, with NULL last, and text by its bytes. */
static int compare_values(struct value a, struct value b)
{
    if (a.kind == VALUE_NULL || b.kind == VALUE_NULL)
        return (a.kind == VALUE_NULL) - (b.kind == VALUE_NULL);
    if (a.kind == VALUE_EXACT)
        return (a.exact > b.exact) - (a.exact < b.exact);
    if (a.kind == VALUE_REAL)
        return (a.real > b.real) - (a.real < b.real);
    size_t common = smaller(a.length, b.length);
    int order = common ? memcmp(a.text, b.text, common) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

static int compare_query_groups(const void *a, const void *b, void *context)
{
    const struct ranking *ranking = context;
    const struct group *first = a, *second = b;
    if (first->count != second->count)
        return first->count > second->count ? -1 : 1;
    struct value left[MOST_FIELDS], right[MOST_FIELDS];
    unsigned keys = ranking->query->key_count;
    answer_group(ranking->answer, first->key, left);
    answer_group(ranking->answer, second->key, right);
    int order = ranking->field_count > keys ? compare_values(right[keys], left[keys]) : 0;
    for (unsigned i = 0; i < keys && order == 0; i++)
        order = compare_values(left[i], right[i]);
    return order;
}

int ranking_of_query(struct ranking *ranking, const struct group_query *query,
                     const struct group_answer *answer, uint64_t wanted, struct error *err)
{
    *ranking = (struct ranking){answer_group_count(answer), .query = query, .answer = answer};
    for (unsigned i = 0; i < query->key_count; i++)
        ranking->names[ranking->field_count++] = alloc_string(query->keys[i]->name);
    for (unsigned i = 0; i < query->aggregate_count; i++)
        ranking->names[ranking->field_count++] = aggregate_name(&query->aggregates[i]);
    if (region_alloc(&ranking->region,
                     (struct region_request){ranking->count * sizeof(struct group)}, err) < 0)
        return error_prefix(err, "cannot sort the groups");
    ranking->groups = ranking->region.base;
    for (uint64_t i = 0; i < ranking->count; i++) {
        struct value values[MOST_FIELDS];
        answer_group(answer, i, values);
        ranking->groups[i] =
            (struct group){i, query->aggregate_count ? size_of(values[query->key_count]) : 0};
    }
    groups_rank_by(ranking->groups, ranking->count, wanted, compare_query_groups, ranking);
    return 0;
}

void ranking_free(struct ranking *ranking)
{
    for (unsigned i = 0; i < ranking->field_count; i++)
        free(ranking->names[i]);
    region_free(&ranking->region);
    *ranking = (struct ranking){0};
}

static void set_field(struct ranked_group *group, unsigned index, struct value value,
                      const struct typed_column *column)
{
    if (value.kind == VALUE_NULL) {
        group->fields[index] = (struct ranked_field){0};
    } else if (value.kind == VALUE_TEXT) {
        group->fields[index] = (struct ranked_field){value.length ? value.text : "", value.length};
    } else {
        const char *digits = group->digits[index].s;
        group->digits[index] = value_format_number(value, column ? column->places : 0);
        group->fields[index] = (struct ranked_field){digits, strlen(digits), true};
    }
}

void ranking_group(const struct ranking *ranking, uint64_t rank, struct ranked_group *group)
{
    struct group ranked = ranking->groups[rank];
    const struct group_query *query = ranking->query;
    if (!query) {
        /* Only Parquet tells the empty text from NULL. */
        const char *text = key_column_text(ranking->column, ranked.key, group->digits[0].s);
        bool is_null =
            ranking->column->has_nulls ? key_column_is_null(ranking->column, ranked.key) : !*text;
        group->fields[0] = (struct ranked_field){is_null ? NULL : text, strlen(text)};
        set_field(group, 1, (struct value){VALUE_EXACT, .exact = ranked.count}, NULL);
        return;
    }
    struct value values[MOST_FIELDS];
    answer_group(ranking->answer, ranked.key, values);
    for (unsigned i = 0; i < query->key_count; i++)
        set_field(group, i, values[i], query->keys[i]);
    for (unsigned i = 0, field = query->key_count; i < query->aggregate_count; i++, field++)
        set_field(group, field, values[field],
                  query->aggregates[i].function == FUNCTION_COUNT ? NULL
                                                                  : query->aggregates[i].column);
}

static json_t *list_keys(const struct ranking *ranking, uint64_t count)
{
    json_t *top = json_array();
    for (const struct group *group = ranking->groups; count > 0; group++, count--) {
        char digits[KEY_DIGITS_SIZE];
        json_t *entry = json_object();
        fields_set_text(entry, "key", key_column_text(ranking->column, group->key, digits));
        if (key_column_is_null(ranking->column, group->key))
            json_object_set_new(entry, "null", json_true());
        fields_set_count(entry, "count", group->count);
        json_array_append_new(top, entry);
    }
    return top;
}

static json_t *list_rows(const struct ranking *ranking, uint64_t count)
{
    json_t *names = json_array(), *rows = json_array();
    for (unsigned i = 0; i < ranking->field_count; i++)
        json_array_append_new(names, json_text(ranking->names[i]));
    for (uint64_t rank = 0; rank < count; rank++) {
        struct ranked_group group = {0};
        json_t *row = json_array();
        ranking_group(ranking, rank, &group);
        for (unsigned i = 0; i < ranking->field_count; i++) {
            struct ranked_field field = group.fields[i];
            char *text = field.text ? alloc_printf("%.*s", (int)field.length, field.text) : NULL;
            json_array_append_new(row, json_text(text));
            free(text);
        }
        json_array_append_new(rows, row);
    }
    return json_pack("{s:o, s:o, s:i, s:b}", "columns", names, "rows", rows, "keys",
                     (int)ranking->query->key_count, "has_nulls", true);
}

void ranking_list(const struct ranking *ranking, uint64_t count, struct result *result)
{
    count = smaller(count, ranking->count);
    if (ranking->query)
        json_object_set_new(result->extra, "groups", list_rows(ranking, count));
    else
        json_object_set_new(result->extra, "top", list_keys(ranking, count));
}
