/* The names of Linux's own functions, and what a stack of them says that a thread is doing. */
#ifndef MB_PROFILE_KERNEL_SYMBOLS_H
#define MB_PROFILE_KERNEL_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct kernel_symbols {
    char *text;
    struct kernel_symbol *items;
    size_t count; /* 0 where kernel.kptr_restrict hides the addresses */
};

/* `path` is /proc/kallsyms, or a file like it. */
void kernel_symbols_load(struct kernel_symbols *symbols, const char *path);
void kernel_symbols_free(struct kernel_symbols *symbols);
/* NULL when it is unknown. The name lives as long as the symbols do. */
const char *kernel_symbols_name(const struct kernel_symbols *symbols, uint64_t address);

struct kernel_work {
    const char *call; /* the system call, such as "read", or NULL */
    bool in_call;     /* also on the way into and out of one, where it has no name */
    bool fault, interrupt, storage;
};
/* Takes in one function of a stack. Start with all zeros, and go from the innermost outwards. */
void kernel_work_add(struct kernel_work *work, const char *function);

#endif
