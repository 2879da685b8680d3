/* The CPUs and thread counts that a plan may choose from. */
#include "harness/usable.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "harness/placement.h"

static bool is_listed(const struct id_list *list, unsigned id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->ids[i] == id)
            return true;
    return list->count == 0;
}

bool usable_leads_core(const struct usable *usable, unsigned index)
{
    return index == 0 || usable->cpus[index].core != usable->cpus[index - 1].core;
}

int usable_find(const struct topology *topology, const struct run_options *options,
                struct usable *usable, struct error *err)
{
    struct placement placement = {0};
    struct id_list listed = {0};
    if (placement_plan(topology, options, placement_thread_count(options, 1), &placement, err) < 0)
        return -1;
    placement_free(&placement);
    if (options->cpus && parse_id_list(options->cpus, &listed, err) < 0) {
        free(listed.ids);
        return -1;
    }
    *usable = (struct usable){alloc_zeroed(topology->cpu_count, sizeof *usable->cpus)};
    for (size_t i = 0; i < topology->cpu_count; i++) {
        if (!topology->cpus[i].allowed || !is_listed(&listed, topology->cpus[i].id))
            continue;
        usable->cpus[usable->count] = topology->cpus[i];
        usable->cores += usable_leads_core(usable, usable->count++);
    }
    free(listed.ids);
    return 0;
}

struct peer_cpus usable_peers(const struct topology *topology, const struct run_options *options)
{
    struct peer_cpus cpus = {0};
    struct placement placement = {0};
    struct usable usable = {0};
    struct error ignored;
    if (placement_plan(topology, options, 1, &placement, &ignored) == 0 &&
        usable_find(topology, options, &usable, &ignored) == 0) {
        const struct cpu_place *own = topology_cpu(topology, placement.bindings[0].cpu);
        cpus.ids[cpus.count++] = own->id;
        for (unsigned i = 0; i < usable.count && cpus.count < MOST_PEER_CPUS; i++)
            if (usable_leads_core(&usable, i) && topology_are_peers(topology, own, &usable.cpus[i]))
                cpus.ids[cpus.count++] = usable.cpus[i].id;
    }
    placement_free(&placement);
    free(usable.cpus);
    return cpus;
}

void spec_move_among(struct spec *spec, struct peer_cpus cpus)
{
    if (cpus.count < 2)
        return;
    char *list = format_id_list(&(struct id_list){cpus.ids, cpus.count});
    fields_set_text(spec->params, "cpus", list);
    free(list);
    spec->moves_threads = true;
}

int usable_sweep_limit(const struct topology *topology, const struct run_options *options,
                       unsigned *most, struct error *err)
{
    struct usable usable;
    if (options->affinity)
        return error_set(err, ERR_INPUT,
                         "--affinity places one fixed number of threads, and a sweep varies that "
                         "number; choose the CPUs with --cpus");
    if (usable_find(topology, options, &usable, err) < 0)
        return -1;
    *most = options->threads ? options->threads : usable.cores;
    free(usable.cpus);
    return 0;
}

unsigned usable_sweep_next(unsigned threads, unsigned most)
{
    if (threads >= most)
        return 0;
    return 2 * threads < most ? 2 * threads : most;
}
