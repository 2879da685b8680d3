/* PerfMonger's .pgr files: a CommonHeader, a LinuxHeader, then a StatRecord for each sample. */
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "monitor/replay/decoder.h"
#include "result/fields.h"

#define HOSTNAME_BYTES 256

struct pgr_state {
    struct gob gob;
    struct pgr_records records;
    json_t *beneath;
    int64_t elapsed_ns, unix_ns; /* of the record before */
    double ticks;
    size_t cpus;
};

static void read_common_header(struct pgr_state *state, int type, struct recording_facts *facts)
{
    char hostname[HOSTNAME_BYTES] = "";
    int index = -1;
    for (const struct gob_field *field; (field = gob_next_field(&state->gob, type, &index));) {
        if (strcmp(field->name, "Hostname") == 0)
            gob_text(&state->gob, field->type, hostname, sizeof hostname);
        else
            gob_skip(&state->gob, field->type);
    }
    facts->hostname = *hostname ? alloc_string(hostname) : NULL;
}

/* A LinuxDevice, which lists the partitions of `disk`. */
static void read_partitions(struct pgr_state *state, int type, const char *disk)
{
    struct gob *gob = &state->gob;
    int index = -1;
    for (const struct gob_field *field; (field = gob_next_field(gob, type, &index));) {
        if (strcmp(field->name, "Parts") != 0) {
            gob_skip(gob, field->type);
            continue;
        }
        for (size_t left = gob_count(gob, field->type); left > 0 && !gob->problem; left--) {
            char partition[DEVICE_NAME_BYTES];
            gob_text(gob, gob->types[field->type].element, partition, sizeof partition);
            json_object_set_new(state->beneath, partition, json_pack("[o]", json_text(disk)));
        }
    }
}

static void read_linux_header(struct pgr_state *state, int type, struct recording_facts *facts)
{
    struct gob *gob = &state->gob;
    int index = -1;
    for (const struct gob_field *field; (field = gob_next_field(gob, type, &index));) {
        const struct gob_type *map = &gob->types[field->type];
        if (strcmp(field->name, "Devices") != 0 || map->kind != GOB_MAP) {
            gob_skip(gob, field->type);
            continue;
        }
        for (size_t left = gob_count(gob, field->type); left > 0 && !gob->problem; left--) {
            char disk[DEVICE_NAME_BYTES];
            gob_text(gob, map->key, disk, sizeof disk);
            read_partitions(state, map->element, disk);
        }
    }
}

static int start(void *context, struct input *input, struct recording_facts *facts,
                 struct error *err)
{
    static void (*const readers[])(struct pgr_state *, int, struct recording_facts *) = {
        read_common_header, read_linux_header};
    struct pgr_state *state = context;
    state->gob.input = input;
    state->records.gob = &state->gob;
    state->beneath = json_object();
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        int type, status = gob_next_value(&state->gob, &type, err);
        if (status == 0)
            return error_set(
                err, ERR_INPUT,
                "the PerfMonger data is cut short inside its header; copy the file again");
        if (status < 0)
            return -1;
        readers[i](state, type, facts);
        if (gob_check(&state->gob, err) < 0)
            return -1;
    }
    return 0;
}

/* The mean of the CPUs' tick counts: a coarse clock that nobody steps. */
static double tick_clock(const struct devices *cpus)
{
    double sum = 0;
    for (size_t i = 0; i < cpus->count; i++)
        for (int field = 0; field < TICKS_GUEST; field++)
            sum += fmax(0, (double)cpus->items[i]->fields[field].raw);
    return sum / (double)cpus->count;
}

/* These files have only the wall clock. Where the ticks plainly disagree with it, it was stepped,
 * and they tell the length of the interval. Without ticks, a step back loses the interval. */
static int64_t interval_ns(const struct pgr_state *state, const struct snapshot *snapshot,
                           double ticks)
{
    int64_t by_wall = snapshot->unix_ns - state->unix_ns;
    double wall_s = (double)by_wall / NS_PER_S, ticks_s = (ticks - state->ticks) / TICKS_PER_S;
    bool comparable =
        snapshot->of[SUBSYSTEM_CPU].count == state->cpus && ticks_s > 0 && ticks_s < 1e6;
    if (comparable && (by_wall <= 0 || fabs(wall_s - ticks_s) > 0.1 + 0.5 * ticks_s))
        return (int64_t)(ticks_s * NS_PER_S);
    return by_wall > 0 ? by_wall : 0;
}

static int next(void *context, struct snapshot *snapshot, struct recording_facts *facts,
                struct error *err)
{
    struct pgr_state *state = context;
    int type, status = gob_next_value(&state->gob, &type, err);
    if (status <= 0) {
        facts->ending = state->gob.torn ? ENDING_TORN : ENDING_WHOLE;
        return status;
    }
    pgr_record_read(&state->records, type, snapshot);
    double ticks = tick_clock(&snapshot->of[SUBSYSTEM_CPU]);
    if (facts->snapshots > 0 && !state->gob.problem &&
        __builtin_add_overflow(state->elapsed_ns, interval_ns(state, snapshot, ticks),
                               &state->elapsed_ns))
        gob_complain(&state->gob, "its times span centuries");
    if (gob_check(&state->gob, err) < 0)
        return -1;
    snapshot->elapsed_ns = state->elapsed_ns;
    beneath_share(&snapshot->beneath, state->beneath);
    state->unix_ns = snapshot->unix_ns;
    state->ticks = ticks;
    state->cpus = snapshot->of[SUBSYSTEM_CPU].count;
    return 1;
}

static void release(void *context)
{
    struct pgr_state *state = context;
    gob_free(&state->gob);
    json_decref(state->beneath);
}

const struct recording_decoder decoder_pgr = {sizeof(struct pgr_state), start, next, release};
