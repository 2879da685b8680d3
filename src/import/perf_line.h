/* One line of perf stat's output, in any of its three forms and in any locale. */
#ifndef MB_IMPORT_PERF_LINE_H
#define MB_IMPORT_PERF_LINE_H

#include <stdbool.h>

#define PERF_LINE_LIMIT 65536
#define PERF_HEADING_TEXT "Performance counter stats for "
#define PERF_MODIFIERS "ukhIGHpPSDWebRX"

enum perf_line_kind {
    PERF_OTHER,   /* a comment, or what the command itself printed */
    PERF_HEADING, /* a new run starts */
    PERF_COUNT,
    PERF_METRIC, /* a further metric of the count above, which may end with its share and spread */
    PERF_TIME,
};

enum perf_target {
    PERF_TARGET_UNKNOWN,
    PERF_TARGET_TASK,
    PERF_TARGET_CPUS,
};

struct perf_count {
    double value;    /* as perf scaled it; NaN for <not counted> and <not supported> */
    double unscaled; /* as perf read it */
    double error;    /* the standard error of the mean of perf stat -r, or 0 */
    double running;  /* the share of the time that it was counted */
    double run_ns;   /* that time, or 0 where the form has none */
};

struct perf_line {
    enum perf_line_kind kind;
    /* The event; the command of a heading, or empty; or "elapsed", "user", "sys" or "sample". */
    char name[256];
    char unit[16];
    char interval[32]; /* the time stamp of perf stat -I, or empty */
    char place[128];   /* the CPU, core, thread or cgroup that it is about, or empty */
    struct perf_count count;
    double spread; /* the standard error as a share of the value, or 0 */
    bool unsupported, has_metric;

    /* Of a heading. */
    enum perf_target target;
    unsigned repeats;
};

/* What stood before the latest heading on its line, and so stands before the lines below it. */
struct perf_prefix {
    char text[256];
};

/* Takes off colours, and what a mail or a log has put before the line. */
char *perf_line_clean(char *line, struct perf_prefix *prefix);
/* The line is clean, has no newline, and is changed. */
struct perf_line perf_line_parse(char *line);

#endif
