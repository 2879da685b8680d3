/* Machines side by side for programs: CSV, and the JSON that results/compare.schema.json describes.
 */
#include "report/side_by_side/views.h"

#include <math.h>
#include <string.h>

#include "report/escape.h"
#include "report/side_by_side/wording.h"

static json_t *performance_to_json(struct performance performance)
{
    struct change change = performance.change;
    if (performance.standing == STANDING_NONE)
        return json_null();
    json_t *interval = change_is_bounded(change) ? json_pack("[oo]", json_figure(exp(change.low)),
                                                             json_figure(exp(change.high)))
                                                 : json_null();
    return json_pack("{so so ss}", "ratio", json_figure(exp(change.centre)), "ci95", interval,
                     "standing", standing_names[performance.standing]);
}

static json_t *cell_to_json(const struct side_cell *cell)
{
    if (cell->count == 0)
        return json_null();
    json_t *object = json_object(), *codes = json_object(), *warnings = json_array();
    fields_set_text(object, "name", cell->readings->result->name);
    fields_set_text(object, "metric", cell->median.name);
    fields_set_real(object, "value", cell->median.value);
    fields_set_text(object, "unit", cell->median.unit);
    fields_set_text(object, "source", source_names[cell->median.source]);
    fields_set_count(object, "surveys", cell->count);
    fields_set(object, "performance", performance_to_json(cell->on[BASIS_MEASURED]));
    fields_set(object, "for_price", performance_to_json(cell->on[BASIS_PRICE]));
    for (size_t i = 0; i < cell->count; i++)
        for (size_t j = 0; j < cell->readings[i].result->warning_count; j++) {
            const char *code = cell->readings[i].result->warnings[j].code;
            if (!json_object_get(codes, code))
                json_array_append_new(warnings, json_text(code));
            fields_set_bool(codes, code, true);
        }
    fields_set(object, "warnings", warnings);
    json_decref(codes);
    return object;
}

static json_t *machine_to_json(const struct side_by_side *table, size_t machine)
{
    json_t *files = json_array();
    for (size_t i = 0; i < table->run_count; i++)
        if (table->machines.of_run[i] == machine)
            json_array_append_new(files, json_text(table->runs[i].path));
    return json_pack("{so so so}", "name", json_text(table->machines.items[machine].name), "files",
                     files, "price", json_figure(table->prices[machine].amount));
}

json_t *side_by_side_to_json(const struct side_by_side *table)
{
    json_t *machines = json_array(), *figures = json_array();
    for (size_t machine = 0; machine < table->machines.count; machine++)
        json_array_append_new(machines, machine_to_json(table, machine));
    for (const struct side_row *row = table->rows; row < table->rows + table->row_count; row++) {
        json_t *cells = json_array();
        for (size_t machine = 0; machine < table->machines.count; machine++)
            json_array_append_new(cells, cell_to_json(&row->cells[machine]));
        json_array_append_new(figures, json_pack("{so sI so}", "label", json_text(row->label),
                                                 "base", (json_int_t)row->base, "machines", cells));
    }
    return json_pack("{ss sf so so so so}", "schema", "mb-machines/1", "threshold",
                     table->threshold, "machines", machines, "figures", figures, "differences",
                     side_differences(table), "notes", side_notes(table, true));
}

static void print_text(FILE *out, const char *text)
{
    escape_csv(out, text, strlen(text));
    fputc(',', out);
}

static void print_real(FILE *out, double value)
{
    if (isfinite(value))
        fprintf(out, "%.9g", value);
    fputc(',', out);
}

static void print_performance(FILE *out, struct performance performance)
{
    bool known = performance.standing != STANDING_NONE;
    bool bounded = known && change_is_bounded(performance.change);
    print_real(out, known ? exp(performance.change.centre) : NAN);
    print_real(out, bounded ? exp(performance.change.low) : NAN);
    print_real(out, bounded ? exp(performance.change.high) : NAN);
    print_text(out, known ? standing_names[performance.standing] : "");
}

void side_by_side_csv(FILE *out, const struct side_by_side *table)
{
    fputs("figure,machine,value,unit,source,ratio,ci95_low,ci95_high,standing,price,price_ratio,"
          "price_ci95_low,price_ci95_high,price_standing,surveys\n",
          out);
    for (const struct side_row *row = table->rows; row < table->rows + table->row_count; row++)
        for (size_t machine = 0; machine < table->machines.count; machine++) {
            const struct side_cell *cell = &row->cells[machine];
            if (cell->count == 0)
                continue;
            print_text(out, row->label);
            print_text(out, table->machines.items[machine].name);
            print_real(out, cell->median.value);
            print_text(out, cell->median.unit);
            print_text(out, source_names[cell->median.source]);
            print_performance(out, cell->on[BASIS_MEASURED]);
            print_real(out, table->prices[machine].amount);
            print_performance(out, cell->on[BASIS_PRICE]);
            fprintf(out, "%zu\n", cell->count);
        }
}
