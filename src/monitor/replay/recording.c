/* Picks the decoder for a file, and turns its snapshots into intervals. */
#include "monitor/replay/recording.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "monitor/replay/decoder.h"

#define SNIFF_BYTES 64

struct recording {
    char *name;
    struct input input;
    const struct recording_decoder *decoder;
    void *state;
    struct recording_facts facts;
    struct snapshot snapshots[2];
    struct usage interval;
};

static int start_decoder(struct recording *recording, struct error *err)
{
    static const char pgr_first_type[] = "\014CommonHeader";
    const struct input_window *head = &recording->input.window;
    if (input_need(&recording->input, SNIFF_BYTES, err) < 0)
        return -1;
    if (head->size == 0)
        return error_set(err, ERR_INPUT, "it is empty; make a recording with mb record");
    bool is_pgr = memmem(head->data, head->size < SNIFF_BYTES ? head->size : SNIFF_BYTES,
                         pgr_first_type, strlen(pgr_first_type));
    recording->decoder = is_pgr ? &decoder_pgr : &decoder_lines;
    recording->state = alloc_zeroed(1, recording->decoder->state_bytes);
    return recording->decoder->start(recording->state, &recording->input, &recording->facts, err);
}

int recording_start(struct input input, const char *name, struct recording **opened,
                    struct error *err)
{
    struct recording *recording = alloc_zeroed(1, sizeof *recording);
    recording->name = alloc_string(name);
    recording->input = input;
    recording->input.may_be_cut = true;
    if (start_decoder(recording, err) < 0) {
        recording_close(recording);
        return error_prefix(err, "%s", name);
    }
    *opened = recording;
    return 0;
}

int recording_open(const char *path, struct recording **opened, struct error *err)
{
    struct input input;
    if (input_open(&input, path, err) < 0)
        return -1;
    return recording_start(input, input_name(path), opened, err);
}

int recording_next(struct recording *recording, const struct usage **interval, struct error *err)
{
    struct recording_facts *facts = &recording->facts;
    for (;;) {
        struct snapshot *now = &recording->snapshots[facts->snapshots % 2];
        const struct snapshot *before = &recording->snapshots[(facts->snapshots + 1) % 2];
        snapshot_clear(now);
        int status = recording->decoder->next(recording->state, now, facts, err);
        if (status <= 0)
            return status < 0 ? error_prefix(err, "%s", recording->name) : 0;
        if (facts->snapshots++ == 0) {
            facts->first_unix_ns = now->unix_ns;
            continue;
        }
        usage_between(&recording->interval, before, now);
        if (recording->interval.seconds > 0) {
            *interval = &recording->interval;
            return 1;
        }
    }
}

const struct recording_facts *recording_facts(const struct recording *recording)
{
    return &recording->facts;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    if (recording->decoder)
        recording->decoder->release(recording->state);
    free(recording->state);
    input_close(&recording->input);
    snapshot_free(&recording->snapshots[0]);
    snapshot_free(&recording->snapshots[1]);
    usage_free(&recording->interval);
    free(recording->facts.hostname);
    json_decref(recording->facts.machine);
    free(recording->name);
    free(recording);
}
