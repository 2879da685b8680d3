/* The judge of hot code, given made-up samples of real instructions on a made-up machine. */
#include <unistd.h>

#include "base/units.h"
#include "profile/hot/sites.h"
#include "unit.h"

/* Each label is where a sample falls when the instruction before it stalls. */
#pragma GCC visibility push(hidden)
extern const char at_lookup[], after_lookup[], after_chase[], after_hash[], after_compare[],
    after_scan[], after_step[], after_atomic[], after_divide[], after_lost[], after_lost_index[];
#pragma GCC visibility pop
#define FUNCTION(name, code)                                                                       \
    ".type " #name ", %function\n" #name ":\n" code "\n.size " #name ", .-" #name "\n"
#if defined(__x86_64__)
enum {
    FIRST = 5,
    SECOND = 4,
    THIRD = 1
};
/* clang-format off */
__asm__(".pushsection .text\n"
    FUNCTION(lookup, "nop; at_lookup: mov (%rdi,%rsi,8), %rax; after_lookup: ret")
    FUNCTION(chase, "1: mov 8(%rdi), %rdi; after_chase: test %rdi, %rdi; jnz 1b; ret")
    FUNCTION(hash, "mov %rsi, %rax; imul %rdx, %rax; shr $38, %rax; mov (%rdi,%rax,8), %rax;"
                   "after_hash: ret")
    FUNCTION(compare, "cmp %rdx, (%rdi,%rsi,8); je after_compare; ret; after_compare: ret")
    FUNCTION(scan, "1: add (%rdi), %rax; after_scan: add $8, %rdi; after_step: dec %rsi; jnz 1b; ret")
    FUNCTION(atomic, "lock incq (%rdi); after_atomic: ret")
    FUNCTION(divide, "div %rsi; after_divide: ret")
    FUNCTION(lost, "mov (%rdi), %rdi; after_lost: ret")
    FUNCTION(lost_index, "mov (%rdi,%rsi,8), %rsi; after_lost_index: ret")
    ".popsection");
#else
enum { FIRST = 0, SECOND = 1, THIRD = 2 };
__asm__(".pushsection .text\n.balign 4\n"
    FUNCTION(lookup, "nop; at_lookup: ldr x3, [x0, x1, lsl 3]; after_lookup: ret")
    FUNCTION(chase, "1: ldr x0, [x0, 8]; after_chase: cbnz x0, 1b; ret")
    FUNCTION(hash, "mul x3, x1, x2; lsr x3, x3, 38; ldr x3, [x0, x3, lsl 3]; after_hash: ret")
    FUNCTION(compare, "ldp x3, x4, [x0]; ldr w3, [x0, w1, uxtw 2]; after_compare: ret")
    FUNCTION(scan, "1: ldr x3, [x0], 8; after_scan: sub x1, x1, 1; after_step: cbnz x1, 1b; ret")
    FUNCTION(atomic, ".inst 0xf8e10001; after_atomic: ret") /* ldaddal x1, x1, [x0] */
    FUNCTION(divide, "udiv x0, x0, x1; after_divide: ret")
    FUNCTION(lost, "ldr x0, [x0]; after_lost: ret")
    FUNCTION(lost_index, "ldr x1, [x0, x1, lsl 3]; after_lost_index: ret")
    ".popsection");
#endif
/* clang-format on */

#define HEAP UINT64_C(0x200000000000)
#define STACK UINT64_C(0x300000000000)
enum {
    PERIOD_NS = 1000000,
    SAMPLES = 600
};

static struct symbols *symbols;
static struct hot_code *hot;
static struct rng rng;
static uint64_t now_ns;
static unsigned thread, cpu;
static uint64_t neighbours[8] __attribute__((aligned(64)));

static int set_up(void **state)
{
    struct error err;
    assert_non_null(symbols = symbols_open(&err));
    symbols_attach(symbols, getpid());
    hot = hot_code_new(symbols, PERIOD_NS);
    hot->machine = (struct calibration){LANDS_AFTER, MIB, 48 * MIB, 8 * MIB, true, 100, 8, 10e9};
    rng = rng_seeded(1, 0);
    thread = cpu = 0;
    return 0;
}

