/* Planning on a made-up server: 2 sockets of 384 cores with 2 hardware threads each. */
#include "base/alloc.h"
#include "harness/placement.h"
#include "tests/unit/unit.h"

static struct topology server;

static int load_server(void **state)
{
    struct error err;
    setenv("HWLOC_SYNTHETIC", "pack:2 [numa] l3:48 core:8 pu:2", 1);
    return topology_load(&server, &err);
}

static int free_server(void **state)
{
    topology_free(&server);
    return 0;
}

static void each_core_gets_a_thread_before_any_gets_two(void **state)
{
    struct error err;
    struct placement placement;
    assert_int_equal(server.cpu_count, 1536);
    assert_int_equal(server.allowed_cores, 768);
    assert_ok(placement_plan(&server, &(struct run_options){0}, 768, &placement, &err), &err);
    for (unsigned i = 0; i < 768; i++)
        assert_int_equal(placement.bindings[i].cpu, 2 * i);
    assert_false(placement.shares_cores);
    placement_free(&placement);

    assert_ok(placement_plan(&server, &(struct run_options){0}, 769, &placement, &err), &err);
    assert_int_equal(placement.bindings[768].cpu, 1);
    assert_true(placement.shares_cores && !placement.shares_cpus);
    placement_free(&placement);
}

static void teams_that_run_together_keep_off_each_others_cpus(void **state)
{
    struct error err;
    struct placement placements[4];
    const struct run_options anywhere = {0}, held = {.cpus = "2"};
    const struct placement_request requests[] = {{&anywhere, 1, &placements[0]},
                                                 {&anywhere, 2, &placements[1]},
                                                 {&held, 1, &placements[2]},
                                                 {&held, 1, &placements[3]}};
    assert_ok(placement_plan_together(&server, requests, 4, &err), &err);
    assert_int_equal(placements[0].bindings[0].cpu, 4);
    assert_int_equal(placements[1].bindings[0].cpu, 0);
    assert_int_equal(placements[1].bindings[1].cpu, 6);
    for (size_t i = 0; i < COUNT_OF(placements); i++) {
        assert_int_equal(placements[i].shares_cpus, i >= 2);
        placement_free(&placements[i]);
    }
}

static void affinity_places_threads_and_their_memory(void **state)
{
    struct error err;
    struct placement placement;
    struct run_options options = {.affinity = "0-1:n1:0+3:c1535"};
    assert_int_equal(placement_thread_count(&options, 1), 4);
    assert_ok(placement_plan(&server, &options, 4, &placement, &err), &err);
    const unsigned expected[] = {768, 770, 0, 1535};
    for (unsigned i = 0; i < 4; i++) {
        assert_int_equal(placement.bindings[i].cpu, expected[i]);
        assert_int_equal(placement.bindings[i].nodes.count, i < 2);
    }
    placement_free(&placement);
}

static void assert_refused(struct run_options options, const char *cause)
{
    struct error err;
    struct placement placement;
    assert_int_equal(placement_plan(&server, &options, 2, &placement, &err), -1);
    assert_int_equal(err.kind, ERR_INPUT);
    assert_contains(err.message, cause);
}

static void what_is_not_there_is_refused_with_what_is(void **state)
{
    assert_refused((struct run_options){.cpus = "1536"}, "choose among 0-1535");
    assert_refused((struct run_options){.affinity = "0:n2"}, "node 2 does not exist");
    assert_refused((struct run_options){.affinity = "0:c0:7"}, "node 7 does not exist");
    assert_refused((struct run_options){.affinity = "2:c0"}, "raise --threads");
    assert_refused((struct run_options){.affinity = "0:c0+0:c1"}, "placed twice");
    assert_refused((struct run_options){.affinity = "c0"}, "THREADS:CPUS");
    struct error err;
    assert_int_equal(topology_pin(&server, 0, &err), -1);
    assert_contains(err.message, "another machine");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_core_gets_a_thread_before_any_gets_two),
        cmocka_unit_test(teams_that_run_together_keep_off_each_others_cpus),
        cmocka_unit_test(affinity_places_threads_and_their_memory),
        cmocka_unit_test(what_is_not_there_is_refused_with_what_is),
    };
    return cmocka_run_group_tests(tests, load_server, free_server);
}
