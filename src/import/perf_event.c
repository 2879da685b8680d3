/* Takes perf's spelling of an event apart, and looks it up in a family's table. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "counters/event_names.h"
#include "import/perf_run.h"

/* Parts of the names of PMUs outside the cores. Many have an event called cycles too. */
static const char *const uncore_words[] = {"uncore", "dsu", "cmn",  "ccn",   "cci",    "ddr",
                                           "dmc",    "drw", "l2",   "l3",    "llc",    "smmu",
                                           "hisi",   "pci", "amd_", "cspmu", "nvidia", "arm_ni"};

/* Moves the letters from `at` to the end of the name into `letters`, if they are modifiers. */
static bool cut_modifiers(char *at, char *letters, size_t size)
{
    if (at[1 + strspn(at + 1, PERF_MODIFIERS)])
        return false;
    snprintf(letters + strlen(letters), size - strlen(letters), "%s", at + 1);
    *at = '\0';
    return true;
}

static unsigned modes_of(const char *letters)
{
    unsigned levels = (strchr(letters, 'u') ? MODES_USER : 0) |
                      (strchr(letters, 'k') ? MODES_KERNEL : 0) |
                      (strchr(letters, 'h') ? MODES_HYPERVISOR : 0);
    unsigned sides =
        (strchr(letters, 'H') ? MODES_HOST : 0) | (strchr(letters, 'G') ? MODES_GUEST : 0);
    return (levels ? levels : MODES_ALL) & (sides ? sides : MODES_ALL);
}

struct perf_event_name perf_event_split(const char *spelling)
{
    struct perf_event_name parts = {0};
    char text[sizeof parts.event], letters[32] = "", *event = text, *mark;
    snprintf(text, sizeof text, "%s", spelling);
    while ((mark = strrchr(text, ':')) && cut_modifiers(mark, letters, sizeof letters))
        continue;
    if ((mark = strchr(text, '/'))) {
        *mark = '\0';
        event = mark + 1;
        snprintf(parts.pmu, sizeof parts.pmu, "%.63s", strcmp(text, "software") ? text : "");
        if ((mark = strrchr(event, '/')))
            cut_modifiers(mark, letters, sizeof letters);
        if ((mark = strrchr(event, ':'))) /* as in cpu_core/cycles:u/ */
            cut_modifiers(mark, letters, sizeof letters);
    }
    const struct kernel_event *known = kernel_event_named(event);
    snprintf(parts.event, sizeof parts.event, "%s", known ? known->name : event);
    parts.modes = modes_of(letters);
    parts.generic = known && known->type == PERF_TYPE_HARDWARE;

    bool uncore = false;
    for (size_t i = 0; i < COUNT_OF(uncore_words); i++)
        uncore |= strstr(parts.pmu, uncore_words[i]) != NULL;
    parts.on_core = text_starts_with(parts.pmu, "cpu") || text_starts_with(parts.pmu, "armv") ||
                    (parts.pmu[0] && parts.generic && !uncore);
    return parts;
}

/* The places that all x86 cores give these terms. Arm has only the first, 16 bits wide. */
static bool config_of_terms(char *terms, bool x86, uint64_t *config)
{
    static const struct {
        const char *name;
        unsigned shift;
    } fields[] = {{"event", 0}, {"config", 0}, {"umask", 8}, {"edge", 18},
                  {"any", 21},  {"inv", 23},   {"cmask", 24}};
    *config = 0;
    for (char *term; (term = strsep(&terms, ","));) {
        const char *name = strsep(&term, "=");
        uint64_t value = term ? strtoull(term, NULL, 0) : 1;
        size_t i = 0;
        while (i < COUNT_OF(fields) && strcmp(name, fields[i].name) != 0)
            i++;
        if (i == COUNT_OF(fields))
            return false;
        *config |= i == 0 && x86 ? (value & 0xff) | value >> 8 << 32 : value << fields[i].shift;
    }
    return true;
}

int perf_event_find(const struct family *family, struct perf_event_name name)
{
    if (name.pmu[0] && !name.on_core)
        return -1;
    const struct family_event *named = family_event_named(family, name.event), *event;
    uint64_t config = 0;
    bool raw = !named && (event_parse_raw(name.event, &config) ||
                          (name.pmu[0] && config_of_terms(name.event, family->vendor, &config)));
    for (int i = 0; (event = family_event_at(family, (size_t)i)); i++)
        if (event == named || (raw && event->config == config && !(event->traits & EVENT_GENERIC)))
            return i;
    return -1;
}

bool perf_event_is_known(const struct family *family, const char *spelling)
{
    struct perf_event_name name = perf_event_split(spelling);
    return ((!name.pmu[0] || name.on_core) && kernel_event_named(name.event)) ||
           perf_event_find(family, name) >= 0;
}
