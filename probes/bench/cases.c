#include "probes/bench/cases.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "harness/spec.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static struct user_benchmark *registered, **registered_end = &registered;
static struct error registration_error;

/* This runs before main, where there is nobody to tell, so mb_main reports a failure. */
void mb_register(const char *name, void (*function)(struct mb_bench *), const char *arguments,
                 int optimized)
{
    if (!name || !*name || !function) {
        error_record(&registration_error, ERR_INPUT, "mb_register needs a name and a function");
        return;
    }
    arguments = arguments ? arguments : "";
    size_t name_bytes = strlen(name) + 1, argument_bytes = strlen(arguments) + 1;
    struct user_benchmark *added = malloc(sizeof *added + name_bytes + argument_bytes);
    if (!added) {
        error_record(&registration_error, ERR_MACHINE, "out of memory for the benchmark %s", name);
        return;
    }
    char *text = (char *)(added + 1);
    *added = (struct user_benchmark){memcpy(text, name, name_bytes),
                                     memcpy(text + name_bytes, arguments, argument_bytes), function,
                                     optimized};
    *registered_end = added;
    registered_end = &added->next;
}

struct values {
    uint64_t *items;
    size_t count;
};

static int too_many(struct error *err)
{
    return error_set(err, ERR_INPUT, "they make more than %d cases; give fewer values", MAX_CASES);
}

/* One number, or LOW..HIGH with an optional *FACTOR or +STEP. A range includes both of its ends. */
static int parse_item(char *text, struct values *values, struct error *err)
{
    char *high_text = strstr(text, ".."), *step_text = high_text ? strpbrk(high_text, "*+") : NULL;
    bool adds = step_text && *step_text == '+';
    if (high_text)
        *high_text = '\0';
    if (step_text)
        *step_text = '\0';
    uint64_t value = 0, high = 0, step = 2;
    if (parse_size(text, &value, err) < 0 ||
        parse_size(high_text ? high_text + 2 : text, &high, err) < 0 ||
        (step_text && parse_size(step_text + 1, &step, err) < 0))
        return -1;
    if (high < value || step < (adds ? 1 : 2))
        return error_set(err, ERR_INPUT, "a range must rise, as 8..4K, 8..4K*8 and 0..100+25 do");
    for (;;) {
        if (values->count == MAX_CASES)
            return too_many(err);
        APPEND(values->items, values->count, value);
        if (value == high)
            return 0;
        if (adds)
            value = step < high - value ? value + step : high;
        else
            value = !value ? 1 : value <= high / step ? value * step : high;
    }
}

/* Adds the name in NAME=VALUE,VALUE to the pattern, and gives the values. */
static int parse_argument(char *word, struct bench_case *pattern, struct values *values,
                          struct error *err)
{
    size_t length = strspn(word, NAME_LETTERS);
    struct argument argument = {0};
    if (!length || length >= sizeof argument.name || word[length] != '=')
        return error_set(err, ERR_INPUT,
                         "'%s' is not NAME=VALUES; write it like \"size=1K..1M threads=1,2\"",
                         word);
    memcpy(argument.name, word, length);
    if (case_argument(pattern, argument.name))
        return error_set(err, ERR_INPUT, "%s is given twice", argument.name);
    for (char *rest = word + length + 1; rest;)
        if (parse_item(strsep(&rest, ","), values, err) < 0)
            return -1;
    for (size_t i = 0; !strcmp(argument.name, "threads") && i < values->count; i++)
        if (values->items[i] < 1 || values->items[i] > MAX_THREADS)
            return error_set(err, ERR_INPUT, "threads must be from 1 to %d", MAX_THREADS);
    pattern->arguments[pattern->argument_count++] = argument;
    return 0;
}

static void add_combinations(struct bench_cases *cases, struct bench_case pattern,
                             const struct values *values, size_t combinations)
{
    size_t at[MAX_ARGUMENTS] = {0};
    for (size_t n = 0; n < combinations; n++) {
        pattern.name = alloc_string(pattern.benchmark->name);
        for (size_t i = 0; i < pattern.argument_count && values[i].items; i++) {
            struct argument *argument = &pattern.arguments[i];
            argument->value = values[i].items[at[i]];
            alloc_append(&pattern.name, "/", "%s=%s", argument->name,
                         format_size_option(argument->value).s);
        }
        APPEND(cases->items, cases->count, pattern);
        for (size_t i = pattern.argument_count; i-- > 0 && ++at[i] == values[i].count;)
            at[i] = 0;
    }
}

/* A space after a comma or beside a sign is only layout. Any other separates two arguments. */
static char *without_layout(const char *text)
{
    char *tight = alloc_zeroed(strlen(text) + 1, 1), *out = tight;
    while (*text) {
        size_t spaces = strspn(text, " \t\n");
        text += spaces;
        if (!spaces)
            *out++ = *text++;
        else if (out > tight && !strchr(",=.*+", out[-1]) && !strchr(",=.*+", *text))
            *out++ = ' ';
    }
    return tight;
}

int cases_add(struct bench_cases *cases, const struct user_benchmark *benchmark, struct error *err)
{
    struct bench_case pattern = {benchmark};
    struct values values[MAX_ARGUMENTS] = {0};
    char *text = without_layout(benchmark->arguments), *rest = *text ? text : NULL;
    size_t combinations = 1;
    int status = 0;
    for (size_t i = 0; rest && status == 0; i++) {
        if (i == MAX_ARGUMENTS)
            status = error_set(err, ERR_INPUT, "there may be at most %d", MAX_ARGUMENTS);
        else
            status = parse_argument(strsep(&rest, " "), &pattern, &values[i], err);
        if (status == 0 && (combinations *= values[i].count) > MAX_CASES)
            status = too_many(err);
    }
    if (status == 0)
        add_combinations(cases, pattern, values, combinations);
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        free(values[i].items);
    free(text);
    return status < 0 ? error_prefix(err, "the arguments of %s", benchmark->name) : 0;
}

int cases_add_registered(struct bench_cases *cases, struct error *err)
{
    if (registration_error.kind != ERR_NONE) {
        *err = registration_error;
        return -1;
    }
    if (!registered)
        return error_set(err, ERR_INPUT,
                         "the program has no benchmark; define one with MB_BENCH, or link the "
                         "archive that holds them with --whole-archive");
    for (const struct user_benchmark *each = registered; each; each = each->next)
        if (cases_add(cases, each, err) < 0)
            return -1;
    /* Results are compared by name. */
    json_t *names = json_object();
    int status = 0;
    for (size_t i = 0; i < cases->count && status == 0; i++) {
        const char *name = cases->items[i].name;
        if (json_object_get(names, name))
            status = error_set(
                err, ERR_INPUT,
                "two benchmarks are named %s; rename one, or drop the repeated value", name);
        json_object_set_new_nocheck(names, name, json_true());
    }
    json_decref(names);
    return status;
}

void cases_free(struct bench_cases *cases)
{
    for (size_t i = 0; i < cases->count; i++)
        free(cases->items[i].name);
    free(cases->items);
    *cases = (struct bench_cases){0};
}

const struct argument *case_argument(const struct bench_case *item, const char *name)
{
    for (size_t i = 0; i < item->argument_count; i++)
        if (strcmp(item->arguments[i].name, name) == 0)
            return &item->arguments[i];
    return NULL;
}
