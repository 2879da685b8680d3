/* mb why --try. Samples only suggest a cure, so each one that needs no change to the program is
 * measured: the command runs in pairs, as it is and with one thing changed. */
#include <glob.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/stats.h"
#include "base/text.h"
#include "compare/student.h"
#include "probes/why/why.h"
#include "process/pairs.h"
#include "result/imported.h"
#include "result/json.h"

#define LEAST_PAIRS 6
#define SECONDS_FOR_EACH 8

/* Words for env(1) that make the change, or else the reason why it cannot be made here. */
struct change {
    char *words;
    const char *not_here;
};

static struct change set_variable(const char *name, const char *value)
{
    const char *before = getenv(name);
    char *word = alloc_printf("%s=%s%s%s", name, before ? before : "", before ? ":" : "", value);
    struct change change = {text_shell_join(&word, 1)};
    free(word);
    return change;
}

static struct change huge_pages(const struct result *result)
{
    char mode[128];
    if (!file_line(mode, sizeof(mode), "/sys/kernel/mm/transparent_hugepage/enabled") ||
        strstr(mode, "[never]"))
        return (struct change){.not_here = "transparent huge pages are off"};
    return set_variable("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
}

static struct change other_allocator(const struct result *result)
{
    struct change change = {.not_here = "none of jemalloc, mimalloc and tcmalloc is installed"};
    glob_t found;
    if (glob("/usr/{local/lib,lib64,lib/*-linux-gnu,lib}/"
             "lib{jemalloc,mimalloc,tcmalloc_minimal}.so.?",
             GLOB_BRACE, NULL, &found) == 0)
        change = set_variable("LD_PRELOAD", found.gl_pathv[0]);
    globfree(&found);
    return change;
}

static struct id_list allowed_cpus(void)
{
    struct id_list cpus = {0};
    cpu_set_t set[8];
    if (sched_getaffinity(0, sizeof(set), set) == 0)
        for (unsigned cpu = 0; cpu < 8 * sizeof(set); cpu++)
            if (CPU_ISSET_S(cpu, sizeof(set), set))
                APPEND(cpus.ids, cpus.count, cpu);
    return cpus;
}

/* Frees the list. It must hold some of the allowed CPUs, but not all. */
static struct change confine_to(struct id_list cpus, size_t allowed, const char *otherwise)
{
    struct change change = {.not_here = otherwise};
    if (cpus.count > 0 && cpus.count < allowed) {
        char *list = format_id_list(&cpus);
        change = (struct change){alloc_printf("taskset -c %s", list)};
        free(list);
    }
    free(cpus.ids);
    return change;
}

static struct change fewer_cpus(const struct result *result)
{
    if (result->threads.count < 2)
        return (struct change){.not_here = "it has only one thread"};
    struct id_list cpus = allowed_cpus();
    size_t allowed = cpus.count;
    cpus.count = smaller(allowed, result->threads.count) / 2;
    return confine_to(cpus, allowed, "it may use only one CPU");
}

/* Memory follows, since a page lies on the node that first touches it. */
static struct change one_node(const struct result *result)
{
    struct id_list cpus = allowed_cpus();
    size_t allowed = cpus.count;
    unsigned cpu, node = 0;
    getcpu(&cpu, &node);
    cpus.count = 0;
    for (size_t i = 0; i < allowed; i++)
        if (access(label_printf("/sys/devices/system/node/node%u/cpu%u", node, cpus.ids[i]).s,
                   F_OK) == 0)
            cpus.ids[cpus.count++] = cpus.ids[i];
    return confine_to(cpus, allowed, "its CPUs are all on one NUMA node");
}

static const struct experiment {
    const char *code, *label;
    struct change (*make)(const struct result *result);
} experiments[] = {
    {"huge_pages", "huge pages for malloc", huge_pages},
    {"allocator", "another allocator", other_allocator},
    {"fewer_cpus", "half of the CPUs", fewer_cpus},
    {"one_node", "one NUMA node", one_node},
};

static const struct metric speedup = {"speedup", "ratio", BETTER_HIGHER, AGGREGATE_POOLED,
                                      SOURCE_MEASURED};

static int has_enough(const struct pairs *pairs, void *wanted, struct error *err)
{
    return pairs->count >= *(size_t *)wanted;
}

static const struct number *times_of(const struct document *side)
{
    return side->result_count ? numbers_find(&side->results[0]->metrics, "time_s") : NULL;
}

/* The geometric mean of the pairs' ratios, with Student's interval. The number of pairs was fixed
 * beforehand, so looking at the result cannot have biased it. */
static void measure_speedup(const struct pairs *pairs, struct numbers *numbers)
{
    const struct number *before = times_of(pairs->sides[0]), *after = times_of(pairs->sides[1]);
    double logs[PAIRS_DEFAULT_LEAST];
    size_t count = before && after ? smaller(before->sample_count, after->sample_count) : 0;
    if (document_imported_from(pairs->sides[0])) {
        numbers_unavailable(
            numbers, &speedup,
            "the command times its own benchmarks; try the change with mb compare --exec");
        return;
    }
    if (count < LEAST_PAIRS || count > COUNT_OF(logs)) {
        numbers_unavailable(numbers, &speedup, "too few pairs were timed");
        return;
    }
    for (size_t i = 0; i < count; i++)
        logs[i] = log(before->samples[i] / after->samples[i]);
    double mean = stats_mean(logs, count);
    double margin = student_critical(0.05, (double)count - 1) * stats_deviation(logs, count) /
                    sqrt((double)count);
    struct number *number = numbers_set(numbers, &speedup, exp(mean));
    for (size_t i = 0; i < count; i++)
        number_add_sample(number, exp(logs[i]), (unsigned)i);
    number->has_interval = true;
    number->ci95[0] = exp(mean - margin);
    number->ci95[1] = exp(mean + margin);
}

/* Both sides go through env, and a file on stdin is read afresh by each run. */
static char *command_with(const struct result *result, const char *words)
{
    struct stat input;
    bool from_file = fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode);
    return alloc_printf("env %s %s%s", words, fields_text(result->params, "command", ""),
                        from_file ? label_printf(" </proc/%d/fd/0", getpid()).s : "");
}

