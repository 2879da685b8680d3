/* Sums the charges by cause, and within each cause by the function that they are charged to. */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/random.h"
#include "profile/diagnosis.h"

#define LEAST_SHARE 0.001
#define MOST_PLACES 10

struct group {
    double ns;
    const struct charge *largest;
};

struct groups {
    struct group *items;
    size_t count;
};

static uint64_t key_of_function(const struct charge *charge)
{
    return charge->own ? mix64((uintptr_t)charge->own->function) ^ (uintptr_t)charge->module : 0;
}

static uint64_t key_of_line(const struct charge *charge)
{
    return charge->own ? charge->own->line : 0;
}

/* Charges with one key have the same evidence. */
static uint64_t key_of_evidence(const struct charge *charge)
{
    union place place = charge->tally->place;
    place.node = place.rank = 0;
    return (charge->finding ? (uintptr_t)charge->finding : place.key) ^ charge->by_counters;
}

static int by_time(const void *a, const void *b)
{
    double x = ((const struct group *)a)->ns, y = ((const struct group *)b)->ns;
    return (x < y) - (x > y);
}

/* The largest first. With `within`, only the charges to the same function as that one. */
static struct groups group_by(const struct charges *charges, enum cause cause,
                              const struct charge *within, uint64_t (*key)(const struct charge *))
{
    struct groups groups = {0};
    struct id_map ids = {0};
    for (const struct charge *at = charges->items; at < charges->items + charges->count; at++) {
        if (at->cause != cause || (within && key_of_function(at) != key_of_function(within)))
            continue;
        size_t id = id_map_find(&ids, key(at));
        if (id >= groups.count) {
            id = groups.count;
            id_map_set(&ids, key(at), (uint32_t)id);
            APPEND(groups.items, groups.count, (struct group){0, at});
        }
        groups.items[id].ns += at->ns;
        if (at->ns > groups.items[id].largest->ns)
            groups.items[id].largest = at;
    }
    if (groups.count)
        qsort(groups.items, groups.count, sizeof(*groups.items), by_time);
    id_map_free(&ids);
    return groups;
}

static const struct charge *typical(const struct charges *charges, const struct charge *within,
                                    uint64_t (*key)(const struct charge *))
{
    struct groups groups = group_by(charges, within->cause, within, key);
    const struct charge *charge = groups.count ? groups.items[0].largest : within;
    /* The way into the kernel and out of it takes long, but does not name the call. */
    for (size_t i = 1; key == key_of_evidence && i < groups.count && i < 3; i++) {
        union place best = charge->tally->place, next = groups.items[i].largest->tally->place;
        if (best.activity == DOING_CALL && next.activity == DOING_CALL &&
            (!best.detail || next.named_by_kernel > best.named_by_kernel))
            charge = groups.items[i].largest;
    }
    free(groups.items);
    return charge;
}

static void set_place(json_t *json, const struct charges *charges, const struct group *group)
{
    const struct charge *at = typical(charges, group->largest, key_of_line);
    fields_set(json, "function", json_text(at->own ? at->own->function : NULL));
    fields_set(json, "file", json_text(at->own ? at->own->file : NULL));
    fields_set(json, "line", at->own && at->own->line ? json_integer(at->own->line) : json_null());
    fields_set(json, "module", json_text(at->module));
}

static bool is_firm(const struct profile *profile, const struct charges *charges, enum cause cause)
{
    double firm_ns = 0;
    for (size_t i = 0; i < charges->count; i++)
        if (charges->items[i].cause == cause && charges->items[i].firm)
            firm_ns += charges->items[i].ns;
    return firm_ns > 0.6 * charges->ns[cause] && !diagnosis_is_too_short(profile, charges);
}

static json_t *cause_to_json(const struct profile *profile, const struct charges *charges,
                             const struct result *result, enum cause cause)
{
    struct groups functions = group_by(charges, cause, NULL, key_of_function);
    json_t *json = json_object(), *places = json_array();
    fields_set_text(json, "code", cause_words[cause].code);
    fields_set(json, "share", json_null()); /* keeps its place near the top */
    fields_set_bool(json, "firm", is_firm(profile, charges, cause));
    const char *method = NULL;
    for (size_t i = 0; i < functions.count && i < MOST_PLACES; i++) {
        const struct group *group = &functions.items[i];
        if (i == 0) {
            struct cause_case of = {profile, charges, result,
                                    typical(charges, group->largest, key_of_evidence)};
            set_place(json, charges, group);
            method = evidence_write(&of, json);
            fields_set(json, "share",
                       diagnosis_share(charges->ns[cause], charges->accounted_ns, method));
        } else if (group->ns < LEAST_SHARE * charges->accounted_ns) {
            break;
        }
        json_t *place = json_object();
        set_place(place, charges, group);
        fields_set(place, "share", diagnosis_share(group->ns, charges->accounted_ns, method));
        json_array_append_new(places, place);
    }
    fields_set(json, "places", places);
    free(functions.items);
    return json;
}

/* Where the threads that never had anything to do were waiting, for a target that was idle. */
static void write_idle_place(const struct profile *profile, const struct charges *charges,
                             struct result *result)
{
    struct groups functions = group_by(charges, CAUSE_IDLE, NULL, key_of_function);
    if (functions.count) {
        json_t *json = json_object();
        union place place =
            typical(charges, functions.items[0].largest, key_of_evidence)->tally->place;
        set_place(json, charges, &functions.items[0]);
        fields_set_text(json, "call", profile->tree.names.items[place.detail]);
        fields_set(result->extra, "idle", json);
    }
    free(functions.items);
}

void diagnosis_write_causes(const struct profile *profile, const struct charges *charges,
                            struct result *result)
{
    json_t *causes = json_array();
    bool written[CAUSE_IDLE] = {0};
    /* What an idle service does between its waits is no answer to why it is slow. */
    bool idle = !profile->sheet.of_command && diagnosis_is_idle(profile, charges);
    while (!idle) {
        enum cause next = CAUSE_IDLE;
        for (enum cause cause = 0; cause < CAUSE_IDLE; cause++)
            if (!written[cause] && (next == CAUSE_IDLE || charges->ns[cause] > charges->ns[next]))
                next = cause;
        if (next == CAUSE_IDLE || charges->ns[next] <= LEAST_SHARE * charges->accounted_ns)
            break;
        written[next] = true;
        json_array_append_new(causes, cause_to_json(profile, charges, result, next));
    }
    fields_set(result->extra, "causes", causes);
    write_idle_place(profile, charges, result);
}
