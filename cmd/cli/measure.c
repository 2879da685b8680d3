/* The course of a measuring command: check, set up the bench, run the plan, show the result. */
#include "cmd/cli/measure.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file_guard.h"
#include "base/process.h"
#include "cmd/cli/cli.h"
#include "cmd/cli/expect.h"
#include "counters/simulator.h"
#include "machine/describe.h"
#include "monitor/timeline.h"
#include "result/json.h"

static void print_placement(const struct placement *placement)
{
    for (unsigned i = 0; i < placement->count; i++) {
        char *nodes = format_id_list(&placement->bindings[i].nodes);
        printf("thread %u: CPU %u%s%s\n", i, placement->bindings[i].cpu,
               *nodes ? ", memory on node " : "", nodes);
        free(nodes);
    }
}

/* The bench simulates only inside callgrind. */
static bool needs_simulated_run(const struct measure_options *options, const struct bench *bench)
{
    return options->counters == COUNTERS_SIMULATED && bench->counter_policy != COUNTERS_SIMULATED;
}

/* Callgrind goes first, so that a file that the plan writes ends up as the real run wrote it. */
static int run_plan(const struct measure_options *options, struct measure_plan plan,
                    struct bench *bench, struct error *err)
{
    struct document *simulated = NULL;
    int status = 0;
    if (needs_simulated_run(options, bench)) {
        bench_progress(bench, "simulating in callgrind, which is up to 100 times slower", NAN);
        status = simulated_run(&simulated, err);
    }
    if (status == 0 && options->monitor_s > 0)
        status = timeline_start(options->monitor_s, &bench->timeline, err);
    if (status == 0 && !interrupted())
        status = plan.run(bench, plan.settings, err);
    document_close_set(bench->document, NULL);
    if (bench->timeline)
        timeline_finish(bench->timeline, bench->document);
    if (simulated) {
        simulation_copy_counters(bench->document, simulated);
        document_free(simulated);
    }
    return status;
}

static int check(const struct measure_options *options, struct measure_plan plan,
                 struct bench *bench, struct error *err)
{
    struct placement placement;
    if (topology_load(&bench->topology, err) < 0 ||
        placement_plan(&bench->topology, &options->run, placement_thread_count(&options->run, 1),
                       &placement, err) < 0)
        return -1;
    int status = counter_plan_new(bench->counter_policy, options->events, &bench->counters, err);
    if (status == 0 && needs_simulated_run(options, bench))
        status = simulation_check(SIMULATE_REGIONS, err);
    if (status == 0 && plan.check)
        status = plan.check(bench, plan.settings, err);
    if (status == 0 && options->dry_run && !options->output.quiet &&
        options->output.format == FORMAT_TEXT)
        print_placement(&placement);
    placement_free(&placement);
    return status;
}

static int run_and_emit(const struct measure_options *options, struct measure_plan plan,
                        struct bench *bench)
{
    struct error err = {0};
    struct document *document = bench->document;
    if (!invocation.leave_host)
        interrupt_catch();
    if (output_prepare(&options->output, &err) < 0)
        return cli_fail(&err);
    int status = run_plan(options, plan, bench, &err);
    document->interrupted = interrupted();
    /* A run that measured nothing leaves an earlier file of that name alone. */
    struct output_options output = options->output;
    if (!document->result_count && output.path && access(output.path, F_OK) == 0)
        output.path = NULL;
    /* An error between two results leaves none of them marked as partial. */
    struct error keep_error;
    if (status < 0 && output.path && document->result_count &&
        file_keep_earlier(output.path, false, &keep_error) < 0) {
        cli_fail(&keep_error);
        output.path = NULL;
    }
    output_progress(NULL, 0);
    int code = 0, unmatched = expect_store(&output, document);
    if (document->result_count || document->interrupted)
        code = output_emit(&output, document, stdout);
    int unmet = expect_report(document);
    if (status < 0 && !interrupted())
        return cli_fail(&err);
    return code ? code : unmatched ? unmatched : unmet;
}

/* Set while measure_within runs a command. */
static struct {
    struct bench *bench;
    struct error *err;
} outer;

int measure_within(struct bench *bench, int argc, char **argv, struct error *err)
{
    struct invocation own = invocation;
    invocation.persona = PERSONA_MB;
    invocation.command = command_named(argv[0]);
    outer.bench = bench;
    outer.err = err;
    int code = invocation.command->run(argc, argv);
    document_close_set(bench->document, NULL);
    outer.bench = NULL;
    invocation = own;
    return code ? -1 : 0;
}

int measure(struct measure_options *options, struct measure_plan plan)
{
    if (outer.bench) {
        int status = plan.run(outer.bench, plan.settings, outer.err);
        measure_options_free(options);
        return status < 0 ? ERR_MACHINE : 0;
    }
    struct error err = {0};
    bool real_run = options->counters == COUNTERS_SIMULATED && !simulated_take_over(options);
    struct bench bench = {
        .counter_policy = real_run ? COUNTERS_AUTO : options->counters,
        .document = output_new_document(&options->output),
        .progress = options->output.quiet ? NULL : output_progress,
    };
    process_raise_descriptor_limit();
    int code = check(options, plan, &bench, &err) < 0 ? cli_fail(&err) : 0;
    if (code == 0) {
        json_decref(bench.document->machine);
        bench.document->machine = machine_describe(&bench.topology);
    }
    if (code == 0 && !options->dry_run)
        code = run_and_emit(options, plan, &bench);
    else if (code == 0 && options->output.format == FORMAT_JSON)
        document_print(stdout, bench.document);
    counter_plan_free(bench.counters);
    document_free(bench.document);
    topology_free(&bench.topology);
    measure_options_free(options);
    return code;
}
