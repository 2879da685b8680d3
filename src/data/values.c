/* Integers, exact decimals and dates, from the text of a field. Nothing is rounded or guessed. */
#include "data/values.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

#define WHOLE_DIGITS_LIMIT 14
#define RESPELLED_BYTES 40
#define REAL_BYTES 400 /* the largest double has 309 digits */

static bool take(struct field *text, const char *characters)
{
    if (text->length == 0 || !strchr(characters, text->text[0]))
        return false;
    text->text++;
    text->length--;
    return true;
}

/* Appends digits to *value, and counts them. Too many wrap around: the caller checks the count. */
static size_t take_digits(struct field *text, uint64_t *value)
{
    size_t count = 0;
    for (; count < text->length && is_digit(text->text[count]); count++)
        *value = *value * 10 + (unsigned)(text->text[count] - '0');
    text->text += count;
    text->length -= count;
    return count;
}

bool value_plain_integer(struct field field, uint64_t *value, bool *negative)
{
    *negative = field.length > 0 && field.text[0] == '-';
    size_t at = *negative;
    if (at == field.length || (field.text[at] == '0' && field.length > 1))
        return false;
    uint64_t magnitude = 0;
    for (; at < field.length; at++)
        if (!is_digit(field.text[at]) || __builtin_mul_overflow(magnitude, 10, &magnitude) ||
            __builtin_add_overflow(magnitude, field.text[at] - '0', &magnitude))
            return false;
    *value = *negative ? -magnitude : magnitude;
    return !*negative || magnitude <= (uint64_t)INT64_MAX + 1;
}

bool value_exact(struct field field, struct exact_number *number)
{
    bool negative = field.length > 0 && field.text[0] == '-', has_digit = false;
    take(&field, "+-");
    size_t point = field.length;
    uint64_t magnitude = 0;
    for (size_t at = 0; at < field.length; at++) {
        if (field.text[at] == '.' && point == field.length)
            point = at;
        else if (!is_digit(field.text[at]) || __builtin_mul_overflow(magnitude, 10, &magnitude) ||
                 __builtin_add_overflow(magnitude, field.text[at] - '0', &magnitude))
            return false;
        has_digit |= at != point;
    }
    size_t places = point < field.length ? field.length - point - 1 : 0;
    *number = (struct exact_number){(int64_t)(negative ? -magnitude : magnitude), (unsigned)places};
    return has_digit && places <= MOST_EXACT_PLACES && magnitude <= (uint64_t)INT64_MAX + negative;
}

static struct label format_exact(__int128 units, unsigned places)
{
    unsigned __int128 rest = units < 0 ? -(unsigned __int128)units : (unsigned __int128)units;
    struct label label;
    char backward[sizeof label.s];
    size_t length = 0;
    for (unsigned digit = 0; rest > 0 || digit <= places; digit++) {
        /* Dividing 128 bits is slow, and rarely needed. */
        unsigned __int128 tenth = rest >> 64 ? rest / 10 : (uint64_t)rest / 10;
        if (digit == places && places > 0)
            backward[length++] = '.';
        backward[length++] = (char)('0' + (rest - 10 * tenth));
        rest = tenth;
    }
    if (units < 0)
        backward[length++] = '-';
    for (size_t i = 0; i < length; i++)
        label.s[i] = backward[length - 1 - i];
    label.s[length] = '\0';
    return label;
}

double value_as_real(struct exact_number number)
{
    double units = (double)number.units, scale = 1;
    if (fabs(units) >= 0x1p53)
        return strtod(format_exact(number.units, number.places).s, NULL);
    for (unsigned i = 0; i < number.places; i++)
        scale *= 10;
    return units / scale;
}

bool value_real(struct field field, bool single, double *real)
{
    char text[REAL_BYTES], *end;
    if (field.length == 0 || field.length >= sizeof text)
        return false;
    memcpy(text, field.text, field.length);
    text[field.length] = '\0';
    *real = single ? strtof(text, &end) : strtod(text, &end);
    return !*end && !strpbrk(text, "xX") && isfinite(*real);
}

