/* Saved perf stat output: every locale, form and order gives the same figures, and each family's
 * formulas give values worked out by hand. */
#include "import/perf_stat.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/random.h"
#include "unit.h"

static struct document *parse(const char *cpu, const char *text)
{
    struct document *document = document_new(NULL, 0);
    struct error err;
    char *copy = alloc_string(text);
    assert_ok(perf_stat_parse(copy, "test", cpu, document, &err), &err);
    free(copy);
    return document;
}

static double counter(const char *cpu, const char *text, const char *name)
{
    struct document *document = parse(cpu, text);
    double value = numbers_value(&document->results[0]->counters, name);
    document_free(document);
    return value;
}

static void a_count_is_the_same_in_every_locale(void **state)
{
    static const char *const lines[] = {
        "11861387798 cycles",
        "  11,861,387,798      cycles    #  3.295 GHz    ( +-  0.10% )  (83.33%)",
        "  11.861.387.798      cycles    #  3,295 GHz    (83,33%)",
        "  11 861 387 798      cycles",
        "  11\u202f861\u202f387\u202f798      cycles",
        "  11\u00a0861\u00a0387\u00a0798      cycles",
        "  11'861'387'798      cycles",
        "  11\u2019861\u2019387\u2019798      cycles",
        "  11,86,13,87,798      cycles",
        "11861387798,,cycles,3600000000,83,33,3,295,GHz",
        "11861387798,,cycles,0,10%,3600000000,83,33,3,295,GHz",
        "11861387798;;cycles;3600000000;83,33;3,295;GHz",
        "11861387798\t\tcycles\t3600000000\t83.33\t\t",
        "\"11861387798\",\"\",\"cycles\",\"3600000000\",\"83.33\"",
        "11861387798,,cycles",
        "11861387798,,cpu/event=0x76,umask=0x0/,3600000000,100.00,,",
        "11861387798 r076:u",
        "{\"counter-value\":\"11861387798,000000\", \"event\":\"cycles\", \"pcnt-running\":83,33}",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (counter("zen4", lines[i], "cycles") != 11861387798)
            fail_msg("misread: %s", lines[i]);
}

static void decimals_are_the_same_in_every_locale(void **state)
{
    static const char *const lines[] = {
        "3,600.25 msec task-clock  # 0.999 CPUs utilized (50.00%)",
        "3.600,25 msec task-clock  # 0,999 CPUs utilized (50,00%)",
        "3 600,25 msec task-clock (50,00%)",
        "3600,25,msec,task-clock,3600250000,50,00,0,999,CPUs utilized",
        "3600.25,msec,task-clock,3600250000,50.00,0.999,CPUs utilized",
        "1,000123456,3600,25,msec,task-clock,3600250000,50,00,,",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct document *document = parse("zen4", lines[i]);
        const struct number *clock = numbers_find(&document->results[0]->counters, "task_clock_ns");
        assert_near(clock->value, 3600250000, 0);
        assert_near(clock->running, 0.5, 0);
        document_free(document);
    }
    struct document *document = parse("zen4", "1.234 cycles\n 3,601 +- 0,002 seconds time elapsed");
    assert_near(numbers_value(&document->results[0]->counters, "cycles"), 1234, 0);
    assert_near(numbers_value(&document->results[0]->metrics, "time_s"), 3.601, 1e-12);
    document_free(document);
}

static void intervals_and_cpus_are_added_up_once(void **state)
{
    static const char *const texts[] = {
        "1.000   100   cycles\n2.000   <not counted>   cycles\n3.000   200   cycles\n",
        "CPU0   100   cycles\nCPU1   200   cycles\n",
        "S0-D0-C0    2    100    cycles\nS0-D0-C1    2    200    cycles\n",
        "1.0,100,,cycles,9,100.00,,\n2.0,200,,cycles,9,100.00,,\nsummary,300,,cycles,9,100.00,,\n",
        "copied 12 files\nstep 2:   12 files\n300 cycles\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_near(counter("zen4", texts[i], "cycles"), 300, 0);
    assert_near(counter("zen4", "CPU0   1   own\nCPU1   2   own\nCPU0   9   cycles", "own"), 3, 0);
}

/* With the other group's cycles, radix would read 23.6% and 32.0%. */
static void each_formula_takes_the_cycles_of_its_own_group_in_any_order(void **state)
{
    const char *memory[] = {"10083617764 ls_not_halted_cyc",
                            "3790955223 ex_no_retire.load_not_complete",
                            "20376118172 de_no_dispatch_per_slot.backend_stalls",
                            "5442424751 ex_no_retire.not_complete"};
    const char *retiring[] = {"10023435553 ls_not_halted_cyc", "19350459182 ex_ret_ops"};
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct permutation order = permutation_seeded(4, seed);
        char first[256], second[256], text[600];
        snprintf(first, sizeof(first), "%s\n%s\n%s\n%s\n", memory[permutation_at(&order, 0)],
                 memory[permutation_at(&order, 1)], memory[permutation_at(&order, 2)],
                 memory[permutation_at(&order, 3)]);
        snprintf(second, sizeof(second), "%s\n%s\n", retiring[seed & 1], retiring[~seed & 1]);
        snprintf(text, sizeof(text), "%s%s", seed & 2 ? first : second, seed & 2 ? second : first);
        if (fabs(counter("zen4", text, "backend_bound_memory") - 23.459) > 0.001 ||
            fabs(counter("zen4", text, "retiring") - 32.175) > 0.001)
            fail_msg("misread:\n%s", text);
    }
}

#define ZEN_SLOTS                                                                                  \
    "1000 ls_not_halted_cyc\n1200 ex_ret_ops\n1440 de_src_op_disp.all\n"                           \
    "480 de_no_dispatch_per_slot.no_ops_from_frontend\n2400 "                                      \
    "de_no_dispatch_per_slot.backend_stalls\n"                                                     \
    "300 ex_no_retire.load_not_complete\n400 ex_no_retire.not_complete\n"
#define STALLS                                                                                     \
    "400 cycle_activity.stalls_mem_any\n50 exe_activity.bound_on_stores\n"                         \
    "450 cycle_activity.stalls_total\n75 exe_activity.1_ports_util\n100 "                          \
    "exe_activity.2_ports_util\n"
#define SKYLAKE                                                                                    \
    "1000 uops_retired.retire_slots\n400 idq_uops_not_delivered.core\n1100 "                       \
    "uops_issued.any\n" STALLS
#define SHARES                                                                                     \
    "4000 slots\n1000 topdown-retiring\n400 topdown-bad-spec\n600 topdown-fe-bound\n"              \
    "2000 topdown-be-bound\n40 int_misc.uop_dropping\n"
#define NEOVERSE                                                                                   \
    "1000 cpu_cycles\n1800 op_retired\n2000 op_spec\n4000 stall_slot\n2400 stall_slot_backend\n"   \
    "1600 stall_slot_frontend\n10 br_mis_pred\n"

static void top_down_equals_worked_values(void **state)
{
    static const char *const names[] = {"retiring", "bad_speculation", "frontend_bound",
                                        "backend_bound", "backend_bound_memory"};
    static const struct {
        const char *cpu, *text;
        double percent[5];
    } cases[] = {
        {"zen3", ZEN_SLOTS, {NAN, NAN, NAN, NAN, NAN}},
        {"zen4", ZEN_SLOTS, {20, 4, 8, 40, 30}},
        {"zen5", ZEN_SLOTS, {15, 3, 6, 30, 22.5}},
        {"skylakex", "1000 cycles\n25 int_misc.recovery_cycles\n" SKYLAKE, {25, 5, 10, 60, 45}},
        {"cascadelakex",
         "1900 cycles\n2000 cpu_clk_unhalted.thread_any\n50 int_misc.recovery_cycles_any\n" SKYLAKE,
         {25, 5, 10, 60, 45}},
        {"icelakex", SHARES "16 int_misc.clears_count\n" STALLS, {25, 9, 14, 52, 39}},
        {"sapphirerapids", SHARES "1400 topdown-mem-bound\n", {25, 11, 14, 50, 35}},
        {"emeraldrapids", SHARES "1400 topdown-mem-bound\n", {25, 11, 14, 50, 35}},
        {"graniterapids", SHARES "1400 topdown-mem-bound\n", {25, 11, 14, 50, 35}},
        {"alderlake-p",
         SHARES "1400 cpu_core/topdown-mem-bound/\n9 cpu_atom/topdown-retiring/\n",
         {25, 11, 14, 50, 35}},
        {"alderlake-e",
         "7 cpu_core/cycles/\n1000 cpu_atom/cycles/\n1000 topdown_retiring.all\n"
         "500 topdown_fe_bound.all\n3000 topdown_be_bound.all\n",
         {20, 10, 10, 60, NAN}},
        {"meteorlake-p", SHARES "1400 topdown-mem-bound\n", {25, 11, 14, 50, 35}},
        {"meteorlake-e", "1000 cycles\n1200 r72\n600 r71\n3000 r74\n", {20, 20, 10, 50, NAN}},
        {"neoverse-n1", NEOVERSE, {NAN, NAN, NAN, NAN, NAN}},
        {"neoverse-v1", NEOVERSE, {45, 9, 16, 30, NAN}},
        {"neoverse-n2", NEOVERSE, {18, 6, 31, 45, NAN}},
        {"neoverse-v2", NEOVERSE, {45, 9, 19, 27, NAN}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t n = 0; n < COUNT_OF(names); n++) {
            double value = counter(cases[i].cpu, cases[i].text, names[n]),
                   right = cases[i].percent[n];
            if (isnan(right) ? !isnan(value) : !(fabs(value - right) < 1e-9))
                fail_msg("%s on %s is %g, not %g", names[n], cases[i].cpu, value, right);
        }
    }
}

static void dram_fills_are_near_and_far_together(void **state)
{
    assert_near(counter("zen2", "70 r843\n30 r4043", "dram_fills"), 100, 0);
    assert_near(counter("zen3", "70 r843\n30 r4043", "dram_bytes"), 6400, 0);
    assert_near(counter("icelakex", "70 r1d3\n30 r2d3", "dram_fills_far"), 30, 0);
    assert_near(counter("zen4", "70 r843\n<not counted> r4043", "dram_fills"), 70, 0);
    assert_true(isnan(counter("zen4", "<not counted> r843\n30 r4043", "dram_fills")));
    assert_true(isnan(counter("zen4", "70 r843:u\n30 r4043:k", "dram_fills")));
    assert_true(isnan(counter("zen4", "0 cycles\n30 instructions", "ipc")));
}

static void a_file_past_the_limits_is_refused_by_line(void **state)
{
    const size_t size = 100000;
    char *text = alloc_zeroed(size + 1, 1);
    struct document *document = document_new(NULL, 0);
    struct error err;
    memset(text, '1', size);
    assert_int_equal(perf_stat_parse(text, "test", "zen4", document, &err), -1);
    assert_contains(err.message, "line 1 is longer than");
    for (size_t i = 0; i < size; i++)
        text[i] = "1 cs\n"[i % 5];
    assert_int_equal(perf_stat_parse(text, "test", "zen4", document, &err), -1);
    assert_contains(err.message, "line 1025: a run has more than 1024 events");
    document_free(document);
    free(text);
}

static void a_damaged_count_is_refused_and_not_left_out_of_a_sum(void **state)
{
    char texts[][96] = {"1.0,100,,cycles,9,100.00,,\n2.0,1.2E+10,,cycles,9,100.00,,\n",
                        "CPU0   100   cycles\nCPU1   2x0   cycles\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct document *document = document_new(NULL, 0);
        struct error err;
        assert_int_equal(perf_stat_parse(texts[i], "test", "zen4", document, &err), -1);
        assert_contains(err.message, "line 2 names an event");
        document_free(document);
    }
    assert_near(counter("zen4", "1.0,300,,cycles,9,100.00,,\n1.0,,,,,0.3,stalled cycles per insn",
                        "cycles"),
                300, 0);
}

struct expectation {
    const char *cpu, *text, *counter;
    double value;
};

static void expect_counters(const struct expectation *cases, size_t count)
{
    for (const struct expectation *c = cases; c < cases + count; c++) {
        struct document *document = parse(c->cpu, c->text);
        double value = numbers_value(&document->results[0]->counters, c->counter);
        if (document->result_count != 1 || !(fabs(value - c->value) <= 1e-9 * c->value))
            fail_msg("%s is %g in %zu results, not %g in one:\n%s", c->counter, value,
                     document->result_count, c->value, c->text);
        document_free(document);
    }
}

#define TASK " Performance counter stats for './a':\n\n"
#define SYSTEM " Performance counter stats for 'system wide':\n\n"
#define SCALED                                                                                     \
    "  6000  cpu_atom/instructions/  (25.00%)\n  20000  cpu_core/instructions/  (75.00%)\n"

static void kinds_of_core_are_added_up_and_a_tasks_scaling_is_undone(void **state)
{
    static const char plain[] = "6000 cpu_atom/instructions/\n20000 cpu_core/instructions/\n"
                                "3000 cpu_atom/cycles/\n10000 cpu_core/cycles/\n";
    static const struct expectation cases[] = {
        {"alderlake-p", plain, "instructions", 26000},
        {"alderlake-e", plain, "instructions", 26000},
        {"generic", plain, "ipc", 2},
        {"generic", "1 cpu_atom/cycles/u\n2 cpu_lowpower/cycles:u/\n4 cpu_core/cycles/u", "cycles",
         7},
        {"generic", "1 armv8_cortex_a55/cycles/\n2 armv8_cortex_a76/cycles/\n9 arm_dsu_0/cycles/",
         "cycles", 3},
        {"generic", "1 apple_icestorm_pmu/cycles/\n2 apple_firestorm_pmu/cycles/", "cycles", 3},
        {"generic", "1,,cycles [cpu_atom],9,100.00,,\n2,,cycles [cpu_core],9,100.00,,", "cycles",
         3},
        {"generic", TASK SCALED, "instructions", 16500},
        {"generic", SCALED, "instructions", 16500},
        {"generic", SCALED "TopdownL1 (cpu_core)  # 30.1 %  a\n  # 12.0 %  b  (55.00%)",
         "instructions", 16500},
        {"generic", SYSTEM SCALED, "instructions", 26000},
        {"generic", TASK "6000 cpu_atom/cycles/ (10.00%)\n20000 cpu_core/cycles/ (40.00%)",
         "cycles", 17200},
        {"alderlake-p", TASK "50 cpu_atom/cycles/\n<not counted> cpu_core/cycles/ (0.00%)",
         "cycles", 50},
        {"generic", "60,,cpu_atom/cycles/,500,50.00,,\n200,,cpu_core/cycles/,1000,50.00,,",
         "cycles", 260},
        {"generic",
         "1.0  40  cpu_atom/cycles/ (25.00%)\n1.0  80  cpu_core/cycles/ (75.00%)\n"
         "2.0  <not counted>  cpu_atom/cycles/ (0.00%)\n2.0  100  cpu_core/cycles/",
         "cycles", 170},
        {"generic",
         TASK
         "6000 cpu_atom/cycles/  # 1.0 GHz\n   # 2.0 x (25.00%)\n20000 cpu_core/cycles/ (75.00%)",
         "cycles", 16500},
    };
    expect_counters(cases, COUNT_OF(cases));
}

static void every_modifier_is_read_and_modes_are_added_up(void **state)
{
    static const struct expectation cases[] = {
        {"zen4", "1000 cycles:k\n3000 cycles:u", "cycles", 4000},
        {"zen4", "1000 cycles:k\n3000 cycles:u", "cycles:k", 1000},
        {"zen4", "1000 cycles:G\n3000 cycles:H", "cycles", 4000},
        {"zen4", "3000 cycles:u\n1000 cycles:k\n4100 cycles", "cycles", 4100},
        {"zen4", "3000 cycles:u\n4100 cycles", "cycles", 4100},
        {"zen4", "3000 cycles:u\n3000 cycles:upp", "cycles", 3000},
        {"zen4", "1 page-faults:k\n3 page-faults:u", "page_faults", 4},
        {"zen4", "2.00 msec task-clock:k\n2.00 msec task-clock:u", "task_clock_ns", 2e6},
        {"generic",
         "1 cpu_atom/cycles/u\n2 cpu_core/cycles/u\n4 cpu_atom/cycles/k\n8 cpu_core/cycles/k",
         "cycles", 15},
        {"zen4", "9,000 cycles:H", "cycles", 9000},
        {"zen4", "9,000 cycles:ppp", "cycles", 9000},
        {"zen4", "9,000 cpu/cycles/DG", "cycles", 9000},
        {"zen4", "9,000 some_pmu/cpu-cycles/", "cycles", 9000},
    };
    expect_counters(cases, COUNT_OF(cases));
}

static void the_layouts_since_linux_3_are_read(void **state)
{
    static const struct expectation cases[] = {
        {"zen4", "   3600.250000 task-clock    #  0.999 CPUs utilized", "task_clock_ns",
         3600250000},
        {"zen4", "   3600,250000   task-clock (msec)  #  0,999 CPUs", "task_clock_ns", 3600250000},
        {"zen4", "  3,600,250,000   task-clock   #  0.999 CPUs utilized", "task_clock_ns",
         3600250000},
        {"zen4", "9,,cycles\n12.50,Watts,hwmon/power1/,9,100.00,,", "hwmon/power1/", 12.5},
        {"zen4", "3600.250000,task-clock", "task_clock_ns", 3600250000},
        {"zen4", "3600,250000,,task-clock,3600250000,100,00", "task_clock_ns", 3600250000},
        {"zen4", "CPU0,100,cycles,0.10%\nCPU1,200,cycles,0.10%", "cycles", 300},
        {"zen4", "  300 raw 0x76    #  0.1 GHz   [83.33%]", "cycles", 300},
        {"zen4", "300  cycles 0.10% 1097441 100.00 40.944 K/sec", "cycles", 300},
        {"zen4", "1.10 msec task-clock 1097441 100.00 0.672 CPUs utilized", "task_clock_ns",
         1100000},
        {"zen4",
         " 0.1 100  cycles 9 100.00  \n 0.2 <not counted>  cycles 0 100.00  \n 0.3 200  cycles 9 "
         "100.00  ",
         "cycles", 300},
        {"zen4", "300::cycles:u:1097441:100.00::", "cycles", 300},
        {"zen4",
         "1.0,CPU0,100,,cycles,9,100.00,,\n1.0,CPU1,200,,cycles,9,100.00,,\n"
         "CPU0,100,,cycles,9,100.00,,\nCPU1,200,,cycles,9,100.00,,",
         "cycles", 300},
        {"zen4",
         "1.0   100   cycles\n1.5   200   cycles\n" TASK "300 cycles\n1.501 seconds time elapsed",
         "cycles", 300},
        {"zen4", "  my app-12    100   cycles\n  my app-13    200   cycles", "cycles", 300},
    };
    expect_counters(cases, COUNT_OF(cases));
    struct document *document = parse("zen4", "  300 cycles  # 0.1 GHz  ( +- 1.00% ) [50.00%]");
    assert_near(numbers_find(&document->results[0]->counters, "cycles")->running, 0.5, 0);
    document_free(document);
    document = parse("zen4", "1.0   100   cycles\n" TASK "300 cycles\n9.0 seconds time elapsed");
    assert_int_equal(document->result_count, 2);
    document_free(document);
}

static void a_prefix_on_every_line_makes_no_difference(void **state)
{
    static const char *const prefixes[] = {"> ",
                                           ">> > ",
                                           "2026-05-01T12:00:0N.1234567Z ",
                                           "[12:00:0N] ",
                                           "web-1  | ",
                                           "[   N.123456] ",
                                           "job\tRun perf\t2026-05-01T12:00:0N.1Z ",
                                           "#12 N.456 ",
                                           "May  1 12:00:0N db perf[77]: ",
                                           "\033[32m> \033[0m",
                                           "remote: ",
                                           "2026-05-01 12:00:0N,123 INFO "};
    static const char *const forms[][5] = {
        {" Performance counter stats for './a':", "  1,000  cycles", "  1,000  cycles",
         "  2,000  instructions", " 1.5 seconds time elapsed"},
        {"1.0,400,,cycles,9,100.00,,", "1.0,500,,instructions,9,100.00,,", "",
         "1.5,600,,cycles,9,100.00,,", "1.5,1500,,instructions,9,100.00,,"},
        {"  1.0  400  cycles", "  1.0  500  instructions", "", "  1.5  600  cycles",
         "  1.5  1500  instructions"},
    };
    for (size_t i = 0; i < COUNT_OF(prefixes) * COUNT_OF(forms); i++) {
        char text[1024] = "";
        for (int line = 0; line < 5; line++) {
            char *start = text + strlen(text), *digit;
            snprintf(start, 200, "%s%s\n", prefixes[i / COUNT_OF(forms)],
                     forms[i % COUNT_OF(forms)][line]);
            if ((digit = strchr(start, 'N')) && digit[1] != 'F')
                *digit = (char)('0' + line);
        }
        struct document *document = parse("zen4", text);
        const struct result *result = document->results[0];
        if (numbers_value(&result->counters, "cycles") != 1000 ||
            numbers_value(&result->counters, "ipc") != 2 ||
            numbers_value(&result->metrics, "time_s") != 1.5)
            fail_msg("misread:\n%s", text);
        document_free(document);
    }
}

#define TWO_TIMES " 1.9 (-0.1) #\n 2.1 (+0.1) ##\n"

static void the_spread_of_repeats_becomes_an_interval(void **state)
{
    const double t_of_10_runs = 2.262157, t_of_5_runs = 2.776445;
    struct document *document = parse(
        "zen4", " Performance counter stats for './a' (10 runs):\n"
                " 1000 cycles ( +-  1.00% )\n 2000 instructions  # 2.0 insn per cycle\n"
                "      # 0.1 stalled cycles per insn ( +-  2.00% )\n" TWO_TIMES TWO_TIMES TWO_TIMES
                " 2.000 +- 0.100 seconds time elapsed ( +- 5.00% )\n");
    const struct result *result = document->results[0];
    const struct number *time = numbers_find(&result->metrics, "time_s");
    assert_near(time->ci95[0], 2 - 0.1 * t_of_10_runs, 1e-4);
    assert_int_equal(time->sample_count, 6);
    assert_near(numbers_find(&result->counters, "cycles")->ci95[1], 1000 + 10 * t_of_10_runs, 1e-2);
    assert_near(number_spread(numbers_find(&result->counters, "ipc")), 0.03 * t_of_10_runs, 1e-2);
    document_free(document);
    static const char *const lines[] = {
        "1000,,cycles,1.50%,9,100.00,,", "1000,,cycles,1,50%,9,100,00,,",
        "{\"counter-value\" : \"1000.0\", \"event\" : \"cycles\", \"variance\" : 1.50}"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        document = parse("zen4", lines[i]);
        assert_near(numbers_find(&document->results[0]->counters, "cycles")->ci95[1],
                    1000 + 15 * t_of_5_runs, 1e-2);
        document_free(document);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_count_is_the_same_in_every_locale),
        cmocka_unit_test(decimals_are_the_same_in_every_locale),
        cmocka_unit_test(intervals_and_cpus_are_added_up_once),
        cmocka_unit_test(each_formula_takes_the_cycles_of_its_own_group_in_any_order),
        cmocka_unit_test(top_down_equals_worked_values),
        cmocka_unit_test(dram_fills_are_near_and_far_together),
        cmocka_unit_test(a_damaged_count_is_refused_and_not_left_out_of_a_sum),
        cmocka_unit_test(kinds_of_core_are_added_up_and_a_tasks_scaling_is_undone),
        cmocka_unit_test(every_modifier_is_read_and_modes_are_added_up),
        cmocka_unit_test(the_layouts_since_linux_3_are_read),
        cmocka_unit_test(a_prefix_on_every_line_makes_no_difference),
        cmocka_unit_test(the_spread_of_repeats_becomes_an_interval),
        cmocka_unit_test(a_file_past_the_limits_is_refused_by_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
