/* Snapshots as JSON lines. They are formatted by hand, since a jansson tree for each would cost
 * more than reading /proc does. */
#include "monitor/recording_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file_guard.h"
#include "base/version.h"
#include "machine/describe.h"
#include "monitor/replay/recording.h"

/* Lines wait, to be compressed together, only while the file is at most this far behind. */
#define LONGEST_UNWRITTEN_NS NS_PER_S
#define DIGITS_LIMIT 20

struct recording_writer {
    char *path;
    gzFile file;
    bool failed;
    char *pending;
    size_t length, capacity;
    uint64_t written_ns; /* when the last snapshot in the file was taken */
    uint64_t snapshots;
    json_t *beneath; /* as last written */
};

static char *reserve(struct recording_writer *writer, size_t bytes)
{
    if (writer->length + bytes > writer->capacity) {
        writer->capacity = 2 * (writer->length + bytes);
        writer->pending = alloc_resize(writer->pending, writer->capacity, 1);
    }
    return writer->pending + writer->length;
}

static int put_bytes(const char *bytes, size_t count, void *context)
{
    struct recording_writer *writer = context;
    memcpy(reserve(writer, count), bytes, count);
    writer->length += count;
    return 0;
}

static void put_text(struct recording_writer *writer, const char *text)
{
    put_bytes(text, strlen(text), writer);
}

