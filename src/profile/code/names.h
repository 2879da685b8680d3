/* Symbols as people write them, and which of them belong to a runtime rather than to the program.
 */
#ifndef MB_PROFILE_CODE_NAMES_H
#define MB_PROFILE_CODE_NAMES_H

#include <stdbool.h>

/* Demangles C++ and Rust, and drops parameters, a symbol version and the suffix of a compiler's
 * clone, such as ".isra.0". The caller frees the result. */
char *name_readable(const char *symbol);

/* Is this libc, the loader, an allocator, or the runtime of a language or of OpenMP? */
bool name_is_runtime_library(const char *path);
/* Is this function of a standard library, though it was compiled into another file? `source` may be
 * NULL. A statically linked program also holds libc's own functions. */
bool name_is_runtime_function(const char *function, const char *source, bool statically_linked);

#endif
