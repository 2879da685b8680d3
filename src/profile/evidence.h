/* The sentences that say how a cause is known, and what would help. */
#ifndef MB_PROFILE_EVIDENCE_H
#define MB_PROFILE_EVIDENCE_H

#include "profile/charges.h"

struct cause_case {
    const struct profile *profile;
    const struct charges *charges;
    const struct result *result;
    const struct charge *example; /* from the cause's largest place, and typical of it */
};

/* Sets "evidence", "advice" and "details" in the cause's JSON. Returns how its share was found. */
const char *evidence_write(const struct cause_case *of, json_t *cause);

#endif
