#include "module/module.h"

#include <string.h>

#include "base/text.h"

const struct module *module_named(const char *name)
{
    const struct module *const *module = modules;
    while (*module && strcmp((*module)->name, name) != 0)
        module++;
    return *module;
}

static const struct metric_description *find(const struct metric_description *metric,
                                             const char *name)
{
    for (; metric && metric->name; metric++)
        if (strcmp(metric->name, name) == 0)
            return metric;
    return NULL;
}

const struct metric_description *module_metric(const struct module *module, const char *name)
{
    if (!module)
        return NULL;
    const struct metric_description *found = find(module->metrics, name);
    for (const char *const *prefix = module->metric_prefixes; !found && prefix && *prefix; prefix++)
        if (text_starts_with(name, *prefix))
            found = find(module->metrics, name + strlen(*prefix));
    return found ? found : find(module->shared_metrics, name);
}
