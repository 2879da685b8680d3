/* Names, facts and times as a page spells them. The caller frees a string that is returned. */
#ifndef MB_REPORT_HTML_WORDS_H
#define MB_REPORT_HTML_WORDS_H

#include "base/units.h"
#include "module/module.h"

/* A metric's name without its unit: "latency_p99_ns" is "latency p99". */
struct label words_for(const char *name);
/* The label that the result's module gives a metric, or else those words. */
struct label metric_label(const struct result *result, const char *name);
struct label capitalised(struct label words);
/* Is `part` what stands between two slashes of a result's name, or at one of its ends? */
bool name_has_part(const char *name, const char *part);
/* "a · b", or whichever is not empty. */
char *join_labels(const char *a, const char *b);
/* "rack=7 · commit=abc"; `fields` may be NULL. */
char *fields_in_words(const json_t *fields);
/* A document's "started" as "2026-12-25 05:00 UTC". */
struct label time_in_words(const char *stamp);

#endif
