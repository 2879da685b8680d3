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
#include "import/importer.h"

#define MAX_FIELDS 32
#define COPY(into, text) snprintf(into, sizeof(into), "%.*s", (int)sizeof(into) - 1, text)

/* What locales put between digits. */
static const char *const marks[] = {",", ".", "'", "\u2019", "\u066b", "\u066c"};
static const char *const spaces[] = {"\u00a0", "\u202f", "\u2009"};
static const char *const units[] = {"msec",  "ns",      "us",     "Joules", "MiB", "MB",
                                    "Bytes", "64Bytes", "mWatts", "rpm",    "'C"};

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

/* perf prints counts with no decimals, two or six, and no locale ends a grouped number with two or
 * six digits. Times and the values of -j have more decimals, and are never grouped. */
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
    snprintf(plain + length, 8, "e-%u",
             (unsigned)(grouped && decimals > 2 && decimals != 6 ? 0 : decimals) % 100);
    *value = strtod(plain, NULL);
    return length && !*text;
}

static bool parse_value(const char *text, bool grouped, struct perf_line *line)
{
    line->unsupported = strcmp(text, "<not~supported>") == 0;
    line->count.value = NAN;
    return line->unsupported || strcmp(text, "<not~counted>") == 0 ||
           parse_number(text, grouped, &line->count.value);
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
    size_t whole = strspn(word, DIGITS);
    if (whole && word[whole] == '.' && !word[whole + 1 + strspn(word + whole + 1, DIGITS)]) {
        COPY(line->interval, word);
        return;
    }
    size_t used = strlen(line->place);
    snprintf(line->place + used, sizeof(line->place) - used, "%s%.60s", used ? " " : "", word);
}

static void set_running(struct perf_line *line, const char *percent)
{
    double value;
    if (parse_number(percent, false, &value) && value <= 100)
        line->count.running = value / 100;
}

/* Of "0.10%", with anything after the number. */
static void set_spread(struct perf_line *line, const char *text)
{
    char percent[16];
    snprintf(percent, sizeof(percent), "%.*s", (int)strcspn(text, "%"), text);
    if (parse_number(percent, false, &line->spread))
        line->spread /= 100;
    else
        line->spread = 0;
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
        parse_number(value, false, &line->count.run_ns);
    if (json_value(text, "\"variance\"", value, sizeof(value)))
        set_spread(line, value);
    line->has_metric = json_value(text, "\"metric-unit\"", value, sizeof(value)) && value[0] == '%';
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (json_value(text, places[i], value, sizeof(value)))
            add_place(line, value);
    return true;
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
        if (end && separator == ':' && end[1] &&
            strchr(":", end[1 + strspn(end + 1, PERF_MODIFIERS)]) && end[1] != ':' &&
            isalpha((unsigned char)*text))
            end = strchr(end + 1, separator);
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
    char percent[32];
    if (at > 0) {
        bool cut = comma && at > 1 && !strchr(fields[at - 1], '.');
        snprintf(percent, sizeof(percent), "%.8s%s%.8s", cut ? fields[at - 2] : "", cut ? "." : "",
                 fields[at - 1]);
        set_spread(line, percent);
        if (at > 1U + cut)
            add_place(line, fields[0]);
    } else if (!log_is_count(fields[0])) {
        add_place(line, fields[at++]);
    }
    if (at == count) /* before Linux 4.1 */
        return true;
    if (at + 1 >= count || !log_is_count(fields[at]) || !isdigit((unsigned char)fields[at + 1][0]))
        return false;
    parse_number(fields[at], false, &line->count.run_ns);
    bool cut = comma && log_is_count(fields[at + 1]) && at + 2 < count &&
               log_is_count(fields[at + 2]) && strlen(fields[at + 2]) == 2;
    snprintf(percent, sizeof(percent), "%.8s%s%.8s", fields[at + 1], cut ? "." : "",
             cut ? fields[at + 2] : "");
    set_running(line, percent);
    line->has_metric = at + 2 < count && fields[count - 1][0] == '%';
    return true;
}

static bool is_clock(const char *event)
{
    return text_starts_with(event, "task-clock") || text_starts_with(event, "cpu-clock");
}

/* Before Linux 4.19 the clocks had no unit, and were in milliseconds with six decimals. */
static void set_event(struct perf_line *line, const char *value, const char *unit, const char *name)
{
    size_t length = strlen(value);
    bool six_decimals =
        length > 7 && !is_digit(value[length - 7]) && log_is_count(value + length - 6);
    COPY(line->unit, !is_clock(name)                                      ? unit
                     : six_decimals || (*unit && strcmp(unit, "ns") != 0) ? "msec"
                                                                          : "ns");
    COPY(line->name, name);
}

