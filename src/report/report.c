#include "report/report.h"

#include "module/module.h"
#include "result/json.h"

const char *const format_names[] = {
    "text", "json", "csv", "markdown", "micbench", "junit", "github-benchmark", "bencher", NULL};

static int report_micbench(FILE *out, const struct document *document, struct error *err)
{
    for (size_t i = 0; i < document->result_count; i++) {
        const struct module *module = module_named(document->results[i]->probe);
        if (!module || !module->micbench)
            return error_set(err, ERR_INPUT,
                             "micbench has no format for %s; use --format text or json",
                             document->results[i]->name);
        if (module->micbench(out, document->results[i], err) < 0)
            return -1;
    }
    return 0;
}

int report_print(const struct terminal *terminal, const struct document *document,
                 enum format format, struct error *err)
{
    static void (*const plain[])(FILE *, const struct document *) = {
        [FORMAT_JSON] = document_print,
        [FORMAT_CSV] = report_csv,
        [FORMAT_MARKDOWN] = report_markdown,
        [FORMAT_JUNIT] = report_junit,
        [FORMAT_GITHUB_BENCHMARK] = report_github_benchmark,
        [FORMAT_BENCHER] = report_bencher,
    };
    if (format == FORMAT_MICBENCH)
        return report_micbench(terminal->out, document, err);
    if (format == FORMAT_TEXT)
        report_text(terminal, document);
    else
        plain[format](terminal->out, document);
    return 0;
}
