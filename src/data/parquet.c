/* Runs duckdb on a Parquet file. The file is its standard input and columns go by position, so no
 * text of the user's is ever part of the SQL, and no name is taken for a pattern or an address. */
#include "data/parquet.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/process.h"
#include "base/text.h"
#include "data/column_set.h"

#define MESSAGE_BYTES 400

#define NO_DOWNLOADS "SET autoinstall_known_extensions = false; "

static char *make_sql(enum parquet_part part, const size_t *columns, size_t count)
{
    char *list = alloc_string(part == PARQUET_NAMES ? "*" : "");
    for (size_t i = 0; i < count && part != PARQUET_NAMES; i++)
        alloc_append(&list, ", ",
                     part == PARQUET_TYPES ? "typeof(first(#%zu)) AS c%zu" : "#%zu AS c%zu",
                     columns[i] + 1, i);
    char *sql = alloc_printf(
        NO_DOWNLOADS "COPY (SELECT %s FROM (FROM read_parquet('/dev/stdin')%s)) "
                     "TO '/dev/stdout' (FORMAT csv, HEADER %s)",
        list, part == PARQUET_ROWS ? "" : " LIMIT 0", part == PARQUET_TYPES ? "false" : "true");
    free(list);
    return sql;
}

int parquet_check_program(const char *activity, struct error *err)
{
    char *program = process_find("duckdb");
    if (!program)
        return error_set(err, ERR_INPUT,
                         "%s Parquet needs the duckdb program on PATH; get it from "
                         "https://duckdb.org/install, or as duckdb-cli from conda-forge",
                         activity);
    free(program);
    return 0;
}

static int spawn(struct parquet_query *query, char *sql, int input, int output, struct error *err)
{
    /* The user's own ~/.duckdbrc might print something. */
    char *argv[] = {"duckdb", "-init", "/dev/null", "-batch", "-bail", "-c", sql, NULL};
    pid_t pid;
    int messages = memfd_create("duckdb-messages", MFD_CLOEXEC);
    int status =
        messages < 0
            ? error_errno(err, ERR_MACHINE, "cannot start duckdb")
            : process_start(argv, (struct process_streams){input, output, messages}, &pid, err);
    if (status == 0)
        *query = (struct parquet_query){pid, messages};
    else if (messages >= 0)
        close(messages);
    return status;
}

int parquet_start(struct parquet_query *query, int file, enum parquet_part part,
                  const size_t *columns, size_t count, struct input *text, struct error *err)
{
    int ends[2];
    if (parquet_check_program("reading", err) < 0)
        return -1;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, ERR_MACHINE, "cannot start duckdb");
    char *sql = make_sql(part, columns, count);
    int status = spawn(query, sql, file, ends[1], err);
    free(sql);
    close(ends[1]);
    if (status < 0) {
        close(ends[0]);
        return -1;
    }
    *text = (struct input){ends[0], .never_gzip = true};
    return input_need(text, INPUT_SAMPLE_BYTES, err);
}

int parquet_start_writing(struct parquet_query *query, int file, const struct typed_column *columns,
                          size_t count, FILE **csv, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, ERR_MACHINE, "cannot start duckdb");
    char *list = NULL;
    for (size_t i = 0; i < count; i++)
        alloc_append(&list, ", ", "%s: '%s'", columns[i].name, column_type_name(&columns[i]).s);
    char *sql = alloc_printf(NO_DOWNLOADS "COPY (FROM read_csv('/dev/stdin', header = true, "
                                          "auto_detect = false, columns = {%s})) "
                                          "TO '/dev/stdout' (FORMAT parquet, USE_TMP_FILE false)",
                             list);
    *csv = fdopen(ends[1], "w");
    int status = *csv ? spawn(query, sql, ends[0], file, err)
                      : error_errno(err, ERR_MACHINE, "cannot start duckdb");
    free(list);
    free(sql);
    close(ends[0]);
    query->writes = true;
    if (status < 0)
        *csv ? fclose(*csv) : close(ends[1]);
    return status;
}

int parquet_finish(struct parquet_query *query, struct error *err)
{
    if (!query->pid)
        return 0;
    int wait_status, status = process_wait(query->pid, &wait_status, NULL, err);
    if (status == 0 && process_exit_code(wait_status) != 0) {
        char message[MESSAGE_BYTES + 1] = {0};
        if (pread(query->messages, message, MESSAGE_BYTES, 0) > 0)
            message[strcspn(message, "\n")] = '\0';
        char *safe = text_printable(message);
        status = error_set(err, query->writes ? ERR_MACHINE : ERR_INPUT,
                           "duckdb cannot %s it as Parquet (exit %d): %s",
                           query->writes ? "write" : "read", process_exit_code(wait_status), safe);
        free(safe);
    }
    close(query->messages);
    *query = (struct parquet_query){0};
    return status;
}

void parquet_abandon(struct parquet_query *query)
{
    struct error ignored;
    if (query->pid)
        kill(query->pid, SIGKILL);
    parquet_finish(query, &ignored);
}