static void run_pairs(struct result *result, const char *words, struct numbers *numbers,
                      void (*progress)(const char *what, double done))
{
    double time_s = numbers_value(&result->metrics, "time_s");
    size_t wanted =
        clamped((uint64_t)(SECONDS_FOR_EACH / 2.0 / time_s), LEAST_PAIRS, PAIRS_DEFAULT_LEAST);
    char *commands[] = {command_with(result, ""), command_with(result, words)};
    struct pairs pairs = {{commands[0], commands[1]}, COUNTERS_OFF,       .seed = 1,
                          .is_settled = has_enough,   .context = &wanted, .progress = progress};
    struct error err;
    if (pairs_run(&pairs, &err) < 0)
        numbers_unavailable(numbers, &speedup, "%s", err.message);
    else
        measure_speedup(&pairs, numbers);
    const struct number *again = times_of(pairs.sides[0]);
    if (again && again->value < time_s / 3)
        result_warn(
            result, "rerun_differs",
            "the command took %s when it ran again, against %s at first, so the experiments "
            "may have timed other work; a pipe or a terminal on stdin cannot be replayed",
            format_value(again->value, "s").s, format_value(time_s, "s").s);
    pairs_free(&pairs);
    free(commands[0]);
    free(commands[1]);
}

void why_try(struct result *result, void (*progress)(const char *what, double done))
{
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(experiments) && !interrupted(); i++) {
        struct change change = experiments[i].make(result);
        struct numbers numbers = {0};
        json_t *json = json_object();
        fields_set_text(json, "code", experiments[i].code);
        fields_set_text(json, "label", experiments[i].label);
        if (change.words) {
            fields_set_text(json, "change", change.words);
            run_pairs(result, change.words, &numbers, progress);
        } else {
            numbers_unavailable(&numbers, &speedup, "%s", change.not_here);
        }
        fields_set(json, "speedup", number_to_json(numbers.items[0]));
        json_array_append_new(list, json);
        numbers_free(&numbers);
        free(change.words);
    }
    fields_set(result->extra, "experiments", list);
}
