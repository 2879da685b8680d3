/* Collects the samples that the readers find, and turns them into results. */
#include "import/importer.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/stats.h"
#include "base/text.h"
#include "base/units.h"
#include "import/benchmarks.h"
#include "result/imported.h"

#define END_OF_YEAR_9999 253402300799.0
#define SCOPE_KEY "package"
/* A time is too coarse if its last digit is worth more than this share of it. */
#define COARSEST_STEP 0.02

const struct metric imported_latency = {"latency_ns", "ns", BETTER_LOWER, .main = true};
const struct metric imported_bytes_rate = {"bytes_per_s", "bytes/s", BETTER_HIGHER};
const struct metric imported_items_rate = {"ops_per_s", "1/s", BETTER_HIGHER};
const struct metric imported_cpu_time = {"cpu_time_ns", "ns", BETTER_LOWER};
const struct metric imported_allocated = {"allocated_bytes", "bytes", BETTER_LOWER};
const struct metric imported_allocations = {"allocations", "count", BETTER_LOWER};
const struct metric *const imported_metrics[] = {&imported_latency,
                                                 &imported_bytes_rate,
                                                 &imported_items_rate,
                                                 &imported_cpu_time,
                                                 &imported_allocated,
                                                 &imported_allocations,
                                                 NULL};

int importer_claim(struct importer *importer, const struct import_format *format, unsigned line,
                   struct error *err)
{
    importer->line = line;
    if (importer->format && importer->format != format)
        return error_set(err, ERR_INPUT,
                         "this output of %s is mixed with that of %s at line %u; keep each in a "
                         "file of its own",
                         format->tool, importer->format->tool, importer->first_line);
    if (!importer->format)
        importer->first_line = line;
    importer->format = format;
    return 0;
}

struct result *importer_result(struct importer *importer, const char *scope, const char *name,
                               struct error *err)
{
    struct document *document = importer->document;
    char *valid = text_valid_utf8(name), *key = alloc_printf("%s\n%s", scope ? scope : "", valid);
    const json_t *position = json_object_get(importer->positions, key);
    struct result *result = NULL;
    if (position) {
        result = document->results[json_integer_value(position)];
    } else if (!*name) {
        error_record(err, ERR_INPUT, "a benchmark has no name");
    } else if (document->result_count == IMPORT_MOST_RESULTS) {
        error_record(err, ERR_INPUT, "there are more than the limit of %s benchmarks",
                     format_grouped(IMPORT_MOST_RESULTS).s);
    } else {
        json_object_set_new_nocheck(importer->positions, key,
                                    json_integer((json_int_t)document->result_count));
        result = document_add(document, valid, importer->format->probe);
        fields_set_text(result->extra, IMPORTED_KEY, importer->format->tool);
        if (scope)
            fields_set_text(result->params, SCOPE_KEY, scope);
    }
    free(key);
    free(valid);
    return result;
}

static struct number *add_sample(const struct importer *importer, struct result *result,
                                 const struct metric *metric, double value)
{
    struct number *number = numbers_find(&result->metrics, metric->name);
    if (!isfinite(value) || (!number && result->metrics.count >= IMPORT_MOST_METRICS))
        return NULL;
    if (!number_available(number))
        number = numbers_set(&result->metrics, metric, value);
    number_add_sample(number, value, importer->process);
    return number;
}

void importer_sample(struct importer *importer, struct result *result, const struct metric *metric,
                     double value)
{
    add_sample(importer, result, metric, value);
}

void importer_summary(struct importer *importer, struct result *result, const struct metric *metric,
                      double value, double low, double high)
{
    struct number *number = add_sample(importer, result, metric, value);
    if (!number)
        return;
    number->has_interval = low > 0 && low <= value && value <= high && isfinite(high);
    number->ci95[0] = low;
    number->ci95[1] = high;
}

void importer_custom(struct importer *importer, struct result *result, const char *name,
                     const char *unit, enum better better, double value)
{
    char *spelled = alloc_zeroed(strlen(name) + 1, strlen("_per_")), *out = spelled;
    for (const char *at = name; *at; at++) {
        if (*at == '/')
            out = stpcpy(out, "_per_");
        else if (isalnum((unsigned char)*at))
            *out++ = (char)tolower((unsigned char)*at);
        else if (out > spelled)
            *out++ = '_';
    }
    /* A user's figure must not pass for a sample of the time. */
    const struct number *taken = numbers_find(&result->metrics, spelled);
    if (taken && (taken->main || strcmp(taken->unit, unit) != 0))
        alloc_append(&spelled, "_", "counter");
    if (*spelled)
        add_sample(importer, result, &(struct metric){spelled, unit, better}, value);
    free(spelled);
}

void importer_check_digits(struct result *result, const char *printed)
{
    double steps = 0;
    for (const char *at = printed; *at; at++)
        if (is_digit(*at))
            steps = 10 * steps + (*at - '0');
    if (steps * COARSEST_STEP < 1)
        result_warn(result, "few_digits",
                    "the time was printed as %.20s, which is too coarse to show a small change; "
                    "use a smaller unit, JSON output, or more work in an iteration",
                    printed);
}

