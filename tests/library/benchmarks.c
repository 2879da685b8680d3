/* Benchmarks whose right results are known, and each way to write one wrongly. */
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "lib/mb.h"

static void spin(uint64_t ns)
{
    for (uint64_t end = clock_ns() + ns; clock_ns() < end;)
        continue;
}

static void fault_pages(size_t count)
{
    size_t page = (size_t)getpagesize();
    char *memory =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < count; i++)
        memory[i * page] = 1;
    munmap(memory, count * page);
}

/* An iteration takes SPIN_US, or 20 µs. Its set-up is far slower, and must run only once. */
MB_BENCH(spin, b)
{
    static _Thread_local int calls;
    const char *asked = getenv("SPIN_US");
    uint64_t ns = 1000 * (asked ? strtoull(asked, NULL, 10) : 20);
    spin(20000000);
    MB_LOOP (b)
        spin(ns);
    mb_set_bytes(b, 1000);
    mb_set_items(b, 4);
    if (++calls > 1)
        mb_fail(b, "it was called twice");
}

MB_BENCH(batches, b)
{
    while (mb_batch(b, 3)) {
        int left = 3;
        fault_pages(64);
        spin(500000);
        MB_LOOP (b) {
            spin(20000);
            left--;
        }
        if (left)
            mb_fail(b, "%d iterations were left", left);
    }
}

MB_BENCH(faults, b)
{
    fault_pages(64);
    MB_LOOP (b)
        fault_pages(2);
}

MB_BENCH(short_batches, b)
{
    while (mb_batch(b, 1))
        MB_LOOP (b)
            mb_keep(b);
}

MB_BENCH_WITH(grid, b, "size = 8..1K*8  step=0..5+3, 9")
{
    mb_set_bytes(b, mb_arg(b, "size") + mb_arg(b, "step"));
    MB_LOOP (b)
        spin(1000);
}

MB_BENCH_WITH(shared, b, "threads=1,3")
{
    static atomic_uint *seen;
    if (mb_thread_index(b) == 0) {
        spin(5000000);
        seen = calloc(1, sizeof *seen);
    }
    MB_LOOP (b)
        atomic_fetch_or(seen, 1U << mb_thread_index(b));
    if (mb_thread_index(b) == 0) {
        if (!seen || *seen != (1U << mb_thread_count(b)) - 1)
            mb_fail(b, "a thread did not run");
        free(seen);
    }
}

MB_BENCH(removed, b)
{
    uint64_t x = 3;
    MB_LOOP (b)
        x = x * x + 1;
    (void)x;
}

MB_BENCH(kept, b)
{
    uint64_t x = 3;
    MB_LOOP (b) {
        mb_hide(x);
        x = (x * x + 1) * (x + 7) * x * x;
    }
    mb_keep(x);
}

MB_BENCH(skipped, b)
{
    mb_skip(b, "needs %d sockets", 9);
}

MB_BENCH(wrong_afterwards, b)
{
    MB_LOOP (b)
        spin(1000);
    mb_fail(b, "the sum is wrong");
}

MB_BENCH_WITH(wrong_on_one_thread, b, "threads=2")
{
    MB_LOOP (b) {
        if (mb_thread_index(b) == 1)
            mb_fail(b, "the second thread is wrong");
    }
}

MB_BENCH(wrong_break, b)
{
    MB_LOOP (b)
        break;
}

MB_BENCH(wrong_no_loop, b)
{
}

MB_BENCH(wrong_two_loops, b)
{
    MB_LOOP (b)
        spin(1000);
    MB_LOOP (b)
        spin(1000);
}

MB_BENCH(wrong_batch, b)
{
    while (mb_batch(b, 1))
        continue;
}

MB_BENCH(wrong_argument, b)
{
    MB_LOOP (b)
        mb_keep(mb_arg(b, "rows"));
}

int main(int argc, char **argv)
{
    if (getenv("ARGUMENTS"))
        mb_register("added", mb_body_kept, getenv("ARGUMENTS"), 0);
    return mb_main(argc, argv);
}
