#include "machine/topology.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

static bool leaves_environment;

void topology_leave_environment(void)
{
    leaves_environment = true;
}

/* hwloc reads these settings only from the environment. They are taken back afterwards, so that a
 * command under mb stat does not inherit them. Plugins cost tens of milliseconds to load. */
static int start_hwloc(hwloc_topology_t *hwloc)
{
    bool ours = !leaves_environment && !getenv("HWLOC_PLUGINS_PATH") &&
                setenv("HWLOC_PLUGINS_PATH", "", 0) == 0;
    int status = hwloc_topology_init(hwloc);
    if (ours)
        unsetenv("HWLOC_PLUGINS_PATH");
    return status;
}

static int load_hwloc(struct topology *topology, struct error *err)
{
    if (start_hwloc(&topology->hwloc) < 0)
        return error_errno(err, ERR_MACHINE, "cannot start hwloc");
    hwloc_topology_t hwloc = topology->hwloc;
    /* Left to itself, hwloc falls back to this machine when it cannot read the description. */
    const char *synthetic = getenv("HWLOC_SYNTHETIC"), *xml = getenv("HWLOC_XMLFILE");
    if (synthetic && *synthetic && hwloc_topology_set_synthetic(hwloc, synthetic) < 0)
        return error_set(err, ERR_INPUT,
                         "hwloc cannot read HWLOC_SYNTHETIC='%s'; correct or unset it", synthetic);
    if (xml && *xml && !(synthetic && *synthetic) && hwloc_topology_set_xml(hwloc, xml) < 0)
        return error_set(err, ERR_INPUT, "hwloc cannot read HWLOC_XMLFILE=%s; correct or unset it",
                         xml);
    /* The x86 back end visits every CPU to ask it what sysfs has already said. */
    hwloc_topology_set_components(hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(hwloc, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (hwloc_topology_load(hwloc) < 0)
        return error_errno(err, ERR_MACHINE, "hwloc cannot read the topology (is /sys mounted?)");
    topology->is_this_machine = hwloc_topology_is_thissystem(hwloc);
    return 0;
}

static void read_nodes(struct topology *topology)
{
    hwloc_topology_t hwloc = topology->hwloc;
    hwloc_const_nodeset_t all = hwloc_topology_get_topology_nodeset(hwloc);
    for (int id = hwloc_bitmap_first(all); id >= 0; id = hwloc_bitmap_next(all, id)) {
        hwloc_obj_t object = hwloc_get_numanode_obj_by_os_index(hwloc, (unsigned)id);
        struct numa_node node = {
            .id = (unsigned)id,
            .memory_bytes = object ? object->attr->numanode.local_memory : 0,
            .allowed = hwloc_bitmap_isset(hwloc_topology_get_allowed_nodeset(hwloc), (unsigned)id),
        };
        APPEND(topology->nodes, topology->node_count, node);
    }
}

/* hwloc gives memory without CPUs the CPU set of whatever is near it, so several nodes may claim a
 * CPU. Its own is the one with the fewest CPUs, and then the lowest number. */
static int claim_node(struct topology *topology, unsigned cpu)
{
    struct numa_node *nearest = NULL;
    int least = 0;
    for (size_t i = 0; i < topology->node_count; i++) {
        hwloc_obj_t node =
            hwloc_get_numanode_obj_by_os_index(topology->hwloc, topology->nodes[i].id);
        if (!node || !hwloc_bitmap_isset(node->cpuset, cpu))
            continue;
        int weight = hwloc_bitmap_weight(node->cpuset);
        if (!nearest || weight < least) {
            nearest = &topology->nodes[i];
            least = weight;
        }
    }
    if (!nearest)
        return -1;
    nearest->cpu_count++;
    return (int)nearest->id;
}

static struct cpu_place place_of(struct topology *topology, hwloc_obj_t pu)
{
    struct cpu_place place = {
        .id = pu->os_index, .core = pu->logical_index, .node = claim_node(topology, pu->os_index)};
    bool has_cache = false;
    for (hwloc_obj_t above = pu->parent; above; above = above->parent) {
        if (above->type == HWLOC_OBJ_CORE) {
            place.core = above->logical_index;
            place.sibling = pu->sibling_rank;
        } else if (above->type == HWLOC_OBJ_PACKAGE) {
            place.package = above->logical_index;
        } else if (hwloc_obj_type_is_dcache(above->type)) {
            place.last_cache = above->logical_index;
            has_cache = true;
        }
    }
    if (!has_cache)
        place.last_cache = place.package;
    return place;
}

static void read_caches(struct topology *topology, hwloc_obj_t pu)
{
    for (hwloc_obj_t above = pu->parent; above; above = above->parent) {
        if (!hwloc_obj_type_is_dcache(above->type) || !above->attr->cache.size ||
            topology->cache_count == COUNT_OF(topology->caches))
            continue;
        const struct hwloc_cache_attr_s *cache = &above->attr->cache;
        topology->caches[topology->cache_count++] = (struct cache){
            .level = cache->depth,
            .line_bytes = cache->linesize,
            .ways = cache->associativity > 0 ? (unsigned)cache->associativity : 0,
            .size_bytes = cache->size,
            .shared_by = (unsigned)hwloc_bitmap_weight(above->cpuset),
            .instances = hwloc_get_nbobjs_by_depth(topology->hwloc, above->depth),
        };
    }
    if (topology->cache_count && topology->caches[0].line_bytes)
        topology->line_bytes = topology->caches[0].line_bytes;
}

static void read_cpus(struct topology *topology)
{
    hwloc_topology_t hwloc = topology->hwloc;
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc_full();
    if (topology->is_this_machine && hwloc_get_cpubind(hwloc, allowed, HWLOC_CPUBIND_THREAD) < 0)
        hwloc_bitmap_fill(allowed);
    hwloc_bitmap_and(allowed, allowed, hwloc_topology_get_allowed_cpuset(hwloc));
    unsigned last_allowed_core = 0;
    for (hwloc_obj_t pu = NULL; (pu = hwloc_get_next_obj_by_type(hwloc, HWLOC_OBJ_PU, pu));) {
        struct cpu_place place = place_of(topology, pu);
        place.allowed = hwloc_bitmap_isset(allowed, place.id);
        const struct cpu_place *before =
            topology->cpu_count ? &topology->cpus[topology->cpu_count - 1] : NULL;
        topology->core_count += !before || before->core != place.core;
        topology->package_count += !before || before->package != place.package;
        APPEND(topology->cpus, topology->cpu_count, place);
        if (!place.allowed)
            continue;
        if (!topology->allowed_cpus)
            read_caches(topology, pu);
        topology->allowed_cores += !topology->allowed_cpus || place.core != last_allowed_core;
        topology->allowed_cpus++;
        last_allowed_core = place.core;
    }
    hwloc_bitmap_free(allowed);
}

int topology_load(struct topology *topology, struct error *err)
{
    *topology = (struct topology){.line_bytes = 64};
    if (load_hwloc(topology, err) == 0) {
        read_nodes(topology);
        read_cpus(topology);
        if (topology->allowed_cpus)
            return 0;
        error_record(err, ERR_MACHINE, "the topology has no CPU that this process may use");
    }
    topology_free(topology);
    return -1;
}

void topology_free(struct topology *topology)
{
    if (topology->hwloc)
        hwloc_topology_destroy(topology->hwloc);
    free(topology->cpus);
    free(topology->nodes);
    *topology = (struct topology){0};
}

const struct cpu_place *topology_cpu(const struct topology *topology, unsigned id)
{
    for (size_t i = 0; i < topology->cpu_count; i++)
        if (topology->cpus[i].id == id)
            return &topology->cpus[i];
    return NULL;
}

const struct numa_node *topology_node(const struct topology *topology, unsigned id)
{
    for (size_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].id == id)
            return &topology->nodes[i];
    return NULL;
}

bool topology_node_has_memory(const struct topology *topology, const struct numa_node *node)
{
    for (size_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].memory_bytes)
            return node->memory_bytes > 0;
    return true;
}

