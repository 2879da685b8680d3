/* A test double for perf_event, at the system-call boundary. FAKE_MACHINE names a folder: files
 * under its proc/ and sys/ stand for the real ones, and its file "pmu" has one rule a line:
 *
 *   pmu TYPE COUNTERS TAKEN SHARE  a core PMU, its general counters, those that a watchdog holds,
 *                                  and the share of the time that a thread spends on it
 *   event TYPE CONFIG COUNT        what it counts in a region; any other config counts 0
 *   fixed TYPE CONFIG COUNT        the same, for an event with a counter of its own
 *   THREAD TYPE CONFIG COUNT       what either counts instead, in a thread of that name
 *   invalid TYPE CONFIG            that event is refused with EINVAL
 *   refuse ERRNO                   every open fails
 *   user-only 1                    as at perf_event_paranoid 2
 *   no-cpus 1                      as at perf_event_paranoid 1: whole CPUs are refused
 *   old-kernel 1                   an inherited group cannot be read at once
 *   brief 1                        regions end before a second group gets its turn
 *
 * Every region lasts exactly one second of made-up time, so tests know the right counts. Each
 * opened event is logged to the file "opened" as TYPE CONFIG, and then its CPU if it has one. */
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))
#define MAX_FDS 8192
#define MAX_RULES 256
#define REGION_NS 1e9
#define SLOTS 0x400
#define PMUS "/sys/bus/event_source/devices"

struct rule {
    char kind[16];
    uint64_t key, second;
    double third, fourth;
};

struct event {
    bool open, enabled, counted, general, as_group;
    int leader;
    unsigned order;
    pid_t thread; /* or, below 0, a CPU */
    uint32_t type;
    uint64_t config;
    const struct rule *pmu;
    double per_region, count, enabled_ns, running_ns;
};

static struct rule rules[MAX_RULES];
static size_t rule_count;
static struct event events[MAX_FDS];
static int fd_end;
static unsigned opened;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const char *in_machine(const char *path, char *buffer)
{
    const char *machine = getenv("FAKE_MACHINE");
    snprintf(buffer, PATH_MAX, "%s%s", machine ? machine : "", path);
    return buffer;
}

static const char *redirect(const char *path, char *buffer)
{
    bool kernel_file = strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/sys/", 5) == 0;
    in_machine(path, buffer);
    if (strncmp(path, PMUS, strlen(PMUS)) == 0 || (kernel_file && REAL(access)(buffer, F_OK) == 0))
        return buffer;
    return path;
}

FILE *fopen(const char *path, const char *mode)
{
    char buffer[PATH_MAX];
    return REAL(fopen)(redirect(path, buffer), mode);
}

int open(const char *path, int flags, ...)
{
    char buffer[PATH_MAX];
    va_list args;
    va_start(args, flags);
    mode_t mode = va_arg(args, mode_t);
    va_end(args);
    return REAL(open)(redirect(path, buffer), flags, mode);
}

/* Newer versions of libpfm4 list the PMUs, and give up if one that they saw has no type. */
DIR *opendir(const char *path)
{
    char buffer[PATH_MAX];
    return REAL(opendir)(redirect(path, buffer));
}

int access(const char *path, int mode)
{
    char buffer[PATH_MAX];
    return REAL(access)(redirect(path, buffer), mode);
}

int scandir(const char *path, struct dirent ***list, int (*keep)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **))
{
    char buffer[PATH_MAX];
    return REAL(scandir)(redirect(path, buffer), list, keep, compare);
}

static void load_rules(void)
{
    char path[PATH_MAX], line[256];
    FILE *file = rule_count ? NULL : REAL(fopen)(in_machine("/pmu", path), "re");
    while (file && rule_count < MAX_RULES && fgets(line, sizeof(line), file)) {
        struct rule *rule = &rules[rule_count++];
        char *at = line + strcspn(line, " ");
        snprintf(rule->kind, sizeof(rule->kind), "%.*s", (int)(at - line), line);
        rule->key = strtoull(at, &at, 0);
        rule->second = strtoull(at, &at, 0);
        rule->third = strtod(at, &at);
        rule->fourth = strtod(at, &at);
    }
    if (file)
        fclose(file);
}

