#include "profile/rings.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "profile/records.h"

#define ALL_RINGS_BYTES (64 * MIB)
#define LARGEST_RING_BYTES (2 * MIB)
#define SMALLEST_RING_BYTES (64 * KIB)
/* There are two queues: one fills while the other is read. In the last quarter of one, samples lose
 * their stacks, which leaves room for the records of mappings and switches. */
#define QUEUE_BYTES (32 * MIB)
#define EMPTY_EVERY_NS UINT64_C(10000000)
/* What one thread can unwind. Past it, a random part of the samples keeps its stacks. */
#define MOST_STACKS_PER_S 8000.0

struct ring {
    int fd; /* of the event that owns the buffer; -1 before there is one */
    unsigned cpu;
    struct perf_event_mmap_page *page;
    uint64_t head, tail;
    uint64_t next_ns; /* the time of the record at the tail */
};

struct queue {
    char *bytes;
    size_t size;
};

struct rings {
    struct ring_options options;
    struct ring *items, **heap;
    size_t count;
    size_t page_bytes, ring_bytes;
    unsigned stack_bytes;
    int *fds;
    size_t fd_count;

    pthread_t thread;
    bool started, stopping;
    pthread_mutex_t lock;
    pthread_cond_t stop;
    struct queue filling, taken;
    uint64_t emptied_ns;
    double share_with_stacks;
    struct rng rng;
};

static struct id_list online_cpus(void)
{
    struct id_list cpus = {0};
    struct error ignored;
    char line[4096];
    if (file_line(line, sizeof(line), "/sys/devices/system/cpu/online") &&
        parse_id_list(line, &cpus, &ignored) == 0)
        return cpus;
    for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
        APPEND(cpus.ids, cpus.count, (unsigned)cpu);
    return cpus;
}

struct rings *rings_new(const struct ring_options *options)
{
    struct rings *rings = alloc_zeroed(1, sizeof(*rings));
    struct id_list online = online_cpus();
    const struct id_list *cpus = options->cpus ? options->cpus : &online;
    rings->options = *options;
    for (size_t i = 0; i < cpus->count; i++)
        APPEND(rings->items, rings->count, (struct ring){.fd = -1, .cpu = cpus->ids[i]});
    free(online.ids);
    rings->heap = alloc_zeroed(rings->count, sizeof(struct ring *));
    rings->page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    rings->ring_bytes = LARGEST_RING_BYTES;
    while (rings->ring_bytes * rings->count > ALL_RINGS_BYTES && rings->ring_bytes > 256 * KIB)
        rings->ring_bytes /= 2;
    rings->stack_bytes = rings->ring_bytes >= MIB ? 16 * KIB : 8 * KIB;
    rings->filling.bytes = alloc_resize(NULL, QUEUE_BYTES, 1);
    rings->taken.bytes = alloc_resize(NULL, QUEUE_BYTES, 1);
    rings->share_with_stacks = 1;
    pthread_mutex_init(&rings->lock, NULL);
    pthread_cond_init(&rings->stop, NULL);
    return rings;
}

static struct perf_event_attr attributes(const struct rings *rings, uint64_t event, pid_t tid)
{
    bool timer = event == PERF_COUNT_SW_CPU_CLOCK;
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(struct perf_event_attr),
        .config = event,
        .sample_period = timer ? rings->options.period_ns : FAULTS_PER_SAMPLE,
        .sample_type = RECORD_SAMPLE_TYPE,
        .sample_regs_user = REGISTERS_PERF_MASK,
        .sample_stack_user = rings->stack_bytes,
        .disabled = rings->options.from_exec,
        .enable_on_exec = rings->options.from_exec,
        .inherit = tid > 0,
        .exclude_kernel = !rings->options.kernel,
        .exclude_callchain_kernel = !rings->options.kernel,
        .exclude_callchain_user = true,
        .exclude_hv = true,
        .exclude_idle = timer,
        .mmap = timer,
        .mmap2 = timer,
        .comm = timer,
        .comm_exec = timer,
        .task = timer,
        .context_switch = timer,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        /* Nobody polls the rings, and each wake-up would interrupt the program. */
        .watermark = true,
        .wakeup_watermark = UINT32_MAX,
    };
}