static int tear_down(void **state)
{
    hot_code_free(hot);
    symbols_close(symbols);
    return 0;
}

static site_id sample(const char *pc, uint64_t first, uint64_t second)
{
    struct registers registers = registers_from_sp_and_pc(STACK, (uintptr_t)pc);
    registers_set(&registers, FIRST, first);
    registers_set(&registers, SECOND, second);
    registers_set(&registers, THIRD, UINT64_C(0x9e3779b97f4a7c15));
    struct call_stack stack;
    symbols_unwind(symbols, getpid(), &registers, NULL, 0, &stack);
    now_ns += PERIOD_NS;
    return hot_code_add(
        hot, &(struct user_sample){getpid(), (pid_t)thread + 1, cpu, now_ns, &registers, &stack});
}

/* Takes SAMPLES samples at one place. The expressions may use their number, i. */
#define SAMPLE(pc, first, second)                                                                  \
    for (uint64_t i = 0; i < SAMPLES; i++)                                                         \
    sample(pc, first, second)

/* Of the first site. */
static const struct hot_finding *expect(enum hot_cause cause, bool firm)
{
    judge_sites(hot);
    const struct hot_finding *finding = hot_code_finding(hot, 0);
    if (finding->cause != cause || finding->firm != firm)
        fail_msg("cause %d, firm %d: %s", finding->cause, finding->firm, finding->evidence);
    return finding;
}

static uint64_t index_in(uint64_t bytes)
{
    return rng_below(&rng, bytes / 8);
}

static void scattered_loads_are_latency_and_give_their_footprint(void **state)
{
    SAMPLE(after_lookup, HEAP, index_in(512 * MIB));
    const struct hot_finding *finding = expect(HOT_MEMORY_LATENCY, true);
    assert_near(finding->footprint_bytes, 512.0 * MIB, 20.0 * MIB);
    assert_contains(finding->evidence, "caches hold about 8 MiB");
    assert_contains(finding->advice, "100 ns");
    assert_int_equal(symbols_locate(symbols, hot->sites[0].location)->address -
                         symbols_locate(symbols, finding->stalled)->address,
                     after_lookup - at_lookup);
}

static void the_same_loads_in_cache_are_compute(void **state)
{
    SAMPLE(after_lookup, HEAP, index_in(256 * KIB));
    assert_near(expect(HOT_COMPUTE, true)->footprint_bytes, 256.0 * KIB, 64.0 * KIB);
}

static void a_footprint_near_the_cache_size_is_unknown(void **state)
{
    SAMPLE(after_lookup, HEAP, index_in(6 * MIB));
    expect(HOT_UNKNOWN, false);
}

static void a_few_lines_far_apart_are_a_small_footprint(void **state)
{
    SAMPLE(after_lookup, HEAP, rng_below(&rng, 1000) * MIB / 8);
    assert_near(expect(HOT_COMPUTE, true)->footprint_bytes, 64000, 16000);
}

static void a_small_table_does_not_hide_a_large_one(void **state)
{
    SAMPLE(after_lookup, HEAP, index_in(i % 8 ? 512 * MIB : 16 * KIB));
    expect(HOT_MEMORY_LATENCY, true);
}

static void one_small_block_after_another_is_compute(void **state)
{
    SAMPLE(after_lookup, HEAP + i / 10 * 8 * MIB, index_in(512 * KIB));
    expect(HOT_COMPUTE, true);
}

static void threads_with_small_tables_of_their_own_are_compute(void **state)
{
    SAMPLE(after_lookup, HEAP + (thread = cpu = i % 64) * MIB, index_in(512 * KIB));
    expect(HOT_COMPUTE, true);
}

static void a_chase_gives_its_next_address(void **state)
{
    SAMPLE(after_chase, HEAP + 8 * index_in(GIB), 0);
    assert_near(expect(HOT_MEMORY_LATENCY, true)->footprint_bytes, 1.0 * GIB, 0.04 * GIB);
}

static void an_overwritten_index_is_computed_again(void **state)
{
    SAMPLE(after_hash, HEAP, rng_next(&rng));
    assert_near(expect(HOT_MEMORY_LATENCY, true)->footprint_bytes, 512.0 * MIB, 20.0 * MIB);
}

