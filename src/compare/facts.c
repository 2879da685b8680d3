/* Machines and parameters as flat lists of facts, which makes any two easy to tell apart. */
#include "compare/facts.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "result/processor.h"

/* Deeper than any description of a machine; what lies below is compared as one fact. */
#define MOST_DEPTH 6

static void add_fact(json_t *facts, const char *key, const json_t *value, unsigned depth);

static void add_member(json_t *facts, const char *prefix, const char *name, const json_t *value,
                       unsigned depth)
{
    char *key = *prefix ? alloc_printf("%.200s.%s", prefix, name) : alloc_string(name);
    add_fact(facts, key, value, depth + 1);
    free(key);
}

static void add_members(json_t *facts, const char *prefix, const json_t *object, unsigned depth)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)object, name, value)
        add_member(facts, prefix, name, value, depth);
}

/* A list of words, such as CPU features, is a set: only the members that differ are then shown. */
static void add_items(json_t *facts, const char *key, const json_t *array, unsigned depth)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        if (json_is_string(item) && text_ends_with(key, "features"))
            add_member(facts, key, json_string_value(item), json_true(), depth);
        else
            add_member(facts, key, format_grouped(i).s, item, depth);
    }
}

static void add_fact(json_t *facts, const char *key, const json_t *value, unsigned depth)
{
    if (json_is_object(value) && depth < MOST_DEPTH) {
        add_members(facts, key, value, depth);
    } else if (json_is_object(json_array_get(value, 0)) || text_ends_with(key, "features")) {
        add_items(facts, key, value, depth);
    } else if (json_is_string(value)) {
        fields_set_text(facts, key, json_string_value(value));
    } else if (json_is_number(value) && text_ends_with(key, "memory_bytes")) {
        /* Rounded, since the firmware of like machines holds back a little more or less. */
        fields_set_text(facts, key, format_size(json_number_value(value)).s);
    } else if (json_is_number(value)) {
        fields_set_textf(facts, key, "%.15g", json_number_value(value));
    } else if (!json_is_null(value)) {
        char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
        fields_set_text(facts, key, text ? text : FACT_ABSENT);
        free(text);
    }
}

void facts_add(json_t *facts, const char *prefix, const json_t *object)
{
    add_members(facts, prefix, object, 0);
}

json_t *facts_of_machine(const struct document *document)
{
    json_t *facts = json_object();
    facts_add(facts, "", document->machine);
    /* Older files do not record it, which is no difference between the machines. */
    const char *core = processor_microarchitecture(json_object_get(document->machine, "cpu"));
    if (core)
        fields_set_text(facts, "cpu.microarchitecture", core);
    if (document->mb_version)
        fields_set_text(facts, "mb_version", document->mb_version);
    return facts;
}

json_t *facts_of_params(const struct result *result)
{
    json_t *facts = json_object();
    facts_add(facts, "", result->params);
    fields_set_textf(facts, "workload_version", "%u", result->workload_version);
    return facts;
}

/* Clouds give generations of CPUs one name, so the model's numbers count too. Cores count rather
 * than CPUs, so that a machine with SMT off stands out among its like. */
char *facts_machine_kind(const struct document *document)
{
    static const char *const keys[] = {"model", "architecture", "family", "model_number", "cores"};
    const json_t *cpu = json_object_get(document->machine, "cpu");
    json_t *kind = json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_object_get(cpu, keys[i]))
            add_fact(kind, keys[i], json_object_get(cpu, keys[i]), 0);
    char *text = json_dumps(kind, JSON_COMPACT);
    json_decref(kind);
    return text ? text : alloc_string("");
}

void differences_add(struct differences *list, const char *name, const char *what, const char *base,
                     const char *new)
{
    struct difference difference = {name, alloc_string(what), alloc_string(base),
                                    alloc_string(new)};
    APPEND(list->items, list->count, difference);
}

void differences_find(struct differences *list, const char *name, const json_t *base,
                      const json_t *new)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)base, key, value) {
        const char *other = fields_text(new, key, FACT_ABSENT);
        if (strcmp(json_string_value(value), other) != 0)
            differences_add(list, name, key, json_string_value(value), other);
    }
    json_object_foreach ((json_t *)new, key, value) {
        if (!json_object_get(base, key))
            differences_add(list, name, key, FACT_ABSENT, json_string_value(value));
    }
}

void differences_free(struct differences *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].what);
        free(list->items[i].base);
        free(list->items[i].new);
    }
    free(list->items);
    *list = (struct differences){0};
}