static int open_event(struct rings *rings, uint64_t event, const struct ring *ring, pid_t tid,
                      int cgroup_fd)
{
    struct perf_event_attr attr = attributes(rings, event, tid);
    int fd = (int)syscall(SYS_perf_event_open, &attr, cgroup_fd >= 0 ? cgroup_fd : tid, ring->cpu,
                          -1, PERF_FLAG_FD_CLOEXEC | (cgroup_fd >= 0 ? PERF_FLAG_PID_CGROUP : 0));
    if (fd >= 0)
        APPEND(rings->fds, rings->fd_count, fd);
    return fd;
}

static void unmap_all(struct rings *rings)
{
    for (size_t i = 0; i < rings->count; i++) {
        if (rings->items[i].page)
            munmap(rings->items[i].page, rings->page_bytes + rings->ring_bytes);
        rings->items[i].page = NULL;
    }
}

static bool map_all(struct rings *rings)
{
    for (size_t i = 0; i < rings->count; i++) {
        void *page = mmap(NULL, rings->page_bytes + rings->ring_bytes, PROT_READ | PROT_WRITE,
                          MAP_SHARED, rings->items[i].fd, 0);
        if (page == MAP_FAILED)
            return false;
        rings->items[i].page = page;
    }
    return true;
}

/* The rings count as locked memory. All shrink together, or the last CPUs would get none. */
static int map_within_limit(struct rings *rings, struct error *err)
{
    while (!map_all(rings)) {
        int cause = errno;
        unmap_all(rings);
        errno = cause;
        if (cause != EPERM && cause != ENOMEM)
            return error_errno(err, ERR_MACHINE, "cannot map perf_event's ring buffers");
        if (rings->ring_bytes <= SMALLEST_RING_BYTES)
            return error_set(err, ERR_MACHINE,
                             "no locked memory is left for perf_event's ring buffers; raise "
                             "ulimit -l or kernel.perf_event_mlock_kb, or stop other profilers");
        rings->ring_bytes /= 2;
    }
    return 0;
}

static int refuse_event(pid_t tid, struct error *err)
{
    if (errno == EMFILE)
        return error_set(err, ERR_MACHINE,
                         "sampling needs an open file for each thread on each CPU, which is more "
                         "than ulimit -n allows");
    if (tid > 0)
        return error_errno(err, ERR_MACHINE, "perf_event will not sample thread %d", (int)tid);
    return error_errno(err, ERR_MACHINE, "perf_event will not sample whole CPUs");
}

/* The first timer events that open on all CPUs own the buffers. Every later event writes there. */
static int open_on_all_cpus(struct rings *rings, uint64_t event, pid_t tid, int cgroup_fd,
                            struct error *err)
{
    bool mapped = rings->items[0].page;
    for (size_t i = 0; i < rings->count; i++) {
        struct ring *ring = &rings->items[i];
        int fd = open_event(rings, event, ring, tid, cgroup_fd);
        if (fd < 0)
            return errno == ESRCH ? 0 : refuse_event(tid, err);
        if (!mapped)
            ring->fd = fd;
        else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0)
            return error_errno(err, ERR_MACHINE, "cannot share perf_event's ring buffers");
    }
    return mapped ? 0 : map_within_limit(rings, err);
}

static int follow(struct rings *rings, pid_t tid, int cgroup_fd, struct error *err)
{
    pthread_mutex_lock(&rings->lock);
    int status = open_on_all_cpus(rings, PERF_COUNT_SW_CPU_CLOCK, tid, cgroup_fd, err);
    if (status == 0 && !rings->options.kernel && rings->items[0].page)
        status = open_on_all_cpus(rings, PERF_COUNT_SW_PAGE_FAULTS, tid, cgroup_fd, err);
    pthread_mutex_unlock(&rings->lock);
    return status;
}

int rings_follow_thread(struct rings *rings, pid_t tid, struct error *err)
{
    return follow(rings, tid, -1, err);
}

int rings_follow_cpus(struct rings *rings, int cgroup_fd, struct error *err)
{
    return follow(rings, -1, cgroup_fd, err);
}

/* A record may wrap around the ring's end, but none of its 8-byte words does. */
static const void *word_at(const struct rings *rings, const struct ring *ring, size_t offset)
{
    return (const char *)ring->page + rings->page_bytes +
           ((ring->tail + offset) & (rings->ring_bytes - 1));
}

/* Reads the time of the next record. False when there is none from before `until_ns`. */
static bool peek(const struct rings *rings, struct ring *ring, uint64_t until_ns)
{
    if (ring->tail == ring->head)
        return false;
    const struct perf_event_header *header = word_at(rings, ring, 0);
    size_t offset = header->type == PERF_RECORD_SAMPLE
                        ? offsetof(struct sample_head, time_ns)
                        : header->size - sizeof(struct record_trailer) +
                              offsetof(struct record_trailer, time_ns);
    ring->next_ns = *(const uint64_t *)word_at(rings, ring, offset);
    return ring->next_ns <= until_ns;
}

