/* The memory of a snapshot: a sorted list of named rows for each subsystem. */
#include "monitor/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

static int name_order(enum subsystem subsystem, const char *a, const char *b)
{
    if (subsystems[subsystem].numbered) {
        size_t a_length = strlen(a), b_length = strlen(b);
        if (a_length != b_length)
            return a_length < b_length ? -1 : 1;
    }
    return strcmp(a, b);
}

/* The index of the first row that does not come before `name`. */
static size_t place_of(const struct devices *devices, enum subsystem subsystem, const char *name)
{
    size_t low = 0, high = devices->count;
    if (high > 0 && name_order(subsystem, devices->items[high - 1]->name, name) < 0)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (name_order(subsystem, devices->items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct device *named_at(const struct devices *devices, size_t index, const char *name)
{
    bool matches = index < devices->count && strcmp(devices->items[index]->name, name) == 0;
    return matches ? devices->items[index] : NULL;
}

struct device *devices_find(const struct devices *devices, enum subsystem subsystem,
                            const char *name)
{
    return named_at(devices, place_of(devices, subsystem, name), name);
}

struct device *devices_find_near(const struct devices *devices, enum subsystem subsystem,
                                 const char *name, size_t guess)
{
    struct device *device = named_at(devices, guess, name);
    return device ? device : devices_find(devices, subsystem, name);
}

struct device *devices_add(struct devices *devices, enum subsystem subsystem, const char *name)
{
    size_t place = place_of(devices, subsystem, name), length = strlen(name);
    struct device *device = named_at(devices, place, name);
    if (device)
        return device;
    if (length >= DEVICE_NAME_BYTES || devices->count == DEVICE_LIMIT)
        return NULL;

    size_t bytes = sizeof *device + subsystems[subsystem].field_count * sizeof device->fields[0];
    if (devices->count == devices->allocated)
        APPEND(devices->items, devices->allocated, alloc_zeroed(1, bytes));
    device = devices->items[devices->count];
    memmove(devices->items + place + 1, devices->items + place,
            (devices->count - place) * sizeof(struct device *));
    devices->items[place] = device;
    devices->count++;
    memset(device, 0, bytes);
    memcpy(device->name, name, length + 1);
    return device;
}

void devices_free(struct devices *devices)
{
    for (size_t i = 0; i < devices->allocated; i++)
        free(devices->items[i]);
    free(devices->items);
    *devices = (struct devices){0};
}

void snapshot_clear(struct snapshot *snapshot)
{
    for (int i = 0; i < SUBSYSTEM_COUNT; i++)
        snapshot->of[i].count = 0;
}

struct device *snapshot_add(struct snapshot *snapshot, enum subsystem subsystem, const char *name)
{
    struct device *device = devices_add(&snapshot->of[subsystem], subsystem, name);
    for (size_t i = 0; device && i < subsystems[subsystem].field_count; i++)
        device->fields[i].raw = RAW_MISSING;
    return device;
}

void snapshot_free(struct snapshot *snapshot)
{
    for (int i = 0; i < SUBSYSTEM_COUNT; i++)
        devices_free(&snapshot->of[i]);
    beneath_share(&snapshot->beneath, NULL);
}

void beneath_share(json_t **holder, json_t *beneath)
{
    if (*holder == beneath)
        return;
    json_decref(*holder);
    *holder = json_incref(beneath);
}
