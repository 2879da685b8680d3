/* Numbers and lists as fio spells them, which is not as mb does: to fio, 4KiB is 4,000. */
#ifndef MB_PROBES_IO_FIO_VALUES_H
#define MB_PROBES_IO_FIO_VALUES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* No size, count or time may be larger, so that the sum of a few cannot overflow. */
#define FIO_LARGEST (UINT64_C(1) << 61)

/* A whole number, in decimal or after 0x, with a suffix such as k; or arithmetic in parentheses.
 * `kilo` is what k stands for, 1024 or 1000, and KiB stands for the other. */
int fio_parse_number(const char *text, unsigned kilo, uint64_t *number, struct error *err);
/* The same with a suffix such as ms, without which the unit is `plain_us` microseconds. */
int fio_parse_time(const char *text, uint64_t plain_us, uint64_t *us, struct error *err);

/* As strsep, but it trims the part, and leaves what is in parentheses whole. */
char *fio_next_part(char **rest, const char *separators);
/* The next path of a list such as a:b\:c, or NULL at its end. It changes the list. */
char *fio_next_path(char **rest);

#endif
