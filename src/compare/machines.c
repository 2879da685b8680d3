/* Sorts runs by machine. It takes linear time, since a fleet has thousands. */
#include "compare/machines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/units.h"
#include "compare/facts.h"
#include "result/digest.h"
#include "result/processor.h"
#include "result/string_table.h"

/* A fleet is measured at about one time. Runs that span longer than this are a history. */
#define FLEET_SPAN_S 3600
/* Up to this many hosts were more likely chosen to be compared than handed out by a CI service. */
#define MOST_CHOSEN_HOSTS 3

/* The runs on one kind of hardware, whatever their hosts are called. */
struct kind {
    struct string_table hosts, commits;
    size_t run_count;
    double first_s, last_s;
    bool has_named_survey;
    bool is_folder; /* the surveys of one folder among several */
};

/* What is added to a name, step by step, while another machine has the same one. */
enum detail {
    DETAIL_NONE,
    DETAIL_PROCESSOR,
    DETAIL_SIZE,
    DETAIL_FILE,
    DETAIL_PATH,
    DETAIL_COUNT
};

const char *saved_run_file_name(const struct saved_run *run)
{
    const char *slash = strrchr(run->path, '/');
    return slash ? slash + 1 : run->path;
}

static const char *host_of(const struct saved_run *run)
{
    return fields_text(run->document->machine, "hostname", saved_run_file_name(run));
}

/* The caller frees it. */
static char *folder_of(const struct saved_run *run)
{
    int length = (int)(saved_run_file_name(run) - run->path);
    while (length > 1 && run->path[length - 1] == '/')
        length--;
    return alloc_printf("%.*s", length, run->path);
}

/* NaN if it is not known. */
static double start_of(const struct saved_run *run)
{
    struct tm time = {0};
    return strptime(run->document->started, "%Y-%m-%dT%H:%M:%S", &time) ? (double)timegm(&time)
                                                                        : NAN;
}

static bool is_survey_in_folder(const struct saved_run *run)
{
    return run->from_folder && digest_present(run->document);
}

static bool is_named_survey(const struct saved_run *run)
{
    return !run->from_folder && digest_present(run->document);
}

static bool has_several_survey_folders(const struct saved_run *runs, size_t count)
{
    struct string_table folders = {0};
    for (size_t i = 0; i < count; i++)
        if (is_survey_in_folder(&runs[i]))
            string_table_take(&folders, folder_of(&runs[i]));
    bool several = folders.count > 1;
    string_table_free(&folders);
    return several;
}

/* Memory counts in steps of 41%, since like machines report a little more or less of it. A price
 * tells apart only surveys that are named one by one: within a folder, it may change over time. */
static char *kind_key(const struct saved_run *run, bool with_folder)
{
    double memory = fields_real(run->document->machine, "memory_bytes", 0);
    char *key = facts_machine_kind(run->document), *folder = folder_of(run);
    alloc_append(&key, "\n", "%.0f\n%s\n%s", 2 * log2(fmax(memory, 1)), with_folder ? folder : "",
                 is_named_survey(run) ? fields_text(run->document->tags, "price", "") : "");
    free(folder);
    return key;
}

static void kind_add(struct kind *kind, const struct saved_run *run)
{
    const char *commit = fields_text(run->document->tags, "commit", NULL);
    if (commit)
        string_table_add(&kind->commits, commit);
    string_table_add(&kind->hosts, host_of(run));
    kind->run_count++;
    kind->first_s = fmin(kind->first_s, start_of(run));
    kind->last_s = fmax(kind->last_s, start_of(run));
    kind->has_named_survey |= is_named_survey(run);
}

/* CI runners seldom come back, and they measure one commit after another. */
static bool hosts_are_interchangeable(const struct kind *kind)
{
    size_t hosts = kind->hosts.count;
    bool over_time = hosts > MOST_CHOSEN_HOSTS && !kind->has_named_survey &&
                     kind->last_s - kind->first_s > FLEET_SPAN_S;
    return kind->is_folder ||
           (2 * hosts > kind->run_count && (over_time || kind->commits.count > 1));
}

static char *plain_name(const struct saved_run *run, const struct kind *kind, size_t host_count)
{
    if (kind->is_folder)
        return folder_of(run);
    return host_count > 1 ? processor_name(run->document->machine, "CI runners")
                          : alloc_string(host_of(run));
}

