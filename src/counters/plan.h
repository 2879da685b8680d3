/* The inside of a counter plan, shared by the files of this folder. */
#ifndef MB_COUNTERS_PLAN_H
#define MB_COUNTERS_PLAN_H

#include "base/units.h"
#include "counters/access.h"
#include "counters/catalog.h"
#include "counters/counters.h"
#include "counters/event.h"
#include "counters/formula.h"
#include "result/fields.h"

#define MAX_CORE_KINDS 4
#define FAMILY_EVENTS 64
#define MAX_REQUESTS 64
#define NO_CORE (-1)
/* On a hybrid CPU a generic event names its PMU in the upper half of its config. */
#define HYBRID_TYPE_SHIFT 32

/* One kind of core and its PMU. A hybrid CPU has several, which cannot share a group. */
struct core {
    char pmu[64];
    uint32_t type;
    struct id_list cpus; /* of this kind; empty if the machine has only one kind */
    const struct family *family;
    unsigned conditions;
    char *problem; /* why it counts nothing at all, or NULL */

    struct event events[FAMILY_EVENTS]; /* as in the family's table */
    unsigned event_count;
    struct program programs[CATALOG_SIZE];
    /* The general counters that a group may take: of built-in events, and of the user's. */
    unsigned room, requested_room;
    unsigned turns; /* its groups, which count one at a time */
};

#define SCHEDULER_FILE "/proc/thread-self/sched"
#define MIGRATIONS_KEY "se.nr_migrations"

enum group_kind {
    GROUP_PERF,
    GROUP_SOFTWARE, /* of perf_event too, but opened only where getrusage cannot stand in */
    GROUP_USAGE,    /* filled from getrusage */
    GROUP_SIMULATED,
};

struct event_group {
    enum group_kind kind;
    struct event_list events;
    int core; /* NO_CORE: it takes no hardware counter, and counts in every pass */
    unsigned turn;
    bool requested;
    unsigned first_reading; /* where its events' readings start in a sample */
};

enum software {
    SOFTWARE_TASK_CLOCK,
    SOFTWARE_PAGE_FAULTS,
    SOFTWARE_SWITCHES,
    SOFTWARE_MIGRATIONS, /* the one that getrusage lacks */
    SOFTWARE_COUNT
};
extern const struct metric software_metrics[SOFTWARE_COUNT];

enum simulated {
    SIMULATED_INSTRUCTIONS,
    SIMULATED_L1D_MISSES,
    SIMULATED_LLC_MISSES,
    SIMULATED_COUNT
};
extern const struct metric simulated_metrics[SIMULATED_COUNT];

/* One item of --events. */
struct request {
    char *name;
    const char *unit;
    struct event *on_core[MAX_CORE_KINDS]; /* NULL for a kind of core that it leaves out */
    struct event *elsewhere;               /* of the kernel or another PMU */
    int software;                          /* the same as this enum software, or -1 */
};

struct counter_plan {
    enum counter_policy policy;
    struct perf_access access;
    bool in_guest;
    bool from_file; /* counts of a whole run, which perf has already scaled */

    struct core *cores;
    unsigned core_count;
    struct event software[SOFTWARE_COUNT], usage[SOFTWARE_COUNT], simulated[SIMULATED_COUNT];
    bool usage_has_migrations; /* from SCHEDULER_FILE: then it can stand in for all of software */

    struct request *requests;
    size_t request_count;
    bool asked_for[CATALOG_SIZE];
    struct event **owned; /* the events of the requests */
    size_t owned_count;

    struct event_group *groups;
    size_t group_count;
    unsigned reading_count;
};

/* plan.c */
/* A plan with no group yet and no kind of core. */
struct counter_plan *plan_empty(enum counter_policy policy);
struct core *plan_add_core(struct counter_plan *plan, const struct family *family, const char *pmu,
                           uint32_t type);
struct event_group *plan_add_group(struct counter_plan *plan, enum group_kind kind, int core);
struct event *plan_own_event(struct counter_plan *plan, struct event event);
/* Gives each group its readings, once all are there. */
void plan_number_readings(struct counter_plan *plan);
/* Compiles the catalog's formulas over the events that have no problem. */
void core_compile(struct core *core);
/* The events that a program reads, in its order. */
struct event_list core_events_of(const struct core *core, const struct program *program);
/* Why that counter of the catalog has no program, to be freed. */
char *core_why_not(const struct core *core, int index);
/* Beyond the contract, a counter is named where it was asked for or the CPU could have given it. */
bool plan_names_counter(const struct counter_plan *plan, int index);
bool core_has_cpu(const struct core *core, unsigned cpu);
/* NULL when the core cannot count cycles. */
struct event *core_cycles(const struct core *core);

/* discover.c: adds this machine's kinds of core. */
void plan_discover_cores(struct counter_plan *plan);
/* listing.c: sets cpu, title, pmu, passes and scope. */
void plan_describe_machine(const struct counter_plan *plan, json_t *fields);
/* requests.c: adds what --events names. */
int plan_add_requests(struct counter_plan *plan, const char *list, struct error *err);
/* schedule.c: adds groups that are known to open and to run on that kind of core. */
void plan_schedule_core(struct counter_plan *plan, int core);

#endif
