/* What mb io and micbench-btreplay do once their options are parsed. */
#include "probes/io/command_run.h"

#include "cmd/cli/cli.h"
#include "probes/io/view.h"

/* A real run checks the rest itself: a dump that comes through a pipe can be read only once. */
static int check(const struct bench *bench, void *context, struct error *err)
{
    const struct io_plan *plan = context;
    return plan->options.dry_run ? io_check(&plan->settings, &plan->options.run, err)
                                 : io_check_outputs(&plan->settings, err);
}

static int print_fio(struct bench *bench, const struct io_plan *plan, struct error *err)
{
    struct bench described = *bench;
    described.document = document_new(NULL, 0);
    int status = io_describe(&described, &plan->options.run, &plan->settings, err);
    if (status == 0)
        status = fio_job_print(stdout, described.document, err);
    document_free(described.document);
    return status;
}

static int run(struct bench *bench, void *context, struct error *err)
{
    const struct io_plan *plan = context;
    if (plan->action == IO_PRINT_FIO)
        return print_fio(bench, plan, err);
    if (plan->action == IO_PRINT_PLAN)
        return io_describe(bench, &plan->options.run, &plan->settings, err);
    return io_run(bench, &plan->options.run, &plan->settings, err);
}

int io_plan_carry_out(struct io_plan *plan)
{
    const struct output_options *output = &plan->options.output;
    if (plan->action != IO_MEASURE && output->path)
        cli_refuse("-o saves a result, and %s runs nothing; redirect standard output instead",
                   plan->action == IO_PRINT_FIO ? "--print-fio" : "--noop");
    if (plan->action != IO_MEASURE && output->expectation_count)
        cli_refuse("--expect checks a result, and %s runs nothing; drop one of them",
                   plan->action == IO_PRINT_FIO ? "--print-fio" : "--noop");
    if (plan->action == IO_PRINT_FIO && output->format_option)
        cli_refuse("--print-fio and %s contradict each other; choose one", output->format_option);
    if (plan->options.counters == COUNTERS_SIMULATED)
        cli_refuse("--counters simulated would run the I/O a second time, and sees nothing of the "
                   "kernel, where its work is done; drop it");
    if (plan->job_path)
        return io_job_file_carry_out(plan);
    plan->settings.result_path = output->path;
    return measure(&plan->options, (struct measure_plan){check, run, plan});
}
