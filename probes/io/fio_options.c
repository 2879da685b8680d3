/* The options that mb takes from a job file: a row for each, and a setter for each kind of value.
 */
#include "probes/io/fio_options.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "probes/io/fio_values.h"

#define US_PER_S 1000000

/* One line being applied. `field` is the place in `options` that the option's row names. */
struct assignment {
    struct fio_file *file;
    const struct fio_line *line;
    const struct option *row;
    struct fio_options *options;
    void *field;
    struct error err;
};

struct option {
    const char *name;
    /* May change the text. It gives 0, or -1 with the assignment's error set. */
    int (*set)(struct assignment *assignment, char *text);
    size_t offset;
    uint64_t least, most; /* of a number; a `most` of 0 sets no limit */
    const char *alias;
    size_t item_bytes; /* if the field is an array, with an item for reads and one for writes */
};

#define fail(assignment, ...) error_set(&(assignment)->err, ERR_INPUT, __VA_ARGS__)

static int read_number(struct assignment *a, const char *text, uint64_t least, uint64_t most,
                       uint64_t *number)
{
    uint64_t value;
    if (fio_parse_number(text, (unsigned)a->options->kb_base, &value, &a->err) < 0)
        return -1;
    if (value < least)
        return fail(a, "it must be at least %s", format_grouped(least).s);
    if (most && value > most)
        return fail(a, "it may be at most %s", format_grouped(most).s);
    if (a->options->kb_base == KIB && strcasestr(text, "ib"))
        fio_note(a->file, a->line, "%s is %s to fio, for which k, m and g are the powers of 1,024",
                 text, format_grouped(value).s);
    *number = value;
    return 0;
}

static int set_number(struct assignment *a, char *text)
{
    return read_number(a, text, a->row->least, a->row->most, a->field);
}

static int set_flag(struct assignment *a, char *text)
{
    if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
        return fail(a, "it must be 0 or 1");
    *(bool *)a->field = *text == '1';
    return 0;
}

static int set_opposite_flag(struct assignment *a, char *text)
{
    if (set_flag(a, text) < 0)
        return -1;
    *(bool *)a->field = *text == '0';
    return 0;
}

static int set_text(struct assignment *a, char *text)
{
    *(const char **)a->field = a->line->value;
    return 0;
}

static int set_seconds(struct assignment *a, char *text)
{
    if (*text != '(' && strpbrk(text + 1, "-:"))
        return fail(a, "mb takes one time, not a range");
    return fio_parse_time(text, US_PER_S, a->field, &a->err);
}

static int set_microseconds(struct assignment *a, char *text)
{
    return fio_parse_time(text, 1, a->field, &a->err);
}

static int set_extent(struct assignment *a, char *text)
{
    struct fio_extent *extent = a->field;
    *extent = (struct fio_extent){0};
    if (!text_ends_with(text, "%"))
        return read_number(a, text, 0, 0, &extent->bytes);
    text[strlen(text) - 1] = '\0';
    return read_number(a, text, 0, 100, &extent->percent);
}

static int read_range(struct assignment *a, char *text, uint64_t most, uint64_t *low,
                      uint64_t *high)
{
    uint64_t first, second;
    const char *part = fio_next_part(&text, "-:");
    if (read_number(a, part, 1, most, &first) < 0 ||
        read_number(a, text ? text_trim(text) : part, 1, most, &second) < 0)
        return -1;
    *low = smaller(first, second);
    *high = larger(first, second);
    return 0;
}

static int set_filesize(struct assignment *a, char *text)
{
    uint64_t high;
    if (read_range(a, text, 0, &a->options->filesize, &high) < 0)
        return -1;
    return high == a->options->filesize ? 0 : fail(a, "mb takes one size, not a range");
}

static int set_bsrange(struct assignment *a, char *text)
{
    struct io_sizes *sizes = a->field;
    return read_range(a, text, IO_MAX_BLOCK_BYTES, &sizes->least_bytes, &sizes->most_bytes);
}

/* Sizes without a percentage share what the others leave, in whole percent. As in fio, whatever is
 * still left goes to the commonest size. */
