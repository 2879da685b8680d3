/* Starts mb itself in callgrind, with the same arguments and the same input. */
#include "cmd/cli/measure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "cmd/cli/cli.h"
#include "counters/simulator.h"
#include "result/json.h"

#define RESULT_FILE "%s/result.json"
#define ERROR_FILE "%s/errors"

bool simulated_take_over(struct measure_options *options)
{
    const char *folder = options->counters == COUNTERS_SIMULATED ? simulator_folder() : NULL;
    if (!folder)
        return false;
    free(options->output.path);
    options->output.path = alloc_printf(RESULT_FILE, folder);
    options->output.format = FORMAT_JSON;
    options->output.quiet = true;
    options->output.expectation_count = 0;
    options->run.repeat = 1;
    options->monitor_s = 0;
    return true;
}

/* A pipe can be read only once, so it is replaced by a file that holds the same. */
static int make_rereadable(int fd, const char *folder, struct error *err)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || !S_ISFIFO(status.st_mode) ||
        (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return 0;
    char *path = alloc_printf("%s/input%d", folder, fd), block[65536];
    int copy = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t got = 0;
    while (copy >= 0 && (got = read(fd, block, sizeof(block))) > 0 &&
           write(copy, block, (size_t)got) == got)
        continue;
    int result = 0;
    if (copy < 0 || got != 0 || lseek(copy, 0, SEEK_SET) < 0 || dup2(copy, fd) < 0)
        result =
            error_errno(err, ERR_MACHINE, "cannot keep the input in %s for a second run", folder);
    if (copy >= 0)
        close(copy);
    free(path);
    return result;
}

/* Both runs must get the whole of what an argument reads from: "--input -", or a shell's <(...). */
static int share_input(const char *before, const char *word, const char *folder, struct error *err)
{
    const char *value = word[0] == '-' && strchr(word, '=') ? strchr(word, '=') + 1 : word;
    bool is_input = strcmp(before, "--input") == 0 || text_starts_with(word, "--input=");
    struct stat status;
    if ((is_input && strcmp(value, "-") == 0) || strcmp(value, "/dev/stdin") == 0)
        return make_rereadable(STDIN_FILENO, folder, err);
    if (text_starts_with(value, "/dev/fd/"))
        return make_rereadable((int)strtol(basename(value), NULL, 10), folder, err);
    if (is_input && stat(value, &status) == 0 && S_ISFIFO(status.st_mode))
        return error_set(err, ERR_INPUT,
                         "--counters simulated reads its input twice, and %s is a pipe; give it "
                         "on standard input, with --input -",
                         value);
    return 0;
}

/* A link of the name that mb was started under keeps that name's defaults. */
static int add_command(struct simulation *simulation, struct error *err)
{
    char *self = process_self();
    char *link =
        alloc_printf("%s/%s", simulation->folder,
                     invocation.persona == PERSONA_MB ? "mb" : basename(invocation.argv[0]));
    int status =
        symlink(self, link) < 0 ? error_errno(err, ERR_MACHINE, "cannot make %s", link) : 0;
    simulation_add_word(simulation, link);
    for (int i = 1; i < invocation.argc && status == 0; i++) {
        simulation_add_word(simulation, invocation.argv[i]);
        status = share_input(invocation.argv[i - 1], invocation.argv[i], simulation->folder, err);
    }
    free(self);
    free(link);
    return status;
}

/* A refusal of the input is the same in callgrind as outside, and is passed on as it is. */
static int explain_failure(const struct simulation *simulation, int code, struct error *err)
{
    char *path = alloc_printf(ERROR_FILE, simulation->folder), *text = NULL;
    char *complaint = simulation_complaint(simulation);
    file_read(path, MIB, &text, NULL, err);
    const char *said = complaint ? complaint : text ? text_trim(text) : "";
    size_t own_name = strlen(invocation.program);
    if (strncmp(said, invocation.program, own_name) == 0 && text_starts_with(said + own_name, ": "))
        said += own_name + 2;
    if (code == ERR_INPUT)
        error_record(err, ERR_INPUT, "%s", said);
    else
        error_record(err, ERR_MACHINE, "the run in callgrind failed with status %d: %s", code,
                     said);
    free(complaint);
    free(text);
    free(path);
    return -1;
}

static int run_to_end(const struct simulation *simulation, struct error *err)
{
    char *path = alloc_printf(ERROR_FILE, simulation->folder);
    int errors = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), status = 0;
    free(path);
    if (errors < 0)
        return error_errno(err, ERR_MACHINE, "cannot write in %s", simulation->folder);
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    pid_t pid;
    setenv(SIMULATOR_VARIABLE, simulation->folder, 1);
    int result =
        process_start(simulation->argv,
                      (struct process_streams){PROCESS_INHERIT, PROCESS_NULL, errors}, &pid, err);
    unsetenv(SIMULATOR_VARIABLE);
    close(errors);
    if (result < 0 || process_wait(pid, &status, NULL, err) < 0)
        return -1;
    if (input_start >= 0)
        lseek(STDIN_FILENO, input_start, SEEK_SET);
    return process_exit_code(status);
}

int simulated_run(struct document **simulated, struct error *err)
{
    struct simulation simulation;
    *simulated = NULL;
    if (simulation_new(&simulation, SIMULATE_REGIONS, err) < 0)
        return -1;
    int code = add_command(&simulation, err) < 0 ? -1 : run_to_end(&simulation, err);
    char *path = alloc_printf(RESULT_FILE, simulation.folder);
    if (interrupted())
        code = 0;
    else if (code > ERR_CHECK || (code >= 0 && document_load(path, simulated, err) < 0))
        code = explain_failure(&simulation, code, err);
    free(path);
    simulation_free(&simulation);
    return code < 0 ? -1 : 0;
}