/* A unit that is not listed, as a PMU may give, shows by the value and the run time around it. */
static bool is_event_field(char **fields, size_t count, size_t at, bool has_unit)
{
    const char *before = fields[at - 1];
    if (!is_event(fields[at]) || !has_unit)
        return is_event(fields[at]) && (*before == '<' || is_digit(*before));
    return !*before || is_unit(before) ||
           (!is_digit(*before) && is_digit(*fields[at - 2]) && at + 2 < count &&
            is_digit(*fields[at + 1]) && is_digit(*fields[at + 2]));
}

/* [place...], value, unit, event, and the tail. There was no unit before Linux 3.14. */
static bool parse_csv(char *text, char separator, bool has_unit, struct perf_line *line)
{
    char *fields[MAX_FIELDS] = {text}, value[64];
    size_t count = split_fields(text, separator, fields), event = 1 + has_unit;
    /* What a log put before the line is parted from it by a space. */
    if (strrchr(fields[0], ' ') && is_digit(strrchr(fields[0], ' ')[1]) &&
        strspn(fields[0], DIGITS " ") < strlen(fields[0]))
        fields[0] = strrchr(fields[0], ' ') + 1;
    while (event < count && !is_event_field(fields, count, event, has_unit))
        event++;
    if (event >= count || (separator == ' ' && count < event + 3))
        return false;
    const char *unit = has_unit ? fields[event - 1] : "";
    size_t first = event - 1 - has_unit, digits = strlen(fields[first]);
    /* Only a clock or a value with a unit has decimals, which a decimal comma cuts off. */
    bool cut = separator == ',' && first > 0 && log_is_count(fields[first]) &&
               log_is_count(fields[first - 1]) &&
               (*unit ? digits == 2 && strcmp(unit, "ns") != 0
                      : digits == 6 && is_clock(fields[event]) && first == 1);
    first -= cut;
    snprintf(value, sizeof(value), "%.40s%s%.6s", fields[first], cut ? "." : "",
             cut ? fields[first + 1] : "");
    for (size_t i = 0; i < first; i++) {
        if (!has_unit && !*fields[i])
            return false;
        add_place(line, fields[i]);
    }
    set_event(line, value, unit, fields[event]);
    return parse_value(value, true, line) &&
           parse_csv_tail(fields + event + 1, count - event - 1, separator == ',', line);
}

/* Joins the groups of "11 861 387". Columns are further
 * apart than one space, but for a short count and the event that follows it. */
static void join_groups(char *text)
{
    char *out = text;
    for (const char *at = text; *at;) {
        size_t space = *at == ' ' ? 1 : prefix_length(at, spaces, COUNT_OF(spaces));
        bool in_number = space && out > text && isdigit((unsigned char)out[-1]) &&
                         strspn(at + space, DIGITS) == 3;
        if (space && !in_number)
            *out++ = ' ';
        if (!space)
            *out++ = *at;
        at += space ? space : 1;
    }
    *out = '\0';
}

/* value [+- error] seconds WHAT, or a line of --table: value (+deviation) */
static bool parse_time(char **words, size_t count, bool in_table, struct perf_line *line)
{
    size_t at = 1;
    while (at + 1 < count && strcmp(words[at], "seconds") != 0)
        at++;
    if (in_table ? count != 1 : at + 1 >= count)
        return false;
    bool has_error = at >= 3 && strcmp(words[at - 2], "+-") == 0;
    if (!parse_number(words[at - (has_error ? 3 : 1)], false, &line->count.value) ||
        (has_error && !parse_number(words[at - 1], false, &line->count.error)))
        return false;
    COPY(line->name, in_table                             ? "sample"
                     : strcmp(words[at + 1], "time") == 0 ? "elapsed"
                                                          : words[at + 1]);
    line->kind = PERF_TIME;
    return true;
}

/* The share of the time is (50.00%), or [50.00%] before Linux 4.1, or (scaled from 50.00%). */
static void parse_plain_tail(char *text, struct perf_line *line)
{
    const char *spread = strstr(text, "( +-");
    if (spread)
        set_spread(line, spread + strlen("( +-") + strspn(spread + strlen("( +-"), " "));
    if (!text_ends_with(text, "%)") && !text_ends_with(text, "%]"))
        return;
    char *end = text + strlen(text) - 2, *start = end;
    while (start > text && !strchr("([ ", start[-1]))
        start--;
    *end = '\0';
    set_running(line, start);
    while (start > text && !strchr("([", *start))
        start--;
    *start = '\0';
}

