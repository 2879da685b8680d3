#include "profile/code/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arithmetic.h"

#if defined(__x86_64__)
#define NATIVE_MACHINE EM_X86_64
#else
#define NATIVE_MACHINE EM_AARCH64
#endif

static const char damaged[] = "is damaged, so some of its functions and stacks are missing. "
                              "Build or install it again.";

bool elf_file_open(struct elf_file *file, const char *format, ...)
{
    char *path = ALLOC_FORMATTED(format);
    *file = (struct elf_file){.fd = -1};
    if (stat(path, &file->status) == 0 && S_ISREG(file->status.st_mode))
        file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(path);
    if (file->fd >= 0 && fstat(file->fd, &file->status) < 0)
        elf_file_close(file);
    return file->fd >= 0;
}

void elf_file_close(struct elf_file *file)
{
    if (file->elf)
        lib.elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    *file = (struct elf_file){.fd = -1};
}

static bool is_unchanged(const struct elf_file *file)
{
    struct stat now;
    return file->fd < 0 || (fstat(file->fd, &now) == 0 && now.st_size == file->status.st_size &&
                            !memcmp(&now.st_mtim, &file->status.st_mtim, sizeof(now.st_mtim)));
}

static void read_segments(struct image *image)
{
    size_t count = 0;
    bool interpreted = false;
    lib.elf_getphdrnum(image->file.elf, &count);
    GElf_Phdr segment;
    for (size_t i = 0; i < count && lib.gelf_getphdr(image->file.elf, (int)i, &segment); i++) {
        interpreted |= segment.p_type == PT_INTERP;
        if (segment.p_type == PT_GNU_EH_FRAME)
            image->frame_table = segment.p_vaddr;
        if (segment.p_type != PT_LOAD)
            continue;
        if (segment.p_filesz > excess(image->size, segment.p_offset)) {
            segment.p_filesz = excess(image->size, segment.p_offset);
            image->problem = damaged;
        }
        APPEND(image->segments, image->segment_count, segment);
    }
    image->statically_linked = !interpreted && !strstr(image->path, ".so");
}

static void read_headers(struct image *image)
{
    Elf *elf = image->file.elf;
    GElf_Ehdr header;
    if (!elf || !lib.gelf_getehdr(elf, &header)) {
        image->problem = "is not an ELF file, so its functions have no names.";
        return;
    }
    if (header.e_machine != NATIVE_MACHINE || header.e_ident[EI_CLASS] != ELFCLASS64) {
        image->problem = "is 32-bit code or for another architecture, which mb cannot read.";
        return;
    }
    image->bytes = (const unsigned char *)lib.elf_rawfile(elf, &image->size);
    read_segments(image);
    if (!image->segment_count ||
        (uint64_t)header.e_shnum * header.e_shentsize > excess(image->size, header.e_shoff))
        image->problem = damaged;
    GElf_Shdr section;
    if (elf_section_named(elf, ".plt", &section))
        image->stubs = (struct extent){section.sh_addr, section.sh_addr + section.sh_size};
    if (image->stubs.end &&
        (elf_section_named(elf, ".plt.sec", &section) ||
         elf_section_named(elf, ".plt.got", &section)) &&
        section.sh_addr - image->stubs.end < 4096)
        image->stubs.end = section.sh_addr + section.sh_size;
    image->frames = lib.dwarf_getcfi_elf(elf);
}

bool image_ready(struct image *image)
{
    if (!is_unchanged(&image->file) || !is_unchanged(&image->debug)) {
        image->problem = "was overwritten during the run, so some of its functions have no names.";
        return false;
    }
    if (!image->loaded && image->file.fd >= 0) {
        image->file.elf = lib.elf_begin(image->file.fd, ELF_C_READ_MMAP, NULL);
        read_headers(image);
    }
    image->loaded = true;
    return image->bytes != NULL;
}

void image_load_memory(struct image *image, void *start)
{
    const Elf64_Ehdr *header = start;
    image->file.elf =
        lib.elf_memory(start, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
    read_headers(image);
    image->loaded = true;
}

void image_free(struct image *image)
{
    if (image->frames)
        lib.dwarf_cfi_end(image->frames);
    if (image->dwarf)
        lib.dwarf_end(image->dwarf);
    elf_file_close(&image->file);
    elf_file_close(&image->debug);
    free(image->segments);
    free(image->functions.items);
    free(image->variables.items);
}

bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address)
{
    /* A mapping starts at a page, which may also hold the end of the segment before. */
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < image->segment_count; i++) {
        const GElf_Phdr *segment = &image->segments[i];
        if ((segment->p_flags & PF_X) && offset >= segment->p_offset / page * page &&
            offset < segment->p_offset + segment->p_filesz) {
            *address = segment->p_vaddr + offset - segment->p_offset;
            return true;
        }
    }
    return false;
}

const unsigned char *image_bytes(const struct image *image, uint64_t address, size_t *available)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const GElf_Phdr *segment = &image->segments[i];
        uint64_t inside = address - segment->p_vaddr;
        if (inside < segment->p_filesz) {
            *available = segment->p_filesz - inside;
            return image->bytes + segment->p_offset + inside;
        }
    }
    return NULL;
}

/* Prefers read to __read and __GI___libc_read, and a symbol with a size to a label. */
static unsigned rank_of(const GElf_Sym *symbol, const char *name)
{
    return (symbol->st_size ? 0 : 1u << 20) + ((unsigned)smaller(strspn(name, "_"), 3) << 16) +
           (GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? 1u << 12 : 0) +
           (unsigned)strnlen(name, 1000);
}

