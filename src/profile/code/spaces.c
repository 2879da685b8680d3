#include "profile/code/spaces.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/vfs.h>

#include "base/alloc.h"
#include "base/text.h"
#include "profile/code/names.h"

#define DELETED " (deleted)"

static struct code_module *add_module(struct spaces *spaces, const char *path)
{
    struct code_module *module = alloc_zeroed(1, sizeof(*module));
    module->number = (uint32_t)spaces->module_count;
    module->image = (struct image){
        .path = string_table_intern(spaces->strings, path), .file.fd = -1, .debug.fd = -1};
    module->runtime = name_is_runtime_library(path);
    APPEND(spaces->modules, spaces->module_count, module);
    return module;
}

void spaces_init(struct spaces *spaces, struct string_table *strings)
{
    *spaces = (struct spaces){.strings = strings};
    spaces->unknown = add_module(spaces, "[unknown]");
    /* Every 64-bit process has the same vDSO as this one. */
    spaces->vdso = add_module(spaces, "[vdso]");
    void *vdso = (void *)getauxval(AT_SYSINFO_EHDR);
    if (vdso)
        image_load_memory(&spaces->vdso->image, vdso);
}

void spaces_free(struct spaces *spaces)
{
    for (size_t i = 0; i < spaces->module_count; i++) {
        lines_free(spaces->modules[i]->lines);
        perf_map_free(spaces->modules[i]->jit);
        image_free(&spaces->modules[i]->image);
        free(spaces->modules[i]);
    }
    for (size_t i = 0; i < spaces->count; i++) {
        free(spaces->items[i]->code);
        free(spaces->items[i]);
    }
    free(spaces->modules);
    free(spaces->items);
    id_map_free(&spaces->modules_by_inode);
    id_map_free(&spaces->by_pid);
}

struct space *spaces_get(struct spaces *spaces, pid_t pid)
{
    uint32_t *position = id_map_at(&spaces->by_pid, 0, (uint64_t)pid);
    if (*position == ID_NONE) {
        struct space *space = alloc_zeroed(1, sizeof(*space));
        *space = (struct space){.pid = pid, .serial = ++spaces->serials};
        *position = (uint32_t)spaces->count;
        APPEND(spaces->items, spaces->count, space);
    }
    return spaces->items[*position];
}

void spaces_clear(struct spaces *spaces, struct space *space)
{
    free(space->code);
    space->code = NULL;
    space->code_count = 0;
    space->jit = NULL;
    space->serial = ++spaces->serials;
}

void spaces_fork(struct spaces *spaces, pid_t parent, pid_t child)
{
    if (parent == child)
        return;
    struct space *from = spaces_get(spaces, parent), *to = spaces_get(spaces, child);
    spaces_clear(spaces, to);
    to->parent = parent;
    for (size_t i = 0; i < from->code_count; i++)
        APPEND(to->code, to->code_count, from->code[i]);
}

/* Keeps the open file only if it is the one that was mapped: the path may lead to another by now.
 */
static bool keep_if_mapped(struct elf_file *file, uint64_t inode, bool path_is_current)
{
    /* On an overlay, stat and the kernel's events can number one file differently. */
    struct statfs system;
    if (!inode || (uint32_t)file->status.st_ino == (uint32_t)inode ||
        (path_is_current && fstatfs(file->fd, &system) == 0 &&
         system.f_type == OVERLAYFS_SUPER_MAGIC))
        return true;
    elf_file_close(file);
    return false;
}

static bool open_mapped_file(const struct space *space, const struct code_mapping *mapping,
                             struct elf_file *file)
{
    const char *path = mapping->path;
    uint64_t inode = mapping->inode;
    /* A short-lived process has gone by now, but its parent usually has the same root. */
    return (elf_file_open(file, "/proc/%d/root%s", space->pid, path) &&
            keep_if_mapped(file, inode, true)) ||
           (elf_file_open(file, "/proc/%d/root%s", space->parent, path) &&
            keep_if_mapped(file, inode, false)) ||
           (elf_file_open(file, "%s", path) && keep_if_mapped(file, inode, false)) ||
           (inode && elf_file_open(file, "/proc/%d/exe", space->pid) &&
            keep_if_mapped(file, inode, false)) ||
           (elf_file_open(file, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, space->pid,
                          mapping->start, mapping->start + mapping->length) &&
            keep_if_mapped(file, inode, false));
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           !memcmp(&a->st_mtim, &b->st_mtim, sizeof(a->st_mtim));
}

