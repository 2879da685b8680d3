/* Reads the lines of perf stat. It prints numbers in the user's locale even in -x and -j, so that
 * a German run gives "100,00" in both, and neither a CSV nor a JSON parser can read it. */
#include "import/perf_line.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define MAX_FIELDS 32
#define COPY(into, text) snprintf(into, sizeof(into), "%.*s", (int)sizeof(into) - 1, text)

/* What locales put between digits. */
static const char *const marks[] = {",", ".", "'", "\u2019", "\u066b", "\u066c"};
static const char *const spaces[] = {"\u00a0", "\u202f", "\u2009"};
static const char *const units[] = {"msec", "ns", "Joules", "MiB", "Bytes"};

static size_t prefix_length(const char *text, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_starts_with(text, list[i]))
            return strlen(list[i]);
    return 0;
}

static bool is_unit(const char *word)
{
    size_t length = prefix_length(word, units, COUNT_OF(units));
    return length && !word[length];
}

/* perf prints counts with no decimals or with two, and no locale ends a grouped number with two
 * digits. Times and the values of -j have more decimals, and are never grouped. */
static bool parse_number(const char *text, bool grouped, double *value)
{
    char plain[64];
    size_t length = 0, last_mark = 0;
    while (*text && length < sizeof(plain) - 8) {
        size_t mark = prefix_length(text, marks, COUNT_OF(marks));
        if (isdigit((unsigned char)*text))
            plain[length++] = *text++;
        else if (mark && length && isdigit((unsigned char)text[mark]))
            last_mark = length, text += mark;
        else
            return false;
    }
    int decimals = last_mark ? (int)(length - last_mark) : 0;
    snprintf(plain + length, 8, "e-%u", (unsigned)(grouped && decimals > 2 ? 0 : decimals) % 100);
    *value = strtod(plain, NULL);
    return length && !*text;
}

static bool parse_value(const char *text, bool grouped, struct perf_line *line)
{
    line->unsupported = strcmp(text, "<not supported>") == 0;
    line->value = NAN;
    return line->unsupported || strcmp(text, "<not counted>") == 0 ||
           parse_number(text, grouped, &line->value);
}

static bool is_event(const char *word)
{
    if (!isalpha((unsigned char)word[0]) || is_unit(word) || strlen(word) > 255)
        return false;
    for (bool has_terms = strchr(word, '/'); *word; word++)
        if (!isalnum((unsigned char)*word) && !strchr(has_terms ? "_-.:/=,@" : "_-.:", *word))
            return false;
    return true;
}

static void add_place(struct perf_line *line, const char *word)
{
    size_t used = strlen(line->place);
    snprintf(line->place + used, sizeof(line->place) - used, "%s%.60s", used ? " " : "", word);
}

static void set_running(struct perf_line *line, const char *percent)
{
    double value;
    if (parse_number(percent, false, &value) && value <= 100)
        line->running = value / 100;
}

/* The value of "key" : "text" or of "key" : 100,00, cut to fit. */
static bool json_value(const char *line, const char *key, char *value, size_t size)
{
    const char *at = strstr(line, key);
    if (!at)
        return false;
    at += strlen(key);
    at += strspn(at, " :\t");
    size_t length = *at == '"' ? strcspn(++at, "\"") : strspn(at, DIGITS ".,");
    while (length && at[length - 1] == ',')
        length--;
    snprintf(value, size, "%.*s", (int)length, at);
    return true;
}

static bool parse_json(const char *text, struct perf_line *line)
{
    static const char *const places[] = {"\"interval\"", "\"cpu\"",    "\"core\"",   "\"socket\"",
                                         "\"die\"",      "\"node\"",   "\"thread\"", "\"cache\"",
                                         "\"cgroup\"",   "\"cluster\""};
    char value[64];
    if (!json_value(text, "\"counter-value\"", value, sizeof(value)) ||
        !parse_value(value, false, line) ||
        !json_value(text, "\"event\"", line->name, sizeof(line->name)) || !is_event(line->name))
        return false;
    json_value(text, "\"unit\"", line->unit, sizeof(line->unit));
    if (json_value(text, "\"pcnt-running\"", value, sizeof(value)))
        set_running(line, value);
    if (json_value(text, "\"event-runtime\"", value, sizeof(value)))
        parse_number(value, false, &line->run_ns);
    line->has_metric = json_value(text, "\"metric-unit\"", value, sizeof(value)) && value[0] == '%';
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (json_value(text, places[i], value, sizeof(value)))
            add_place(line, value);
    return true;
}

