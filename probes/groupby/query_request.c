/* Reads the lists of --by and --agg, and holds db-benchmark's queries. */
#include "probes/groupby/query_request.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "data/column_loader.h"

const char *const aggregate_function_names[] = {"count", "sum", "min", "max", "avg", NULL};
const char *const benchmark_query_names[] = {"q1", "q2", "q3", "q4", "q5", "q7", "q10", NULL};

static const struct {
    const char *keys, *aggregates;
} benchmark_queries[] = {
    {"id1", "sum(v1)"},
    {"id1,id2", "sum(v1)"},
    {"id3", "sum(v1),avg(v3)"},
    {"id4", "avg(v1),avg(v2),avg(v3)"},
    {"id6", "sum(v1),sum(v2),sum(v3)"},
    {"id3", "max(v1),min(v2)"},
    {"id1,id2,id3,id4,id5,id6", "sum(v3),count(*)"},
};

/* Cuts the next item off a list, at a comma outside quotes and brackets. *list is NULL after the
 * last one. */
static char *take_item(char **list)
{
    char *item = *list, *at = item;
    bool quoted = false;
    for (int depth = 0; *at && (*at != ',' || quoted || depth > 0); at++) {
        quoted ^= *at == '"';
        depth += quoted ? 0 : (*at == '(') - (*at == ')');
    }
    *list = *at ? at + 1 : NULL;
    *at = '\0';
    return text_trim(item);
}

/* Takes away SQL's double quotes, inside which "" is one quote. */
static char *unquoted(const char *name)
{
    size_t length = strlen(name), kept = 0;
    char *copy = alloc_string(name);
    if (length < 2 || name[0] != '"' || name[length - 1] != '"')
        return copy;
    for (size_t at = 1; at < length - 1; at += 1 + (name[at] == '"' && name[at + 1] == '"'))
        copy[kept++] = name[at];
    copy[kept] = '\0';
    return copy;
}

static int add_key(struct query_request *request, char *item, struct error *err)
{
    if (request->key_count == MOST_KEYS)
        return error_set(err, ERR_INPUT, "a query has at most %d keys", MOST_KEYS);
    request->keys[request->key_count++] = unquoted(item);
    return 0;
}

