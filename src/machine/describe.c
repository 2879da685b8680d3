#include "machine/describe.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/version.h"
#include "machine/cpu.h"
#include "machine/limits.h"
#include "result/processor.h"

static json_t *describe_cpu(const struct topology *topology, const struct cpu_identity *identity,
                            const char *architecture)
{
    json_t *cpu = json_object(), *features = json_array();
    bool arm = identity->implementer != 0;
    fields_set_text(cpu, "model", identity->name);
    fields_set_text(cpu, "vendor", identity->vendor);
    fields_set_text(cpu, "architecture", architecture);
    fields_set_count(cpu, "family", arm ? identity->implementer : identity->family);
    fields_set_count(cpu, "model_number", arm ? identity->part : identity->model);
    fields_set_count(cpu, "stepping",
                     arm ? identity->variant << 4 | identity->revision : identity->stepping);
    const char *microarchitecture = processor_microarchitecture(cpu);
    if (microarchitecture)
        fields_set_text(cpu, "microarchitecture", microarchitecture);
    fields_set_count(cpu, "cpus", topology->cpu_count);
    fields_set_count(cpu, "cores", topology->core_count);
    fields_set_count(cpu, "packages", topology->package_count);
    fields_set_count(cpu, "allowed_cpus", topology->allowed_cpus);
    for (int i = 0; cpu_feature_names[i]; i++)
        if (cpu_has(i))
            json_array_append_new(features, json_text(cpu_feature_names[i]));
    fields_set(cpu, "features", features);
    return cpu;
}

static json_t *describe_caches(const struct topology *topology)
{
    json_t *caches = json_array();
    for (size_t i = 0; i < topology->cache_count; i++) {
        const struct cache *cache = &topology->caches[i];
        json_t *json = json_object();
        fields_set_count(json, "level", cache->level);
        fields_set_count(json, "size_bytes", cache->size_bytes);
        fields_set_count(json, "line_bytes", cache->line_bytes);
        if (cache->ways)
            fields_set_count(json, "ways", cache->ways);
        fields_set_count(json, "shared_by", cache->shared_by);
        fields_set_count(json, "instances", cache->instances);
        json_array_append_new(caches, json);
    }
    return caches;
}

static json_t *describe_nodes(const struct topology *topology)
{
    json_t *nodes = json_array();
    for (size_t i = 0; i < topology->node_count; i++) {
        json_t *json = json_object();
        fields_set_count(json, "id", topology->nodes[i].id);
        fields_set_count(json, "memory_bytes", topology->nodes[i].memory_bytes);
        fields_set_count(json, "cpus", topology->nodes[i].cpu_count);
        json_array_append_new(nodes, json);
    }
    return nodes;
}

/* The settings that most often explain why two like machines differ. */
static json_t *describe_settings(void)
{
    static const struct {
        const char *name, *path;
    } files[] = {
        {"transparent_hugepage", "/sys/kernel/mm/transparent_hugepage/enabled"},
        {"governor", "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"},
        {"boost", "/sys/devices/system/cpu/cpufreq/boost"},
        {"no_turbo", "/sys/devices/system/cpu/intel_pstate/no_turbo"},
        {"smt", "/sys/devices/system/cpu/smt/control"},
        {"microcode", "/sys/devices/system/cpu/cpu0/microcode/version"},
        {"clocksource", "/sys/devices/system/clocksource/clocksource0/current_clocksource"},
        {"numa_balancing", "/proc/sys/kernel/numa_balancing"},
    };
    json_t *settings = json_object();
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char line[128];
        if (!file_line(line, sizeof line, "%s", files[i].path))
            continue;
        const char *chosen = strchr(line, '[') ? strchr(line, '[') + 1 : line;
        fields_set_textf(settings, files[i].name, "%.*s", (int)strcspn(chosen, "]"), chosen);
    }
    double quota = limits_cpu_quota();
    uint64_t memory_limit = limits_memory_limit();
    if (quota > 0)
        fields_set_real(settings, "cpu_quota", quota);
    if (memory_limit)
        fields_set_count(settings, "memory_limit_bytes", memory_limit);
    return settings;
}

json_t *machine_describe(const struct topology *topology)
{
    struct utsname system = {0};
    struct cpu_identity identity;
    uname(&system);
    cpu_identify(&identity);
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    json_t *machine = json_object(), *build = json_object();
    fields_set_text(machine, "hostname", system.nodename);
    fields_set(machine, "cpu", describe_cpu(topology, &identity, system.machine));
    fields_set(machine, "caches", describe_caches(topology));
    fields_set(machine, "numa_nodes", describe_nodes(topology));
    fields_set_count(machine, "memory_bytes", (uint64_t)sysconf(_SC_PHYS_PAGES) * page);
    fields_set_count(machine, "page_bytes", page);
    fields_set_text(machine, "kernel", system.release);
    fields_set_text(machine, "hypervisor", identity.hypervisor);
    fields_set(machine, "settings", describe_settings());
    fields_set_text(build, "commit", mb_commit);
    fields_set_text(build, "compiler", mb_compiler);
    fields_set_text(build, "flags", mb_build_flags);
    fields_set(machine, "build", build);
    return machine;
}

int machine_describe_into(struct document *document, struct error *err)
{
    struct topology topology;
    if (topology_load(&topology, err) < 0)
        return -1;
    json_decref(document->machine);
    document->machine = machine_describe(&topology);
    topology_free(&topology);
    return 0;
}
