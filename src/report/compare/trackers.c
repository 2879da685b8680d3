/* A run's gated figures for services that keep a history: github-action-benchmark and Bencher. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/text.h"
#include "compare/gated.h"
#include "report/report.h"
#include "result/json.h"

/* Bencher refuses longer names. */
#define BENCHER_NAME_BYTES 1024
#define BENCHER_MEASURE_BYTES 64
#define CHECKSUM_BYTES 9 /* a tilde and eight digits */

typedef void exporter(json_t *root, const struct result *result, struct figure figure);

/* A result that failed its check is left out: its figures would pass for a speed-up. */
static void print_figures(FILE *out, const struct document *document, json_t *root, exporter *add)
{
    for (size_t r = 0; r < document->result_count; r++) {
        const struct result *result = document->results[r];
        size_t count;
        struct figure *figures = gated_figures(result, &(struct criteria){0}, &count);
        for (size_t i = 0; i < count; i++)
            if (figures[i].gated && result_ok(result))
                add(root, result, figures[i]);
        free(figures);
    }
    json_print(out, root);
    json_decref(root);
}

/* The action takes one direction for a whole file, customSmallerIsBetter here, so a rate becomes
 * the time for a unit of work. */
static void add_for_github(json_t *root, const struct result *result, struct figure figure)
{
    const struct number *number = figure.number;
    double value = number->value, half = (number->ci95[1] - number->ci95[0]) / 2;
    json_t *entry = json_object();
    fields_set_textf(entry, "name", "%s %s", result->name, number->name);
    if (figure.better != BETTER_HIGHER) {
        fields_set_text(entry, "unit", *number->unit ? number->unit : "count");
    } else if (text_ends_with(number->unit, "/s")) {
        value = 1e9 / value;
        fields_set_text(entry, "unit", strcmp(number->unit, "bytes/s") == 0 ? "ns/byte" : "ns/op");
    } else {
        value = 1 / value;
        fields_set_textf(entry, "unit", "1/%s", number->unit);
    }
    fields_set_real(entry, "value", value);
    if (number->has_interval && number->value != 0)
        fields_set_textf(entry, "range", "± %.3g", fabs(half * value / number->value));
    fields_set_textf(entry, "extra", "%s, %s", format_value(number->value, number->unit).s,
                     source_names[number->source]);
    for (size_t i = 0; i < result->warning_count; i++)
        fields_set_textf(entry, "extra", "%s\nwarning (%s): %s", fields_text(entry, "extra", ""),
                         result->warnings[i].code, result->warnings[i].message);
    if (isfinite(value))
        json_array_append(root, entry);
    json_decref(entry);
}

void report_github_benchmark(FILE *out, const struct document *document)
{
    print_figures(out, document, json_array(), add_for_github);
}

/* The member of this name. One of more than `limit` bytes is cut at a character's boundary, and
 * ends in a checksum of the whole, so that names which start alike keep their own histories. */
static json_t *member(json_t *object, const char *name, size_t limit)
{
    char *key = text_valid_utf8(*name ? name : "unnamed");
    if (strlen(key) > limit) {
        size_t length = limit - CHECKSUM_BYTES;
        while (((unsigned char)key[length] & 0xc0) == 0x80)
            length--;
        snprintf(key + length, CHECKSUM_BYTES + 1, "~%08" PRIx32,
                 (uint32_t)crc32_z(0, (const unsigned char *)name, strlen(name)));
    }
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    json_t *found = json_object_get(object, key);
    free(key);
    return found;
}

static void add_for_bencher(json_t *root, const struct result *result, struct figure figure)
{
    const struct number *number = figure.number;
    json_t *measure =
        member(member(root, result->name, BENCHER_NAME_BYTES), number->name, BENCHER_MEASURE_BYTES);
    fields_set_real(measure, "value", number->value);
    if (number->has_interval) {
        fields_set_real(measure, "lower_value", number->ci95[0]);
        fields_set_real(measure, "upper_value", number->ci95[1]);
    }
}

void report_bencher(FILE *out, const struct document *document)
{
    print_figures(out, document, json_object(), add_for_bencher);
}
