#include "report/report.h"

#include "module/module.h"
#include "result/imported.h"
#include "result/json.h"
#include "result/stacks.h"

const char *const format_names[] = {
    "text",    "json",  "csv",       "markdown", "micbench", "junit", "github-benchmark",
    "bencher", "pprof", "collapsed", NULL};

static int report_micbench(FILE *out, const struct document *document, struct error *err)
{
    for (size_t i = 0; i < document->result_count; i++) {
        const struct module *module = module_named(document->results[i]->probe);
        if (!module || !module->micbench || result_imported_from(document->results[i]))
            return error_set(err, ERR_INPUT,
                             "micbench has no format for %s; use --format text or json",
                             document->results[i]->name);
        if (module->micbench(out, document->results[i], err) < 0)
            return -1;
    }
    return 0;
}

static int report_stacks(FILE *out, const struct document *document, enum format format,
                         struct error *err)
{
    const struct result *profile = NULL;
    size_t count = 0;
    for (size_t i = 0; i < document->result_count; i++)
        if (result_has_stacks(document->results[i])) {
            profile = document->results[i];
            count++;
        }
    if (count != 1)
        return error_set(err, ERR_INPUT,
                         "the format %s holds the stacks of one profile, and there are %zu; save "
                         "one with mb why -o FILE",
                         format_names[format], count);
    if (format == FORMAT_PPROF)
        return export_pprof(out, profile, err);
    export_collapsed(out, profile);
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
    if (format_is_for_stacks(format))
        return report_stacks(terminal->out, document, format, err);
    if (format == FORMAT_TEXT)
        report_text(terminal, document);
    else
        plain[format](terminal->out, document);
    return 0;
}
