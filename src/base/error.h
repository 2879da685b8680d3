/* Errors travel up as values; only cmd/ prints them or exits. A function that takes a
 * struct error returns 0, or -1 with the error set. */
#ifndef MB_BASE_ERROR_H
#define MB_BASE_ERROR_H

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Each kind is also the exit code. */
enum error_kind {
    ERR_NONE = 0,
    ERR_CHECK = 1,   /* a regression, or a result that failed its check */
    ERR_INPUT = 2,   /* bad usage or input, or a refusal before the run */
    ERR_MACHINE = 3, /* the machine failed or forbade it */
};

struct error {
    enum error_kind kind;
    char message[2048]; /* the cause, then the fix; no capital, no full stop */
};

void error_record(struct error *err, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);
void error_record_errno(struct error *err, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3);
void error_record_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* pthread_create says EAGAIN both for too many threads and for a stack that does not fit under
 * ulimit -v. This turns the second into ENOMEM. */
int error_of_thread_start(int cause);

static inline int error_failed(void)
{
    return -1;
}

/* Macros, so that the compiler and the analyser see that each gives -1. */
#define error_set(...) (error_record(__VA_ARGS__), error_failed())
/* Appends ": " and the text of errno. Running out of descriptors, memory or space is always an
 * ERR_MACHINE, and the message names the ulimit that is the cause, if one is. */
#define error_errno(...) (error_record_errno(__VA_ARGS__), error_failed())
/* Puts context and ": " before an error that is already set. */
#define error_prefix(...) (error_record_prefix(__VA_ARGS__), error_failed())

#endif