static void a_load_fused_with_a_branch_is_found_from_its_target(void **state)
{
    SAMPLE(after_compare, HEAP, index_in(GIB));
    expect(HOT_MEMORY_LATENCY, true);
}

static void an_address_that_is_lost_is_unknown(void **state)
{
    SAMPLE(after_lost, HEAP + 8 * index_in(GIB), 0);
    expect(HOT_UNKNOWN, false);
}

static void a_lost_index_into_a_large_array_is_likely_latency(void **state)
{
    static char large[64 * MIB] __attribute__((aligned(4096)));
    SAMPLE(after_lost_index, (uintptr_t)large, 0);
    assert_near(expect(HOT_MEMORY_LATENCY, false)->footprint_bytes, 64.0 * MIB, 20.0 * MIB);
}

static void a_lost_index_into_a_small_array_is_likely_compute(void **state)
{
    SAMPLE(after_lost_index, (uintptr_t)neighbours, 0);
    expect(HOT_COMPUTE, false);
}

static void a_fast_scan_is_bandwidth_in_all_of_its_loop(void **state)
{
    for (uint64_t i = 0; i < SAMPLES; i++)
        sample(i % 4 ? after_scan : after_step, HEAP + i * 9000000 % GIB, 0);
    assert_near(expect(HOT_MEMORY_BANDWIDTH, true)->bytes_per_s, 9e9, 1e8);
}

static void a_scan_that_wraps_every_few_samples_is_bandwidth(void **state)
{
    SAMPLE(after_scan, HEAP + i * 9000000 % (17 * MIB), 0);
    assert_near(expect(HOT_MEMORY_BANDWIDTH, true)->bytes_per_s, 9e9, 1e8);
}

static void a_slow_scan_is_compute(void **state)
{
    for (uint64_t i = 0; i < SAMPLES; i++)
        sample(i % 2 ? after_step : after_scan, HEAP + i * 1000000, 0);
    assert_contains(expect(HOT_COMPUTE, true)->evidence, "memory is not the limit");
}

static void neighbouring_counters_are_false_sharing_and_are_named(void **state)
{
    SAMPLE(after_atomic, (uintptr_t)&neighbours[thread = cpu = i % 4], 0);
    const struct hot_finding *finding = expect(HOT_FALSE_SHARING, true);
    assert_string_equal(finding->variable, "neighbours");
    assert_int_equal(finding->threads, 4);
}

static void one_counter_is_true_sharing(void **state)
{
    SAMPLE(after_atomic, (thread = cpu = i % 2, HEAP), 0);
    expect(HOT_TRUE_SHARING, true);
}

static void threads_that_follow_one_another_share_nothing(void **state)
{
    for (thread = 0; thread < 20; thread++) {
        cpu = thread % 2;
        for (int i = 0; i < 30; i++)
            sample(after_atomic, HEAP, 0);
        hot_code_end_thread(hot, (pid_t)thread + 1);
    }
    expect(HOT_COMPUTE, true);
}

static void a_common_table_of_counters_is_not_false_sharing(void **state)
{
    SAMPLE(after_atomic, (thread = cpu = i % 2, HEAP + 8 * index_in(512)), 0);
    assert_contains(expect(HOT_TRUE_SHARING, false)->evidence, "lately used it");
    assert_int_equal(hot->accesses[0].footprint.bytes, 512);
}

static void counters_on_separate_lines_are_compute(void **state)
{
    SAMPLE(after_atomic, HEAP + UINT64_C(128) * (thread = cpu = i % 2), 0);
    assert_string_equal(expect(HOT_COMPUTE, true)->detail, "atomics");
}

static void readers_of_one_line_are_compute(void **state)
{
    SAMPLE(after_lookup, HEAP, thread = cpu = i % 2);
    expect(HOT_COMPUTE, true);
}

static void threads_on_one_cpu_do_not_move_a_line(void **state)
{
    SAMPLE(after_atomic, (thread = i / 4 % 2, HEAP), 0);
    assert_contains(expect(HOT_COMPUTE, false)->evidence, "took turns");
}

