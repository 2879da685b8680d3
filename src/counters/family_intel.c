/* Intel Skylake to Granite Rapids, and hybrid clients. Names and encodings are those of Linux's
 * tools/perf/pmu-events/arch/x86; the formulas are Intel's top-down method. */
#include "counters/family.h"

#define INTEL .vendor = "GenuineIntel"
#define SHARE (EVENT_TOPDOWN | EVENT_FIXED | EVENT_RARE)
#define WHOLE_CORE "SMT is on, and this holds only while the core's other thread is idle"
#define ONLY_LOADS                                                                                 \
    "Intel counts only retired loads, so stores that miss the caches, as in a scatter, are left "  \
    "out"
#define NO_DRAM_EVENT "this CPU has no event for loads from DRAM; see cache_misses"

static const struct family_event architectural_events[] = {
    {"cpu_clk_unhalted.thread_p", 0x3c, EVENT_FIXED | EVENT_ALWAYS,
     "cycles cpu-cycles cpu_clk_unhalted.thread cpu_clk_unhalted.core cpu_clk_unhalted.core_p"},
    {"inst_retired.any_p", 0xc0, EVENT_FIXED | EVENT_ALWAYS, "instructions inst_retired.any"},
    {"br_misp_retired.all_branches", 0xc5, 0, "branch-misses"},
    {"longest_lat_cache.miss", 0x412e, 0, "cache-misses"},
    {0},
};

static const struct formula architectural_formulas[] = {
    {"cycles", "cpu_clk_unhalted.thread_p"},
    {"instructions", "inst_retired.any_p"},
    {"branch_misses", "br_misp_retired.all_branches"},
    {"cache_misses", "longest_lat_cache.miss"},
    {"tlb_misses", "dtlb_load_misses.walk_completed + dtlb_store_misses.walk_completed"},
    {0},
};

static const struct family_event server_events[] = {
    {"mem_load_l3_miss_retired.local_dram", 0x1d3, EVENT_LOW},
    {"mem_load_l3_miss_retired.remote_dram", 0x2d3, EVENT_LOW | EVENT_RARE},
    {0},
};

static const struct formula server_formulas[] = {
    {"dram_fills", "dram_fills_near + dram_fills_far"},
    {"dram_fills", "dram_fills_near", WITHOUT_FAR_FILLS},
    {"dram_fills_near", "mem_load_l3_miss_retired.local_dram", ONLY_LOADS},
    {"dram_fills_far", "mem_load_l3_miss_retired.remote_dram", ONLY_LOADS},
    {0},
};

static const struct formula old_client_formulas[] = {{"dram_fills", NULL, NO_DRAM_EVENT}, {0}};

/* Skylake and Ice Lake have no count of memory-bound slots: the back end's are divided up as its
 * stalled cycles are. */
static const struct family_event stall_events[] = {
    {"cycle_activity.stalls_mem_any", 0x140014a3},
    {"cycle_activity.stalls_total", 0x40004a3},
    {"exe_activity.1_ports_util", 0x2a6},
    {"exe_activity.2_ports_util", 0x4a6},
    {"dtlb_load_misses.walk_completed", 0xe08, EVENT_LOW},
    {"dtlb_store_misses.walk_completed", 0xe49, EVENT_LOW},
    {0},
};

static const struct formula stall_formulas[] = {
    {"backend_bound_memory", "backend_bound * memory_stalls / backend_stalls"},
    {"memory_stalls", "cycle_activity.stalls_mem_any + exe_activity.bound_on_stores"},
    {"backend_stalls", "cycle_activity.stalls_total + exe_activity.1_ports_util + "
                       "retiring * exe_activity.2_ports_util + exe_activity.bound_on_stores"},
    {0},
};

static const struct family_event skylake_events[] = {
    {"uops_retired.retire_slots", 0x2c2, EVENT_ALWAYS},
    {"uops_issued.any", 0x10e, EVENT_ALWAYS},
    {"idq_uops_not_delivered.core", 0x19c},
    {"int_misc.recovery_cycles", 0x10d},
    {"exe_activity.bound_on_stores", 0x40a6, EVENT_RARE},
    {"cpu_clk_unhalted.thread_p_any", 0x20003c, EVENT_CORE_WIDE, "cpu_clk_unhalted.thread_any"},
    {"int_misc.recovery_cycles_any", 0x20010d, EVENT_CORE_WIDE},
    {0},
};

/* Half of a core's cycles is a thread's fair share only in a sum over both of its threads, as in
 * the output of perf stat -a. For one thread beside an idle one it would double every share. */
