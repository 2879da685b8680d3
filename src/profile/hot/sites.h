/* What the samples have shown of each instruction. hot_code.c gathers it, judge.c decides, and
 * wording.c puts the decisions into words. */
#ifndef MB_PROFILE_HOT_SITES_H
#define MB_PROFILE_HOT_SITES_H

#include "base/random.h"
#include "profile/hot/calibration.h"
#include "profile/hot/data_map.h"
#include "profile/hot/footprint.h"
#include "profile/hot/formula.h"
#include "profile/hot/sharing.h"

/* Why the judge decided as it did. Each has its own sentences. */
enum reason {
    REASON_UNREAD,        /* the code was not decoded */
    REASON_METHOD_FAILED, /* samples do not land where the method needs them */
    REASON_NO_ADDRESS,
    REASON_FEW_SAMPLES,
    REASON_NEAR_CACHE_SIZE,
    REASON_NO_ACCESS,
    REASON_DIVIDES,
    REASON_SPINS,
    REASON_ATOMIC,
    REASON_IN_CACHE,
    REASON_IN_SHARED_CACHE,
    REASON_SHARED_IN_TURNS,
    REASON_SLOW_SCAN,
    REASON_SCAN,
    REASON_RUNS, /* sequential, but too short or too fast for the samples to follow */
    REASON_SCATTERED,
    REASON_LARGE_ARRAY, /* the index is lost, but the array is known */
    REASON_SAME_LINE,
    REASON_SAME_ADDRESS,
    REASON_SHARED_DATA,
};

struct decision {
    enum reason reason;
    bool firm;
};

/* An instruction that uses memory. */
struct access {
    location_id location;
    uint32_t loop;   /* ID_NONE outside any loop */
    uint64_t stream; /* the same for the copies of one access in an unrolled loop */
    int64_t stride;  /* 0 when it is not a constant */
    uint8_t bytes;
    bool writes; /* it stores, or loads what the loop then stores back */
    bool only_stores, atomic, repeats, copies;

    uint64_t seen, on_stack;    /* samples that gave an address, and those of them in the stack */
    uint64_t lost, array_bytes; /* those that gave only the array, and the most that it can hold */
    bool array_is_alone;        /* nothing else is in its mapping or its variable */
    uint64_t guessed;           /* those whose address may be false */
    struct address_sample *addresses; /* a uniform choice of them */
    size_t address_count;
    struct contention contention;
    const char *mapping, *variable, *other_variable;
    uint64_t page_bytes;
    bool in_shared_memory;

    uint64_t stalls; /* samples that it held up */
    struct footprint footprint;
    struct decision decision;
};

struct hot_loop {
    bool is_short;
    uint64_t samples, stalls; /* in all, and those held up by memory beyond the core's own caches */
    double bytes_per_s;       /* of all its scans together */
    uint64_t scanned_bytes;
    struct extent streams[8];
    size_t stream_count;
    const struct access *leader; /* the access beyond those caches that holds up most samples */
};

enum {
    FORMULA_THIS_TIME,
    FORMULA_NEXT_TIME,
    FORMULA_GUESS,
    FORMULA_ARRAY,
    FORMULA_COUNT
};

/* How a site's samples give the address of an access. */
struct view {
    uint32_t access;                                /* ID_NONE where there is none */
    struct address_formula formulas[FORMULA_COUNT]; /* the first that gives an address is used */
};

enum {
    VIEW_BEFORE, /* the instruction that ran last */
    VIEW_AT,     /* the sampled one */
    VIEW_STORE,  /* the loop's store, whose misses hold up other instructions than itself */
    VIEW_COUNT
};

struct site {
    location_id location, before, caller;
    uint32_t loop;
    uint64_t samples;
    bool decoded, repeats;
    bool is_entry;  /* it is a function's first instruction, and `caller` is the call */
    bool uncertain; /* VIEW_BEFORE is of one of several instructions that can run last */
    enum reason core_reasons[2]; /* of VIEW_BEFORE and VIEW_AT, should memory not be the cause */
    struct view views[VIEW_COUNT];
    struct hot_finding finding;
};

/* Where a thread last was in a stream of addresses, or how many samples it has had. */
struct trail {
    uint64_t key, address, samples;
    uint64_t read_ns; /* when the address was last read late */
};

struct hot_code {
    struct symbols *symbols;
    uint64_t period_ns, samples;
    struct site *sites;
    struct access *accesses;
    struct hot_loop *loops;
    size_t site_count, access_count, loop_count, address_count;
    struct id_map site_index, access_index, loop_index;

    struct listings listings;
    struct data_maps data_maps;
    struct recent_lines *recent_lines;
    struct trail threads[4096], streams[16384];
    struct rng rng;

    struct calibration machine;
    const char *note;
};

/* judge.c. It measures whatever `machine` still lacks and the sites need. */
void judge_sites(struct hot_code *hot);
/* wording.c. `access` and `loop` may be NULL. */
struct hot_finding finding_for(struct hot_code *hot, struct decision decision,
                               const struct access *access, const struct hot_loop *loop);

#endif