static bool all_digits(const char *text)
{
    return *text && !text[strspn(text, DIGITS)];
}

/* A comma inside pmu/terms/ or inside quotes ends no field. */
static size_t split_fields(char *text, char separator, char **fields)
{
    size_t count = 0;
    while (text && count < MAX_FIELDS) {
        char *end = strchr(text, separator), *slash = strchr(text, '/'), *closing;
        if (*text == '"' && (closing = strchr(text + 1, '"'))) {
            end = strchr(closing, separator);
            *closing = '\0';
            text++;
        } else if (end && slash && slash < end && (closing = strchr(slash + 1, '/')) &&
                   memchr(slash, '=', (size_t)(closing - slash))) {
            end = strchr(closing, separator);
        }
        if (end)
            *end++ = '\0';
        fields[count++] = text_trim(text);
        text = end;
    }
    return count;
}

/* After the event: [cgroup], [variance%], run time, percent running, metric, its unit. */
static bool parse_csv_tail(char **fields, size_t count, bool comma, struct perf_line *line)
{
    size_t at = 0;
    if (count == 0 || (count == 1 && !*fields[0]))
        return true;
    for (size_t i = 0; i < count && i < 3; i++)
        if (text_ends_with(fields[i], "%") && isdigit((unsigned char)fields[i][0]))
            at = i + 1;
    if (at == 0 && count > 0 && !all_digits(fields[0]))
        add_place(line, fields[at++]);
    if (at + 1 >= count || !all_digits(fields[at]) || !isdigit((unsigned char)fields[at + 1][0]))
        return false;
    parse_number(fields[at], false, &line->run_ns);
    char percent[32];
    bool cut = comma && all_digits(fields[at + 1]) && at + 2 < count &&
               all_digits(fields[at + 2]) && strlen(fields[at + 2]) == 2;
    snprintf(percent, sizeof(percent), "%.8s%s%.8s", fields[at + 1], cut ? "." : "",
             cut ? fields[at + 2] : "");
    set_running(line, percent);
    line->has_metric = at + 2 < count && fields[count - 1][0] == '%';
    return true;
}

/* [place...], value, unit, event, and the tail. */
static bool parse_csv(char *text, char separator, struct perf_line *line)
{
    char *fields[MAX_FIELDS], value[64];
    size_t count = split_fields(text, separator, fields), event = 2;
    while (event < count && !(is_event(fields[event]) && !is_event(fields[event - 1]) &&
                              (!*fields[event - 1] || is_unit(fields[event - 1]))))
        event++;
    if (event >= count)
        return false;
    size_t first = event - 2;
    /* Only a value with a unit has decimals, which a decimal comma cuts off into a field. */
    bool cut = separator == ',' && first > 0 && *fields[event - 1] &&
               strcmp(fields[event - 1], "ns") != 0 && all_digits(fields[first]) &&
               strlen(fields[first]) == 2 && all_digits(fields[first - 1]);
    first -= cut;
    snprintf(value, sizeof(value), "%.40s%s%.2s", fields[first], cut ? "." : "",
             cut ? fields[first + 1] : "");
    for (size_t i = 0; i < first; i++)
        add_place(line, fields[i]);
    COPY(line->unit, fields[event - 1]);
    COPY(line->name, fields[event]);
    return parse_value(value, true, line) &&
           parse_csv_tail(fields + event + 1, count - event - 1, separator == ',', line);
}

/* Joins the groups of "11 861 387", and makes one word of "<not counted>". Columns are further
 * apart than one space, but for a short count and the event that follows it. */
