/* Writing a target's whole range before a run, and getting writes onto the device after one. */
#ifndef MB_PROBES_IO_FILL_H
#define MB_PROBES_IO_FILL_H

#include "probes/io/site.h"

/* Fills the target of that index, with stamps if the site has a generation for them and otherwise
 * with random data. An interrupt ends it early, and is no error. */
int fill_target(const struct bench *bench, const struct site *site, size_t index,
                struct error *err);

/* Waits until what was written is on the device, which is where a buffered write meets a full disk
 * or a bad sector, and then drops the range from the page cache. */
int settle_target(const struct target *target, struct error *err);

#endif