static void add_symbols(struct image *image, Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = lib.elf_nextscn(elf, section));) {
        if (!lib.gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        image->has_symbol_table |= header.sh_type == SHT_SYMTAB;
        Elf_Data *data = lib.elf_getdata(section, NULL);
        if (!data)
            image->problem = damaged;
        GElf_Sym symbol;
        for (int i = 0; data && lib.gelf_getsym(data, i, &symbol); i++) {
            int type = GELF_ST_TYPE(symbol.st_info);
            const char *name = lib.elf_strptr(elf, header.sh_link, symbol.st_name);
            if (!name)
                image->problem = damaged;
            if (!name || !*name || symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS)
                continue;
            struct elf_symbol entry = {
                {symbol.st_value, symbol.st_value + symbol.st_size}, name, rank_of(&symbol, name)};
            if (type == STT_FUNC || type == STT_GNU_IFUNC)
                APPEND(image->functions.items, image->functions.count, entry);
            else if (type == STT_OBJECT && symbol.st_size)
                APPEND(image->variables.items, image->variables.count, entry);
        }
    }
}

/* Sorts, keeps one name for each address, and lets a symbol without a size reach the next. */
static void tidy(struct symbol_table *table, bool sizeless_reach_next)
{
    extents_sort(table->items, table->count, sizeof(*table->items));
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct elf_symbol symbol = table->items[i], *last = kept ? &table->items[kept - 1] : NULL;
        if (last && last->extent.start == symbol.extent.start) {
            if (symbol.rank < last->rank)
                *last = symbol;
            continue;
        }
        if (last && symbol.extent.end <= last->extent.end)
            continue;
        /* _init has no size, and what follows it is not part of it. */
        if (last && last->extent.end == last->extent.start && sizeless_reach_next &&
            strcmp(last->name, "_init") != 0)
            last->extent.end = symbol.extent.start;
        table->items[kept++] = symbol;
    }
    table->count = kept;
}

static void read_symbols(struct image *image)
{
    if (image->symbols_read)
        return;
    image->symbols_read = true;
    GElf_Shdr header;
    if (!elf_section_named(image->file.elf, ".debug_info", &header))
        debug_file_find(image, &image->debug);
    add_symbols(image, image->file.elf);
    add_symbols(image, image->debug.elf);
    tidy(&image->functions, image->has_symbol_table);
    tidy(&image->variables, false);
}

const struct elf_symbol *image_function(struct image *image, uint64_t address)
{
    read_symbols(image);
    return extents_find(image->functions.items, image->functions.count, sizeof(struct elf_symbol),
                        address);
}

const struct elf_symbol *image_variable(struct image *image, uint64_t address)
{
    read_symbols(image);
    return extents_find(image->variables.items, image->variables.count, sizeof(struct elf_symbol),
                        address);
}

static uint64_t table_start(const struct image *image, const unsigned char *table, size_t entry)
{
    int32_t relative;
    memcpy(&relative, table + 8 * entry, sizeof(relative));
    return image->frame_table + (uint64_t)(int64_t)relative;
}

/* .eh_frame_hdr lists where every function starts, in order. libdw does not expose the list. */
static bool extent_from_frame_table(const struct image *image, uint64_t address,
                                    struct extent *extent)
{
    static const unsigned char usual_encoding[] = {1, 0x1b, 0x03, 0x3b};
    size_t available;
    const unsigned char *header =
        image->frame_table ? image_bytes(image, image->frame_table, &available) : NULL;
    if (!header || available < 12 || memcmp(header, usual_encoding, sizeof(usual_encoding)) != 0)
        return false;
    uint32_t count;
    memcpy(&count, header + 8, sizeof(count));
    count = (uint32_t)smaller(count, (available - 12) / 8);
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table_start(image, header + 12, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || !image_bytes(image, address, &available))
        return false;
    extent->start = table_start(image, header + 12, low - 1);
    extent->end = low < count ? table_start(image, header + 12, low) : address + available;
    return true;
}

bool image_function_extent(struct image *image, uint64_t address, struct extent *extent)
{
    const struct elf_symbol *symbol = image_function(image, address);
    if (symbol)
        *extent = symbol->extent;
    return symbol || extent_from_frame_table(image, address, extent);
}

Dwarf *image_dwarf(struct image *image)
{
    if (!image->dwarf_read) {
        image->dwarf_read = true;
        read_symbols(image);
        Elf *elf = image->debug.elf ? image->debug.elf : image->file.elf;
        image->dwarf = lib.dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    }
    return image->dwarf;
}

Dwarf_Frame *image_frame(struct image *image, uint64_t address)
{
    Dwarf_Frame *frame;
    if (image->frames && lib.dwarf_cfi_addrframe(image->frames, address, &frame) == 0)
        return frame;
    /* Go, and C built without unwind tables, have .debug_frame instead. */
    read_symbols(image);
    GElf_Shdr header;
    Elf *elf = image->debug.elf ? image->debug.elf : image->file.elf;
    Dwarf *dwarf = elf_section_named(elf, ".debug_frame", &header) ? image_dwarf(image) : NULL;
    Dwarf_CFI *frames = dwarf ? lib.dwarf_getcfi(dwarf) : NULL;
    return frames && lib.dwarf_cfi_addrframe(frames, address, &frame) == 0 ? frame : NULL;
}