static void join_groups(char *text)
{
    char *out = text;
    for (const char *at = text; *at;) {
        size_t space = *at == ' ' ? 1 : prefix_length(at, spaces, COUNT_OF(spaces));
        bool in_number = space && out > text && isdigit((unsigned char)out[-1]) &&
                         strspn(at + space, DIGITS) == 3;
        bool in_brackets = space && out - text >= 4 && strncmp(out - 4, "<not", 4) == 0;
        if (space && !in_number)
            *out++ = in_brackets ? '~' : ' ';
        if (!space)
            *out++ = *at;
        at += space ? space : 1;
    }
    *out = '\0';
}

static bool parse_time(char **words, size_t count, struct perf_line *line)
{
    size_t at = count > 2 && strcmp(words[1], "+-") == 0 ? 3 : 1;
    if (at + 1 >= count || strcmp(words[at], "seconds") != 0 ||
        !parse_number(words[0], false, &line->value))
        return false;
    COPY(line->name, strcmp(words[at + 1], "time") == 0 ? "elapsed" : words[at + 1]);
    line->kind = PERF_TIME;
    return true;
}

/* [place...] value [unit] event [cgroup] [# metric] [( +- 1.0% )] [(50.00%)] */
static bool parse_plain(char *text, struct perf_line *line)
{
    char *bracket = strrchr(text, '('), *words[MAX_FIELDS];
    if (bracket && isdigit((unsigned char)bracket[1]) && text_ends_with(bracket, "%)")) {
        bracket[strlen(bracket) - 2] = '\0';
        set_running(line, bracket + 1);
    }
    char *comment = strchr(text, '#');
    line->has_metric = comment && strchr(comment, '%');
    text[strcspn(text, "#(")] = '\0';
    join_groups(text);
    size_t count = 0, event = 1;
    for (char *word; count < MAX_FIELDS && (word = strsep(&text, " \t"));)
        if (*word)
            words[count++] = word;
    if (parse_time(words, count, line))
        return true;
    /* The last word that follows a value: CPU0 and S0-D0-C1 look like events too. */
    for (event = count; event-- > 1 && event + 2 >= count;) {
        size_t value = event - 1 - (event > 1 && is_unit(words[event - 1]));
        char *tilde = strchr(words[value], '~');
        if (tilde)
            *tilde = ' ';
        if (!is_event(words[event]) || !parse_value(words[value], true, line))
            continue;
        for (size_t i = 0; i < count; i++)
            if (i < value || i > event)
                add_place(line, words[i]);
        COPY(line->unit, value + 1 < event ? words[value + 1] : "");
        COPY(line->name, words[event]);
        return true;
    }
    return false;
}

static bool parse_heading(char *text, struct perf_line *line)
{
    static const char heading[] = "Performance counter stats for ";
    if (text_starts_with(text, "# started on"))
        return true;
    char *start = strstr(text, heading);
    if (!start)
        return false;
    char *open = strchr(start, '\''), *close = strrchr(start, '\'');
    if (open && close > open) {
        *close = '\0';
        COPY(line->name, open == start + strlen(heading) ? open + 1 : start + strlen(heading));
    }
    return true;
}

struct perf_line perf_line_parse(char *text)
{
    const struct perf_line blank = {PERF_COUNT, .running = 1};
    struct perf_line line = blank;
    text = text_trim(text);
    if (parse_heading(text, &line)) {
        line.kind = PERF_HEADING;
        return line;
    }
    if (*text == '#')
        return (struct perf_line){PERF_OTHER};
    if (strstr(text, "\"counter-value\""))
        return parse_json(text, &line) ? line : (struct perf_line){PERF_OTHER};
    for (const char *separator = ",;\t|"; *separator; separator++) {
        if (!strchr(text, *separator))
            continue;
        char *copy = alloc_string(text);
        bool parsed = parse_csv(copy, *separator, &line);
        free(copy);
        if (parsed)
            return line;
        line = blank;
    }
    return parse_plain(text, &line) ? line : (struct perf_line){PERF_OTHER};
}
