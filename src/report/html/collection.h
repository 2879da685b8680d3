/* The documents of a page, sorted out: which machine each is from, what to call it, and which of
 * its results are current and which are history. */
#ifndef MB_REPORT_HTML_COLLECTION_H
#define MB_REPORT_HTML_COLLECTION_H

#include "report/html/html.h"
#include "result/set.h"

/* Machines past this many appear only in the charts that overlay them. */
#define DETAILED_MACHINES 12

struct machine {
    char *name;
    const struct document *newest;
    size_t index, host_count;
    bool overlaid; /* some benchmark has more than one current run on it */
};

struct run {
    const struct document *document;
    const char *path, *file_name;
    struct machine *machine;
    char *label; /* tells it from runs that it is drawn beside; empty if there are none */
    size_t index;
    size_t number; /* its place in the history, from 1; 0 if it is no part of one */
    bool from_folder;
    bool current; /* it has a current result, or none at all */
    bool has_current_summary;
    bool has_plain_result; /* one that is no point of a sweep */
};

struct entry {
    const struct run *run;
    const struct result *result;
    const json_t *key_number; /* optional: the item of a survey's summary that cites the result */
};

struct entries {
    struct entry *items;
    size_t count;
};

struct collection {
    struct run *runs; /* in the order given */
    struct machine **machines;
    size_t run_count, machine_count;
    struct entries current;          /* in the order given */
    struct entries history;          /* oldest first; it ends with current results */
    const struct run **history_runs; /* oldest first */
    size_t history_run_count;
    struct side_by_side *side_by_side; /* NULL unless the runs are surveys of several machines */
};

void collection_build(struct collection *collection, const struct saved_run *inputs, size_t count);
void collection_free(struct collection *collection);

static inline bool run_is_detailed(const struct run *run)
{
    return run->current && run->machine->index < DETAILED_MACHINES;
}

/* The surveys of many machines get a chart for each benchmark, with a line for each machine. One
 * chart of all their benchmarks would have too many lines to read. */
static inline bool separates_benchmarks(const struct collection *collection)
{
    return collection->side_by_side && collection->machine_count > 3;
}

/* A setup phase is timed, but is no part of its result's time. */
static inline bool is_setup(const struct part *phase)
{
    return fields_bool(phase->facts, "setup", false);
}

/* The curve that a result is a point of, or NULL. */
const char *sweep_of(const struct result *result);
/* The result's answer: its first main metric with a value, else its first with a value, or NULL. */
const struct number *answer_of(const struct result *result);

/* Appends the results that have this role in the set of `member`. */
void entries_add_role(struct entries *entries, const struct entry *member, const char *role);

/* Entries that have the same key, in the order of each key's first mention. */
struct groups {
    struct entries *items;
    size_t count;
};
/* Gives a key, to be freed, or NULL to leave the entry out. */
typedef char *group_key(const struct entry *entry);
/* One group for each set of each run that is shown in detail. */
group_key by_detailed_set;
struct groups groups_by(struct entries entries, group_key *key);
void groups_free(struct groups *groups);

#endif
