/* A measurement that is repeated in rounds over a longer run, so that its interval includes the
 * machine's drift. Samples taken back to back share one moment, and agree better than runs do. */
#ifndef MB_RESULT_ROUNDS_H
#define MB_RESULT_ROUNDS_H

#include "result/result.h"

/* What a probe's plans keep from one round to the next. All zeros until they keep something. */
struct round_state {
    void *state;
    void (*release)(void *state);
};

/* Tells a plan which round it is running in. */
struct round_info {
    unsigned index, count;
    const struct document *earlier; /* the merged results of its earlier rounds */
    struct round_state *kept;
};

/* Moves the results of one round into `merged`, joining those of the same name, and leaves `round`
 * without any. Each figure gets one sample a round, which is its value in that round; a result that
 * only one round gave stays as it is. params.rounds counts the rounds that gave a result.
 * Values and intervals are up to date after every call. */
void rounds_merge(struct document *merged, struct document *round);

/* A measurement runs in ROUNDS_MOST rounds, but may sit out those in the middle that are optional.
 * Six rounds give a median the interval from the lowest to the highest, and nine that from the
 * second lowest to the second highest.
 *
 * Stopping whenever an interval looks narrow would make it miss more often than it claims. So the
 * figures may decide only once, after the first four rounds, and the last two always run. Whatever
 * that decision is, the interval then misses only if six rounds fall on one side of the true median
 * (2 chances in 64), or if one of the first four is alone on its side of nine (8 in 512): 4.7%. */
#define ROUNDS_MOST 9
#define ROUNDS_FIRST 4
#define ROUNDS_LAST 2

static inline bool round_is_optional(unsigned index, unsigned count)
{
    return index >= ROUNDS_FIRST && index + ROUNDS_LAST < count;
}

/* Do the rounds so far agree on this figure so closely that more would add little? */
bool rounds_agree(const struct number *number);
/* Do they agree on nine in ten of the main figures that every round gave? */
bool rounds_mostly_agree(const struct document *merged, unsigned rounds);

/* After the last round: decides which warnings still apply to the merged figures. */
void rounds_finish(struct document *merged);

#endif
