/* Shares, rates and totals. */
#include "monitor/rates.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

struct cpu_shares rates_cpu(const struct device *cpu)
{
    double ticks[TICKS_FIELDS] = {0}, sum = 0;
    for (int i = 0; cpu && cpu->seconds > 0 && i < TICKS_FIELDS; i++)
        ticks[i] = isnan(cpu->fields[i].amount) ? 0 : cpu->fields[i].amount;
    ticks[TICKS_USER] -= ticks[TICKS_GUEST];
    ticks[TICKS_NICE] -= ticks[TICKS_GUEST_NICE];
    /* What one of the two idle states lost, the other gained, and neither earned. */
    if (ticks[TICKS_IOWAIT] < 0)
        ticks[TICKS_IDLE] += ticks[TICKS_IOWAIT];
    else if (ticks[TICKS_IDLE] < 0)
        ticks[TICKS_IOWAIT] += ticks[TICKS_IDLE];
    for (int i = 0; i < TICKS_FIELDS; i++)
        sum += ticks[i] = fmax(ticks[i], 0);

    struct cpu_shares shares;
    for (int i = 0; i < TICKS_FIELDS; i++)
        shares.of[i] = sum > 0 ? ticks[i] / sum * 100 : NAN;
    return shares;
}

double rates_cpus_online(const struct usage *usage)
{
    const struct devices *cpus = &usage->of[SUBSYSTEM_CPU];
    const struct device *all = usage_device(usage, SUBSYSTEM_ALL_CPUS, ONLY_ROW);
    if (!all || all->seconds <= 0)
        return NAN;
    double online = 0;
    for (size_t i = 0; i < cpus->count; i++)
        online += cpus->items[i]->seconds / all->seconds;
    return online;
}

bool disk_filter_shows(const struct disk_filter *filter, const struct device *disk)
{
    return disk->used && (!filter->only || regexec(filter->only, disk->name, 0, NULL, 0) == 0);
}

/* From each field's rise a second, and the seconds that those cover. */
static struct disk_rates disk_rates_from(const double rates[DISK_FIELDS], double seconds)
{
    struct disk_rates result = {.queue_depth = rates[DISK_QUEUE_MS] / 1000};
    for (int d = 0; d < DIRECTIONS; d++) {
        const double *own = d == DIRECTION_READ ? rates : rates + DISK_WRITES;
        double iops = own[DISK_READS], bytes_per_s = own[DISK_READ_SECTORS] * DISK_SECTOR_BYTES;
        result.of[d] = (struct disk_direction){
            .iops = iops,
            .bytes_per_s = bytes_per_s,
            .bytes = round(bytes_per_s * seconds),
            .latency_ms = iops > 0 ? own[DISK_READ_MS] / iops : NAN,
            .request_bytes = iops > 0 ? bytes_per_s / iops : NAN,
            .waited_ms = round(own[DISK_READ_MS] * seconds),
        };
    }
    return result;
}

struct disk_rates rates_disk(const struct device *disk)
{
    double rates[DISK_FIELDS];
    for (int i = 0; i < DISK_FIELDS; i++)
        rates[i] = device_rate(disk, i);
    return disk_rates_from(rates, disk ? disk->seconds : NAN);
}

static bool counted_beneath(const struct usage *usage, const struct disk_filter *filter,
                            const struct device *disk)
{
    const json_t *names = json_object_get(usage->beneath, disk->name);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const struct device *lower = name ? usage_device(usage, SUBSYSTEM_DISK, name) : NULL;
        if (lower && lower != disk && lower->seconds > 0 && disk_filter_shows(filter, lower))
            return true;
    }
    return false;
}

/* A total is taken over the span, not added from rates: two disks that were each there for half of
 * it did not work at once. */
struct disk_rates rates_disk_total(const struct usage *usage, const struct disk_filter *filter)
{
    const struct devices *disks = &usage->of[SUBSYSTEM_DISK];
    double rates[DISK_FIELDS] = {0};
    size_t counted = 0, gaps = 0;
    for (size_t i = 0; i < disks->count; i++) {
        const struct device *disk = disks->items[i];
        if (!disk_filter_shows(filter, disk) ||
            (!filter->count_layers && counted_beneath(usage, filter, disk)))
            continue;
        if (disk->seconds <= 0) {
            gaps++;
            continue;
        }
        counted++;
        for (int f = 0; f < DISK_FIELDS; f++)
            rates[f] += disk->fields[f].amount / usage->seconds;
    }
    if (disks->count == 0 || (gaps > 0 && counted == 0))
        return rates_disk(NULL);
    return disk_rates_from(rates, usage->seconds);
}

