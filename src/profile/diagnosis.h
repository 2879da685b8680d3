/* Turns a finished profile into the parts of a result that mb-why(1) describes. */
#ifndef MB_PROFILE_DIAGNOSIS_H
#define MB_PROFILE_DIAGNOSIS_H

#include "profile/charges.h"

/* Adds "causes", "functions", "frames", "stacks", the threads and the warnings. `result` already
 * has the run's times and counters. */
void diagnosis_write(struct profile *profile, struct result *result);

/* Its parts. */
void diagnosis_write_causes(const struct profile *profile, const struct charges *charges,
                            struct result *result);
void diagnosis_write_stacks(struct profile *profile, const struct charges *charges,
                            struct result *result);
/* A number in percent, to a hundredth. */
json_t *diagnosis_share(double part, double whole, const char *method);
/* It lived long enough, but had next to nothing to do. */
bool diagnosis_is_idle(const struct profile *profile, const struct charges *charges);
bool diagnosis_is_too_short(const struct profile *profile, const struct charges *charges);

struct cause_case {
    const struct profile *profile;
    const struct charges *charges;
    const struct result *result;
    const struct charge *example; /* from the cause's largest place, and typical of it */
};

/* Sets "evidence", "advice" and "details" in the cause's JSON. Returns how its share was found. */
const char *evidence_write(const struct cause_case *of, json_t *cause);

#endif
