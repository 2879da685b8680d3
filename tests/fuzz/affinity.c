/* --affinity and --cpus, on a made-up machine of two nodes. A plan that is accepted must seat every
 * thread on a CPU that exists. */
#include "input.h"

#include "harness/placement.h"

static void check_plan(const struct topology *topology, const struct run_options *options)
{
    struct placement placement;
    struct error err;
    unsigned threads = placement_thread_count(options, 2);
    if (placement_plan(topology, options, threads, &placement, &err) < 0)
        return;
    if (placement.count != threads)
        abort();
    for (unsigned i = 0; i < placement.count; i++)
        if (!topology_cpu(topology, placement.bindings[i].cpu))
            abort();
    placement_free(&placement);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct topology topology;
    struct error err;
    if (!topology.cpu_count) {
        setenv("HWLOC_SYNTHETIC", "pack:2 [numa] core:4 pu:2", 1);
        if (topology_load(&topology, &err) < 0)
            abort();
    }
    char *text = input_text(data, size);
    check_plan(&topology, &(struct run_options){.affinity = text});
    check_plan(&topology, &(struct run_options){.affinity = text, .threads = 3});
    check_plan(&topology, &(struct run_options){.cpus = text});
    free(text);
    return 0;
}
