#include "result/set.h"

#include <string.h>

void result_join_set(struct result *result, const char *id, const char *kind)
{
    json_t *set = json_object();
    fields_set_text(set, "id", id);
    if (kind)
        fields_set_text(set, "kind", kind);
    fields_set(result->extra, "set", set);
    if (!json_object_get(result->extra, "role"))
        fields_set_text(result->extra, "role",
                        json_object_size(result->axis) ? "point" : "measurement");
}

void document_close_set(struct document *document, const char *kind)
{
    size_t first = document->result_count;
    while (first > 0 && !*result_set_id(document->results[first - 1]))
        first--;
    for (size_t i = first; i < document->result_count; i++)
        result_join_set(document->results[i], document->results[first]->name, kind);
}

const char *result_set_id(const struct result *result)
{
    return fields_text(json_object_get(result->extra, "set"), "id", "");
}

const char *result_set_kind(const struct result *result)
{
    return fields_text(json_object_get(result->extra, "set"), "kind", "");
}

bool results_share_set(const struct result *a, const struct result *b)
{
    return strcmp(a->probe, b->probe) == 0 && strcmp(result_set_id(a), result_set_id(b)) == 0;
}

bool result_has_role(const struct result *result, const char *role)
{
    return fields_have(result->extra, "role", role);
}

const struct result *set_find(struct result_run set, const char *role)
{
    for (size_t i = 0; i < set.count; i++)
        if (result_has_role(set.results[i], role))
            return set.results[i];
    return NULL;
}
