/* A number as a line that says where it came from. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/terminal.h"

#define LABEL_COLUMNS 14
#define VALUE_COLUMNS 13
#define SPREAD_COLUMNS 7

static size_t padding(const char *text, size_t columns)
{
    size_t width = text_width(text);
    return width < columns ? columns - width : 0;
}

static char *provenance(const struct number *number)
{
    static const char *const of_samples[] = {[AGGREGATE_MEDIAN] = "median",
                                             [AGGREGATE_P10] = "10th percentile",
                                             [AGGREGATE_SUM] = "sum",
                                             [AGGREGATE_MAX] = "highest"};
    if (!number_available(number))
        return alloc_printf("unavailable: %s", number->reason);
    if (number->source != SOURCE_MEASURED)
        return alloc_printf("%s%s%s", source_names[number->source], number->method ? ": " : "",
                            number->method ? number->method : "");
    if (number->sample_count > 1 && number->aggregate != AGGREGATE_POOLED)
        return alloc_printf("%s of %zu samples%s", of_samples[number->aggregate],
                            number->sample_count, number->has_interval ? ", 95% interval" : "");
    return alloc_string("measured");
}

void terminal_number(const struct terminal *terminal, const char *label,
                     const struct number *number)
{
    if (!number)
        return;
    struct label value = terminal_value(number), spread = terminal_spread(number);
    char *name = text_printable(label), *note = provenance(number);
    /* A long label takes the room that the value leaves. */
    char *start = alloc_printf("  %s %*s%s %*s%s  ", name,
                               (int)padding(name, LABEL_COLUMNS + padding(value.s, VALUE_COLUMNS)),
                               "", value.s, (int)padding(spread.s, SPREAD_COLUMNS), "", spread.s);
    fputs(start, terminal->out);
    terminal_wrap(terminal, text_width(start), LABEL_COLUMNS + VALUE_COLUMNS + SPREAD_COLUMNS + 6,
                  note);
    free(start);
    free(name);
    free(note);
}
