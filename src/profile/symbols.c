#include "profile/symbols.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "profile/code/locations.h"
#include "profile/code/names.h"

struct symbols *symbols_open(struct error *err)
{
    struct decoder decoder;
    if (libraries_load(err) < 0 || decoder_open(&decoder, err) < 0)
        return NULL;
    lib.elf_version(EV_CURRENT);
    struct symbols *symbols = alloc_zeroed(1, sizeof(*symbols));
    symbols->decoder = decoder;
    spaces_init(&symbols->spaces, &symbols->strings);
    return symbols;
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    for (size_t i = 0; i < symbols->location_count; i++)
        free(symbols->locations[i].source);
    free(symbols->locations);
    free(symbols->notes);
    id_map_free(&symbols->location_index);
    spaces_free(&symbols->spaces);
    string_table_free(&symbols->strings);
    decoder_close(&symbols->decoder);
    free(symbols);
}

void symbols_map(struct symbols *symbols, pid_t pid, const struct code_mapping *mapping)
{
    spaces_map(&symbols->spaces, spaces_get(&symbols->spaces, pid), mapping);
}

void symbols_attach(struct symbols *symbols, pid_t pid)
{
    spaces_read_proc(&symbols->spaces, spaces_get(&symbols->spaces, pid));
}

void symbols_fork(struct symbols *symbols, pid_t parent, pid_t child)
{
    spaces_fork(&symbols->spaces, parent, child);
}

void symbols_exec(struct symbols *symbols, pid_t pid)
{
    spaces_clear(&symbols->spaces, spaces_get(&symbols->spaces, pid));
}

void symbols_exit(struct symbols *symbols, pid_t pid)
{
    struct space *space = spaces_get(&symbols->spaces, pid);
    symbols->epoch += space->jit != NULL;
    spaces_clear(&symbols->spaces, space);
}

location_id symbols_intern(struct symbols *symbols, struct code_module *module, uint64_t address)
{
    uint32_t *position = id_map_at(&symbols->location_index, module->number, address);
    if (*position == ID_NONE) {
        *position = (uint32_t)symbols->location_count;
        APPEND(symbols->locations, symbols->location_count,
               (struct code_location){module, address});
    }
    return *position;
}

size_t symbols_location_count(const struct symbols *symbols)
{
    return symbols->location_count;
}

static const char *keep(struct symbols *symbols, char *text)
{
    const char *kept = string_table_intern(&symbols->strings, text);
    free(text);
    return kept;
}

static struct source_frame generated_frame(struct symbols *symbols, struct code_module *module,
                                           uint64_t address)
{
    const struct jit_function *function = perf_map_find(module->jit, address);
    module->ran_unnamed = !perf_map_exists(module->jit);
    if (!function)
        return (struct source_frame){module->image.path, .own = true};
    return (struct source_frame){string_table_intern(&symbols->strings, function->name),
                                 .named = true, .own = true};
}

/* A function without a symbol is named by where it starts, so that its samples stay together. */
static const char *stand_in(struct symbols *symbols, struct code_module *module, uint64_t address,
                            bool readable)
{
    const char *path = module->image.path, *slash = strrchr(path, '/');
    struct extent function;
    if (!slash)
        return path;
    if (readable && image_function_extent(&module->image, address, &function))
        return keep(symbols, alloc_printf("%s+0x%" PRIx64, slash + 1, function.start));
    return keep(symbols, alloc_printf("[%s]", slash + 1));
}

static size_t file_frames(struct symbols *symbols, struct code_module *module, uint64_t address,
                          struct source_frame frames[LINES_MAX_FRAMES])
{
    struct image *image = &module->image;
    bool readable = image_ready(image);
    if (readable && address >= image->stubs.start && address < image->stubs.end) {
        frames[0] = (struct source_frame){string_table_intern(&symbols->strings, "[plt]")};
        return 1;
    }
    /* Nobody asks for the lines of libc, and unpacking them would take a tenth of a second. */
    if (readable && !module->runtime && !module->lines && image_dwarf(image))
        module->lines = lines_new(image->dwarf, &symbols->strings);
    size_t count = readable && module->lines ? lines_find(module->lines, address, frames) : 0;
    if (!count)
        frames[count++] = (struct source_frame){0};

