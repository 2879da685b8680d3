/* The dashboard's cards that have figures for each CPU, disk or interface. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "report/dashboard/cards.h"
#include "report/escape.h"

#define CPUS_AS_BARS 16 /* more than this are shaded cells */
#define SHADES 9

/* The bar or the shade of a CPU is its figure's share of `full`. */
static const struct cpu_card {
    const char *id, *title, *unit, *full;
} busy_card = {"cores", "Busy share of each CPU", "percent", "100%"},
  interrupts_card = {"interrupts", "Interrupts a second on each CPU", "count", "the most"};

static const struct table_card {
    const char *id, *title, *noun;
    const struct figure_set *set;
    const char *headings[FIGURE_LIMIT + 1]; /* of the set's first figures */
} tables[] = {
    {"interfaces", "Each active interface", "interface", &figures_net, {"received", "sent"}},
    {"disks",
     "Each active disk",
     "disk",
     &figures_disk,
     {"reads", "writes", "read", "written", "read latency", "write latency", "queue depth"}},
};

/* A row's key, with room for any device's name. */
struct key {
    char s[2 * DEVICE_NAME_BYTES];
};

static struct key key_of(const char *card_id, const struct device *device)
{
    struct key key;
    snprintf(key.s, sizeof key.s, "%s/%s", card_id, device->name);
    return key;
}

static double interrupt_rate(const struct device *cpu)
{
    return round(device_rate(cpu, INTERRUPTS_DEVICE) + device_rate(cpu, INTERRUPTS_SYSTEM));
}

static void add_cpu_row(json_t *rows, const struct cpu_card *card, const struct device *cpu,
                        double value, double full)
{
    json_t *row = row_add(rows, key_of(card->id, cpu).s);
    row_add_figure(row, value, card->unit);
    row_add_value(row, round(100 * value / full));
}

static void add_cpu_rows(json_t *rows, const struct usage *span)
{
    const struct devices *cpus = &span->of[SUBSYSTEM_CPU];
    for (size_t i = 0; i < cpus->count; i++) {
        double values[FIGURE_LIMIT];
        figures_cpu.compute((struct figure_scope){span, NULL, cpus->items[i]->name}, values);
        add_cpu_row(rows, &busy_card, cpus->items[i], values[0], 100);
    }
    cpus = &span->of[SUBSYSTEM_INTERRUPTS];
    double most = 1;
    for (size_t i = 0; i < cpus->count; i++)
        most = fmax(most, interrupt_rate(cpus->items[i]));
    for (size_t i = 0; i < cpus->count; i++)
        add_cpu_row(rows, &interrupts_card, cpus->items[i], interrupt_rate(cpus->items[i]), most);
}

/* A device stays for as long as the window holds its activity, so that rows do not come and go
 * with every sample. A disk that was chosen is always there. */
static bool is_listed(const struct dashboard *dashboard, enum subsystem subsystem,
                      const struct device *total)
{
    return figures_device_active(subsystem, total) ||
           (subsystem == SUBSYSTEM_DISK && dashboard->sampling->choice.disk_count > 0);
}

void devices_add_rows(json_t *rows, const struct dashboard *dashboard, const struct usage *span)
{
    add_cpu_rows(rows, span);
    for (const struct table_card *table = tables; table < tables + COUNT_OF(tables); table++) {
        const struct devices *all = &dashboard->history->total.of[table->set->subsystem];
        for (size_t i = 0; i < all->count; i++) {
            if (!is_listed(dashboard, table->set->subsystem, all->items[i]))
                continue;
            double values[FIGURE_LIMIT];
            table->set->compute((struct figure_scope){span, NULL, all->items[i]->name}, values);
            json_t *row = row_add(rows, key_of(table->id, all->items[i]).s);
            for (size_t f = 0; table->headings[f]; f++) {
                const char *unit = table->set->metrics[f].unit;
                /* The only count is a mean queue depth. */
                row_add_figure(row, values[f], strcmp(unit, "count") == 0 ? "ratio" : unit);
            }
        }
    }
}

