#include "result/digest.h"

#include <stdlib.h>

#include "base/alloc.h"

void digest_open(struct document *document)
{
    fields_set(document->extra, "summary", json_array());
    fields_set(document->extra, "findings", json_array());
    fields_set(document->extra, "skipped", json_array());
}

bool digest_present(const struct document *document)
{
    return json_is_array(json_object_get(document->extra, "findings"));
}

static json_t *add_item(struct document *document, const char *list, const char *key,
                        const char *text)
{
    json_t *item = json_object();
    fields_set_text(item, key, text);
    json_array_append_new(json_object_get(document->extra, list), item);
    return item;
}

static void cite(json_t *item, const struct result *result, const char *metric)
{
    fields_set_text(item, "result", result->name);
    fields_set_text(item, "metric", metric);
}

void digest_add_key_number(struct document *document, const char *label,
                           const struct result *result, const char *metric)
{
    cite(add_item(document, "summary", "label", label), result, metric);
}

static json_t *warnings_of(const struct result *cited, struct quantity basis)
{
    struct result *heir = result_new("", "");
    result_inherit_warnings(heir, cited);
    for (unsigned i = 0; i < basis.input_count; i++)
        result_inherit_warnings(heir, basis.inputs[i]);
    json_t *warnings = json_array();
    for (size_t i = 0; i < heir->warning_count; i++)
        json_array_append_new(warnings,
                              json_pack("{so so}", "code", json_text(heir->warnings[i].code),
                                        "message", json_text(heir->warnings[i].message)));
    result_free(heir);
    return warnings;
}

void digest_add_finding(struct document *document, const char *code, const struct result *result,
                        const char *metric, struct quantity basis, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = alloc_vprintf(format, args);
    va_end(args);
    json_t *item = add_item(document, "findings", "code", code);
    fields_set_text(item, "message", message);
    cite(item, result, metric);
    fields_set(item, "warnings", warnings_of(result, basis));
    free(message);
}

void digest_add_skipped(struct document *document, const char *step, const char *reason)
{
    fields_set_text(add_item(document, "skipped", "step", step), "reason", reason);
}

const struct number *digest_cited(const struct document *document, const json_t *item,
                                  const struct result **result)
{
    *result = document_find(document, fields_text(item, "result", ""));
    return *result ? numbers_find(&(*result)->metrics, fields_text(item, "metric", "")) : NULL;
}
