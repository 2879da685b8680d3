/* What a program's time can go to. */
#ifndef MB_PROFILE_CAUSE_H
#define MB_PROFILE_CAUSE_H

enum cause {
    CAUSE_UNKNOWN,
    CAUSE_MEMORY_LATENCY,
    CAUSE_MEMORY_BANDWIDTH,
    CAUSE_COMPUTE,
    CAUSE_FALSE_SHARING,
    CAUSE_TRUE_SHARING,
    CAUSE_PAGE_FAULTS,
    CAUSE_SYSTEM_CALLS,
    CAUSE_LOCK_WAIT,
    CAUSE_STORAGE_WAIT,
    CAUSE_PEER_WAIT,
    CAUSE_SLEEP,
    CAUSE_CPU_QUEUE,
    CAUSE_THROTTLED,
    CAUSE_STEAL,
    CAUSE_IDLE, /* a wait that holds nothing up, which is never reported as a cause */
    CAUSE_COUNT
};

struct cause_words {
    const char *code;    /* as in JSON */
    const char *label;   /* for a table */
    const char *verdict; /* starts a sentence */
};
extern const struct cause_words cause_words[CAUSE_COUNT];

/* CAUSE_UNKNOWN for a code that this version does not know. */
enum cause cause_of_code(const char *code);

#endif
