/* A fingerprint's sections, and what could not be read. */
#include "report/monitor/system_text.h"

#include <stdlib.h>
#include <string.h>

#include "result/processor.h"

#define UNREADABLE_SHOWN 12 /* without -v */

static void print_unreadable(const struct terminal *terminal, const json_t *list)
{
    size_t count = json_array_size(list);
    size_t shown = terminal->verbose || count <= UNREADABLE_SHOWN ? count : UNREADABLE_SHOWN;
    if (count == 0)
        return;
    struct table table = {.alignment = "ll"};
    table_cells(&table, "COULD NOT READ", "WHY", NULL);
    for (size_t i = 0; i < shown; i++) {
        const char *path = fields_text(json_array_get(list, i), "path", "");
        int before_list = (int)strcspn(path, "{");
        table_cell(&table, "%.*s%s", before_list, path, path[before_list] ? "…" : "");
        table_cell(&table, "%s", fields_text(json_array_get(list, i), "reason", ""));
    }
    fputc('\n', terminal->out);
    table_print(terminal, &table);
    if (shown < count)
        terminal_paragraph(terminal, 2, "and %zu more: see -v, or unreadable.txt in the archive",
                           count - shown);
}

void text_fingerprint(const struct terminal *terminal, const json_t *fingerprint, const char *path)
{
    const json_t *machine = json_object_get(fingerprint, "machine");
    char *processor = processor_name(machine, "unknown CPU");
    terminal_heading(terminal, "Fingerprint of %s · saved as %s",
                     fields_text(machine, "hostname", "this machine"), path);
    terminal_paragraph(terminal, 2, "Processor: %s", processor);
    fputc('\n', terminal->out);
    free(processor);
    struct table table = {.alignment = "lr"};
    const char *section;
    json_t *files;
    table_cells(&table, "SECTION", "FILES", NULL);
    json_object_foreach (json_object_get(fingerprint, "sections"), section, files) {
        table_cell(&table, "%s", section);
        table_cell(&table, "%s", format_grouped(json_object_size(files)).s);
    }
    table_print(terminal, &table);
    print_unreadable(terminal, json_object_get(fingerprint, "unreadable"));
}
