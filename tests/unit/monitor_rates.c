/* From the text of /proc to rates: what is believed, and what becomes a gap. */
#include "tests/unit/unit.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"
#include "monitor/history.h"
#include "monitor/procfs.h"

typedef void parser(char *text, struct snapshot *snapshot);

static const struct disk_filter every_disk;

static struct usage between(parser *parse, const char *before, const char *after, double seconds)
{
    struct snapshot snapshots[2] = {{0}, {.elapsed_ns = (int64_t)(seconds * NS_PER_S)}};
    struct usage usage = {0};
    for (int i = 0; i < 2; i++) {
        char *text = alloc_string(i ? after : before);
        parse(text, &snapshots[i]);
        free(text);
    }
    usage_between(&usage, &snapshots[0], &snapshots[1]);
    snapshot_free(&snapshots[0]);
    snapshot_free(&snapshots[1]);
    return usage;
}

static struct disk_rates sda_between(const char *before, const char *after)
{
    struct usage usage = between(procfs_parse_diskstats, before, after, 2);
    struct disk_rates rates = rates_disk(usage_device(&usage, SUBSYSTEM_DISK, "sda"));
    usage_free(&usage);
    return rates;
}

static void diskstats_of_every_kernel_gives_the_same_rates(void **state)
{
    static const char *const tails[] = {"", " 1 2 3 4", " 1 2 3 4 5 6", " 1 2 3 4 5 6 7 8 9"};
    for (size_t i = 0; i < COUNT_OF(tails); i++) {
        char *before = alloc_printf("   8   0 sda 100 0 800 50 10 0 160 20 0 60 70%s\n", tails[i]);
        char *after =
            alloc_printf("   8   0 sda 300 9 2400 150 30 0 800 100 3 260 4070%s\n", tails[i]);
        struct disk_rates rates = sda_between(before, after);
        assert_near(rates.of[DIRECTION_READ].iops, 100, 0);
        assert_near(rates.of[DIRECTION_READ].bytes_per_s, 409600, 0);
        assert_near(rates.of[DIRECTION_READ].latency_ms, 0.5, 0);
        assert_near(rates.of[DIRECTION_WRITE].iops, 10, 0);
        assert_near(rates.of[DIRECTION_WRITE].request_bytes, 16384, 0);
        assert_near(rates.of[DIRECTION_WRITE].latency_ms, 4, 0);
        assert_near(rates.queue_depth, 2, 0);
        free(before);
        free(after);
    }
}

static void a_counter_that_falls_wraps_leaps_or_vanishes_is_a_gap(void **state)
{
    static const char *const afters[] = {
        "8 0 sda 5 0 40 50 10 0 160 20 0 60 70\n",
        "8 0 sda 100 0 800 50 10 0 160 20 0 60 70\n",
        "8 0 sda 4294967001 0 800 49 10 0 160 20 0 60 70\n",
        "8 0 sda 9994294967000 0 800 50 10 0 160 20 0 60 70\n",
        "8 0 sda 18446744073709551615 0 800 50 10 0 160 20 0 60 70\n",
        "8 0 sda 4294967001 0 800 50\n",
        "8 0 sda 4294967001 0 800 50 10 0 160 20 0 60 70",
        "8 16 sdb 1 0 8 1 0 0 0 0 0 1 1\n",
    };
    for (size_t i = 0; i < COUNT_OF(afters); i++) {
        struct disk_rates rates =
            sda_between("8 0 sda 4294967000 0 800 50 10 0 160 20 0 60 70\n", afters[i]);
        assert_true(isnan(rates.of[DIRECTION_READ].iops));
        assert_true(isnan(rates.of[DIRECTION_WRITE].bytes_per_s));
    }
}

static void the_32_bit_millisecond_counters_wrap_without_loss(void **state)
{
    struct disk_rates rates = sda_between("8 0 sda 100 0 800 4294967196 0 0 0 0 0 60 4294966296\n",
                                          "8 0 sda 300 0 2400 300 0 0 0 0 0 260 7000\n");
    assert_near(rates.of[DIRECTION_READ].latency_ms, 2, 0);
    assert_near(rates.queue_depth, 4, 0);
}

