#include "profile/code/perf_map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "profile/code/image.h"
#include "profile/id_map.h"

enum {
    BUCKET_BITS = 14,
    FUNCTION_MAX_BYTES = 16 << 20,
    MAP_MAX_LINKS = 4 << 20,
};

/* Functions are chained, the newest first, from each 16 KiB of addresses that they touch. */
struct link {
    uint32_t function, next;
};

struct perf_map {
    pid_t pid, inner_pid; /* as we see it, and as it sees itself */
    uid_t owner;
    time_t started;
    FILE *stream;
    struct jit_function *functions;
    struct link *links;
    size_t function_count, link_count;
    struct id_map buckets;
};

static pid_t pid_in_own_namespace(pid_t pid)
{
    char path[64], *status;
    struct error ignored;
    snprintf(path, sizeof(path), "/proc/%d/status", pid);
    if (file_read(path, 1 << 20, &status, NULL, &ignored) < 0)
        return pid;
    char *at = strstr(status, "\nNSpid:");
    for (at = at ? at + strlen("\nNSpid:") : NULL; at && *at == '\t';)
        pid = (pid_t)strtol(at + 1, &at, 10);
    free(status);
    return pid;
}

/* In seconds since 1970; 0 when unknown. */
static time_t start_time(pid_t pid)
{
    char line[1024];
    char *at = file_line(line, sizeof(line), "/proc/%d/stat", pid) ? strrchr(line, ')') : NULL;
    for (int field = 2; at && field < 22; field++)
        at = strchr(at + 1, ' ');
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return at ? time(NULL) - uptime.tv_sec + strtol(at, NULL, 10) / sysconf(_SC_CLK_TCK) : 0;
}

struct perf_map *perf_map_new(pid_t pid)
{
    struct perf_map *map = alloc_zeroed(1, sizeof(*map));
    char path[64];
    struct stat process;
    snprintf(path, sizeof(path), "/proc/%d", pid);
    map->pid = pid;
    map->inner_pid = pid_in_own_namespace(pid);
    map->owner = stat(path, &process) == 0 ? process.st_uid : geteuid();
    map->started = start_time(pid);
    return map;
}

void perf_map_free(struct perf_map *map)
{
    if (!map)
        return;
    if (map->stream)
        fclose(map->stream);
    for (size_t i = 0; i < map->function_count; i++)
        free(map->functions[i].name);
    free(map->functions);
    free(map->links);
    id_map_free(&map->buckets);
    free(map);
}

static void open_map(struct perf_map *map)
{
    struct elf_file file;
    if (!elf_file_open(&file, "/proc/%d/root/tmp/perf-%d.map", map->pid, map->inner_pid) &&
        !elf_file_open(&file, "/tmp/perf-%d.map", map->pid))
        return;
    /* Anyone can write to /tmp, and an earlier process of this number may have left its map. */
    if ((file.status.st_uid != map->owner && file.status.st_uid != 0) ||
        file.status.st_mtime + 2 < map->started || !(map->stream = fdopen(file.fd, "r")))
        elf_file_close(&file);
}

static void add_line(struct perf_map *map, char *line)
{
    uint64_t start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);
    if (*line != ' ' || !size || size > FUNCTION_MAX_BYTES || start + size < start)
        return;
    for (uint64_t at = start >> BUCKET_BITS; at <= (start + size - 1) >> BUCKET_BITS; at++) {
        uint32_t *first = id_map_at(&map->buckets, 0, at);
        APPEND(map->links, map->link_count, (struct link){(uint32_t)map->function_count, *first});
        *first = (uint32_t)map->link_count - 1;
    }
    APPEND(map->functions, map->function_count,
           (struct jit_function){{start, start + size}, alloc_string(text_trim(line))});
}

static void read_new_lines(struct perf_map *map)
{
    char *line = NULL;
    size_t capacity = 0;
    clearerr(map->stream);
    for (ssize_t length; map->link_count < MAP_MAX_LINKS &&
                         (length = getline(&line, &capacity, map->stream)) > 0;) {
        if (line[length - 1] != '\n') { /* It is still being written. */
            fseek(map->stream, -length, SEEK_CUR);
            break;
        }
        add_line(map, line);
    }
    free(line);
}

const struct jit_function *perf_map_find(struct perf_map *map, uint64_t address)
{
    if (!map->stream)
        open_map(map);
    if (!map->stream)
        return NULL;
    read_new_lines(map);
    for (uint32_t at = *id_map_at(&map->buckets, 0, address >> BUCKET_BITS); at != ID_NONE;
         at = map->links[at].next) {
        const struct jit_function *function = &map->functions[map->links[at].function];
        if (function->extent.start <= address && address < function->extent.end)
            return function;
    }
    return NULL;
}

bool perf_map_exists(const struct perf_map *map)
{
    return map->stream != NULL;
}
