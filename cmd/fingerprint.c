/* mb fingerprint: the machine's configuration, as an archive or as JSON. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/file_guard.h"
#include "base/text.h"
#include "cmd/cli/cli.h"
#include "machine/fingerprint/fingerprint.h"
#include "report/monitor/system_text.h"
#include "result/json.h"

enum {
    KEY_JSON = CLI_FIRST_KEY
};

struct fingerprint_options {
    const char *path;
    bool json, verbose;
};

static const struct argp_option table[] = {
    {"output", 'o', "FILE", 0, "The archive (default: fingerprint.HOST.tar.gz)"},
    {"output-tarball", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN},
    {"json", KEY_JSON, NULL, 0, "Print it as JSON; no archive is made without -o"},
    {"verbose", 'v', NULL, 0, "List everything that could not be read"},
    {0},
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
    struct fingerprint_options *options = state->input;
    switch (key) {
    case 'o':
        if (!*arg)
            cli_refuse("--output needs the name of a file");
        options->path = strcmp(arg, "-") == 0 ? "/dev/stdout" : arg;
        return 0;
    case KEY_JSON:
        options->json = true;
        return 0;
    case 'v':
        options->verbose = true;
        return 0;
    case ARGP_KEY_ARG:
        cli_refuse("unexpected '%s'; name the archive with -o", arg);
    case ARGP_KEY_END:
        if (options->json && options->path && file_is_same(options->path, "/dev/stdout"))
            cli_refuse("--json and the archive cannot both go to standard output");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static char *archive_path(const struct fingerprint_options *options, const json_t *fingerprint)
{
    if (!options->path)
        return options->json ? NULL : fingerprint_default_path(fingerprint);
    bool needs_suffix =
        invocation.persona == PERSONA_PERFMONGER && !text_ends_with(options->path, ".tar.gz") &&
        !text_ends_with(options->path, ".tgz") && !text_starts_with(options->path, "/dev/");
    return alloc_printf("%s%s", options->path, needs_suffix ? ".tar.gz" : "");
}

static int run(int argc, char **argv)
{
    struct fingerprint_options options = {0};
    struct error err;
    json_t *fingerprint;
    cli_parse(&command_fingerprint, 0, argc, argv, &options);
    if (fingerprint_take(&fingerprint, &err) < 0)
        return cli_fail(&err);

    char *path = archive_path(&options, fingerprint);
    struct terminal terminal =
        terminal_on(path && file_is_same(path, "/dev/stdout") ? stderr : stdout, options.verbose);
    int status = 0;
    if (path && !options.path)
        status = file_check_writable(path, &err) < 0 ? -1 : file_keep_earlier(path, false, &err);
    if (path && status == 0)
        status = fingerprint_save(fingerprint, path, &err);
    if (status == 0 && options.json)
        json_print(stdout, fingerprint);
    else if (status == 0)
        text_fingerprint(&terminal, fingerprint, path);
    free(path);
    json_decref(fingerprint);
    return status < 0 ? cli_fail(&err) : 0;
}

static const struct argp argp = {
    table, parse,
    .doc =
        "Save the configuration that explains this machine's performance: CPU, topology, memory, "
        "block queues, mounts, kernel settings and PCI. It needs no root and holds no secrets."};

const struct command command_fingerprint = {"fingerprint", "archive the machine's configuration",
                                            &argp, run};
