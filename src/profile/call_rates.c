#include "profile/call_rates.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "counters/event_names.h"

#define LEAST_LEAD 5

int call_family(const char *call)
{
    call += *call == 'p';
    if (text_starts_with(call, "write"))
        return 1;
    bool reads = strcmp(call, "read") == 0 || strcmp(call, "read64") == 0;
    return reads || text_starts_with(call, "readv") ? 0 : -1;
}

void call_rates_saw(struct call_rates *rates, const char *call, pid_t tid)
{
    if (call_family(call) >= 0)
        return;
    if (!rates->lead)
        rates->leader = (struct call_rate){call, tid};
    rates->lead += rates->leader.call == call ? 1 : -1;
}

static const struct call_rate *find(const struct call_rates *rates, const char *call)
{
    for (size_t i = 0; i < rates->count; i++)
        if (strcmp(rates->items[i].call, call) == 0)
            return &rates->items[i];
    return NULL;
}

double call_rates_find(const struct call_rates *rates, const char *call)
{
    const struct call_rate *rate = find(rates, call);
    return rate ? rate->per_s : 0;
}

void call_rates_stop(struct call_rates *rates)
{
    struct raw_reading reading;
    uint64_t ns = clock_ns() - rates->start_ns;
    if (!rates->counter.count)
        return;
    if (group_read(&rates->counter, &reading) == 0 && ns > NS_PER_S / 50)
        rates->items[rates->count - 1].per_s = (double)reading.counts[0] * NS_PER_S / (double)ns;
    group_close(&rates->counter);
}

static void start_counting(struct call_rates *rates)
{
    char *name = alloc_printf("syscalls:sys_enter_%s", rates->leader.call);
    struct event event = {name};
    rates->items[rates->count++] = rates->leader;
    if (event_from_tracefs(name, &event) == 0 &&
        group_open(&rates->counter, &(struct event_list){{&event}, 1},
                   (struct event_target){ON_THREAD, rates->leader.tid}) == 0)
        group_enable(&rates->counter);
    rates->start_ns = clock_ns();
    free(name);
}

void call_rates_close_window(struct call_rates *rates)
{
    call_rates_stop(rates);
    if (rates->lead >= LEAST_LEAD && rates->count < COUNT_OF(rates->items) &&
        !find(rates, rates->leader.call))
        start_counting(rates);
    rates->lead = 0;
}
