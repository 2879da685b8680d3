/* Gets the rows of a run, and describes them in its results. */
#include "probes/groupby/source.h"

#include <math.h>
#include <stdlib.h>

#include "data/table_writer.h"

uint64_t source_usual_groups(uint64_t rows)
{
    uint64_t groups = (unsigned __int128)rows * GROUPBY_DEFAULT_GROUPS / GROUPBY_DEFAULT_ROWS;
    return smaller(larger(groups, 1), rows);
}

void source_init_kernels(const struct group_source *source, struct kernel_set *set,
                         const struct groupby_settings *settings, const struct run_options *options)
{
    if (settings->query)
        kernel_set_init_query(set, settings, options, &source->query,
                              source->table.region_count ? &source->check : NULL);
    else
        kernel_set_init(set, settings, options, source->summary, source->keys);
}

uint64_t source_workspace_bytes(const struct group_source *source,
                                const struct groupby_settings *settings,
                                const struct run_options *options, const struct topology *topology)
{
    struct kernel_set set;
    source_init_kernels(source, &set, settings, options);
    set.expected = source->summary;
    uint64_t bytes = kernel_set_bytes(&set, topology);
    kernel_set_free(&set);
    return bytes;
}

static int bind_generated(struct group_source *source, const struct groupby_settings *settings,
                          struct benchmark_table *table, struct error *err)
{
    *table = (struct benchmark_table){settings->shape, settings->input.pages};
    return query_request_bind_benchmark(settings->query, table, &source->table, &source->query,
                                        err);
}

int source_estimate(const struct groupby_settings *settings, const struct run_options *options,
                    const struct topology *topology, uint64_t *bytes, struct error *err)
{
    const struct key_shape *shape = &settings->shape;
    struct group_source source = {{shape->rows, shape->groups}};
    uint64_t input = shape->rows * sizeof(uint64_t), checking = 0;
    if (settings->query) {
        struct benchmark_table table;
        if (bind_generated(&source, settings, &table, err) < 0)
            return -1;
        input = benchmark_table_describe(&table, &source.table);
        source.summary.groups = benchmark_table_groups(&table);
        checking = query_check_bytes(shape->rows, source.summary.groups);
    }
    *bytes = input + larger(checking, source_workspace_bytes(&source, settings, options, topology));
    source_free(&source);
    return 0;
}

static int load_keys(struct group_source *source, struct bench *bench,
                     const struct groupby_settings *settings, struct error *err)
{
    bench_progress(bench, "reading the keys", NAN);
    if (key_column_load(&source->column, &settings->input, err) < 0)
        return -1;
    /* The column is ours, and its keys are overwritten only when their text is no longer needed. */
    source->keys = (uint64_t *)source->column.keys;
    source->summary.rows = source->column.rows;
    source->summary.checksum = checksum_of_rows(source->keys, source->summary.rows);
    bench_progress(bench, "sorting the keys, to check the kernels against", NAN);
    return count_groups_by_sorting(source->keys, source->summary.rows, &source->summary.groups,
                                   err);
}

static int generate_keys(struct group_source *source, struct bench *bench,
                         const struct groupby_settings *settings, struct error *err)
{
    const struct key_shape *shape = &settings->shape;
    struct region_request request = {larger(shape->rows, 1) * sizeof(uint64_t),
                                     settings->input.pages};
    if (!source->generated.base && region_alloc(&source->generated, request, err) < 0)
        return -1;
    bench_progress(bench, "making the keys", NAN);
    source->keys = source->generated.base;
    keys_generate(shape, source->keys);
    source->summary =
        (struct summary){shape->rows, shape->groups, checksum_of_rows(source->keys, shape->rows)};
    return settings->emit_path ? keys_save(settings->emit_path, source->keys, shape->rows, err) : 0;
}

static int generate_table(struct group_source *source, struct bench *bench,
                          const struct groupby_settings *settings, struct error *err)
{
    struct benchmark_table table;
    bench_progress(bench, "making the table", NAN);
    if (bind_generated(source, settings, &table, err) < 0 ||
        benchmark_table_generate(&table, &source->table, err) < 0)
        return -1;
    if (!settings->emit_path || interrupted())
        return 0;
    bench_progress(bench, "saving the table", NAN);
    return table_save(settings->emit_path, &source->table, err);
}

