/* Starts mb on one line of a suite and collects what it saved and what it said. */
#include "process/launch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "process/capture.h"
#include "process/command_meter.h"
#include "process/printed.h"
#include "result/expectation.h"
#include "result/json.h"

int launcher_open(struct launcher *launcher, struct error *err)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    char *folder = alloc_printf("%s/mb-run.XXXXXX", parent);
    if (!mkdtemp(folder)) {
        error_record_errno(err, ERR_MACHINE, "cannot make a folder in %s, which TMPDIR sets",
                           parent);
        free(folder);
        return -1;
    }
    printed_ask_for_json();
    *launcher = (struct launcher){process_self(), folder, alloc_printf("%s/result.json", folder)};
    return 0;
}

void launcher_close(struct launcher *launcher)
{
    process_end_leftovers();
    file_remove_folder(launcher->folder);
    free(launcher->result_path);
    free(launcher->folder);
    free(launcher->program);
}

/* For -o, to which a lone % means something. */
static void add_output_path(struct words *argv, const char *path)
{
    char *escaped = alloc_zeroed(strlen(path) + 1, 2), *out = escaped;
    for (; *path; path++) {
        *out++ = *path;
        if (*path == '%')
            *out++ = '%';
    }
    words_add(argv, "-o");
    words_add(argv, escaped);
    free(escaped);
}

static struct words arguments_for(const struct launcher *launcher,
                                  const struct benchmark *benchmark, bool dry_run)
{
    struct words argv = {0};
    words_add(&argv, launcher->program);
    words_add(&argv, benchmark->words.items[0]);
    add_output_path(&argv, launcher->result_path);
    if (dry_run)
        words_add(&argv, "--dry-run");
    for (size_t i = 1; i < benchmark->words.count; i++)
        words_add(&argv, benchmark->words.items[i]);
    return argv;
}

/* The benchmark is not at fault if it could not write the file that we named. */
static int blame_folder(const struct launch *launch, struct error *err)
{
    char *words = text_trim(launch->last_words);
    const char *last_line = strrchr(words, '\n');
    return error_set(err, ERR_MACHINE,
                     "a benchmark could not save its result (%s); set TMPDIR to a folder with room",
                     last_line ? last_line + 1 : words);
}

/* Under a simulator the program's own times mean nothing, and with a target it is only a clock. */
static bool is_timed_command(const struct document *document)
{
    if (!document || document->result_count != 1)
        return false;
    const struct result *result = document->results[0];
    return !number_available(result_number(result, "simulated_instructions")) &&
           !json_object_get(result->params, "pids") && !json_object_get(result->params, "cgroup") &&
           !json_object_get(result->params, "cpus");
}

static void take_printed(struct launch *launch, char *printed)
{
    struct document *own;
    struct error fault;
    int found = is_timed_command(launch->document) ? printed_results(printed, &own, &fault) : 0;
    if (found < 0) {
        result_fail(launch->document->results[0], "the command %s", fault.message);
    } else if (found > 0) {
        document_free(launch->document);
        launch->document = own;
        launch->printed = true;
    }
}

int launch_benchmark(const struct launcher *launcher, const struct benchmark *benchmark,
                     bool dry_run, bool reads_output, struct launch *launch, struct error *err)
{
    *launch = (struct launch){0};
    struct capture out = {.fd = PROCESS_NULL}, errors;
    reads_output &= strcmp(benchmark->words.items[0], COMMAND_METER_PROBE) == 0;
    if (capture_start(&errors, CAPTURE_LAST_WORDS, err) < 0)
        return -1;
    if (reads_output && capture_start(&out, CAPTURE_TEXT, err) < 0) {
        free(capture_finish(&errors));
        return -1;
    }
    struct words argv = arguments_for(launcher, benchmark, dry_run);
    pid_t pid;
    int status = process_start(
        argv.items, (struct process_streams){PROCESS_NULL, out.fd, errors.fd}, &pid, err);
    if (status == 0)
        status = process_wait(pid, &launch->status, NULL, err);
    launch->last_words = capture_finish(&errors);
    char *printed = reads_output ? capture_finish(&out) : NULL;
    words_free(&argv);

    if (status == 0 && access(launcher->result_path, F_OK) == 0)
        status = document_load(launcher->result_path, &launch->document, err);
    else if (status == 0 && strstr(launch->last_words, launcher->result_path))
        status = blame_folder(launch, err);
    if (status == 0 && printed)
        take_printed(launch, printed);
    free(printed);
    unlink(launcher->result_path);
    return status;
}

void launch_free(struct launch *launch)
{
    if (launch->document)
        document_free(launch->document);
    free(launch->last_words);
    *launch = (struct launch){0};
}
