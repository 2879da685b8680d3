/* Matches the results of two sides by name and judges each figure. */
#ifndef MB_COMPARE_JUDGE_H
#define MB_COMPARE_JUDGE_H

#include "compare/judgement.h"

struct sides {
    const char *base_label, *new_label;
    /* Earlier runs on one kind of machine, the latest first. */
    struct document *const *base;
    size_t base_count;
    const struct document *new;
    /* Above 0 if the samples of one process number ran side by side; and how long that took. */
    size_t pairs;
    double seconds;
};

/* Refuses sides that have no benchmark in common. The caller frees the judgement either way. */
int judge(const struct sides *sides, const struct criteria *criteria, struct judgement *judgement,
          struct error *err);

/* Would more pairs add nothing to any gated comparison? */
bool judge_is_settled(const struct judgement *judgement);

/* Fills in a comparison that has its figure and threshold. `earlier` is the same figure in one or
 * more base runs, the latest first. */
void estimate(struct comparison *comparison, const struct number *const *earlier, size_t count,
              const struct sides *sides, double risk);

#endif
