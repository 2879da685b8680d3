/* Regions, inside the user's program. This file uses nothing else of mb, so that a program which
 * only marks regions links nothing else from the static library. */
#include "lib/mb.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "lib/region_table.h"

#undef mb_region_begin
#undef mb_region_end

/* The counts cost about a microsecond a call. They are read for this many calls, and after that for
 * as long as the region's mean length makes that cost small. */
#define ALWAYS_COUNTED_CALLS 100
#define LEAST_COUNTED_NS 100000

int mb_watched_ = 1; /* until the first call has looked */
static struct region_table *table;

static _Thread_local struct place {
    uint32_t first_root, current;
    unsigned depth;
    uint64_t unrecorded; /* open regions, inside `current`, that have no record */
    unsigned inherited;  /* regions that were open at fork, which the parent accounts for */
} here;

static void forget_parents_records(void)
{
    here = (struct place){.inherited = here.inherited + here.depth + (unsigned)here.unrecorded};
}

/* The variable may have outlived mb, and then names some other file or none. */
static struct region_table *map_table(const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size != sizeof *table)
        return NULL;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct region_table *mapped =
        mmap(NULL, sizeof *mapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (mapped == MAP_FAILED)
        return NULL;
    if (mapped->tag == REGION_TAG && pthread_atfork(NULL, NULL, forget_parents_records) == 0)
        return mapped;
    munmap(mapped, sizeof *mapped);
    return NULL;
}

static void look_for_watcher(void)
{
    int hosts_errno = errno;
    table = map_table(secure_getenv(REGION_VARIABLE));
    if (!table)
        __atomic_store_n(&mb_watched_, 0, __ATOMIC_RELAXED);
    errno = hosts_errno;
}

static bool is_watched(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_watcher);
    return table != NULL;
}

static bool has_name(const struct region_record *record, const char *name)
{
    return strncmp(record->name, name, REGION_NAME_BYTES - 1) == 0;
}

/* The record of this name under the current region, or 0 if there is no room for one. */
static uint32_t find_or_add(const char *name)
{
    uint32_t *link = here.current ? &table->records[here.current].first_child : &here.first_root;
    while (*link && !has_name(&table->records[*link], name))
        link = &table->records[*link].next_sibling;
    if (*link)
        return *link;
    uint64_t index = atomic_fetch_add(&table->taken, 1) + 1;
    if (index >= REGION_RECORDS)
        return 0;
    memcpy(table->records[index].name, name, strnlen(name, REGION_NAME_BYTES - 1));
    table->records[index].parent = here.current;
    return *link = (uint32_t)index;
}

static bool is_counted(const struct region_record *record)
{
    return record->counted_calls == record->calls &&
           (record->calls < ALWAYS_COUNTED_CALLS || record->ns >= record->calls * LEAST_COUNTED_NS);
}

static void read_counts(uint64_t counts[REGION_COUNTS])
{
    struct rusage usage = {0};
    struct timespec cpu = {0};
    getrusage(RUSAGE_THREAD, &usage);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    counts[REGION_CPU_NS] = (uint64_t)cpu.tv_sec * NS_PER_S + (uint64_t)cpu.tv_nsec;
    counts[REGION_FAULTS] = (uint64_t)(usage.ru_minflt + usage.ru_majflt);
    counts[REGION_SWITCHES] = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
}

void mb_region_begin(const char *name)
{
    if (!name || !is_watched())
        return;
    uint32_t index = here.unrecorded || here.depth == REGION_DEPTH ? 0 : find_or_add(name);
    if (!index) {
        here.unrecorded++;
        atomic_fetch_add(&table->dropped, 1);
        return;
    }
    struct region_record *record = &table->records[index];
    here.current = index;
    here.depth++;
    if (is_counted(record))
        read_counts(record->counts_at_start);
    record->start_ns = clock_ns();
}

static void close_current(struct region_record *record, uint64_t now_ns)
{
    if (is_counted(record)) {
        uint64_t counts[REGION_COUNTS];
        read_counts(counts);
        for (int i = 0; i < REGION_COUNTS; i++)
            record->counts[i] += counts[i] - record->counts_at_start[i];
        record->counted_calls++;
    }
    record->ns += now_ns - record->start_ns;
    record->calls++;
    record->start_ns = 0;
    here.current = record->parent;
    here.depth--;
}

void mb_region_end(const char *name)
{
    if (!name || !is_watched())
        return;
    uint64_t now_ns = clock_ns();
    if (here.unrecorded)
        here.unrecorded--;
    else if (here.current && has_name(&table->records[here.current], name))
        close_current(&table->records[here.current], now_ns);
    else if (!here.current && here.inherited)
        here.inherited--;
    else if (atomic_fetch_add(&table->unmatched, 1) == 0)
        memcpy(table->first_unmatched, name, strnlen(name, REGION_NAME_BYTES - 1));
}
