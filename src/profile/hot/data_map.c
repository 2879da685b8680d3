#include "profile/hot/data_map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "profile/code/names.h"

enum {
    /* smaps walks the page tables, and meanwhile the process cannot map or unmap memory. */
    SMAPS_MAX_RESIDENT_KIB = 8 << 20,
    /* Reading takes a fiftieth of the time at most, and may catch up on half a second's share. */
    PAUSE_FACTOR = 50,
    SAVED_UP_NS = 500000000,
};

static const char *region_name(struct symbols *symbols, const struct maps_line *line)
{
    if (!strcmp(line->path, "[stack]"))
        return "stack";
    if (line->path[0] == '/' && !text_ends_with(line->path, " (deleted)"))
        return string_table_intern(&symbols->strings, line->path);
    return line->shared ? "shared memory" : "heap";
}

static uint64_t field_bytes(const char *line, const char *name)
{
    return text_starts_with(line, name) ? 1024 * strtoull(line + strlen(name), NULL, 10) : 0;
}

static void read_regions(struct data_map *map, struct symbols *symbols, FILE *file)
{
    uint64_t resident = 0, huge_page = 0;
    file_u64(&huge_page, "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size");
    char *text = NULL;
    struct maps_line line;
    for (size_t capacity = 0; getline(&text, &capacity, file) > 0;) {
        if (maps_line_parse(text, &line)) {
            APPEND(map->regions, map->count,
                   (struct data_region){{line.start, line.end},
                                        line.offset,
                                        line.inode,
                                        line.shared,
                                        region_name(symbols, &line)});
            resident = 0;
        } else if (map->count) {
            struct data_region *region = &map->regions[map->count - 1];
            region->page_bytes += field_bytes(text, "KernelPageSize:");
            resident += field_bytes(text, "Rss:");
            if (field_bytes(text, "AnonHugePages:") + field_bytes(text, "ShmemPmdMapped:") +
                    field_bytes(text, "FilePmdMapped:") >
                resident / 2)
                region->page_bytes = huge_page;
        }
    }
    free(text);
}

void data_maps_refresh(struct data_maps *maps, struct symbols *symbols, const struct space *space)
{
    uint64_t start = clock_ns(), resident;
    if (start < maps->next_read_ns ||
        !file_keyed_u64(&resident, "VmRSS", "/proc/%d/status", space->pid))
        return;
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/%s", space->pid,
             resident <= SMAPS_MAX_RESIDENT_KIB ? "smaps" : "maps");
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    struct data_map *map = &maps->slots[space->serial % COUNT_OF(maps->slots)];
    free(map->regions);
    *map = (struct data_map){space->serial};
    read_regions(map, symbols, file);
    fclose(file);
    maps->next_read_ns = larger(maps->next_read_ns, excess(start, SAVED_UP_NS)) +
                         PAUSE_FACTOR * (clock_ns() - start);
}

const struct data_region *data_maps_find(const struct data_maps *maps, const struct space *space,
                                         uint64_t address)
{
    const struct data_map *map = &maps->slots[space->serial % COUNT_OF(maps->slots)];
    if (map->serial != space->serial)
        return NULL;
    return extents_find(map->regions, map->count, sizeof(*map->regions), address);
}

void data_maps_free(struct data_maps *maps)
{
    for (size_t i = 0; i < COUNT_OF(maps->slots); i++)
        free(maps->slots[i].regions);
}

bool static_data_at(struct symbols *symbols, struct space *space, uint64_t address,
                    struct variable *variable)
{
    /* A module's data follows its code. */
    size_t above = 0;
    while (above < space->code_count && space->code[above].extent.start <= address)
        above++;
    const struct mapped_code *code =
        above ? space_find(space, space->code[above - 1].extent.start) : NULL;
    if (!code || !image_ready(&code->module->image))
        return false;
    struct image *image = &code->module->image;
    for (size_t i = 0; i < image->segment_count; i++) {
        if (address - code->bias - image->segments[i].p_vaddr >= image->segments[i].p_memsz)
            continue;
        const struct elf_symbol *symbol = image_variable(image, address - code->bias);
        if (symbol) {
            char *name = name_readable(symbol->name);
            *variable = (struct variable){
                {symbol->extent.start + code->bias, symbol->extent.end + code->bias},
                string_table_intern(&symbols->strings, name)};
            free(name);
        }
        return true;
    }
    return false;
}