static int set_bssplit(struct assignment *a, char *text)
{
    uint64_t bytes[IO_MAX_SHARES], percents[IO_MAX_SHARES] = {0}, total = 0;
    unsigned count = 0, blanks = 0, commonest = 0;
    for (char *part; (part = fio_next_part(&text, ":")) && (*part || text); count++) {
        if (count == IO_MAX_SHARES)
            return fail(a, "it may have at most %d sizes", IO_MAX_SHARES);
        if (read_number(a, fio_next_part(&part, "/"), 1, IO_MAX_BLOCK_BYTES, &bytes[count]) < 0 ||
            (part && *part && read_number(a, text_trim(part), 0, 100, &percents[count]) < 0))
            return -1;
        total += percents[count];
        blanks += percents[count] == 0;
    }
    if (total > 100 || count == 0)
        return fail(a, "the percentages add up to %u", (unsigned)total);
    uint64_t each = blanks ? (100 - total) / blanks : 0, rest = 100 - total - blanks * each;
    for (unsigned i = 0; i < count; i++) {
        percents[i] = percents[i] ? percents[i] : each;
        commonest = percents[i] >= percents[commonest] ? i : commonest;
    }
    percents[commonest] += rest;
    if (rest && !blanks)
        fio_note(a->file, a->line, "bssplit adds up to %u%%; as in fio, %s gets the rest",
                 (unsigned)total, format_size_option(bytes[commonest]).s);
    struct io_sizes *sizes = a->field;
    sizes->count = 0;
    for (unsigned i = 0; i < count; i++)
        if (percents[i])
            sizes->split[sizes->count++] =
                (struct io_size_share){bytes[i], (double)percents[i] / 100};
    return 0;
}

/* The index of the text among the choices, or -1. */
static int choose(struct assignment *a, const char *text, const char *const choices[])
{
    char *list = NULL;
    for (int i = 0; choices[i]; i++)
        if (strcmp(text, choices[i]) == 0)
            return i;
    for (int i = 0; choices[i]; i++)
        alloc_append(&list, choices[i + 1] ? ", " : " and ", "%s", choices[i]);
    error_record(&a->err, ERR_INPUT, "mb supports only %s", list);
    free(list);
    return -1;
}

#define CHOOSE(assignment, text, ...) choose(assignment, text, (const char *[]){__VA_ARGS__, NULL})

static int set_rw(struct assignment *a, char *text)
{
    struct fio_options *options = a->options;
    const char *name = fio_next_part(&text, ":");
    uint64_t number = 0;
    if (CHOOSE(a, name, "read", "write", "rw", "readwrite", "randread", "randwrite", "randrw") < 0)
        return -1;
    options->is_random = text_starts_with(name, "rand");
    options->reads = strstr(name, "read") || strstr(name, "rw");
    options->writes = strstr(name, "write") || strstr(name, "rw");
    if (text && *text == '-')
        return fail(a, "mb cannot step backwards");
    if (text && read_number(a, text_trim(text), 0, 0, &number) < 0)
        return -1;
    if (options->is_random && number > 1)
        return fail(a, "mb cannot do several I/Os at each random offset; see percentage_random");
    options->skip_bytes = options->is_random ? 0 : number;
    return 0;
}

static int set_rwmixread(struct assignment *a, char *text)
{
    uint64_t percent;
    if (read_number(a, text, 0, 100, &percent) < 0)
        return -1;
    a->options->write_percent = 100 - percent;
    return 0;
}

/* Zones without a percentage of the range share what the others leave. */
static int set_zones(struct assignment *a, char *text, bool in_bytes)
{
    struct fio_options *options = a->options;
    uint64_t ios = 0, range = 0, blanks = 0;
    options->zone_count = 0;
    if (!text || strchr(text, ','))
        return fail(a, "mb takes one list of zones for both directions, such as zoned:80/20:20/80");
    for (char *part; (part = fio_next_part(&text, ":"));) {
        if (options->zone_count == IO_MAX_SHARES - 1)
            return fail(a, "mb takes at most %d zones", IO_MAX_SHARES - 1);
        struct fio_zone *zone = &options->zones[options->zone_count++];
        *zone = (struct fio_zone){0};
        if (read_number(a, fio_next_part(&part, "/"), 0, 100, &zone->io_percent) < 0)
            return -1;
        const char *extent = part ? text_trim(part) : "";
        if (!*extent && !in_bytes)
            blanks++;
        else if (read_number(a, extent, 1, in_bytes ? 0 : 100,
                             in_bytes ? &zone->extent.bytes : &zone->extent.percent) < 0)
            return -1;
        ios += zone->io_percent;
        range += zone->extent.percent;
    }
    if (ios != 100 || range + blanks > 100)
        return fail(a,
                    "the shares of the I/Os must add up to 100, and those of the range to no more");
    for (unsigned i = 0; blanks && i < options->zone_count; i++)
        if (!options->zones[i].extent.percent)
            options->zones[i].extent.percent = (100 - range) / blanks;
    return 0;
}

