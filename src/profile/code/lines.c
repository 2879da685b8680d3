#include "profile/code/lines.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "profile/code/extents.h"
#include "profile/code/names.h"
#include "profile/id_map.h"

enum {
    MAX_NESTING = 128 /* of entries, which a damaged file can make endless */
};

struct die_range {
    struct extent extent;
    Dwarf_Die die;
    size_t unit;
};
struct die_ranges {
    struct die_range *items;
    size_t count;
};

struct unit {
    Dwarf_Die die;     /* has the line table */
    Dwarf_Die entries; /* has the functions: the same, or the unit in a .dwo file */
    bool indexed;
    struct die_ranges functions;
};

struct lines {
    struct string_table *strings;
    struct unit *units;
    size_t unit_count;
    struct die_ranges unit_ranges;
    struct id_map name_index; /* by the address of a function's entry */
    const char **names;
    size_t name_count;
};

static void add_ranges(struct die_ranges *ranges, Dwarf_Die *die, size_t unit)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = lib.dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start && start < end) /* Code that the linker dropped starts at 0. */
            APPEND(ranges->items, ranges->count, (struct die_range){{start, end}, *die, unit});
}

static struct die_range *find_range(const struct die_ranges *ranges, uint64_t address)
{
    return extents_find(ranges->items, ranges->count, sizeof(*ranges->items), address);
}

struct lines *lines_new(Dwarf *dwarf, struct string_table *strings)
{
    struct lines *lines = alloc_zeroed(1, sizeof(*lines));
    lines->strings = strings;
    Dwarf_CU *cu = NULL;
    Dwarf_Die die, split;
    uint8_t type;
    while (lib.dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, &split) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        add_ranges(&lines->unit_ranges, &die, lines->unit_count);
        APPEND(lines->units, lines->unit_count,
               (struct unit){die, type == DW_UT_skeleton && split.addr ? split : die});
    }
    extents_sort(lines->unit_ranges.items, lines->unit_ranges.count, sizeof(struct die_range));
    return lines;
}

void lines_free(struct lines *lines)
{
    if (!lines)
        return;
    for (size_t i = 0; i < lines->unit_count; i++)
        free(lines->units[i].functions.items);
    free(lines->units);
    free(lines->unit_ranges.items);
    free(lines->names);
    id_map_free(&lines->name_index);
    free(lines);
}

/* Functions nest in namespaces and types, and a lambda's type nests in another function. */
static void index_functions(struct unit *unit, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die die;
    if (depth > MAX_NESTING || lib.dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = lib.dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_ranges(&unit->functions, &die, 0);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
            tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
            tag == DW_TAG_lexical_block)
            index_functions(unit, &die, depth + 1);
    } while (lib.dwarf_siblingof(&die, &die) == 0);
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return lib.dwarf_formstring(lib.dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word absent)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return lib.dwarf_formudata(lib.dwarf_attr(die, name, &attribute), &value) == 0 ? value : absent;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die next;
    for (int hops = 0; hops < 8; hops++) {
        if ((!lib.dwarf_attr(&die, DW_AT_abstract_origin, &attribute) &&
             !lib.dwarf_attr(&die, DW_AT_specification, &attribute)) ||
            !lib.dwarf_formref_die(&attribute, &next))
            break;
        die = next;
    }
    return die;
}

/* gcc gives no symbol to a lambda or to a method of a local class, only "operator()" or the like.
 */
static char *qualified_name(Dwarf_Die *declaration, const char *name)
{
    char *whole = alloc_string(name);
    Dwarf_Die *scopes = NULL;
    int count = lib.dwarf_getscopes_die(declaration, &scopes);
    for (int i = 1; i < count - 1; i++) {
        int tag = lib.dwarf_tag(&scopes[i]);
        const char *scope = lib.dwarf_diename(&scopes[i]);
        if (!scope && (tag == DW_TAG_structure_type || tag == DW_TAG_class_type))
            scope = "{lambda}";
        if (!scope)
            continue;
        char *longer = alloc_printf("%s::%s", scope, whole);
        free(whole);
        whole = longer;
    }
    free(scopes);
    return whole;
}

