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

/* After the last round: decides which warnings still apply to the merged figures. */
void rounds_finish(struct document *merged);

#endif
