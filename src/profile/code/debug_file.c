/* Separate debug files, in the places that GDB's manual lists. The network is never asked. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "profile/code/image.h"

enum {
    BUILD_ID_MAX_BYTES = 64
};

struct identity {
    const void *build_id;
    ssize_t build_id_bytes;
    GElf_Word checksum;
};

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (lib.elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = lib.elf_nextscn(elf, section));) {
        const char *found =
            lib.gelf_getshdr(section, header) ? lib.elf_strptr(elf, names, header->sh_name) : NULL;
        if (found && !strcmp(found, name))
            return section;
    }
    return NULL;
}

/* The debug file of another build would give wrong names. */
static bool is_of_this_build(Elf *elf, const struct identity *wanted)
{
    if (wanted->build_id_bytes > 0) {
        const void *id;
        return lib.dwelf_elf_gnu_build_id(elf, &id) == wanted->build_id_bytes &&
               !memcmp(id, wanted->build_id, (size_t)wanted->build_id_bytes);
    }
    size_t size;
    const char *bytes = lib.elf_rawfile(elf, &size);
    return bytes && crc32_z(0, (const unsigned char *)bytes, size) == wanted->checksum;
}

/* Tries the path under the process's root and then under ours, and frees it. */
static bool try_path(const struct image *image, const struct identity *wanted, char *path,
                     struct elf_file *debug)
{
    bool found = false;
    for (int ours = 0; ours < 2 && !found; ours++) {
        if (ours ? !elf_file_open(debug, "%s", path)
                 : !elf_file_open(debug, "/proc/%d/root%s", image->user, path))
            continue;
        debug->elf = lib.elf_begin(debug->fd, ELF_C_READ_MMAP, NULL);
        found = debug->elf && debug->status.st_ino != image->file.status.st_ino &&
                is_of_this_build(debug->elf, wanted);
        if (!found)
            elf_file_close(debug);
    }
    free(path);
    return found;
}

/* Fedora keeps the symbols of a stripped file inside it, as a small ELF file compressed with xz. */
static bool unpack_embedded(const struct image *image, struct elf_file *debug)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(image->file.elf, ".gnu_debugdata", &header);
    Elf_Data *data = section ? lib.elf_getdata(section, NULL) : NULL;
    if (!data || !data->d_buf)
        return false;
    debug->fd = memfd_create("symbols", MFD_CLOEXEC);
    if (debug->fd >= 0 && write(debug->fd, data->d_buf, data->d_size) == (ssize_t)data->d_size &&
        fstat(debug->fd, &debug->status) == 0 && (debug->elf = lib.dwelf_elf_begin(debug->fd)))
        return true;
    elf_file_close(debug);
    return false;
}

bool debug_file_find(const struct image *image, struct elf_file *debug)
{
    struct identity wanted = {0};
    wanted.build_id_bytes = lib.dwelf_elf_gnu_build_id(image->file.elf, &wanted.build_id);
    if (wanted.build_id_bytes > 1 && wanted.build_id_bytes <= BUILD_ID_MAX_BYTES) {
        char hex[2 * BUILD_ID_MAX_BYTES + 1];
        for (ssize_t i = 0; i < wanted.build_id_bytes; i++)
            snprintf(hex + 2 * i, 3, "%02x", ((const unsigned char *)wanted.build_id)[i]);
        if (try_path(image, &wanted,
                     alloc_printf("/usr/lib/debug/.build-id/%.2s/%s.debug", hex, hex + 2), debug))
            return true;
    }
    const char *link = lib.dwelf_elf_gnu_debuglink(image->file.elf, &wanted.checksum);
    const char *slash = strrchr(image->path, '/');
    static const char *const places[][2] = {{"", ""}, {"", "/.debug"}, {"/usr/lib/debug", ""}};
    for (size_t i = 0; link && slash && i < COUNT_OF(places); i++)
        if (try_path(image, &wanted,
                     alloc_printf("%s%.*s%s/%s", places[i][0], (int)(slash - image->path),
                                  image->path, places[i][1], link),
                     debug))
            return true;
    return unpack_embedded(image, debug);
}
