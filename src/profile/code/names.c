#include "profile/code/names.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<libiberty/demangle.h>)
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "base/alloc.h"

enum {
    /* Back references let a short symbol stand for gigabytes of text. */
    NAME_MAX_BYTES = 1024
};

struct name_buffer {
    char text[NAME_MAX_BYTES];
    size_t length;
};

static void append(const char *piece, size_t length, void *context)
{
    struct name_buffer *name = context;
    size_t room = sizeof(name->text) - 1 - name->length;
    length = length < room ? length : room;
    memcpy(name->text + name->length, piece, length);
    name->length += length;
    name->text[name->length] = '\0';
}

char *name_readable(const char *symbol)
{
    static const char *const suffixes[] = {"@",     ".isra.",     ".constprop.", ".part.",
                                           ".cold", ".lto_priv.", ".llvm.",      ".localalias"};
    char *plain = alloc_string(symbol);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(plain, suffixes[i]);
        /* Go's main.coldStart is no clone. */
        if (suffix && suffix != plain &&
            (strcmp(suffixes[i], ".cold") != 0 || !suffix[5] || suffix[5] == '.'))
            *suffix = '\0';
    }
    /* Rust's older symbols are also valid C++ ones, so Rust goes first. */
    struct name_buffer name = {.length = 0};
    if (!rust_demangle_callback(plain, 0, append, &name)) {
        name.length = 0;
        if (!cplus_demangle_v3_callback(plain, 0, append, &name))
            return plain;
    }
    free(plain);
    return alloc_string(name.text);
}

static bool matches(const char *text, const char *const patterns[])
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

bool name_is_runtime_library(const char *path)
{
    /* clang-format off */
    static const char *const libraries[] = {
        "libc.so*", "libc-[0-9]*", "libc.musl*", "ld-*", "libm.so*", "libm-[0-9]*", "libmvec[.-]*",
        "libpthread[.-]*", "librt[.-]*", "libdl[.-]*", "libresolv[.-]*", "libnss_*", "libgcc_s[.-]*",
        "libatomic.*", "libstdc++.*", "libc++.*", "libc++abi.*", "libstd-*", "libgfortran[.-]*",
        "libgomp[.-]*", "libomp.*", "libiomp5.*", "libjemalloc.*", "libtcmalloc*", "libmimalloc.*",
        "libaio.*", "liburing.*", "lib[at]san.*", "\\[vdso]", "\\[vsyscall]", "\\[unknown]", NULL};
    /* clang-format on */
    const char *slash = strrchr(path, '/');
    return matches(slash ? slash + 1 : path, libraries);
}

bool name_is_runtime_function(const char *function, const char *source, bool statically_linked)
{
    /* clang-format off */
    static const char *const sources[] = {
        "/usr/include/*", "*/include/c++/*", "*/lib/gcc/*/include/*", "*/lib*/clang/*/include/*",
        "/rustc/*", "/rust/deps/*", "*/rustlib/src/*", "library/*/src/*", "*/sysdeps/*", NULL};
    static const char *const functions[] = {
        "_start", "__libc_*", "__aarch64_*", "__gnu_cxx::*", "__gthread_*", "__rust_*", "__rdl_*",
        "__rustc::*", "std::*", "core::*", "alloc::*", "hashbrown::*", "<std::*", "<core::*",
        "<alloc::*", "<hashbrown::*", "<&std::*", "runtime.*", "runtime/internal/*", "internal/*",
        "syscall.*", "sync.*", "sync/atomic.*", "os.*", "time.Sleep", NULL};
    static const char *const libc[] = {
        "_[_a-zIU]*", "pthread_*", "sem_*", "start_thread", "clone", "clone3", "syscall", "malloc",
        "calloc", "realloc", "free", "cfree", "sysmalloc", "mmap", "mmap64", "munmap", "madvise",
        "brk", "sbrk", "memcpy", "memmove", "memset", "memcmp", "strlen", "read", "write", "readv",
        "writev", "pread", "pwrite", "pread64", "pwrite64", "open", "open64", "close", "lseek",
        "fsync", "fdatasync", "sleep", "usleep", "nanosleep", "clock_nanosleep", "clock_gettime",
        "poll", "ppoll", "select", "epoll_*wait", "accept", "accept4", "connect", "recv", "recvfrom",
        "recvmsg", "send", "sendto", "sendmsg", "wait", "waitpid", "wait4", "fork", "sched_yield",
        "getpid", "getppid", "fread", "fwrite", "fflush", "fgets", "fputs", "puts", "printf",
        "fprintf", "new_do_write", "qsort", "qsort_r", "msort_with_tmp", "rand", "random", "random_r",
        "operator new*", "operator delete*", NULL};
    /* clang-format on */
    return (source && matches(source, sources)) || matches(function, functions) ||
           (statically_linked && !source && matches(function, libc));
}