static const struct formula skylake_formulas[] = {
    {"slots", "4 * cpu_clk_unhalted.thread_p_any / 2"},
    {"slots", "4 * cycles", WHOLE_CORE, WHEN_SMT},
    {"slots", "4 * cycles"},
    {"recovery_slots", "4 * int_misc.recovery_cycles_any / 2"},
    {"recovery_slots", "4 * int_misc.recovery_cycles"},
    {"retiring", "uops_retired.retire_slots / slots"},
    {"frontend_bound", "idq_uops_not_delivered.core / slots"},
    {"bad_speculation", "(uops_issued.any - uops_retired.retire_slots + recovery_slots) / slots"},
    {"backend_bound", "1 - frontend_bound - (uops_issued.any + recovery_slots) / slots"},
    {0},
};

/* Most hypervisors hide the slots counter and its shares, so each formula has a second row that
 * needs only general counters. */
static const struct family_event topdown_events[] = {
    {"topdown.slots", 0x400, EVENT_SLOTS | EVENT_FIXED | EVENT_ALWAYS, "slots"},
    {"topdown-retiring", 0x8000, SHARE},
    {"topdown-bad-spec", 0x8100, SHARE},
    {"topdown-fe-bound", 0x8200, SHARE},
    {"topdown-be-bound", 0x8300, SHARE},
    {"topdown.slots_p", 0x1a4, EVENT_ALWAYS},
    {"topdown.backend_bound_slots", 0x2a4},
    {"uops_retired.slots", 0x2c2, EVENT_ALWAYS},
    {"idq_uops_not_delivered.core", 0x19c},
    {0},
};

static const struct formula topdown_formulas[] = {
    {"shares", "topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound"},
    {"retiring", "topdown-retiring / shares"},
    {"retiring", "uops_retired.slots / topdown.slots_p"},
    {"frontend_bound", "topdown-fe-bound / shares - int_misc.uop_dropping / topdown.slots"},
    {"frontend_bound", "(idq_uops_not_delivered.core - int_misc.uop_dropping) / topdown.slots_p"},
    {"bad_speculation", "1 - retiring - frontend_bound - backend_bound"},
    {0},
};

static const struct family_event icelake_events[] = {
    {"exe_activity.bound_on_stores", 0x20040a6, EVENT_RARE},
    {"int_misc.clears_count", 0x104010d},
    {"int_misc.uop_dropping", 0x100d, EVENT_RARE},
    {0},
};

static const struct formula icelake_formulas[] = {
    {"backend_bound", "topdown-be-bound / shares + 5 * int_misc.clears_count / topdown.slots"},
    {"backend_bound",
     "(topdown.backend_bound_slots + 5 * int_misc.clears_count) / topdown.slots_p"},
    {0},
};

/* Golden Cove and its heirs: the Rapids, and the performance cores of hybrid clients. */
static const struct family_event cove_events[] = {
    {"topdown-mem-bound", 0x8700, SHARE},
    {"topdown.memory_bound_slots", 0x10a4},
    {"int_misc.uop_dropping", 0x10ad, EVENT_RARE},
    {"dtlb_load_misses.walk_completed", 0xe12, EVENT_LOW},
    {"dtlb_store_misses.walk_completed", 0xe13, EVENT_LOW},
    /* In no formula: it is here because libpfm4 4.13 encodes this name as topdown.slots. */
    {"topdown.bad_spec_slots", 0x4a4},
    {0},
};

static const struct formula cove_formulas[] = {
    {"backend_bound", "topdown-be-bound / shares"},
    {"backend_bound", "topdown.backend_bound_slots / topdown.slots_p"},
    {"backend_bound_memory", "topdown-mem-bound / shares"},
    {"backend_bound_memory", "topdown.memory_bound_slots / topdown.slots_p"},
    {0},
};

static const struct family_event p_core_events[] = {
    {"mem_load_l3_miss_retired.local_dram", 0x1d3, EVENT_LOW},
    {0},
};

static const struct formula p_core_formulas[] = {
    {"dram_fills", "mem_load_l3_miss_retired.local_dram", ONLY_LOADS},
    {0},
};

static const struct family_event e_core_events[] = {
    {"topdown_fe_bound.all", 0x71, 0, "topdown_fe_bound.all_p"},
    {"topdown_be_bound.all", 0x74, 0, "topdown_be_bound.all_p"},
    {"dtlb_load_misses.walk_completed", 0xe08},
    {"dtlb_store_misses.walk_completed", 0xe49},
    {0},
};

static const struct formula e_core_formulas[] = {
    {"retiring", "topdown_retiring.all / slots"},
    {"frontend_bound", "topdown_fe_bound.all / slots"},
    {"backend_bound", "topdown_be_bound.all / slots"},
    {"bad_speculation", "1 - retiring - frontend_bound - backend_bound"},
    {"backend_bound_memory", NULL,
     "it ran on efficiency cores, which cannot count memory-bound slots; the closest is "
     "backend_bound"},
    {0},
};

static const struct family_event gracemont_events[] = {
    {"topdown_retiring.all", 0xc2, EVENT_ALWAYS},
    {"mem_load_uops_retired.dram_hit", 0x80d1},
    {0},
};

static const struct formula gracemont_formulas[] = {
    {"slots", "5 * cycles"},
    {"dram_fills", "mem_load_uops_retired.dram_hit", ONLY_LOADS},
    {0},
};

