/* Any bytes as saved perf stat output, for a family that the first byte picks. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "import/perf_stat.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const families[] = {"zen4", "icelakex", "zen4", "neoverse-v2", "generic"};
    char *text = alloc_zeroed(size + 1, 1);
    memcpy(text, data, size);
    struct document *document = document_new(NULL, 0);
    struct error err;
    perf_stat_parse(text, "fuzz", families[size ? data[0] % COUNT_OF(families) : 0], document,
                    &err);
    document_free(document);
    free(text);
    return 0;
}
