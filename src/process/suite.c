/* Reads a suite. Only the commands themselves know their options: suite_check asks them. */
#include "process/suite.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "result/expectation.h"

/* Nothing here needs a disk, root or a second core, so it runs on any host of a fleet. */
static const char quick_suite[] = "mem --rand --size 16K --timeout 0.05\n"
                                  "mem --rand --size 128K --timeout 0.05\n"
                                  "mem --rand --size 128M --timeout 0.05\n"
                                  "mem --seq --size 256M --timeout 0.1\n"
                                  "lock --mode atomic --threads 1 --timeout 0.03\n"
                                  "groupby --radix --rows 2M --groups 500k --repeat 3\n";

/* What belongs to mb run as a whole, or has no meaning over several processes. */
static const char *const not_on_a_line[] = {"-o",        "--output",  "--json", "--format", "--tag",
                                            "--dry-run", "--monitor", "--help", "-h"};

static int take_name(struct benchmark *benchmark, const char *value, struct error *err)
{
    if (benchmark->name || !*value)
        return error_set(err, ERR_INPUT, "--name takes one name that is not empty");
    benchmark->name = text_valid_utf8(value);
    return 0;
}

static int take_threshold(struct benchmark *benchmark, const char *value, struct error *err)
{
    if (benchmark->threshold > 0)
        return error_set(err, ERR_INPUT, "--threshold is given twice; choose one");
    return parse_threshold(value, &benchmark->threshold, err);
}

static int take_expectation(struct benchmark *benchmark, const char *value, struct error *err)
{
    struct expectation expectation;
    words_add(&benchmark->expectations, value);
    return expectation_parse(value, &expectation, err);
}

static const struct line_option {
    const char *name;
    int (*take)(struct benchmark *, const char *value, struct error *);
} line_options[] = {
    {"--name", take_name},
    {"--threshold", take_threshold},
    {"--expect", take_expectation},
};

static bool is_option(const char *word, const char *option)
{
    return text_starts_with(word, option) && strchr("=", word[strlen(option)]);
}

/* Takes the word at *at, and its value if it is an option of the suite's own. */
static int take_word(struct benchmark *benchmark, const struct words *words, size_t *at,
                     struct error *err)
{
    const char *word = words->items[(*at)++];
    for (size_t i = 0; i < COUNT_OF(not_on_a_line); i++)
        if (is_option(word, not_on_a_line[i]))
            return error_set(err, ERR_INPUT,
                             "%s cannot be on a line, since mb run makes one result of them all; "
                             "if it is a measured program's option, put -- before that program",
                             not_on_a_line[i]);
    for (size_t i = 0; i < COUNT_OF(line_options); i++) {
        if (!is_option(word, line_options[i].name))
            continue;
        const char *equals = strchr(word, '=');
        if (!equals && (*at == words->count || text_starts_with(words->items[*at], "--")))
            return error_set(err, ERR_INPUT, "%s needs a value", word);
        return line_options[i].take(benchmark, equals ? equals + 1 : words->items[(*at)++], err);
    }
    words_add(&benchmark->words, word);
    return 0;
}

static int read_benchmark(const struct words *words, const char *const commands[],
                          struct benchmark *benchmark, struct error *err)
{
    if (words->count > SUITE_MOST_WORDS)
        return error_set(err, ERR_INPUT, "it has more than the limit of %d words",
                         SUITE_MOST_WORDS);
    size_t at = words->count > 1 && strcmp(words->items[0], "mb") == 0;
    int command;
    if (parse_choice(words->items[at], commands, &command, err) < 0)
        return error_prefix(err, "a line starts with a measuring command (for a program of your "
                                 "own, stat -- PROGRAM)");
    words_add(&benchmark->words, commands[command]);
    for (at++; at < words->count && strcmp(words->items[at], "--") != 0;)
        if (take_word(benchmark, words, &at, err) < 0)
            return -1;
    while (at < words->count)
        words_add(&benchmark->words, words->items[at++]);
    return 0;
}

/* `seen` maps each name, or the words of a line without one, to its line. */
static int check_is_new(const struct benchmark *benchmark, json_t *seen, struct error *err)
{
    char *words = text_shell_join(benchmark->words.items, benchmark->words.count);
    char *key = benchmark->name ? alloc_printf("--name %s", benchmark->name) : alloc_string(words);
    unsigned earlier = (unsigned)json_integer_value(json_object_get(seen, key));
    json_object_set_new_nocheck(seen, key, json_integer(benchmark->line));
    free(words);
    free(key);
    if (earlier)
        return error_set(err, ERR_INPUT, "it %s line %u; give each its own --name",
                         benchmark->name ? "has the same name as" : "repeats", earlier);
    return 0;
}

static int read_line(const char **text, unsigned line, const char *const commands[],
                     struct suite *suite, json_t *seen, struct error *err)
{
    struct words words = {0};
    int status = words_split_line(text, &words, err);
    if (status == 0 && words.count > 0 && suite->count == SUITE_MOST_BENCHMARKS)
        status = error_set(err, ERR_INPUT, "a suite holds at most %d benchmarks; split it",
                           SUITE_MOST_BENCHMARKS);
    if (status == 0 && words.count > 0) {
        APPEND(suite->benchmarks, suite->count, (struct benchmark){.line = line});
        struct benchmark *benchmark = &suite->benchmarks[suite->count - 1];
        if (read_benchmark(&words, commands, benchmark, err) < 0 ||
            check_is_new(benchmark, seen, err) < 0)
            status = -1;
    }
    words_free(&words);
    return status < 0 ? suite_blame(suite, line, err) : 0;
}

int suite_parse(const char *name, const char *text, const char *const commands[],
                struct suite *suite, struct error *err)
{
    *suite = (struct suite){alloc_string(name)};
    json_t *seen = json_object();
    int status = 0;
    for (unsigned line = 1; *text && status == 0;) {
        const char *start = text;
        status = read_line(&text, line, commands, suite, seen, err);
        for (; start < text; start++)
            line += *start == '\n';
    }
    json_decref(seen);
    if (status == 0 && suite->count == 0)
        return error_set(err, ERR_INPUT,
                         "%s holds no benchmark; write one a line, such as: mem --rand --size 256M",
                         name);
    return status;
}

int suite_load(const char *name, const char *const commands[], struct suite *suite,
               struct error *err)
{
    if (strcmp(name, "quick") == 0)
        return suite_parse(name, quick_suite, commands, suite, err);
    char *text;
    *suite = (struct suite){0};
    if (file_read_text(name, SUITE_FILE_LIMIT, &text, err) < 0) {
        struct suggestion suggestion = {.typed = name};
        suggestion_offer(&suggestion, "quick");
        return suggestion.best ? error_prefix(err, "the built-in suite is called quick") : -1;
    }
    int status = suite_parse(name, text, commands, suite, err);
    free(text);
    return status;
}

void suite_free(struct suite *suite)
{
    for (size_t i = 0; i < suite->count; i++) {
        words_free(&suite->benchmarks[i].words);
        words_free(&suite->benchmarks[i].expectations);
        free(suite->benchmarks[i].name);
    }
    free(suite->benchmarks);
    free(suite->name);
    *suite = (struct suite){0};
}

int suite_blame(const struct suite *suite, unsigned line, struct error *err)
{
    return error_prefix(err, "%s, line %u", suite->name, line);
}

char *benchmark_text(const struct benchmark *benchmark)
{
    return text_shell_join(benchmark->words.items, benchmark->words.count);
}
