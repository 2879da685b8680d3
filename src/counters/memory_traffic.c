/* Each memory controller is a PMU of its own, and each of its read and write commands moves 64
 * bytes. A PMU's cpumask names one CPU of each package; on more, it would count everything again.
 */
#include "counters/memory_traffic.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "counters/event_names.h"
#include "counters/plan.h"

#define COMMAND_BYTES 64

enum direction {
    READS,
    WRITES,
    DIRECTIONS
};

/* One way to count: PMUs whose name is the prefix and a number, and their events, which alternate
 * between reads and writes. */
struct method {
    const char *families; /* NULL for any */
    const char *pmu_prefix;
    bool by_name; /* the encodings are those that sysfs gives for the events' names */
    struct family_event events[5];
};

/* The first that finds a PMU is used. Servers go by the encodings of Linux's
 * tools/perf/pmu-events, because the names in sysfs cannot be trusted: older kernels have the wrong
 * unit masks for Ice Lake, and only one of the two subchannels of Granite Rapids. */
static const struct method methods[] = {
    {"skylakex cascadelakex", "uncore_imc",
     .events = {{"unc_m_cas_count.rd", 0x304}, {"unc_m_cas_count.wr", 0xc04}}},
    {"icelakex", "uncore_imc",
     .events = {{"unc_m_cas_count.rd", 0xf04}, {"unc_m_cas_count.wr", 0x3004}}},
    {"sapphirerapids emeraldrapids", "uncore_imc",
     .events = {{"unc_m_cas_count.rd", 0xcf05}, {"unc_m_cas_count.wr", 0xf005}}},
    {"graniterapids", "uncore_imc",
     .events = {{"unc_m_cas_count_sch0.rd", 0xcf05},
                {"unc_m_cas_count_sch0.wr", 0xf005},
                {"unc_m_cas_count_sch1.rd", 0xcf06},
                {"unc_m_cas_count_sch1.wr", 0xf006}}},
    {"zen4 zen5", "amd_umc", .events = {{"umc_cas_cmd.rd", 0x10a}, {"umc_cas_cmd.wr", 0x20a}}},
    {NULL, "uncore_imc", true,
     .events = {{"cas_count_read_sch0"},
                {"cas_count_write_sch0"},
                {"cas_count_read_sch1"},
                {"cas_count_write_sch1"}}},
    {NULL, "uncore_imc", true, .events = {{"cas_count_read"}, {"cas_count_write"}}},
    {NULL, "uncore_imc", true, .events = {{"data_reads"}, {"data_writes"}}},
    {NULL, "uncore_imc_free_running", true, .events = {{"data_read"}, {"data_write"}}},
};

static const struct metric byte_metrics[DIRECTIONS] = {
    {"memory_read_bytes", "bytes", BETTER_LOWER, AGGREGATE_SUM, SOURCE_DERIVED},
    {"memory_write_bytes", "bytes", BETTER_LOWER, AGGREGATE_SUM, SOURCE_DERIVED},
};
static const struct metric rate_metric = {"memory_bytes_per_s", "bytes/s", BETTER_NEITHER,
                                          AGGREGATE_POOLED, SOURCE_DERIVED};

struct channel {
    struct open_group open;
    enum direction direction;
    struct raw_reading before_last, last;
};

struct memory_traffic {
    struct channel *channels;
    size_t channel_count;
    uint64_t first_ns, before_last_ns, last_ns;
    char *problem; /* why there are no figures: a sum over only some controllers would be too low */
};

const struct family_event *memory_traffic_event_at(const struct family *family, size_t index)
{
    for (const struct method *method = methods; method->families; method++)
        if (word_is_among(family->name, method->families))
            return method->events[index].name ? &method->events[index] : NULL;
    return NULL;
}

static bool is_controller(const char *pmu, const char *prefix)
{
    if (!text_starts_with(pmu, prefix))
        return false;
    const char *rest = pmu + strlen(prefix);
    return !*rest || (rest[0] == '_' && is_digit(rest[1]));
}

static void note_error(struct memory_traffic *traffic, int error)
{
    if (error && !traffic->problem)
        traffic->problem = error == EACCES ? alloc_string(WHOLE_CPUS_NEED) : event_explain(error);
}

static bool encode(const struct method *method, const char *pmu, size_t index, struct event *event)
{
    uint64_t type;
    char terms[256];
    const struct family_event *row = &method->events[index];
    if (!file_u64(&type, PMU_FOLDER "/%s/type", pmu))
        return false;
    *event = (struct event){row->name, (uint32_t)type, {row->config}};
    if (!method->by_name)
        return true;
    bool found = file_line(terms, sizeof(terms), PMU_FOLDER "/%s/events/%s", pmu, row->name) &&
                 event_from_sysfs(pmu, row->name, event, &(struct error){0}) == 0;
    free(event->problem);
    event->problem = NULL;
    return found;
}

