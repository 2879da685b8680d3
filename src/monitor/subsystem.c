/* The fields of each subsystem, in the order of the enums in subsystem.h. */
#include "monitor/subsystem.h"

#include <string.h>

#include "base/alloc.h"

/* A CPU that was held back books its time late, so a tick count may run well ahead of the clock.
 * Shares are taken of the ticks' sum, and stay within 100% whatever it is. */
#define TICKS_CEILING 1e7
#define EVENTS_CEILING 5e8
#define BYTES_CEILING 2e12
#define QUEUED_MS_CEILING 1e8 /* 100,000 requests in flight */

static const struct subsystem_field ticks[] = {
    {"user", "User", FIELD_COUNTER, TICKS_CEILING},
    {"nice", "Nice", FIELD_COUNTER, TICKS_CEILING},
    {"system", "Sys", FIELD_COUNTER, TICKS_CEILING},
    {"idle", "Idle", FIELD_WAVERING, TICKS_CEILING},
    {"iowait", "Iowait", FIELD_WAVERING, TICKS_CEILING},
    {"irq", "Hardirq", FIELD_COUNTER, TICKS_CEILING},
    {"softirq", "Softirq", FIELD_COUNTER, TICKS_CEILING},
    {"steal", "Steal", FIELD_COUNTER, TICKS_CEILING},
    {"guest", "Guest", FIELD_COUNTER, TICKS_CEILING},
    {"guest_nice", "GuestNice", FIELD_COUNTER, TICKS_CEILING},
};

static const struct subsystem_field interrupts[] = {
    {"device", NULL, FIELD_COUNTER, EVENTS_CEILING},
    {"system", NULL, FIELD_COUNTER, EVENTS_CEILING},
};

static const struct subsystem_field disk[] = {
    {"reads", "RdIos", FIELD_COUNTER, EVENTS_CEILING},
    {"reads_merged", "RdMerges", FIELD_COUNTER, EVENTS_CEILING},
    {"read_sectors", "RdSectors", FIELD_COUNTER, BYTES_CEILING / DISK_SECTOR_BYTES},
    {"read_ms", "RdTicks", FIELD_COUNTER_32, QUEUED_MS_CEILING},
    {"writes", "WrIos", FIELD_COUNTER, EVENTS_CEILING},
    {"writes_merged", "WrMerges", FIELD_COUNTER, EVENTS_CEILING},
    {"write_sectors", "WrSectors", FIELD_COUNTER, BYTES_CEILING / DISK_SECTOR_BYTES},
    {"write_ms", "WrTicks", FIELD_COUNTER_32, QUEUED_MS_CEILING},
    {"in_flight", "IosPgr", FIELD_GAUGE},
    {"busy_ms", "TotalTicks", FIELD_COUNTER_32, QUEUED_MS_CEILING},
    {"queue_ms", "ReqTicks", FIELD_COUNTER_32, QUEUED_MS_CEILING},
};

static const struct subsystem_field net[] = {
    {"rx_bytes", "RxBytes", FIELD_COUNTER, BYTES_CEILING},
    {"rx_packets", "RxPackets", FIELD_COUNTER, 4 * EVENTS_CEILING},
    {"rx_errors", "RxErrors", FIELD_COUNTER, 4 * EVENTS_CEILING},
    {"rx_drops", "RxDrops", FIELD_COUNTER, 4 * EVENTS_CEILING},
    {"tx_bytes", "TxBytes", FIELD_COUNTER, BYTES_CEILING},
    {"tx_packets", "TxPackets", FIELD_COUNTER, 4 * EVENTS_CEILING},
    {"tx_errors", "TxErrors", FIELD_COUNTER, 4 * EVENTS_CEILING},
    {"tx_drops", "TxDrops", FIELD_COUNTER, 4 * EVENTS_CEILING},
    {"layer", NULL, FIELD_GAUGE},
};

