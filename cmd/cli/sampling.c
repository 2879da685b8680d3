/* The options that say what to sample, how often, and where to record it. */
#include "cmd/cli/sampling.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "cmd/cli/cli.h"

#define DAY_S 86400.0
#define LONGEST_S (3650 * DAY_S)

enum {
    KEY_INTERRUPTS = 0x1c0,
    KEY_NO_CPU,
    KEY_NO_NET,
    KEY_NO_MEMORY,
    KEY_NO_BACKOFF,
    KEY_NO_GZIP,
    KEY_OVERWRITE,
};

static const struct argp_option sampling_table[] = {
    {"disk", 'd', "DEVICE", 0, "Watch only this disk; may be repeated (default: all)"},
    {"interval", 'i', "SECONDS", 0, "Time between samples, from 0.01 (default: 1)"},
    {"start-delay", 's', "SECONDS", 0, "Wait this long before the first sample"},
    {"timeout", 't', "SECONDS", 0, "Stop sampling after this long"},
    {"record-intr", KEY_INTERRUPTS, NULL, 0, "Also count each CPU's interrupts"},
    {"no-cpu", KEY_NO_CPU, NULL, 0, "Leave out the CPUs"},
    {"no-net", KEY_NO_NET, NULL, 0, "Leave out the network"},
    {"no-mem", KEY_NO_MEMORY, NULL, 0, "Leave out memory"},
    {"no-interval-backoff", KEY_NO_BACKOFF, NULL, 0,
     "When run as perfmonger, do not double the interval every 1,000 samples"},
    {0},
};

static const struct argp_option recording_table[] = {
    {"logfile", 'l', "FILE", 0, "Record to this file; - is standard output"},
    {"no-gzip", KEY_NO_GZIP, NULL, 0, "Do not compress the recording"},
    {"overwrite", KEY_OVERWRITE, NULL, 0, "Replace the recording if it exists"},
    {0},
};

static void note_option(struct sampling_options *options, const struct argp_option *table, int key)
{
    for (; table->name && !options->first_option; table++)
        if (table->key == key)
            options->first_option = table->name;
}

/* /dev/sda, /dev/mapper/vg-root and links under /dev/disk stand for the kernel's own name. */
static char *kernel_name(const char *device)
{
    char *resolved = device[0] == '/' ? realpath(device, NULL) : NULL;
    const char *path = resolved ? resolved : device;
    char *name = alloc_string(text_starts_with(path, "/dev/") ? path + strlen("/dev/") : path);
    free(resolved);
    return name;
}

static void add_disks(struct sampler_choice *choice, const char *list)
{
    char *copy = alloc_string(list), *rest = copy;
    for (char *device; (device = strsep(&rest, ","));) {
        device = text_trim(device);
        if (!*device)
            cli_refuse("--disk needs the name of a device, such as sda or nvme0n1");
        APPEND(choice->disks, choice->disk_count, kernel_name(device));
    }
    free(copy);
}

static error_t parse_sampling(int key, char *arg, struct argp_state *state)
{
    struct sampling_options *options = state->input;
    struct sampling *sampling = &options->sampling;
    note_option(options, sampling_table, key);
    switch (key) {
    case 'd':
        add_disks(&sampling->choice, arg);
        return 0;
    case 'i':
        sampling->interval_s = cli_seconds("--interval", arg, WATCH_SHORTEST_INTERVAL_S, DAY_S);
        return 0;
    case 's':
        sampling->delay_s = cli_seconds("--start-delay", arg, 0, LONGEST_S);
        return 0;
    case 't':
        /* As in PerfMonger, 0 is no limit. */
        sampling->timeout_s = cli_seconds("--timeout", arg, 0, LONGEST_S);
        if (sampling->timeout_s > 0)
            cli_seconds("--timeout", arg, WATCH_SHORTEST_INTERVAL_S, LONGEST_S);
        return 0;
    case KEY_INTERRUPTS:
        sampling->choice.interrupts = true;
        return 0;
    case KEY_NO_CPU:
        sampling->choice.no_cpu = true;
        return 0;
    case KEY_NO_NET:
        sampling->choice.no_net = true;
        return 0;
    case KEY_NO_MEMORY:
        sampling->choice.no_memory = true;
        return 0;
    case KEY_NO_BACKOFF:
        options->keep_interval = true;
        return 0;
    case ARGP_KEY_END:
        if (sampling->interval_s == 0)
            sampling->interval_s = 1;
        sampling->backoff = invocation.persona == PERSONA_PERFMONGER && !options->keep_interval;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t parse_recording(int key, char *arg, struct argp_state *state)
{
    struct sampling_options *options = state->input;
    note_option(options, recording_table, key);
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = options;
        return 0;
    case 'l':
        if (!*arg)
            cli_refuse("--logfile needs the name of a file");
        options->log.path = arg;
        return 0;
    case KEY_NO_GZIP:
        options->log.plain = true;
        return 0;
    case KEY_OVERWRITE:
        options->log.overwrite = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp sampling_argp = {sampling_table, parse_sampling};
const struct argp recording_argp = {recording_table, parse_recording,
                                    .children = (const struct argp_child[]){{&sampling_argp}, {0}}};

void sampling_options_need_log(const struct sampling_options *options)
{
    if (!options->log.path && (options->log.plain || options->log.overwrite))
        cli_refuse("%s is about a recording; name one with -l",
                   options->log.plain ? "--no-gzip" : "--overwrite");
}

void sampling_options_free(struct sampling_options *options)
{
    struct sampler_choice *choice = &options->sampling.choice;
    for (size_t i = 0; i < choice->disk_count; i++)
        free(choice->disks[i]);
    free(choice->disks);
}
