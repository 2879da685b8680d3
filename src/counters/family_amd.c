/* AMD Zen 2 to 5. Names and encodings are those of Linux's tools/perf/pmu-events/arch/x86/amdzen*.
 * The top four bits of an event number sit in bits 32 to 35 of the config. */
#include "counters/family.h"

#define NO_SLOTS "Zen 2 and Zen 3 have no pipeline-slot events; Zen 4 and later do"

static const struct family_event zen_events[] = {
    {"ls_not_halted_cyc", 0x76, EVENT_ALWAYS, "cycles cpu-cycles"},
    {"ex_ret_instr", 0xc0, EVENT_ALWAYS, "instructions"},
    {"ex_ret_brn_misp", 0xc3, 0, "branch-misses"},
    {"l2_cache_req_stat.ls_rd_blk_c", 0x864},
    {0},
};

static const struct formula zen_formulas[] = {
    {"cycles", "ls_not_halted_cyc"},
    {"instructions", "ex_ret_instr"},
    {"branch_misses", "ex_ret_brn_misp"},
    {"cache_misses", "l2_cache_req_stat.ls_rd_blk_c"},
    {"dram_fills", "dram_fills_near + dram_fills_far"},
    {"dram_fills", "dram_fills_near", WITHOUT_FAR_FILLS},
    {0},
};

static const struct formula before_zen4_formulas[] = {
    {"tlb_misses", "l2_dtlb_misses"},
    {"retiring", NULL, NO_SLOTS},
    {"backend_bound", NULL, NO_SLOTS},
    {"backend_bound_memory", NULL, NO_SLOTS},
    {0},
};

static const struct family_event zen2_events[] = {
    {"ex_ret_cops", 0xc1, EVENT_ALWAYS},
    {"ls_refills_from_sys.ls_mabresp_lcl_dram", 0x843},
    {"ls_refills_from_sys.ls_mabresp_rmt_dram", 0x4043, EVENT_RARE},
    {"l2_dtlb_misses", 0xf045},
    {0},
};

static const struct formula zen2_formulas[] = {
    {"dram_fills_near", "ls_refills_from_sys.ls_mabresp_lcl_dram"},
    {"dram_fills_far", "ls_refills_from_sys.ls_mabresp_rmt_dram"},
    {0},
};

static const struct family_event zen3_events[] = {
    {"ex_ret_ops", 0xc1, EVENT_ALWAYS},
    {"ls_dmnd_fills_from_sys.mem_io_local", 0x843},
    {"ls_dmnd_fills_from_sys.mem_io_remote", 0x4043, EVENT_RARE},
    {"ls_any_fills_from_sys.mem_io_local", 0x844},
    {"ls_any_fills_from_sys.mem_io_remote", 0x4044, EVENT_RARE},
    {"l2_dtlb_misses", 0xf045},
    {0},
};

static const struct formula zen3_formulas[] = {
    {"dram_fills_near", "ls_dmnd_fills_from_sys.mem_io_local"},
    {"dram_fills_far", "ls_dmnd_fills_from_sys.mem_io_remote"},
    {0},
};

static const struct family_event since_zen4_events[] = {
    {"ex_ret_ops", 0xc1, EVENT_ALWAYS},
    {"de_src_op_disp.all", 0x7aa, EVENT_ALWAYS},
    {"de_no_dispatch_per_slot.no_ops_from_frontend", 0x1000001a0},
    {"de_no_dispatch_per_slot.backend_stalls", 0x100001ea0},
    {"de_no_dispatch_per_slot.smt_contention", 0x1000060a0, EVENT_RARE},
    {"ex_no_retire.load_not_complete", 0xa2d6},
    {"ex_no_retire.not_complete", 0x2d6},
    {"ls_dmnd_fills_from_sys.dram_io_near", 0x843},
    {"ls_dmnd_fills_from_sys.dram_io_far", 0x4043, EVENT_RARE},
    {"ls_any_fills_from_sys.dram_io_all", 0x4844},
    {"ls_l1_d_tlb_miss.all_l2_miss", 0xf045},
    {0},
};

static const struct formula since_zen4_formulas[] = {
    {"retiring", "ex_ret_ops / slots"},
    {"frontend_bound", "de_no_dispatch_per_slot.no_ops_from_frontend / slots"},
    {"bad_speculation", "(de_src_op_disp.all - ex_ret_ops) / slots"},
    {"backend_bound", "de_no_dispatch_per_slot.backend_stalls / slots"},
    {"smt_contention", "de_no_dispatch_per_slot.smt_contention / slots"},
    {"backend_bound_memory",
     "backend_bound * ex_no_retire.load_not_complete / ex_no_retire.not_complete"},
    {"dram_fills_near", "ls_dmnd_fills_from_sys.dram_io_near"},
    {"dram_fills_far", "ls_dmnd_fills_from_sys.dram_io_far"},
    {"tlb_misses", "ls_l1_d_tlb_miss.all_l2_miss"},
    {0},
};

static const struct formula zen4_formulas[] = {{"slots", "6 * cycles"}, {0}};
static const struct formula zen5_formulas[] = {{"slots", "8 * cycles"}, {0}};

const struct family amd_families[] = {
    {
        .name = "zen2",
        .title = "AMD Zen 2",
        .aliases = "amdzen2 rome",
        .vendor = "AuthenticAMD",
        .models = {{0x17, 0x30, 0xff}},
        .general_counters = 6,
        .events = {zen_events, zen2_events},
        .formulas = {zen_formulas, before_zen4_formulas, zen2_formulas},
    },
    {
        .name = "zen3",
        .title = "AMD Zen 3",
        .aliases = "amdzen3 milan",
        .vendor = "AuthenticAMD",
        /* Sources disagree on models 0x30 to 0x3f. Zen 3's events are also right on Zen 4. */
        .models = {{0x19, 0x00, 0x0f}, {0x19, 0x20, 0x5f}},
        .general_counters = 6,
        .events = {zen_events, zen3_events},
        .formulas = {zen_formulas, before_zen4_formulas, zen3_formulas},
    },
    {
        .name = "zen4",
        .title = "AMD Zen 4",
        .aliases = "amdzen4 genoa bergamo",
        .vendor = "AuthenticAMD",
        .models = {{0x19, 0x10, 0x1f}, {0x19, 0x60, 0xff}},
        .general_counters = 6,
        .events = {zen_events, since_zen4_events},
        .formulas = {zen_formulas, since_zen4_formulas, zen4_formulas},
    },
    {
        .name = "zen5",
        .title = "AMD Zen 5",
        .aliases = "amdzen5 turin",
        .vendor = "AuthenticAMD",
        .models = {{0x1a, 0x00, 0x2f}, {0x1a, 0x40, 0x4f}, {0x1a, 0x60, 0x7f}},
        .general_counters = 6,
        .events = {zen_events, since_zen4_events},
        .formulas = {zen_formulas, since_zen4_formulas, zen5_formulas},
    },
    {0},
};
