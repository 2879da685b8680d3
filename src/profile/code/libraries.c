#include "profile/code/libraries.h"

#include <dlfcn.h>
#include <stdbool.h>

#ifdef MB_LINKED_LIBRARIES

#define X(name) .name = (name),
struct libraries lib = {ELFUTILS_FUNCTIONS(X) CAPSTONE_FUNCTIONS(X)};

int libraries_load(struct error *err)
{
    return 0;
}

#else

#define QUOTED(text) #text
#define CAPSTONE_FILE(major) "libcapstone.so." QUOTED(major)

struct libraries lib;

static void *find(void *library, const char *name, bool *complete)
{
    void *function = *complete ? dlsym(library, name) : NULL;
    *complete = function != NULL;
    return function;
}

int libraries_load(struct error *err)
{
#define X(name) lib.name = (__typeof__(lib.name))find(library, #name, &complete);
    void *library = dlopen("libdw.so.1", RTLD_LAZY);
    bool complete = library != NULL;
    ELFUTILS_FUNCTIONS(X)
    if (!complete)
        return error_set(err, ERR_MACHINE,
                         "cannot load libdw (%s); install libdw1 or elfutils-libs", dlerror());

    library = dlopen(CAPSTONE_FILE(CS_API_MAJOR), RTLD_LAZY);
    complete = library != NULL;
    CAPSTONE_FUNCTIONS(X)
    if (!complete)
        return error_set(err, ERR_MACHINE,
                         "cannot load Capstone (%s); install libcapstone%d or capstone", dlerror(),
                         CS_API_MAJOR);
    return 0;
#undef X
}

#endif
