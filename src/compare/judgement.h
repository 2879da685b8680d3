/* What a comparison found. Each output of mb compare is a view of it. It borrows names and numbers
 * from the documents that were compared, which must outlive it. */
#ifndef MB_COMPARE_JUDGEMENT_H
#define MB_COMPARE_JUDGEMENT_H

#include "compare/facts.h"
#include "compare/gated.h"
#include "compare/profiles.h"
#include "compare/verdict.h"
#include "result/expectation.h"

struct comparison {
    const char *name;
    struct figure figure; /* of the new result */
    double base;          /* the value that it is compared with */
    struct change change;
    bool imported; /* another tool measured it */
    double threshold;
    enum verdict verdict;
    char *advice; /* what would settle it, if it is gated and inconclusive */
    /* The warnings that it inherits from its two results: a range of the judgement's. */
    size_t first_warning, warning_count;
};

struct side_warning {
    const char *name;
    const char *side; /* "base" or "new" */
    const struct warning *warning;
};

enum gap_kind {
    GAP_MISSING,     /* only in the base */
    GAP_ADDED,       /* only in the new results: no fault, even under --strict */
    GAP_INTERRUPTED, /* compared on what there is */
    GAP_FAILED,      /* failed its check, so its figures mean nothing */
    GAP_NO_METRIC,
};
extern const char *const gap_names[];

/* Something that could not be compared, or not in full. */
struct gap {
    const char *name;
    enum gap_kind kind;
    char *message;
};

struct moved_counter {
    const char *name;
    const struct number *base, *new;
};

struct judgement {
    const struct document *new;
    double threshold;
    const char *base_label, *new_label; /* files or commands */
    size_t base_runs;                   /* above 1 for a history */
    size_t pairs;                       /* 0 for saved results */
    bool machines_differ;
    bool is_choice; /* between two machines, of which neither can be said to pass */

    struct differences differences;
    struct comparison *comparisons; /* the gated ones and the others */
    size_t comparison_count;
    struct side_warning *warnings;
    size_t warning_count;
    struct gap *gaps;
    size_t gap_count;
    struct expectation_outcomes expectations;
    struct moved_counter *moved;
    size_t moved_count;
    struct profile_changes *profiles; /* these explain, and never gate */
    size_t profile_count;
};

void judgement_add_gap(struct judgement *judgement, const char *name, enum gap_kind kind,
                       const char *format, ...) PRINTF_LIKE(4);
void judgement_free(struct judgement *judgement);

/* The gated comparisons with this verdict. */
size_t judgement_count(const struct judgement *judgement, enum verdict verdict);
/* The gaps that --strict counts. */
size_t judgement_fault_count(const struct judgement *judgement);
/* Is there neither a verdict nor an expectation? Then it cannot pass. */
bool judgement_is_empty(const struct judgement *judgement);
/* Are there gated comparisons, all of them inconclusive? The gate passes, but has shown nothing. */
bool judgement_is_undecided(const struct judgement *judgement);
bool judgement_passes(const struct judgement *judgement, bool strict);

#endif
