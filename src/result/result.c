#include "result/result.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/version.h"

struct document *document_new(char *const command[], size_t command_count)
{
    struct document *document = alloc_zeroed(1, sizeof *document);
    char started[32];
    struct tm utc;
    time_t now = time(NULL);
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
    document->started = alloc_string(started);
    document->mb_version = alloc_string(mb_version);
    for (size_t i = 0; i < command_count; i++)
        APPEND(document->command, document->command_count, alloc_string(command[i]));
    document->machine = json_object();
    document->tags = json_object();
    document->extra = json_object();
    return document;
}

void document_free(struct document *document)
{
    if (!document)
        return;
    for (size_t i = 0; i < document->result_count; i++)
        result_free(document->results[i]);
    for (size_t i = 0; i < document->command_count; i++)
        free(document->command[i]);
    free(document->results);
    free(document->command);
    free(document->mb_version);
    free(document->started);
    json_decref(document->machine);
    json_decref(document->tags);
    json_decref(document->extra);
    free(document);
}

struct result *result_new(const char *name, const char *probe)
{
    struct result *result = alloc_zeroed(1, sizeof *result);
    *result = (struct result){
        .name = alloc_string(name),
        .probe = alloc_string(probe),
        .workload_version = 1,
        .params = json_object(),
        .axis = json_object(),
        .check = json_object(),
        .extra = json_object(),
    };
    fields_set_bool(result->check, "ok", true);
    return result;
}

struct result *document_add(struct document *document, const char *name, const char *probe)
{
    struct result *result = result_new(name, probe);
    document_append(document, result);
    return result;
}

struct result *document_find(const struct document *document, const char *name)
{
    for (size_t i = 0; i < document->result_count; i++)
        if (!strcmp(document->results[i]->name, name))
            return document->results[i];
    return NULL;
}

struct result *document_take(struct document *document, size_t index)
{
    struct result *result = document->results[index];
    for (document->result_count--; index < document->result_count; index++)
        document->results[index] = document->results[index + 1];
    return result;
}

void document_append(struct document *document, struct result *result)
{
    APPEND(document->results, document->result_count, result);
}

bool document_ok(const struct document *document)
{
    for (size_t i = 0; i < document->result_count; i++)
        if (!result_ok(document->results[i]))
            return false;
    return true;
}

struct part *parts_add(struct parts *parts, const char *name)
{
    struct part *part = alloc_zeroed(1, sizeof *part);
    part->name = alloc_string(name);
    part->facts = json_object();
    APPEND(parts->items, parts->count, part);
    return part;
}

struct part *parts_find(const struct parts *parts, const char *name)
{
    for (size_t i = 0; i < parts->count; i++)
        if (!strcmp(parts->items[i]->name, name))
            return parts->items[i];
    return NULL;
}

void parts_free(struct parts *parts)
{
    for (size_t i = 0; i < parts->count; i++) {
        struct part *part = parts->items[i];
        free(part->name);
        numbers_free(&part->metrics);
        numbers_free(&part->counters);
        json_decref(part->facts);
        free(part);
    }
    free(parts->items);
    *parts = (struct parts){0};
}

void result_free(struct result *result)
{
    if (!result)
        return;
    for (size_t i = 0; i < result->warning_count; i++) {
        free(result->warnings[i].code);
        free(result->warnings[i].message);
    }
    free(result->warnings);
    free(result->name);
    free(result->probe);
    numbers_free(&result->metrics);
    numbers_free(&result->counters);
    parts_free(&result->phases);
    parts_free(&result->threads);
    series_list_free(&result->series);
    series_list_free(&result->histograms);
    json_decref(result->params);
    json_decref(result->axis);
    json_decref(result->check);
    json_decref(result->extra);
    free(result);
}

const struct warning *result_warning(const struct result *result, const char *code)
{
    for (size_t i = 0; i < result->warning_count; i++)
        if (!strcmp(result->warnings[i].code, code))
            return &result->warnings[i];
    return NULL;
}

const struct warning *result_disturbance(const struct result *result)
{
    static const char *const codes[] = {"steal_time", "throttled", "preempted", "suspended"};
    const struct warning *warning = NULL;
    for (size_t i = 0; !warning && i < COUNT_OF(codes); i++)
        warning = result_warning(result, codes[i]);
    return warning;
}

void result_warn(struct result *result, const char *code, const char *format, ...)
{
    if (result_warning(result, code))
        return;
    struct warning warning = {alloc_string(code), ALLOC_FORMATTED(format)};
    APPEND(result->warnings, result->warning_count, warning);
}

void result_fail(struct result *result, const char *format, ...)
{
    if (!result_ok(result))
        return;
    char *message = ALLOC_FORMATTED(format);
    fields_set_bool(result->check, "ok", false);
    fields_set_text(result->check, "message", message);
    free(message);
}

bool result_ok(const struct result *result)
{
    return fields_bool(result->check, "ok", true);
}

const char *result_failure(const struct result *result)
{
    return fields_text(result->check, "message", "no cause was recorded");
}

void result_name_counters(struct result *result, const char *reason)
{
    static const struct metric contract[] = {
        {"cycles", "count"},
        {"instructions", "count"},
        {"ipc", "ratio"},
        {"backend_bound_memory", "percent"},
        {"retiring", "percent"},
        {"dram_fills", "count"},
        {"dram_bytes", "bytes"},
        {"task_clock_ns", "ns"},
        {"page_faults", "count"},
        {"context_switches", "count"},
        {"cpu_migrations", "count"},
    };
    for (size_t i = 0; i < COUNT_OF(contract); i++)
        if (!numbers_find(&result->counters, contract[i].name))
            numbers_unavailable(&result->counters, &contract[i], "%s", reason);
}
