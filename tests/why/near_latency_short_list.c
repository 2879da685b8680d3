// expect: compute follow
// Follows a list that fits in the first cache. Its load draws nearly all samples all the same.
#include "memory.h"

struct node {
    struct node *next;
    char payload[56];
};

APART struct node *follow(struct node *node)
{
    for (int i = 0; i < 20000; i++)
        node = node->next;
    return node;
}

int main(void)
{
    size_t count = 256;
    struct node *nodes = filled(count * sizeof(*nodes), 0), *node = nodes;
    for (size_t i = 0; i < count; i++)
        nodes[i].next = &nodes[(i * 1664525 + 1013904223) % count];
    for (begin_work(); has_time();)
        node = follow(node);
    KEEP(node);
}
