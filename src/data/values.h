/* Integers, exact decimals and dates, from the text of a field. */
#ifndef MB_DATA_VALUES_H
#define MB_DATA_VALUES_H

#include "base/units.h"
#include "data/column.h"
#include "data/records.h"

/* The one plain spelling of an integer from -2^63 to 2^64-1: no plus, space or leading zero. */
bool value_plain_integer(struct field field, uint64_t *value, bool *negative);

/* `units` of the last of so many decimal places. */
struct exact_number {
    int64_t units;
    unsigned places;
};
#define MOST_EXACT_PLACES 18

/* Digits, perhaps with a sign and a point. False for other text, and for what does not fit. */
bool value_exact(struct field field, struct exact_number *number);
/* Is it like 1.234, where the point might instead mark thousands? */
bool value_might_group(struct field field);
/* The nearest double. */
double value_as_real(struct exact_number number);
/* A finite number in C's decimal notation; with `single`, the nearest float. */
bool value_real(struct field field, bool single, double *real);
/* An exact value with all its places, or a real one with the fewest digits that give it back. */
struct label value_format_number(struct value value, unsigned places);

/* A price is held as a count of ten-thousandths. */
#define DECIMAL_PLACES 4
#define DECIMAL_ONE 10000

/* What the values of one column have shown so far. All zeros is nothing. */
struct decimal_style {
    char mark;       /* '.' or ',' */
    unsigned places; /* the most that a value needed */
};

/* Takes 1234.5, 1234,5, 1,234.50, 1.234,50 and 1.2345e3. Refuses a value that could be read in two
 * ways. */
int value_decimal(struct field field, struct decimal_style *style, int64_t *value,
                  struct error *err);
/* With `places` digits after the point; the value has no more. */
struct label value_format_decimal(__int128 value, unsigned places);

/* Year first, as in 1997-05-01, perhaps at 00:00:00. Gives 19970501. */
int value_date(struct field field, int32_t *date, struct error *err);
/* The day after one in that form. */
int32_t value_next_date(int32_t date);

#endif
