/* What a kernel chose from its sample of the rows, in a sentence. */
#include <string.h>

#include "base/alloc.h"
#include "probes/kernels/view.h"

static const struct {
    const char *route, *words;
} routes[] = {
    {"array", "an array indexed by the key"},
    {"table", "one hash table for each thread"},
    {"partitions", "partitions"},
    {"table_then_partitions",
     "one hash table for each thread, and partitions when that grew large"},
};

char *kernel_choice(const struct result *result)
{
    const json_t *params = result->params;
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (strcmp(fields_text(params, "route", ""), routes[i].route) != 0)
            continue;
        uint64_t partitions = fields_count(params, "partitions", 0);
        char *text =
            alloc_printf("From a sample of the rows, %s expected about %s groups and used %s",
                         kernel_name(result),
                         format_count(fields_real(params, "sampled_groups", 0)).s, routes[i].words);
        if (partitions > 0)
            alloc_append(&text, " ", "(%s of them)", format_grouped(partitions).s);
        alloc_append(&text, "", "%s.",
                     fields_bool(params, "prefetches", false) ? ", with prefetching" : "");
        if (strcmp(routes[i].route, "array") != 0)
            alloc_append(&text, " ", "It packed each row's keys into %s bytes.",
                         format_grouped(fields_count(params, "key_bytes", 0)).s);
        return text;
    }
    return NULL;
}
