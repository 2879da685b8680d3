/* What kept the watched threads from a CPU: their cgroups' quotas, the host, or too few CPUs. */
#ifndef MB_PROFILE_CPU_SUPPLY_H
#define MB_PROFILE_CPU_SUPPLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct quota {
    char *folder;
    bool v2;
    double cpus;
    uint64_t last_ns, throttled_ns; /* summed over the CPUs */
};

struct cpu_supply {
    struct quota *quotas;
    size_t quota_count;
    bool of_whole_system;              /* so a quota binds only some of the threads */
    unsigned cpus;                     /* that the last process looked at may use */
    double throttled_ns;               /* of the threads */
    uint64_t first_steal_ns, steal_ns; /* of the whole machine */
};

void cpu_supply_start(struct cpu_supply *supply);
/* Finds the quotas that bind this process. It may have moved, so ask again while it queues. */
void cpu_supply_watch(struct cpu_supply *supply, pid_t pid);
/* `wanted` is the mean number of threads that wanted a CPU in the `ns` since the last update. */
void cpu_supply_update(struct cpu_supply *supply, double wanted, double ns);
void cpu_supply_finish(struct cpu_supply *supply);
/* The quota that throttled most, or NULL. */
const struct quota *cpu_supply_tightest(const struct cpu_supply *supply);
void cpu_supply_free(struct cpu_supply *supply);

#endif
