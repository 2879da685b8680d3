#!/usr/bin/env bats
# mb why: the names of functions, and the causes that lie in user code.
load helpers
load why

# split_debug PROGRAM: strips it, and leaves its debug information in .debug/PROGRAM.debug.
split_debug() {
    mkdir -p .debug
    objcopy --only-keep-debug --compress-debug-sections "$1" ".debug/$1.debug"
    objcopy --strip-all --add-gnu-debuglink=".debug/$1.debug" "$1"
}

# says_of_symbols WORDS: a warning about symbols has these words.
says_of_symbols() {
    diagnosis "any(.warnings[]; .code == \"missing_symbols\" and (tostring | contains(\"$1\")))"
}

# The method is known to hold on x86-64. Elsewhere its check may fail, and every cause is then unknown.
needs_the_method() {
    [[ $(uname -m) == x86_64 ]] || ! grep -q "did not land next to" "$JSON" ||
        skip "this CPU does not sample next to a stalled load"
}

# spinner NAME: prints a C function of that name that computes for 0.15 s of CPU time.
spinner() {
    echo "#include <time.h>
        __attribute__((noinline)) void $1(void) { for (clock_t end = clock() + 150000; clock() < end;)
            for (volatile int i = 0; i < 200000; i++); }"
}

@test "latency comes with its line, its footprint, its mapping and this machine's figures" {
    build latency_list
    why -- ./latency_list
    needs_the_method
    line=$(grep -n 'node = node->next' "$ROOT/tests/why/latency_list.c" | cut -d: -f1)
    diagnosis "cause(\"memory_latency\") | .function == \"follow\" and .line == $line and
        (.details | (.footprint_bytes / 268435456 - 1 | fabs) < 0.3 and .mapping == \"heap\" and
            .page_bytes >= 4096 and .cache_bytes < .footprint_bytes) and (.advice | test(\"[0-9] ns\"))"
}

@test "a scan is bandwidth, also inside memcpy" {
    build bandwidth_copy
    why -- ./bandwidth_copy
    needs_the_method
    diagnosis 'cause("memory_bandwidth") | .function == "snapshot"'
}

@test "a miss in a call through a table is latency, and belongs to the caller" {
    build latency_dispatch
    why -- ./latency_dispatch
    needs_the_method
    diagnosis 'cause("memory_latency").function == "dispatch"'
    diagnosis '([cause("compute").share.value] | add // 0) < cause("memory_latency").share.value'
}

@test "helpers that wait for completions or semaphores are idle" {
    build near_storage_idle_reapers
    why -- ./near_storage_idle_reapers
    diagnosis '.metrics.idle_s.value > 1.2 and
        all(.causes[]; .code != "lock_wait" or .share.value < 10)'
}

@test "loads that hit in cache are not memory, however far apart" {
    for program in near_latency_short_list near_latency_far_apart near_latency_small_table; do
        build $program
        why -- ./$program
        needs_the_method
        diagnosis '([cause("memory_latency", "memory_bandwidth").share.value] | add // 0) <
            cause("compute").share.value / 4'
    done
}

@test "false sharing names its variable, unless the threads had to take turns" {
    build false_sharing_atomics
    why -- ./false_sharing_atomics
    needs_the_method
    diagnosis 'first | (.code == "false_sharing" and .details.variable == "counters") or
        (.firm == false and (.evidence | contains("took turns")))'
}

@test "a stripped program gets its names and lines from a separate debug file" {
    for id in sha1 none; do
        build compute_divides -Wl,--build-id=$id
        split_debug compute_divides
        why -- ./compute_divides
        diagnosis 'first | .function == "digit_sum" and .line > 0'
    done
}

@test "symbols that are kept compressed inside a stripped file are found" {
    command -v xz >/dev/null || skip "needs xz"
    build compute_divides
    objcopy --only-keep-debug compute_divides symbols
    xz symbols
    objcopy --strip-all --add-section .gnu_debugdata=symbols.xz compute_divides
    why -- ./compute_divides
    diagnosis 'first | .function == "digit_sum"'
}

@test "the debug file of another build is not used, and functions go by their addresses" {
    build compute_branches
    split_debug compute_branches
    build compute_divides
    start=$(nm compute_divides | sed -n 's/^0*\(.*\) t digit_sum.*/\1/p')
    split_debug compute_divides
    mv .debug/compute_branches.debug .debug/compute_divides.debug
    why -- ./compute_divides
    diagnosis "first | .function == \"compute_divides+0x$start\""
    says_of_symbols "compute_divides is stripped"
}

@test "older, split and link-time debug information, and static programs, give functions and lines" {
    for flags in -gdwarf-4 -gsplit-dwarf -flto -static "-no-pie -fno-asynchronous-unwind-tables"; do
        # shellcheck disable=SC2086 # some are two flags
        build compute_divides $flags
        WHY_SECONDS=0.15 why -- ./compute_divides
        diagnosis 'first | .function == "digit_sum" and (.file | endswith("compute_divides.c"))'
        diagnosis '.functions[] | select(.name == "main") | .total.value > 80'
    done
}

@test "C++ is demangled, and the standard library's time is its caller's" {
    command -v c++ >/dev/null || skip "needs a C++ compiler"
    c++ -O2 -g -o sorting "$ROOT/tests/why/compute_sort.cc"
    why -- ./sorting
    diagnosis 'first | .function == "rank"'
    diagnosis '.functions[0].name | startswith("std::")'
}

@test "a library that takes the place of an unloaded one has its own names" {
    spinner in_first | cc -g -shared -fPIC -xc -o first.so -
    spinner in_other | cc -g -shared -fPIC -xc -o other.so -
    cc -xc -o host - -ldl <<<'#include <dlfcn.h>
        int main(int argc, char **argv) { for (int i = 1; i < argc; i += 2) {
            void *library = dlopen(argv[i], RTLD_NOW);
            ((void (*)(void))dlsym(library, argv[i + 1]))();
            dlclose(library); } }'
    why -- ./host ./first.so in_first ./other.so in_other
    diagnosis '[.functions[] | select(.name | test("^in_")) | select(.cpu.value > 30) | .name] | sort ==
        ["in_first", "in_other"]'
}

@test "a running program whose file was replaced keeps its own names" {
    build compute_divides
    build compute_branches
    WHY_SECONDS=20 background ./compute_divides
    until [[ /proc/$PID/exe -ef compute_divides ]]; do sleep 0.01; done
    mv compute_branches compute_divides
    why -t 0.3 -p "$PID"
    diagnosis 'first | .function == "digit_sum"'
}

@test "a program in another mount namespace is read through its own root" {
    need_root
    build compute_divides
    build compute_branches
    mkdir inside
    cp compute_branches inside/program
    cp compute_divides kept
    why -- unshare --mount sh -c 'mount -t tmpfs none inside && cp kept inside/program && inside/program'
    diagnosis 'first | .function == "digit_sum" and .line > 0'
}

@test "a program with a damaged ELF file runs, and gets a note" {
    build compute_divides
    truncate -s -1000 compute_divides
    why -- ./compute_divides
    says_of_symbols "compute_divides is damaged"
    diagnosis 'first | .function | startswith("compute_divides+0x")'
}

@test "Node.js functions are named from its perf map" {
    command -v node >/dev/null || skip "needs Node.js"
    why -- node --perf-basic-prof -e 'function churn() { let x = 1;
        for (let i = 0; i < 2e8; i++) x = (Math.imul(x, 31) + i) | 0; return x }
        churn(); require("fs").writeFileSync("pid", "" + process.pid)'
    rm -f "/tmp/perf-$(<pid).map"
    diagnosis 'first | .function | contains("churn")'
}

@test "other commands load neither libdw nor Capstone" {
    LD_DEBUG=files ./mb --version 2>loaded
    grep -q 'libc\.so' loaded
    run -1 grep -E 'libdw|libelf|libcapstone' loaded
}

@test "a wait in io_uring for a timer is no wait for storage" {
    cat >ring.c <<'C'
#include <liburing.h>
int main(void)
{
    struct __kernel_timespec pause = {.tv_nsec = 100000000};
    struct io_uring ring;
    if (io_uring_queue_init(1, &ring, 0) < 0)
        return 1;
    for (int i = 0; i < 4; i++) {
        io_uring_prep_timeout(io_uring_get_sqe(&ring), &pause, 0, 0);
        io_uring_submit_and_wait(&ring, 1);
        io_uring_cq_advance(&ring, 1);
    }
}
C
    cc -g -D_GNU_SOURCE -o ring ring.c -luring
    ./ring || skip "needs io_uring"
    why -- ./ring
    diagnosis 'all(.causes[]; .code != "storage_wait" or .share.value < 25)'
}
