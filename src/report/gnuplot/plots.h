/* mb plot: a recording's charts, drawn by gnuplot. */
#ifndef MB_REPORT_GNUPLOT_PLOTS_H
#define MB_REPORT_GNUPLOT_PLOTS_H

#include <stdio.h>

#include "base/error.h"
#include "monitor/history.h"

/* About one for each pixel. */
#define PLOT_SPANS 1200

enum plot_type {
    PLOT_PDF,
    PLOT_PNG,
    PLOT_SVG
};
extern const char *const plot_type_names[]; /* ends with NULL */

struct plot_settings {
    const char *gnuplot, *folder, *prefix;
    const char *recording; /* never written over */
    enum plot_type type;
    bool save; /* each chart's script and data too */
    bool hidden[DIRECTIONS];
    double iops_max;       /* 0 fits the data */
    uint64_t legend_limit; /* more disks than this get no legend */
    struct disk_filter filter;
};

struct plot_source {
    const struct history *history;
    const char *hostname; /* may be NULL */
    int64_t started_unix_ns;
    double from_s; /* where the time axis starts */
};

/* Refuses a gnuplot that is not there. */
int plots_check(const struct plot_settings *settings, struct error *err);
/* Draws the charts that the recording has data for, and lists the files on `listing`. No file is
 * touched unless gnuplot drew them all. */
int plots_draw(const struct plot_settings *settings, const struct plot_source *source,
               FILE *listing, struct error *err);

/* The text of one chart for gnuplot. Its data is inside it and the picture goes to standard output,
 * so gnuplot never sees a file's name. */
struct script {
    FILE *commands, *data; /* the commands find the data in $data */
    const struct plot_settings *settings;
    const struct plot_source *source;
};

/* A string that gnuplot takes as text, whatever is in it. */
void script_quote(FILE *out, const char *text);
/* The terminal, the style and the time axis. `height` is a multiple of the usual one. Returns the
 * chart's title, with the host and the date, for the caller to free. */
char *script_begin(const struct script *script, const char *subject, double height);
/* Shows or hides the title and numbers of the time axis. */
void script_time_label(const struct script *script, bool shown);
/* Seconds in one unit of the time axis. */
double script_time_unit(const struct script *script);
/* Writes columns of a value for each span as steps: a row at the span's start, and one at its end.
 */
void script_put_steps(const struct script *script, double *const columns[], size_t count);

void script_cpu(const struct script *script);
void script_each_cpu(const struct script *script);
void script_disk_iops(const struct script *script);
void script_disk_throughput(const struct script *script);
void script_disk_latency(const struct script *script);

#endif
