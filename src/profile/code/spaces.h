/* The code that each process has mapped now, and the modules that it comes from. */
#ifndef MB_PROFILE_CODE_SPACES_H
#define MB_PROFILE_CODE_SPACES_H

#include "profile/code/image.h"
#include "profile/code/lines.h"
#include "profile/code/perf_map.h"
#include "profile/id_map.h"
#include "profile/symbols.h"

/* A file, the vDSO, the generated code of one process, or the home of all unmapped addresses. */
struct code_module {
    uint32_t number;
    struct image image;
    struct perf_map *jit; /* only for generated code */
    struct lines *lines;
    bool runtime; /* libc or the like */
    bool ran, ran_unnamed, ran_without_lines;
};

struct mapped_code {
    struct extent extent;
    uint64_t offset;
    struct code_module *module;
    bool placed;
    uint64_t bias; /* an address in the process less the same address in the module */
};

struct space {
    pid_t pid, parent;
    uint32_t serial; /* new after each fork and exec, unlike the process ID */
    struct mapped_code *code;
    size_t code_count;
    struct code_module *jit;
};

struct spaces {
    struct string_table *strings;
    struct code_module **modules;
    size_t module_count;
    struct id_map modules_by_inode, by_pid;
    struct code_module *unknown, *vdso;
    struct space **items;
    size_t count;
    uint32_t serials;
};

void spaces_init(struct spaces *spaces, struct string_table *strings);
void spaces_free(struct spaces *spaces);

/* The pointer stays valid. An unknown process has an empty space. */
struct space *spaces_get(struct spaces *spaces, pid_t pid);
void spaces_map(struct spaces *spaces, struct space *space, const struct code_mapping *mapping);
void spaces_read_proc(struct spaces *spaces, struct space *space);
void spaces_fork(struct spaces *spaces, pid_t parent, pid_t child);
void spaces_clear(struct spaces *spaces, struct space *space);

/* The mapping at an address, with its bias set; NULL if there is none. */
const struct mapped_code *space_find(struct space *space, uint64_t address);

/* A line of /proc/PID/maps. `path` points into the line, which loses its line end. */
struct maps_line {
    uint64_t start, end, offset, inode;
    bool executable, shared;
    const char *path;
};
bool maps_line_parse(char *line, struct maps_line *parsed);

#endif
