#include "profile/call_tree.h"

#include <stdlib.h>

#include "base/alloc.h"

uint32_t call_tree_name(struct call_tree *tree, const char *text)
{
    return (uint32_t)string_table_add(&tree->names, text);
}

static uint64_t key_of(uint32_t parent, enum node_kind kind, uint32_t value)
{
    return (uint64_t)parent << 32 | (uint64_t)kind << 30 | value;
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, enum node_kind kind,
                         uint32_t value)
{
    uint32_t node = id_map_find(&tree->children, key_of(parent, kind, value));
    if (node != ID_NONE)
        return node;
    id_map_set(&tree->children, key_of(parent, kind, value), (uint32_t)tree->count);
    APPEND(tree->nodes, tree->count, (struct call_node){parent, kind, value});
    return (uint32_t)tree->count - 1;
}

bool call_tree_is_full(const struct call_tree *tree)
{
    return tree->count >= CALL_TREE_MOST_NODES;
}

uint32_t call_tree_add(struct call_tree *tree, uint32_t root, const struct call_stack *stack)
{
    uint32_t node = root;
    if (!call_tree_is_full(tree)) {
        for (size_t i = stack->count; i-- > 0;)
            node = call_tree_child(tree, node, NODE_USER, stack->frames[i]);
        return node;
    }
    for (size_t i = stack->count; i-- > 0 && node != ID_NONE;)
        node = id_map_find(&tree->children, key_of(node, NODE_USER, stack->frames[i]));
    if (node != ID_NONE)
        return node;
    /* Pairs of a caller and an instruction are bounded by the size of the program. */
    tree->cut = true;
    node = stack->count > 1 ? call_tree_child(tree, root, NODE_USER, stack->frames[1]) : root;
    return call_tree_child(tree, node, NODE_USER, stack->frames[0]);
}

void call_tree_user_stack(const struct call_tree *tree, uint32_t node, struct call_stack *stack)
{
    stack->count = 0;
    for (; node != ID_NONE; node = tree->nodes[node].parent)
        if (tree->nodes[node].kind == NODE_USER)
            stack->frames[stack->count++] = tree->nodes[node].value;
}

void call_tree_free(struct call_tree *tree)
{
    string_table_free(&tree->names);
    free(tree->nodes);
    id_map_free(&tree->children);
    *tree = (struct call_tree){0};
}
