/* Any bytes as a recording: read, added up and printed. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "monitor/history.h"
#include "monitor/replay/recording.h"
#include "report/monitor/perfmonger.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_rates(const struct usage *usage)
{
    for (const struct figure_set *const *set = figure_sets; *set; set++) {
        double values[FIGURE_LIMIT] = {0};
        (*set)->compute((struct figure_scope){usage, &(struct disk_filter){0}}, values);
        for (int i = 0; i < FIGURE_LIMIT; i++)
            if (values[i] < 0)
                abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    int fd = memfd_create("recording", 0);
    if (fd < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
        abort();
    struct recording *recording;
    struct error err;
    if (recording_start((struct input){fd}, "input", &recording, &err) < 0)
        return 0;
    struct history history = {.limit = 2};
    const struct usage *interval;
    while (recording_next(recording, &interval, &err) > 0) {
        check_rates(interval);
        history_add(&history, interval);
    }
    check_rates(&history.total);
    perfmonger_summary_json(nowhere, &history.total, &(struct perfmonger_style){.pretty = true});
    perfmonger_summary_text(nowhere, &history.total, NULL, &(struct perfmonger_style){0});
    history_free(&history);
    recording_close(recording);
    return 0;
}
