/* The checks of mb doctor. Each says what it found, and the command that would put it right. */
#include "doctor/doctor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "counters/access.h"
#include "counters/simulator.h"
#include "harness/noise.h"
#include "machine/limits.h"
#include "machine/opencl.h"

#define CPUS "/sys/devices/system/cpu"
#define THP "/sys/kernel/mm/transparent_hugepage/enabled"
#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0"
#define BUSY_NS UINT64_C(300000000)

/* A warning spoils or prevents measurements; a note is worth knowing, and often best left. */
enum status {
    OK,
    NOTE,
    WARNING
};

struct finding {
    enum status status;
    char *message, *fix;
};

struct system_facts {
    struct counter_plan *counters;
    struct perf_access access;
    struct topology topology;
    struct opencl_device *devices;
    size_t device_count;
    struct error no_devices;
};

PRINTF_LIKE(3)
static struct finding found(enum status status, const char *fix, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct finding finding = {status, alloc_vprintf(format, args), alloc_string(fix)};
    va_end(args);
    return finding;
}

static struct finding check_pmu(const struct system_facts *facts)
{
    const char *problem = counter_plan_pmu_problem(facts->counters);
    if (facts->access.error)
        return found(NOTE, NULL, "not known until perf_event is allowed");
    if (problem)
        return found(WARNING, "qemu-system-x86_64 -cpu host,pmu=on ...   # on the host",
                     "%s. Until then, mb estimates memory stalls, and --counters simulated works",
                     problem);
    if (!counter_plan_sees_memory_stalls(facts->counters))
        return found(NOTE, "mb events   # says which counters it has",
                     "hardware counters work, but none measures memory stalls");
    return found(OK, NULL, "hardware counters work, including those for memory stalls");
}

static struct finding check_paranoid(const struct system_facts *facts)
{
    static const char fix[] = "sudo sysctl kernel.perf_event_paranoid=1";
    long level;
    struct perf_access access = facts->access;
    if (!access_paranoid(&level))
        return access.error ? found(WARNING, "grep PERF_EVENTS /boot/config-$(uname -r)",
                                    "this kernel has no perf_event; use one built with it")
                            : found(OK, NULL, "hidden, but counting is allowed");
    if (access.kernel_error == EACCES)
        return found(WARNING, fix, "%ld: %s", level,
                     access.error ? "this user may count nothing"
                                  : "this user can count only user mode, and not CPU migrations");
    if (level > 1 && !access.kernel_error)
        return found(OK, NULL, "%ld, which does not restrict this privileged process", level);
    return found(level > 1 ? NOTE : OK, level > 1 ? fix : NULL, "%ld: users %s count kernel mode",
                 level, level > 1 ? "may not" : "may");
}

static struct finding check_seccomp(const struct system_facts *facts)
{
    int error = facts->access.error;
    if ((error == EPERM || error == ENOSYS) && access_refusal(error).by == REFUSED_BY_SECCOMP)
        return found(WARNING, "docker run --cap-add PERFMON ...", "%s",
                     access_refusal(error).cause);
    return found(OK, NULL, "no filter stops perf_event_open");
}

static struct finding check_governor(const struct system_facts *facts)
{
    char governor[32], other[32] = "";
    size_t known = 0, slow = 0;
    for (size_t i = 0; i < facts->topology.cpu_count; i++) {
        const struct cpu_place *cpu = &facts->topology.cpus[i];
        if (!cpu->allowed ||
            !file_line(governor, sizeof(governor), CPUS "/cpu%u/cpufreq/scaling_governor", cpu->id))
            continue;
        known++;
        if (strcmp(governor, "performance") != 0 && !slow++)
            memcpy(other, governor, sizeof(other));
    }
    if (slow)
        return found(WARNING, "sudo cpupower frequency-set -g performance",
                     "%s on %zu of %zu CPUs: the clock follows the load", other, slow, known);
    return found(OK, NULL, known ? "performance" : "none: the host or the firmware sets the clock");
}

