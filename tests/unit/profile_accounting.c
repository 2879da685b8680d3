/* What no test can bring about on an ordinary machine: a host that steals time, a PMU that
 * disagrees with the samples, and a hundred CPUs. */
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/process.h"
#include "counters/access.h"
#include "profile/diagnosis.h"
#include "profile/profiler.h"
#include "profile/records.h"
#include "profile/rings.h"
#include "tests/unit/unit.h"

#define NO_SUCH_THREAD 0x7ffffff0

static double share_of(const struct result *result, const char *code)
{
    size_t index;
    const json_t *cause;
    json_array_foreach (json_object_get(result->extra, "causes"), index, cause)
        if (strcmp(fields_text(cause, "code", ""), code) == 0)
            return fields_real(json_object_get(cause, "share"), "value", NAN);
    return 0;
}

/* One thread that held a CPU for a second, all at one instruction, and of which the scheduler
 * counted `run_s`. The machine as a whole lost `steal_s`. */
static struct result *diagnose(double run_s, double steal_s, double memory_percent, double fills)
{
    struct error err;
    struct profiler *profiler = profiler_new(1000, NULL, &err);
    assert_non_null(profiler);
    struct profile *profile = profiler_profile(profiler);
    struct timesheet *sheet = &profile->sheet;
    struct registers registers = {.pc = 0x1000};
    struct call_stack stack;
    sheet->sight = SIGHT_ALL;
    timesheet_start(sheet, 0);
    struct thread *thread = profile_add_thread(profile, NO_SUCH_THREAD, NO_SUCH_THREAD, NULL);
    timesheet_set_state(sheet, thread, THREAD_RUNNING);
    symbols_unwind(profile->symbols, NO_SUCH_THREAD, &registers, NULL, 0, &stack);
    union place place = {.node = call_tree_add(&profile->tree, thread->root, &stack)};
    place.detail = hot_code_add(profile->hot, &(struct user_sample){NO_SUCH_THREAD, NO_SUCH_THREAD,
                                                                    0, 0, &registers, &stack});
    timesheet_saw_running(sheet, thread, place);
    timesheet_advance(sheet, NS_PER_S);
    thread->has_schedule = true;
    thread->spent_at_last_ns[THREAD_RUNNING] = NS_PER_S;
    thread->last.run_ns = (uint64_t)(run_s * NS_PER_S);
    profile->supply.steal_ns = (uint64_t)(steal_s * NS_PER_S);
    timesheet_finish(sheet);

    struct result *result = result_new("why/test", "why");
    numbers_set(&result->counters, &(struct metric){"backend_bound_memory", "percent"},
                memory_percent);
    numbers_set(&result->counters, &(struct metric){"dram_fills", "count"}, fills);
    diagnosis_write(profile, result);
    profiler_free(profiler);
    return result;
}

static void check_share(struct result *result, const char *code, double percent)
{
    assert_near(share_of(result, code), percent, 1.5);
    result_free(result);
}

static void time_that_the_scheduler_did_not_count_is_steal(void **state)
{
    check_share(diagnose(0.4, 0.6, NAN, NAN), "steal", 60);
}

static void it_is_steal_only_as_far_as_the_machine_lost_time(void **state)
{
    check_share(diagnose(0.4, 0.1, NAN, NAN), "steal", 10);
    check_share(diagnose(0.4, 0, NAN, NAN), "steal", 0);
}

static void counters_overrule_samples_that_missed_the_waits_for_memory(void **state)
{
    check_share(diagnose(1, 0, 80, 8e6), "memory_latency", 80);
}

static void slots_lost_to_the_caches_are_not_called_memory_latency(void **state)
{
    check_share(diagnose(1, 0, 80, 100), "memory_latency", 0);
    check_share(diagnose(1, 0, 15, 8e6), "memory_latency", 0);
}

/* In a tenth of a second, on two CPUs. */
static double throttled_ms(double quota_cpus, double threads, unsigned counted_ms)
{
    char folder[] = "/tmp/mb-quota-XXXXXX";
    assert_non_null(mkdtemp(folder));
    struct label path = label_printf("%s/cpu.stat", folder);
    FILE *file = fopen(path.s, "we");
    assert_non_null(file);
    fprintf(file, "throttled_usec %u\n", 1000 * counted_ms);
    fclose(file);
    struct cpu_supply supply = {&(struct quota){folder, true, quota_cpus}, 1, .cpus = 2};
    cpu_supply_update(&supply, threads, 100e6);
    unlink(path.s);
    rmdir(folder);
    return supply.throttled_ns / 1e6;
}

static void a_quota_holds_back_every_thread_on_a_cpu(void **state)
{
    assert_near(throttled_ms(0.1, 2, 190), 190, 1); /* a thread on each CPU */
    assert_near(throttled_ms(0.1, 2, 90), 180, 1);  /* both on one */
    assert_near(throttled_ms(1.9, 64, 10), 320, 1); /* most of their wait is for a CPU */
}

/* Each ring is on the one CPU that this process runs on, so each gets every sample. */
static bool samples_through_rings(size_t count)
{
    struct error err;
    struct id_list cpus = {0};
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    for (size_t i = 0; i < count; i++)
        APPEND(cpus.ids, cpus.count, (unsigned)sched_getcpu());
    struct rings *rings = rings_new(&(struct ring_options){NS_PER_S / 100, .cpus = &cpus});
    bool in_order = rings_follow_thread(rings, getpid(), &err) == 0;
    uint64_t samples = 0, last_ns = 0;
    for (uint64_t end_ns = clock_ns() + 20 * NS_PER_S;
         in_order && samples < 1000 && clock_ns() < end_ns;) {
        for (volatile int turn = 0; turn < 1000000; turn++)
            continue;
        struct record_batch batch = rings_take(rings);
        for (const char *at = batch.bytes; at < batch.bytes + batch.size;) {
            const struct sample_head *sample = (const void *)at;
            at += sample->header.size;
            if (sample->header.type != PERF_RECORD_SAMPLE)
                continue;
            in_order &= sample->time_ns >= last_ns;
            last_ns = sample->time_ns;
            samples++;
        }
    }
    rings_free(rings);
    free(cpus.ids);
    return in_order && samples >= 1000;
}

static void rings_for_100_cpus_fit_in_8_mib_and_come_out_in_order(void **state)
{
    const struct rlimit locked = {8 * MIB, 8 * MIB};
    int status;
    if (access_probe().error)
        skip();
    pid_t child = fork();
    if (child == 0) {
        process_raise_descriptor_limit();
        if (setrlimit(RLIMIT_MEMLOCK, &locked) < 0 || (geteuid() == 0 && setuid(65534) < 0) ||
            prctl(PR_SET_DUMPABLE, 1) < 0 || access_probe().error)
            _exit(2);
        _exit(!samples_through_rings(100));
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    if (process_exit_code(status) == 2)
        skip();
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_that_the_scheduler_did_not_count_is_steal),
        cmocka_unit_test(it_is_steal_only_as_far_as_the_machine_lost_time),
        cmocka_unit_test(counters_overrule_samples_that_missed_the_waits_for_memory),
        cmocka_unit_test(slots_lost_to_the_caches_are_not_called_memory_latency),
        cmocka_unit_test(a_quota_holds_back_every_thread_on_a_cpu),
        cmocka_unit_test(rings_for_100_cpus_fit_in_8_mib_and_come_out_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
