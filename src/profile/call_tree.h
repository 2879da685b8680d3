/* Every distinct stack, kept once, as a path from a thread's name down to the innermost frame. */
#ifndef MB_PROFILE_CALL_TREE_H
#define MB_PROFILE_CALL_TREE_H

#include <stdbool.h>

#include "profile/id_map.h"
#include "profile/symbols.h"
#include "result/string_table.h"

#define CALL_TREE_MOST_NODES 1000000

enum node_kind {
    NODE_THREAD, /* a root; the value is a name */
    NODE_USER,   /* the value is a location_id */
    NODE_KERNEL, /* the value is a name */
};

struct call_node {
    uint32_t parent; /* ID_NONE in a root */
    uint32_t kind : 2, value : 30;
};

/* All zeros is empty. */
struct call_tree {
    struct call_node *nodes;
    size_t count;
    struct id_map children;
    bool cut; /* it became full, and later stacks lost their outer frames */
    struct string_table names;
};

/* The index in `names` of a copy of this text. */
uint32_t call_tree_name(struct call_tree *tree, const char *text);
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, enum node_kind kind,
                         uint32_t value);
/* The node of the stack's innermost frame. */
uint32_t call_tree_add(struct call_tree *tree, uint32_t root, const struct call_stack *stack);
bool call_tree_is_full(const struct call_tree *tree);
/* The user frames above a node and its own, the innermost first. Their count may be 0. */
void call_tree_user_stack(const struct call_tree *tree, uint32_t node, struct call_stack *stack);
void call_tree_free(struct call_tree *tree);

#endif
