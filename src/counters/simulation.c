/* Outside callgrind: its command line, its folder, and what comes back from it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "counters/simulator.h"
#include "counters/totals.h"
#include "machine/topology.h"

#define LOG "log"

int simulation_check(enum simulation_extent extent, struct error *err)
{
    char *valgrind = process_find("valgrind");
    bool found = valgrind;
    free(valgrind);
    if (!found)
        return error_set(err, ERR_MACHINE,
                         "--counters simulated needs valgrind; install the package valgrind");
    if (extent == SIMULATE_REGIONS && !simulator_is_built)
        return error_set(
            err, ERR_MACHINE,
            "this mb was built without valgrind/callgrind.h, which --counters "
            "simulated needs; install it (valgrind or valgrind-devel) and run make clean all");
#ifdef __SANITIZE_ADDRESS__
    if (extent == SIMULATE_REGIONS)
        return error_set(err, ERR_MACHINE, "a build with AddressSanitizer cannot run in callgrind");
#endif
    return 0;
}

static void add_owned_word(struct simulation *simulation, char *word)
{
    simulation->argv = alloc_resize(simulation->argv, simulation->argc + 2, sizeof(char *));
    simulation->argv[simulation->argc++] = word;
    simulation->argv[simulation->argc] = NULL;
}

void simulation_add_word(struct simulation *simulation, const char *word)
{
    add_owned_word(simulation, alloc_string(word));
}

/* Callgrind takes only a power of two for the number of sets, so the ways make up the size. */
static void add_cache(struct simulation *simulation, const char *option, struct cache cache)
{
    uint64_t line = cache.line_bytes ? cache.line_bytes : 64, sets = 1;
    uint64_t ways = cache.ways ? cache.ways : 8;
    while (2 * sets * ways * line <= cache.size_bytes)
        sets *= 2;
    if (cache.size_bytes / (sets * line) > ways)
        ways = cache.size_bytes / (sets * line);
    add_owned_word(simulation, alloc_printf("--%s=%" PRIu64 ",%" PRIu64 ",%" PRIu64, option,
                                            sets * ways * line, ways, line));
}

/* Left alone, callgrind guesses, and has taken a 32 MiB L3 for 256 MiB direct-mapped. */
static int add_geometry(struct simulation *simulation, struct error *err)
{
    struct topology topology;
    if (topology_load(&topology, err) < 0)
        return -1;
    size_t count = topology.cache_count;
    if (count) {
        long code_bytes = sysconf(_SC_LEVEL1_ICACHE_SIZE);
        struct cache code = topology.caches[0];
        code.size_bytes = code_bytes > 0 ? (uint64_t)code_bytes : code.size_bytes;
        add_cache(simulation, "I1", code);
        add_cache(simulation, "D1", topology.caches[0]);
        add_cache(simulation, "LL", topology.caches[count - 1]);
    }
    topology_free(&topology);
    return count ? 0
                 : error_set(err, ERR_MACHINE,
                             "this machine does not tell the sizes of its caches, so they cannot "
                             "be simulated");
}

static const char *const common_words[] = {
    "valgrind", "--command-line-only=yes", "--tool=callgrind", "--quiet", "--vgdb=no",
    "--cache-sim=yes", "--dump-line=no",
    /* Threads take turns in valgrind, and one that spins must not keep the turn. */
    "--fair-sched=try", NULL};

static const char *const extent_words[][8] = {
    /* A child starts with a copy of its parent's counts, and an exec drops them, so they are
     * written out just before either. */
    [SIMULATE_PROGRAM] = {"--trace-children=yes", "--dump-before=fork", "--dump-before=vfork",
                          "--dump-before=posix_spawn*", "--dump-before=clone",
                          "--dump-before=execve"},
    [SIMULATE_REGIONS] = {"--instr-atstart=no", "--collect-atstart=no", "--separate-threads=yes"},
};

int simulation_new(struct simulation *simulation, enum simulation_extent extent, struct error *err)
{
    *simulation = (struct simulation){0};
    if (simulation_check(extent, err) < 0)
        return -1;
    const char *temporary = getenv("TMPDIR");
    /* The program may change directory, and valgrind expands a % in a file name. */
    if (!temporary || temporary[0] != '/' || strchr(temporary, '%'))
        temporary = "/tmp";
    simulation->folder = alloc_printf("%s/mb-simulation.XXXXXX", temporary);
    if (!mkdtemp(simulation->folder)) {
        error_record_errno(err, ERR_MACHINE, "cannot make a folder in %s for callgrind", temporary);
        free(simulation->folder);
        simulation->folder = NULL;
        return -1;
    }
    for (const char *const *word = common_words; *word; word++)
        simulation_add_word(simulation, *word);
    for (const char *const *word = extent_words[extent]; *word; word++)
        simulation_add_word(simulation, *word);
    add_owned_word(simulation, alloc_printf("--log-file=%s/" LOG, simulation->folder));
    add_owned_word(simulation, alloc_printf("--callgrind-out-file=%s/" SIMULATOR_PROFILE ".%%p",
                                            simulation->folder));
    if (add_geometry(simulation, err) < 0) {
        simulation_free(simulation);
        return -1;
    }
    simulation_add_word(simulation, "--");
    return 0;
}

void simulation_collect(const struct simulation *simulation, struct counter_totals *into)
{
    uint64_t counts[SIMULATED_COUNT] = {0};
    bool any = simulator_harvest(simulation->folder, counts) > 0;
    /* A simulating plan has the one group. */
    for (int i = 0; any && i < SIMULATED_COUNT; i++)
        reading_add(&into->readings[i], (struct reading){(double)counts[i], .taken = true});
}

char *simulation_complaint(const struct simulation *simulation)
{
    char *path = alloc_printf("%s/" LOG, simulation->folder), *log = NULL, *complaint = NULL;
    struct error err;
    if (file_read(path, MIB, &log, NULL, &err) == 0 && strstr(log, "nrecognised instruction"))
        complaint = alloc_string("it uses instructions that valgrind lacks, such as AVX-512");
    free(log);
    free(path);
    return complaint;
}

void simulation_free(struct simulation *simulation)
{
    if (simulation->folder)
        file_remove_folder(simulation->folder);
    for (size_t i = 0; i < simulation->argc; i++)
        free(simulation->argv[i]);
    free(simulation->argv);
    free(simulation->folder);
    *simulation = (struct simulation){0};
}

static void copy_simulated(struct numbers *into, const struct numbers *from)
{
    for (size_t i = 0; from && i < from->count; i++)
        if (text_starts_with(from->items[i]->name, "simulated_"))
            numbers_copy(into, from->items[i]);
    for (int i = 0; i < SIMULATED_COUNT; i++)
        if (!numbers_find(into, simulated_metrics[i].name))
            numbers_unavailable(into, &simulated_metrics[i],
                                "the run in callgrind did not measure this");
}

void simulation_copy_counters(struct document *into, const struct document *simulated)
{
    for (size_t i = 0; i < into->result_count; i++) {
        struct result *result = into->results[i];
        const struct result *twin = document_find(simulated, result->name);
        if (twin && !result_ok(twin))
            twin = NULL;
        copy_simulated(&result->counters, twin ? &twin->counters : NULL);
        for (size_t p = 0; p < result->phases.count; p++) {
            struct part *phase = result->phases.items[p];
            const struct part *same = twin ? parts_find(&twin->phases, phase->name) : NULL;
            copy_simulated(&phase->counters, same ? &same->counters : NULL);
        }
    }
}
