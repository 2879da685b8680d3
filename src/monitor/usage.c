/* Differences of raw counters, and the judgement of which ones to believe. */
#include "monitor/usage.h"

#include <math.h>

#include "base/clock.h"

#define WRAP_32 (INT64_C(1) << 32)
/* Counters move in steps, so a short interval may hold what a longer one earned. */
#define SHORTEST_JUDGED_S 0.1

/* Sets the rise of a counter; false when it was reset or replaced. */
static bool counter_rise(const struct subsystem_field *field, int64_t before, int64_t after,
                         double seconds, double *amount)
{
    int64_t rise = after - before;
    if (rise < 0 && field->kind == FIELD_COUNTER_32 && before < WRAP_32 && -rise > WRAP_32 / 2)
        rise += WRAP_32;
    *amount = (double)rise;
    if (rise < 0)
        return field->kind == FIELD_WAVERING && -*amount <= TICKS_PER_S * (seconds + 1);
    return *amount <= field->ceiling * (seconds > SHORTEST_JUDGED_S ? seconds : SHORTEST_JUDGED_S);
}

/* Some containers make up their idle ticks, which then fall or stand still while the CPU idles. The
 * few busy ticks would read as 100%. */
static bool ticks_are_believable(const struct device *cpu, double seconds)
{
    double idle = cpu->fields[TICKS_IDLE].amount, all = 0;
    idle += isnan(cpu->fields[TICKS_IOWAIT].amount) ? 0 : cpu->fields[TICKS_IOWAIT].amount;
    if (idle != 0)
        return !(idle < 0);
    for (int i = 0; i < TICKS_GUEST; i++)
        all += fmax(0, cpu->fields[i].amount);
    return all == 0 || seconds < SHORTEST_JUDGED_S || all >= TICKS_PER_S * seconds / 4;
}

/* False for a gap. If one counter was reset, the device's others are not trusted either. */
static bool device_between(struct device *change, const struct subsystem_layout *layout,
                           const struct device *before, const struct device *after, double seconds)
{
    bool believable = true;
    for (size_t i = 0; i < layout->field_count; i++) {
        const struct subsystem_field *field = &layout->fields[i];
        int64_t from = before->fields[i].raw, to = after->fields[i].raw;
        double *amount = &change->fields[i].amount;
        change->used |= to > 0;
        if (field->kind == FIELD_GAUGE) {
            *amount = to < 0 ? NAN : (double)to * seconds;
        } else if (from < 0 || to < 0) {
            *amount = NAN;
            believable &= from < 0 && to < 0;
        } else {
            believable &= counter_rise(field, from, to, seconds, amount);
        }
    }
    if (layout->fields == subsystems[SUBSYSTEM_CPU].fields)
        believable &= ticks_are_believable(change, seconds);
    change->seconds = believable ? seconds : 0;
    return believable;
}

static void device_add(struct device *total, const struct device *next, size_t field_count)
{
    total->used |= next->used;
    if (next->seconds <= 0)
        return;
    for (size_t i = 0; i < field_count; i++) {
        double earlier = total->seconds > 0 ? total->fields[i].amount : 0;
        total->fields[i].amount = earlier + next->fields[i].amount;
    }
    total->seconds += next->seconds;
}

/* The kernel's sum lurches when a CPU goes offline or comes back; the CPUs that stayed do not. */
static void mend_all_cpus(struct usage *usage, const struct snapshot *before,
                          const struct snapshot *after)
{
    const struct devices *cpus = &usage->of[SUBSYSTEM_CPU];
    if (cpus->count == 0)
        return;
    struct device *all = devices_add(&usage->of[SUBSYSTEM_ALL_CPUS], SUBSYSTEM_ALL_CPUS, ONLY_ROW);
    if (!all)
        return;
    bool steady = all->seconds > 0 && cpus->count == before->of[SUBSYSTEM_CPU].count &&
                  cpus->count == after->of[SUBSYSTEM_CPU].count;
    for (size_t i = 0; i < cpus->count; i++)
        steady &= cpus->items[i]->seconds > 0;
    if (steady)
        return;
    all->seconds = 0;
    for (size_t i = 0; i < cpus->count; i++)
        device_add(all, cpus->items[i], TICKS_FIELDS);
    if (all->seconds > 0)
        all->seconds = usage->seconds;
}

void usage_between(struct usage *usage, const struct snapshot *before, const struct snapshot *after)
{
    usage->seconds = fmax(0, (double)(after->elapsed_ns - before->elapsed_ns) / NS_PER_S);
    usage->elapsed_ns = after->elapsed_ns;
    usage->unix_ns = after->unix_ns;
    usage->gaps = 0;
    beneath_share(&usage->beneath, after->beneath);
    for (enum subsystem s = 0; s < SUBSYSTEM_COUNT; s++) {
        usage->of[s].count = 0;
        for (size_t i = 0; i < after->of[s].count && usage->seconds > 0; i++) {
            const struct device *now = after->of[s].items[i];
            const struct device *then = devices_find_near(&before->of[s], s, now->name, i);
            if (!then)
                continue;
            struct device *change = devices_add(&usage->of[s], s, now->name);
            change->used = s == SUBSYSTEM_DISK && after->disks_chosen;
            if (!device_between(change, &subsystems[s], then, now, usage->seconds))
                usage->gaps += s != SUBSYSTEM_ALL_CPUS;
        }
    }
    mend_all_cpus(usage, before, after);
}

void usage_add(struct usage *total, const struct usage *next)
{
    total->seconds += next->seconds;
    total->elapsed_ns = next->elapsed_ns;
    total->unix_ns = next->unix_ns;
    total->gaps += next->gaps;
    beneath_share(&total->beneath, next->beneath);
    for (enum subsystem s = 0; s < SUBSYSTEM_COUNT; s++) {
        for (size_t i = 0; i < next->of[s].count; i++) {
            const struct device *more = next->of[s].items[i];
            struct device *sum = devices_find_near(&total->of[s], s, more->name, i);
            if (sum || (sum = devices_add(&total->of[s], s, more->name)))
                device_add(sum, more, subsystems[s].field_count);
        }
    }
}

void usage_free(struct usage *usage)
{
    for (int i = 0; i < SUBSYSTEM_COUNT; i++)
        devices_free(&usage->of[i]);
    json_decref(usage->beneath);
    *usage = (struct usage){0};
}

const struct device *usage_device(const struct usage *usage, enum subsystem subsystem,
                                  const char *name)
{
    return devices_find(&usage->of[subsystem], subsystem, name);
}

double device_rate(const struct device *device, int field)
{
    return device && device->seconds > 0 ? device->fields[field].amount / device->seconds : NAN;
}
