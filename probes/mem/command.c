/* mb mem: latency and bandwidth of the caches and of main memory. */
#include <string.h>

#include "cmd/cli/cli.h"
#include "cmd/cli/measure.h"
#include "probes/mem/mem.h"

#define MICBENCH_SIZE MIB
#define MICBENCH_SECONDS 10
#define MICBENCH_HUGE_PAGE (2 * MIB)
#define MOST_BYTES (UINT64_C(1) << 56)

enum {
    KEY_SWEEP = CLI_FIRST_KEY,
    KEY_TLB,
    KEY_MLP,
    KEY_LOADED,
    KEY_NUMA,
    KEY_C2C,
    KEY_STRIDE,
    KEY_CHAINS,
    KEY_OP,
    KEY_NT,
    KEY_ISA,
    KEY_RWMIX,
};

static const struct argp_option options[] = {
    {.doc = "What to measure:"},
    {"sweep", KEY_SWEEP, "size|threads", OPTION_ARG_OPTIONAL,
     "Latency at each working-set size, and the cache levels found (the default). With --seq, "
     "bandwidth by size, by threads or both"},
    {"rand", 'R', NULL, 0, "Latency of dependent random reads"},
    {"seq", 'S', NULL, 0, "Bandwidth of sequential access"},
    {"tlb", KEY_TLB, NULL, 0, "TLB reach, and what a page walk costs"},
    {"mlp", KEY_MLP, NULL, 0, "How many cache misses a core can overlap"},
    {"loaded", KEY_LOADED, NULL, 0, "Latency while the other cores use more and more bandwidth"},
    {"numa", KEY_NUMA, NULL, 0, "Latency and bandwidth between NUMA nodes"},
    {"c2c", KEY_C2C, NULL, 0, "Time for a cache line to move between two cores"},
    {.doc = "Memory:"},
    {"size", 's', "BYTES", 0,
     "The working set, or the largest of a sweep (default: several times the last-level cache)"},
    {"local", 'L', NULL, 0, "Give each thread its own region of --size"},
    {"hugetlbfile", 'H', "PATH", 0, "Take pages from the hugetlbfs that PATH is on"},
    {"hugepagesize", 'z', "BYTES", 0, "With -H, fail unless its pages have this size"},
    {.doc = "Access pattern:"},
    {"stride", KEY_STRIDE, "BYTES", 0, "Read at this fixed stride, which can be prefetched"},
    {"chains", KEY_CHAINS, "N", 0, "Follow N independent pointer chains in each thread, up to 64"},
    {"op", KEY_OP, "OP", 0, "read (default), write, copy or triad"},
    {"nt", KEY_NT, NULL, 0, "Streaming stores, which bypass the caches"},
    {"isa", KEY_ISA, "ISA", 0,
     "Vector instructions: auto (the widest), scalar, sse2, avx2, avx512 or neon"},
    {"rwmix", KEY_RWMIX, "SHARE", 0,
     "With --loaded, the fraction of the other cores' traffic that is writes (default: 0)"},
    {0},
};

/* The options that only some modes take. */
enum detail {
    SIZE = 1 << 0,
    LOCAL = 1 << 1,
    HUGETLB = 1 << 2,
    RAND = 1 << 3,
    SWEEP = 1 << 4,
    STRIDE = 1 << 5,
    CHAINS = 1 << 6,
    OP = 1 << 7,
    NT = 1 << 8,
    ISA = 1 << 9,
    RWMIX = 1 << 10,
};
static const char *const detail_options[] = {"--size",  "--local",  "--hugetlbfile", "--rand",
                                             "--sweep", "--stride", "--chains",      "--op",
                                             "--nt",    "--isa",    "--rwmix"};

static const struct mode {
    const char *option;
    mem_plan *plan;
    unsigned takes;
} modes[] = {
    {"--sweep", mem_sweep, SIZE | HUGETLB | LOCAL | RAND | SWEEP | STRIDE | CHAINS},
    {"--rand", mem_latency, SIZE | HUGETLB | LOCAL | RAND | STRIDE | CHAINS},
    {"--seq", mem_bandwidth, SIZE | HUGETLB | LOCAL | SWEEP | OP | NT | ISA},
    {"--tlb", mem_tlb, SIZE | HUGETLB | RAND},
    {"--mlp", mem_mlp, SIZE | HUGETLB | RAND},
    {"--loaded", mem_loaded, SIZE | HUGETLB | RAND | NT | ISA | RWMIX},
    {"--numa", mem_numa, SIZE | HUGETLB | OP | NT | ISA},
    {"--c2c", mem_c2c, 0},
};

enum axis {
    AXIS_BOTH = -1,
    AXIS_SIZE,
    AXIS_THREADS
};
static const char *const axis_names[] = {"size", "threads", NULL};

struct request {
    struct measure_options measure;
    struct mem_settings settings;
    const char *mode_option;
    unsigned details;
    enum axis axis;
    const char *kind; /* of the sets that its plans make */
    mem_plan *plans[2];
    size_t plan_count;
};

