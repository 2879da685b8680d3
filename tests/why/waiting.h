/* What the programs that wait, or that call the kernel, have in common. */
#ifndef MB_TESTS_WHY_WAITING_H
#define MB_TESTS_WHY_WAITING_H

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define INLINED static inline __attribute__((always_inline, unused))
#define APART static __attribute__((noinline, unused))

INLINED double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Each program runs for 0.6 s, or for as many seconds as WHY_SECONDS says. */
static double end_s;
__attribute__((constructor)) static void set_end(void)
{
    const char *seconds = getenv("WHY_SECONDS");
    end_s = now_s() + (seconds ? strtod(seconds, NULL) : 0.6);
}

INLINED bool has_time(void)
{
    return now_s() < end_s;
}

/* Arithmetic for about so many microseconds. It is a macro, so that the time is the caller's own.
 */
#define WORK(us)                                                                                   \
    for (uint64_t step = 0, x = 1; step < (us)*UINT64_C(400); step++) {                            \
        x = (x ^ x >> 29) * 0x9e3779b97f4a7c15 + step;                                             \
        __asm__ volatile("" : "+r"(x));                                                            \
    }

INLINED void must(bool holds)
{
    if (!holds)
        abort();
}

INLINED pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    must(pthread_create(&thread, NULL, function, NULL) == 0);
    return thread;
}

INLINED void run_threads(void *(*function)(void *), int count)
{
    pthread_t threads[64];
    for (int i = 0; i < count; i++)
        threads[i] = start(function);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* A new file in the current folder, which has no name and so leaves nothing behind. */
INLINED int scratch_file(int flags)
{
    char name[] = "why-XXXXXX";
    int fd = mkostemp(name, flags);
    must(fd >= 0 && unlink(name) == 0);
    return fd;
}

#endif