static struct finding check_turbo(const struct system_facts *facts)
{
    static const char message[] = "on: the clock depends on heat and on the other cores";
    uint64_t value;
    if (file_u64(&value, CPUS "/intel_pstate/no_turbo"))
        return value ? found(OK, NULL, "off")
                     : found(NOTE, "echo 1 | sudo tee " CPUS "/intel_pstate/no_turbo", message);
    if (file_u64(&value, CPUS "/cpufreq/boost"))
        return value ? found(NOTE, "echo 0 | sudo tee " CPUS "/cpufreq/boost", message)
                     : found(OK, NULL, "off");
    return found(OK, NULL, "not under this kernel's control");
}

static struct finding check_smt(const struct system_facts *facts)
{
    uint64_t active = 0;
    file_u64(&active, CPUS "/smt/active");
    if (active || facts->topology.cpu_count > facts->topology.core_count)
        return found(NOTE, "echo off | sudo tee " CPUS "/smt/control",
                     "on: work on a core's other thread slows the one measured");
    return found(OK, NULL, "off, or hidden by the hypervisor");
}

static struct finding check_huge_pages(const struct system_facts *facts)
{
    char line[128];
    uint64_t pool = 0;
    file_keyed_u64(&pool, "HugePages_Free", "/proc/meminfo");
    if (!file_line(line, sizeof(line), THP))
        return found(pool ? NOTE : WARNING, "sudo sysctl vm.nr_hugepages=1024   # then --pages 2m",
                     "this kernel has no transparent huge pages; %llu huge pages are reserved",
                     (unsigned long long)pool);
    if (strstr(line, "[never]"))
        return found(WARNING, "echo madvise | sudo tee " THP,
                     "transparent huge pages are off, so page walks add to memory latency");
    return found(OK, NULL, "transparent huge pages: %s; %llu reserved pages are free",
                 strstr(line, "[always]") ? "always" : "madvise", (unsigned long long)pool);
}

static struct finding check_numa_balancing(const struct system_facts *facts)
{
    uint64_t on = 0;
    file_u64(&on, "/proc/sys/kernel/numa_balancing");
    if (on && facts->topology.node_count > 1)
        return found(NOTE, "sudo sysctl kernel.numa_balancing=0",
                     "on: the kernel adds faults and moves pages during a run");
    return found(OK, NULL, on ? "on, but there is one node" : "off");
}

static struct finding check_clocksource(const struct system_facts *facts)
{
    char source[64] = "unknown";
    file_line(source, sizeof(source), CLOCKSOURCE "/current_clocksource");
    if (strcmp(source, "hpet") == 0 || strcmp(source, "acpi_pm") == 0 ||
        strcmp(source, "jiffies") == 0)
        return found(WARNING, "echo tsc | sudo tee " CLOCKSOURCE "/current_clocksource",
                     "%s: too slow or too coarse to time single operations", source);
    return found(OK, NULL, "%s", source);
}

/* The host takes time only from a CPU that wants to run, so one is kept busy meanwhile. */
static struct finding check_steal_time(const struct system_facts *facts)
{
    struct noise noise;
    noise_begin(&noise);
    for (uint64_t end = clock_ns() + BUSY_NS; clock_ns() < end;)
        continue;
    noise_end(&noise);
    double share = 0;
    for (size_t cpu = 0; cpu < noise.cpu_count; cpu++)
        if ((double)noise.stolen_ns[cpu] > share * (double)noise.elapsed_ns)
            share = (double)noise.stolen_ns[cpu] / (double)noise.elapsed_ns;
    noise_free(&noise);
    if (share > STOLEN_SHARE)
        return found(WARNING, "virsh vcpupin DOMAIN VCPU CPU   # on the host, for each vCPU",
                     "the hypervisor took %.0f%% of a CPU away just now; use dedicated cores",
                     share < 1 ? 100 * share : 100);
    return found(OK, NULL, "under %.0f%% just now", 100 * STOLEN_SHARE);
}

static struct finding check_cpu_quota(const struct system_facts *facts)
{
    double quota = limits_cpu_quota();
    size_t cpus = facts->topology.allowed_cpus;
    if (quota <= 0)
        return found(OK, NULL, "no cgroup limits the CPU time");
    if (quota >= (double)cpus)
        return found(OK, NULL, "the cgroup allows %.3g CPUs, and there are %zu", quota, cpus);
    return found(WARNING, "docker update --cpus 0 NAME   # or systemd's CPUQuota=",
                 "the cgroup allows %.3g of %zu CPUs, and pauses a run that takes more", quota,
                 cpus);
}

