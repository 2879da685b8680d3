#include "harness/spec.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "harness/placement.h"

void spec_init(struct spec *spec, const struct probe *probe, const void *config,
               const struct run_options *options, const char *name)
{
    *spec = (struct spec){
        .probe = probe,
        .config = config,
        .options = *options,
        .name = alloc_string(name),
        .params = json_object(),
        .axis = json_object(),
        .threads = 1,
        .samples = 11,
        .seconds = 1,
    };
}

void spec_free(struct spec *spec)
{
    free(spec->name);
    json_decref(spec->params);
    json_decref(spec->axis);
    *spec = (struct spec){0};
}

void spec_name_add(struct spec *spec, const char *format, ...)
{
    char *part = ALLOC_FORMATTED(format);
    alloc_append(&spec->name, "/", "%s", part);
    free(part);
}

void spec_set_axis(struct spec *spec, const char *sweep, const char *parameter, double value)
{
    fields_set_text(spec->axis, "sweep", sweep);
    fields_set_text(spec->axis, "name", parameter);
    fields_set_real(spec->axis, "value", value);
}

unsigned spec_thread_count(const struct spec *spec)
{
    return placement_thread_count(&spec->options, spec->threads);
}

char *spec_full_name(const struct spec *spec)
{
    const struct run_options *options = &spec->options;
    struct spec named = {.name = alloc_string(spec->name)};
    if (!spec->placed_by_plan) {
        if (spec_thread_count(spec) != spec->threads)
            spec_name_add(&named, "threads=%u", spec_thread_count(spec));
        if (options->cpus)
            spec_name_add(&named, "cpus=%s", options->cpus);
        if (options->affinity)
            spec_name_add(&named, "affinity=%s", options->affinity);
    }
    if (options->pages != PAGES_AUTO)
        spec_name_add(&named, "pages=%s", pages_names[options->pages]);
    if (options->seed != DEFAULT_SEED)
        spec_name_add(&named, "seed=%llu", (unsigned long long)options->seed);
    return named.name;
}
