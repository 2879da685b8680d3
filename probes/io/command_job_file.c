/* mb io --job: reads the job file, says what is to be said of it, and runs, plans or prints it. */
#include <string.h>

#include "base/file.h"
#include "cmd/cli/cli.h"
#include "probes/io/command_run.h"
#include "probes/io/view_fio_file.h"
#include "result/expectation.h"

struct request {
    const struct io_plan *plan;
    struct io_jobs jobs;
};

static int check(const struct bench *bench, void *context, struct error *err)
{
    const struct request *request = context;
    return io_jobs_check(&request->jobs, &request->plan->options.run, err);
}

static int run(struct bench *bench, void *context, struct error *err)
{
    const struct request *request = context;
    const struct run_options *options = &request->plan->options.run;
    return request->plan->action == IO_PRINT_PLAN
               ? io_jobs_describe(bench, options, &request->jobs, err)
               : io_jobs_run(bench, options, &request->jobs, err);
}

/* The notes come first, so that what stops the run is the last thing on the screen. */
static void print_remarks(const struct fio_file *file, bool quiet)
{
    for (size_t i = 0; !quiet && i < file->remark_count; i++)
        if (!file->remarks[i].refuses)
            cli_note("note: %s", file->remarks[i].text);
    for (size_t i = 0; i < file->remark_count; i++)
        if (file->remarks[i].refuses)
            cli_note("%s", file->remarks[i].text);
}

static int check_expected_job(const char *text, const struct fio_file *file, struct error *err)
{
    struct expectation expectation;
    if (expectation_parse(text, &expectation, err) < 0)
        return -1;
    /* A whole name of a result, which has a slash, is looked for after the run. */
    bool is_known = !*expectation.only || strchr(expectation.only, '/');
    for (size_t i = 0; i < file->job_count; i++)
        is_known |= strcmp(file->jobs[i].name, expectation.only) == 0;
    return is_known ? 0
                    : error_set(err, ERR_INPUT, "--expect '%s': the job file has no job named %s",
                                text, expectation.only);
}

static int check_against_options(const struct fio_file *file, const struct output_options *output,
                                 struct error *err)
{
    for (size_t i = 0; output->path && i < file->source_count; i++)
        if (file_is_same(output->path, file->sources[i]))
            return error_set(err, ERR_INPUT, "-o %s would replace a job file; choose another name",
                             output->path);
    for (size_t i = 0; i < output->expectation_count; i++)
        if (check_expected_job(output->expectations[i], file, err) < 0)
            return -1;
    return 0;
}

static int print_as_understood(const struct run_options *options, struct fio_file *file,
                               struct error *err)
{
    if (options->threads || options->affinity || options->cpus)
        return error_set(err, ERR_INPUT,
                         "--print-fio cannot put threads and CPUs into the jobs; set numjobs and "
                         "cpus_allowed in the job file");
    for (size_t i = 0; options->timeout_s > 0 && i < file->job_count; i++)
        file->jobs[i].settings.seconds = options->timeout_s;
    if (options->seed != DEFAULT_SEED)
        file->seed = options->seed;
    return fio_file_print(stdout, file, err);
}

static int measure_jobs(struct io_plan *plan, struct fio_file *file)
{
    struct measure_options *options = &plan->options;
    for (size_t i = 0; i < file->job_count; i++)
        file->jobs[i].settings.consent = plan->settings.consent;
    if (options->run.seed == DEFAULT_SEED && file->seed)
        options->run.seed = file->seed;
    struct request request = {plan,
                              {file->jobs, file->job_count, file->sources, file->source_count,
                               options->output.path, plan->alone}};
    /* The plan says more than the place of one thread, which is what a dry run would show. */
    if (options->dry_run && options->output.format == FORMAT_TEXT && !options->output.quiet &&
        !options->output.path) {
        options->dry_run = false;
        options->output.expectation_count = 0;
        plan->action = IO_PRINT_PLAN;
    }
    return measure(options, (struct measure_plan){check, run, &request});
}

int io_job_file_carry_out(struct io_plan *plan)
{
    struct fio_file file;
    struct error err;
    int status = fio_file_load(plan->job_path, &file, &err);
    print_remarks(&file, plan->options.output.quiet);
    if (status == 0)
        status = check_against_options(&file, &plan->options.output, &err);
    if (status == 0)
        status = plan->action == IO_PRINT_FIO ? print_as_understood(&plan->options.run, &file, &err)
                                              : fio_file_check_names(&file, &err);
    int code = status < 0 ? cli_fail(&err) : 0;
    if (code == 0 && plan->action != IO_PRINT_FIO)
        code = measure_jobs(plan, &file);
    measure_options_free(&plan->options);
    fio_file_free(&file);
    return code;
}