/* The last one wins, so that a test can append to a machine. NULL matches any value. */
static const struct rule *find_rule(const char *kind, const uint64_t *key, const uint64_t *second)
{
    for (size_t i = rule_count; i-- > 0;)
        if (strcmp(rules[i].kind, kind) == 0 && (!key || rules[i].key == *key) &&
            (!second || rules[i].second == *second))
            return &rules[i];
    return NULL;
}

static unsigned general_counters(int leader)
{
    unsigned count = 0;
    for (int fd = 0; fd < fd_end; fd++)
        count += events[fd].open && events[fd].leader == leader && events[fd].general;
    return count;
}

static int describe(const struct perf_event_attr *attr, int leader, struct event *event)
{
    const struct rule *refusal = find_rule("refuse", NULL, NULL);
    bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    uint64_t type = attr->type, config = attr->config;
    uint64_t pmu = !generic ? type : config >> 32 ? config >> 32 : PERF_TYPE_RAW;
    if (refusal)
        return (int)refusal->key;
    if (!attr->exclude_kernel && find_rule("user-only", NULL, NULL))
        return EACCES;
    event->as_group = attr->read_format & PERF_FORMAT_GROUP;
    if (attr->inherit && event->as_group && find_rule("old-kernel", NULL, NULL))
        return EINVAL;
    const struct rule *fixed = find_rule("fixed", &type, &config);
    char thread[16] = "";
    prctl(PR_GET_NAME, thread);
    const struct rule *rule = find_rule(thread, &type, &config);
    if (!rule)
        rule = fixed ? fixed : find_rule("event", &type, &config);
    if (find_rule("invalid", &type, &config))
        return EINVAL;
    event->per_region = rule ? rule->third : 0;
    if (type == PERF_TYPE_SOFTWARE) {
        if (attr->exclude_kernel && config >= PERF_COUNT_SW_CONTEXT_SWITCHES)
            event->per_region = 0;
        return 0;
    }
    event->pmu = find_rule("pmu", &pmu, NULL);
    event->general = !fixed;
    if (!event->pmu)
        return ENOENT;
    bool share_of_slots = fixed && config >= 0x8000 && config <= 0x8700;
    if (share_of_slots && (leader < 0 || events[leader].config != SLOTS))
        return EINVAL;
    if (leader >= 0 && (events[leader].pmu != event->pmu ||
                        general_counters(leader) + event->general > event->pmu->second))
        return EINVAL;
    return 0;
}

static long open_event(const struct perf_event_attr *attr, pid_t thread, int cpu, int leader)
{
    char path[PATH_MAX];
    struct event event = {.open = true, .type = attr->type, .config = attr->config};
    load_rules();
    int error =
        cpu >= 0 && find_rule("no-cpus", NULL, NULL) ? EACCES : describe(attr, leader, &event);
    int fd = error ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fd >= MAX_FDS) {
        errno = error ? error : EMFILE;
        return -1;
    }
    event.leader = leader < 0 ? fd : leader;
    event.thread = cpu >= 0 ? -1 - cpu : thread ? thread : gettid();
    event.order = opened++;
    event.enabled = leader < 0 && (!attr->disabled || attr->enable_on_exec);
    events[fd] = event;
    fd_end = fd >= fd_end ? fd + 1 : fd_end;
    FILE *log = REAL(fopen)(in_machine("/opened", path), "ae");
    if (log) {
        fprintf(log, "%u 0x%llx", attr->type, (unsigned long long)attr->config);
        if (cpu >= 0)
            fprintf(log, " %d", cpu);
        fputc('\n', log);
        fclose(log);
    }
    return fd;
}

static bool is_rival(const struct event *event, const struct event *of)
{
    return event->open && event->enabled && !event->counted && event->thread == of->thread &&
           event->pmu == of->pmu;
}

