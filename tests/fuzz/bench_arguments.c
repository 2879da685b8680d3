/* The arguments of MB_BENCH_WITH. */
#include <stdlib.h>
#include <string.h>

#include "probes/bench/cases.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct user_benchmark benchmark = {"name", text};
    struct bench_cases cases = {0};
    struct error err;
    bool accepted = cases_add(&cases, &benchmark, &err) == 0;
    if (accepted != (cases.count > 0) || cases.count > MAX_CASES)
        abort();
    cases_free(&cases);
    free(text);
    return 0;
}