static char *detailed_name(const char *plain, const struct known_machine *machine,
                           enum detail detail)
{
    const json_t *facts = machine->newest->document->machine, *cpu = json_object_get(facts, "cpu");
    const char *processor = processor_microarchitecture(cpu);
    double cores = fields_real(cpu, "cores", 0);
    if (detail == DETAIL_PROCESSOR && machine->host_count == 1 && processor)
        return alloc_printf("%s (%s)", plain, processor);
    if (detail == DETAIL_SIZE && cores > 0)
        return alloc_printf("%s (%.0f core%s, %s)", plain, cores, cores > 1 ? "s" : "",
                            format_size(fields_real(facts, "memory_bytes", 0)).s);
    if (detail >= DETAIL_FILE)
        return alloc_printf("%s (%s)", plain,
                            detail == DETAIL_FILE ? saved_run_file_name(machine->newest)
                                                  : machine->newest->path);
    return alloc_string(plain);
}

/* Machines that share a name all get the first detail that tells every one of them apart. */
static void make_names_distinct(struct machines *machines)
{
    bool *settled = alloc_zeroed(machines->count, sizeof *settled);
    for (enum detail detail = DETAIL_NONE; detail < DETAIL_COUNT; detail++) {
        struct string_table taken = {0};
        json_t *ambiguous = json_object();
        for (size_t i = 0; i < machines->count; i++) {
            const struct known_machine *machine = &machines->items[i];
            size_t before = taken.count;
            if (!settled[i] &&
                string_table_take(&taken, detailed_name(machine->name, machine, detail)) < before)
                json_object_set_new_nocheck(ambiguous, machine->name, json_true());
        }
        for (size_t i = 0; i < machines->count; i++) {
            char *plain = machines->items[i].name;
            if (settled[i] || (detail != DETAIL_PATH && json_object_get(ambiguous, plain)))
                continue;
            machines->items[i].name = detailed_name(plain, &machines->items[i], detail);
            settled[i] = true;
            free(plain);
        }
        string_table_free(&taken);
        json_decref(ambiguous);
    }
    free(settled);
}

/* `kind_of` gets the position of each run's kind. There are at most as many kinds as runs. */
static struct kind *sort_into_kinds(const struct saved_run *runs, size_t count, size_t *kind_of)
{
    struct kind *kinds = alloc_zeroed(count, sizeof *kinds);
    bool several_folders = has_several_survey_folders(runs, count);
    struct string_table seen = {0};
    for (size_t i = 0; i < count; i++) {
        bool is_folder = several_folders && is_survey_in_folder(&runs[i]);
        kind_of[i] = string_table_take(&seen, kind_key(&runs[i], is_folder));
        struct kind *kind = &kinds[kind_of[i]];
        if (kind->run_count == 0)
            *kind = (struct kind){.first_s = NAN, .last_s = NAN, .is_folder = is_folder};
        kind_add(kind, &runs[i]);
    }
    string_table_free(&seen);
    return kinds;
}

struct machines machines_identify(const struct saved_run *runs, size_t count)
{
    struct machines machines = {.items = alloc_zeroed(count, sizeof *machines.items),
                                .of_run = alloc_zeroed(count, sizeof *machines.of_run)};
    size_t *kind_of = alloc_zeroed(count, sizeof *kind_of);
    struct kind *kinds = sort_into_kinds(runs, count, kind_of);
    struct string_table seen = {0};
    for (size_t i = 0; i < count; i++) {
        const struct saved_run *run = &runs[i];
        const struct kind *kind = &kinds[kind_of[i]];
        bool pooled = hosts_are_interchangeable(kind);
        size_t hosts = pooled ? kind->hosts.count : 1;
        machines.of_run[i] = string_table_take(
            &seen, alloc_printf("%zu\n%s", kind_of[i], pooled ? "" : host_of(run)));
        struct known_machine *machine = &machines.items[machines.of_run[i]];
        if (machine->run_count == 0)
            *machine = (struct known_machine){plain_name(run, kind, hosts), run, 0, hosts};
        machine->run_count++;
        if (strcmp(run->document->started, machine->newest->document->started) >= 0)
            machine->newest = run;
    }
    machines.count = seen.count;
    make_names_distinct(&machines);

    string_table_free(&seen);
    for (size_t i = 0; i < count; i++) {
        string_table_free(&kinds[i].hosts);
        string_table_free(&kinds[i].commits);
    }
    free(kinds);
    free(kind_of);
    return machines;
}

void machines_free(struct machines *machines)
{
    for (size_t i = 0; i < machines->count; i++)
        free(machines->items[i].name);
    free(machines->items);
    free(machines->of_run);
    *machines = (struct machines){0};
}
