/* Looks out for rows that are valid but probably not what the user means. They are read as typed.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/alloc.h"
#include "data/layout.h"

#define NEAR_END_BYTES 1024

/* A stray quote at the start of a field and another some rows on make one valid row of them all. */
static bool swallows_rows(const struct records *row)
{
    uint64_t line_ends = row->place.lines - row->line, delimiters = 0;
    for (size_t i = 0; line_ends > 0 && i < row->count; i++)
        for (size_t at = 0; at < row->fields[i].length; at++)
            delimiters += row->fields[i].text[at] == row->dialect.delimiter;
    return delimiters > 0 && delimiters == line_ends * (row->count - 1);
}

static bool is_labelled_total(const struct records *row)
{
    static const char *const labels[] = {"total", "totals", "grand total", "subtotal", "sum",
                                         "summe", "gesamt", "totaal",      "totale",   "totalt"};
    struct field label = row->fields[0];
    for (size_t i = 1; i < row->count && label.length == 0; i++)
        label = row->fields[i];
    if (label.length == 0 || row->count == 1)
        return false;
    char initial = (char)(label.text[0] | 0x20);
    if (initial != 't' && initial != 'g' && initial != 's')
        return false;
    label.length -= label.text[label.length - 1] == ':';
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (strlen(labels[i]) == label.length &&
            strncasecmp(label.text, labels[i], label.length) == 0)
            return true;
    return false;
}

/* No number at all where the other rows have them, or only words in brackets. */
static bool looks_like_units(const struct layout *layout, const struct records *row)
{
    struct column_kinds kinds = layout_kinds_of(row);
    bool in_brackets = true;
    for (size_t i = 0; i < row->count; i++)
        in_brackets &= row->fields[i].length == 0 || strchr("([", row->fields[i].text[0]);
    return layout->has_header && kinds.words && !kinds.numbers &&
           (in_brackets || (kinds.words & layout->usual.numbers));
}

/* Sums, with a word or nothing in the first column's place, and no names beside them. */
static bool looks_like_sums(const struct layout *layout, const struct records *row)
{
    struct column_kinds kinds = layout_kinds_of(row), usual = layout->usual;
    uint64_t lacking = (usual.words & ~kinds.words) | (usual.numbers & ~kinds.numbers);
    return kinds.numbers &&
           ((lacking & 1) || (usual.words > 1 && (usual.words & kinds.words) <= 1));
}

void table_notes_add_row(struct table_notes *notes, const struct layout *layout,
                         const struct records *row, const struct field *wanted, size_t count)
{
    if (notes->rows++ == 0 && looks_like_units(layout, row))
        notes->units_line = row->line;
    if (row->quoted && !notes->swallowing_line && swallows_rows(row))
        notes->swallowing_line = row->line;
    if (!notes->total_line && is_labelled_total(row))
        notes->total_line = row->line;
    bool may_be_last = row->text->window.size - row->place.offset < NEAR_END_BYTES;
    notes->odd_last_line = may_be_last && looks_like_sums(layout, row) ? row->line : 0;
    for (const struct field *field = wanted; field < wanted + count; field++) {
        /* Compared as signed, the bytes of a no-break space are below a space too. */
        bool may_be_padded =
            field->length > 0 && ((signed char)field->text[0] <= ' ' ||
                                  (signed char)field->text[field->length - 1] <= ' ');
        if (may_be_padded && field_trimmed(*field).length < field->length &&
            notes->padded_count++ == 0) {
            notes->padded_line = row->line;
            notes->padded = field_label(*field);
        }
    }
}

PRINTF_LIKE(2) static void add_note(char **notes, const char *format, ...)
{
    char *note = ALLOC_FORMATTED(format), *before = *notes;
    *notes = alloc_printf("%s%s%s", before ? before : "", before ? "; " : "", note);
    free(before);
    free(note);
}

static struct label delimiter_label(char delimiter)
{
    return delimiter == '\t' ? label_printf("tab") : label_printf("'%c'", delimiter);
}

char *table_notes_text(const struct table_notes *found, const struct layout *layout,
                       const struct records *rows)
{
    uint64_t first_line = layout->start.lines + 1;
    char *notes = NULL;
    if (rows->text && rows->text->encoding == ENCODING_WINDOWS_1252)
        add_note(&notes, "it is not UTF-8, and was read as Windows-1252");
    if (layout->rival_delimiter)
        add_note(&notes, "fields were cut at %s (if it is %s, give --delimiter)",
                 delimiter_label(layout->dialect.delimiter).s,
                 delimiter_label(layout->rival_delimiter).s);
    if (layout->skips_title)
        add_note(&notes, "what stands above line %" PRIu64 " was taken as a title", first_line);
    if (layout->header_is_guess)
        add_note(&notes, "line %" PRIu64 " was taken as %s", first_line,
                 layout->has_header ? "the header (if it is data, give --no-header)"
                                    : "data (if it is the header, give --header)");
    if (layout->is_empty)
        add_note(&notes, "it is empty");
    if (found->swallowing_line)
        add_note(&notes,
                 "quotes on line %" PRIu64
                 " hold what look like further rows (if they are, give --no-quotes)",
                 found->swallowing_line);
    if (rows->backslash_line)
        add_note(&notes, "\\\" on line %" PRIu64 " was read as a quote", rows->backslash_line);
    if (found->units_line)
        add_note(&notes,
                 "line %" PRIu64 " looks like units or a second header, and was counted as a row",
                 found->units_line);
    if (found->total_line || found->odd_last_line)
        add_note(&notes, "line %" PRIu64 " looks like a total, and was counted as a row",
                 found->total_line ? found->total_line : found->odd_last_line);
    if (found->padded_line)
        add_note(
            &notes, "the spaces around %s on line %" PRIu64 " are part of the value%s",
            found->padded.s, found->padded_line,
            found->padded_count > 1
                ? label_printf(" (%s values have such)", format_grouped(found->padded_count).s).s
                : "");
    if (found->blanks_skipped)
        add_note(&notes, "%s blank row%s left out%s", format_grouped(found->blanks_skipped).s,
                 found->blanks_skipped == 1 ? " was" : "s were",
                 found->blanks_might_be_nulls
                     ? " (to count rows of NULLs, add a column that is never empty, or use Parquet)"
                     : "");
    if (found->headers_skipped)
        add_note(&notes, "%s repeat%s of the header left out",
                 format_grouped(found->headers_skipped).s, found->headers_skipped == 1 ? "" : "s");
    return notes;
}
