/* Reads the sources into JSON, and notes each one that cannot be read. */
#include "machine/fingerprint/fingerprint.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "base/version.h"
#include "machine/describe.h"

#define SOURCE_LIMIT (64 * MIB)

struct collection {
    json_t *sections, *unreadable;
};

static void note_unreadable(struct collection *collection, const struct fingerprint_source *source,
                            const char *path, const char *reason)
{
    json_t *entry = json_object();
    fields_set_text(entry, "section", source->section);
    fields_set_text(entry, "path", path);
    fields_set_text(entry, "reason", reason);
    json_array_append_new(collection->unreadable, entry);
}

/* NULL, with errno set, when it cannot be read. */
static char *read_source(const struct fingerprint_source *source, const char *path)
{
    char *text = NULL, *redacted = NULL;
    size_t size;
    struct error err;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    errno = EFBIG;
    int status = file_read_fd(fd, path, SOURCE_LIMIT, &text, NULL, &err), cause = errno;
    close(fd);
    errno = cause;
    if (status < 0 || !source->redact)
        return status < 0 ? NULL : text;
    FILE *out = open_memstream(&redacted, &size);
    if (out) {
        source->redact(out, text);
        fclose(out);
    }
    free(text);
    return redacted;
}

static void collect_file(struct collection *collection, const struct fingerprint_source *source,
                         const char *path)
{
    char *text = read_source(source, path);
    if (!text) {
        note_unreadable(collection, source, path, strerror(errno));
        return;
    }
    size_t length = strlen(text);
    if (length > 0 && text[length - 1] == '\n')
        text[length - 1] = '\0';
    char *key = text_valid_utf8(path);
    fields_set_text(json_object_get(collection->sections, source->section), key, text);
    free(key);
    free(text);
}

static void collect(struct collection *collection, const struct fingerprint_source *source)
{
    glob_t found = {0};
    if (!json_object_get(collection->sections, source->section))
        json_object_set_new(collection->sections, source->section, json_object());
    if (glob(source->pattern, GLOB_BRACE | GLOB_MARK, NULL, &found) != 0)
        note_unreadable(collection, source, source->pattern, "absent, or hidden");
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (!text_ends_with(found.gl_pathv[i], "/"))
            collect_file(collection, source, found.gl_pathv[i]);
    globfree(&found);
}

int fingerprint_take(json_t **taken, struct error *err)
{
    struct topology topology = {0};
    if (topology_load(&topology, err) < 0)
        return -1;
    struct collection collection = {json_object(), json_array()};
    for (const struct fingerprint_source *source = fingerprint_sources; source->section; source++)
        collect(&collection, source);

    char created[32];
    struct tm utc;
    strftime(created, sizeof created, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &utc));
    json_t *fingerprint = json_object();
    fields_set_text(fingerprint, "schema", FINGERPRINT_SCHEMA);
    fields_set_text(fingerprint, "mb_version", mb_version);
    fields_set_text(fingerprint, "created", created);
    json_object_set_new(fingerprint, "machine", machine_describe(&topology));
    json_object_set_new(fingerprint, "sections", collection.sections);
    json_object_set_new(fingerprint, "unreadable", collection.unreadable);
    topology_free(&topology);
    *taken = fingerprint;
    return 0;
}
