/* Suites, and within them words, thresholds and expectations. What is accepted must read back the
 * same from the line that mb prints for it. */
#include "input.h"

#include "process/suite.h"

static const char *const commands[] = {"mem", "lock", "io", "stat", NULL};

static void check_round_trip(const struct benchmark *benchmark)
{
    char *line = benchmark_text(benchmark);
    const char *rest = line;
    struct words again = {0};
    struct error err;
    if (words_split_line(&rest, &again, &err) < 0 || again.count != benchmark->words.count)
        abort();
    for (size_t i = 0; i < again.count; i++)
        if (strcmp(again.items[i], benchmark->words.items[i]) != 0)
            abort();
    words_free(&again);
    free(line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = input_text(data, size);
    struct suite suite;
    struct error err;
    if (suite_parse("suite", text, commands, &suite, &err) == 0)
        for (size_t i = 0; i < suite.count; i++)
            check_round_trip(&suite.benchmarks[i]);
    suite_free(&suite);
    free(text);
    return 0;
}
