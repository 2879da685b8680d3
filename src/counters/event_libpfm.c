/* Event names by way of libpfm4. It has a file to itself because its perf_event header clashes with
 * the kernel's. */
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <string.h>

#include "counters/event_names.h"

int event_from_libpfm(const char *name, struct event *event, struct error *err)
{
    struct perf_event_attr attr;
    memset(&attr, 0, sizeof(attr));
    pfm_perf_encode_arg_t encoding = {.attr = &attr, .size = sizeof(encoding)};
    /* Setting up takes milliseconds, so it waits for a name that nothing else knows. */
    int status = pfm_initialize();
    if (status == PFM_SUCCESS)
        status = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding);
    if (status == PFM_ERR_NOTSUPP && pfm_find_event(name) >= 0)
        return error_set(err, ERR_MACHINE,
                         "libpfm4 knows this event, but cannot encode it unless it can read "
                         "/proc/sys/kernel and its PMU in /sys/bus/event_source/devices; mount "
                         "/proc and /sys, or give the raw code as rNNNN");
    if (status != PFM_SUCCESS)
        return error_set(err, ERR_INPUT, "%s", pfm_strerror(status));
    event->type = attr.type;
    event->config[0] = attr.config;
    event->config[1] = attr.config1;
    event->config[2] = attr.config2;
    if (attr.exclude_user != attr.exclude_kernel)
        event->scope = attr.exclude_user ? SCOPE_KERNEL : SCOPE_USER;
    return 0;
}

typedef void each_name(void *context, const char *name, const char *description);

static void list_event(int index, each_name *each, void *context)
{
    pfm_event_info_t event = {.size = sizeof(event)};
    if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
        return;
    bool has_masks = false;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof(mask)};
        char name[256];
        if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        snprintf(name, sizeof(name), "%s:%s", event.name, mask.name);
        each(context, name, mask.desc);
        has_masks = true;
    }
    if (!has_masks)
        each(context, event.name, event.desc);
}

void event_list_libpfm(each_name *each, void *context)
{
    if (pfm_initialize() != PFM_SUCCESS)
        return;
    /* A newer library knows more PMUs than this header does. */
    for (int id = 0; id < 4 * PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof(pmu)};
        if (pfm_get_pmu_info((pfm_pmu_t)id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
            pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index))
            list_event(index, each, context);
    }
}
