/* A writer of POSIX ustar, which is all that a few thousand small files need. */
#include "machine/fingerprint/fingerprint.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "result/json.h"

#define BLOCK_BYTES 512
#define FOLDER_NAME_LIMIT 80

struct tar_header {
    char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8], type, link[100];
    char magic[6], version[2], user[32], group[32], major[8], minor[8], prefix[155], padding[12];
};
_Static_assert(sizeof(struct tar_header) == BLOCK_BYTES, "a header is one block");

struct archive {
    gzFile file;
    char *folder;
    const char *too_long; /* the first path that ustar cannot hold */
};

/* Reduces a host or file name to what is safe as one component of a path. */
static char *safe_name(const char *text, size_t length)
{
    char *name =
        alloc_printf("%.*s", (int)(length < FOLDER_NAME_LIMIT ? length : FOLDER_NAME_LIMIT), text);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr(".-", *at)))
            *at = '_';
    return name;
}

char *fingerprint_default_path(const json_t *fingerprint)
{
    const char *host = fields_text(json_object_get(fingerprint, "machine"), "hostname", "host");
    char *name = safe_name(host, strlen(host)), *path = alloc_printf("fingerprint.%s.tar.gz", name);
    free(name);
    return path;
}

static char *folder_for(const char *path)
{
    const char *name = basename(path);
    size_t length = strlen(name) - (text_ends_with(name, ".tar.gz") ? strlen(".tar.gz")
                                    : text_ends_with(name, ".tgz")  ? strlen(".tgz")
                                                                    : strlen(name));
    return length > 0 ? safe_name(name, length) : alloc_string("fingerprint");
}

/* A path of over 100 bytes is split at a slash, into `prefix` and `name`. */
static bool set_path(struct tar_header *header, const char *path)
{
    size_t length = strlen(path);
    const char *slash =
        length > sizeof header->name ? strchr(path + length - sizeof header->name - 1, '/') : NULL;
    size_t prefix = slash ? (size_t)(slash - path) : 0, start = slash ? prefix + 1 : 0;
    if (prefix > sizeof header->prefix || length - start > sizeof header->name)
        return false;
    memcpy(header->prefix, path, prefix);
    memcpy(header->name, path + start, length - start);
    return true;
}

/* `path` starts with a slash. The text gets a newline at its end. */
static void add_file(struct archive *archive, const char *path, const char *text, size_t length)
{
    static const char zeros[BLOCK_BYTES];
    struct tar_header header = {.mode = "0000644",
                                .uid = "0000000",
                                .gid = "0000000",
                                .type = '0',
                                .magic = "ustar",
                                .version = {'0', '0'}};
    char *inside = alloc_printf("%s%s", archive->folder, path);
    bool fits = set_path(&header, inside);
    free(inside);
    if (!fits) {
        archive->too_long = path;
        return;
    }
    size_t size = length + (length > 0 && text[length - 1] != '\n');
    snprintf(header.size, sizeof header.size, "%011o", (unsigned)size);
    snprintf(header.mtime, sizeof header.mtime, "%011o", (unsigned)time(NULL));
    memset(header.checksum, ' ', sizeof header.checksum);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const unsigned char *)&header)[i];
    snprintf(header.checksum, sizeof header.checksum, "%06o", sum & 0777777);

    gzfwrite(&header, 1, sizeof header, archive->file);
    gzfwrite(text, 1, length, archive->file);
    gzfwrite("\n", 1, size - length, archive->file);
    gzfwrite(zeros, 1, -size % BLOCK_BYTES, archive->file);
}

static void print_unreadable(FILE *out, const json_t *fingerprint)
{
    const json_t *list = json_object_get(fingerprint, "unreadable");
    for (size_t i = 0; i < json_array_size(list); i++)
        fprintf(out, "%s: %s\n", fields_text(json_array_get(list, i), "path", ""),
                fields_text(json_array_get(list, i), "reason", ""));
}

static bool add_printed(struct archive *archive, const char *path, const json_t *fingerprint,
                        void (*print)(FILE *, const json_t *))
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return false;
    print(out, fingerprint);
    fclose(out);
    add_file(archive, path, text, size);
    free(text);
    return true;
}

static bool write_archive(struct archive *archive, const json_t *fingerprint)
{
    static const char end[2 * BLOCK_BYTES];
    bool whole = add_printed(archive, "/fingerprint.json", fingerprint, json_print) &&
                 add_printed(archive, "/unreadable.txt", fingerprint, print_unreadable);
    const char *section, *path;
    json_t *files, *text;
    json_object_foreach (json_object_get(fingerprint, "sections"), section, files) {
        json_object_foreach (files, path, text) {
            add_file(archive, path, json_string_value(text), json_string_length(text));
        }
    }
    /* zlib's errors stick, so this write also tells of the earlier ones. */
    whole &= gzfwrite(end, 1, sizeof end, archive->file) == sizeof end;
    return gzclose(archive->file) == Z_OK && whole;
}

int fingerprint_save(const json_t *fingerprint, const char *path, struct error *err)
{
    struct atomic_file file = {0};
    if (file_make_parents(path, err) < 0 || atomic_file_open(&file, path, err) < 0)
        return -1;
    struct archive archive = {gzdopen(fcntl(fileno(file.stream), F_DUPFD_CLOEXEC, 0), "w"),
                              folder_for(path)};
    int status;
    if (!archive.file || !write_archive(&archive, fingerprint))
        status = error_errno(err, ERR_MACHINE, "cannot write %s", path);
    else if (archive.too_long)
        status = error_set(err, ERR_MACHINE, "%s is too long a path for the archive; use --json",
                           archive.too_long);
    else
        status = atomic_file_commit(&file, err);
    atomic_file_abandon(&file);
    free(archive.folder);
    return status;
}