static bool is_cplusplus(struct unit *unit)
{
    int language = lib.dwarf_srclang(&unit->entries);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
           language == DW_LANG_C_plus_plus_14;
}

static const char *function_name(struct lines *lines, struct unit *unit, Dwarf_Die *die)
{
    Dwarf_Die declaration = declaration_of(*die);
    uint32_t *position = id_map_at(&lines->name_index, 0, (uintptr_t)declaration.addr);
    if (*position != ID_NONE)
        return lines->names[*position];
    const char *symbol = string_attribute(die, DW_AT_linkage_name);
    if (!symbol)
        symbol = string_attribute(die, DW_AT_MIPS_linkage_name);
    const char *plain = string_attribute(die, DW_AT_name);
    char *name = symbol                        ? name_readable(symbol)
                 : plain && is_cplusplus(unit) ? qualified_name(&declaration, plain)
                                               : alloc_string(plain);
    *position = (uint32_t)lines->name_count;
    APPEND(lines->names, lines->name_count, string_table_intern(lines->strings, name));
    free(name);
    return lines->names[*position];
}

/* Fills `chain` with the function and the calls inlined into it, the outermost first. */
static size_t inlined_calls(Dwarf_Die function, uint64_t address, Dwarf_Die *chain)
{
    size_t count = 0;
    chain[count++] = function;
    Dwarf_Die scope = function, die;
    for (unsigned depth = 0; depth < MAX_NESTING && lib.dwarf_child(&scope, &die) == 0; depth++) {
        int tag;
        while (((tag = lib.dwarf_tag(&die)) != DW_TAG_inlined_subroutine &&
                tag != DW_TAG_lexical_block) ||
               lib.dwarf_haspc(&die, address) != 1)
            if (lib.dwarf_siblingof(&die, &die) != 0)
                return count;
        if (tag == DW_TAG_inlined_subroutine && count < LINES_MAX_FRAMES)
            chain[count++] = die;
        scope = die;
    }
    return count;
}

size_t lines_find(struct lines *lines, uint64_t address,
                  struct source_frame frames[LINES_MAX_FRAMES])
{
    const struct die_range *range = find_range(&lines->unit_ranges, address);
    if (!range)
        return 0;
    struct unit *unit = &lines->units[range->unit];
    if (!unit->indexed) {
        unit->indexed = true;
        index_functions(unit, &unit->entries, 0);
        extents_sort(unit->functions.items, unit->functions.count, sizeof(struct die_range));
    }
    frames[0] = (struct source_frame){0};
    Dwarf_Line *row = lib.dwarf_getsrc_die(&unit->die, address);
    int line;
    if (row && lib.dwarf_lineno(row, &line) == 0 && line >= 0) {
        frames[0].file = string_table_intern(lines->strings, lib.dwarf_linesrc(row, NULL, NULL));
        frames[0].line = (unsigned)line;
    }
    if (!(range = find_range(&unit->functions, address)))
        return frames[0].file != NULL;

    Dwarf_Die chain[LINES_MAX_FRAMES];
    size_t count = inlined_calls(range->die, address, chain);
    Dwarf_Files *files = NULL;
    if (lib.dwarf_getsrcfiles(&unit->die, &files, NULL) != 0)
        files = NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Die *die = &chain[count - 1 - i];
        frames[i].function = function_name(lines, unit, die);
        if (i + 1 == count)
            break;
        /* An inlined call says where it stands in its caller. */
        Dwarf_Word file = number_attribute(die, DW_AT_call_file, UINT32_MAX);
        frames[i + 1] = (struct source_frame){
            .file = string_table_intern(lines->strings, lib.dwarf_filesrc(files, file, NULL, NULL)),
            .line = (unsigned)number_attribute(die, DW_AT_call_line, 0)};
    }
    return count;
}