void importer_skip(struct result *result, const char *reason)
{
    result_warn(result, SKIPPED_WARNING, "%s", *reason ? reason : "no reason was given");
}

void importer_name_params(struct result *result, const char *name, char separator)
{
    char *copy = text_valid_utf8(name), *rest = copy;
    strsep(&rest, "/");
    unsigned position = 0;
    for (char *part; (part = strsep(&rest, "/"));) {
        char *value = strchr(part, separator);
        bool is_named = value && value > part && value[1] != separator;
        if (is_named)
            *value++ = '\0';
        struct label numbered = label_printf("arg%u", ++position);
        double number = log_number(is_named ? value : part);
        fields_set(result->params, is_named ? part : numbered.s,
                   isnan(number) ? json_text(is_named ? value : part) : json_figure(number));
    }
    free(copy);
}

void importer_machine(struct importer *importer, const char *hostname, const char *cpu_model)
{
    json_t *machine = importer->document->machine;
    if (hostname)
        fields_set_text(machine, "hostname", hostname);
    if (cpu_model)
        fields_set(machine, "cpu", json_pack("{so}", "model", json_text(cpu_model)));
}

void importer_date(struct document *document, const char *date)
{
    struct tm time = {0};
    const char *at = date ? strptime(date, "%Y-%m-%d", &time) : NULL;
    if (!at || !*at || !(at = strptime(at + 1, "%H:%M:%S", &time)))
        return;
    long offset = strptime(at + strspn(at, ".0123456789"), "%z", &time) ? time.tm_gmtoff : 0;
    importer_date_unix(document, (double)(timegm(&time) - offset));
}

void importer_date_unix(struct document *document, double seconds)
{
    struct tm time;
    char text[32];
    if (seconds >= 0 && seconds <= END_OF_YEAR_9999 &&
        gmtime_r(&(time_t){(time_t)seconds}, &time) &&
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &time)) {
        free(document->started);
        document->started = alloc_string(text);
    }
}

double nanoseconds_in(const char *unit)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ps", 1e-3}, {"ns", 1},  {"us", 1e3},   {"µs", 1e3},    {"μs", 1e3},
                 {"ms", 1e6},  {"s", 1e9}, {"min", 60e9}, {"hr", 3600e9}, {"day", 86400e9}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            return units[i].ns;
    return NAN;
}

/* The iterations of one process share its memory layout, its compiled code and its moment. An
 * interval from them would shrink without limit and say nothing about the next run, so each process
 * counts once, with its median. */
static void summarise(struct number *number)
{
    if (number->sample_count == 1) {
        number->sample_count = !number->has_interval;
        return;
    }
    double *medians = alloc_zeroed(number->sample_count, sizeof *medians);
    unsigned count = 0;
    for (size_t first = 0, end = 0; first < number->sample_count; first = end, count++) {
        unsigned process = number->processes[first];
        while (end < number->sample_count && number->processes[end] == process)
            number->processes[end++] = count;
        medians[count] = stats_median(number->samples + first, end - first);
    }
    number->value = stats_median(medians, count);
    number->has_interval = stats_quantile_interval(medians, count, 0.5, 0.95, number->ci95);
    free(medians);
}

static void finish_result(struct result *result)
{
    for (size_t i = 0; i < result->metrics.count; i++)
        summarise(result->metrics.items[i]);
    const struct warning *skip = result_warning(result, SKIPPED_WARNING);
    if (result->metrics.count == 0)
        numbers_unavailable(&result->metrics, &imported_latency, "the benchmark %s",
                            skip ? "was skipped" : "failed");
    const struct metric *const times[] = {&imported_latency, &imported_cpu_time};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (numbers_value(&result->metrics, times[i]->name) == 0)
            numbers_unavailable(&result->metrics, times[i], "the tool rounded it to zero");
    result_name_counters(result, "the result was imported from another tool");
}

/* Puts a part of the scope before each name that several results have: first its last part, and
 * then, where that was not enough, the rest. */
static void qualify_names(struct document *document, bool in_full)
{
    json_t *uses = json_object();
    for (size_t i = 0; i < document->result_count; i++) {
        const char *name = document->results[i]->name;
        fields_set_count(uses, name, fields_count(uses, name, 0) + 1);
    }
    for (size_t i = 0; i < document->result_count; i++) {
        struct result *result = document->results[i];
        const char *scope = fields_text(result->params, SCOPE_KEY, NULL);
        if (!scope || fields_count(uses, result->name, 0) < 2)
            continue;
        const char *last = basename(scope);
        char *name = in_full ? alloc_printf("%.*s%s", (int)(last - scope), scope, result->name)
                             : alloc_printf("%s.%s", last, result->name);
        free(result->name);
        result->name = name;
    }
    json_decref(uses);
}

void importer_finish(struct importer *importer)
{
    struct document *document = importer->document;
    qualify_names(document, false);
    qualify_names(document, true);
    for (size_t i = 0; i < document->result_count; i++)
        finish_result(document->results[i]);
    json_t *unknown = json_pack("{ss s{} s[] s[] ss ss s{}}", "hostname", "", "cpu", "caches",
                                "numa_nodes", "kernel", "", "hypervisor", "", "build");
    json_object_update_missing(document->machine, unknown);
    json_decref(unknown);
}
