/* CPU families as data: which raw events each has, and the formulas that turn them into the
 * counters of catalog.h. A new family is a row in family_amd.c, family_intel.c or family_arm.c. */
#ifndef MB_COUNTERS_FAMILY_H
#define MB_COUNTERS_FAMILY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "machine/cpu.h"

enum event_trait {
    EVENT_FIXED = 1 << 0,       /* has a counter of its own, and takes no general one */
    EVENT_LOW = 1 << 1,         /* fits only the first LOW_COUNTERS general counters */
    EVENT_SLOTS = 1 << 2,       /* Intel's slots, which must lead a group that has EVENT_TOPDOWN */
    EVENT_TOPDOWN = 1 << 3,     /* a share of the slots; only where sysfs lists it */
    EVENT_CORE_WIDE = 1 << 4,   /* counts both threads of a core, so it never stands for one */
    EVENT_RARE = 1 << 5,        /* no short loop is sure to make it count */
    EVENT_ALWAYS = 1 << 6,      /* any code that runs makes it count */
    EVENT_GENERIC = 1 << 7,     /* the config is one of the kernel's PERF_COUNT_HW_ numbers */
    EVENT_KERNEL_ONLY = 1 << 8, /* reads 0 when only user mode is counted */
    EVENT_UNKNOWN = 1 << 9,     /* of the user, and in no table: any count of it may be true */
};
#define LOW_COUNTERS 4

struct family_event {
    const char *name; /* perf's */
    uint64_t config;
    unsigned traits;
    const char *aliases; /* other names that perf has for it, with spaces between */
};

enum condition {
    WHEN_SMT = 1 << 0,
    WHEN_SLOT_ERRATUM = 1 << 1, /* the core counts one stalled slot too many in every cycle */
};

/* Of several rows with one name, the first counts whose conditions hold and whose events are at
 * hand. A name that is not in the catalog is a term for other formulas. */
struct formula {
    const char *name;
    /* Numbers, events, other formulas, + - * / and brackets. Event names may hold a hyphen, so a
     * minus has spaces around it. NULL when the family cannot count it. */
    const char *text;
    const char *note; /* what makes the value an estimate; without a text, why there is none */
    unsigned when;
};

#define WITHOUT_FAR_FILLS                                                                          \
    "a lower bound: demand fills from this node's memory only, since those from other nodes "      \
    "could not be counted"

struct model_range {
    unsigned family;                 /* x86's family, or Arm's implementer */
    unsigned first, last;            /* models, or parts */
    unsigned from_stepping, erratum; /* erratum: WHEN_SLOT_ERRATUM holds before this revision */
};

#define FAMILY_PARTS 5
#define FAMILY_RANGES 6

struct family {
    const char *name, *title;
    const char *aliases; /* with spaces between */
    const char *vendor;  /* NULL on Arm */
    struct model_range models[FAMILY_RANGES];
    const char *hybrid_pmu;    /* in a hybrid CPU, the PMU of this kind of core */
    unsigned general_counters; /* of one hardware thread */
    /* Families share tables. Each table ends with {0}. */
    const struct family_event *events[FAMILY_PARTS];
    const struct formula *formulas[FAMILY_PARTS];
};

/* Each ends with {0}. The first match wins. */
extern const struct family amd_families[], intel_families[], arm_families[];
/* For every other CPU: a raw code of another family would open and count something else. */
extern const struct family generic_family;

/* Each gives NULL past the last. */
const struct family *family_at(size_t index);
const struct family_event *family_event_at(const struct family *family, size_t index);
const struct formula *family_formula_at(const struct family *family, size_t index);

/* Ignores case, spaces and hyphens. The error lists the names. `name` may be NULL. */
int family_named(const char *name, const struct family **family, struct error *err);
/* `pmu` is the name of a core PMU in sysfs. Adds to *conditions those that the CPU's revision sets.
 */
const struct family *family_of(const struct cpu_identity *cpu, const char *pmu,
                               unsigned *conditions);
/* By name or alias, in any case. */
const struct family_event *family_event_named(const struct family *family, const char *name);

/* Is `word`, in any case, in a list with spaces between its words? The list may be NULL. */
bool word_is_among(const char *word, const char *list);

#endif
