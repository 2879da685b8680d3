/* The words that all views of a comparison share. The caller frees each char *. */
#ifndef MB_REPORT_COMPARE_WORDING_H
#define MB_REPORT_COMPARE_WORDING_H

#include "base/units.h"
#include "compare/fleet.h"
#include "compare/judgement.h"

/* Of a logarithm: "+4.2%", "-31%", "12.5×". */
struct label wording_change(double log_ratio);
/* "-1.0% to +2.6%", "+30% or more", "too noisy to tell" or "unknown". */
struct label wording_interval(struct change change);
struct label wording_base(const struct comparison *comparison);
/* The verdict; for a figure that is not gated, a milder word in brackets. */
const char *wording_verdict(const struct comparison *comparison);
/* Figures that are not gated are worth a row only when they have clearly moved. */
bool wording_is_notable(const struct comparison *comparison);

/* "the new result warns (preempted): other work held ...". */
char *wording_warning(const struct side_warning *inherited);
/* A comparison's advice and inherited warnings on one line; empty if it has none. */
char *wording_notes(const struct judgement *judgement, const struct comparison *comparison);
/* "latency_ns went from 120 ns to 156 ns: +30% (95% interval +27% to +33%, threshold 5%)", and
 * then its notes. */
char *wording_comparison(const struct judgement *judgement, const struct comparison *comparison);
/* "page_faults 120 → 4.80 k". */
char *wording_counter(const struct moved_counter *moved);
/* "base.json → new.json · threshold 5%". */
char *wording_title(const struct judgement *judgement);
/* What opens the list of differences. */
const char *wording_differences(const struct judgement *judgement);
/* "kernel: 6.1 → 6.5". */
char *wording_difference(const struct difference *difference);
/* "Failed: 1 regression, 4 unchanged." */
char *wording_outcome(const struct judgement *judgement, bool strict);
/* An array with one sentence for each distinct piece of advice, naming what it is for. */
json_t *wording_advice(const struct judgement *judgement);

/* "1,000 results · 2 kinds of machine · 1 outlier". */
char *wording_fleet_title(const struct fleet *fleet);
/* "998 results", and a warning when they are too few to judge. */
char *wording_group_size(const struct fleet_group *group);
/* "mem/seq bytes_per_s is 8.85 GB/s against 17.7 GB/s: 2.00× worse". */
char *wording_finding(const struct fleet_finding *finding);
/* "settings.governor is powersave, where most have performance". */
char *wording_setting(const struct difference *setting);

/* Titled lists of sentences, which a terminal and Markdown show alike. */
struct section {
    char *title;
    char **lines;
    size_t count;
};

/* All zeros is empty. No section is without lines. */
struct outline {
    struct section *sections;
    size_t count;
};

/* What goes before the table of figures, and what after. */
struct outline outline_of_differences(const struct judgement *judgement);
struct outline outline_of_remarks(const struct judgement *judgement);
/* The outliers, worst first, and then the other hosts that have a problem. */
struct outline outline_of_hosts(const struct fleet *fleet);
void outline_free(struct outline *outline);

#endif