    const struct elf_symbol *symbol = readable ? image_function(image, address) : NULL;
    if (symbol && !frames[count - 1].function)
        frames[count - 1].function = keep(symbols, name_readable(symbol->name));
    for (struct source_frame *frame = frames; frame < frames + count; frame++) {
        frame->named = frame->function != NULL;
        if (!frame->named)
            frame->function = stand_in(symbols, module, address, readable);
        frame->own = !module->runtime && !name_is_runtime_function(frame->function, frame->file,
                                                                   image->statically_linked);
    }
    module->ran_unnamed |= !frames[count - 1].named && !image->has_symbol_table;
    module->ran_without_lines |= !module->lines && frames[0].own;
    return count;
}

const struct location *symbols_locate(struct symbols *symbols, location_id id)
{
    struct code_location *location = &symbols->locations[id];
    struct code_module *module = location->module;
    if (!location->source) {
        struct source_frame frames[LINES_MAX_FRAMES];
        size_t count = 1;
        if (module->jit)
            frames[0] = generated_frame(symbols, module, location->address);
        else
            count = file_frames(symbols, module, location->address, frames);
        module->ran = true;
        location->source = alloc_zeroed(1, sizeof(struct location) + count * sizeof(*frames));
        *location->source =
            (struct location){module->image.path, location->address,
                              memcpy(location->source + 1, frames, count * sizeof(*frames)), count};
    } else if (module->jit && !location->source->frames[0].named &&
               location->named_in_epoch != symbols->epoch) {
        *(struct source_frame *)(location->source + 1) =
            generated_frame(symbols, module, location->address);
    }
    location->named_in_epoch = symbols->epoch;
    return location->source;
}

const struct source_frame *symbols_own_frame(struct symbols *symbols, const location_id *frames,
                                             size_t count, const struct location **location)
{
    const struct location *ignored;
    if (!location)
        location = &ignored;
    for (size_t i = 0; i < count; i++) {
        *location = symbols_locate(symbols, frames[i]);
        for (size_t j = 0; j < (*location)->frame_count; j++)
            if ((*location)->frames[j].own)
                return &(*location)->frames[j];
    }
    *location = symbols_locate(symbols, frames[0]);
    return (*location)->frames;
}

static char *note_on(const struct code_module *module)
{
    const char *path = module->image.path;
    if (module->jit)
        return alloc_string(module->ran_unnamed
                                ? "Code generated at run time has no names. Have the runtime write "
                                  "a perf map: node --perf-basic-prof, python -X perf, or java "
                                  "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit."
                                : NULL);
    if (module->image.problem)
        return alloc_printf("%s %s", path, module->image.problem);
    if (module->runtime)
        return NULL;
    if (module->ran_unnamed)
        return alloc_printf("%s is stripped, so its functions are named by their addresses. "
                            "Install its debug symbols, or build it with -g.",
                            path);
    if (module->ran_without_lines)
        return alloc_printf("%s has no debug information, so lines and inlined functions are not "
                            "shown. Build it with -g, or install its debug symbols.",
                            path);
    return NULL;
}

const char *const *symbols_notes(struct symbols *symbols, size_t *count)
{
    free(symbols->notes);
    symbols->notes = NULL;
    symbols->note_count = 0;
    for (size_t i = 0; i < symbols->spaces.module_count; i++) {
        const struct code_module *module = symbols->spaces.modules[i];
        const char *note = module->ran ? keep(symbols, note_on(module)) : NULL;
        for (size_t j = 0; note && j < symbols->note_count; j++)
            if (symbols->notes[j] == note)
                note = NULL;
        if (note)
            APPEND(symbols->notes, symbols->note_count, note);
    }
    *count = symbols->note_count;
    return symbols->notes;
}

bool symbols_follows_system_call(struct symbols *symbols, location_id id)
{
#if defined(__x86_64__)
    static const unsigned char call[] = {0x0f, 0x05};
#else
    static const unsigned char call[] = {0x01, 0x00, 0x00, 0xd4};
#endif
    const struct code_location *location = &symbols->locations[id];
    struct image *image = &location->module->image;
    size_t available;
    const unsigned char *before =
        image_ready(image) ? image_bytes(image, location->address - sizeof(call), &available)
                           : NULL;
    return before && available >= sizeof(call) && !memcmp(before, call, sizeof(call));
}
