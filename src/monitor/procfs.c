/* The text of /proc's statistics, turned into rows. It runs at every sample, so it does without
 * scanf and allocation. */
#include "monitor/procfs.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

static char *skip_blanks(char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

/* Cuts off the next whole line; NULL when none is left. */
static char *take_line(char **text)
{
    char *line = *text, *end = strchr(line, '\n');
    if (!end)
        return NULL;
    *end = '\0';
    *text = end + 1;
    return line;
}

/* Cuts off the next word, which is empty at the end of the line. */
static char *take_word(char **line)
{
    char *word = skip_blanks(*line), *end = word;
    while (*end && *end != ' ' && *end != '\t')
        end++;
    *line = *end ? end + 1 : end;
    *end = '\0';
    return word;
}

/* Cuts off what stands before the line's last colon; NULL without one. */
static char *take_label(char **line)
{
    char *label = skip_blanks(*line), *colon = strrchr(label, ':');
    if (!colon)
        return NULL;
    *colon = '\0';
    *line = colon + 1;
    return label;
}

/* False when no number comes next. One beyond 63 bits is RAW_MISSING. */
static bool take_number(char **line, int64_t *value)
{
    char *at = skip_blanks(*line);
    if (!is_digit(*at))
        return false;
    int64_t sum = 0;
    bool overflow = false;
    for (; is_digit(*at); at++)
        overflow |=
            __builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *at - '0', &sum);
    *value = overflow ? RAW_MISSING : sum;
    *line = at;
    return true;
}

static size_t take_numbers(char **line, int64_t *values, size_t most)
{
    size_t count = 0;
    while (count < most && take_number(line, &values[count]))
        count++;
    return count;
}

static void add_row(struct snapshot *snapshot, enum subsystem subsystem, const char *name,
                    const int64_t *values)
{
    struct device *device = *name ? devices_add(&snapshot->of[subsystem], subsystem, name) : NULL;
    for (size_t i = 0; device && i < subsystems[subsystem].field_count; i++)
        device->fields[i].raw = values[i];
}

/* For a file of "key value" lines that fills one row. */
static void set_keyed(struct snapshot *snapshot, enum subsystem subsystem, const char *key,
                      char *rest)
{
    int field = subsystem_field_named(subsystem, key);
    int64_t value;
    if (field < 0 || !take_number(&rest, &value))
        return;
    if (snapshot->of[subsystem].count == 0)
        snapshot_add(snapshot, subsystem, ONLY_ROW);
    snapshot->of[subsystem].items[0]->fields[field].raw = value;
}

void procfs_parse_stat(char *text, struct snapshot *snapshot)
{
    for (char *line; (line = take_line(&text));) {
        const char *key = take_word(&line);
        int64_t ticks[TICKS_FIELDS] = {0};
        if (!text_starts_with(key, "cpu"))
            set_keyed(snapshot, SUBSYSTEM_SCHEDULER, key, line);
        else if (take_numbers(&line, ticks, TICKS_FIELDS) <= TICKS_IDLE)
            continue;
        else if (key[3])
            add_row(snapshot, SUBSYSTEM_CPU, key + 3, ticks);
        else
            add_row(snapshot, SUBSYSTEM_ALL_CPUS, ONLY_ROW, ticks);
    }
}

struct snapshot procfs_read_stat(void)
{
    char *text;
    struct error ignored;
    struct snapshot snapshot = {0};
    if (file_read("/proc/stat", 64 * MIB, &text, NULL, &ignored) == 0) {
        procfs_parse_stat(text, &snapshot);
        free(text);
    }
    return snapshot;
}

void procfs_parse_interrupts(char *text, struct snapshot *snapshot)
{
    /* The heading names the CPUs in ascending order, so column i is row i. */
    struct devices *cpus = &snapshot->of[SUBSYSTEM_INTERRUPTS];
    char *line = take_line(&text);
    for (const char *word; line && text_starts_with(word = take_word(&line), "CPU");)
        add_row(snapshot, SUBSYSTEM_INTERRUPTS, word + 3, (int64_t[SUBSYSTEM_FIELD_LIMIT]){0});

    while ((line = take_line(&text))) {
        const char *label = take_word(&line);
        /* These have one count for the whole machine. */
        if (strcmp(label, "ERR:") == 0 || strcmp(label, "MIS:") == 0 || strcmp(label, "Err:") == 0)
            continue;
        int field = is_digit(*label) ? INTERRUPTS_DEVICE : INTERRUPTS_SYSTEM;
        int64_t count;
        for (size_t i = 0; i < cpus->count && take_number(&line, &count); i++)
            cpus->items[i]->fields[field].raw += (uint32_t)count;
    }
}

void procfs_parse_diskstats(char *text, struct snapshot *snapshot)
{
    for (char *line; (line = take_line(&text));) {
        int64_t major_minor[2], values[DISK_FIELDS];
        if (take_numbers(&line, major_minor, 2) < 2)
            continue;
        const char *name = take_word(&line);
        if (take_numbers(&line, values, DISK_FIELDS) == DISK_FIELDS)
            add_row(snapshot, SUBSYSTEM_DISK, name, values);
    }
}

void procfs_parse_net_dev(char *text, struct snapshot *snapshot)
{
    enum {
        COLUMNS_EACH_WAY = 8,
        KEPT_EACH_WAY = NET_COUNTERS / 2,
        COLUMNS_NEEDED = COLUMNS_EACH_WAY + KEPT_EACH_WAY
    };
    for (char *line; (line = take_line(&text));) {
        const char *name = take_label(&line);
        int64_t values[COLUMNS_NEEDED];
        if (!name || take_numbers(&line, values, COLUMNS_NEEDED) < COLUMNS_NEEDED)
            continue;
        memcpy(values + KEPT_EACH_WAY, values + COLUMNS_EACH_WAY, KEPT_EACH_WAY * sizeof values[0]);
        values[NET_LAYER] = RAW_MISSING;
        add_row(snapshot, SUBSYSTEM_NET, name, values);
    }
}

void procfs_parse_meminfo(char *text, struct snapshot *snapshot)
{
    for (char *line; (line = take_line(&text));) {
        const char *key = take_label(&line);
        if (key)
            set_keyed(snapshot, SUBSYSTEM_MEMORY, key, line);
    }
}

static void parse_pressure(char *text, struct snapshot *snapshot, const char *resource)
{
    int64_t totals[SUBSYSTEM_FIELD_LIMIT] = {RAW_MISSING, RAW_MISSING};
    for (char *line; (line = take_line(&text));) {
        char *total = strstr(line, "total=");
        if (!total)
            continue;
        total += strlen("total=");
        take_number(&total,
                    &totals[text_starts_with(line, "full") ? PRESSURE_FULL_US : PRESSURE_SOME_US]);
    }
    if (totals[PRESSURE_SOME_US] != RAW_MISSING)
        add_row(snapshot, SUBSYSTEM_PRESSURE, resource, totals);
}

void procfs_parse_cpu_pressure(char *text, struct snapshot *snapshot)
{
    parse_pressure(text, snapshot, "cpu");
}

void procfs_parse_io_pressure(char *text, struct snapshot *snapshot)
{
    parse_pressure(text, snapshot, "io");
}

void procfs_parse_memory_pressure(char *text, struct snapshot *snapshot)
{
    parse_pressure(text, snapshot, "memory");
}