struct label value_format_number(struct value value, unsigned places)
{
    if (value.kind == VALUE_EXACT)
        return format_exact(value.exact, places);
    /* Most doubles in tables are short decimals, which need no printf. */
    struct exact_number number = {fabs(value.real) < 1e9 ? llround(value.real * 1e6) : 0, 6};
    if (value_as_real(number) == value.real) {
        for (; number.places > 1 && number.units % 10 == 0; number.places--)
            number.units /= 10;
        return format_exact(number.units, number.places);
    }
    struct label label = label_printf("%.15g", value.real);
    for (int digits = 16; digits <= 17 && strtod(label.s, NULL) != value.real; digits++)
        label = label_printf("%.*g", digits, value.real);
    return label;
}

/* The decimal mark: the last dot or comma, unless that one only groups digits. 0 for none, and '?'
 * for 1,234, which is either. */
static char find_mark(struct field text, char known)
{
    size_t last = 0, dots = 0, commas = 0;
    for (size_t i = 0; i < text.length; i++) {
        dots += text.text[i] == '.';
        commas += text.text[i] == ',';
        if (text.text[i] == '.' || text.text[i] == ',')
            last = i;
    }
    if (dots + commas == 0 || (dots + commas > 1 && (!dots || !commas)))
        return 0;
    char mark = text.text[last];
    bool might_group = dots + commas == 1 && text.length - last == 4 && last >= 1 && last <= 3 &&
                       text.text[0] != '0';
    if (might_group && known)
        return (char)(mark == known ? mark : 0);
    return (char)(might_group && mark == ',' ? '?' : mark);
}

bool value_might_group(struct field field)
{
    take(&field, "+-");
    return find_mark(field, ',') == 0;
}

/* Digits, perhaps in groups of three. Gives their number, or SIZE_MAX for a group that is wrong. */
static size_t take_whole(struct field *text, char mark, uint64_t *whole)
{
    const char *groupers = mark == '.' ? ", '" : mark == ',' ? ". '" : ",. '";
    size_t digits = take_digits(text, whole);
    for (bool first = true; take(text, groupers); first = false) {
        if ((first && (digits == 0 || digits > 3)) || take_digits(text, whole) != 3)
            return SIZE_MAX;
        digits += 3;
    }
    return digits;
}

static int plain_decimal(struct field field, struct decimal_style *style, int64_t *value,
                         struct error *err)
{
    struct field text = field_trimmed(field);
    bool negative = text.length > 0 && text.text[0] == '-';
    take(&text, "+-");
    char mark = find_mark(text, style->mark);
    if (mark == '?')
        return error_set(err, ERR_INPUT,
                         "the comma in %s may mark thousands or decimals; write it with a point",
                         field_label(field).s);
    uint64_t whole = 0, fraction = 0;
    size_t digits = take_whole(&text, mark, &whole), places = 0, zeros = 0;
    if (mark && take(&text, ".,")) {
        for (; text.length > 0 && text.text[text.length - 1] == '0'; text.length--)
            zeros++;
        places = take_digits(&text, &fraction);
    }
    if (digits == SIZE_MAX || digits + places + zeros == 0 || text.length > 0)
        return error_set(err, ERR_INPUT, "%s is not a decimal number such as 1234.56",
                         field_label(field).s);
    if (digits > WHOLE_DIGITS_LIMIT || places > DECIMAL_PLACES)
        return error_set(err, ERR_INPUT,
                         "%s is past the limit of %d digits before the point and %d after it; "
                         "round it",
                         field_label(field).s, WHOLE_DIGITS_LIMIT, DECIMAL_PLACES);
    if (mark && style->mark && mark != style->mark)
        return error_set(err, ERR_INPUT,
                         "%s has the decimal mark '%c', but earlier rows have '%c'; write all "
                         "like 1234.56",
                         field_label(field).s, mark, style->mark);
    if (mark)
        style->mark = mark;
    if (places > style->places)
        style->places = (unsigned)places;
    for (; places < DECIMAL_PLACES; places++)
        fraction *= 10;
    *value = (int64_t)(whole * DECIMAL_ONE + fraction) * (negative ? -1 : 1);
    return 0;
}

