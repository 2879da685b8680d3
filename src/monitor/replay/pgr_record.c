/* PerfMonger's structures, matched by the names of their fields: files of different ages have
 * different ones, and in different places. */
#include "monitor/replay/decoder.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"

#define YEAR_1_TO_UNIX_S INT64_C(62135596800)
#define TOO_MANY "it has more devices than the limit of 65,536"

static bool is(const struct gob_field *field, const char *name)
{
    return strcmp(field->name, name) == 0;
}

static uint64_t big_endian(const unsigned char *bytes, size_t count)
{
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | bytes[i];
    return value;
}

/* Go's time: a version, 8 bytes of seconds since the year 1, 4 of nanoseconds, and the zone. */
static int64_t read_time(struct gob *gob, int type)
{
    size_t length;
    const unsigned char *bytes = gob_bytes(gob, type, &length);
    if (length >= 15 && (bytes[0] == 1 || bytes[0] == 2)) {
        uint64_t seconds = big_endian(bytes + 1, 8) - YEAR_1_TO_UNIX_S,
                 ns = big_endian(bytes + 9, 4);
        if (seconds < INT64_MAX / NS_PER_S && ns < NS_PER_S)
            return (int64_t)(seconds * NS_PER_S + ns);
    }
    gob_complain(gob, "a time is malformed");
    return 0;
}

static const struct pgr_row_type *row_type(struct pgr_records *records, enum subsystem subsystem,
                                           int type)
{
    struct pgr_row_type *row = &records->row_types[subsystem];
    const struct gob_type *theirs = &records->gob->types[type];
    const struct subsystem_layout *ours = &subsystems[subsystem];
    if (row->type == type)
        return row;
    *row = (struct pgr_row_type){.type = theirs->kind == GOB_STRUCT ? type : 0};
    for (size_t t = 0; t < theirs->field_count; t++) {
        row->field[t] = -1;
        for (size_t o = 0; o < ours->field_count; o++) {
            if (ours->fields[o].pgr_name && is(&theirs->fields[t], ours->fields[o].pgr_name)) {
                row->field[t] = (int)o;
                row->has[o] = true;
            }
        }
    }
    return row;
}

/* A field that the type has and the value leaves out is zero; one that the type lacks is missing.
 * `name` is for a row that has no Name of its own. */
static void read_row(struct pgr_records *records, int type, enum subsystem subsystem,
                     const char *name, struct snapshot *snapshot)
{
    struct gob *gob = records->gob;
    const struct pgr_row_type *row = row_type(records, subsystem, type);
    int64_t values[SUBSYSTEM_FIELD_LIMIT] = {0};
    char own_name[DEVICE_NAME_BYTES] = "";
    int index = -1;
    for (const struct gob_field *field; (field = gob_next_field(gob, type, &index));) {
        if (row->field[index] >= 0)
            values[row->field[index]] = gob_integer(gob, field->type);
        else if (is(field, "Name"))
            gob_text(gob, field->type, own_name, sizeof own_name);
        else
            gob_skip(gob, field->type);
    }
    struct device *device = snapshot_add(snapshot, subsystem, *own_name ? own_name : name);
    if (!device)
        gob_complain(gob, TOO_MANY);
    for (size_t i = 0; device && i < subsystems[subsystem].field_count; i++)
        if (row->has[i] && values[i] >= 0)
            device->fields[i].raw = values[i];
}

static void read_rows(struct pgr_records *records, int list_type, enum subsystem subsystem,
                      struct snapshot *snapshot)
{
    struct gob *gob = records->gob;
    size_t count = gob_count(gob, list_type);
    for (size_t i = 0; i < count && !gob->problem; i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", i);
        read_row(records, gob->types[list_type].element, subsystem, number, snapshot);
    }
}

/* CpuStat, DiskStat or NetStat. */
static void read_group(struct pgr_records *records, int type, enum subsystem subsystem,
                       struct snapshot *snapshot)
{
    int index = -1;
    for (const struct gob_field *field; (field = gob_next_field(records->gob, type, &index));) {
        if (is(field, "CoreStats") || is(field, "Entries"))
            read_rows(records, field->type, subsystem, snapshot);
        else if (is(field, "All"))
            read_row(records, field->type, SUBSYSTEM_ALL_CPUS, ONLY_ROW, snapshot);
        else
            gob_skip(records->gob, field->type);
    }
}

static void add_interrupt_counts(struct gob *gob, int type, int kind, struct devices *cpus)
{
    size_t count = gob_count(gob, type);
    for (size_t cpu = 0; cpu < count && !gob->problem; cpu++) {
        if (cpu == cpus->count) {
            char number[24];
            snprintf(number, sizeof number, "%zu", cpu);
            if (!devices_add(cpus, SUBSYSTEM_INTERRUPTS, number)) {
                gob_complain(gob, TOO_MANY);
                return;
            }
        }
        cpus->items[cpu]->fields[kind].raw += (uint32_t)gob_integer(gob, gob->types[type].element);
    }
}

/* One line of /proc/interrupts. Its number, -1 for the system's own, comes before its counts. */
static void read_interrupt(struct gob *gob, int type, struct devices *cpus)
{
    int kind = INTERRUPTS_DEVICE, index = -1;
    for (const struct gob_field *field; (field = gob_next_field(gob, type, &index));) {
        if (is(field, "IrqNo"))
            kind = gob_integer(gob, field->type) < 0 ? INTERRUPTS_SYSTEM : INTERRUPTS_DEVICE;
        else if (is(field, "IntrCounts"))
            add_interrupt_counts(gob, field->type, kind, cpus);
        else
            gob_skip(gob, field->type);
    }
}

static void read_interrupts(struct gob *gob, int type, struct devices *cpus)
{
    int index = -1;
    for (const struct gob_field *field; (field = gob_next_field(gob, type, &index));) {
        if (!is(field, "Entries")) {
            gob_skip(gob, field->type);
            continue;
        }
        for (size_t left = gob_count(gob, field->type); left > 0 && !gob->problem; left--)
            read_interrupt(gob, gob->types[field->type].element, cpus);
    }
}

void pgr_record_read(struct pgr_records *records, int type, struct snapshot *snapshot)
{
    struct gob *gob = records->gob;
    int index = -1;
    snapshot->unix_ns = RAW_MISSING;
    for (const struct gob_field *field; (field = gob_next_field(gob, type, &index));) {
        if (is(field, "Time"))
            snapshot->unix_ns = read_time(gob, field->type);
        else if (is(field, "Cpu"))
            read_group(records, field->type, SUBSYSTEM_CPU, snapshot);
        else if (is(field, "Disk"))
            read_group(records, field->type, SUBSYSTEM_DISK, snapshot);
        else if (is(field, "Net"))
            read_group(records, field->type, SUBSYSTEM_NET, snapshot);
        else if (is(field, "Mem"))
            read_row(records, field->type, SUBSYSTEM_MEMORY, ONLY_ROW, snapshot);
        else if (is(field, "Interrupt"))
            read_interrupts(gob, field->type, &snapshot->of[SUBSYSTEM_INTERRUPTS]);
        else
            gob_skip(gob, field->type);
    }
    if (snapshot->unix_ns == RAW_MISSING)
        gob_complain(gob, "a record has no time");
}
