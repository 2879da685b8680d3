/* Writes CSV, either to the file or to a duckdb that turns it into Parquet. */
#include "data/table_writer.h"

#include <signal.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "data/parquet.h"
#include "data/values.h"

static bool is_parquet(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".parquet") == 0;
}

int table_check_save(const char *path, struct error *err)
{
    if (is_parquet(path) && parquet_check_program("writing", err) < 0)
        return -1;
    return file_check_writable(path, err);
}

static void write_csv(FILE *out, const struct column_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        fprintf(out, "%s%c", set->columns[i].name, i + 1 < set->count ? ',' : '\n');
    for (uint64_t row = 0; row < set->rows && !ferror_unlocked(out) && !interrupted(); row++) {
        for (size_t i = 0; i < set->count; i++) {
            struct value value = column_value(&set->columns[i], row);
            if (value.kind == VALUE_TEXT)
                fwrite_unlocked(value.text, 1, value.length, out);
            else
                fputs_unlocked(value_format_number(value, set->columns[i].places).s, out);
            putc_unlocked(i + 1 < set->count ? ',' : '\n', out);
        }
    }
}

static int write_parquet(int file, const struct column_set *set, struct error *err)
{
    struct parquet_query query;
    FILE *csv;
    if (parquet_start_writing(&query, file, set->columns, set->count, &csv, err) < 0)
        return -1;
    /* If duckdb ends early, its own message says why. */
    void (*before)(int) = signal(SIGPIPE, SIG_IGN);
    write_csv(csv, set);
    fclose(csv);
    signal(SIGPIPE, before);
    return parquet_finish(&query, err);
}

int table_save(const char *path, const struct column_set *set, struct error *err)
{
    struct atomic_file file;
    if (atomic_file_open(&file, path, err) < 0)
        return -1;
    int status = 0;
    if (is_parquet(path))
        status = write_parquet(fileno(file.stream), set, err);
    else
        write_csv(file.stream, set);
    if (status == 0 && !interrupted())
        return atomic_file_commit(&file, err);
    atomic_file_abandon(&file);
    return status < 0 ? error_prefix(err, "%s", path) : 0;
}