static int set_distribution(struct assignment *a, char *text)
{
    static const enum io_pattern patterns[] = {IO_RAND, IO_ZIPF, IO_PARETO, IO_ZONED, IO_ZONED};
    struct fio_options *options = a->options;
    const char *name = fio_next_part(&text, ":=");
    int choice = CHOOSE(a, name, "random", "zipf", "pareto", "zoned", "zoned_abs");
    if (choice < 0)
        return -1;
    options->distribution = patterns[choice];
    if (options->distribution == IO_RAND)
        return 0;
    if (options->distribution == IO_ZONED)
        return set_zones(a, text, strcmp(name, "zoned_abs") == 0);
    bool is_zipf = options->distribution == IO_ZIPF;
    if (text && strchr(text, ':'))
        return fail(a, "mb scatters the hot blocks, and cannot centre them");
    if (!text || parse_real(text_trim(text), &options->skew, &a->err) < 0 || options->skew < 0.01 ||
        options->skew > (is_zipf ? 10 : 0.99))
        return fail(a, "it needs a number from 0.01 to %s",
                    is_zipf ? "10, such as zipf:1.2" : "0.99, such as pareto:0.2");
    return 0;
}

static int set_engine(struct assignment *a, char *text)
{
    static const enum io_engine engines[] = {IO_ENGINE_URING, IO_ENGINE_LIBAIO, IO_ENGINE_LIBAIO,
                                             IO_ENGINE_NULL};
    int choice = CHOOSE(a, text, "io_uring", "libaio", "aio", "null", "sync", "psync", "pvsync",
                        "pvsync2", "vsync");
    if (choice < 0)
        return -1;
    a->options->engine = choice < (int)COUNT_OF(engines) ? engines[choice] : IO_ENGINE_SYNC;
    a->options->engine_merges = strcmp(text, "vsync") == 0;
    return 0;
}

static int set_sync(struct assignment *a, char *text)
{
    static const enum io_sync kinds[] = {IO_SYNC_NONE, IO_SYNC_NONE, IO_SYNC_SYNC, IO_SYNC_SYNC,
                                         IO_SYNC_DSYNC};
    int choice = CHOOSE(a, text, "0", "none", "1", "sync", "dsync");
    if (choice >= 0)
        a->options->sync = kinds[choice];
    return choice < 0 ? -1 : 0;
}

static int set_error_policy(struct assignment *a, char *text)
{
    enum {
        BOTH = FIO_GO_ON_AFTER_READ | FIO_GO_ON_AFTER_WRITE
    };
    static const unsigned policies[] = {
        0, 0, 0, FIO_GO_ON_AFTER_READ, FIO_GO_ON_AFTER_WRITE, BOTH, BOTH, BOTH};
    int choice = CHOOSE(a, text, "0", "none", "verify", "read", "write", "io", "all", "1");
    if (choice >= 0)
        a->options->error_policy = policies[choice];
    return choice < 0 ? -1 : 0;
}

/* For a choice that comes down to a flag, which is set by the choices from `first_set` on. */
static int set_by_choice(struct assignment *a, int choice, int first_set)
{
    *(bool *)a->field = choice >= first_set;
    return choice < 0 ? -1 : 0;
}

static int set_generator(struct assignment *a, char *text)
{
    return set_by_choice(a, CHOOSE(a, text, "tausworthe", "tausworthe64", "lfsr"), 2);
}

static int set_rate_process(struct assignment *a, char *text)
{
    return set_by_choice(a, CHOOSE(a, text, "linear", "poisson"), 1);
}

