/* The course of a command that reads a recording. */
#include "cmd/cli/replay.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "cmd/cli/cli.h"

enum {
    KEY_DISK_ONLY = 0x1cf
};

static const struct argp_option table[] = {
    {"disk-only", KEY_DISK_ONLY, "REGEX", 0,
     "Show only the disks whose names match, such as 'sd[b-d]'"},
    {0},
};

/* PerfMonger's patterns are Go's. Of what POSIX lacks, \d is the one that names a disk. */
static char *with_posix_digits(const char *pattern)
{
    char *posix = alloc_zeroed(3 * strlen(pattern) + 1, 1), *to = posix;
    bool in_brackets = false;
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '\\' && at[1] == 'd') {
            to = stpcpy(to, in_brackets ? "0-9" : "[0-9]");
            at++;
            continue;
        }
        if (at[0] == '\\' && at[1])
            *to++ = *at++;
        else if (*at == '[' || *at == ']')
            in_brackets = *at == '[';
        *to++ = *at;
    }
    return posix;
}

static void set_disk_pattern(struct replay_options *options, const char *pattern)
{
    if (options->style.disk_only)
        cli_refuse("--disk-only is given twice; join the patterns with |");
    char *posix = with_posix_digits(pattern), cause[128];
    int code = regcomp(&options->disk_pattern, posix, REG_EXTENDED | REG_NOSUB);
    free(posix);
    if (code != 0) {
        regerror(code, &options->disk_pattern, cause, sizeof cause);
        cli_refuse("--disk-only: '%s' is not a regular expression (%s); try one like 'sd[b-d]'",
                   pattern, cause);
    }
    options->style.disk_only = &options->disk_pattern;
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
    struct replay_options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->style;
        return 0;
    case KEY_DISK_ONLY:
        set_disk_pattern(options, arg);
        return 0;
    case ARGP_KEY_ARG:
        if (options->path)
            cli_refuse("unexpected '%s'; name one recording at a time", arg);
        options->path = arg;
        return 0;
    case ARGP_KEY_END:
        if (!options->path)
            cli_refuse("name a recording, or - for standard input; mb record makes one");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp replay_argp = {
    table, parse, .children = (const struct argp_child[]){{&style_argp}, {0}}};
const struct argp_child replay_children[] = {{&replay_argp}, {0}};

static void note_what_is_left_out(const struct replay_options *options, const struct usage *total)
{
    const struct devices *disks = &total->of[SUBSYSTEM_DISK];
    struct disk_filter filter = perfmonger_disk_filter(&options->style);
    bool any_disk = false;
    for (size_t i = 0; i < disks->count && !any_disk; i++)
        any_disk = disk_filter_shows(&filter, disks->items[i]);
    if (filter.only && !any_disk)
        cli_note("--disk-only matches no disk that did any I/O");
    if (total->gaps > 0)
        cli_note("a device's counters fell or leapt in %" PRIu64 " interval%s, left out as gaps",
                 total->gaps, total->gaps == 1 ? "" : "s");
    for (int s = 0; s < SUBSYSTEM_COUNT; s++)
        if (total->of[s].count == DEVICE_LIMIT)
            cli_note("sums leave out the %s devices after the first %d", subsystems[s].name,
                     DEVICE_LIMIT);
}

static int conclude(const struct replay_options *options, struct replay_plan plan,
                    const struct recording_facts *facts, const struct usage *total,
                    struct error *err)
{
    const char *path = options->path;
    if (total->seconds <= 0)
        return error_set(
            err, ERR_INPUT, "%s %s %" PRIu64 " sample%s, and a rate takes two at different times",
            path,
            facts->ending == ENDING_WHOLE ? "holds" : "is cut short: its end is missing after",
            facts->snapshots, facts->snapshots == 1 ? "" : "s");
    if (plan.finish && plan.finish(plan.context, total, facts, err) < 0)
        return -1;
    fflush(stdout);
    note_what_is_left_out(options, total);
    if (facts->ending == ENDING_MISSING)
        cli_note(
            "%s: its end is missing (the recorder was killed, ran out of room, or still runs); "
            "read the first %.3f s",
            path, total->seconds);
    if (facts->ending == ENDING_TORN)
        return error_set(err, ERR_INPUT,
                         "%s is damaged: it is cut short inside a record and its end is missing; "
                         "read only the first %.3f s",
                         path, total->seconds);
    return 0;
}

int replay(struct replay_options *options, struct replay_plan plan)
{
    struct recording *recording = NULL;
    const struct usage *interval;
    struct usage total = {0};
    struct error err;
    int status = recording_open(options->path, &recording, &err);
    while (recording && (status = recording_next(recording, &interval, &err)) > 0) {
        usage_add(&total, interval);
        if (plan.each && !plan.each(plan.context, interval))
            break;
    }
    if (status == 0)
        status = conclude(options, plan, recording_facts(recording), &total, &err);
    recording_close(recording);
    usage_free(&total);
    if (options->style.disk_only)
        regfree(&options->disk_pattern);
    return status < 0 ? cli_fail(&err) : 0;
}
