#include "probes/io/fio_values.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/text.h"

#define DEEPEST_EXPRESSION 32

/* A long double holds every 64-bit integer. NaN stands for a fault in the text. */
struct scanner {
    const char *at;
    unsigned kilo; /* 0 for a time */
    unsigned depth;
    bool saw_unit;
};

static long double size_unit(const char *word, unsigned kilo)
{
    static const char prefixes[] = "kmgtp";
    const char *prefix = strchr(prefixes, tolower((unsigned char)word[0]));
    if (!prefix)
        return strcasecmp(word, "b") == 0 ? 1 : NAN;
    long double power = (long double)(prefix - prefixes + 1);
    if (strcasecmp(word + 1, "ib") == 0)
        return powl(kilo == 1024 ? 1000 : 1024, power);
    /* fio's manual counts Ki with KiB, but the program counts it with K. */
    bool is_plain = !word[1] || strcasecmp(word + 1, "b") == 0 || strcasecmp(word + 1, "i") == 0;
    return is_plain ? powl(kilo, power) : NAN;
}

static long double time_unit(const char *word)
{
    static const struct {
        const char *name;
        double us;
    } units[] = {{"us", 1},    {"usec", 1}, {"ms", 1e3},   {"msec", 1e3}, {"s", 1e6},
                 {"sec", 1e6}, {"m", 60e6}, {"h", 3600e6}, {"d", 86400e6}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcasecmp(word, units[i].name) == 0)
            return units[i].us;
    return NAN;
}

static bool take(struct scanner *scanner, char sign)
{
    scanner->at += strspn(scanner->at, " \t");
    bool is_next = *scanner->at == sign;
    scanner->at += is_next;
    return is_next;
}

/* Outside parentheses, fio reads 1.5G as 1, so a fraction is a fault there. */
static long double scan_number(struct scanner *scanner)
{
    const char *start = scanner->at;
    char *end, word[8] = "";
    if (!is_digit(*start))
        return NAN;
    bool is_hex = strncasecmp(start, "0x", 2) == 0;
    long double value = scanner->depth > 0 && !is_hex
                            ? strtold(start, &end)
                            : (long double)strtoull(start, &end, is_hex ? 16 : 10);
    size_t length = 0;
    for (; length + 1 < sizeof word && isalpha((unsigned char)end[length]); length++)
        word[length] = end[length];
    scanner->at = end + length;
    scanner->saw_unit |= length > 0;
    if (length == 0)
        return value;
    return value * (scanner->kilo ? size_unit(word, scanner->kilo) : time_unit(word));
}

static long double scan_sum(struct scanner *scanner);

static long double scan_operand(struct scanner *scanner)
{
    if (!take(scanner, '('))
        return scan_number(scanner);
    if (++scanner->depth > DEEPEST_EXPRESSION)
        return NAN;
    long double value = scan_sum(scanner);
    if (!take(scanner, ')'))
        return NAN;
    scanner->depth--;
    return value;
}

static long double scan_power(struct scanner *scanner)
{
    long double base = scan_operand(scanner);
    if (!take(scanner, '^'))
        return base;
    long double exponent = scan_operand(scanner);
    return isnan(base) || isnan(exponent) ? NAN : powl(base, exponent);
}

/* Whole numbers divide without a remainder. */
static long double scan_product(struct scanner *scanner)
{
    long double value = scan_power(scanner);
    while (!isnan(value)) {
        if (take(scanner, '*')) {
            value *= scan_power(scanner);
        } else if (take(scanner, '%')) {
            value = fmodl(value, scan_power(scanner));
        } else if (take(scanner, '/')) {
            long double divisor = scan_power(scanner);
            bool are_whole = value == truncl(value) && divisor == truncl(divisor);
            value = divisor == 0 ? NAN : are_whole ? truncl(value / divisor) : value / divisor;
        } else {
            break;
        }
    }
    return value;
}

static long double scan_sum(struct scanner *scanner)
{
    long double value = scan_product(scanner);
    while (!isnan(value)) {
        if (take(scanner, '+'))
            value += scan_product(scanner);
        else if (take(scanner, '-'))
            value -= scan_product(scanner);
        else
            break;
    }
    return value;
}

static int parse(struct scanner scanner, uint64_t plain_unit, const char *examples,
                 uint64_t *number, struct error *err)
{
    const char *text = scanner.at;
    long double value = scan_operand(&scanner);
    if (!scanner.saw_unit)
        value *= (long double)plain_unit;
    if (isnan(value) || *scanner.at || value < 0)
        return error_set(err, ERR_INPUT, "'%.60s' is not a whole number such as %s", text,
                         examples);
    if (value > (long double)FIO_LARGEST)
        return error_set(err, ERR_INPUT, "%.60s is too large", text);
    *number = (uint64_t)value;
    return 0;
}

int fio_parse_number(const char *text, unsigned kilo, uint64_t *number, struct error *err)
{
    return parse((struct scanner){text, kilo}, 1, "32, 4k or 1536m", number, err);
}

int fio_parse_time(const char *text, uint64_t plain_us, uint64_t *us, struct error *err)
{
    return parse((struct scanner){text}, plain_us, "30s, 5m or 1500ms", us, err);
}

char *fio_next_part(char **rest, const char *separators)
{
    char *part = *rest, *at = part;
    if (!part)
        return NULL;
    for (int depth = 0; *at && (depth > 0 || !strchr(separators, *at)); at++)
        depth += (*at == '(') - (*at == ')');
    *rest = *at ? at + 1 : NULL;
    *at = '\0';
    return text_trim(part);
}

char *fio_next_path(char **rest)
{
    char *path = *rest + strspn(*rest, ":"), *in = path, *out = path;
    for (; *in && *in != ':'; in++) {
        in += in[0] == '\\' && in[1] == ':';
        *out++ = *in;
    }
    *rest = *in ? in + 1 : in;
    *out = '\0';
    return *path ? path : NULL;
}