static void put_json(struct recording_writer *writer, const json_t *json)
{
    json_dump_callback(json, put_bytes, writer,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

static void put_number(struct recording_writer *writer, int64_t value)
{
    if (value < 0) {
        put_text(writer, "null");
        return;
    }
    char digits[DIGITS_LIMIT], *end = digits + sizeof digits, *first = end;
    do {
        *--first = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0);
    put_bytes(first, (size_t)(end - first), writer);
}

static void put_key(struct recording_writer *writer, const char *name)
{
    const char *at = name;
    while (*at >= ' ' && *at <= '~' && *at != '"' && *at != '\\')
        at++;
    if (*at) {
        json_t *text = json_text(name);
        put_json(writer, text);
        json_decref(text);
    } else {
        put_text(writer, "\"");
        put_text(writer, name);
        put_text(writer, "\"");
    }
    put_text(writer, ":");
}

static void put_subsystem(struct recording_writer *writer, const struct subsystem_layout *layout,
                          const struct devices *devices)
{
    put_text(writer, ",");
    put_key(writer, layout->name);
    for (size_t i = 0; i < devices->count; i++) {
        put_text(writer, i ? "," : "{");
        put_key(writer, devices->items[i]->name);
        for (size_t f = 0; f < layout->field_count; f++) {
            put_text(writer, f ? "," : "[");
            put_number(writer, devices->items[i]->fields[f].raw);
        }
        put_text(writer, "]");
    }
    put_text(writer, "}");
}

static int write_pending(struct recording_writer *writer, int flush, struct error *err)
{
    size_t length = writer->length;
    writer->length = 0;
    if (gzfwrite(writer->pending, 1, length, writer->file) == length &&
        gzflush(writer->file, flush) == Z_OK)
        return 0;
    writer->failed = true;
    if (writer->snapshots == 0)
        return error_errno(err, ERR_MACHINE, "cannot write %s", writer->path);
    return error_set(err, ERR_MACHINE, "cannot write %s: %s; what was recorded before still opens",
                     writer->path, strerror(errno));
}

int recording_write(void *context, const struct watch_tick *tick, struct error *err)
{
    struct recording_writer *writer = context;
    const struct snapshot *snapshot = tick->snapshot;
    put_text(writer, "{\"elapsed_ns\":");
    put_number(writer, snapshot->elapsed_ns);
    put_text(writer, ",\"unix_us\":");
    put_number(writer, snapshot->unix_ns / 1000);
    if (snapshot->beneath && snapshot->beneath != writer->beneath) {
        beneath_share(&writer->beneath, snapshot->beneath);
        put_text(writer, ",\"beneath\":");
        put_json(writer, snapshot->beneath);
    }
    for (int s = 0; s < SUBSYSTEM_COUNT; s++)
        if (snapshot->of[s].count > 0)
            put_subsystem(writer, &subsystems[s], &snapshot->of[s]);
    put_text(writer, "}\n");

    /* The first two go out at once: they are the least that tells anything. */
    if (++writer->snapshots > 2 && tick->next_ns <= writer->written_ns + LONGEST_UNWRITTEN_NS)
        return 0;
    writer->written_ns = tick->now_ns;
    return write_pending(writer, Z_SYNC_FLUSH, err);
}

static json_t *field_names(void)
{
    json_t *all = json_object();
    for (int s = 0; s < SUBSYSTEM_COUNT; s++) {
        json_t *names = json_array();
        for (size_t f = 0; f < subsystems[s].field_count; f++)
            json_array_append_new(names, json_string(subsystems[s].fields[f].name));
        json_object_set_new(all, subsystems[s].name, names);
    }
    return all;
}

static json_t *make_header(const struct sampling *sampling, struct error *err)
{
    struct topology topology = {0};
    if (topology_load(&topology, err) < 0)
        return NULL;
    json_t *header = json_object();
    fields_set_text(header, "format", RECORDING_FORMAT);
    fields_set_count(header, "version", RECORDING_VERSION);
    fields_set_text(header, "mb_version", mb_version);
    json_object_set_new(header, "machine", machine_describe(&topology));
    fields_set_real(header, "interval_s", sampling->interval_s);
    fields_set_bool(header, "disks_chosen", sampling->choice.disk_count > 0);
    json_object_set_new(header, "fields", field_names());
    topology_free(&topology);
    return header;
}

/* The lock lasts as long as the recording, and is taken before a byte is changed. */
static int claim_file(int fd, const struct recording_target *target, struct error *err)
{
    struct stat status;
    if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return error_set(err, ERR_INPUT,
                         "%s exists and is being recorded to; choose another name with -l",
                         target->path);
    if (fstat(fd, &status) < 0)
        return error_errno(err, ERR_INPUT, "cannot examine %s", target->path);
    if (status.st_size > 0 && !target->overwrite)
        return error_set(err, ERR_INPUT,
                         "%s exists; choose another name with -l, or replace it with --overwrite",
                         target->path);
    if (status.st_size > 0 && ftruncate(fd, 0) < 0)
        return error_errno(err, ERR_INPUT, "cannot replace %s", target->path);
    return 0;
}

static int open_target(const struct recording_target *target, struct error *err)
{
    struct stat status;
    bool is_stdout = strcmp(target->path, "-") == 0;
    bool exists = (is_stdout ? fstat(STDOUT_FILENO, &status) : stat(target->path, &status)) == 0;
    if (exists && S_ISBLK(status.st_mode))
        return error_set(err, ERR_INPUT,
                         "%s is a block device; -l names the log, and -d a disk to watch",
                         target->path);
    if (!is_stdout && (target->overwrite || !exists || status.st_size == 0) &&
        file_guard(target->path, err) < 0)
        return -1;
    int fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                       : open(target->path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    if (fd < 0)
        return error_errno(err, ERR_INPUT, "cannot create %s", target->path);
    bool is_file = !is_stdout && (!exists || S_ISREG(status.st_mode));
    if (is_file && claim_file(fd, target, err) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

int recording_create(const struct recording_target *target, const struct sampling *sampling,
                     struct recording_writer **created, struct error *err)
{
    json_t *header = make_header(sampling, err);
    int fd = header ? open_target(target, err) : -1;
    if (fd < 0) {
        json_decref(header);
        return -1;
    }
    struct recording_writer *writer = alloc_zeroed(1, sizeof *writer);
    writer->path = alloc_string(strcmp(target->path, "-") ? target->path : "standard output");
    writer->file = gzdopen(fd, target->plain || isatty(fd) ? "wT" : "w3");
    put_json(writer, header);
    put_text(writer, "\n");
    json_decref(header);
    if (write_pending(writer, Z_SYNC_FLUSH, err) < 0) {
        recording_finish(writer, err);
        return -1;
    }
    *created = writer;
    return 0;
}

int recording_finish(struct recording_writer *writer, struct error *err)
{
    int status = 0;
    if (!writer->failed) {
        put_text(writer, "{\"end\":true}\n");
        status = write_pending(writer, Z_FINISH, err);
    }
    if (gzclose(writer->file) != Z_OK && !writer->failed)
        status = error_errno(err, ERR_MACHINE, "cannot finish %s", writer->path);
    json_decref(writer->beneath);
    free(writer->pending);
    free(writer->path);
    free(writer);
    return status;
}
