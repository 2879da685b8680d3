/* Elements that the views of a page share. */
#include "report/html/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/escape.h"
#include "report/terminal.h"
#include "report/warnings.h"

#define MAX_COMMANDS 6
#define MAX_CAUTIONS 32 /* more than mb has kinds of */
#define FAILED "failed check"

void page_open_section(struct page *page)
{
    if (page->section_open)
        return;
    fprintf(page->out, "<section id=\"%.*s\"><h2>%s</h2><div class=\"cards\">\n",
            (int)strcspn(page->section, " "), page->section, page->section);
    APPEND(page->opened, page->opened_count, page->section);
    page->section_open = true;
}

void page_element(struct page *page, const char *tag, const char *style, const char *format, ...)
{
    char *text = ALLOC_FORMATTED(format);
    if (style)
        fprintf(page->out, "<%s class=\"%s\">", tag, style);
    else
        fprintf(page->out, "<%s>", tag);
    escape_xml(page->out, text);
    fprintf(page->out, "</%s>", tag);
    free(text);
}

void page_name(struct page *page, const char *tag, const char *style, const char *text)
{
    fprintf(page->out, "<%s class=\"%s\">", tag, style);
    while (*text) {
        size_t length = strcspn(text, "/");
        length += text[length] != '\0';
        char *part = alloc_printf("%.*s", (int)length, text);
        escape_xml(page->out, part);
        free(part);
        text += length;
        fputs(*text ? "<wbr>" : "", page->out);
    }
    fprintf(page->out, "</%s>", tag);
}

void page_cells(struct page *page, const char *tag, ...)
{
    va_list args;
    va_start(args, tag);
    for (const char *text; (text = va_arg(args, const char *));)
        page_element(page, tag, NULL, "%s", text);
    va_end(args);
}

bool is_modelled(enum source source)
{
    return source == SOURCE_ESTIMATED || source == SOURCE_SIMULATED;
}

void page_number(struct page *page, const struct number *number)
{
    if (!number)
        return;
    const char *why = number_available(number) ? number->method : number->reason;
    fprintf(page->out, "<span class=\"value %s\" title=\"%s%s", source_names[number->source],
            source_names[number->source], why ? ": " : "");
    escape_xml(page->out, why ? why : "");
    fputs("\">", page->out);
    escape_xml(page->out, terminal_value(number).s);
    fputs("</span>", page->out);
}

void page_number_cell(struct page *page, const struct number *number)
{
    fputs("<td>", page->out);
    page_number(page, number);
    fputs("</td>", page->out);
}

static char *command_of(const struct entry *entry)
{
    const char *own = entry->result ? fields_text(entry->result->extra, "reproduce", NULL) : NULL;
    const struct document *document = entry->run->document;
    return own ? alloc_string(own) : text_shell_join(document->command, document->command_count);
}

void page_command(struct page *page, const struct run *run, const struct result *result)
{
    char *command = command_of(&(struct entry){run, result});
    if (*command)
        page_element(page, "code", "command", "%s", command);
    free(command);
}

/* The worst of each kind of warning, or else the first, and how many results have it. */
struct caution {
    const struct entry *quoted;
    const char *kind, *message;
    size_t count;
};

struct cautions {
    struct caution items[MAX_CAUTIONS];
    size_t count;
};

static void add_caution(struct cautions *cautions, const struct entry *entry, const char *kind,
                        const char *message)
{
    size_t i = 0;
    while (i < cautions->count && strcmp(cautions->items[i].kind, kind) != 0)
        i++;
    if (i == MAX_CAUTIONS)
        return;
    if (i == cautions->count)
        cautions->items[cautions->count++] = (struct caution){entry, kind, message};
    struct caution *caution = &cautions->items[i];
    if (warning_is_worse(kind, entry->result, caution->quoted->result))
        *caution = (struct caution){entry, kind, message, caution->count};
    caution->count++;
}

