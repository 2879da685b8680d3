#include "result/stacks.h"

#include <stdlib.h>

#include "base/alloc.h"

static const char unknown[] = "[unknown]";

bool result_has_stacks(const struct result *result)
{
    return json_is_array(json_object_get(result->extra, "stacks"));
}

static const char *name_in(const json_t *fields, const char *key, const char *fallback)
{
    const char *name = fields_text(fields, key, "");
    return *name ? name : fallback;
}

/* The last frame stands in for any that a stack names and the result lacks. */
static void read_frames(struct stacks *stacks, const json_t *list)
{
    stacks->frame_count = json_array_size(list) + 1;
    stacks->frames = alloc_zeroed(stacks->frame_count, sizeof *stacks->frames);
    for (size_t i = 0; i < stacks->frame_count; i++) {
        const json_t *json = json_array_get(list, i);
        stacks->frames[i] =
            (struct stack_frame){name_in(json, "function", unknown), name_in(json, "module", ""),
                                 name_in(json, "file", ""), fields_count(json, "line", 0),
                                 fields_bool(json, "inlined", false)};
    }
}

static void read_stack(struct stacks *stacks, const json_t *json)
{
    const json_t *path = json_object_get(json, "frames");
    double ns = fields_real(json, "time_ns", 0);
    /* pprof adds up times in a signed 64-bit integer. */
    if (!(ns >= 1 && ns + (double)stacks->total_ns < 0x1p62))
        return;
    struct timed_stack stack = {name_in(json, "thread", unknown), name_in(json, "cause", "unknown"),
                                (uint64_t)ns,
                                .depth = json_array_size(path) ? json_array_size(path) : 1};
    stack.frames = alloc_zeroed(stack.depth, sizeof(void *));
    for (size_t i = 0; i < stack.depth; i++) {
        const json_t *position = json_array_get(path, i);
        uint64_t index = (uint64_t)json_integer_value(position);
        bool is_known = json_is_integer(position) && index < stacks->frame_count;
        stack.frames[i] = &stacks->frames[is_known ? index : stacks->frame_count - 1];
    }
    stacks->total_ns += stack.ns;
    APPEND(stacks->items, stacks->count, stack);
}

struct stacks stacks_read(const struct result *result)
{
    struct stacks stacks = {0};
    const json_t *list = json_object_get(result->extra, "stacks");
    read_frames(&stacks, json_object_get(result->extra, "frames"));
    for (size_t i = 0; i < json_array_size(list); i++)
        read_stack(&stacks, json_array_get(list, i));
    return stacks;
}

void stacks_free(struct stacks *stacks)
{
    for (size_t i = 0; i < stacks->count; i++)
        free(stacks->items[i].frames);
    free(stacks->items);
    free(stacks->frames);
    *stacks = (struct stacks){0};
}
