#include "probes/survey/steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cmd/cli/measure.h"
#include "cmd/commands.h"
#include "process/words.h"

#define LEAST_SECONDS 0.001

static void add_option(struct words *words, bool wanted, const char *option, const char *value)
{
    if (wanted) {
        words_add(words, option);
        words_add(words, value);
    }
}

static int run_words(struct survey *survey, struct words *words, double share, struct error *err)
{
    const struct run_options *options = &survey->options;
    unsigned takes = survey->step->takes;
    add_option(words, takes & TAKES_THREADS && options->threads, "--threads",
               label_printf("%u", options->threads).s);
    add_option(words, options->cpus, "--cpus", options->cpus);
    add_option(words, takes & TAKES_PAGES && options->pages != PAGES_AUTO, "--pages",
               pages_names[options->pages]);
    add_option(words, options->seed != DEFAULT_SEED, "--seed",
               label_printf("%llu", (unsigned long long)options->seed).s);
    char *command = text_shell_join(words->items, words->count);
    /* Someone who repeats the command is better served by its own, longer measuring time. */
    add_option(words, share > 0, "--timeout",
               label_printf("%.6f", fmax(share * survey->seconds, LEAST_SECONDS)).s);
    add_option(words, options->repeat, "--repeat", label_printf("%u", options->repeat).s);

    struct document *document = survey->bench->document;
    size_t first = document->result_count;
    int status = measure_within(survey->bench, (int)words->count, words->items, err);
    for (size_t i = first; i < document->result_count; i++)
        fields_set_textf(document->results[i]->extra, "reproduce", "mb %s", command);
    free(command);
    return status;
}

int survey_command(struct survey *survey, double share, struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *line = alloc_vprintf(format, args);
    va_end(args);
    struct words words = {0};
    int status = words_split_line(&(const char *){line}, &words, err);
    if (status == 0 && !interrupted())
        status = run_words(survey, &words, share, err);
    words_free(&words);
    free(line);
    return status;
}

void survey_key_number(const struct survey *survey, const struct result *result, const char *metric,
                       const char *label_format, ...)
{
    va_list args;
    va_start(args, label_format);
    char *label = alloc_vprintf(label_format, args);
    va_end(args);
    if (!isnan(quantity_of(result, metric).value)) {
        digest_add_key_number(survey->document, label, result, metric);
        result_warn_if_wide(document_find(survey->document, result->name),
                            numbers_find(&result->metrics, metric));
    }
    free(label);
}

const struct result *survey_on_threads(struct result_run results, const char *parameter,
                                       const char *value, bool most_threads)
{
    const struct result *found = NULL;
    for (size_t i = 0; i < results.count; i++) {
        double more = survey_param(results.results[i], "threads") - survey_param(found, "threads");
        if (strcmp(fields_text(results.results[i]->axis, "name", ""), "threads") == 0 &&
            strcmp(fields_text(results.results[i]->params, parameter, ""), value) == 0 &&
            (!found || (most_threads ? more > 0 : more < 0)))
            found = results.results[i];
    }
    return found;
}

double survey_param(const struct result *result, const char *name)
{
    return result ? fields_real(result->params, name, NAN) : NAN;
}

struct label survey_value(const struct result *result, const char *metric)
{
    const struct number *number = numbers_find(&result->metrics, metric);
    return number_available(number) ? format_value(number->value, number->unit)
                                    : label_printf("n/a");
}