uint64_t topology_cache_bytes(const struct topology *topology, unsigned level)
{
    for (size_t i = 0; i < topology->cache_count; i++)
        if (topology->caches[i].level == level)
            return topology->caches[i].size_bytes;
    return 0;
}

uint64_t topology_last_cache_bytes(const struct topology *topology)
{
    return topology->cache_count ? topology->caches[topology->cache_count - 1].size_bytes : 0;
}

int topology_check_real(const struct topology *topology, struct error *err)
{
    if (topology->is_this_machine)
        return 0;
    return error_set(err, ERR_INPUT,
                     "cannot bind threads: HWLOC_SYNTHETIC or HWLOC_XMLFILE describes another "
                     "machine; unset it to measure, or add --dry-run to see the plan");
}

int topology_pin(const struct topology *topology, unsigned cpu, struct error *err)
{
    if (topology_check_real(topology, err) < 0)
        return -1;
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    int status = 0;
    if (!set || hwloc_bitmap_only(set, cpu) < 0 ||
        hwloc_set_cpubind(topology->hwloc, set, HWLOC_CPUBIND_THREAD | HWLOC_CPUBIND_STRICT) < 0)
        status = error_errno(err, ERR_MACHINE, "cannot pin a thread to CPU %u", cpu);
    hwloc_bitmap_free(set);
    return status;
}

/* The kind of core in a hybrid processor; -1 on a machine whose cores are all alike. */
static int kind_of(const struct topology *topology, const struct cpu_place *cpu)
{
    hwloc_obj_t pu = hwloc_get_pu_obj_by_os_index(topology->hwloc, cpu->id);
    return pu ? hwloc_cpukinds_get_by_cpuset(topology->hwloc, pu->cpuset, 0) : -1;
}

bool topology_are_peers(const struct topology *topology, const struct cpu_place *a,
                        const struct cpu_place *b)
{
    return a->core != b->core && a->last_cache == b->last_cache && a->node == b->node &&
           kind_of(topology, a) == kind_of(topology, b);
}
