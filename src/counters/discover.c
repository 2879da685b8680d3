/* Finds this machine's kinds of core, the family of each, and whether its PMU is there at all. */
#include <dirent.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "counters/plan.h"
#include "counters/trial.h"

#define SLOTS_HIDDEN "the kernel or the hypervisor hides the slots counter"

/* On hybrid CPUs and on Arm each core PMU lists its CPUs. Elsewhere there is one, called "cpu". */
static int is_core_pmu(const struct dirent *entry)
{
    char cpus[16];
    return (text_starts_with(entry->d_name, "cpu_") || text_starts_with(entry->d_name, "armv")) &&
           file_line(cpus, sizeof(cpus), PMU_FOLDER "/%s/cpus", entry->d_name);
}

/* In reverse, which puts cpu_core before cpu_atom. */
static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*b)->d_name, (*a)->d_name);
}

static void rule_out_events(struct core *core)
{
    char text[64];
    for (struct event *event = core->events; event < core->events + core->event_count; event++) {
        /* Where sysfs lacks them, these configs open as general events that count nothing. */
        if ((event->traits & (EVENT_TOPDOWN | EVENT_SLOTS)) &&
            !file_line(text, sizeof(text), PMU_FOLDER "/%s/events/%s", core->pmu,
                       event->traits & EVENT_SLOTS ? "slots" : event->name))
            event->problem = alloc_string(SLOTS_HIDDEN);
        else if (event->traits & EVENT_CORE_WIDE)
            event->problem = alloc_string("it counts both threads of a core, not one program");
    }
}

/* A guest's kernel without Linux commit 556a7c039a52 lists the slots counter and its shares in
 * sysfs, and refuses them. They only work together, so one trial decides for all of them; the
 * formulas then fall back on general counters. */
static void try_topdown(struct core *core)
{
    struct event_list group = {0};
    for (struct event *event = core->events; event < core->events + core->event_count; event++)
        if ((event->traits & (EVENT_TOPDOWN | EVENT_SLOTS)) && !event->problem)
            event_list_add(&group, event);
    if (!group.count || ((group.items[0]->traits & EVENT_SLOTS) &&
                         trial_run(&group, core->pmu) == 0 && !group.items[0]->silent))
        return;
    for (unsigned i = 0; i < group.count; i++) {
        group.items[i]->problem = alloc_string(SLOTS_HIDDEN);
        group.items[i]->silent = false;
    }
}

static char *explain_missing_pmu(int error, const struct cpu_identity *cpu)
{
    if (error != ENOENT && error != ENODEV && error != EOPNOTSUPP)
        return event_explain(error);
    if (cpu->hypervisor[0])
        return alloc_string(
            "the hypervisor exposes no PMU (hardware counters); enable its vPMU or use bare metal");
    return alloc_string("the kernel sees no PMU; in a VM enable the vPMU, else try a newer kernel");
}

static void add_core(struct counter_plan *plan, const struct cpu_identity *cpu, const char *pmu,
                     bool hybrid)
{
    uint64_t type = PERF_TYPE_RAW, smt = 0;
    unsigned conditions = 0;
    file_u64(&type, PMU_FOLDER "/%s/type", pmu);
    if (file_u64(&smt, "/sys/devices/system/cpu/smt/active") && smt)
        conditions |= WHEN_SMT;
    const struct family *family = family_of(cpu, pmu, &conditions);
    /* The identity is that of the first CPU, and says nothing of another kind of core. */
    if (hybrid && !family->hybrid_pmu)
        family = &generic_family;

    struct core *core = plan_add_core(plan, family, pmu, (uint32_t)type);
    core->conditions = conditions;
    char cpus[4096];
    if (hybrid && file_line(cpus, sizeof(cpus), PMU_FOLDER "/%s/cpus", pmu))
        parse_id_list(cpus, &core->cpus, &(struct error){0});
    for (unsigned i = 0; i < core->event_count && hybrid; i++)
        if (core->events[i].traits & EVENT_GENERIC)
            core->events[i].config[0] |= type << HYBRID_TYPE_SHIFT;

    /* Every table starts with cycles. */
    int error = plan->access.error ? plan->access.error : event_try(&core->events[0]);
    if (error) {
        core->problem = explain_missing_pmu(error, cpu);
        return;
    }
    rule_out_events(core);
    try_topdown(core);
}

void plan_discover_cores(struct counter_plan *plan)
{
    struct cpu_identity cpu;
    cpu_identify(&cpu);
    plan->in_guest = cpu.hypervisor[0];
    struct dirent **pmus = NULL;
    int count = scandir(PMU_FOLDER, &pmus, is_core_pmu, compare_names);
    if (count <= 0)
        add_core(plan, &cpu, "cpu", false);
    for (int i = 0; i < count; i++) {
        if (i < MAX_CORE_KINDS)
            add_core(plan, &cpu, pmus[i]->d_name, count > 1);
        free(pmus[i]);
    }
    free(pmus);
}
