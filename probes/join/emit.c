/* Saves generated tables as CSV. Their labels are the generator's own, and need no quotes. */
#include "probes/join/generate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "data/values.h"
#include "machine/limits.h"

#define TYPICAL_ROW_BYTES 32

struct csv_table {
    struct atomic_file file;
    const struct generator *generator;
    const struct query *query;
    const struct table_shape *shape;
    unsigned index; /* of an inner table, or OUTER_TABLE */
};

static const struct table_shape *shape_at(const struct query_shape *shape, unsigned position)
{
    return position < shape->inner_count ? &shape->inners[position] : &shape->outer;
}

int emit_check(const char *directory, const struct generator *generator, struct error *err)
{
    const struct query_shape *shape = generator->shape;
    uint64_t rows = generator->outer_rows;
    for (unsigned i = 0; i <= shape->inner_count; i++) {
        char *path = alloc_printf("%s/%s.csv", directory, shape_at(shape, i)->name);
        struct stat status;
        bool exists = lstat(path, &status) == 0;
        if (exists)
            error_record(err, ERR_INPUT, "%s exists; remove it, or --emit to another directory",
                         path);
        free(path);
        if (exists)
            return -1;
        rows += i < shape->inner_count ? generator->inner_rows[i] : 0;
    }
    struct stat status;
    return stat(directory, &status) < 0 ? 0
                                        : limits_check_disk(directory, rows * TYPICAL_ROW_BYTES,
                                                            "--emit", "use a smaller --scale", err);
}

/* The year of the date table is both its filter and its label, and is written once. */
static bool is_written(const struct table_shape *shape, unsigned column)
{
    const char *name = shape->columns[column], *filter = shape->columns[COLUMN_FILTER];
    return name && !(column == COLUMN_CODE && filter && strcmp(name, filter) == 0);
}

static void write_field(const struct csv_table *table, const struct rows *row, unsigned column)
{
    const struct query *query = table->query;
    FILE *out = table->file.stream;
    if (column < COLUMN_VALUE)
        fprintf(out, "%" PRIu64, *rows_keys(row, column));
    else if (column == COLUMN_VALUE)
        fputs_unlocked(value_format_decimal(*rows_values(row), query->decimal_places).s, out);
    else if (column == COLUMN_FILTER)
        fputs_unlocked(generator_filter_text(table->generator, table->index, *rows_filters(row)).s,
                       out);
    else
        fputs_unlocked(dictionary_text(table->index == OUTER_TABLE
                                           ? query->outer_labels
                                           : query->inners[table->index].labels,
                                       *rows_codes(row)),
                       out);
}

/* With no row, the header. */
static void write_line(const struct csv_table *table, const struct rows *row)
{
    FILE *out = table->file.stream;
    for (unsigned column = 0; column < COLUMN_COUNT; column++) {
        if (!is_written(table->shape, column))
            continue;
        if (column > 0)
            putc_unlocked(',', out);
        if (row)
            write_field(table, row, column);
        else
            fputs_unlocked(table->shape->columns[column], out);
    }
    putc_unlocked('\n', out);
}

static int write_rows(void *context, const struct rows *rows, struct error *err)
{
    const struct csv_table *table = context;
    for (uint64_t at = 0; at < rows->count && !interrupted(); at++) {
        struct rows row = rows_slice(rows, at, 1);
        write_line(table, &row);
    }
    if (fflush(table->file.stream) != 0 || ferror(table->file.stream))
        return error_errno(err, ERR_MACHINE, "cannot write %s", table->file.path);
    return 0;
}

static int write_table(struct csv_table *table, const char *directory, struct error *err)
{
    char *path = alloc_printf("%s/%s.csv", directory, table->shape->name);
    int status = file_make_parents(path, err) < 0 ? -1 : atomic_file_open(&table->file, path, err);
    free(path);
    if (status < 0)
        return -1;
    write_line(table, NULL);
    if (table->index != OUTER_TABLE)
        return write_rows(table, &table->query->inners[table->index].table.rows, err);
    struct group_sum *unused = alloc_zeroed(table->query->group_count, sizeof *unused);
    status = generate_outer_into(table->generator, table->query,
                                 (struct row_sink){write_rows, table}, unused, err);
    free(unused);
    return status;
}

int emit_tables(const char *directory, const struct generator *generator, const struct query *query,
                struct error *err)
{
    unsigned inner_count = query->shape->inner_count;
    struct csv_table tables[MAX_INNERS + 1] = {0};
    int status = 0;
    for (unsigned i = 0; i <= inner_count && status == 0; i++) {
        tables[i] = (struct csv_table){.generator = generator,
                                       .query = query,
                                       .shape = shape_at(query->shape, i),
                                       .index = i < inner_count ? i : OUTER_TABLE};
        status = write_table(&tables[i], directory, err);
    }
    bool whole = !interrupted();
    for (unsigned i = 0; i <= inner_count; i++) {
        if (status == 0 && whole)
            status = atomic_file_commit(&tables[i].file, err);
        atomic_file_abandon(&tables[i].file);
    }
    return status;
}
