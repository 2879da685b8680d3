/* The decoders of the two formats of recording, and their parts. Errors do not name the file. */
#ifndef MB_MONITOR_REPLAY_DECODER_H
#define MB_MONITOR_REPLAY_DECODER_H

#include "monitor/replay/gob.h"
#include "monitor/replay/recording.h"

struct recording_decoder {
    size_t state_bytes; /* zeroed before `start`, and released even if that fails */
    int (*start)(void *state, struct input *input, struct recording_facts *facts,
                 struct error *err);
    /* Fills a cleared snapshot. Gives 1, or 0 at the end, having set facts->ending. */
    int (*next)(void *state, struct snapshot *snapshot, struct recording_facts *facts,
                struct error *err);
    void (*release)(void *state);
};

extern const struct recording_decoder decoder_lines; /* mb's own */
extern const struct recording_decoder decoder_pgr;   /* PerfMonger's */

/* The StatRecords of a PerfMonger file. Zero it, and set `gob`. */
struct pgr_records {
    struct gob *gob;
    /* Which of our fields each of a row type's fields is, matched by name once. */
    struct pgr_row_type {
        int type;
        int field[GOB_FIELD_LIMIT];
        bool has[SUBSYSTEM_FIELD_LIMIT];
    } row_types[SUBSYSTEM_COUNT];
};

/* Sets the rows and unix_ns. Problems are left in the gob. */
void pgr_record_read(struct pgr_records *records, int type, struct snapshot *snapshot);

#define LINE_COLUMN_LIMIT 256

/* Where the columns of a recording's rows go, from the names in its header. */
struct line_columns {
    size_t count[SUBSYSTEM_COUNT];
    int field[SUBSYSTEM_COUNT][LINE_COLUMN_LIMIT]; /* -1 for one that this version does not know */
};

/* Gives 1 for a snapshot, 0 for the line that marks the end, or -1. Sets `beneath` only if the
 * line has it. The line has a NUL after it. */
int snapshot_line_parse(const char *line, size_t length, const struct line_columns *columns,
                        struct snapshot *snapshot, struct error *err);

#endif