static void a_division_is_named(void **state)
{
    SAMPLE(after_divide, i, 3);
    assert_string_equal(expect(HOT_COMPUTE, true)->detail, "divides");
}

static void a_cpu_that_samples_the_stalled_load_itself_is_understood(void **state)
{
    hot->machine.landing = LANDS_ON;
    SAMPLE(at_lookup, HEAP, index_in(GIB));
    expect(HOT_MEMORY_LATENCY, true);
}

static void a_failed_check_of_the_method_gives_unknown_and_a_note(void **state)
{
    hot->machine.landing = LANDS_ELSEWHERE;
    SAMPLE(after_lookup, HEAP, index_in(GIB));
    expect(HOT_UNKNOWN, false);
    size_t count;
    assert_contains(hot_code_notes(hot, &count)[0], "did not land");
}

static void memory_does_not_grow_with_samples(void **state)
{
    for (int round = 0; round < 20; round++)
        SAMPLE(after_lookup, HEAP, index_in(GIB));
    assert_in_range(hot->address_count, 1000, 2048);
    expect(HOT_MEMORY_LATENCY, true);
}

/* glibc has string functions for every vector extension. A wrong length would overrun an end. */
static void every_function_of_libc_decodes_to_its_end(void **state)
{
    struct image *libc = NULL;
    for (size_t i = 0; i < symbols->spaces.module_count; i++)
        if (strstr(symbols->spaces.modules[i]->image.path, "/libc.so"))
            libc = &symbols->spaces.modules[i]->image;
    if (!libc || !image_ready(libc))
        abort();
    image_function(libc, 0);
    size_t failed = 0, tried = 0, available;
    for (size_t i = 0; i < libc->functions.count; i++) {
        const struct elf_symbol *function = &libc->functions.items[i];
        if (!strstr(function->name, "mem") && !strstr(function->name, "str"))
            continue;
        struct instruction instruction;
        uint64_t at = function->extent.start;
        while (at < function->extent.end &&
               decode(&symbols->decoder, image_bytes(libc, at, &available),
                      function->extent.end - at, at, &instruction))
            at += instruction.length;
        tried++;
        if (at != function->extent.end && ++failed)
            print_message("%s stops at %llx\n", function->name, (unsigned long long)at);
    }
    assert_true(tried > 50);
    assert_int_equal(failed, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(scattered_loads_are_latency_and_give_their_footprint),
        TEST(the_same_loads_in_cache_are_compute),
        TEST(a_footprint_near_the_cache_size_is_unknown),
        TEST(a_few_lines_far_apart_are_a_small_footprint),
        TEST(a_small_table_does_not_hide_a_large_one),
        TEST(one_small_block_after_another_is_compute),
        TEST(threads_with_small_tables_of_their_own_are_compute),
        TEST(a_chase_gives_its_next_address),
        TEST(an_overwritten_index_is_computed_again),
        TEST(a_load_fused_with_a_branch_is_found_from_its_target),
        TEST(an_address_that_is_lost_is_unknown),
        TEST(a_lost_index_into_a_large_array_is_likely_latency),
        TEST(a_lost_index_into_a_small_array_is_likely_compute),
        TEST(a_fast_scan_is_bandwidth_in_all_of_its_loop),
        TEST(a_scan_that_wraps_every_few_samples_is_bandwidth),
        TEST(a_slow_scan_is_compute),
        TEST(neighbouring_counters_are_false_sharing_and_are_named),
        TEST(one_counter_is_true_sharing),
        TEST(threads_that_follow_one_another_share_nothing),
        TEST(a_common_table_of_counters_is_not_false_sharing),
        TEST(counters_on_separate_lines_are_compute),
        TEST(readers_of_one_line_are_compute),
        TEST(threads_on_one_cpu_do_not_move_a_line),
        TEST(a_division_is_named),
        TEST(a_cpu_that_samples_the_stalled_load_itself_is_understood),
        TEST(a_failed_check_of_the_method_gives_unknown_and_a_note),
        TEST(memory_does_not_grow_with_samples),
        TEST(every_function_of_libc_decodes_to_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