static const struct family_event crestmont_events[] = {
    {"topdown_retiring.all", 0x72, EVENT_ALWAYS, "topdown_retiring.all_p"},
    {"mem_load_uops_misc_retired.local_dram", 0x2d4},
    {0},
};

static const struct formula crestmont_formulas[] = {
    {"slots", "6 * cycles"},
    {"dram_fills", "mem_load_uops_misc_retired.local_dram", ONLY_LOADS},
    {0},
};

#define SKYLAKE(dram_events, dram_formulas)                                                        \
    INTEL, .general_counters = 4,                                                                  \
           .events = {architectural_events, skylake_events, stall_events, dram_events},            \
           .formulas = {architectural_formulas, skylake_formulas, stall_formulas, dram_formulas}
#define ICELAKE(dram_events, dram_formulas)                                                        \
    INTEL, .general_counters = 8,                                                                  \
           .events = {architectural_events, topdown_events, icelake_events, stall_events,          \
                      dram_events},                                                                \
           .formulas = {architectural_formulas, topdown_formulas, icelake_formulas,                \
                        stall_formulas, dram_formulas}
#define COVE(dram_events, dram_formulas)                                                           \
    INTEL, .general_counters = 8,                                                                  \
           .events = {architectural_events, topdown_events, cove_events, dram_events},             \
           .formulas = {architectural_formulas, topdown_formulas, cove_formulas, dram_formulas}
#define ALDER_AND_RAPTOR_LAKE                                                                      \
    .models = {{6, 0x97, 0x97}, {6, 0x9a, 0x9a}, {6, 0xb7, 0xb7}, {6, 0xba, 0xba}, {6, 0xbf, 0xbf}}
#define METEOR_LAKE .models = {{6, 0xaa, 0xaa}, {6, 0xac, 0xac}}

const struct family intel_families[] = {
    {"cascadelakex", "Intel Cascade Lake", "cascadelake clx",
     .models = {{6, 0x55, 0x55, .from_stepping = 5}}, SKYLAKE(server_events, server_formulas)},
    {"skylakex", "Intel Skylake-SP", "skylake skylakesp skx", .models = {{6, 0x55, 0x55}},
     SKYLAKE(server_events, server_formulas)},
    {"skylake-client", "Intel Skylake to Comet Lake", "kabylake coffeelake cometlake",
     .models =
         {{6, 0x4e, 0x4e}, {6, 0x5e, 0x5e}, {6, 0x8e, 0x8e}, {6, 0x9e, 0x9e}, {6, 0xa5, 0xa6}},
     SKYLAKE(NULL, old_client_formulas)},
    {"icelakex", "Intel Ice Lake-SP", "icelake icelakesp icx",
     .models = {{6, 0x6a, 0x6a}, {6, 0x6c, 0x6c}}, ICELAKE(server_events, server_formulas)},
    {"icelake-client", "Intel Ice Lake, Tiger Lake and Rocket Lake", "tigerlake rocketlake",
     .models = {{6, 0x7d, 0x7e}, {6, 0x8c, 0x8d}, {6, 0xa7, 0xa7}},
     ICELAKE(NULL, old_client_formulas)},
    {"sapphirerapids", "Intel Sapphire Rapids", "spr", .models = {{6, 0x8f, 0x8f}},
     COVE(server_events, server_formulas)},
    {"emeraldrapids", "Intel Emerald Rapids", "emr", .models = {{6, 0xcf, 0xcf}},
     COVE(server_events, server_formulas)},
    {"graniterapids", "Intel Granite Rapids", "gnr", .models = {{6, 0xad, 0xae}},
     COVE(server_events, server_formulas)},
    {"alderlake-p", "Intel Alder and Raptor Lake, performance core",
     "alderlake raptorlake raptorlakep", ALDER_AND_RAPTOR_LAKE, .hybrid_pmu = "cpu_core",
     COVE(p_core_events, p_core_formulas)},
    {"alderlake-e", "Intel Alder and Raptor Lake, efficiency core", "raptorlakee", INTEL,
     ALDER_AND_RAPTOR_LAKE, .hybrid_pmu = "cpu_atom", .general_counters = 6,
     .events = {architectural_events, e_core_events, gracemont_events},
     .formulas = {architectural_formulas, e_core_formulas, gracemont_formulas}},
    {"meteorlake-p", "Intel Meteor Lake, performance core", "meteorlake", METEOR_LAKE,
     .hybrid_pmu = "cpu_core", COVE(p_core_events, p_core_formulas)},
    {"meteorlake-e", "Intel Meteor Lake, efficiency core", NULL, INTEL, METEOR_LAKE,
     .hybrid_pmu = "cpu_atom", .general_counters = 8,
     .events = {architectural_events, e_core_events, crestmont_events},
     .formulas = {architectural_formulas, e_core_formulas, crestmont_formulas}},
    {0},
};