static void a_total_counts_each_io_once_on_the_lowest_device_shown(void **state)
{
    struct usage usage = between(procfs_parse_diskstats,
                                 "8 0 sda 0 0 0 0 0 0 0 0 0 0 0\n8 1 sda1 0 0 0 0 0 0 0 0 0 0 0\n"
                                 "253 0 dm-0 0 0 0 0 0 0 0 0 0 0 0\n",
                                 "8 0 sda 70 0 0 0 0 0 0 0 0 0 0\n8 1 sda1 50 0 0 0 0 0 0 0 0 0 0\n"
                                 "253 0 dm-0 40 0 0 0 0 0 0 0 0 0 0\n",
                                 1);
    usage.beneath = json_pack("{s[s]s[ss]}", "sda1", "sda", "dm-0", "sda1", "sda");
    regex_t upper;
    assert_int_equal(regcomp(&upper, "sda1|dm", REG_EXTENDED), 0);
    assert_near(rates_disk_total(&usage, &every_disk).of[0].iops, 70, 0);
    assert_near(rates_disk_total(&usage, &(struct disk_filter){.only = &upper}).of[0].iops, 50, 0);
    assert_near(rates_disk_total(&usage, &(struct disk_filter){.count_layers = true}).of[0].iops,
                160, 0);
    regfree(&upper);
    usage_free(&usage);
}

static struct cpu_shares all_cpus(const struct usage *usage)
{
    return rates_cpu(usage_device(usage, SUBSYSTEM_ALL_CPUS, ONLY_ROW));
}

static void guests_are_not_counted_twice_and_iowait_may_step_back(void **state)
{
    struct usage usage = between(procfs_parse_stat, "cpu0 100 0 100 100 50 0 0 0 10 0\n",
                                 "cpu0 150 0 110 143 47 0 0 0 30 0\n", 1);
    struct cpu_shares shares = all_cpus(&usage);
    assert_near(shares.of[TICKS_USER], 30, 1e-9);
    assert_near(shares.of[TICKS_GUEST], 20, 1e-9);
    assert_near(shares.of[TICKS_IDLE], 40, 1e-9);
    assert_near(shares.of[TICKS_IOWAIT], 0, 0);
    usage_free(&usage);
}

static void a_cpu_that_goes_offline_does_not_bend_the_total(void **state)
{
    struct usage usage =
        between(procfs_parse_stat,
                "cpu 30 0 0 9000\ncpu0 10 0 0 3000\ncpu2 10 0 0 3000\ncpu10 10 0 0 3000\n",
                "cpu 130 0 0 9900\ncpu0 110 0 0 3000\ncpu10 10 0 0 3100\n", 1);
    assert_near(rates_cpus_online(&usage), 2, 0);
    assert_near(all_cpus(&usage).of[TICKS_USER], 50, 0);
    assert_string_equal(usage.of[SUBSYSTEM_CPU].items[1]->name, "10");
    usage_free(&usage);
}

static void an_interval_without_a_tick_has_no_shares(void **state)
{
    struct usage usage = between(procfs_parse_stat, "cpu0 5 0 0 5\n", "cpu0 5 0 0 5\n", 0.01);
    assert_true(isnan(all_cpus(&usage).of[TICKS_IDLE]));
    usage_free(&usage);
}

static void idle_ticks_that_fall_or_stand_still_are_a_gap(void **state)
{
    static const char *const afters[] = {"cpu 13 0 0 99 50\ncpu0 13 0 0 99 50\n",
                                         "cpu 13 0 0 101 47\ncpu0 13 0 0 101 47\n",
                                         "cpu 13 0 0 100 50\ncpu0 13 0 0 100 50\n"};
    const char *before = "cpu 10 0 0 100 50\ncpu0 10 0 0 100 50\n";
    for (size_t i = 0; i < COUNT_OF(afters); i++) {
        struct usage usage = between(procfs_parse_stat, before, afters[i], 0.3);
        assert_true(isnan(all_cpus(&usage).of[TICKS_USER]));
        assert_int_equal(usage.gaps, 1);
        usage_free(&usage);
    }
    struct usage usage = between(procfs_parse_stat, before, "cpu0 40 0 0 100 50\n", 0.3);
    assert_near(all_cpus(&usage).of[TICKS_USER], 100, 0);
    usage_free(&usage);
}

static void interrupts_are_split_by_cpu_and_kind(void **state)
{
    struct usage usage = between(procfs_parse_interrupts,
                                 "  CPU0 CPU3\n 24: 1 2 IO-APIC 5-edge\nLOC: 10 20 Local\nERR: 0\n",
                                 "  CPU0 CPU3\n 24: 5 4 IO-APIC 5-edge\n 25: 0 6 PCI 7\n"
                                 "LOC: 30 80 Local\nERR: 900\n",
                                 2);
    const struct device *first = usage_device(&usage, SUBSYSTEM_INTERRUPTS, "0");
    const struct device *second = usage_device(&usage, SUBSYSTEM_INTERRUPTS, "3");
    assert_near(device_rate(first, INTERRUPTS_SYSTEM), 10, 0);
    assert_near(device_rate(second, INTERRUPTS_DEVICE), 4, 0);
    assert_near(device_rate(second, INTERRUPTS_SYSTEM), 30, 0);
    usage_free(&usage);
}

