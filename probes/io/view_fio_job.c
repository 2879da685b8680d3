/* The params of mb io's results as a job file for fio. */
#include "probes/io/view.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "probes/io/fio_text.h"
#include "probes/io/view_fio_file.h"

static const char *item(const json_t *params, const char *key, size_t index)
{
    const char *text = json_string_value(json_array_get(json_object_get(params, key), index));
    return text ? text : "";
}

static size_t target_count(const json_t *params)
{
    return json_array_size(json_object_get(params, "targets"));
}

static bool can_spell_path(const char *path)
{
    return fio_can_spell(path) && !strchr(path, '\\') && strcmp(path, "-") != 0 &&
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
        if (!can_spell_path(item(params, "targets", i)))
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
    if (!can_spell_path(dump) || strchr(dump, ':') || strchr(item(params, "targets", 0), ':'))
        return "a job file cannot spell these names; use links with plain names";
    return NULL;
}

static int choice(const json_t *params, const char *key, const char *const names[])
{
    int index = 0;
    parse_choice(fields_text(params, key, ""), names, &index, &(struct error){0});
    return index;
}

/* The targets as fio lists them: joined by colons, with a backslash before a colon in a name. */
static char *path_list(const json_t *params)
{
    char *list = alloc_string("");
    for (size_t i = 0; i < target_count(params); i++) {
        alloc_append(&list, "", "%s", i ? ":" : "");
        for (const char *at = item(params, "targets", i); *at; at++)
            alloc_append(&list, "", "%s%c", *at == ':' ? "\\" : "", *at);
    }
    return list;
}

static struct fio_naming naming_of(struct fio_file *file, const json_t *params, size_t number)
{
    const char *kind = item(params, "target_kinds", 0);
    struct fio_naming naming = {
        fio_keep(file, alloc_printf("mb-%s-%zu", fields_text(params, "pattern", ""), number))};
    if (strcmp(kind, "scratch") == 0) {
        naming.directory = fio_keep(file, path_list(params));
        naming.filename = fields_bool(params, "append", false) ? NULL : FIO_SCRATCH_NAME;
    } else if (target_count(params) && strcmp(kind, "none") != 0) {
        naming.filename = fio_keep(file, path_list(params));
        naming.must_exist = true;
    }
    return naming;
}

/* fio counts rates and amounts for each thread, and a mix's rate for each direction. */
static struct io_settings settings_of(const json_t *params, uint64_t threads)
{
    uint64_t shift = fields_count(params, "misalign_bytes", 0);
    uint64_t block = fields_count(params, "block_bytes", 0);
    double rate = fields_real(params, "rate", 0) / (double)threads;
    double writes = fields_real(params, "rwmix", 0);
    return (struct io_settings){
        .target_count = 1,
        .start_bytes = fields_count(params, "start_bytes", 0) + shift,
        .size_bytes = target_count(params) > 1 ? 0 : fields_count(params, "size_bytes", 0) - shift,
        .append = fields_bool(params, "append", false),
        .pattern = choice(params, "pattern", io_pattern_names),
        .write_share = writes,
        .block_bytes = block,
        .zipf_exponent = fields_real(params, "zipf_exponent", 0),
        .engine = choice(params, "engine", io_engine_names),
        .depth = (unsigned)fields_count(params, "depth", 1),
        .direct = fields_bool(params, "direct", false),
        .poll_device = fields_bool(params, "poll", false),
        .poll_submissions = fields_bool(params, "sqpoll", false),
        .sync = choice(params, "sync", io_sync_names),
        .seconds = fields_real(params, "timeout_s", 0),
        .warmup_s = fields_real(params, "warmup_s", 0),
        .limits = {{.iops = ceil(rate * (1 - writes))}, {.iops = ceil(rate * writes)}},
        .think_sleep_us = fields_count(params, "iosleep_us", 0),
        .io_bytes = divided_up(fields_count(params, "count", 0), threads) * block,
        .verify = fields_bool(params, "verify", false),
        .continue_on_error = fields_bool(params, "continue_on_error", false),
    };
}

static void print_replay(FILE *out, const json_t *params)
{
    fputs("; fio replays only queued requests: record them with blktrace -a queue.\n", out);
    fprintf(out, "read_iolog=%s\nreplay_redirect=%s\nreplay_skip=sync,trim\nreplay_no_stall=%d\n",
            fields_text(params, "replay", ""), item(params, "targets", 0),
            !fields_bool(params, "replay_timing", false));
}

int fio_job_print(FILE *out, const struct document *document, struct error *err)
{
    size_t count = document->result_count;
    for (size_t i = 0; i < count; i++) {
        const char *lack = what_fio_lacks(document->results[i]->params);
        if (lack)
            return error_set(err, ERR_INPUT, "--print-fio: %s", lack);
    }
    struct fio_file file = {alloc_zeroed(count, sizeof *file.jobs),
                            alloc_zeroed(count, sizeof *file.namings), count};
    for (unsigned i = 0; i < count; i++) {
        const json_t *params = document->results[i]->params;
        unsigned threads = (unsigned)fields_count(params, "threads", 1);
        file.namings[i] = naming_of(&file, params, i + 1);
        file.jobs[i] = (struct io_job){file.namings[i].job, settings_of(params, threads), threads,
                                       .stage = i, .group = threads > 1 ? i + 1 : 0};
        file.seed = fields_count(params, "seed", 0);
    }
    int status = fio_file_print(out, &file, err);
    /* A replay is never part of a sweep, so its job is the only one. */
    if (status == 0 && count == 1 && file.jobs[0].settings.pattern == IO_REPLAY)
        print_replay(out, document->results[0]->params);
    fio_file_free(&file);
    return status;
}
