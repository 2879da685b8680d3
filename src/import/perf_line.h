/* One line of perf stat's output, in any of its three forms and in any locale. */
#ifndef MB_IMPORT_PERF_LINE_H
#define MB_IMPORT_PERF_LINE_H

#include <stdbool.h>

#define PERF_LINE_LIMIT 65536

enum perf_line_kind {
    PERF_OTHER,   /* a comment, a metric, or what the command itself printed */
    PERF_HEADING, /* a new run starts */
    PERF_COUNT,
    PERF_TIME,
};

struct perf_line {
    enum perf_line_kind kind;
    /* The event; the command of a heading, or empty; or "elapsed", "user" or "sys". */
    char name[256];
    char unit[16];
    char place[128]; /* the interval, CPU, core or thread that it is about, or empty */
    double value;    /* NaN for <not counted> and <not supported> */
    bool unsupported;
    double running; /* the share of the time that it was counted */
    double run_ns;  /* that time, or 0 where the form has none */
    bool has_metric;
};

/* The line has no newline, and is changed. */
struct perf_line perf_line_parse(char *line);

#endif
