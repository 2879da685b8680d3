/* The inside of struct symbols, for the unwinder and for the judge of hot code. */
#ifndef MB_PROFILE_CODE_LOCATIONS_H
#define MB_PROFILE_CODE_LOCATIONS_H

#include "profile/code/decode.h"
#include "profile/code/spaces.h"

enum {
    SAVED_REGISTERS_MAX = 12
};

/* How to get from a function's frame to its caller's, at one instruction. */
struct unwind_rule {
    enum {
        UNWIND_UNREAD,
        UNWIND_ABSENT,
        UNWIND_OUTERMOST,
        UNWIND_OFFSETS,
        UNWIND_EXPRESSIONS, /* rare: it is looked up again each time */
    } kind;
    /* The canonical frame address is a register plus an offset, and registers are saved around it.
     */
    unsigned frame_register;
    int32_t frame_offset;
    int16_t saved_at[SAVED_REGISTERS_MAX];
};

struct code_location {
    struct code_module *module;
    uint64_t address;
    struct unwind_rule rule;
    struct location *source; /* NULL until it is asked for */
    uint32_t named_in_epoch; /* a JIT may write its names only as it exits */
};

struct symbols {
    struct string_table strings;
    struct spaces spaces;
    struct decoder decoder;
    struct code_location *locations;
    size_t location_count;
    struct id_map location_index;
    uint32_t epoch;
    const char **notes;
    size_t note_count;
};

/* It may move `locations`. */
location_id symbols_intern(struct symbols *symbols, struct code_module *module, uint64_t address);

#endif
