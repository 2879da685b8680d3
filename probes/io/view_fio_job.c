/* The params of mb io's results as a job file for fio. */
#include "probes/io/view.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

static const char *item(const json_t *params, const char *key, size_t index)
{
    const char *text = json_string_value(json_array_get(json_object_get(params, key), index));
    return text ? text : "";
}

static size_t target_count(const json_t *params)
{
    return json_array_size(json_object_get(params, "targets"));
}

/* fio has no way to quote these, and would open some other file: one that it may then write to. */
static bool fio_can_spell(const char *path)
{
    for (const char *at = path; *at; at++)
        if (iscntrl((unsigned char)*at) || strchr(";#$\\", *at))
            return false;
    return path[0] != ' ' && !text_ends_with(path, " ") && strcmp(path, "-") != 0 &&
           !strstr(path, "\xef\xbf\xbd"); /* bytes that were not UTF-8 */
}

static const char *what_fio_lacks(const json_t *params)
{
    if (fields_have(params, "pattern", "seekdist") || fields_have(params, "pattern", "seekincr"))
        return "fio has no seek-distance patterns";
    if (fields_count(params, "bogus_comp", 0))
        return "fio has nothing like --bogus-comp";
    if (fields_bool(params, "verify", false) && !fields_have(params, "mode", "write"))
        return "fio cannot check mb's stamps, so --verify carries over only with --write";
    if (fields_have(params, "pattern", "zipf") && fields_real(params, "zipf_exponent", 0) == 1)
        return "fio takes no Zipf exponent of exactly 1; use 1.01";
    if (fields_bool(params, "prefill", false))
        return "fio has no --prefill; run the job after mb io --prefill";
    bool scratch = false;
    for (size_t i = 0; i < target_count(params); i++) {
        if (!fio_can_spell(item(params, "targets", i)))
            return "a job file cannot spell the target's name; use a link with a plain name";
        scratch |= !strcmp(item(params, "target_kinds", i), "scratch");
    }
    if (target_count(params) > 1 && (scratch || fields_count(params, "end_bytes", 0)))
        return "fio shares a size out among several files differently; name one target, or whole "
               "files and devices";
    if (!fields_have(params, "pattern", "replay"))
        return NULL;
    if (scratch || !target_count(params) || fields_bool(params, "replay_wrap", false) ||
        fields_count(params, "start_bytes", 0) || fields_count(params, "threads", 1) > 1)
        return "fio replays a dump only as it is, with one thread, on a file or a device";
    const char *dump = fields_text(params, "replay", "");
    if (!fio_can_spell(dump) || strchr(dump, ':') || strchr(item(params, "targets", 0), ':'))
        return "a job file cannot spell these names; use links with plain names";
    return NULL;
}

static void print_count(FILE *out, const char *option, uint64_t value)
{
    if (value)
        fprintf(out, "%s=%" PRIu64 "\n", option, value);
}

static void print_path(FILE *out, const char *path)
{
    for (; *path; path++)
        fprintf(out, "%s%c", *path == ':' ? "\\" : "", *path);
}

static void print_targets(FILE *out, const json_t *params)
{
    if (!strcmp(item(params, "target_kinds", 0), "scratch")) {
        fputs("directory=", out);
        print_path(out, item(params, "targets", 0));
        fputs("\nfilename=.mb-fio-scratch\noverwrite=1\nunlink=1\n", out);
    } else if (target_count(params) && strcmp(item(params, "target_kinds", 0), "none") != 0) {
        for (size_t i = 0; i < target_count(params); i++) {
            fputs(i ? ":" : "filename=", out);
            print_path(out, item(params, "targets", i));
        }
        fputs("\nallow_file_create=0\n", out);
    }
    uint64_t shift = fields_count(params, "misalign_bytes", 0);
    print_count(out, "offset", fields_count(params, "start_bytes", 0) + shift);
    if (target_count(params) <= 1)
        print_count(out, "size", fields_count(params, "size_bytes", 0) - shift);
}

