/* Version 0.1.0 saved no sets or roles. This works them out from what its probes are known to have
 * written: their names, their parameters and their order. Nothing else may rely on those. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "result/set.h"

static bool is(const char *text, const char *expected)
{
    return strcmp(text, expected) == 0;
}

static bool agree(const json_t *a, const json_t *b, const char *const *keys)
{
    for (; *keys; keys++)
        if ((json_object_get(a, *keys) || json_object_get(b, *keys)) &&
            !json_equal(json_object_get(a, *keys), json_object_get(b, *keys)))
            return false;
    return true;
}

/* What follows PROBE/ and the word after it. */
static const char *parameters_of(const struct result *result)
{
    const char *slash = strchr(result->name, '/');
    return strchrnul(slash ? slash + 1 : result->name, '/');
}

static const char *mem_kind(const struct result *result)
{
    static const char *const kinds[][2] = {
        {"level", "sweep"}, {"stride", "rand"}, {"sweep"}, {"rand"}, {"seq"}, {"tlb"}, {"mlp"},
        {"loaded"},         {"numa"},           {"c2c"}};
    const char *mode = fields_text(result->params, "mode", "");
    if (!*mode && text_starts_with(result->name, "mem/"))
        mode = result->name + strlen("mem/");
    for (size_t i = 0; is(result->probe, "mem") && i < COUNT_OF(kinds); i++)
        if (text_starts_with(mode, kinds[i][0]))
            return kinds[i][kinds[i][1] != NULL];
    return NULL;
}

static bool is_summary(const struct result *result)
{
    const char *kind = mem_kind(result);
    if (!kind)
        return json_object_get(result->params, "knee_of") != NULL;
    return !is(kind, "rand") && !is(kind, "seq") && !json_object_size(result->axis) &&
           !json_object_get(result->params, "memory_node");
}

static bool same_plan(const struct result *before, const struct result *next)
{
    static const char *const parameter[] = {"name", NULL};
    static const char *const lock_work[] = {"critical", "non_critical", "count", NULL};
    static const char *const groupby_work[] = {"rows",  "groups", "dist",    "zipf_exponent",
                                               "input", "column", "threads", "pages",
                                               "seed",  NULL};
    const char *kind = mem_kind(next);
    bool same_axis = agree(before->axis, next->axis, parameter),
         point = json_object_size(before->axis) > 0;
    if (!is(result_set_kind(before), kind ? kind : ""))
        return false;
    if (is_summary(before)) /* Only cache levels come several in a row. */
        return kind && is(kind, "sweep") && is_summary(next) &&
               !fields_bool(before->params, "open_ended", false);
    if (is_summary(next) || (kind && is(kind, "numa")))
        return true;
    if (is(next->probe, "lock"))
        return agree(before->params, next->params, lock_work);
    if (point || !same_axis)
        return same_axis;
    if (is(next->probe, "groupby"))
        return agree(before->params, next->params, groupby_work);
    return is(next->probe, "join") && is(parameters_of(before), parameters_of(next));
}

static bool is_released_probe(const char *probe)
{
    return is(probe, "mem") || is(probe, "lock") || is(probe, "io") || is(probe, "groupby") ||
           is(probe, "join");
}

/* Only the name of a TLB curve said how its lines were laid out. */
static void add_tlb_layout(struct result *result)
{
    const char *curve = fields_text(result->axis, "sweep", "");
    if (text_starts_with(curve, "mem/tlb/") && !json_object_get(result->params, "layout"))
        fields_set_text(result->params, "layout", curve + strlen("mem/tlb/"));
}

void document_migrate(struct document *document)
{
    json_t *latest = json_object(); /* for each probe, the index of its last result */
    json_t *taken = json_object();  /* A point or a kernel that comes again starts another set. */
    for (size_t i = 0; i < document->result_count; i++) {
        struct result *result = document->results[i];
        add_tlb_layout(result);
        if (*result_set_id(result) || !is_released_probe(result->probe))
            continue;
        size_t before = fields_count(latest, result->probe, i);
        const char *id = before < i && same_plan(document->results[before], result)
                             ? result_set_id(document->results[before])
                             : result->name;
        char *place = alloc_printf(
            "%s %a",
            fields_text(result->axis, "sweep", fields_text(result->params, "kernel", result->name)),
            fields_real(result->axis, "value", NAN));
        if (is(fields_text(taken, place, ""), id))
            id = result->name;
        fields_set_text(taken, place, id);
        fields_set_count(latest, result->probe, i);
        free(place);
        if (is_summary(result))
            fields_set_text(result->extra, "role", "summary");
        result_join_set(result, id, mem_kind(result));
        fields_set_bool(json_object_get(result->extra, "set"), "inferred", true);
    }
    json_decref(latest);
    json_decref(taken);
}
