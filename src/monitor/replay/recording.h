/* Reads a recording, mb's or PerfMonger's, gzipped or not, an interval at a time. */
#ifndef MB_MONITOR_REPLAY_RECORDING_H
#define MB_MONITOR_REPLAY_RECORDING_H

#include "base/input.h"
#include "monitor/usage.h"

/* mb-recording(5) describes the format. */
#define RECORDING_FORMAT "mb-recording"
#define RECORDING_VERSION 1
/* The size limit of a line, or of one message of a PerfMonger file. */
#define RECORDING_LINE_LIMIT (32 * MIB)

enum recording_ending {
    ENDING_WHOLE,
    ENDING_MISSING, /* mb's recorder was killed, ran out of room, or is still at work */
    ENDING_TORN,    /* a PerfMonger file stops inside a record */
};

struct recording_facts {
    char *hostname;  /* may be NULL */
    json_t *machine; /* as in a result; NULL in PerfMonger's files */
    uint64_t snapshots;
    int64_t first_unix_ns;
    enum recording_ending ending; /* known once the end is reached */
};

struct recording;

/* The path "-" is standard input. Errors name the file. */
int recording_open(const char *path, struct recording **recording, struct error *err);
/* The same from an open input, which it takes over. */
int recording_start(struct input input, const char *name, struct recording **recording,
                    struct error *err);
/* Gives 1 and an interval that is valid until the next call, 0 at the end, or -1. */
int recording_next(struct recording *recording, const struct usage **interval, struct error *err);
const struct recording_facts *recording_facts(const struct recording *recording);
void recording_close(struct recording *recording);

#endif
