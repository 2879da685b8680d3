/* Where a thread is: the code that each process has mapped over time, its stacks, and the functions
 * and lines in them. Events must come in the order of their times, and all calls from one thread.
 */
#ifndef MB_PROFILE_SYMBOLS_H
#define MB_PROFILE_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "profile/registers.h"

struct symbols;

/* Loads libdw and the decoder. NULL, with the error set, where they are not installed. */
struct symbols *symbols_open(struct error *err);
void symbols_close(struct symbols *symbols);

/* An executable mapping, as PERF_RECORD_MMAP2 gives it. It replaces whatever was at its addresses.
 */
struct code_mapping {
    uint64_t start, length, offset;
    uint64_t inode;   /* 0 when unknown */
    const char *path; /* as the process sees it, or "[vdso]", "//anon" and so on */
};
/* Opens the file at once, since a short-lived process and its mount namespace will soon be gone. */
void symbols_map(struct symbols *symbols, pid_t pid, const struct code_mapping *mapping);
/* Reads the mappings of a process that is already running from /proc. */
void symbols_attach(struct symbols *symbols, pid_t pid);
/* These take processes, not threads. */
void symbols_fork(struct symbols *symbols, pid_t parent, pid_t child);
void symbols_exec(struct symbols *symbols, pid_t pid);
void symbols_exit(struct symbols *symbols, pid_t pid);

/* One instruction of one file, numbered from 0 up. It is the same in every process that maps the
 * file, and stays valid after they have gone. */
typedef uint32_t location_id;

enum {
    STACK_MAX_FRAMES = 128
};
struct call_stack {
    location_id frames[STACK_MAX_FRAMES]; /* the innermost first */
    size_t count;                         /* at least 1 */
    bool complete;                        /* it reaches the thread's first function */
};
/* `copy` holds `copy_bytes` of the thread's stack, from its stack pointer up. It may be empty. */
void symbols_unwind(struct symbols *symbols, pid_t pid, const struct registers *registers,
                    const void *copy, size_t copy_bytes, struct call_stack *stack);

/* A function at a location. The strings live until symbols_close, and equal strings have equal
 * pointers. They are valid UTF-8, but may hold any character. */
struct source_frame {
    const char *function; /* demangled, without parameters; "gzip+0x4a20" where it has no name */
    const char *file;     /* NULL when unknown */
    unsigned line;        /* 0 when unknown */
    bool named;           /* false for such a stand-in */
    bool own; /* the program's own code or a library of its choice, not libc or a language's runtime
               */
};
struct location {
    const char *module; /* the file's path, "[vdso]", "[jit]" or "[unknown]" */
    uint64_t address;   /* as the file's own symbols count it */
    /* The innermost inlined function first. The last is the one with the symbol, which perf names.
     */
    const struct source_frame *frames;
    size_t frame_count; /* at least 1 */
};
/* The first call for a location reads debug information, and can take a while; later ones cost
 * nothing. Call it while the program runs for a prompt verdict. The pointer stays valid. */
const struct location *symbols_locate(struct symbols *symbols, location_id id);
size_t symbols_location_count(const struct symbols *symbols);

/* The innermost frame of a stack in the program's own code, or else the innermost of all.
 * `location` may be NULL. */
const struct source_frame *symbols_own_frame(struct symbols *symbols, const location_id *frames,
                                             size_t count, const struct location **location);

/* Is the instruction before a stack's first frame a system call? It costs a system call to ask. */
bool symbols_follows_system_call(struct symbols *symbols, location_id id);

/* What kept a file that had samples from giving names or stacks: whole sentences, each with its
 * fix. Ask after locating. */
const char *const *symbols_notes(struct symbols *symbols, size_t *count);

#endif
