/* Writes "functions", "frames" and "stacks". The profile's stacks are of instructions; those of the
 * result are of source lines, with inlined functions as frames of their own. */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"
#include "profile/diagnosis.h"

#define MOST_FUNCTIONS 200
#define MOST_STACKS 20000

static const char kernel_module[] = "[kernel]";

struct frame {
    const char *function, *module, *file;
    unsigned line;
    bool inlined;
    size_t position; /* in the result's "frames", plus one; 0 until a stack uses it */
};

struct function {
    const char *name, *module;
    double self_ns, total_ns, cpu_ns;
    const struct charge *last; /* so that recursion counts once */
};

struct stack {
    uint32_t node;
    enum cause cause;
    double ns;
};

struct writer {
    struct profile *profile;
    const struct charges *charges;
    struct call_tree lines; /* the values of its user nodes are indexes into `frames` */
    uint32_t *line_nodes, *function_ids; /* for each node of the profile's tree */

    struct frame *frames;
    struct function *functions;
    struct stack *stacks;
    size_t frame_count, function_count, stack_count;
    struct id_map frame_map, function_map, stack_map;
};

/* Equal names have equal pointers, so a hash of the pointers stands for the names. */
static uint64_t key_of_names(const char *function, const char *module)
{
    return mix64(mix64((uintptr_t)function) + (uintptr_t)module);
}

static uint32_t add_frame(struct writer *w, uint32_t parent, struct frame frame)
{
    uint64_t key = mix64(key_of_names(frame.function, frame.module) + (uintptr_t)frame.file) +
                   2 * frame.line + frame.inlined;
    uint32_t id = id_map_find(&w->frame_map, key);
    if (id >= w->frame_count) {
        id_map_set(&w->frame_map, key, id = (uint32_t)w->frame_count);
        APPEND(w->frames, w->frame_count, frame);
    }
    return call_tree_child(&w->lines, parent, NODE_USER, id);
}

static uint32_t add_function(struct writer *w, const char *name, const char *module)
{
    uint32_t id = id_map_find(&w->function_map, key_of_names(name, module));
    if (id >= w->function_count) {
        id_map_set(&w->function_map, key_of_names(name, module), id = (uint32_t)w->function_count);
        APPEND(w->functions, w->function_count, (struct function){name, module});
    }
    return id;
}

/* A node's parent comes before it, so one pass is enough. */
static void name_nodes(struct writer *w)
{
    const struct call_tree *tree = &w->profile->tree;
    for (size_t i = 0; i < tree->count; i++) {
        struct call_node node = tree->nodes[i];
        if (node.kind == NODE_THREAD) {
            w->line_nodes[i] = call_tree_child(&w->lines, ID_NONE, NODE_THREAD, node.value);
            w->function_ids[i] = ID_NONE;
        } else if (node.kind == NODE_KERNEL) {
            const char *name = tree->names.items[node.value];
            w->line_nodes[i] =
                add_frame(w, w->line_nodes[node.parent], (struct frame){name, kernel_module});
            w->function_ids[i] = add_function(w, name, kernel_module);
        } else {
            const struct location *at = symbols_locate(w->profile->symbols, node.value);
            const struct source_frame *outermost = &at->frames[at->frame_count - 1];
            w->line_nodes[i] = w->line_nodes[node.parent];
            for (size_t j = at->frame_count; j-- > 0;)
                w->line_nodes[i] =
                    add_frame(w, w->line_nodes[i],
                              (struct frame){at->frames[j].function, at->module, at->frames[j].file,
                                             at->frames[j].line, &at->frames[j] != outermost});
            w->function_ids[i] = add_function(w, outermost->function, at->module);
        }
    }
}

static void add_to_stack(struct writer *w, uint32_t node, enum cause cause, double ns)
{
    uint64_t key = (uint64_t)node * CAUSE_COUNT + cause;
    uint32_t id = id_map_find(&w->stack_map, key);
    if (id >= w->stack_count) {
        id_map_set(&w->stack_map, key, id = (uint32_t)w->stack_count);
        APPEND(w->stacks, w->stack_count, (struct stack){node, cause});
    }
    w->stacks[id].ns += ns;
}

static void add_charge(struct writer *w, const struct charge *charge)
{
    uint32_t leaf = charge->tally->place.node;
    add_to_stack(w, w->line_nodes[leaf], charge->cause, charge->ns);
    for (uint32_t node = leaf; w->function_ids[node] != ID_NONE;
         node = w->profile->tree.nodes[node].parent) {
        struct function *function = &w->functions[w->function_ids[node]];
        function->total_ns += function->last == charge ? 0 : charge->ns;
        function->last = charge;
        function->self_ns += node == leaf ? charge->ns : 0;
        function->cpu_ns += node == leaf && charge->on_cpu ? charge->ns : 0;
    }
}

