/* The words that all views of machines side by side share. The caller frees each char * and each
 * json_t *. Machines are given by their positions. */
#ifndef MB_REPORT_SIDE_BY_SIDE_WORDING_H
#define MB_REPORT_SIDE_BY_SIDE_WORDING_H

#include "base/units.h"
#include "compare/side_by_side.h"

struct standing_words {
    const char *word;    /* beside a ratio */
    const char *mark;    /* in its place, where there is room for one character */
    const char *meaning; /* for the key; NULL if the word needs none */
};
extern const struct standing_words standing_words[STANDING_COUNT];

/* "A" for the first machine. */
struct label side_letter(size_t machine);
/* "AMD EPYC (Zen 3) · 2 cores · 23.5 GiB · price 0.096 · 3 surveys". */
char *side_description(const struct side_by_side *table, size_t machine);
/* "Of 18 figures, B is better than A in 3 and worse in 9; ...". */
char *side_conclusion(const struct side_by_side *table, size_t machine);

/* The median with its unit, or "n/a". */
struct label side_value(const struct side_cell *cell);
/* "0.72"; empty without a ratio. */
struct label side_ratio(struct performance performance);
/* "0.72× worse"; empty without a ratio. */
struct label side_verdict(struct performance performance);
/* "0.68 to 0.76"; empty without an interval. */
struct label side_interval(struct performance performance);
/* A rate divided by the machine's price; empty for any other figure. */
struct label side_rate_for_price(const struct side_by_side *table, const struct side_row *row,
                                 size_t machine);

/* How to read the ratios, with a key to the words, or to the marks, that the table uses. */
char *side_key(const struct side_by_side *table, bool with_marks);
/* Is any ratio not judged for a reason that side_notes can give? */
bool side_has_reasons(const struct side_by_side *table);
/* An array of sentences on what limits the comparison, such as missing prices. The reasons are how
 * the work differed and what disturbed a run. */
json_t *side_notes(const struct side_by_side *table, bool with_reasons);
/* "TLB reach on A and B (split_huge_pages); ...", without the disturbances; NULL for none. */
char *side_warnings(const struct side_by_side *table);

/* For each fact that is not the same on all machines, an array of each machine's text. */
json_t *side_differences(const struct side_by_side *table);
/* One such array as "6.1 on A and C; 6.8 on B". */
char *side_difference(const json_t *texts);

#endif
