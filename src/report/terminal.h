/* Building blocks of text for people, 80 columns wide. All of them make control characters
 * harmless, so users' text may be passed as it is. */
#ifndef MB_REPORT_TERMINAL_H
#define MB_REPORT_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

#include "base/units.h"
#include "result/result.h"

#define TERMINAL_COLUMNS 80

struct terminal {
    FILE *out;
    bool colour, verbose;
};

/* Colour only on a terminal, and not under NO_COLOR. */
struct terminal terminal_on(FILE *out, bool verbose);

/* A bold line, wrapped, and an empty one. */
void terminal_heading(const struct terminal *terminal, const char *format, ...) PRINTF_LIKE(2);
/* Wrapped at spaces, every line indented. */
void terminal_paragraph(const struct terminal *terminal, unsigned indent, const char *format, ...)
    PRINTF_LIKE(3);
/* Wrapped at spaces, every line but the first indented. */
void terminal_hanging(const struct terminal *terminal, const char *format, ...) PRINTF_LIKE(2);
/* Continues a line that has reached `column`, wraps to `indent`, and ends the line. */
void terminal_wrap(const struct terminal *terminal, size_t column, size_t indent, const char *text);
/* One line: "  latency       156 ns  ±0.9%  median of 11 samples". What is not measured says so;
 * what is unavailable says why. A NULL number prints nothing. */
void terminal_number(const struct terminal *terminal, const char *label,
                     const struct number *number);
/* The counters that have values, then one line for each reason that others have none. */
void terminal_counters(const struct terminal *terminal, const struct numbers *counters);
/* Only what follows the values: why some are estimates, and those lines of reasons. */
void terminal_counter_notes(const struct terminal *terminal, const struct numbers *counters);
/* Only those lines of reasons. */
void terminal_missing_counters(const struct terminal *terminal, const struct numbers *counters);

/* The value with its unit, "~" before it if it is estimated or simulated; "n/a" without one. */
struct label terminal_value(const struct number *number);
/* "±0.9%"; "noisy" from ±100%; or empty without an interval. */
struct label terminal_spread(const struct number *number);
/* A bar of up to 15 columns, filled to `share`. */
struct label terminal_bar(double share, unsigned columns);
/* "1 thread on CPU 1", "8 threads". */
struct label terminal_threads(const struct result *result);

/* Aligned columns. `alignment` has an 'l' or an 'r' for each; cells are added row by row, and the
 * first row is the header. When it is too wide, the widest left-aligned column is shortened. */
struct table {
    const char *alignment;
    char **cells;
    size_t cell_count;
};
void table_cell(struct table *table, const char *format, ...) PRINTF_LIKE(2);
/* Adds several plain cells: a list that ends with NULL. */
void table_cells(struct table *table, ...) __attribute__((sentinel));
/* Prints and frees it. Columns with nothing under the header are left out. */
void table_print(const struct terminal *terminal, struct table *table);

#endif