/* Named as in /proc/meminfo. */
#define MEMINFO(key) .name = (key), .pgr_name = (key), .kind = FIELD_GAUGE
static const struct subsystem_field memory[] = {
    {MEMINFO("MemTotal")},       {MEMINFO("MemFree")},
    {MEMINFO("MemAvailable")},   {MEMINFO("Buffers")},
    {MEMINFO("Cached")},         {MEMINFO("SReclaimable")},
    {MEMINFO("Dirty")},          {MEMINFO("SwapCached")},
    {MEMINFO("Active")},         {MEMINFO("Inactive")},
    {MEMINFO("SwapTotal")},      {MEMINFO("SwapFree")},
    {MEMINFO("Writeback")},      {MEMINFO("AnonPages")},
    {MEMINFO("Mapped")},         {MEMINFO("Shmem")},
    {MEMINFO("Slab")},           {MEMINFO("SUnreclaim")},
    {MEMINFO("KernelStack")},    {MEMINFO("PageTables")},
    {MEMINFO("NFS_Unstable")},   {MEMINFO("Bounce")},
    {MEMINFO("CommitLimit")},    {MEMINFO("Committed_AS")},
    {MEMINFO("AnonHugePages")},  {MEMINFO("HugePages_Total")},
    {MEMINFO("HugePages_Free")}, {MEMINFO("HugePages_Rsvd")},
    {MEMINFO("HugePages_Surp")}, {MEMINFO("Hugepagesize")},
};

/* Named as in /proc/stat. */
static const struct subsystem_field scheduler[] = {
    {"intr", NULL, FIELD_COUNTER, EVENTS_CEILING},
    {"softirq", NULL, FIELD_COUNTER, EVENTS_CEILING},
    {"ctxt", NULL, FIELD_COUNTER, EVENTS_CEILING},
    {"processes", NULL, FIELD_COUNTER, EVENTS_CEILING},
    {"procs_running", NULL, FIELD_GAUGE},
    {"procs_blocked", NULL, FIELD_GAUGE},
};

static const struct subsystem_field pressure[] = {
    {"some_us", NULL, FIELD_COUNTER, 1e9},
    {"full_us", NULL, FIELD_COUNTER, 1e9},
};

const struct subsystem_layout subsystems[SUBSYSTEM_COUNT] = {
    [SUBSYSTEM_CPU] = {"cpu", ticks, COUNT_OF(ticks), .numbered = true},
    [SUBSYSTEM_ALL_CPUS] = {"all_cpus", ticks, COUNT_OF(ticks)},
    [SUBSYSTEM_INTERRUPTS] = {"interrupts", interrupts, COUNT_OF(interrupts), .numbered = true},
    [SUBSYSTEM_DISK] = {"disk", disk, COUNT_OF(disk)},
    [SUBSYSTEM_NET] = {"net", net, COUNT_OF(net)},
    [SUBSYSTEM_MEMORY] = {"memory", memory, COUNT_OF(memory)},
    [SUBSYSTEM_SCHEDULER] = {"scheduler", scheduler, COUNT_OF(scheduler)},
    [SUBSYSTEM_PRESSURE] = {"pressure", pressure, COUNT_OF(pressure)},
};
_Static_assert(COUNT_OF(memory) <= SUBSYSTEM_FIELD_LIMIT, "memory has the most fields");

int subsystem_named(const char *name)
{
    for (int i = 0; i < SUBSYSTEM_COUNT; i++)
        if (subsystems[i].name[0] == name[0] && strcmp(subsystems[i].name, name) == 0)
            return i;
    return -1;
}

int subsystem_field_named(enum subsystem subsystem, const char *name)
{
    const struct subsystem_layout *layout = &subsystems[subsystem];
    for (size_t i = 0; i < layout->field_count; i++)
        if (layout->fields[i].name[0] == name[0] && strcmp(layout->fields[i].name, name) == 0)
            return (int)i;
    return -1;
}