/* Returns the detail that the option is, or 0. */
static unsigned parse_detail(struct request *request, int key, const char *arg)
{
    struct mem_settings *settings = &request->settings;
    switch (key) {
    case 's':
        settings->size_bytes = cli_size("--size", arg, MEM_LEAST_BYTES, MOST_BYTES);
        return SIZE;
    case 'L':
        settings->local = true;
        return LOCAL;
    case 'H':
        settings->hugetlb_path = arg;
        return HUGETLB;
    case 'R':
        return RAND;
    case KEY_SWEEP:
        request->axis = arg ? cli_choice("--sweep", arg, axis_names) : AXIS_BOTH;
        return SWEEP;
    case KEY_STRIDE:
        settings->stride_bytes = cli_size("--stride", arg, sizeof(void *), GIB);
        return STRIDE;
    case KEY_CHAINS:
        settings->chains = cli_count("--chains", arg, 1, MEM_MAX_CHAINS);
        return CHAINS;
    case KEY_OP:
        settings->op = cli_choice("--op", arg, stream_op_names);
        return OP;
    case KEY_NT:
        settings->streaming_stores = true;
        return NT;
    case KEY_ISA:
        settings->isa = cli_choice("--isa", arg, stream_isa_names);
        return ISA;
    case KEY_RWMIX:
        settings->write_share = cli_share("--rwmix", arg, 0, 1);
        return RWMIX;
    default:
        return 0;
    }
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    static const char *const mode_options[] = {"--tlb", "--mlp", "--loaded", "--numa", "--c2c"};
    struct request *request = state->input;
    unsigned detail = parse_detail(request, key, arg);
    if (detail)
        request->details |= detail;
    else if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &request->measure;
    else if (key == 'z')
        request->settings.hugetlb_page_bytes = cli_size("--hugepagesize", arg, 4 * KIB, MOST_BYTES);
    else if (key == 'S')
        cli_exclusive(&request->mode_option, "--seq");
    else if (key >= KEY_TLB && key <= KEY_C2C)
        cli_exclusive(&request->mode_option, mode_options[key - KEY_TLB]);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const char *implied_mode(unsigned details)
{
    if (details & RWMIX)
        return "--loaded";
    if (details & (RAND | STRIDE | CHAINS))
        return details & SWEEP ? "--sweep" : "--rand";
    if (details & (OP | NT | ISA))
        return "--seq";
    return details & SWEEP || invocation.persona != PERSONA_MICBENCH ? "--sweep" : "--seq";
}

static void refuse_contradictions(const struct request *request, const struct mode *mode)
{
    const struct mem_settings *settings = &request->settings;
    unsigned unwanted = request->details & ~mode->takes;
    if (unwanted)
        cli_refuse("%s does not go with %s", detail_options[__builtin_ctz(unwanted)], mode->option);
    if (request->details & RAND && request->details & STRIDE)
        cli_refuse("--stride does not go with --rand: a chase is either strided or random");
    if (request->axis == AXIS_THREADS && mode->plan != mem_bandwidth)
        cli_refuse("--sweep=threads is for bandwidth; add --seq");
    if (settings->hugetlb_path && request->measure.run.pages != PAGES_AUTO)
        cli_refuse("--pages does not go with --hugetlbfile, whose file system sets the page size");
    bool micbench_default = invocation.persona == PERSONA_MICBENCH &&
                            settings->hugetlb_page_bytes == MICBENCH_HUGE_PAGE;
    if (settings->hugetlb_page_bytes && !settings->hugetlb_path && !micbench_default)
        cli_refuse("--hugepagesize needs --hugetlbfile; without one, use --pages 2m or --pages 1g");
}

static void choose_plans(struct request *request)
{
    const char *option =
        request->mode_option ? request->mode_option : implied_mode(request->details);
    const struct mode *mode = modes;
    while (strcmp(mode->option, option) != 0)
        mode++;
    refuse_contradictions(request, mode);
    request->kind = option + strlen("--");
    if (mode->plan == mem_bandwidth && request->details & SWEEP) {
        if (request->axis != AXIS_THREADS)
            request->plans[request->plan_count++] = mem_bandwidth_by_size;
        if (request->axis != AXIS_SIZE)
            request->plans[request->plan_count++] = mem_bandwidth_by_threads;
        request->measure.run.timeout_s /= (double)request->plan_count;
    } else {
        request->plans[request->plan_count++] = mode->plan;
    }
}

static void follow_micbench(struct request *request)
{
    struct output_options *output = &request->measure.output;
    bool micbench_has_it = request->plans[0] == mem_latency || request->plans[0] == mem_bandwidth;
    if (invocation.persona == PERSONA_MICBENCH && micbench_has_it) {
        request->settings.seconds = MICBENCH_SECONDS;
        if (!output->format_option)
            output->format = FORMAT_MICBENCH;
        if (!request->settings.size_bytes)
            request->settings.size_bytes = MICBENCH_SIZE;
    }
    request->settings.plain_mean = output->format == FORMAT_MICBENCH;
    if (output->format == FORMAT_MICBENCH && !micbench_has_it)
        cli_refuse("micbench has a format only for --rand and --seq at one size");
}

static int run_plans(struct bench *bench, void *input, struct error *err)
{
    struct request *request = input;
    int status = 0;
    request->settings.max_bytes = bench->memory_budget;
    for (size_t i = 0; i < request->plan_count && status == 0; i++) {
        status = request->plans[i](bench, &request->measure.run, &request->settings, err);
        document_close_set(bench->document, request->kind);
    }
    return status;
}

static int check_plans(const struct bench *bench, void *input, struct error *err)
{
    struct bench untouched = *bench;
    struct request request = *(struct request *)input;
    request.settings.check_only = true;
    return run_plans(&untouched, &request, err);
}

static int run(int argc, char **argv)
{
    struct request request = {.axis = AXIS_BOTH};
    cli_parse(&command_mem, 0, argc, argv, &request);
    choose_plans(&request);
    follow_micbench(&request);
    return measure(&request.measure, (struct measure_plan){check_plans, run_plans, &request});
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .doc = "Measure the latency and the bandwidth of the caches and of main memory. With no "
           "options, draw latency against size and find each cache level.",
    .children = measure_children,
};

static const struct option_choices choices[] = {
    {"op", stream_op_names}, {"isa", stream_isa_names}, {0}};

const struct command command_mem = {"mem", "cache and memory latency, bandwidth, TLB and NUMA",
                                    &argp, run, choices};