static int by_self_time(const void *a, const void *b)
{
    const struct function *x = a, *y = b;
    if (x->self_ns != y->self_ns)
        return x->self_ns < y->self_ns ? 1 : -1;
    return (x->total_ns < y->total_ns) - (x->total_ns > y->total_ns);
}

static json_t *functions_to_json(struct writer *w)
{
    static const char method[] = "samples";
    json_t *list = json_array();
    double all_ns = w->charges->accounted_ns;
    if (w->function_count)
        qsort(w->functions, w->function_count, sizeof(*w->functions), by_self_time);
    for (size_t i = 0; i < w->function_count; i++) {
        const struct function *function = &w->functions[i];
        if (function->total_ns <= (i < MOST_FUNCTIONS ? 0 : all_ns / 100))
            continue;
        json_t *json = json_object();
        fields_set_text(json, "name", function->name);
        fields_set_text(json, "module", function->module);
        fields_set(json, "self", diagnosis_share(function->self_ns, all_ns, method));
        fields_set(json, "total", diagnosis_share(function->total_ns, all_ns, method));
        fields_set(json, "cpu",
                   diagnosis_share(function->cpu_ns, fmax(w->charges->cpu_ns, 1), method));
        json_array_append_new(list, json);
    }
    return list;
}

static int by_stack_time(const void *a, const void *b)
{
    double x = ((const struct stack *)a)->ns, y = ((const struct stack *)b)->ns;
    return (x < y) - (x > y);
}

/* The smallest stacks keep only their thread, their cause and their innermost frame's function. */
static void fold_smallest_stacks(struct writer *w)
{
    struct stack *all = w->stacks;
    size_t count = w->stack_count;
    qsort(all, count, sizeof(*all), by_stack_time);
    w->stacks = NULL;
    w->stack_count = 0;
    id_map_free(&w->stack_map);
    for (size_t i = 0; i < count; i++) {
        uint32_t node = all[i].node, root = node;
        while (i >= MOST_STACKS && w->lines.nodes[root].parent != ID_NONE)
            root = w->lines.nodes[root].parent;
        if (root != node) {
            struct frame leaf = w->frames[w->lines.nodes[node].value];
            node = add_frame(w, root, (struct frame){"[rare stacks]", "[unknown]"});
            node = add_frame(w, node, (struct frame){leaf.function, leaf.module, leaf.file});
        }
        add_to_stack(w, node, all[i].cause, all[i].ns);
    }
    free(all);
}

static json_t *frame_to_json(const struct frame *frame)
{
    json_t *json = json_object();
    fields_set_text(json, "function", frame->function);
    fields_set_text(json, "module", frame->module);
    if (frame->file)
        fields_set_text(json, "file", frame->file);
    if (frame->line)
        fields_set_count(json, "line", frame->line);
    if (frame->inlined)
        fields_set_bool(json, "inlined", true);
    return json;
}

static json_t *stack_to_json(struct writer *w, const struct stack *stack, json_t *frames)
{
    json_t *json = json_object(), *path = json_array();
    const struct call_node *node = &w->lines.nodes[stack->node];
    for (; node->kind != NODE_THREAD; node = &w->lines.nodes[node->parent]) {
        struct frame *frame = &w->frames[node->value];
        if (!frame->position) {
            json_array_append_new(frames, frame_to_json(frame));
            frame->position = json_array_size(frames);
        }
        json_array_insert_new(path, 0, json_integer((json_int_t)frame->position - 1));
    }
    fields_set_text(json, "thread", w->profile->tree.names.items[node->value]);
    fields_set_text(json, "cause", cause_words[stack->cause].code);
    fields_set_count(json, "time_ns", (uint64_t)llround(stack->ns));
    fields_set(json, "frames", path);
    return json;
}

void diagnosis_write_stacks(struct profile *profile, const struct charges *charges,
                            struct result *result)
{
    struct writer w = {profile, charges};
    json_t *frames = json_array(), *stacks = json_array();
    w.line_nodes = alloc_zeroed(profile->tree.count + 1, sizeof(*w.line_nodes));
    w.function_ids = alloc_zeroed(profile->tree.count + 1, sizeof(*w.function_ids));
    name_nodes(&w);
    for (size_t i = 0; i < charges->count; i++)
        if (charges->items[i].cause != CAUSE_IDLE)
            add_charge(&w, &charges->items[i]);
    if (w.stack_count)
        fold_smallest_stacks(&w);
    for (size_t i = 0; i < w.stack_count; i++)
        if (w.stacks[i].ns >= 1)
            json_array_append_new(stacks, stack_to_json(&w, &w.stacks[i], frames));
    fields_set(result->extra, "functions", functions_to_json(&w));
    fields_set(result->extra, "frames", frames);
    fields_set(result->extra, "stacks", stacks);
    call_tree_free(&w.lines);
    id_map_free(&w.frame_map);
    id_map_free(&w.function_map);
    id_map_free(&w.stack_map);
    free(w.line_nodes);
    free(w.function_ids);
    free(w.frames);
    free(w.functions);
    free(w.stacks);
}
