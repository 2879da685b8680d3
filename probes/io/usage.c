/* What the kernel says that a run used. */
#include "probes/io/usage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static bool disk_counted_already(const struct io_session *session, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (session->targets[i].device.disk == session->targets[index].device.disk)
            return true;
    return false;
}

static bool add_disks(const struct io_session *session, struct disk_activity *sum)
{
    for (size_t i = 0; i < session->target_count; i++) {
        struct disk_activity disk;
        if (!session->targets[i].has_device)
            return false;
        if (disk_counted_already(session, i))
            continue;
        if (!blockdev_activity(&session->targets[i].device, &disk))
            return false;
        sum->read_bytes += disk.read_bytes;
        sum->written_bytes += disk.written_bytes;
        sum->queue_ms += disk.queue_ms;
    }
    return true;
}

struct storage_usage storage_usage_now(const struct io_session *session)
{
    struct storage_usage usage = {0};
    usage.disks_known = add_disks(session, &usage.disks);
    usage.own_known = file_keyed_u64(&usage.own_read_bytes, "read_bytes", "/proc/self/io") &&
                      file_keyed_u64(&usage.own_written_bytes, "write_bytes", "/proc/self/io");
    return usage;
}

struct thread_io thread_io_now(void)
{
    struct thread_io io = {0};
    file_keyed_u64(&io.bytes[OP_READ], "read_bytes", "/proc/thread-self/io");
    file_keyed_u64(&io.bytes[OP_WRITE], "write_bytes", "/proc/thread-self/io");
    return io;
}

struct storage_usage storage_usage_since(const struct io_session *session,
                                         const struct storage_usage *then)
{
    struct storage_usage now = storage_usage_now(session);
    return (struct storage_usage){
        .disks_known = now.disks_known && then->disks_known &&
                       now.disks.read_bytes >= then->disks.read_bytes &&
                       now.disks.written_bytes >= then->disks.written_bytes,
        .disks = {now.disks.read_bytes - then->disks.read_bytes,
                  now.disks.written_bytes - then->disks.written_bytes,
                  now.disks.queue_ms - then->disks.queue_ms},
        .own_known = now.own_known && then->own_known,
        .own_read_bytes = now.own_read_bytes - then->own_read_bytes,
        .own_written_bytes = now.own_written_bytes - then->own_written_bytes,
    };
}

static uint64_t cpu_clock_ns(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

uint64_t process_cpu_ns(void)
{
    return cpu_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

struct thread_clocks thread_clocks_now(void)
{
    char line[96];
    const char *queued =
        file_line(line, sizeof line, "/proc/thread-self/schedstat") ? strchr(line, ' ') : NULL;
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return (struct thread_clocks){clock_ns(), cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID),
                                  queued ? strtoull(queued, NULL, 10) : 0, usage.ru_nvcsw};
}

struct thread_load thread_load_since(const struct thread_clocks *then)
{
    struct thread_clocks now = thread_clocks_now();
    double wall = (double)(now.wall_ns - then->wall_ns), cpu = (double)(now.cpu_ns - then->cpu_ns);
    double queued = (double)(now.queued_ns - then->queued_ns);
    /* Time that a hypervisor took looks like sleep, but not in a thread that never slept. */
    bool tireless = now.sleeps == then->sleeps || wall - queued <= cpu;
    return (struct thread_load){tireless ? 1 : cpu / (wall - queued), queued / wall,
                                now.cpu_ns - then->cpu_ns};
}
