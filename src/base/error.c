#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define LARGEST_STACK_BYTES (8 << 20)

static void append(struct error *err, const char *text)
{
    size_t used = strlen(err->message);
    if (snprintf(err->message + used, sizeof err->message - used, ": %s", text) < 0)
        err->message[used] = '\0';
}

/* Through a copy, because an argument may be the message that is being replaced. */
__attribute__((format(printf, 2, 0))) static void replace(struct error *err, const char *format,
                                                          va_list args)
{
    char message[sizeof err->message];
    vsnprintf(message, sizeof message, format, args);
    memcpy(err->message, message, strlen(message) + 1);
}

void error_record(struct error *err, enum error_kind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    replace(err, format, args);
    va_end(args);
    err->kind = kind;
}

static void name_limit(struct error *err, int resource, char option, rlim_t unit)
{
    struct rlimit limit;
    size_t used = strlen(err->message);
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        snprintf(err->message + used, sizeof err->message - used,
                 "; raise ulimit -%c, which is %llu", option,
                 (unsigned long long)(limit.rlim_cur / unit));
}

int error_of_thread_start(int cause)
{
    void *room = mmap(NULL, LARGEST_STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return ENOMEM;
    munmap(room, LARGEST_STACK_BYTES);
    return cause;
}

void error_record_errno(struct error *err, enum error_kind kind, const char *format, ...)
{
    int cause = errno;
    char buffer[128];
    va_list args;
    va_start(args, format);
    replace(err, format, args);
    va_end(args);
    append(err, strerror_r(cause, buffer, sizeof buffer));
    if (cause == EMFILE)
        name_limit(err, RLIMIT_NOFILE, 'n', 1);
    else if (cause == ENOMEM)
        name_limit(err, RLIMIT_AS, 'v', 1024);
    bool ran_out =
        cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == ENOSPC || cause == EDQUOT;
    err->kind = ran_out ? ERR_MACHINE : kind;
    errno = cause;
}

void error_record_prefix(struct error *err, const char *format, ...)
{
    struct error cause = *err;
    va_list args;
    va_start(args, format);
    replace(err, format, args);
    va_end(args);
    append(err, cause.message);
}
