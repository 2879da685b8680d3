/* Any bytes as a user's table: read as a key column, by name and by number, as prices and
 * dates, and as typed columns. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "data/column_loader.h"
#include "data/values.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever is read as a number must print as text that gives the same number again. */
static void load_typed(const struct key_request *file)
{
    const struct column_request requests[] = {
        {"1", USE_AS_KEY}, {file->column ? file->column : "1", USE_AS_NUMBER, "sum"}};
    struct column_set set;
    struct error err;
    uint64_t rows = column_set_load(&set, file, requests, 2, &err) == 0 ? set.rows : 0;
    for (uint64_t row = 0; row < rows; row++) {
        struct value value = column_value(&set.columns[1], row);
        if (value.kind == VALUE_NULL)
            continue;
        struct label printed = value_format_number(value, set.columns[1].places);
        struct field field = {printed.s, strlen(printed.s)};
        struct exact_number exact;
        double real;
        if (value.kind == VALUE_EXACT ? !value_exact(field, &exact) || exact.units != value.exact
                                      : !value_real(field, false, &real) || real != value.real)
            abort();
    }
    column_set_free(&set);
}

static void load(const char *path, const char *name, uint8_t flags)
{
    struct key_request request = {
        path,
        name,
        {(enum table_header)(flags % 3), .no_quotes = flags & 4, .skip_lines = flags >> 7},
        PAGES_4K};
    struct key_column column;
    struct error err;
    load_typed(&request);
    if (key_column_load(&column, &request, &err) < 0)
        return;
    for (uint64_t row = 0; row < column.rows; row++) {
        char digits[KEY_DIGITS_SIZE];
        const char *text = key_column_text(&column, column.keys[row], digits);
        struct field field = {text, strlen(text)};
        int64_t price, again;
        int32_t date;
        value_date(field, &date, &err);
        if (value_decimal(field, &(struct decimal_style){0}, &price, &err) < 0)
            continue;
        struct label printed = value_format_decimal(price, DECIMAL_PLACES);
        field = (struct field){printed.s, strlen(printed.s)};
        if (value_decimal(field, &(struct decimal_style){0}, &again, &err) < 0 || again != price)
            abort();
    }
    key_column_free(&column);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Parquet is read by another program. */
    if (size == 0 || memmem(data, size, "PAR1", 4))
        return 0;
    int fd = memfd_create("table", 0);
    if (fd < 0 || write(fd, data + 1, size - 1) != (ssize_t)size - 1)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    static const char *const names[] = {"k", "1", "2", NULL};
    load(path, names[data[0] >> 3 & 3], data[0]);
    close(fd);
    return 0;
}
