/* The one shape of every figure: a value with its unit, its source and its spread. */
#ifndef MB_RESULT_NUMBER_H
#define MB_RESULT_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum source {
    SOURCE_MEASURED,
    SOURCE_DERIVED,   /* a formula over measured values */
    SOURCE_ESTIMATED, /* a model or a scaled count; `method` says which */
    SOURCE_SIMULATED,
    SOURCE_UNAVAILABLE, /* `reason` says why; the value is NaN here and null in JSON */
};

/* How the method of a count begins if it was only scaled up from part of the time. */
#define METHOD_SCALED "scaled: "

enum better {
    BETTER_NEITHER,
    BETTER_LOWER,
    BETTER_HIGHER
};

enum aggregate {
    AGGREGATE_MEDIAN,
    AGGREGATE_P10,
    AGGREGATE_SUM,
    AGGREGATE_MAX,
    AGGREGATE_POOLED, /* the value is of the whole run, and is set, not computed from samples */
};

/* As spelled in JSON, indexed by the enums; each ends with NULL. */
extern const char *const source_names[], *const better_names[], *const aggregate_names[];

/* What a probe declares, once, about a figure that it reports. */
struct metric {
    const char *name;
    const char *unit; /* ns, s, cycles, GHz, bytes, bytes/s, 1/s, count, percent, ratio */
    enum better better;
    enum aggregate aggregate;
    enum source source;
    const char *method;
    bool main; /* the probe's answer: shown first, and what mb compare gates on */
};

/* Owns its strings and arrays. */
struct number {
    char *name, *unit;
    double value;
    enum source source;
    enum better better;
    enum aggregate aggregate;
    bool main;
    char *method, *reason;

    bool has_interval;
    double ci95[2];
    double *samples;
    unsigned *processes; /* which process gave each sample, from 0 */
    size_t sample_count;

    /* Counters only; NULL or NaN where they do not apply. */
    char *scope;    /* "user" or "user+kernel" */
    double running; /* the share of the time that it was counted, up to 1 */
    double ops;     /* the loads, I/Os or rows that it covers */
};

/* Named numbers in the order of their first mention. All zeros is empty. Pointers stay valid. */
struct numbers {
    struct number **items;
    size_t count;
};

struct number *numbers_find(const struct numbers *numbers, const char *name);
/* NaN when absent or unavailable. */
double numbers_value(const struct numbers *numbers, const char *name);

/* A blank number, without looking whether the name is taken: for readers of unique names. */
struct number *numbers_append(struct numbers *numbers, const char *name);
/* Sets the value, keeping any samples. A value that is not finite makes it unavailable. */
struct number *numbers_set(struct numbers *numbers, const struct metric *metric, double value);
struct number *numbers_unavailable(struct numbers *numbers, const struct metric *metric,
                                   const char *reason_format, ...) PRINTF_LIKE(3);
/* Appends one sample; one that is not finite is dropped. numbers_summarise gives the value. */
struct number *numbers_sample(struct numbers *numbers, const struct metric *metric, double value);
/* A deep copy under the same name, replacing any number of that name. */
struct number *numbers_copy(struct numbers *numbers, const struct number *from);
void numbers_remove(struct numbers *numbers, const char *name);
void numbers_summarise(struct numbers *numbers);
void numbers_free(struct numbers *numbers);

void number_add_sample(struct number *number, double value, unsigned process);
/* Sets the value and the interval from the samples, as `aggregate` says. */
void number_summarise(struct number *number);
void number_set_estimated(struct number *number, const char *method_format, ...) PRINTF_LIKE(2);
/* Half the interval's width as a share of the value; NaN without an interval. */
double number_spread(const struct number *number);

static inline bool number_available(const struct number *number)
{
    return number && number->source != SOURCE_UNAVAILABLE;
}

#endif