static void network_memory_and_pressure_have_their_units(void **state)
{
    struct usage usage =
        between(procfs_parse_net_dev, "  eth0:100 1 0 0 0 0 0 0 500 2 0 0 0 0 0 0\n",
                "  eth0:900 5 0 0 7 7 7 7 700 4 0 6 0 0 0 0\n", 2);
    assert_near(rates_net_total(&usage, NET_RX_BYTES, TRAFFIC_EXTERNAL), 400, 0);
    assert_near(rates_net_total(&usage, NET_TX_BYTES, TRAFFIC_EXTERNAL), 100, 0);
    assert_near(rates_net_total(&usage, NET_TX_DROPS, TRAFFIC_EXTERNAL), 3, 0);
    usage_free(&usage);

    const char *meminfo = "MemTotal: 1000 kB\nMemFree: 400 kB\nBuffers: 50 kB\nCached: 200 kB\n"
                          "SwapCached: 9 kB\nSReclaimable: 50 kB\n";
    usage = between(procfs_parse_meminfo, meminfo, meminfo, 0.3);
    assert_near(rates_memory(&usage).used, 300 * 1024, 0);
    assert_true(isnan(rates_memory(&usage).dirty));
    usage_free(&usage);

    usage = between(procfs_parse_io_pressure, "some avg10=9.00 total=1000\n",
                    "some avg10=9.00 total=501000\n", 2);
    assert_near(rates_pressure(&usage, "io", PRESSURE_SOME_US), 25, 0);
    assert_true(isnan(rates_pressure(&usage, "io", PRESSURE_FULL_US)));
    usage_free(&usage);
}

/* However the counters misbehave, the total holds exactly the reads of the honest intervals. */
static void a_history_of_any_length_loses_no_io(void **state)
{
    struct rng rng = rng_seeded(1, 0);
    struct history history = {.limit = 8};
    uint64_t reads = 0, honest = 0;
    for (int i = 0; i < 500; i++) {
        uint64_t next = rng_below(&rng, 10) ? reads + rng_below(&rng, 1000) : reads / 2;
        honest += next > reads ? next - reads : 0;
        char *before =
            alloc_printf("8 0 sda %llu 0 0 0 0 0 0 0 0 0 0\n", (unsigned long long)reads);
        char *after = alloc_printf("8 0 sda %llu 0 0 0 0 0 0 0 0 0 0\n", (unsigned long long)next);
        struct usage interval = between(procfs_parse_diskstats, before, after, 0.5);
        history_add(&history, &interval);
        assert_in_range(history.count, 1, 8);
        usage_free(&interval);
        free(before);
        free(after);
        reads = next;
    }
    double in_spans = 0;
    for (size_t i = 0; i < history.count; i++)
        in_spans +=
            rates_disk_total(&history.spans[i], &every_disk).of[0].iops * history.spans[i].seconds;
    assert_near(in_spans, (double)honest, 1e-6);
    assert_near(history.spans[0].seconds, 64 * 0.5, 0);
    assert_near(history.total.seconds, 250, 0);
    history_free(&history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(diskstats_of_every_kernel_gives_the_same_rates),
        cmocka_unit_test(a_counter_that_falls_wraps_leaps_or_vanishes_is_a_gap),
        cmocka_unit_test(the_32_bit_millisecond_counters_wrap_without_loss),
        cmocka_unit_test(a_total_counts_each_io_once_on_the_lowest_device_shown),
        cmocka_unit_test(guests_are_not_counted_twice_and_iowait_may_step_back),
        cmocka_unit_test(a_cpu_that_goes_offline_does_not_bend_the_total),
        cmocka_unit_test(an_interval_without_a_tick_has_no_shares),
        cmocka_unit_test(idle_ticks_that_fall_or_stand_still_are_a_gap),
        cmocka_unit_test(interrupts_are_split_by_cpu_and_kind),
        cmocka_unit_test(network_memory_and_pressure_have_their_units),
        cmocka_unit_test(a_history_of_any_length_loses_no_io),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
