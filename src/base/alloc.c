#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void (*exhaustion_handler)(void);

void alloc_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

static void *checked(void *memory)
{
    if (memory)
        return memory;
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

void *alloc_zeroed(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *alloc_isolated(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, FALSE_SHARING_BYTES, &bytes))
        return checked(NULL);
    bytes -= bytes % FALSE_SHARING_BYTES;
    return memset(checked(aligned_alloc(FALSE_SHARING_BYTES, bytes)), 0, bytes);
}

void *alloc_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size));
}

void *alloc_grow(void *items, size_t count, size_t size)
{
    /* The capacity is not stored: it is the power of two at or above the count. */
    if (count & (count - 1))
        return items;
    return alloc_resize(items, count ? 2 * count : 1, size);
}

char *alloc_string(const char *text)
{
    return text ? checked(strdup(text)) : NULL;
}

char *alloc_vprintf(const char *format, va_list args)
{
    char *text;
    return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *alloc_printf(const char *format, ...)
{
    return ALLOC_FORMATTED(format);
}

void alloc_append(char **text, const char *separator, const char *format, ...)
{
    char *piece = ALLOC_FORMATTED(format), *before = *text;
    *text = alloc_printf("%s%s%s", before ? before : "", before && *before ? separator : "", piece);
    free(before);
    free(piece);
}
