/* The results of many machines: groups of like ones, and the hosts that stand out in each. */
#ifndef MB_COMPARE_FLEET_H
#define MB_COMPARE_FLEET_H

#include "compare/facts.h"
#include "compare/gated.h"
#include "result/string_table.h"

/* Of two hosts that differ, neither is the odd one. */
#define FLEET_LEAST_HOSTS 3

struct fleet_reading {
    size_t host;
    double value;
    double variance;   /* of its logarithm within its own run; NaN when unknown */
    char *disturbance; /* NULL, or the warning that its run was disturbed */
};

/* One gated figure, on each host of a group that has it. */
struct fleet_figure {
    char *name, *metric, *unit;
    enum better better;
    double threshold, median;
    struct fleet_reading *readings;
    size_t count;
};

struct fleet_group {
    char *label;   /* "AMD EPYC 7763 (Zen 3), 64 cores" */
    char *machine; /* the same without the microarchitecture, as the JSON has it */
    size_t host_count;
    struct fleet_figure *figures;
    size_t figure_count;
    struct string_table figure_index;
    json_t *votes; /* for each fact, how many hosts have each of its values */
};

struct fleet_finding {
    const struct fleet_figure *figure;
    double value;
    double slowdown; /* times as bad as the group's median: below 1 is better */
};

struct fleet_host {
    char *name, *file;
    size_t group;
    json_t *facts;
    struct fleet_finding *findings; /* worst first; none unless it is an outlier */
    size_t finding_count;
    struct differences settings; /* of an outlier: its group's value as base, its own as new */
    char **problems;             /* failed checks, missing benchmarks, disturbed runs */
    size_t problem_count;
    size_t failed_expectations;
};

/* All zeros is empty. It keeps no document, so its memory stays small. */
struct fleet {
    struct fleet_host *hosts;
    size_t host_count;
    struct fleet_group *groups;
    size_t group_count;
    struct string_table group_index;
    struct fleet_host **outliers; /* worst first */
    size_t outlier_count;
};

int fleet_add(struct fleet *fleet, const char *file, const struct document *document,
              const struct criteria *criteria, struct error *err);
void fleet_host_add_problem(struct fleet_host *host, const char *format, ...) PRINTF_LIKE(2);
void fleet_free(struct fleet *fleet);

/* Call it once, after the last fleet_add. Refuses a fleet without a figure to compare. */
int fleet_find_outliers(struct fleet *fleet, struct error *err);
/* A failed expectation fails it; under `strict`, so does a slow outlier or any other problem. */
bool fleet_host_passes(const struct fleet_host *host, bool strict);
bool fleet_passes(const struct fleet *fleet, bool strict);

#endif
