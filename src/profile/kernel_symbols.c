#include "profile/kernel_symbols.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

struct kernel_symbol {
    uint64_t address;
    const char *name;
};

static int by_address(const void *a, const void *b)
{
    const struct kernel_symbol *x = a, *y = b;
    if (x->address != y->address)
        return x->address < y->address ? -1 : 1;
    return (x->name > y->name) - (x->name < y->name);
}

void kernel_symbols_load(struct kernel_symbols *symbols, const char *path)
{
    struct error ignored;
    *symbols = (struct kernel_symbols){0};
    if (file_read(path, 256 * MIB, &symbols->text, NULL, &ignored) < 0) {
        symbols->text = NULL;
        return;
    }
    bool sorted = true;
    uint64_t last = 0;
    /* Lines are ADDRESS TYPE NAME, and then a tab and the module if there is one. */
    for (char *rest = symbols->text, *line; (line = strsep(&rest, "\n"));) {
        uint64_t address = strtoull(line, &line, 16);
        if (!address || strlen(line) < 4 || !strchr("tTwW", line[1]) ||
            text_starts_with(line + 3, "__pfx_"))
            continue;
        line[3 + strcspn(line + 3, "\t")] = '\0';
        APPEND(symbols->items, symbols->count, (struct kernel_symbol){address, line + 3});
        sorted &= address >= last;
        last = address;
    }
    if (!sorted)
        qsort(symbols->items, symbols->count, sizeof(*symbols->items), by_address);
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
    free(symbols->text);
    free(symbols->items);
    *symbols = (struct kernel_symbols){0};
}

const char *kernel_symbols_name(const struct kernel_symbols *symbols, uint64_t address)
{
    size_t low = 0, high = symbols->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols->items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    /* No function is this long: the address is in code that kallsyms does not list. */
    return low && address - symbols->items[low - 1].address < MIB ? symbols->items[low - 1].name
                                                                  : NULL;
}

/* What follows the prefix of the list that the name starts with, or NULL. */
static const char *after_any(const char *name, const char *const prefixes[])
{
    for (; *prefixes; prefixes++)
        if (text_starts_with(name, *prefixes))
            return name + strlen(*prefixes);
    return NULL;
}

void kernel_work_add(struct kernel_work *work, const char *function)
{
    static const char *const calls[] = {"__x64_sys_", "__arm64_sys_", "__ia32_sys_",
                                        "__do_sys_",  "__se_sys_",    NULL};
    static const char *const entries[] = {"entry_SYSCALL", "do_syscall_64", "el0_svc", NULL};
    static const char *const faults[] = {"asm_exc_page_fault",
                                         "exc_page_fault",
                                         "do_page_fault",
                                         "handle_mm_fault",
                                         "do_mem_abort",
                                         "el0_da",
                                         "el0_ia",
                                         "page_fault",
                                         NULL};
    static const char *const interrupts[] = {"asm_sysvec_", "asm_common_interrupt", "el0_interrupt",
                                             "el1_interrupt", NULL};
    static const char *const storage[] = {"submit_bio",   "blk_mq_",   "__blk_flush_plug",
                                          "io_schedule",  "vfs_fsync", "do_fsync",
                                          "iomap_dio_rw", NULL};
    const char *call = after_any(function, calls);
    if (call)
        work->call = call;
    work->in_call |= call || after_any(function, entries);
    work->fault |= after_any(function, faults) != NULL;
    work->interrupt |= after_any(function, interrupts) != NULL;
    work->storage |= after_any(function, storage) != NULL;
}
