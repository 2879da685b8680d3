/* Reads the files of /proc at one moment, and only then parses them. */
#include "monitor/sampler.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "monitor/procfs.h"

#define FILE_LIMIT (256 * MIB)
#define READ_ATTEMPTS 3
#define PREEMPTED_NS 1000000

static const struct proc_source {
    const char *path;
    enum subsystem subsystem;
    void (*parse)(char *text, struct snapshot *snapshot);
} sources[] = {
    {"/proc/stat", SUBSYSTEM_CPU, procfs_parse_stat},
    {"/proc/diskstats", SUBSYSTEM_DISK, procfs_parse_diskstats},
    {"/proc/net/dev", SUBSYSTEM_NET, procfs_parse_net_dev},
    {"/proc/pressure/cpu", SUBSYSTEM_PRESSURE, procfs_parse_cpu_pressure},
    {"/proc/pressure/io", SUBSYSTEM_PRESSURE, procfs_parse_io_pressure},
    {"/proc/pressure/memory", SUBSYSTEM_PRESSURE, procfs_parse_memory_pressure},
    {"/proc/meminfo", SUBSYSTEM_MEMORY, procfs_parse_meminfo},
    {"/proc/interrupts", SUBSYSTEM_INTERRUPTS, procfs_parse_interrupts},
};

struct proc_file {
    int fd; /* -1 when it is not wanted, or this kernel lacks it */
    char *text;
    size_t capacity;
};

struct sampler {
    const struct sampler_choice *choice;
    struct proc_file files[COUNT_OF(sources)];
    uint64_t first_ns, usual_read_ns;
    struct devices placed; /* the disks whose place in the stack has been looked up */
    struct devices layers; /* the interfaces likewise, each with its NET_LAYER */
    json_t *beneath;
};

static void read_file(struct proc_file *file)
{
    size_t size = 0;
    while (size < FILE_LIMIT) {
        if (size + 1 >= file->capacity) {
            file->capacity = file->capacity ? 2 * file->capacity : 4 * KIB;
            file->text = alloc_resize(file->text, file->capacity, 1);
        }
        ssize_t got = pread(file->fd, file->text + size, file->capacity - size - 1, (off_t)size);
        if (got <= 0)
            break;
        size += (size_t)got;
    }
    file->text[size] = '\0';
}

/* Losing the CPU between the clock and a counter would credit a short interval with a long one's
 * events, so a reading that took unusually long is made again. */
static uint64_t read_files(struct sampler *sampler)
{
    uint64_t start = 0, took = 0;
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        start = clock_ns();
        for (size_t i = 0; i < COUNT_OF(sources); i++)
            if (sampler->files[i].fd >= 0)
                read_file(&sampler->files[i]);
        took = clock_ns() - start;
        if (took < 2 * sampler->usual_read_ns + PREEMPTED_NS)
            break;
    }
    sampler->usual_read_ns = (7 * sampler->usual_read_ns + took) / 8;
    return start + took / 2;
}

static bool is_chosen(const struct sampler_choice *choice, const char *disk)
{
    for (size_t i = 0; i < choice->disk_count; i++)
        if (strcmp(choice->disks[i], disk) == 0)
            return true;
    return choice->disk_count == 0;
}

static void keep_chosen_disks(const struct sampler_choice *choice, struct devices *disks)
{
    size_t kept = 0;
    for (size_t i = 0; i < disks->count; i++) {
        struct device *disk = disks->items[i];
        if (!is_chosen(choice, disk->name))
            continue;
        disks->items[i] = disks->items[kept];
        disks->items[kept++] = disk;
    }
    disks->count = kept;
}

/* A volume exists before it has members, so a disk is looked up at its first I/O. */
static void place_new_disks(struct sampler *sampler, const struct devices *disks)
{
    json_t *grown = NULL;
    for (size_t i = 0; i < disks->count; i++) {
        const struct device *disk = disks->items[i];
        if ((disk->fields[DISK_READS].raw == 0 && disk->fields[DISK_WRITES].raw == 0) ||
            devices_find(&sampler->placed, SUBSYSTEM_DISK, disk->name))
            continue;
        devices_add(&sampler->placed, SUBSYSTEM_DISK, disk->name);
        json_t *names = disk_stack_beneath("/sys/class/block", disk->name);
        if (json_array_size(names) > 0) {
            if (!grown)
                grown = sampler->beneath ? json_copy(sampler->beneath) : json_object();
            json_object_set(grown, disk->name, names);
        }
        json_decref(names);
    }
    if (grown)
        beneath_share(&sampler->beneath, grown);
    json_decref(grown);
}