static int set_file_service(struct assignment *a, char *text)
{
    return set_by_choice(a, CHOOSE(a, text, "roundrobin", "random"), 1);
}

static int set_fallocate(struct assignment *a, char *text)
{
    return set_by_choice(
        a, CHOOSE(a, text, "0", "none", "1", "native", "posix", "keep", "truncate"), 2);
}

/* Which checksum it is makes no difference to the load. */
static int set_verify(struct assignment *a, char *text)
{
    return set_by_choice(a,
                         CHOOSE(a, text, "0", "none", "crc32c", "crc32c-intel", "crc32", "crc64",
                                "crc16", "crc7", "md5", "xxhash", "sha1", "sha256", "sha512",
                                "sha3-224", "sha3-256", "sha3-384", "sha3-512", "meta"),
                         2);
}

static int set_kb_base(struct assignment *a, char *text)
{
    int choice = CHOOSE(a, text, "1024", "1000");
    a->options->kb_base = choice == 1 ? 1000 : KIB;
    return choice < 0 ? -1 : 0;
}

#define FIELD(name) offsetof(struct fio_options, name)
#define BY_DIRECTION(name)                                                                         \
    .item_bytes = sizeof((struct fio_options){0}.name[0]), .offset = FIELD(name)

static const struct option rows[] = {
    {"name", set_text, FIELD(name)},
    {"numjobs", set_number, FIELD(numjobs), 1, IO_MAX_COPIES},
    {"stonewall", set_flag, FIELD(stonewall), .alias = "wait_for_previous"},
    {"new_group", set_flag, FIELD(new_group)},
    {"group_reporting", set_flag, FIELD(group_reporting)},
    {"exitall", set_flag, FIELD(exitall)},
    {"cpus_allowed", set_text, FIELD(cpus_allowed)},
    {"kb_base", set_kb_base},

    {"directory", set_text, FIELD(directory)},
    {"filename", set_text, FIELD(filename)},
    {"filename_format", set_text, FIELD(filename_format)},
    {"nrfiles", set_number, FIELD(nrfiles), 1, IO_MAX_TARGETS, "nr_files"},
    {"openfiles", set_number, FIELD(openfiles)},
    {"file_service_type", set_file_service, FIELD(picks_file_at_random)},
    {"allow_file_create", set_flag, FIELD(allow_file_create)},
    {"create_on_open", set_flag, FIELD(create_on_open)},
    {"fallocate", set_fallocate, FIELD(preallocates)},
    {"overwrite", set_flag, FIELD(overwrite)},
    {"file_append", set_flag, FIELD(file_append)},
    {"invalidate", set_flag, FIELD(invalidate)},
    {"size", set_extent, FIELD(size)},
    {"filesize", set_filesize},
    {"offset", set_extent, FIELD(offset), .alias = "fileoffset"},
    {"offset_increment", set_extent, FIELD(offset_increment)},

    {"rw", set_rw, .alias = "readwrite"},
    {"rwmixread", set_rwmixread},
    {"rwmixwrite", set_number, FIELD(write_percent), 0, 100},
    {"percentage_random", set_number, BY_DIRECTION(percentage_random), 0, 100},
    {"random_distribution", set_distribution},
    {"random_generator", set_generator, FIELD(lfsr)},
    {"norandommap", set_flag, FIELD(norandommap)},
    {"randseed", set_number, FIELD(randseed)},
    {"bs", set_number, BY_DIRECTION(bs), 1, IO_MAX_BLOCK_BYTES, "blocksize"},
    {"bsrange", set_bsrange, BY_DIRECTION(sizes), .alias = "blocksize_range"},
    {"bssplit", set_bssplit, BY_DIRECTION(sizes)},
    {"blockalign", set_number, BY_DIRECTION(blockalign), 1, IO_MAX_BLOCK_BYTES, "ba"},

    {"ioengine", set_engine},
    {"iodepth", set_number, FIELD(iodepth), 1, IO_MAX_DEPTH},
    {"iodepth_low", set_number, FIELD(iodepth_low)},
    {"hipri", set_flag, FIELD(hipri)},
    {"sqthread_poll", set_flag, FIELD(sqthread_poll)},
    {"direct", set_flag, FIELD(direct)},
    {"buffered", set_opposite_flag, FIELD(direct)},
    {"sync", set_sync},
    {"fsync", set_number, FIELD(fsync)},
    {"fdatasync", set_number, FIELD(fdatasync)},
    {"end_fsync", set_flag, FIELD(end_fsync)},
    {"fsync_on_close", set_flag, FIELD(fsync_on_close)},

    {"runtime", set_seconds, FIELD(runtime_us), .alias = "timeout"},
    {"time_based", set_flag, FIELD(time_based)},
    {"ramp_time", set_seconds, FIELD(ramp_us)},
    {"startdelay", set_seconds, FIELD(startdelay_us)},
    {"io_size", set_extent, FIELD(io_size), .alias = "io_limit"},
    {"number_ios", set_number, FIELD(number_ios)},
    {"loops", set_number, FIELD(loops), 1},
    {"rate", set_number, BY_DIRECTION(rate)},
    {"rate_iops", set_number, BY_DIRECTION(rate_iops), 0, UINT32_MAX},
    {"rate_process", set_rate_process, FIELD(poisson)},
    {"thinktime", set_microseconds, FIELD(thinktime_us)},
    {"thinktime_blocks", set_number, FIELD(thinktime_blocks), 1},
    {"verify", set_verify, FIELD(verifies)},
    {"do_verify", set_flag, FIELD(do_verify)},
    {"continue_on_error", set_error_policy},
};

