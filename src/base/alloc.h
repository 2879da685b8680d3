/* Allocation for bookkeeping: names, tables, results. It never returns NULL, because a process
 * that cannot get a few bytes cannot report either. Memory that grows with a workload or an input
 * file is checked first (machine/limits.h) and comes from machine/region.h or plain malloc. */
#ifndef MB_BASE_ALLOC_H
#define MB_BASE_ALLOC_H

#include <stdarg.h>
#include <stddef.h>

#include "base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define RETURNS_NONNULL __attribute__((returns_nonnull))

/* A cache line on nearly every CPU. Code that must be exact uses the topology's line_bytes. */
#define LINE_BYTES 64
/* Two lines: adjacent-line prefetchers pull pairs, and some Arm cores have 128-byte lines. */
#define FALSE_SHARING_BYTES 128

/* cmd/ installs a handler that prints and exits. Without one, running out aborts. */
void alloc_on_exhaustion(void (*handler)(void));

RETURNS_NONNULL void *alloc_zeroed(size_t count, size_t size);
/* Zeroed, and sharing no cache line with any other allocation. */
RETURNS_NONNULL void *alloc_isolated(size_t count, size_t size);
RETURNS_NONNULL void *alloc_resize(void *memory, size_t count, size_t size);
/* Makes room for item number `count` in an array that has only ever grown through this call. */
RETURNS_NONNULL void *alloc_grow(void *items, size_t count, size_t size);
/* NULL gives NULL. */
char *alloc_string(const char *text);
RETURNS_NONNULL char *alloc_printf(const char *format, ...) PRINTF_LIKE(1);
RETURNS_NONNULL char *alloc_vprintf(const char *format, va_list args)
    __attribute__((format(printf, 1, 0)));
/* Lengthens *text, which may be NULL. The separator goes only between two pieces. */
void alloc_append(char **text, const char *separator, const char *format, ...) PRINTF_LIKE(3);

/* Inside a function that takes (..., format, ...): the text that those arguments make. */
#define ALLOC_FORMATTED(format)                                                                    \
    __extension__({                                                                                \
        va_list rest_;                                                                             \
        va_start(rest_, format);                                                                   \
        char *text_ = alloc_vprintf(format, rest_);                                                \
        va_end(rest_);                                                                             \
        text_;                                                                                     \
    })

/* Appends to a growing array: APPEND(list.items, list.count, item). */
#define APPEND(items, count, ...)                                                                  \
    ((items) = alloc_grow((items), (count), sizeof(__typeof__(*(items)))),                         \
     (items)[(count)] = (__VA_ARGS__), (void)(count)++)

#endif
