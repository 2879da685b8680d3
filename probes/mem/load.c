/* Paced traffic beside a chase. */
#include "probes/mem/chase.h"

#include <math.h>
#include <stdlib.h>

#include "machine/cpu.h"
#include "probes/mem/metrics.h"

/* About a microsecond of traffic: in longer bursts the chase would meet a memory that is either
 * idle or saturated, and never the load that was set. */
#define BURST_BYTES (16 * KIB)

static const struct metric load_bytes_per_s = {"load_bytes_per_s", "bytes/s"};

struct loader {
    char *base;
    size_t bytes, offset;
    double writes_owed;
};

static int load_prepare(struct job *job, struct error *err)
{
    return chase_probe.prepare(job, err);
}

static int load_attach(struct worker *w, struct error *err)
{
    const struct load_config *config = w->job->config;
    if (w->role == ROLE_MEASURED)
        return chase_probe.attach(w, err);
    bool filled = config->arena->parts[w->index - 1].region.base != NULL;
    if (arena_claim(config->arena, w->index - 1, w, err) < 0)
        return -1;
    const struct region *region = &config->arena->parts[w->index - 1].region;
    struct loader *loader = w->state = alloc_isolated(1, sizeof *loader);
    *loader =
        (struct loader){region->base, config->arena->request.bytes / BURST_BYTES * BURST_BYTES};
    if (!filled)
        config->write(region->base, region->base, region->base, loader->bytes, 1);
    return 0;
}

static void load_reset(struct worker *w)
{
    if (w->role == ROLE_MEASURED)
        chase_probe.reset(w);
}

static void run_burst(struct loader *loader, const struct load_config *config)
{
    double *at = (double *)(loader->base + loader->offset);
    loader->writes_owed += config->write_share;
    bool writes = loader->writes_owed >= 1;
    loader->writes_owed -= writes;
    (writes ? config->write : config->read)(at, at, at, BURST_BYTES, 1);
    loader->offset = (loader->offset + BURST_BYTES) % loader->bytes;
}

static int load_run(struct worker *w, struct error *err)
{
    const struct load_config *config = w->job->config;
    if (w->role == ROLE_MEASURED)
        return chase_probe.phases[0].run(w, err);
    double bytes_per_ns = config->bytes_per_s / 1e9 / w->job->spec->load_threads;
    bool paced = isfinite(bytes_per_ns);
    /* A burst ahead of its neighbour's by a fraction, so that the threads do not all fire at once.
     */
    double head_start = (double)BURST_BYTES * w->index / w->job->worker_count;
    while (!worker_stopped(w)) {
        if (paced && (double)w->tally.bytes + head_start >
                         (double)(clock_ns() - w->start_ns) * bytes_per_ns) {
            cpu_relax();
            continue;
        }
        run_burst(w->state, config);
        w->tally.bytes += BURST_BYTES;
    }
    stream_drain();
    return 0;
}

static void load_report(const struct sample *sample, struct numbers *metrics)
{
    const struct job *job = sample->job;
    double drawn = 0;
    for (unsigned i = 1; i < job->worker_count; i++)
        if (job->workers[i].elapsed_ns > 0)
            drawn += (double)job->workers[i].tally.bytes / (double)job->workers[i].elapsed_ns * 1e9;
    double chased = (double)sample->tally.ops * job->topology->line_bytes / sample->wall_ns * 1e9;
    struct metric total = mem_bytes_per_s;
    total.main = false;
    chase_probe.report(sample, metrics);
    numbers_sample(metrics, &total, drawn + chased);
    numbers_sample(metrics, &load_bytes_per_s, drawn);
}

static int load_finish(const struct job *job, struct result *result, struct error *err)
{
    return chase_probe.finish(job, result, err);
}

static void load_detach(struct worker *w)
{
    if (w->role == ROLE_MEASURED)
        chase_probe.detach(w);
    else
        free(w->state);
}

static void load_release(struct job *job)
{
    chase_probe.release(job);
}

const struct probe load_probe = {
    .name = MEM_PROBE_NAME,
    .version = 1,
    .op_name = "load",
    .phases = (const struct phase[]){{"chase", load_run}, {0}},
    .prepare = load_prepare,
    .attach = load_attach,
    .reset = load_reset,
    .report = load_report,
    .finish = load_finish,
    .detach = load_detach,
    .release = load_release,
};
