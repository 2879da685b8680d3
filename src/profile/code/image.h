/* One ELF file that some process runs: its code, its symbols and its call frame information. It is
 * read on first use. Addresses are those of the file's own symbols. */
#ifndef MB_PROFILE_CODE_IMAGE_H
#define MB_PROFILE_CODE_IMAGE_H

#include <stdbool.h>
#include <sys/stat.h>

#include "profile/code/extents.h"
#include "profile/code/libraries.h"

/* A file that libelf has mapped. */
struct elf_file {
    int fd;
    struct stat status; /* when it was opened */
    Elf *elf;
};

struct elf_symbol {
    struct extent extent;
    const char *name; /* inside the mapped file */
    unsigned rank;    /* of several names for one address, the lowest is used */
};
struct symbol_table {
    struct elf_symbol *items;
    size_t count;
};

struct image {
    const char *path;
    pid_t user; /* a process that maps it, under whose root its debug file may be */
    struct elf_file file, debug;
    bool loaded, statically_linked, has_symbol_table;
    const char *problem; /* NULL, or the rest of a sentence that starts with the path */

    const unsigned char *bytes;
    size_t size;
    GElf_Phdr *segments; /* the loadable ones */
    size_t segment_count;
    struct extent stubs;  /* the procedure linkage table */
    uint64_t frame_table; /* the address of .eh_frame_hdr, or 0 */
    Dwarf_CFI *frames;
    bool symbols_read, dwarf_read;
    struct symbol_table functions, variables;
    Dwarf *dwarf;
};

/* Opens a regular file, and nothing else. */
bool elf_file_open(struct elf_file *file, const char *format, ...) PRINTF_LIKE(2);
void elf_file_close(struct elf_file *file);

/* False if it cannot be read, or has been overwritten since it was opened. Reading a mapped file
 * that has shrunk would be fatal, so this comes before each use of the functions below. */
bool image_ready(struct image *image);
/* For the vDSO, which is no file. */
void image_load_memory(struct image *image, void *start);
void image_free(struct image *image);

/* The address of the executable byte at an offset in the file. */
bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address);
/* The file's bytes from an address to the end of its segment, or NULL. */
const unsigned char *image_bytes(const struct image *image, uint64_t address, size_t *available);
const struct elf_symbol *image_function(struct image *image, uint64_t address);
const struct elf_symbol *image_variable(struct image *image, uint64_t address);
/* The bounds of the function at an address, even in a stripped file. */
bool image_function_extent(struct image *image, uint64_t address, struct extent *extent);
/* NULL without debug information. */
Dwarf *image_dwarf(struct image *image);
/* How to unwind from an address, to be freed; NULL if the file does not say. */
Dwarf_Frame *image_frame(struct image *image, uint64_t address);

/* debug_file.c */
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
/* Looks on this machine, by build ID and by .gnu_debuglink, for a file that matches the image. */
bool debug_file_find(const struct image *image, struct elf_file *debug);

#endif