static struct finding check_load(const struct system_facts *facts)
{
    char line[128];
    if (!file_line(line, sizeof(line), "/proc/loadavg"))
        return found(NOTE, NULL, "not known: /proc/loadavg cannot be read");
    double load = strtod(line, NULL);
    size_t cpus = facts->topology.cpu_count;
    /* Some housekeeping runs on every machine, and more on a large one. */
    if (load > 0.5 + 0.05 * (double)cpus)
        return found(
            WARNING, "ps -eo pid,pcpu,comm --sort -pcpu | head   # then stop those",
            "the load average is %.2f on %zu CPUs: other work competes for caches and memory", load,
            cpus);
    return found(OK, NULL, "the load average is %.2f on %zu CPUs", load, cpus);
}

static struct finding check_simulator(const struct system_facts *facts)
{
    struct error err;
    if (simulation_check(SIMULATE_REGIONS, &err) < 0)
        return found(NOTE, "sudo apt-get install valgrind", "%s", err.message);
    return found(OK, NULL, "valgrind is installed, so --counters simulated works");
}

static struct finding check_opencl(const struct system_facts *facts)
{
    if (facts->device_count == 0)
        return found(NOTE, NULL, "only mb join --device needs it, and %s",
                     facts->no_devices.message);
    struct finding finding = found(OK, NULL, "for mb join --device:");
    for (size_t i = 0; i < facts->device_count; i++) {
        const struct opencl_device *device = &facts->devices[i];
        char *before = finding.message;
        finding.message =
            alloc_printf("%s%s opencl:%zu is the %s %s, with %s%s", before, i ? ";" : "", i,
                         device->type, device->name, format_size((double)device->memory_bytes).s,
                         device->has_64_bit_atomics ? "" : ", but lacks 64-bit atomics");
        free(before);
    }
    return finding;
}

static json_t *list_devices(const struct system_facts *facts)
{
    json_t *list = json_array();
    for (size_t i = 0; i < facts->device_count; i++) {
        const struct opencl_device *device = &facts->devices[i];
        json_t *entry = json_object();
        fields_set_text(entry, "name", device->name);
        fields_set_text(entry, "type", device->type);
        fields_set_text(entry, "platform", device->platform);
        fields_set_count(entry, "memory_bytes", device->memory_bytes);
        json_array_append_new(list, entry);
    }
    return list;
}

static const struct {
    const char *name;
    struct finding (*run)(const struct system_facts *);
} checks[] = {
    {"pmu", check_pmu},
    {"perf_event_paranoid", check_paranoid},
    {"seccomp", check_seccomp},
    {"simulator", check_simulator},
    {"governor", check_governor},
    {"turbo", check_turbo},
    {"smt", check_smt},
    {"huge_pages", check_huge_pages},
    {"numa_balancing", check_numa_balancing},
    {"clocksource", check_clocksource},
    {"steal_time", check_steal_time},
    {"cgroup_quota", check_cpu_quota},
    {"load", check_load},
    {"opencl", check_opencl},
};

int doctor_examine(json_t **diagnosis, struct error *err)
{
    static const char *const statuses[] = {"ok", "note", "warning"};
    struct system_facts facts = {.access = access_probe()};
    if (counter_plan_new(COUNTERS_AUTO, NULL, &facts.counters, err) < 0 ||
        topology_load(&facts.topology, err) < 0) {
        counter_plan_free(facts.counters);
        return -1;
    }
    opencl_list_devices(&facts.devices, &facts.device_count, &facts.no_devices);
    json_t *rows = json_array();
    int warnings = 0;
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        struct finding finding = checks[i].run(&facts);
        warnings += finding.status == WARNING;
        json_array_append_new(rows,
                              json_pack("{ss ss so so}", "name", checks[i].name, "status",
                                        statuses[finding.status], "message",
                                        json_text(finding.message), "fix", json_text(finding.fix)));
        free(finding.message);
        free(finding.fix);
    }
    *diagnosis = json_pack("{ss si so so}", "schema", "mb-doctor/1", "warnings", warnings, "checks",
                           rows, "opencl_devices", list_devices(&facts));
    free(facts.devices);
    topology_free(&facts.topology);
    counter_plan_free(facts.counters);
    return 0;
}
