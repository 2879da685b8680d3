/* mb's own recordings: a header, a line a snapshot, and a line that marks the end. */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "monitor/replay/decoder.h"
#include "result/fields.h"

struct lines_state {
    struct input *input;
    uint64_t line_number;
    struct line_columns columns;
    bool disks_chosen, saw_end;
    json_t *beneath;
    int64_t first_ns, latest_ns;
};

/* Gives 1 and the next line that is not blank, with a NUL after it; 0 at the end; or -1. */
static int next_line(struct lines_state *state, struct input_line *line, struct error *err)
{
    do {
        int status = input_line(state->input, 0, RECORDING_LINE_LIMIT, line, err);
        if (status <= 0)
            return status;
        state->line_number++;
        if (line->length > RECORDING_LINE_LIMIT)
            return error_set(err, ERR_INPUT, "line %" PRIu64 " is longer than the limit of %s",
                             state->line_number, format_size(RECORDING_LINE_LIMIT).s);
        line->text[line->length] = '\0';
        input_consume(state->input, line->length + line->ending);
    } while (strspn(line->text, " \t") == line->length);
    return 1;
}

static int read_columns(struct line_columns *columns, const json_t *fields, struct error *err)
{
    if (!json_is_object(fields))
        return error_set(err, ERR_INPUT, "its header is damaged: it names no fields");
    for (int s = 0; s < SUBSYSTEM_COUNT; s++) {
        const json_t *names = json_object_get(fields, subsystems[s].name);
        columns->count[s] = json_array_size(names);
        if (columns->count[s] > LINE_COLUMN_LIMIT)
            return error_set(err, ERR_INPUT,
                             "its header names more than the limit of %d fields for %s",
                             LINE_COLUMN_LIMIT, subsystems[s].name);
        for (size_t i = 0; i < columns->count[s]; i++) {
            const char *name = json_string_value(json_array_get(names, i));
            columns->field[s][i] = name ? subsystem_field_named(s, name) : -1;
        }
    }
    return 0;
}

static int refuse_other_json(const json_t *header, const char *line, struct error *err)
{
    if (json_object_get(header, "elapsed_time"))
        return error_set(err, ERR_INPUT,
                         "it holds the output of play or live; name the recording itself");
    if (json_object_get(header, "elapsed_ns"))
        return error_set(err, ERR_INPUT, "its first line, the header, is missing");
    if (!header && strstr(line, RECORDING_FORMAT))
        return error_set(err, ERR_INPUT, "its header is damaged or cut short");
    return error_set(err, ERR_INPUT,
                     "it is not a recording, which has a JSON object on each line; a saved result "
                     "opens with mb report");
}

static int read_header(struct lines_state *state, const json_t *header, const char *line,
                       struct recording_facts *facts, struct error *err)
{
    if (strcmp(fields_text(header, "format", ""), RECORDING_FORMAT) != 0)
        return refuse_other_json(header, line, err);
    double version = fields_real(header, "version", 0);
    if (version < 1)
        return error_set(err, ERR_INPUT, "its header is damaged: it has no version");
    if (version > RECORDING_VERSION)
        return error_set(
            err, ERR_INPUT,
            "it is a recording of version %g, and this mb reads up to %d; use a newer mb", version,
            RECORDING_VERSION);
    facts->machine = json_incref(json_object_get(header, "machine"));
    facts->hostname = alloc_string(fields_text(facts->machine, "hostname", NULL));
    state->disks_chosen = fields_bool(header, "disks_chosen", false);
    return read_columns(&state->columns, json_object_get(header, "fields"), err);
}

static int start(void *context, struct input *input, struct recording_facts *facts,
                 struct error *err)
{
    struct lines_state *state = context;
    struct input_line line;
    state->input = input;
    if (input_start_text(input, err) < 0)
        return -1;
    input->window.data[input->window.size] = '\0';
    if (input->window.data[strspn(input->window.data, " \t\r\n")] != '{')
        return error_set(err, ERR_INPUT,
                         "it is not a recording of mb or PerfMonger, or its start is damaged");
    if (next_line(state, &line, err) < 0)
        return -1;
    json_t *header = json_loadb(line.text, line.length, 0, NULL);
    int status = read_header(state, header, line.text, facts, err);
    json_decref(header);
    return status;
}

static int accept_snapshot(struct lines_state *state, struct snapshot *snapshot, bool is_first,
                           struct error *err)
{
    if (snapshot->elapsed_ns < state->latest_ns)
        return error_set(err, ERR_INPUT,
                         "line %" PRIu64 " is out of order: its time runs backwards",
                         state->line_number);
    state->latest_ns = snapshot->elapsed_ns;
    if (is_first)
        state->first_ns = snapshot->elapsed_ns;
    snapshot->elapsed_ns -= state->first_ns;
    snapshot->disks_chosen = state->disks_chosen;
    beneath_share(&state->beneath, snapshot->beneath);
    return 1;
}

static int next(void *context, struct snapshot *snapshot, struct recording_facts *facts,
                struct error *err)
{
    struct lines_state *state = context;
    struct input_line line;
    int status;
    /* It reads on after the end mark, because gzip checks its data only at the very end. */
    while ((status = next_line(state, &line, err)) > 0) {
        if (state->saw_end)
            return error_set(err, ERR_INPUT,
                             "line %" PRIu64
                             " follows the end; keep each recording in a file of its own",
                             state->line_number);
        beneath_share(&snapshot->beneath, state->beneath);
        struct error problem;
        status = snapshot_line_parse(line.text, line.length, &state->columns, snapshot, &problem);
        if (status > 0)
            return accept_snapshot(state, snapshot, facts->snapshots == 0, err);
        if (status < 0 && line.ending)
            return error_set(err, ERR_INPUT, "line %" PRIu64 " is damaged: %s", state->line_number,
                             problem.message);
        state->saw_end = status == 0;
    }
    facts->ending = state->saw_end && !state->input->cut_short ? ENDING_WHOLE : ENDING_MISSING;
    return status;
}

static void release(void *context)
{
    struct lines_state *state = context;
    json_decref(state->beneath);
}

const struct recording_decoder decoder_lines = {sizeof(struct lines_state), start, next, release};