static struct code_module *file_module(struct spaces *spaces, const struct space *space,
                                       const struct code_mapping *mapping)
{
    struct elf_file file;
    bool opened = open_mapped_file(space, mapping, &file);
    char *path = text_valid_utf8(mapping->path);
    if (text_ends_with(path, DELETED))
        path[strlen(path) - strlen(DELETED)] = '\0';
    struct code_module *module = NULL;
    for (uint32_t nth = 0; !module; nth++) {
        uint32_t *position = id_map_at(&spaces->modules_by_inode, nth, mapping->inode);
        if (*position == ID_NONE) {
            module = add_module(spaces, path);
            *position = module->number;
            module->image.file = file;
            if (!opened)
                module->image.problem = "could not be opened, so its functions have no names. It "
                                        "was removed or replaced, or only root may read it.";
            break;
        }
        struct code_module *known = spaces->modules[*position];
        if (opened ? is_same_file(&file.status, &known->image.file.status)
                   : !strcmp(path, known->image.path)) {
            module = known;
            elf_file_close(&file);
        }
    }
    module->image.user = space->pid;
    free(path);
    return module;
}

static struct code_module *module_for(struct spaces *spaces, struct space *space,
                                      const struct code_mapping *mapping)
{
    const char *path = mapping->path;
    if (!strcmp(path, "[vdso]"))
        return mapping->start > UINT32_MAX ? spaces->vdso : spaces->unknown;
    if (!strcmp(path, "[vsyscall]") || !strcmp(path, "[uprobes]"))
        return spaces->unknown;
    if (path[0] == '/' && !text_starts_with(path, "//anon") &&
        !text_starts_with(path, "/dev/zero") && !text_starts_with(path, "/anon_hugepage") &&
        !text_starts_with(path, "/SYSV")) {
        struct code_module *module = file_module(spaces, space, mapping);
        /* A memfd holds either a whole program or a JIT's code. */
        if (!text_starts_with(path, "/memfd:") || image_ready(&module->image))
            return module;
    }
    if (!space->jit) {
        space->jit = add_module(spaces, "[jit]");
        space->jit->jit = perf_map_new(space->pid);
        space->jit->image.user = space->pid;
    }
    return space->jit;
}

void spaces_map(struct spaces *spaces, struct space *space, const struct code_mapping *mapping)
{
    struct mapped_code added = {{mapping->start, mapping->start + mapping->length},
                                mapping->offset,
                                module_for(spaces, space, mapping)};
    if (added.module == spaces->vdso)
        added.offset = 0;
    struct mapped_code *kept = NULL;
    size_t count = 0;
    for (size_t i = 0; i < space->code_count; i++) {
        struct mapped_code below = space->code[i];
        if (below.extent.end > added.extent.start)
            below.extent.end = added.extent.start;
        if (below.extent.start < below.extent.end)
            APPEND(kept, count, below);
    }
    APPEND(kept, count, added);
    for (size_t i = 0; i < space->code_count; i++) {
        struct mapped_code above = space->code[i];
        if (above.extent.start < added.extent.end) {
            above.offset += added.extent.end - above.extent.start;
            above.extent.start = added.extent.end;
        }
        if (above.extent.start < above.extent.end)
            APPEND(kept, count, above);
    }
    free(space->code);
    space->code = kept;
    space->code_count = count;
}

bool maps_line_parse(char *line, struct maps_line *parsed)
{
    char *at;
    parsed->start = strtoull(line, &at, 16);
    if (*at != '-')
        return false;
    parsed->end = strtoull(at + 1, &at, 16);
    if (strnlen(at, 6) < 6)
        return false;
    parsed->executable = at[3] == 'x';
    parsed->shared = at[4] == 's';
    parsed->offset = strtoull(at + 5, &at, 16);
    if (!*at || !(at = strchr(at + 1, ' '))) /* past the device */
        return false;
    parsed->inode = strtoull(at, &at, 10);
    at[strcspn(at, "\n")] = '\0';
    parsed->path = at + strspn(at, " ");
    return true;
}

void spaces_read_proc(struct spaces *spaces, struct space *space)
{
    char path[64], *line = NULL;
    snprintf(path, sizeof(path), "/proc/%d/maps", space->pid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return;
    struct maps_line entry;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;)
        if (maps_line_parse(line, &entry) && entry.executable)
            spaces_map(spaces, space,
                       &(struct code_mapping){entry.start, entry.end - entry.start, entry.offset,
                                              entry.inode, entry.path});
    free(line);
    fclose(maps);
}

const struct mapped_code *space_find(struct space *space, uint64_t address)
{
    struct mapped_code *code =
        extents_find(space->code, space->code_count, sizeof(*space->code), address);
    if (!code || code->placed)
        return code;
    code->placed = true;
    uint64_t start = code->offset;
    if (code->module->jit)
        start = code->extent.start;
    else if (image_ready(&code->module->image))
        image_address_of(&code->module->image, code->offset, &start);
    code->bias = code->extent.start - start;
    return code;
}