static void sift_down(struct ring **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->next_ns < heap[child]->next_ns;
        if (heap[at]->next_ns <= heap[child]->next_ns)
            return;
        struct ring *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

/* Returns whether the record was a sample. */
static bool move_record(struct rings *rings, struct ring *ring)
{
    const struct perf_event_header *header = word_at(rings, ring, 0);
    bool sample = header->type == PERF_RECORD_SAMPLE;
    bool cut = sample && (rings->filling.size > QUEUE_BYTES / 4 * 3 ||
                          rng_real(&rings->rng) >= rings->share_with_stacks);
    size_t size = cut ? sizeof(struct sample_head) : header->size;
    size_t first = smaller(size, rings->ring_bytes - (ring->tail & (rings->ring_bytes - 1)));
    char *to = rings->filling.bytes + rings->filling.size;
    memcpy(to, header, first);
    memcpy(to + first, word_at(rings, ring, first), size - first);
    ((struct perf_event_header *)to)->size = (uint16_t)size;
    rings->filling.size += size;
    ring->tail += header->size;
    return sample;
}

/* Records from after this call's start stay behind: another CPU may still write an earlier one. */
static void empty_into_queue(struct rings *rings)
{
    uint64_t until_ns = clock_ns(), samples = 0;
    size_t count = 0;
    if (!rings->items[0].page) {
        rings->emptied_ns = until_ns;
        return;
    }
    for (struct ring *ring = rings->items; ring < rings->items + rings->count; ring++) {
        ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
        if (peek(rings, ring, until_ns))
            rings->heap[count++] = ring;
    }
    for (size_t i = count / 2; i-- > 0;)
        sift_down(rings->heap, count, i);
    while (count && rings->filling.size + UINT16_MAX < QUEUE_BYTES) {
        samples += move_record(rings, rings->heap[0]);
        if (!peek(rings, rings->heap[0], until_ns))
            rings->heap[0] = rings->heap[--count];
        sift_down(rings->heap, count, 0);
    }
    for (struct ring *ring = rings->items; ring < rings->items + rings->count; ring++)
        __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
    if (until_ns - rings->emptied_ns > EMPTY_EVERY_NS / 4) {
        double allowed = MOST_STACKS_PER_S * (double)(until_ns - rings->emptied_ns) / NS_PER_S;
        rings->share_with_stacks = allowed / (double)larger(samples, 1);
    }
    rings->emptied_ns = count ? rings->heap[0]->next_ns : until_ns;
}

static void *keep_emptying(void *context)
{
    struct rings *rings = context;
    pthread_mutex_lock(&rings->lock);
    while (!rings->stopping) {
        struct timespec next = clock_timespec(clock_ns() + EMPTY_EVERY_NS);
        pthread_cond_clockwait(&rings->stop, &rings->lock, CLOCK_MONOTONIC, &next);
        empty_into_queue(rings);
    }
    pthread_mutex_unlock(&rings->lock);
    return NULL;
}

int rings_start(struct rings *rings, struct error *err)
{
    rings->emptied_ns = clock_ns();
    errno = pthread_create(&rings->thread, NULL, keep_emptying, rings);
    rings->started = errno == 0;
    return rings->started ? 0 : error_errno(err, ERR_MACHINE, "cannot start the sampler's thread");
}

struct record_batch rings_take(struct rings *rings)
{
    pthread_mutex_lock(&rings->lock);
    empty_into_queue(rings);
    struct queue full = rings->filling;
    rings->filling = (struct queue){rings->taken.bytes, 0};
    rings->taken = full;
    struct record_batch batch = {full.bytes, full.size, rings->emptied_ns};
    pthread_mutex_unlock(&rings->lock);
    return batch;
}

void rings_free(struct rings *rings)
{
    if (!rings)
        return;
    pthread_mutex_lock(&rings->lock);
    rings->stopping = true;
    pthread_cond_signal(&rings->stop);
    pthread_mutex_unlock(&rings->lock);
    if (rings->started)
        pthread_join(rings->thread, NULL);
    unmap_all(rings);
    for (size_t i = 0; i < rings->fd_count; i++)
        close(rings->fds[i]);
    free(rings->fds);
    free(rings->filling.bytes);
    free(rings->taken.bytes);
    free(rings->heap);
    free(rings->items);
    free(rings);
}