/* [place...] value [unit] event [cgroup] [# metric] [( +- 1.0% )] [(50.00%)] */
static bool parse_plain(char *text, struct perf_line *line)
{
    char *words[MAX_FIELDS];
    parse_plain_tail(text, line);
    char *comment = strchr(text, '#');
    line->has_metric = comment && strchr(comment, '%');
    bool in_table = comment && (strstr(text, " (+") || strstr(text, " (-"));
    text[strcspn(text, "#(")] = '\0';
    join_groups(text);
    size_t count = 0;
    for (char *word; count < MAX_FIELDS && (word = strsep(&text, " \t"));)
        if (*word)
            words[count++] = word;
    if (parse_time(words, count, in_table, line))
        return true;
    /* The last word that follows a value: CPU0 and S0-D0-C1 look like events too. */
    for (size_t event = count; event-- > 1 && event + 2 >= count;) {
        size_t value = event - 1 - (event > 1 && is_unit(words[event - 1]));
        if (!is_event(words[event]) || !parse_value(words[value], true, line))
            continue;
        for (size_t i = 0; i < count; i++)
            if (i > event && text_ends_with(words[i], "%"))
                set_spread(line, words[i]);
            else if (i < value || i > event)
                add_place(line, words[i]);
        set_event(line, words[value], value + 1 < event ? words[value + 1] : "", words[event]);
        return true;
    }
    for (size_t i = 0; i < count; i++)
        add_place(line, words[i]);
    line->kind = PERF_METRIC;
    return comment;
}

static bool parse_heading(char *text, struct perf_line *line)
{
    if (text_starts_with(text, "# started on"))
        return true;
    if (!text_starts_with(text, PERF_HEADING_TEXT))
        return false;
    char *start = text + strlen(PERF_HEADING_TEXT), *open = strchr(start, '\''),
         *close = strrchr(start, '\'');
    bool of_cpus = text_starts_with(start, "'system wide'") || text_starts_with(start, "'CPU(s) ");
    line->target = of_cpus ? PERF_TARGET_CPUS : PERF_TARGET_TASK;
    if (open && close > open) {
        if (text_starts_with(close, "' ("))
            line->repeats = (unsigned)strtoul(close + strlen("' ("), NULL, 10);
        *close = '\0';
        COPY(line->name, open == start ? open + 1 : start);
    }
    return true;
}

/* Makes one word of each of "<not counted>", "raw 0x76" and the "cycles [cpu_atom]" of --no-merge.
 */
static void respell(char *text)
{
    for (char *at = text; (at = strstr(at, "<not ")); at++)
        at[strlen("<not")] = '~';
    char *raw = strstr(text, "raw 0x"), *open = strstr(text, " [");
    if (raw)
        memmove(raw + 1, raw + strlen("raw 0x"), strlen(raw + strlen("raw 0x")) + 1);
    if (raw || !open || !isalpha((unsigned char)open[2]) || !strchr(open, ']'))
        return;
    char *event = open, *close = strchr(open, ']'), name[256];
    while (event > text && (isalnum((unsigned char)event[-1]) || strchr("_-.:", event[-1])))
        event--;
    int length = snprintf(name, sizeof(name), "%.*s/%.*s/", (int)(close - open - 2), open + 2,
                          (int)(open - event), event);
    if (event < open && length < (int)sizeof(name)) {
        memcpy(event, name, (size_t)length);
        memmove(close, close + 1, strlen(close));
    }
}

static bool parse_count_line(char *text, struct perf_line *line)
{
    const struct perf_line blank = *line;
    if (strstr(text, "\"counter-value\""))
        return parse_json(text, line);
    for (int has_unit = 1; has_unit >= 0; has_unit--) {
        for (const char *separator = ",;\t|:@!^ "; *separator; separator++) {
            if (!strchr(text, *separator) || (*separator == ' ' && !has_unit))
                continue;
            char *copy = alloc_string(text);
            bool parsed = parse_csv(copy, *separator, has_unit, line);
            free(copy);
            if (parsed)
                return true;
            *line = blank;
        }
    }
    return parse_plain(text, line);
}

struct perf_line perf_line_parse(char *text)
{
    struct perf_line line = {PERF_COUNT, .count.running = 1};
    if (parse_heading(text, &line)) {
        line.kind = PERF_HEADING;
        return line;
    }
    if (*text == '#') {
        parse_plain_tail(text, &line);
        line.kind = PERF_METRIC;
        return line;
    }
    respell(text);
    return parse_count_line(text, &line) ? line : (struct perf_line){PERF_OTHER};
}
