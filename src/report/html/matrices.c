/* Heat maps of the series "matrix". */
#include <stdlib.h>

#include "base/alloc.h"
#include "report/html/views.h"
#include "report/matrix.h"

#define MAX_SIDE 2048

static struct label *labels_of(struct matrix_side side)
{
    struct label *labels = alloc_zeroed(side.count, sizeof *labels);
    for (size_t i = 0; i < side.count; i++)
        labels[i] = label_printf("%g", side.ids[i]);
    return labels;
}

/* Where pairs have results of their own, the warnings are on those. */
static void close_figure(struct page *page, struct entry *entry, const struct matrix_kind *kind)
{
    struct entries behind = {0};
    entries_add_role(&behind, entry, "measurement");
    size_t kept = 0;
    for (size_t i = 0; i < behind.count; i++)
        if (numbers_find(&behind.items[i].result->metrics, kind->value))
            behind.items[kept++] = behind.items[i];
    behind.count = kept;
    figure_close(page, kept ? behind : only(entry));
    free(behind.items);
}

static void print_figure(struct page *page, struct entry *entry, const struct matrix_kind *kind,
                         const struct matrix *matrix)
{
    figure_open(page, matrix->columns.count <= 4 ? FIGURE_THIRD : FIGURE_HALF, kind->title,
                entry->run->label, kind->caption);
    struct label *rows = labels_of(matrix->rows), *columns = labels_of(matrix->columns);
    if (matrix->cells)
        chart_heat_print(page->out, &(struct chart_heat){
                                        kind->row_title, kind->column_title, matrix->values->unit,
                                        rows, columns, matrix->rows.count, matrix->columns.count,
                                        matrix->cells, is_modelled(matrix->values->source)});
    else
        page_element(page, "p", "caution", "Not drawn: it has more than %d rows or columns.",
                     MAX_SIDE);
    free(rows);
    free(columns);
    close_figure(page, entry, kind);
}

void view_matrices(struct page *page, struct entries all, const struct matrix_kind *kinds)
{
    /* Among several machines, maps of one cell each would only fill the page. */
    size_t found = 0, least_cells = page->collection->side_by_side ? 2 : 1;
    for (const struct matrix_kind *kind = kinds; kind && kind->title; kind++)
        for (size_t i = 0; i < all.count; i++) {
            if (!run_is_detailed(all.items[i].run))
                continue;
            bool room = found < MAX_FIGURES_OF_A_KIND;
            struct matrix matrix = matrix_of(all.items[i].result, kind->row, kind->column,
                                             kind->value, kind->symmetric, room ? MAX_SIDE : 0);
            bool wanted = matrix.rows.count * matrix.columns.count >= least_cells;
            found += wanted;
            if (room && wanted)
                print_figure(page, &all.items[i], kind, &matrix);
            matrix_free(&matrix);
        }
    page_note_overflow(page, found);
}