int source_fill(struct group_source *source, struct bench *bench,
                const struct groupby_settings *settings, struct error *err)
{
    if (!settings->query)
        return (settings->input.path ? load_keys : generate_keys)(source, bench, settings, err);
    source_free(source);
    if (settings->input.path)
        bench_progress(bench, "reading the table", NAN);
    int status = settings->input.path ? query_request_load(settings->query, &settings->input,
                                                           &source->table, &source->query, err)
                                      : generate_table(source, bench, settings, err);
    if (status < 0 || interrupted())
        return status;
    bench_progress(bench, "answering the query, to check the kernels against", NAN);
    status = query_check_make(&source->check, &source->query, err);
    source->summary = (struct summary){source->check.rows, source->check.groups};
    return status;
}

void source_free(struct group_source *source)
{
    key_column_free(&source->column);
    region_free(&source->generated);
    column_set_free(&source->table);
    query_check_free(&source->check);
}

static void label_generated(struct spec *spec, const struct groupby_settings *settings)
{
    const struct key_shape *shape = &settings->shape;
    if (shape->rows != (settings->query ? GROUPBY_QUERY_ROWS : GROUPBY_DEFAULT_ROWS))
        spec_name_add(spec, "rows=%s", format_count_option(shape->rows).s);
    if (shape->groups != (settings->query ? 0 : source_usual_groups(shape->rows)))
        spec_name_add(spec, "groups=%s", format_count_option(shape->groups).s);
    const char *name = key_distribution_names[shape->distribution];
    fields_set_text(spec->params, "dist", name);
    if (shape->distribution == DISTRIBUTION_ZIPF) {
        fields_set_real(spec->params, "zipf_exponent", shape->exponent);
        spec_name_add(spec, "dist=%s:%.10g", name, shape->exponent);
    } else if (shape->distribution != DISTRIBUTION_UNIFORM) {
        spec_name_add(spec, "dist=%s", name);
    }
}

/* The name leaves out the file's folder, so that the same file compares across machines. */
static void label_loaded(struct spec *spec, const struct groupby_settings *settings,
                         const struct key_column *column)
{
    const struct key_request *input = &settings->input;
    const char *slash = strrchr(input->path, '/');
    const char *name = column->name ? column->name : input->column;
    spec_name_add(spec, "input=%s", slash ? slash + 1 : input->path);
    fields_set_text(spec->params, "input", input->path);
    if (!settings->query)
        fields_set_text(spec->params, "key_type", column->kind == KEYS_TEXT ? "text" : "integer");
    if (name) {
        spec_name_add(spec, "column=%s", name);
        fields_set_text(spec->params, "column", name);
    }
}

static void label_query(struct spec *spec, const char *name, const struct group_query *query)
{
    char *keys = NULL, *aggregates = NULL, *types = NULL;
    for (unsigned i = 0; i < query->key_count; i++) {
        alloc_append(&keys, ",", "%s", query->keys[i]->name);
        alloc_append(&types, ",", "%s", column_type_name(query->keys[i]).s);
    }
    for (unsigned i = 0; i < query->aggregate_count; i++) {
        const struct query_aggregate *aggregate = &query->aggregates[i];
        char *text = aggregate_name(aggregate);
        alloc_append(&aggregates, ",", "%s", text);
        alloc_append(&types, ",", "%s",
                     aggregate->function == FUNCTION_COUNT ? "any"
                                                           : column_type_name(aggregate->column).s);
        free(text);
    }
    if (name) {
        spec_name_add(spec, "query=%s", name);
        fields_set_text(spec->params, "query", name);
    } else {
        spec_name_add(spec, "by=%s/agg=%s", keys, aggregates);
    }
    fields_set_text(spec->params, "by", keys);
    fields_set_text(spec->params, "agg", aggregates);
    fields_set_text(spec->params, "types", types);
    free(keys);
    free(aggregates);
    free(types);
}

void source_label(const struct group_source *source, const struct groupby_settings *settings,
                  struct spec *spec)
{
    if (settings->query)
        label_query(spec, settings->query->name, &source->query);
    if (settings->input.path)
        label_loaded(spec, settings, &source->column);
    else
        label_generated(spec, settings);
}

const char *source_note(const struct group_source *source)
{
    return source->column.note ? source->column.note : source->table.note;
}
