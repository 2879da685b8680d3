#include "report/stacks/flame.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/embed.h"
#include "base/text.h"
#include "report/escape.h"

EMBED_TEXT(flame_css, "src/report/stacks/flame.css");
EMBED_TEXT(flame_js, "src/report/stacks/flame.js");

/* A box of the graph is a function or a thread, whatever the line. Gives its position in `list`. */
static size_t add_box(struct string_table *seen, json_t *list, const char *name, const char *where)
{
    char *printable = text_printable(name), *key = alloc_printf("%s\n%s", printable, where);
    size_t position = string_table_add(seen, key);
    if (position == json_array_size(list))
        json_array_append_new(list, json_pack("[oo]", json_text(printable), json_text(where)));
    free(printable);
    free(key);
    return position;
}

/* Takes over the JSON. */
static void print_data(FILE *out, const char *name, json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT);
    fprintf(out, " data-%s=\"", name);
    escape_xml(out, text ? text : "[]");
    fputc('"', out);
    free(text);
    json_decref(json);
}

/* data-stacks has [nanoseconds, cause, thread, function...] for each stack. The last three are
 * positions in data-causes, which has [code, label], and in data-boxes, which has [name, module].
 */
void flame_print(struct page *page, const struct stacks *stacks,
                 const char *(*cause_label)(const char *code))
{
    struct string_table seen = {0}, codes = {0};
    json_t *boxes = json_array(), *causes = json_array();
    size_t *box_of_frame = alloc_zeroed(stacks->frame_count, sizeof *box_of_frame);
    for (size_t i = 0; i < stacks->frame_count; i++)
        box_of_frame[i] =
            add_box(&seen, boxes, stacks->frames[i].function, basename(stacks->frames[i].module));

    fputs("<div class=\"flame\" data-stacks=\"[", page->out);
    for (size_t i = 0; i < stacks->count; i++) {
        const struct timed_stack *stack = &stacks->items[i];
        fprintf(page->out, "%s[%" PRIu64 ",%zu,%zu", i ? "," : "", stack->ns,
                string_table_add(&codes, stack->cause),
                add_box(&seen, boxes, stack->thread, "thread"));
        for (size_t j = 0; j < stack->depth; j++)
            fprintf(page->out, ",%zu", box_of_frame[stack->frames[j] - stacks->frames]);
        fputc(']', page->out);
    }
    fputs("]\"", page->out);
    for (size_t i = 0; i < codes.count; i++)
        json_array_append_new(causes, json_pack("[oo]", json_text(codes.items[i]),
                                                json_text(cause_label(codes.items[i]))));
    print_data(page->out, "causes", causes);
    print_data(page->out, "boxes", boxes);
    fputs("><p class=\"aside\">The flame graph needs JavaScript. If this page's host blocks that, "
          "save the page and open the file.</p></div>\n",
          page->out);
    free(box_of_frame);
    string_table_free(&seen);
    string_table_free(&codes);
}
