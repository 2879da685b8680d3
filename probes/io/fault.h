/* I/O that went wrong: counting it, and saying where and why. */
#ifndef MB_PROBES_IO_FAULT_H
#define MB_PROBES_IO_FAULT_H

#include "probes/io/content.h"
#include "probes/io/stream.h"

/* The outcome of a write that was held back, because it would have made a file longer. */
#define OUTCOME_PAST_END INT32_MIN
/* The outcome of a write that was held back, because the file has lost data that it had. */
#define OUTCOME_NEW_HOLES (INT32_MIN + 1)

/* An error or a short transfer. It ends the stream unless the settings say to go on. */
void fault_failed_io(struct stream *stream, const struct request *request);
/* A block that failed --verify. The stream goes on, to find the others. */
void fault_bad_block(struct stream *stream, const struct request *request, struct flaw flaw);
/* The engine failed with -errno, or with 0 has returned nothing for too long. Ends the stream
 * without waiting for what is in flight. */
void fault_lost_queue(struct stream *stream, int status, uint64_t waited_ns);

#endif