/* Writes 1.25E+03 as 1250.0000, by moving the mark, so that nothing is rounded. */
static bool expand_exponent(char *text, size_t size)
{
    static const char zeros[] = "00000000000000000000";
    char *start = text + (*text == '-' || *text == '+'), *exponent = strpbrk(start, "eE"), *end;
    if (!exponent || !is_digit(*start))
        return false;
    long shift = strtol(exponent + 1, &end, 10), padding = (long)strlen(zeros);
    int whole = (int)strspn(start, "0123456789"), has_mark = start + whole < exponent;
    if (*end || !is_digit(end[-1]) || shift <= -padding || shift >= padding ||
        (has_mark && !strchr(".,", start[whole])))
        return false;
    char digits[2 * sizeof zeros + RESPELLED_BYTES], mark = (char)(has_mark ? start[whole] : '.');
    snprintf(digits, sizeof digits, "%s%.*s%.*s%s0000", zeros, whole, start,
             (int)(exponent - start) - whole - has_mark, start + whole + has_mark, zeros);
    int point = (int)(padding + whole + shift), first = (int)strspn(digits, "0");
    first = first < point ? first : point - 1;
    return snprintf(start, size - 1, "%.*s%c%s", point - first, digits + first, mark,
                    digits + point) < (int)size - 1;
}

int value_decimal(struct field field, struct decimal_style *style, int64_t *value,
                  struct error *err)
{
    if (plain_decimal(field, style, value, err) == 0)
        return 0;
    /* The rarer spellings: an exponent, and no-break spaces between thousands. */
    struct field typed = field_trimmed(field);
    char text[4 * RESPELLED_BYTES] = "";
    size_t length = 0;
    for (size_t at = 0; at < typed.length && typed.length < RESPELLED_BYTES; at++) {
        bool wide = typed.length - at >= 2 && memcmp(typed.text + at, "\u00a0", 2) == 0;
        bool narrow = typed.length - at >= 3 && memcmp(typed.text + at, "\u202f", 3) == 0;
        text[length++] = (char)(wide || narrow ? ' ' : typed.text[at]);
        at += wide + 2 * narrow;
    }
    struct error ignored;
    if (length == typed.length && !expand_exponent(text, sizeof text))
        return -1;
    return plain_decimal((struct field){text, strlen(text)}, style, value, &ignored);
}

struct label value_format_decimal(__int128 value, unsigned places)
{
    for (unsigned i = places; i < DECIMAL_PLACES; i++)
        value /= 10;
    return format_exact(value, places);
}

static uint64_t days_in_month(uint64_t year, uint64_t month)
{
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month - 1] + (month == 2 && leap);
}

static bool take_date(struct field *text, uint64_t *year, uint64_t *month, uint64_t *day)
{
    size_t digits = take_digits(text, year);
    if (digits == 8) {
        *day = *year % 100;
        *month = *year / 100 % 100;
        *year /= 10000;
        return true;
    }
    return digits == 4 && take(text, "-/.") && take_digits(text, month) <= 2 && take(text, "-/.") &&
           take_digits(text, day) <= 2;
}

int value_date(struct field field, int32_t *date, struct error *err)
{
    struct field text = field_trimmed(field);
    uint64_t year = 0, month = 0, day = 0;
    bool valid = take_date(&text, &year, &month, &day);
    if (take(&text, " T"))
        while (take(&text, "0:.+Z"))
            continue;
    if (!valid || text.length > 0)
        return error_set(err, ERR_INPUT,
                         "%s is not a date with the year first and no time of day; write it like "
                         "1997-05-01",
                         field_label(field).s);
    if (month < 1 || month > 12 || day < 1 || day > days_in_month(year, month))
        return error_set(err, ERR_INPUT, "there is no day %s", field_label(field).s);
    *date = (int32_t)(year * 10000 + month * 100 + day);
    return 0;
}

int32_t value_next_date(int32_t date)
{
    int32_t year = date / 10000, month = date / 100 % 100;
    if ((uint64_t)(date % 100) < days_in_month((uint64_t)year, (uint64_t)month))
        return date + 1;
    return month < 12 ? year * 10000 + (month + 1) * 100 + 1 : (year + 1) * 10000 + 101;
}
