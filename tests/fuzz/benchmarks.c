/* Any bytes as the output of a benchmarking tool. What is imported must be saved and read back. */
#include "import/benchmarks.h"

#include "input.h"
#include "result/json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = input_text(data, size);
    struct document *document, *again;
    struct error err;
    if (import_benchmarks(text, &document, &err) > 0) {
        json_t *json = document_to_json(document);
        char *saved = json_dumps(json, 0);
        if (!saved || (document_parse(saved, &again, &err) < 0 && !strstr(err.message, "nested")))
            abort();
        document_free(again);
        free(saved);
        json_decref(json);
        document_free(document);
    }
    free(text);
    return 0;
}
