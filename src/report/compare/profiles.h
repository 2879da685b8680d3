/* The words and the JSON for what changed between two profiles. The caller frees each char *. */
#ifndef MB_REPORT_COMPARE_PROFILES_H
#define MB_REPORT_COMPARE_PROFILES_H

#include "base/units.h"
#include "compare/profiles.h"

/* "+1.20 s ±110 ms". */
struct label wording_time_difference(const struct time_change *change);
/* "write, called from flush_log". */
char *wording_changed_function(const struct time_change *change);
/* "upsert: 400 ms → 1.60 s (+1.20 s ±110 ms), 31% → 64% of the time, mostly memory_latency". */
char *wording_time_change(const struct time_change *change);
/* What the reader should know about the list, or why it is empty. */
char *wording_profile_note(const struct profile_changes *changes);

json_t *profile_changes_to_json(const struct profile_changes *changes);

#endif
