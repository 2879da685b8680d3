/* Planning pairs of CPUs and of nodes, on machines that hwloc makes up. */
#include "tests/unit/unit.h"

#include "base/alloc.h"
#include "harness/placement.h"
#include "probes/mem/pairs.h"

#define HUGE_MACHINE "pack:2 [numa(memory=64GB)] l3:48 core:8 pu:2"

struct machine {
    struct topology topology;
    struct usable usable;
};

static struct machine machine_like(const char *description, const char *cpus)
{
    struct machine machine;
    struct error err;
    setenv("HWLOC_SYNTHETIC", description, 1);
    assert_ok(topology_load(&machine.topology, &err), &err);
    assert_ok(
        usable_find(&machine.topology, &(struct run_options){.cpus = cpus}, &machine.usable, &err),
        &err);
    return machine;
}

static void machine_free(struct machine *machine)
{
    free(machine->usable.cpus);
    topology_free(&machine->topology);
}

/* Counts the pairs of each distance, none of which may come twice. */
static void count_distinct(const struct machine *machine, const struct cpu_pairs *pairs,
                           size_t *counts)
{
    size_t cpus = machine->usable.count;
    bool *seen = alloc_zeroed(cpus * cpus, sizeof *seen);
    for (size_t i = 0; i < pairs->count; i++) {
        size_t a = pairs->items[i].a - machine->usable.cpus,
               b = pairs->items[i].b - machine->usable.cpus;
        assert_true(a < b);
        assert_false(seen[a * cpus + b]);
        seen[a * cpus + b] = true;
        counts[pairs->items[i].distance]++;
    }
    free(seen);
}

static void a_small_machine_gets_every_pair_once(void **state)
{
    struct machine machine = machine_like("pack:2 l3:2 core:2 pu:2", NULL);
    struct cpu_pairs pairs = cpu_pairs_choose(&machine.usable, 6000, 1);
    size_t counts[DISTANCE_COUNT] = {0};
    count_distinct(&machine, &pairs, counts);
    assert_memory_equal(counts, ((size_t[]){8, 16, 32, 64}), sizeof counts);
    free(pairs.items);
    machine_free(&machine);
}

static void of_1536_cpus_the_sample_holds_every_distance(void **state)
{
    struct machine machine = machine_like(HUGE_MACHINE, NULL);
    assert_int_equal(machine.usable.count, 1536);
    assert_int_equal(machine.usable.cores, 768);
    struct cpu_pairs pairs = cpu_pairs_choose(&machine.usable, 6000, 1);
    size_t counts[DISTANCE_COUNT] = {0};
    count_distinct(&machine, &pairs, counts);
    assert_memory_equal(counts, ((size_t[]){768, 1744, 1744, 1744}), sizeof counts);
    assert_memory_equal(pairs.existing, ((uint64_t[]){768, 10752, 577536, 589824}),
                        sizeof pairs.existing);
    free(pairs.items);
    machine_free(&machine);
}

static void sparse_cpu_numbers_are_kept_and_cpus_narrows_the_choice(void **state)
{
    struct machine machine = machine_like("pack:2 core:2 pu:1(indexes=0,7,1030,2000)", "7,2000");
    struct cpu_pairs pairs = cpu_pairs_choose(&machine.usable, 6000, 1);
    assert_int_equal(pairs.count, 1);
    assert_int_equal(pairs.items[0].a->id, 7);
    assert_int_equal(pairs.items[0].b->id, 2000);
    assert_int_equal(pairs.items[0].distance, OTHER_PACKAGE);
    free(pairs.items);
    machine_free(&machine);
}

static void a_node_pair_seats_a_thread_on_each_core_of_its_node(void **state)
{
    struct machine machine = machine_like(HUGE_MACHINE, NULL);
    struct node_pairs pairs = node_pairs_choose(&machine.topology, &machine.usable);
    assert_int_equal(pairs.count, 4);
    assert_memory_equal(pairs.items, ((struct node_pair[]){{0, 0}, {1, 0}, {0, 1}, {1, 1}}),
                        4 * sizeof *pairs.items);

    unsigned threads = 1000;
    char *affinity = node_pair_affinity(&machine.usable, pairs.items[1], &threads);
    struct placement placement;
    struct error err;
    assert_int_equal(threads, 384);
    assert_ok(placement_plan(&machine.topology, &(struct run_options){.affinity = affinity},
                             threads, &placement, &err),
              &err);
    for (unsigned i = 0; i < threads; i++) {
        assert_int_equal(placement.bindings[i].cpu, 768 + 2 * i);
        assert_int_equal(placement.bindings[i].nodes.count, 1);
        assert_int_equal(placement.bindings[i].nodes.ids[0], 0);
    }
    placement_free(&placement);
    free(affinity);
    free(pairs.items);
    machine_free(&machine);
}

static void nodes_without_memory_or_cpus_are_only_on_the_side_that_they_have(void **state)
{
    struct cpu_place cpus[] = {{.id = 0, .node = 0}, {.id = 1, .core = 1, .node = 2}};
    struct numa_node nodes[] = {
        {0, GIB, 1, true}, {2, 0, 1, true}, {5, GIB, 0, true}, {6, GIB, 0, false}};
    struct topology topology = {.nodes = nodes, .node_count = COUNT_OF(nodes)};
    struct node_pairs pairs = node_pairs_choose(&topology, &(struct usable){cpus, 2, 2});
    assert_int_equal(pairs.count, 4);
    assert_memory_equal(pairs.items, ((struct node_pair[]){{0, 0}, {2, 0}, {0, 5}, {2, 5}}),
                        4 * sizeof *pairs.items);
    free(pairs.items);
}

static void a_sweep_of_threads_doubles_and_ends_at_the_most(void **state)
{
    const unsigned expected[] = {1, 2, 4, 8, 12, 0};
    for (size_t i = 0; i + 1 < COUNT_OF(expected); i++)
        assert_int_equal(usable_sweep_next(expected[i], 12), expected[i + 1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_machine_gets_every_pair_once),
        cmocka_unit_test(of_1536_cpus_the_sample_holds_every_distance),
        cmocka_unit_test(sparse_cpu_numbers_are_kept_and_cpus_narrows_the_choice),
        cmocka_unit_test(a_node_pair_seats_a_thread_on_each_core_of_its_node),
        cmocka_unit_test(nodes_without_memory_or_cpus_are_only_on_the_side_that_they_have),
        cmocka_unit_test(a_sweep_of_threads_doubles_and_ends_at_the_most),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
