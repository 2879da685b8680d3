/* The "stacks" and "frames" of a profile, checked once so that views can trust them. */
#ifndef MB_RESULT_STACKS_H
#define MB_RESULT_STACKS_H

#include "result/result.h"
#include "result/string_table.h"

/* The strings belong to the result. Only the module and the file can be empty. */
struct stack_frame {
    const char *function, *module, *file;
    uint64_t line;
    bool inlined;
};

struct timed_stack {
    const char *thread, *cause;
    uint64_t ns;
    const struct stack_frame **frames; /* the outermost first */
    size_t depth;                      /* at least 1 */
};

struct stacks {
    struct timed_stack *items;
    struct stack_frame *frames;
    size_t count, frame_count;
    uint64_t total_ns;
};

bool result_has_stacks(const struct result *result);
/* A missing name or frame becomes "[unknown]". A stack without a plausible time is left out. */
struct stacks stacks_read(const struct result *result);
void stacks_free(struct stacks *stacks);

#endif
