/* The source lines and inlined functions at an address, from DWARF. */
#ifndef MB_PROFILE_CODE_LINES_H
#define MB_PROFILE_CODE_LINES_H

#include "profile/code/libraries.h"
#include "profile/symbols.h"
#include "result/string_table.h"

enum {
    LINES_MAX_FRAMES = 48
};

struct lines;
/* Indexes the compilation units by address: clang writes no .debug_aranges. */
struct lines *lines_new(Dwarf *dwarf, struct string_table *strings);
void lines_free(struct lines *lines);

/* Sets `function`, `file` and `line` of each frame, the innermost first, and returns their number,
 * which is 0 where DWARF says nothing. A function may be NULL. */
size_t lines_find(struct lines *lines, uint64_t address,
                  struct source_frame frames[LINES_MAX_FRAMES]);

#endif
