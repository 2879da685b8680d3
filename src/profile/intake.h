/* The two ways in which the profile learns something: perf_event's records, and looks at /proc. */
#ifndef MB_PROFILE_INTAKE_H
#define MB_PROFILE_INTAKE_H

#include "profile/profile.h"
#include "profile/rings.h"

void intake_records(struct profile *profile, struct record_batch batch);

/* Looks at the threads that may have entered a wait since the last look, `ns` ago. Looks come at
 * random times, so each wait is seen in proportion to its length. */
void intake_snapshots(struct profile *profile, double ns);
/* Without perf_event, nothing else tells of new threads and processes. */
void intake_newcomers(struct profile *profile);

#endif