static void open_controller(struct memory_traffic *traffic, const struct method *method,
                            const char *pmu)
{
    char mask[4096];
    struct id_list cpus = {0};
    struct event event;
    if (file_line(mask, sizeof(mask), PMU_FOLDER "/%s/cpumask", pmu))
        parse_id_list(mask, &cpus, &(struct error){0});
    for (size_t e = 0; method->events[e].name && encode(method, pmu, e, &event); e++) {
        for (size_t c = 0; c < cpus.count; c++) {
            struct channel channel = {.direction = e % DIRECTIONS};
            note_error(traffic, group_open(&channel.open, &(struct event_list){{&event}, 1},
                                           (struct event_target){ON_CPU, .cpu = cpus.ids[c]}));
            APPEND(traffic->channels, traffic->channel_count, channel);
        }
    }
    free(cpus.ids);
}

static const char *explain_absence(const struct counter_plan *plan)
{
    const struct family *family = plan->cores->family;
    if (plan->in_guest)
        return "a virtual machine cannot see the memory controllers; count on its host";
    if (word_is_among(family->name, "zen4 zen5"))
        return "sysfs lists no memory controller; that needs Linux 6.7 and modprobe amd_uncore";
    if (family->vendor && strcmp(family->vendor, "GenuineIntel") == 0)
        return "sysfs lists no memory controller that mb knows; try modprobe intel_uncore";
    return "mb knows the memory controllers only of Intel CPUs, and of AMD's Zen 4 and Zen 5";
}

struct memory_traffic *memory_traffic_open(const struct counter_plan *plan)
{
    struct memory_traffic *traffic = alloc_zeroed(1, sizeof(*traffic));
    if (!plan->core_count) {
        traffic->problem = alloc_string("counters are off (--counters off)");
        return traffic;
    }
    struct dirent **pmus = NULL;
    int count = scandir(PMU_FOLDER, &pmus, NULL, alphasort);
    for (size_t m = 0; m < COUNT_OF(methods) && !traffic->channel_count; m++) {
        const struct method *method = &methods[m];
        if (method->families && !word_is_among(plan->cores->family->name, method->families))
            continue;
        for (int i = 0; i < count; i++)
            if (is_controller(pmus[i]->d_name, method->pmu_prefix))
                open_controller(traffic, method, pmus[i]->d_name);
    }
    for (int i = 0; i < count; i++)
        free(pmus[i]);
    free(pmus);
    if (!traffic->channel_count)
        traffic->problem = alloc_string(explain_absence(plan));
    return traffic;
}

void memory_traffic_start(struct memory_traffic *traffic)
{
    traffic->first_ns = traffic->last_ns = clock_ns();
    for (size_t i = 0; i < traffic->channel_count && !traffic->problem; i++)
        group_enable(&traffic->channels[i].open);
}

void memory_traffic_collect(struct memory_traffic *traffic)
{
    traffic->before_last_ns = traffic->last_ns;
    traffic->last_ns = clock_ns();
    for (size_t i = 0; i < traffic->channel_count && !traffic->problem; i++) {
        struct channel *channel = &traffic->channels[i];
        channel->before_last = channel->last;
        note_error(traffic, group_read(&channel->open, &channel->last));
    }
}

static void set_figure(struct numbers *counters, const struct metric *metric, double value,
                       double running, const char *problem)
{
    if (problem) {
        numbers_unavailable(counters, metric, "%s", problem);
        return;
    }
    struct number *number = numbers_set(counters, metric, round(value));
    number->running = running >= FULL_TIME ? 1 : running;
    if (running < FULL_TIME)
        number_set_estimated(number, METHOD_SCALED "counted %.1f%% of the time", 100 * running);
}

void memory_traffic_report(const struct memory_traffic *traffic, bool all_intervals,
                           struct numbers *counters)
{
    static const struct raw_reading at_start;
    double bytes[DIRECTIONS] = {0}, least_running = 1;
    const char *problem = traffic->problem;
    for (size_t i = 0; i < traffic->channel_count && !problem; i++) {
        const struct channel *channel = &traffic->channels[i];
        const struct raw_reading *from = all_intervals ? &at_start : &channel->before_last;
        double running = (double)(channel->last.running_ns - from->running_ns) /
                         (double)(channel->last.enabled_ns - from->enabled_ns);
        if (!(running > 0))
            problem = "another program holds the memory controllers' counters; stop it";
        else
            bytes[channel->direction] +=
                COMMAND_BYTES * (double)(channel->last.counts[0] - from->counts[0]) / running;
        least_running = fmin(least_running, running);
    }
    if (!problem && bytes[READS] == 0)
        problem = "the memory controllers counted no read at all; the firmware may lock them";
    uint64_t from_ns = all_intervals ? traffic->first_ns : traffic->before_last_ns;
    double seconds = (double)(traffic->last_ns - from_ns) / NS_PER_S;
    for (int i = 0; i < DIRECTIONS; i++)
        set_figure(counters, &byte_metrics[i], bytes[i], least_running, problem);
    set_figure(counters, &rate_metric, (bytes[READS] + bytes[WRITES]) / seconds, least_running,
               problem);
}

void memory_traffic_close(struct memory_traffic *traffic)
{
    if (!traffic)
        return;
    for (size_t i = 0; i < traffic->channel_count; i++)
        group_close(&traffic->channels[i].open);
    free(traffic->channels);
    free(traffic->problem);
    free(traffic);
}