/* A browser would break an option such as --cpus after its dashes. */
static void print_sentence(struct page *page, const char *text)
{
    for (const char *option; (option = strstr(text, "--"));) {
        size_t length = strspn(option, "-abcdefghijklmnopqrstuvwxyz0123456789");
        page_element(page, "span", NULL, "%.*s", (int)(option - text), text);
        page_element(page, "span", "option", "%.*s", (int)length, option);
        text = option + length;
    }
    escape_xml(page->out, text);
}

static void print_caution(struct page *page, const struct caution *caution, bool say_where)
{
    char *where = join_labels(caution->quoted->run->label, caution->quoted->result->name);
    fprintf(page->out, "<p class=\"caution%s\">", strcmp(caution->kind, FAILED) ? "" : " failed");
    page_element(page, "b", NULL, "%s: ", capitalised(words_for(caution->kind)).s);
    print_sentence(page, caution->message);
    if (caution->count > 1 && warning_has_degrees(caution->kind))
        page_element(page, "span", "aside", " (%s, the worst of %zu)", where, caution->count);
    else if (caution->count > 1)
        page_element(page, "span", "aside", " (%s, and %zu more)", where, caution->count - 1);
    else if (say_where)
        page_element(page, "span", "aside", " (%s)", where);
    fputs("</p>", page->out);
    free(where);
}

void page_cautions(struct page *page, struct entries entries)
{
    struct cautions cautions = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = &entries.items[i];
        const struct result *result = entry->result;
        if (!result)
            continue;
        if (!result_ok(result))
            add_caution(&cautions, entry, FAILED, fields_text(result->check, "message", ""));
        if (result->partial)
            add_caution(&cautions, entry, "partial", "the run was cut short");
        for (size_t j = 0; j < result->warning_count; j++)
            add_caution(&cautions, entry, result->warnings[j].code, result->warnings[j].message);
    }
    fputs("<div class=\"cautions\">", page->out);
    for (size_t i = 0; i < cautions.count; i++)
        print_caution(page, &cautions.items[i], entries.count > 1);
    fputs("</div>", page->out);
}

void page_note_overflow(struct page *page, size_t total)
{
    if (total <= MAX_FIGURES_OF_A_KIND)
        return;
    page_open_section(page);
    page_element(page, "p", "aside wide", "%zu more charts like these are left out.",
                 total - MAX_FIGURES_OF_A_KIND);
}

void figure_open(struct page *page, enum figure_width width, const char *title, const char *subject,
                 const char *caption)
{
    static const char *const styles[] = {
        [FIGURE_HALF] = "", [FIGURE_WIDE] = " wide", [FIGURE_THIRD] = " small"};
    page_open_section(page);
    fprintf(page->out, "<figure class=\"card%s\"><figcaption>", styles[width]);
    page_element(page, "h3", NULL, "%s", title);
    if (subject && *subject)
        page_element(page, "p", "subject", "%s", subject);
    if (caption && *caption)
        page_element(page, "p", "aside", "%s", caption);
    fputs("</figcaption>\n", page->out);
}

void figure_close(struct page *page, struct entries entries)
{
    page_cautions(page, entries);
    fputs("<footer>", page->out);
    struct groups commands = groups_by(entries, command_of);
    for (size_t i = 0; i < commands.count && i < MAX_COMMANDS; i++)
        page_command(page, commands.items[i].items[0].run, commands.items[i].items[0].result);
    if (commands.count > MAX_COMMANDS)
        page_element(page, "p", "aside", "and %zu more commands", commands.count - MAX_COMMANDS);
    groups_free(&commands);
    fputs("</footer></figure>\n", page->out);
}

struct chart_point point_of(double x, const struct number *y)
{
    if (!number_available(y))
        return (struct chart_point){x, NAN};
    if (!y->has_interval)
        return (struct chart_point){x, y->value};
    return (struct chart_point){x, y->value, y->ci95[0], y->ci95[1]};
}

void page_print_groups(struct page *page, struct entries entries, group_key *key,
                       void (*print)(struct page *, struct entries))
{
    struct groups groups = groups_by(entries, key);
    for (size_t i = 0; i < groups.count && i < MAX_FIGURES_OF_A_KIND; i++)
        print(page, groups.items[i]);
    page_note_overflow(page, groups.count);
    groups_free(&groups);
}