static void print_cpu(const struct drawing *drawing, const struct cpu_card *card,
                      const struct device *cpu)
{
    FILE *out = drawing->out;
    fputs("<li", out);
    const json_t *row = row_open(drawing, key_of(card->id, cpu).s);
    fprintf(out, " class=\"h%ld\"><small><span>CPU </span>",
            lround(row_value(row, 0) / 100 * (SHADES - 1)));
    escape_xml(out, cpu->name);
    fprintf(out,
            "</small> <b class=\"figure\">%s</b>"
            "<svg aria-hidden=\"true\"><rect width=\"%.0f%%\" height=\"100%%\"/></svg></li>",
            row_figure(row, 0), row_value(row, 0));
}

void devices_print_cpus(const struct drawing *drawing, enum subsystem subsystem)
{
    const struct cpu_card *card = subsystem == SUBSYSTEM_CPU ? &busy_card : &interrupts_card;
    const struct devices *cpus = &drawing->dashboard->history->total.of[subsystem];
    bool many = cpus->count > CPUS_AS_BARS;
    FILE *out = drawing->out;
    if (cpus->count == 0)
        return;
    fprintf(out, "<section id=\"%s\" class=\"cpus %s\"><h2>%s</h2><ol>", card->id,
            many ? "many" : "few", card->title);
    for (size_t i = 0; i < cpus->count; i++)
        print_cpu(drawing, card, cpus->items[i]);
    fputs("</ol>", out);
    if (many) {
        fputs("<div class=\"chart\"><div class=\"shades\"><span class=\"end\">0</span>", out);
        for (int shade = 0; shade < SHADES; shade++)
            fprintf(out, "<i class=\"h%d\"></i>", shade);
        fprintf(out, "<span class=\"end\">%s</span></div></div>", card->full);
    }
    fputs("</section>\n", out);
}

static int in_natural_order(const void *a, const void *b)
{
    return strverscmp((*(const struct device *const *)a)->name,
                      (*(const struct device *const *)b)->name);
}

static void print_device(const struct drawing *drawing, const struct table_card *table,
                         const struct device *device)
{
    FILE *out = drawing->out;
    fputs("<tr", out);
    const json_t *row = row_open(drawing, key_of(table->id, device).s);
    fputs("><th scope=\"row\">", out);
    escape_xml(out, device->name);
    for (size_t f = 0; table->headings[f]; f++)
        fprintf(out, "<td class=\"figure\" data-heading=\"%s\">%s", table->headings[f],
                row_figure(row, f));
}

static void print_table(const struct drawing *drawing, const struct table_card *table)
{
    const struct devices *all = &drawing->dashboard->history->total.of[table->set->subsystem];
    const struct device **listed = NULL;
    size_t count = 0;
    FILE *out = drawing->out;
    for (size_t i = 0; i < all->count; i++)
        if (is_listed(drawing->dashboard, table->set->subsystem, all->items[i]))
            APPEND(listed, count, all->items[i]);
    fprintf(out, "<section id=\"%s\"><h2>%s</h2>", table->id, table->title);
    if (count == 0) {
        fprintf(out, "<p class=\"nothing\">No %s was active in this time.</p></section>\n",
                table->noun);
        return;
    }
    qsort(listed, count, sizeof(const struct device *), in_natural_order);
    fprintf(out,
            "<div class=\"scroll\" tabindex=\"0\" role=\"region\" aria-label=\"%s\">"
            "<table><thead><tr><th>%s",
            table->title, table->noun);
    for (size_t f = 0; table->headings[f]; f++)
        fprintf(out, "<th>%s", table->headings[f]);
    fputs("<tbody>", out);
    for (size_t i = 0; i < count; i++)
        print_device(drawing, table, listed[i]);
    fputs("</table></div></section>\n", out);
    free(listed);
}

void devices_print_tables(const struct drawing *drawing)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (drawing->dashboard->history->total.of[tables[i].set->subsystem].count > 0)
            print_table(drawing, &tables[i]);
}
