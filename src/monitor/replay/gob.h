/* A reader of Go's encoding/gob, as far as PerfMonger uses it: a stream of messages, each of which
 * defines a type or holds a value. A value is read by walking its type.
 *
 * The first problem sticks: every later read gives zero or nothing, so callers check once. */
#ifndef MB_MONITOR_REPLAY_GOB_H
#define MB_MONITOR_REPLAY_GOB_H

#include <stdint.h>

#include "base/input.h"

#define GOB_TYPE_LIMIT 1024
#define GOB_FIELD_LIMIT 256
#define GOB_NAME_BYTES 64

struct gob_field {
    char name[GOB_NAME_BYTES];
    int type;
};

struct gob_type {
    enum {
        GOB_UNDEFINED,
        GOB_LIST,
        GOB_STRUCT,
        GOB_MAP,
        GOB_OPAQUE
    } kind;
    char name[GOB_NAME_BYTES];
    int key, element;
    struct gob_field *fields;
    size_t field_count;
};

/* Zero it, and set `input`. */
struct gob {
    struct input *input;
    struct gob_type types[GOB_TYPE_LIMIT];
    const unsigned char *at, *end; /* the rest of the message */
    uint64_t offset;               /* of the message, in the unpacked stream */
    size_t message_bytes;
    const char *problem;
    bool torn; /* the stream ended inside a message */
};

/* Moves to the next value, learning the types before it. Gives 1, 0 at the end, or -1. */
int gob_next_value(struct gob *gob, int *type, struct error *err);
/* After a value: fails if there was a problem, or if bytes are left over. */
int gob_check(struct gob *gob, struct error *err);
void gob_complain(struct gob *gob, const char *problem);
void gob_free(struct gob *gob);

/* Steps through the fields that a struct has on the wire, which are those that are not zero.
 * *index starts at -1. The caller reads or skips each. NULL past the last. */
const struct gob_field *gob_next_field(struct gob *gob, int type, int *index);
/* How many items a slice, array or map has. Its `key` and `element` give their types. */
size_t gob_count(struct gob *gob, int type);
int64_t gob_integer(struct gob *gob, int type);
/* A string, or a value that encodes itself. It points into the message. */
const unsigned char *gob_bytes(struct gob *gob, int type, size_t *length);
/* A string with a NUL after it; one that does not fit is a problem. */
void gob_text(struct gob *gob, int type, char *text, size_t size);
void gob_skip(struct gob *gob, int type);

#endif
