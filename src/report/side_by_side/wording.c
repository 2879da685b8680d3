/* Labels and sentences in plain text. Each view escapes them in its own way. */
#include "report/side_by_side/wording.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/machine_facts.h"
#include "report/terminal.h"

const struct standing_words standing_words[STANDING_COUNT] = {
    [STANDING_NONE] = {"", " "},
    [STANDING_BETTER] = {"better", "+"},
    [STANDING_WORSE] = {"worse", "-"},
    [STANDING_SAME] = {"same", " "},
    [STANDING_NOISE] = {"noise", " "},
    [STANDING_UNKNOWN_NOISE] = {"?", "?", "unknown noise"},
    [STANDING_DISTURBED] = {"!", "!", "a disturbed run"},
    [STANDING_OTHER_WORK] = {"≠", "≠", "different work"},
    [STANDING_NO_DIRECTION] = {"·", "·", "neither direction is better"},
};

struct label side_letter(size_t machine)
{
    return label_printf("%c", (int)('A' + machine));
}

char *side_description(const struct side_by_side *table, size_t machine)
{
    const struct known_machine *known = &table->machines.items[machine];
    char *text = machine_outline(known->newest->document);
    if (table->prices[machine].text)
        alloc_append(&text, " · ", "price %s", table->prices[machine].text);
    if (known->run_count > 1)
        alloc_append(&text, " · ", "%zu surveys%s", known->run_count,
                     known->host_count > 1 ? label_printf(" of %zu hosts", known->host_count).s
                                           : "");
    return text;
}

static size_t count_ratios(const struct side_by_side *table, size_t machine, enum basis basis)
{
    size_t count = 0;
    for (enum standing standing = STANDING_BETTER; standing < STANDING_COUNT; standing++)
        count += side_by_side_count(table, machine, basis, standing);
    return count;
}

char *side_conclusion(const struct side_by_side *table, size_t machine)
{
    size_t shared = count_ratios(table, machine, BASIS_MEASURED);
    if (shared == 0)
        return alloc_printf("%s has no figure in common with A.", side_letter(machine).s);
    size_t better = side_by_side_count(table, machine, BASIS_MEASURED, STANDING_BETTER);
    size_t worse = side_by_side_count(table, machine, BASIS_MEASURED, STANDING_WORSE);
    size_t close = side_by_side_count(table, machine, BASIS_MEASURED, STANDING_SAME) +
                   side_by_side_count(table, machine, BASIS_MEASURED, STANDING_NOISE);
    char *text =
        alloc_printf("Of %zu figure%s, %s is better than A in %zu and worse in %zu", shared,
                     shared == 1 ? "" : "s", side_letter(machine).s, better, worse);
    if (close > 0)
        alloc_append(&text, "; ", "%zu show%s no clear difference", close, close == 1 ? "s" : "");
    if (better + worse + close < shared)
        alloc_append(&text, "; ", "%zu cannot be judged", shared - better - worse - close);
    if (count_ratios(table, machine, BASIS_PRICE) > 0)
        alloc_append(&text, ". ",
                     "At %s× the price, it is the better buy in %zu and the worse in %zu",
                     format_real(table->prices[machine].amount / table->prices[0].amount).s,
                     side_by_side_count(table, machine, BASIS_PRICE, STANDING_BETTER),
                     side_by_side_count(table, machine, BASIS_PRICE, STANDING_WORSE));
    alloc_append(&text, "", ".");
    return text;
}

struct label side_value(const struct side_cell *cell)
{
    return terminal_value(cell->count ? &cell->median : NULL);
}

/* At most four characters, so that ten machines fit a terminal. */
static struct label format_ratio(double logarithm)
{
    double ratio = exp(logarithm);
    if (ratio < 0.005 || ratio >= 999.5)
        return label_printf(ratio < 1 ? "<.01" : ">999");
    return ratio < 1 ? label_printf("%.2f", ratio) : format_real(ratio);
}

struct label side_ratio(struct performance performance)
{
    if (performance.standing == STANDING_NONE)
        return (struct label){""};
    return format_ratio(performance.change.centre);
}

struct label side_verdict(struct performance performance)
{
    if (performance.standing == STANDING_NONE)
        return (struct label){""};
    return label_printf("%s× %s", side_ratio(performance).s,
                        standing_words[performance.standing].word);
}

struct label side_interval(struct performance performance)
{
    if (performance.standing == STANDING_NONE || !change_is_bounded(performance.change))
        return (struct label){""};
    if (change_is_too_noisy(performance.change))
        return label_printf("too noisy");
    return label_printf("%s to %s", format_ratio(performance.change.low).s,
                        format_ratio(performance.change.high).s);
}

struct label side_rate_for_price(const struct side_by_side *table, const struct side_row *row,
                                 size_t machine)
{
    struct side_cell cell = row->cells[machine];
    cell.median.value /= table->prices[machine].amount;
    if (cell.count == 0 || !isfinite(cell.median.value) || !text_ends_with(cell.median.unit, "/s"))
        return (struct label){""};
    return side_value(&cell);
}

static bool is_used(const struct side_by_side *table, enum standing standing)
{
    for (size_t i = 0; i < table->row_count; i++)
        for (size_t machine = 0; machine < table->machines.count; machine++)
            if (table->rows[i].cells[machine].on[BASIS_MEASURED].standing == standing)
                return true;
    return false;
}

bool side_has_reasons(const struct side_by_side *table)
{
    return is_used(table, STANDING_OTHER_WORK) || is_used(table, STANDING_DISTURBED);
}

char *side_key(const struct side_by_side *table, bool with_marks)
{
    char *text = alloc_string("Above 1 is better, also for a latency.");
    alloc_append(&text, " ",
                 with_marks ? "Better (+) and worse (-) are beyond the noise, and beyond %g%%."
                            : "\"Same\" is within %g%%, and \"noise\" is too uncertain to call.",
                 100 * table->threshold);
    char *unjudged = NULL;
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++)
        if (standing_words[standing].meaning && is_used(table, standing))
            alloc_append(&unjudged, ", ", "%s (%s)", standing_words[standing].meaning,
                         standing_words[standing].mark);
    if (unjudged)
        alloc_append(&text, " ", "Not judged: %s.", unjudged);
    free(unjudged);
    if (table->run_count < 2 * table->machines.count)
        alloc_append(&text, " ", "A VM varies by the hour, so survey it several times.");
    return text;
}
