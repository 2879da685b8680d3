#include "probes/why/why.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "process/command_meter.h"
#include "process/regions.h"
#include "profile/diagnosis.h"
#include "profile/profiler.h"
#include "result/suspension.h"

static struct result *new_result(const struct why_request *request)
{
    size_t words = 0;
    while (request->command && request->command[words])
        words++;
    char *command = request->target ? alloc_string(request->target->name)
                                    : text_shell_join(request->command, words);
    char *name = request->hz == PROFILER_DEFAULT_HZ
                     ? alloc_printf("why/%s", command)
                     : alloc_printf("why/frequency=%u/%s", request->hz, command);
    struct result *result = result_new(name, "why");
    fields_set_text(result->params, "command", command);
    fields_set_count(result->params, "frequency", request->hz);
    free(name);
    free(command);
    return result;
}

static int start(pid_t child, void *profiler, struct error *err)
{
    return profiler_start(profiler, child, err);
}

static void stop(void *profiler)
{
    profiler_stop(profiler);
}

int why_run(const struct why_request *request, struct document *document, int *exit_code,
            struct error *err)
{
    struct profiler *profiler = profiler_new(request->hz, request->target, err);
    if (!profiler)
        return -1;
    struct result *result = new_result(request);
    struct command_meter *meter = command_meter_new(request->counters, result);
    uint64_t start_ns = clock_ns();
    struct command_run run = {request->command,
                              {PROCESS_INHERIT, PROCESS_INHERIT, PROCESS_INHERIT},
                              .observer = {start, NULL, stop, profiler}};
    if (request->timeout_s > 0)
        run.deadline_ns = start_ns + (uint64_t)(request->timeout_s * NS_PER_S);
    struct regions *regions = request->target ? NULL : regions_open();
    int status = request->target ? command_meter_watch(meter, request->target, &run, err)
                                 : command_meter_run(meter, &run, err);
    if (regions) {
        regions_collect(regions, result);
        regions_close(regions, result);
    }
    command_meter_finish(meter);
    *exit_code = process_exit_code(run.status);
    if (result->metrics.count) {
        warn_if_suspended(result, start_ns);
        diagnosis_write(profiler_profile(profiler), result);
        result->partial |= status < 0;
        document_append(document, result);
    } else {
        result_free(result);
    }
    profiler_free(profiler);
    document->interrupted = interrupted();
    return status;
}
