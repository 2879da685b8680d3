/* An answer as the engine writes it. Others read it through probes/groupby/answer.h. */
#ifndef MB_PROBES_GROUPBY_ENGINE_FINISHED_H
#define MB_PROBES_GROUPBY_ENGINE_FINISHED_H

#include <stdatomic.h>

#include "base/alloc.h"
#include "probes/groupby/answer.h"
#include "probes/groupby/engine/layout.h"

/* Filled by all threads at once. */
struct group_answer {
    struct row_layout layout;
    uint64_t *words;
    uint64_t capacity_words;
    _Alignas(FALSE_SHARING_BYTES) atomic_uint_fast64_t count;
};

#endif