/* Lets the region pass for all groups that are enabled beside this one. */
static void pass_region(int leader)
{
    const struct event of = events[leader];
    double room = of.pmu ? (double)of.pmu->second - of.pmu->third : 0, wanted = 0, rivals = 0;
    unsigned first = UINT_MAX;
    for (int fd = 0; fd < fd_end; fd++) {
        if (!is_rival(&events[fd], &of) || general_counters(fd) > room)
            continue;
        wanted += general_counters(fd);
        rivals++;
        first = events[fd].order < first ? events[fd].order : first;
    }
    for (int fd = 0; fd < fd_end && is_rival(&of, &of); fd++) {
        if (!is_rival(&events[fd], &of))
            continue;
        double turn = find_rule("brief", NULL, NULL) ? events[fd].order == first : 1 / rivals;
        double share = general_counters(fd) > room ? 0 : wanted <= room ? 1 : turn;
        share *= of.pmu ? of.pmu->fourth : 1;
        events[fd].counted = true;
        for (struct event *member = events; member < events + fd_end; member++) {
            if (!member->open || member->leader != fd)
                continue;
            member->enabled_ns += REGION_NS;
            member->running_ns += share * REGION_NS;
            member->count += share * member->per_region;
        }
    }
}

static ssize_t read_event(int fd, uint64_t *words, size_t size)
{
    const struct event *event = &events[fd];
    size_t count = 3;
    /* A software event is never switched off, and a region passes between any two reads. */
    if (!event->pmu && event->leader == fd)
        events[fd].counted = false;
    pass_region(event->leader);
    for (int member = fd; event->as_group && member < fd_end; member++)
        if (events[member].open && events[member].leader == fd && ++count * sizeof(*words) <= size)
            words[count - 1] = (uint64_t)(events[member].count + 0.5);
    if (count * sizeof(*words) > size) {
        errno = ENOSPC;
        return -1;
    }
    words[0] = event->as_group ? count - 3 : (uint64_t)(event->count + 0.5);
    words[1] = (uint64_t)event->enabled_ns;
    words[2] = (uint64_t)event->running_ns;
    return (ssize_t)(count * sizeof(*words));
}

static bool is_event(int fd)
{
    return fd >= 0 && fd < MAX_FDS && events[fd].open;
}

long syscall(long number, ...)
{
    long a[6];
    va_list args;
    va_start(args, number);
    for (int i = 0; i < 6; i++)
        a[i] = va_arg(args, long);
    va_end(args);
    if (number != SYS_perf_event_open)
        return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    pthread_mutex_lock(&lock);
    long fd = open_event((const struct perf_event_attr *)a[0], (pid_t)a[1], (int)a[2], (int)a[3]);
    pthread_mutex_unlock(&lock);
    return fd;
}

ssize_t read(int fd, void *buffer, size_t size)
{
    if (!is_event(fd))
        return REAL(read)(fd, buffer, size);
    pthread_mutex_lock(&lock);
    ssize_t got = read_event(fd, buffer, size);
    pthread_mutex_unlock(&lock);
    return got;
}

/* What read becomes under _FORTIFY_SOURCE. */
ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room);
ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room)
{
    return read(fd, buffer, size);
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list args;
    va_start(args, request);
    void *argument = va_arg(args, void *);
    va_end(args);
    if (!is_event(fd))
        return REAL(ioctl)(fd, request, argument);
    pthread_mutex_lock(&lock);
    if (request == PERF_EVENT_IOC_DISABLE)
        pass_region(fd);
    events[fd].enabled = request == PERF_EVENT_IOC_ENABLE;
    events[fd].counted = false;
    pthread_mutex_unlock(&lock);
    return 0;
}

int close(int fd)
{
    if (is_event(fd)) {
        pthread_mutex_lock(&lock);
        events[fd].open = false;
        pthread_mutex_unlock(&lock);
    }
    return REAL(close)(fd);
}
