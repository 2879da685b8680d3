/* The key numbers of several machines' surveys, as a table with a column for each machine. The
 * terminal, Markdown, JSON and the page are views of it. It borrows from the runs. */
#ifndef MB_COMPARE_SIDE_BY_SIDE_H
#define MB_COMPARE_SIDE_BY_SIDE_H

#include "compare/machines.h"
#include "compare/unpaired.h"

/* One for each letter, by which the views refer to them. More are a fleet. */
#define SIDE_BY_SIDE_MOST_MACHINES 26

/* How a machine's figure stands against the base. */
enum standing {
    STANDING_NONE, /* there is no ratio */
    STANDING_BETTER,
    STANDING_WORSE,
    STANDING_SAME,  /* the difference is smaller than the threshold */
    STANDING_NOISE, /* the difference is within the noise */
    STANDING_UNKNOWN_NOISE,
    STANDING_DISTURBED,
    STANDING_OTHER_WORK,
    STANDING_NO_DIRECTION, /* neither more nor less of the figure is better */
    STANDING_COUNT
};
extern const char *const standing_names[STANDING_COUNT];

/* Performance over that of the base, as a logarithm: above 0 is better, also for a latency. */
struct performance {
    struct change change;
    enum standing standing;
};

enum basis {
    BASIS_MEASURED,
    BASIS_PRICE, /* the performance for the same money */
    BASIS_COUNT
};

/* A key number of one survey. */
struct side_reading {
    const struct saved_run *run;
    const struct result *result;
    const struct number *number;
    const char *label;
};

/* One figure of one machine. It is empty if the machine's surveys lack the figure. */
struct side_cell {
    /* The newest first. All are of the same work, and disturbed only if no other was to be had. */
    struct side_reading *readings;
    size_t count;
    struct number median; /* of the readings, without an interval or samples; it owns nothing */
    struct performance on[BASIS_COUNT];
};

struct side_row {
    char *label;
    struct side_cell *cells; /* one for each machine */
    size_t base;             /* the first machine that has the figure */
};

struct side_price {
    const char *text; /* the tag "price" as it was typed, or NULL */
    double amount;    /* NaN unless that holds one number above zero */
};

struct side_by_side {
    const struct saved_run *runs;
    size_t run_count;
    struct machines machines;
    struct side_price *prices;  /* one for each machine */
    bool prices_in_other_units; /* such as $/h beside €/month; they are then not used */
    double threshold;
    struct side_row *rows;
    size_t row_count;
};

/* Are the runs all surveys, with key numbers, of 2 to 26 machines? If not, the table stays empty.
 * The caller frees it either way. */
bool side_by_side_build(struct side_by_side *table, const struct saved_run *runs, size_t count,
                        double threshold);
void side_by_side_free(struct side_by_side *table);

bool side_row_has_ratio(const struct side_by_side *table, const struct side_row *row,
                        enum basis basis);
/* Does any figure have a ratio for its price? */
bool side_by_side_has_prices(const struct side_by_side *table);
/* The figures of a machine that have this standing against the first machine. */
size_t side_by_side_count(const struct side_by_side *table, size_t machine, enum basis basis,
                          enum standing standing);

/* The result's name without what a survey fits to the machine: its widest instruction set, and for
 * a rate the count of all its cores. Two readings are of the same work if this and the workload's
 * version agree. The caller frees it. */
char *side_reading_work(const struct side_reading *reading);

#endif