static void set_layers(struct sampler *sampler, const struct devices *interfaces)
{
    for (size_t i = 0; i < interfaces->count; i++) {
        struct device *interface = interfaces->items[i];
        struct device *known =
            devices_find_near(&sampler->layers, SUBSYSTEM_NET, interface->name, i);
        if (!known && (known = devices_add(&sampler->layers, SUBSYSTEM_NET, interface->name)))
            known->fields[NET_LAYER].raw = net_stack_layer("/sys/class/net", interface->name);
        if (known)
            interface->fields[NET_LAYER] = known->fields[NET_LAYER];
    }
}

static uint64_t take_everything(struct sampler *sampler, struct snapshot *snapshot)
{
    uint64_t now = read_files(sampler);
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    snapshot->unix_ns = (int64_t)wall.tv_sec * (int64_t)NS_PER_S + wall.tv_nsec;
    snapshot_clear(snapshot);
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sampler->files[i].fd >= 0)
            sources[i].parse(sampler->files[i].text, snapshot);
    return now;
}

uint64_t sampler_take(struct sampler *sampler, struct snapshot *snapshot)
{
    uint64_t now = take_everything(sampler, snapshot);
    if (sampler->first_ns == 0)
        sampler->first_ns = now;
    snapshot->elapsed_ns = (int64_t)(now - sampler->first_ns);
    keep_chosen_disks(sampler->choice, &snapshot->of[SUBSYSTEM_DISK]);
    place_new_disks(sampler, &snapshot->of[SUBSYSTEM_DISK]);
    set_layers(sampler, &snapshot->of[SUBSYSTEM_NET]);
    beneath_share(&snapshot->beneath, sampler->beneath);
    snapshot->disks_chosen = sampler->choice->disk_count > 0;
    return now;
}

static int refuse_disk(const char *name, const struct devices *disks, struct error *err)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < disks->count; i++)
        suggestion_offer(&suggestion, disks->items[i]->name);
    if (suggestion.best)
        return error_set(err, ERR_INPUT, "there is no disk '%s'; did you mean %s?", name,
                         suggestion.best);
    return error_set(err, ERR_INPUT,
                     "there is no disk '%s'; /proc/diskstats lists those that exist", name);
}

static int check_disks(struct sampler *sampler, struct error *err)
{
    const struct sampler_choice *choice = sampler->choice;
    struct snapshot snapshot = {0};
    int status = 0;
    if (choice->disk_count > 0)
        take_everything(sampler, &snapshot);
    for (size_t i = 0; i < choice->disk_count && status == 0; i++)
        if (!devices_find(&snapshot.of[SUBSYSTEM_DISK], SUBSYSTEM_DISK, choice->disks[i]))
            status = refuse_disk(choice->disks[i], &snapshot.of[SUBSYSTEM_DISK], err);
    snapshot_free(&snapshot);
    return status;
}

int sampler_open(const struct sampler_choice *choice, struct sampler **opened, struct error *err)
{
    const bool unwanted[SUBSYSTEM_COUNT] = {
        [SUBSYSTEM_CPU] = choice->no_cpu,
        [SUBSYSTEM_NET] = choice->no_net,
        [SUBSYSTEM_MEMORY] = choice->no_memory,
        [SUBSYSTEM_INTERRUPTS] = !choice->interrupts,
    };
    struct sampler *sampler = alloc_zeroed(1, sizeof *sampler);
    bool any = false;
    sampler->choice = choice;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        sampler->files[i].fd =
            unwanted[sources[i].subsystem] ? -1 : open(sources[i].path, O_RDONLY | O_CLOEXEC);
        any |= sampler->files[i].fd >= 0;
    }
    int status =
        any ? check_disks(sampler, err)
            : error_set(err, ERR_MACHINE, "cannot read the kernel's statistics; is /proc mounted?");
    if (status < 0)
        sampler_close(sampler);
    else
        *opened = sampler;
    return status;
}

void sampler_close(struct sampler *sampler)
{
    if (!sampler)
        return;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (sampler->files[i].fd >= 0)
            close(sampler->files[i].fd);
        free(sampler->files[i].text);
    }
    devices_free(&sampler->placed);
    devices_free(&sampler->layers);
    json_decref(sampler->beneath);
    free(sampler);
}
