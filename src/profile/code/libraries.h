/* libelf, libdw and Capstone, called through a table: lib.elf_begin(...). The dynamic build loads
 * them on first use, so that no other command pays for them at start-up. The static build fills the
 * table at link time. */
#ifndef MB_PROFILE_CODE_LIBRARIES_H
#define MB_PROFILE_CODE_LIBRARIES_H

#include <capstone/capstone.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>

#include "base/error.h"

/* Nothing here is from libdwfl, the part of libdw that can ask a debuginfod server. */
/* clang-format off */
#define ELFUTILS_FUNCTIONS(X) \
    X(elf_version) X(elf_begin) X(elf_memory) X(elf_end) X(elf_rawfile) X(elf_getphdrnum) \
    X(elf_getshdrstrndx) X(elf_nextscn) X(elf_getdata) X(elf_strptr) \
    X(gelf_getehdr) X(gelf_getphdr) X(gelf_getshdr) X(gelf_getsym) \
    X(dwelf_elf_begin) X(dwelf_elf_gnu_build_id) X(dwelf_elf_gnu_debuglink) \
    X(dwarf_begin_elf) X(dwarf_end) X(dwarf_getcfi) X(dwarf_getcfi_elf) X(dwarf_cfi_end) \
    X(dwarf_cfi_addrframe) X(dwarf_frame_info) X(dwarf_frame_cfa) X(dwarf_frame_register) \
    X(dwarf_get_units) X(dwarf_ranges) X(dwarf_haspc) X(dwarf_child) X(dwarf_siblingof) \
    X(dwarf_tag) X(dwarf_attr) X(dwarf_attr_integrate) X(dwarf_formstring) X(dwarf_formudata) \
    X(dwarf_formref_die) X(dwarf_diename) X(dwarf_srclang) X(dwarf_getscopes_die) \
    X(dwarf_getsrc_die) X(dwarf_lineno) X(dwarf_linesrc) X(dwarf_getsrcfiles) X(dwarf_filesrc)
#define CAPSTONE_FUNCTIONS(X) \
    X(cs_open) X(cs_close) X(cs_option) X(cs_malloc) X(cs_free) X(cs_disasm_iter) X(cs_regs_access)
/* clang-format on */

struct libraries {
#define X(name) __typeof__(name) *(name);
    ELFUTILS_FUNCTIONS(X)
    CAPSTONE_FUNCTIONS(X)
#undef X
};
extern struct libraries lib;

int libraries_load(struct error *err);

#endif