static int add_aggregate(struct query_request *request, char *item, struct error *err)
{
    if (request->aggregate_count == MOST_AGGREGATES)
        return error_set(err, ERR_INPUT, "a query has at most %d aggregates", MOST_AGGREGATES);
    char *open = strchr(item, '(');
    if (!open || !text_ends_with(item, ")"))
        return error_set(err, ERR_INPUT,
                         "'%s' is not a function of a column, such as sum(price) or count(*)",
                         item);
    item[strlen(item) - 1] = '\0';
    *open = '\0';
    char *column = text_trim(open + 1);
    for (char *letter = item; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    const char *name = text_trim(item);
    int function = FUNCTION_AVG;
    if (strcmp(name, "mean") != 0 &&
        parse_choice(name, aggregate_function_names, &function, err) < 0)
        return -1;
    /* In SQL, count(1) counts every row, and not the values of the first column. */
    bool of_rows = !*column || strcmp(column, "*") == 0 ||
                   (function == FUNCTION_COUNT && strcmp(column, "1") == 0);
    if (of_rows && function != FUNCTION_COUNT)
        return error_set(err, ERR_INPUT, "%s needs a column, as in %s(price)", item, item);
    request->aggregates[request->aggregate_count++] = (struct aggregate_request){
        (enum aggregate_function)function, of_rows ? NULL : unquoted(column)};
    return 0;
}

static int add_items(struct query_request *request, const char *list,
                     int (*add)(struct query_request *, char *, struct error *), struct error *err)
{
    char *copy = alloc_string(list);
    int status = 0;
    for (char *rest = copy; rest && status == 0;) {
        char *item = take_item(&rest);
        status = *item ? add(request, item, err)
                       : error_set(err, ERR_INPUT, "the list '%s' has an empty item", list);
    }
    free(copy);
    return status;
}

int query_request_add_keys(struct query_request *request, const char *list, struct error *err)
{
    return add_items(request, list, add_key, err);
}

int query_request_add_aggregates(struct query_request *request, const char *list, struct error *err)
{
    return add_items(request, list, add_aggregate, err);
}

void query_request_benchmark(struct query_request *request, size_t index)
{
    struct error never;
    request->name = benchmark_query_names[index];
    query_request_add_keys(request, benchmark_queries[index].keys, &never);
    query_request_add_aggregates(request, benchmark_queries[index].aggregates, &never);
}

void query_request_free(struct query_request *request)
{
    for (unsigned i = 0; i < request->key_count; i++)
        free(request->keys[i]);
    for (unsigned i = 0; i < request->aggregate_count; i++)
        free(request->aggregates[i].column);
    *request = (struct query_request){0};
}

static int bind_column(const char *name, struct benchmark_table *table,
                       const struct column_set *set, const struct typed_column **column,
                       struct error *err)
{
    int index;
    if (parse_choice(name, benchmark_column_names, &index, err) < 0)
        return error_prefix(err, "without --input, the columns are those of db-benchmark");
    size_t at = 0;
    while (at < table->count && table->columns[at] != (unsigned)index)
        at++;
    if (at == table->count)
        table->columns[table->count++] = (unsigned)index;
    *column = &set->columns[at];
    return 0;
}

int query_request_bind_benchmark(const struct query_request *request, struct benchmark_table *table,
                                 const struct column_set *set, struct group_query *query,
                                 struct error *err)
{
    *query = (struct group_query){.rows = table->shape.rows,
                                  .key_count = request->key_count,
                                  .aggregate_count = request->aggregate_count};
    table->count = 0;
    for (unsigned i = 0; i < request->key_count; i++) {
        if (bind_column(request->keys[i], table, set, &query->keys[i], err) < 0)
            return -1;
        if (benchmark_table_type(table, (size_t)(query->keys[i] - set->columns)) == COLUMN_DOUBLE)
            return error_set(err, ERR_INPUT,
                             "%s holds doubles, which cannot be keys; group by an id",
                             request->keys[i]);
    }
    table->key_count = table->count;
    for (unsigned i = 0; i < request->aggregate_count; i++) {
        struct aggregate_request wanted = request->aggregates[i];
        query->aggregates[i].function = wanted.function;
        if (!wanted.column)
            continue;
        if (bind_column(wanted.column, table, set, &query->aggregates[i].column, err) < 0)
            return -1;
        if (wanted.function != FUNCTION_COUNT &&
            benchmark_table_type(table, (size_t)(query->aggregates[i].column - set->columns)) ==
                COLUMN_TEXT)
            return error_set(err, ERR_INPUT,
                             "%s needs numbers, but %s holds text; try v1, v2 or v3",
                             aggregate_function_names[wanted.function], wanted.column);
    }
    return 0;
}

/* The index of a column among those to read. It is read once for each use that it has. */
static size_t request_column(struct column_request *columns, size_t *count,
                             struct column_request column)
{
    for (size_t i = 0; i < *count; i++)
        if (columns[i].use == column.use && strcmp(columns[i].name, column.name) == 0)
            return i;
    columns[*count] = column;
    return (*count)++;
}

int query_request_load(const struct query_request *request, const struct key_request *file,
                       struct column_set *set, struct group_query *query, struct error *err)
{
    struct column_request columns[MOST_COLUMNS];
    size_t count = 0;
    *query = (struct group_query){.key_count = request->key_count,
                                  .aggregate_count = request->aggregate_count};
    for (unsigned i = 0; i < request->key_count; i++)
        query->keys[i] = &set->columns[request_column(
            columns, &count, (struct column_request){request->keys[i], USE_AS_KEY})];
    for (unsigned i = 0; i < request->aggregate_count; i++) {
        struct aggregate_request wanted = request->aggregates[i];
        struct column_request column = {
            wanted.column, wanted.function == FUNCTION_COUNT ? USE_FOR_NULLS : USE_AS_NUMBER,
            aggregate_function_names[wanted.function]};
        query->aggregates[i] = (struct query_aggregate){
            wanted.function,
            wanted.column ? &set->columns[request_column(columns, &count, column)] : NULL};
    }
    int status = column_set_load(set, file, columns, count, err);
    query->rows = set->rows;
    return status;
}

char *aggregate_name(const struct query_aggregate *aggregate)
{
    return alloc_printf("%s(%s)", aggregate_function_names[aggregate->function],
                        aggregate->column ? aggregate->column->name : "*");
}
