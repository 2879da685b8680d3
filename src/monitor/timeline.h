/* A document's timeline: the system sampled in the background of a run (--monitor), with the run's
 * phases marked, or a recording. */
#ifndef MB_MONITOR_TIMELINE_H
#define MB_MONITOR_TIMELINE_H

#include <stdint.h>

#include "base/error.h"
#include "result/result.h"

struct recording;
struct timeline;

int timeline_start(double interval_s, struct timeline **timeline, struct error *err);
/* Times are of clock_ns. Called between samples, from one thread. */
void timeline_mark(struct timeline *timeline, const char *result, const char *phase,
                   uint64_t start_ns, uint64_t end_ns);
/* Stops sampling, frees the timeline, and stores it in the document as
 * "timeline": {"interval_s", "summary": {see figures_summary},
 *              "series": [as in a result; see monitor/history.h],
 *              "marks": [{"result", "phase", "start_s", "end_s"}]} */
void timeline_finish(struct timeline *timeline, struct document *document);

/* Reads a recording to its end, into the timeline, the machine and the date of an empty document.
 * One that was cut short makes the document interrupted, and one without an interval leaves it
 * empty. */
int timeline_from_recording(struct recording *recording, struct document *document,
                            struct error *err);

#endif
