/* Puts the command meter, the system meter and the timeline around what mb stat watches. */
#include "process/stat.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "counters/set.h"
#include "counters/simulator.h"
#include "monitor/figures.h"
#include "monitor/timeline.h"
#include "process/regions.h"
#include "result/suspension.h"

static bool simulates(const struct stat_request *request)
{
    return counter_plan_policy(request->counters) == COUNTERS_SIMULATED;
}

int stat_check(const struct stat_request *request, struct error *err)
{
    if (request->command && process_check(request->command[0], err) < 0)
        return -1;
    return simulates(request) ? simulation_check(SIMULATE_PROGRAM, err) : 0;
}

static struct result *add_result(const struct stat_request *request, struct document *document)
{
    size_t words = 0;
    while (request->command && request->command[words])
        words++;
    char *command = request->target ? alloc_string(request->target->name)
                                    : text_shell_join(request->command, words);
    char *name = alloc_printf("stat/%s", command);
    struct result *result = document_add(document, name, COMMAND_METER_PROBE);
    fields_set_text(result->params, "command", command);
    if (request->intervals || request->itemise)
        fields_set(result->params, "events", counter_plan_requested(request->counters));
    free(name);
    free(command);
    return result;
}

static int measure_runs(const struct stat_request *request, struct result *result,
                        struct timeline *timeline, int *exit_code, struct error *err)
{
    struct command_meter *meter = command_meter_new(request->counters, result);
    struct command_run run = {request->command,
                              {PROCESS_INHERIT, PROCESS_INHERIT, PROCESS_INHERIT},
                              .intervals = request->intervals,
                              .itemise = request->itemise};
    if (request->target && request->sampling->timeout_s > 0)
        run.deadline_ns = clock_ns() + (uint64_t)(request->sampling->timeout_s * NS_PER_S);
    /* Each run reads a file on stdin from the same place, or all but the first would find it
     * empty, and look fast. */
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    struct regions *regions = request->target || simulates(request) ? NULL : regions_open();
    int status = 0;
    for (unsigned i = 0; i < request->repeat && !status && !run.status && !interrupted(); i++) {
        uint64_t start_ns = clock_ns();
        if (i > 0 && input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        status = request->target ? command_meter_watch(meter, request->target, &run, err)
                                 : command_meter_run(meter, &run, err);
        warn_if_suspended(result, start_ns);
        if (regions)
            regions_collect(regions, result);
        if (timeline && status == 0)
            timeline_mark(timeline, result->name, "run", start_ns, clock_ns());
    }
    if (regions)
        regions_close(regions, result);
    command_meter_finish(meter);
    *exit_code = process_exit_code(run.status);
    result->partial |= status < 0 || (interrupted() && !request->target);
    return status;
}

int stat_run(const struct stat_request *request, struct document *document,
             struct stat_outcome *outcome, struct error *err)
{
    struct system_meter *system = NULL;
    struct timeline *timeline = NULL;
    struct error log_error;
    *outcome = (struct stat_outcome){0};
    /* What the machine did under callgrind says nothing about the command. */
    if (!simulates(request) &&
        system_meter_start(request->sampling, request->log, &system, err) < 0)
        return -1;
    struct result *result = add_result(request, document);
    int status = request->monitor_s > 0 ? timeline_start(request->monitor_s, &timeline, err) : 0;
    if (status == 0)
        status = measure_runs(request, result, timeline, &outcome->exit_code, err);
    if (timeline)
        timeline_finish(timeline, document);
    if (system && system_meter_finish(system, &outcome->system, &log_error) < 0 && status == 0) {
        *err = log_error;
        status = -1;
    }
    if (system)
        json_object_set_new(result->extra, "system", figures_summary(&outcome->system));
    if (!result->metrics.count)
        result_free(document_take(document, document->result_count - 1));
    document->interrupted = interrupted();
    return status;
}
