#include "process/printed.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "import/benchmarks.h"
#include "result/json.h"

void printed_ask_for_json(void)
{
    setenv("MB_FORMAT", "json", 1);
}

/* The opening brace of the first result of mb in the text, or NULL. */
static const char *find_result(const char *text)
{
    for (const char *key = text; (key = strstr(key, "\"schema\"")); key++) {
        const char *value = key + strlen("\"schema\"");
        if (!text_starts_with(value + strspn(value, " \t\r\n:"), "\"mb/"))
            continue;
        /* A benchmark may have printed something without a newline, and then the result's brace
         * ends that line. One that follows a key belongs to a larger value. */
        const char *brace = key;
        while (brace > text && strchr(" \t\r\n", brace[-1]))
            brace--;
        if (brace > text && *--brace == '{' && strchr("\r\n", brace[1]) &&
            !(brace - text >= 3 && text_starts_with(brace - 3, "\": ")))
            return brace;
        /* The nearest brace that opens a line, perhaps after spaces or a byte-order mark. */
        brace = NULL;
        while (key > text && !(brace && key[-1] == '\n')) {
            key--;
            brace = *key == '{' ? key : strchr(" \t\r\xef\xbb\xbf", *key) ? brace : NULL;
        }
        return brace;
    }
    return NULL;
}

/* A build's log may come before the result, and a script's last words after it. */
static int parse_among_text(const char *start, struct document **document, struct error *err)
{
    json_error_t end;
    json_t *json = json_loads(start, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &end);
    size_t length = json ? (size_t)end.position : strlen(start);
    json_decref(json);
    if (find_result(start + length))
        return error_set(err, ERR_INPUT, "printed several results; join them with mb run");
    char *text = alloc_printf("%.*s", (int)length, start);
    int status = document_parse(text, document, err);
    free(text);
    return status < 0 ? error_prefix(err, "printed a result that cannot be read") : 1;
}

int printed_results(char *text, struct document **document, struct error *err)
{
    const char *start = find_result(text);
    if (start)
        return parse_among_text(start, document, err);
    int status = import_benchmarks(text, document, err);
    return status < 0 ? error_prefix(err, "printed results that cannot be read") : status;
}
