/* The one screen that ends a survey: the machine, its key numbers, and the findings. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "report/views.h"
#include "result/digest.h"
#include "result/processor.h"

static void print_machine(const struct terminal *terminal, const json_t *machine)
{
    const json_t *cpu = json_object_get(machine, "cpu");
    const char *hypervisor = fields_text(machine, "hypervisor", "");
    unsigned long long cores = fields_count(cpu, "cores", 0);
    size_t nodes = json_array_size(json_object_get(machine, "numa_nodes"));
    char *processor = processor_name(machine, "?");
    terminal_heading(terminal, "%s · %s · %llu core%s · %s%s%s%s",
                     fields_text(machine, "hostname", "?"), processor, cores, cores == 1 ? "" : "s",
                     format_size(fields_real(machine, "memory_bytes", 0)).s,
                     nodes > 1 ? label_printf(" on %zu nodes", nodes).s : "",
                     *hypervisor ? " · " : "", hypervisor);
    free(processor);
}

static void add_key_number(struct table *table, const char *label, const struct result *result,
                           const struct number *number)
{
    /* A result's wide interval may be that of another of its figures. */
    bool warned = result->warning_count > (result_warning(result, "wide_interval") != NULL);
    struct quantity quantity = quantity_of_number(result, number);
    table_cells(table, label, terminal_value(number).s,
                number->has_interval ? quantity_format_range(quantity, number->unit).s : "", NULL);
    if (number_spread(number) > 0.99)
        table_cell(table, "! too noisy");
    else if (number_is_wide(number))
        table_cell(table, "! varied by %s", terminal_spread(number).s);
    else
        table_cell(table, "%s", warned ? "! see below" : "");
}

static void print_key_numbers(const struct terminal *terminal, const struct document *document)
{
    struct table table = {"lrll"};
    table_cells(&table, "", "MEASURED", "95% INTERVAL", "", NULL);
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(document->extra, "summary"), index, item) {
        const struct result *result;
        const struct number *number = digest_cited(document, item, &result);
        if (number)
            add_key_number(&table, fields_text(item, "label", ""), result, number);
    }
    table_print(terminal, &table);
}

static void print_storage_folder(const struct terminal *terminal, const struct document *document)
{
    for (size_t i = 0; i < document->result_count; i++) {
        const struct result *result = document->results[i];
        const char *folder =
            json_string_value(json_array_get(json_object_get(result->params, "targets"), 0));
        if (folder) {
            folder = strcmp(folder, ".") ? folder : "the current folder";
            terminal_paragraph(terminal, 2, "Storage: %s",
                               fields_text(result->extra, "location", folder));
            return;
        }
    }
}

void text_view_survey(const struct terminal *terminal, const struct document *document)
{
    print_machine(terminal, document->machine);
    print_key_numbers(terminal, document);
    print_storage_folder(terminal, document);
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(document->extra, "findings"), index, item) {
        bool warned = json_array_size(json_object_get(item, "warnings")) > 0;
        char *text =
            alloc_printf("%s%s", fields_text(item, "message", ""), warned ? " (! see below)" : "");
        fputs(index ? "• " : "\n• ", terminal->out);
        terminal_wrap(terminal, 2, 2, text);
        free(text);
    }
    json_array_foreach (json_object_get(document->extra, "skipped"), index, item) {
        fputs(index ? "" : "\n", terminal->out);
        terminal_hanging(terminal, "Skipped %s: %s", fields_text(item, "step", "?"),
                         fields_text(item, "reason", ""));
    }
}