struct fio_options fio_defaults(void)
{
    return (struct fio_options){.numjobs = 1,
                                .kb_base = KIB,
                                .nrfiles = 1,
                                .allow_file_create = true,
                                .preallocates = true,
                                .invalidate = true,
                                .reads = true,
                                .write_percent = 50,
                                .percentage_random = {100, 100},
                                .distribution = IO_RAND,
                                .bs = {4 * KIB, 4 * KIB},
                                .engine = IO_ENGINE_SYNC,
                                .iodepth = 1,
                                .do_verify = true,
                                .thinktime_blocks = 1,
                                .loops = 1};
}

static const struct option *find(const char *name)
{
    for (const struct option *row = rows; row < rows + COUNT_OF(rows); row++)
        if (strcmp(name, row->name) == 0 || (row->alias && strcmp(name, row->alias) == 0))
            return row;
    return NULL;
}

const char *fio_option_name(const char *name)
{
    const struct option *row = find(name);
    return row ? row->name : NULL;
}

/* "a" is for both directions, and "a,b" for each. An empty part leaves its direction as it was. A
 * third part is for trims, which mb does not issue. */
static int set_each_direction(struct assignment *a, char *text)
{
    const char *separators = a->row->set == set_bsrange ? ",/" : ",";
    const char *parts[2] = {fio_next_part(&text, separators)};
    parts[1] = text ? fio_next_part(&text, separators) : parts[0];
    char *first = a->field;
    int status = 0;
    for (size_t i = 0; status == 0 && i < COUNT_OF(parts); i++) {
        char *part = alloc_string(parts[i]);
        a->field = first + i * a->row->item_bytes;
        status = *part ? a->row->set(a, part) : 0;
        free(part);
    }
    return status;
}

void fio_set_option(struct fio_file *file, struct fio_options *options, const struct fio_line *line)
{
    const struct option *row = find(line->name);
    if (!row) {
        struct suggestion suggestion = {.typed = line->name};
        for (size_t i = 0; i < COUNT_OF(rows); i++)
            suggestion_offer(&suggestion, rows[i].name);
        fio_judge_other_option(file, line, suggestion);
        return;
    }
    bool is_flag = row->set == set_flag || row->set == set_opposite_flag;
    if (line->value ? !*line->value : !is_flag) {
        fio_refuse(file, line, "%s has no value", line->name);
        return;
    }
    struct assignment assignment = {file, line, row, options, (char *)options + row->offset};
    char *text = alloc_string(line->value ? line->value : "1");
    if ((row->item_bytes ? set_each_direction : row->set)(&assignment, text) < 0)
        fio_refuse(file, line, "%s=%.80s: %s", line->name, line->value, assignment.err.message);
    free(text);
}