static void print_pattern(FILE *out, const json_t *params)
{
    bool random = !fields_have(params, "pattern", "seq"), mix = fields_have(params, "mode", "mix");
    fprintf(out, "rw=%s%s\n", random ? "rand" : "", mix ? "rw" : fields_text(params, "mode", ""));
    if (mix)
        fprintf(out, "rwmixwrite=%.0f\n", 100 * fields_real(params, "rwmix", 0));
    print_count(out, "bs", fields_count(params, "block_bytes", 0));
    if (fields_have(params, "pattern", "shuffle"))
        fputs("random_generator=lfsr\n", out);
    else if (random)
        fputs("norandommap=1\n", out);
    if (fields_have(params, "pattern", "zipf"))
        fprintf(out, "random_distribution=zipf:%g\n", fields_real(params, "zipf_exponent", 0));
    if (random)
        print_count(out, "randseed", fields_count(params, "seed", 0));
}

static void print_replay(FILE *out, const json_t *params)
{
    fputs("; fio replays only queued requests: record them with blktrace -a queue.\n", out);
    fprintf(out, "read_iolog=%s\nreplay_redirect=%s\nreplay_skip=sync,trim\nreplay_no_stall=%d\n",
            fields_text(params, "replay", ""), item(params, "targets", 0),
            !fields_bool(params, "replay_timing", false));
}

static void print_engine(FILE *out, const json_t *params)
{
    uint64_t depth = fields_count(params, "depth", 1);
    fprintf(out, "ioengine=%s\n",
            fields_have(params, "engine", "sync") ? "psync" : fields_text(params, "engine", ""));
    print_count(out, "iodepth", depth);
    if (depth > 1) {
        print_count(out, "iodepth_batch_submit", depth);
        print_count(out, "iodepth_batch_complete_max", depth);
    }
    if (fields_have(params, "engine", "io_uring"))
        fputs("fixedbufs=1\nregisterfiles=1\n", out);
    print_count(out, "hipri", fields_bool(params, "poll", false));
    print_count(out, "sqthread_poll", fields_bool(params, "sqpoll", false));
    fprintf(out, "direct=%d\ninvalidate=0\n", fields_bool(params, "direct", false));
    if (fields_have(params, "sync", "dsync"))
        fputs("sync=dsync\n", out);
    else if (!fields_have(params, "sync", "none"))
        fprintf(out, "%s=1\n", fields_text(params, "sync", ""));
}

/* fio counts rates and amounts for each thread, and a mix's rate for each direction. */
static void print_course(FILE *out, const json_t *params)
{
    uint64_t threads = fields_count(params, "threads", 1), count = fields_count(params, "count", 0);
    double rate = fields_real(params, "rate", 0) / (double)threads;
    double writes = fields_real(params, "rwmix", 0), seconds = fields_real(params, "timeout_s", 0);
    if (threads > 1)
        fprintf(out, "numjobs=%" PRIu64 "\nthread=1\ngroup_reporting=1\n", threads);
    if (rate > 0 && writes > 0 && writes < 1)
        fprintf(out, "rate_iops=%.0f,%.0f\n", ceil(rate * (1 - writes)), ceil(rate * writes));
    else if (rate > 0)
        fprintf(out, "rate_iops=%.0f\n", ceil(rate));
    print_count(out, "thinktime", fields_count(params, "iosleep_us", 0));
    print_count(out, "io_size",
                (count + threads - 1) / threads * fields_count(params, "block_bytes", 0));
    if (seconds > 0)
        fprintf(out, "runtime=%.0fms\n%s", ceil(seconds * 1e3), count ? "" : "time_based=1\n");
    if (fields_real(params, "warmup_s", 0) > 0)
        fprintf(out, "ramp_time=%.0fms\n", ceil(fields_real(params, "warmup_s", 0) * 1e3));
    if (fields_bool(params, "verify", false))
        fputs("verify=crc32c\nverify_state_save=0\n", out);
    if (fields_bool(params, "continue_on_error", false))
        fputs("continue_on_error=all\n", out);
}

int fio_job_print(FILE *out, const struct document *document, struct error *err)
{
    for (size_t i = 0; i < document->result_count; i++) {
        const char *lack = what_fio_lacks(document->results[i]->params);
        if (lack)
            return error_set(err, ERR_INPUT, "--print-fio: %s", lack);
    }
    for (size_t i = 0; i < document->result_count; i++) {
        const json_t *params = document->results[i]->params;
        fprintf(out, "%s[mb-%s-%zu]\n%s", i ? "\n" : "", fields_text(params, "pattern", ""), i + 1,
                i ? "stonewall\n" : "");
        if (fields_have(params, "pattern", "replay")) {
            print_replay(out, params);
        } else {
            print_targets(out, params);
            print_pattern(out, params);
        }
        print_engine(out, params);
        print_course(out, params);
    }
    return 0;
}
