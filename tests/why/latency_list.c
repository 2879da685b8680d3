// expect: memory_latency follow
// Follows a long list. The load overwrites its own address.
#include "memory.h"

struct node {
    struct node *next;
    char payload[248];
};

APART struct node *follow(struct node *node)
{
    for (int i = 0; i < 20000; i++)
        node = node->next;
    return node;
}

int main(void)
{
    size_t count = LARGE / sizeof(struct node);
    struct node *nodes = filled(count * sizeof(*nodes), 0), *node = nodes;
    for (size_t i = 0; i < count; i++)
        nodes[i].next = &nodes[(i * 1664525 + 1013904223) % count];
    for (begin_work(); has_time();)
        node = follow(node);
    KEEP(node);
}