/* PerfMonger's files and mb's earlier ones do not say, so there the usual names decide. */
static enum net_layer layer_of(const struct device *interface)
{
    static const struct {
        const char *prefix;
        enum net_layer layer;
    } names[] = {
        {"bond", LAYER_STACKED},  {"team", LAYER_STACKED},    {"br", LAYER_STACKED},
        {"virbr", LAYER_STACKED}, {"vmbr", LAYER_STACKED},    {"docker", LAYER_STACKED},
        {"cni", LAYER_STACKED},   {"flannel", LAYER_STACKED}, {"cilium", LAYER_STACKED},
        {"vlan", LAYER_STACKED},  {"vxlan", LAYER_STACKED},   {"macv", LAYER_STACKED},
        {"tun", LAYER_STACKED},   {"wg", LAYER_STACKED},      {"tailscale", LAYER_STACKED},
        {"ifb", LAYER_STACKED},   {"gre", LAYER_STACKED},     {"sit", LAYER_STACKED},
        {"veth", LAYER_PORT},     {"tap", LAYER_PORT},        {"vnet", LAYER_PORT},
        {"cali", LAYER_PORT},     {"lxc", LAYER_PORT},        {"dummy", LAYER_PORT},
    };
    double recorded = device_rate(interface, NET_LAYER);
    if (recorded < LAYER_LOOPBACK + 0.5)
        return (enum net_layer)lround(recorded);
    if (strcmp(interface->name, "lo") == 0)
        return LAYER_LOOPBACK;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_starts_with(interface->name, names[i].prefix))
            return names[i].layer;
    return strchr(interface->name, '.') ? LAYER_STACKED : LAYER_PHYSICAL;
}

double rates_net_total(const struct usage *usage, int field, enum net_traffic traffic)
{
    const struct devices *interfaces = &usage->of[SUBSYSTEM_NET];
    enum net_layer wanted = traffic == TRAFFIC_LOOPBACK ? LAYER_LOOPBACK : LAYER_STACKED;
    for (size_t i = 0; traffic == TRAFFIC_EXTERNAL && i < interfaces->count; i++)
        if (layer_of(interfaces->items[i]) < wanted)
            wanted = layer_of(interfaces->items[i]);
    double amount = 0;
    size_t counted = 0, gaps = 0;
    for (size_t i = 0; i < interfaces->count; i++) {
        const struct device *interface = interfaces->items[i];
        if (traffic != TRAFFIC_EVERY_INTERFACE && layer_of(interface) != wanted)
            continue;
        amount += interface->seconds > 0 ? interface->fields[field].amount : 0;
        *(interface->seconds > 0 ? &counted : &gaps) += 1;
    }
    return interfaces->count == 0 || (gaps > 0 && counted == 0) ? NAN : amount / usage->seconds;
}

struct memory_levels rates_memory(const struct usage *usage)
{
    const struct device *memory = usage_device(usage, SUBSYSTEM_MEMORY, ONLY_ROW);
    double total = device_rate(memory, MEMORY_TOTAL);
    double cached = device_rate(memory, MEMORY_BUFFERS) + device_rate(memory, MEMORY_CACHED) +
                    device_rate(memory, MEMORY_RECLAIMABLE_SLAB);
    double used = total - device_rate(memory, MEMORY_FREE) - cached;
    return (struct memory_levels){
        .total = round(total) * KIB,
        .used =
            round(used < 0 ? 0 : used) * KIB, /* a container may mix its figures with the host's */
        .cached = round(cached) * KIB,
        .dirty = round(device_rate(memory, MEMORY_DIRTY)) * KIB,
        .available = round(device_rate(memory, MEMORY_AVAILABLE)) * KIB,
    };
}

double rates_pressure(const struct usage *usage, const char *resource, int field)
{
    double percent = device_rate(usage_device(usage, SUBSYSTEM_PRESSURE, resource), field) / 1e4;
    return percent > 100 ? 100 : percent; /* its clock is read a moment apart from ours */
}
