/* Unwinding and naming, tried on this process and on copies of its file. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "profile/code/locations.h"
#include "profile/code/names.h"
#include "unit.h"

#define OWN_FRAME __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

enum {
    FAKE_PID = 0x7ffffff0,
    FAKE_BASE = 0x10000000
};

static struct {
    struct registers registers;
    unsigned char stack[32768];
    size_t bytes;
} snapshot;
static unsigned inlined_line, calling_line;

static void take_snapshot(int signal, siginfo_t *info, void *context)
{
    const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    const greg_t *r = machine->gregs;
    const uint64_t values[REGISTERS_PERF_COUNT] = {
        r[REG_RAX], r[REG_RBX], r[REG_RCX], r[REG_RDX], r[REG_RSI], r[REG_RDI],
        r[REG_RBP], r[REG_RSP], r[REG_RIP], r[REG_R8],  r[REG_R9],  r[REG_R10],
        r[REG_R11], r[REG_R12], r[REG_R13], r[REG_R14], r[REG_R15]};
#else
    uint64_t values[REGISTERS_PERF_COUNT] = {[31] = machine->sp, machine->pc};
    memcpy(values, machine->regs, sizeof(machine->regs));
#endif
    registers_from_perf(&snapshot.registers, values);
    /* Through the kernel, which stops at the stack's end and which no sanitiser watches. */
    int memory = open("/proc/self/mem", O_RDONLY);
    snapshot.bytes = (size_t)pread(memory, snapshot.stack, sizeof(snapshot.stack),
                                   (off_t)snapshot.registers.value[REGISTER_SP]);
    close(memory);
}

static inline __attribute__((always_inline)) void inlined_helper(void)
{
    inlined_line = __LINE__, raise(SIGUSR1);
    NO_TAIL_CALL();
}

static OWN_FRAME void inner(void)
{
    calling_line = __LINE__, inlined_helper();
}

/* alloca makes the compiler describe this frame by the frame pointer. */
static OWN_FRAME void outer(void)
{
    static volatile size_t bytes = 200;
    char *room = __builtin_alloca(bytes);
    memset(room, 0, bytes);
    inner();
    __asm__ volatile("" ::"r"(room) : "memory");
}

static OWN_FRAME void handler_that_calls_inner(int signal)
{
    inner();
    NO_TAIL_CALL();
}

static int open_symbols(void **state)
{
    struct error err;
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = take_snapshot, .sa_flags = SA_SIGINFO},
              NULL);
    *state = symbols_open(&err);
    if (*state)
        symbols_attach(*state, getpid());
    return *state ? 0 : -1;
}

static int close_symbols(void **state)
{
    symbols_close(*state);
    return 0;
}

static struct call_stack unwind_snapshot(struct symbols *symbols, pid_t pid)
{
    struct call_stack stack;
    symbols_unwind(symbols, pid, &snapshot.registers, snapshot.stack, snapshot.bytes, &stack);
    return stack;
}

/* The program's own functions, the innermost first, each followed by a space. */
static const char *own_functions(struct symbols *symbols, const struct call_stack *stack)
{
    static char names[8192];
    FILE *out = fmemopen(names, sizeof(names), "w");
    for (size_t i = 0; i < stack->count; i++) {
        const struct location *location = symbols_locate(symbols, stack->frames[i]);
        for (size_t j = 0; j < location->frame_count; j++)
            if (location->frames[j].own)
                fprintf(out, "%s ", location->frames[j].function);
    }
    fputc('\0', out);
    fclose(out);
    return names;
}

static const struct source_frame *frame_at(struct symbols *symbols, pid_t pid, uint64_t pc)
{
    struct registers registers = registers_from_sp_and_pc(0, pc);
    struct call_stack stack;
    symbols_unwind(symbols, pid, &registers, NULL, 0, &stack);
    const struct location *location = symbols_locate(symbols, stack.frames[0]);
    return &location->frames[location->frame_count - 1];
}

static bool has_note(struct symbols *symbols, const char *words)
{
    size_t count;
    const char *const *notes = symbols_notes(symbols, &count);
    while (count && !strstr(notes[count - 1], words))
        count--;
    return count > 0;
}

static void stack_goes_through_libc_with_inlined_functions_and_lines(void **state)
{
    outer();
    struct call_stack stack = unwind_snapshot(*state, getpid());
    assert_true(stack.complete);
    assert_true(text_starts_with(own_functions(*state, &stack),
                                 "inlined_helper inner outer stack_goes_through_libc"));
    assert_true(symbols_follows_system_call(*state, stack.frames[0]));
    const struct source_frame *own = symbols_own_frame(*state, stack.frames, stack.count, NULL);
    assert_true(text_ends_with(own->file, "symbols.c"));
    assert_int_equal(own[0].line, inlined_line);
    assert_int_equal(own[1].line, calling_line);
}

static void stack_goes_through_a_signal_handler(void **state)
{
    if (getenv("MB_EMULATED"))
        skip(); /* qemu's signal trampoline is in no file. */
    signal(SIGUSR2, handler_that_calls_inner);
    raise(SIGUSR2);
    struct call_stack stack = unwind_snapshot(*state, getpid());
    assert_non_null(strstr(own_functions(*state, &stack),
                           "handler_that_calls_inner stack_goes_through_a_signal_handler"));
}

static void stack_needs_only_the_stack_pointer_and_program_counter(void **state)
{
    outer();
    snapshot.registers =
        registers_from_sp_and_pc(snapshot.registers.value[REGISTER_SP], snapshot.registers.pc);
    struct call_stack stack = unwind_snapshot(*state, getpid());
    assert_non_null(strstr(own_functions(*state, &stack), "inner outer stack_needs_only"));
}

static void cut_off_stack_is_not_complete(void **state)
{
    outer();
    snapshot.bytes = 16;
    assert_false(unwind_snapshot(*state, getpid()).complete);
}

static void mappings_follow_fork_and_exec(void **state)
{
    symbols_fork(*state, getpid(), FAKE_PID);
    assert_string_equal(frame_at(*state, FAKE_PID, (uintptr_t)outer)->function, "outer");
    symbols_exec(*state, FAKE_PID);
    assert_string_equal(frame_at(*state, FAKE_PID, (uintptr_t)outer)->function, "[unknown]");
    assert_string_equal(frame_at(*state, getpid(), (uintptr_t)outer)->function, "outer");
}

static void new_mapping_replaces_only_its_own_addresses(void **state)
{
    uintptr_t address = (uintptr_t)outer;
    symbols_fork(*state, getpid(), FAKE_PID);
    symbols_map(*state, FAKE_PID, &(struct code_mapping){address, 1, .path = "//anon"});
    assert_string_equal(frame_at(*state, FAKE_PID, address)->function, "[jit]");
    assert_string_equal(frame_at(*state, FAKE_PID, address + 4)->function, "outer");
    assert_true(has_note(*state, "--perf-basic-prof"));
}

static void perf_map_names_generated_code_and_its_last_entry_wins(void **state)
{
    char path[64];
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fputs("10000000 100 old\nnonsense\n0x10000000 0x80 JS:*hot <b>\xff a.js:1\r\n10001000 10 la",
          map);
    fflush(map);
    symbols_map(*state, getpid(), &(struct code_mapping){FAKE_BASE, 8192, .path = "//anon"});
    const char *first = frame_at(*state, getpid(), FAKE_BASE + 0x10)->function;
    unlink(path);
    assert_string_equal(first, "JS:*hot <b>\xef\xbf\xbd a.js:1");
    assert_string_equal(frame_at(*state, getpid(), FAKE_BASE + 0x90)->function, "old");
    fputs("te\n", map);
    fclose(map);
    assert_string_equal(frame_at(*state, getpid(), FAKE_BASE + 0x1000)->function, "late");
}

struct copy {
    char path[64], *bytes;
    size_t size;
    int fd;
    struct mapped_code code;
};

static struct copy copy_of_this_program(struct symbols *symbols)
{
    struct copy copy = {.path = "/tmp/mb-symbols-XXXXXX"};
    struct error err;
    copy.code = *space_find(spaces_get(&symbols->spaces, getpid()), (uintptr_t)outer);
    assert_int_equal(
        file_read(copy.code.module->image.path, 1 << 30, &copy.bytes, &copy.size, &err), 0);
    copy.fd = mkstemp(copy.path);
    assert_int_equal(write(copy.fd, copy.bytes, copy.size), copy.size);
    return copy;
}

static void map_copy(struct symbols *symbols, const struct copy *copy, uint64_t inode)
{
    struct extent at = copy->code.extent;
    symbols_fork(symbols, getpid(), FAKE_PID);
    symbols_map(
        symbols, FAKE_PID,
        &(struct code_mapping){at.start, at.end - at.start, copy->code.offset, inode, copy->path});
}

static void remove_copy(struct copy *copy)
{
    unlink(copy->path);
    close(copy->fd);
    free(copy->bytes);
}

static void removed_file_keeps_its_names(void **state)
{
    struct copy copy = copy_of_this_program(*state);
    map_copy(*state, &copy, 0);
    remove_copy(&copy);
    assert_string_equal(frame_at(*state, FAKE_PID, (uintptr_t)outer)->function, "outer");
}

static void another_file_at_the_same_path_gives_no_names(void **state)
{
    struct copy copy = copy_of_this_program(*state);
    struct stat status;
    fstat(copy.fd, &status);
    map_copy(*state, &copy, status.st_ino + 1);
    remove_copy(&copy);
    assert_false(frame_at(*state, FAKE_PID, (uintptr_t)outer)->named);
    assert_true(has_note(*state, "removed or replaced"));
}

static void file_that_shrinks_while_in_use_gives_a_note(void **state)
{
    struct copy copy = copy_of_this_program(*state);
    map_copy(*state, &copy, 0);
    assert_true(frame_at(*state, FAKE_PID, (uintptr_t)outer)->named);
    assert_int_equal(ftruncate(copy.fd, 0), 0);
    remove_copy(&copy);
    assert_false(frame_at(*state, FAKE_PID, (uintptr_t)inner)->named);
    assert_true(has_note(*state, "overwritten"));
}

static void truncated_file_is_called_damaged(void **state)
{
    struct copy copy = copy_of_this_program(*state);
    assert_int_equal(ftruncate(copy.fd, (off_t)copy.size / 2), 0);
    map_copy(*state, &copy, 0);
    remove_copy(&copy);
    assert_false(frame_at(*state, FAKE_PID, (uintptr_t)outer)->named);
    assert_true(has_note(*state, "is damaged"));
}

static void randomly_damaged_files_still_give_a_stack(void **state)
{
    outer();
    struct rng rng = rng_seeded(1, 0);
    for (int round = 0; round < 40; round++) {
        struct copy copy = copy_of_this_program(*state);
        /* Anywhere, or in the headers at either end. */
        size_t span = round % 3 ? 2500 : copy.size, start = round % 3 == 1 ? copy.size - span : 0;
        for (size_t i = 0; i < span / 100; i++)
            copy.bytes[start + rng_below(&rng, span)] = (char)rng_next(&rng);
        assert_int_equal(pwrite(copy.fd, copy.bytes, copy.size, 0), copy.size);
        map_copy(*state, &copy, 0);
        remove_copy(&copy);
        struct call_stack stack = unwind_snapshot(*state, FAKE_PID);
        assert_true(stack.count >= 2);
        own_functions(*state, &stack);
    }
}

static void symbols_are_demangled_without_parameters_or_suffixes(void **state)
{
    static const char *const cases[][2] = {
        {"_ZN5Table6upsertEPKcm.isra.0", "Table::upsert"},
        {"_Z3sumIdET_PKS0_m", "sum<double>"},
        {"_ZN6report5table6upsert17h0123456789abcdefE", "report::table::upsert"},
        {"_RNvNtCs1234_6report5table6upsert", "report::table::upsert"},
        {"upsert.constprop.0.cold", "upsert"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"main.coldStart", "main.coldStart"},
        {"_Znonsense", "_Znonsense"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        char *name = name_readable(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

static void runtimes_are_told_from_the_program(void **state)
{
    assert_true(name_is_runtime_library("/lib/x86_64-linux-gnu/libc.so.6"));
    assert_false(name_is_runtime_library("/usr/lib/libcrypto.so.3"));
    assert_true(name_is_runtime_function("lock", "/usr/include/c++/12/bits/std_mutex.h", false));
    assert_true(name_is_runtime_function("<std::fs::File as std::io::Read>::read", NULL, false));
    assert_false(name_is_runtime_function("<app::Log as std::io::Read>::read", "src/a.rs", false));
    assert_true(name_is_runtime_function("fsync", NULL, true));
    assert_false(name_is_runtime_function("fsync", "wal.c", true));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_symbols, close_symbols)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(stack_goes_through_libc_with_inlined_functions_and_lines),
        TEST(stack_goes_through_a_signal_handler),
        TEST(stack_needs_only_the_stack_pointer_and_program_counter),
        TEST(cut_off_stack_is_not_complete),
        TEST(mappings_follow_fork_and_exec),
        TEST(new_mapping_replaces_only_its_own_addresses),
        TEST(perf_map_names_generated_code_and_its_last_entry_wins),
        TEST(removed_file_keeps_its_names),
        TEST(another_file_at_the_same_path_gives_no_names),
        TEST(file_that_shrinks_while_in_use_gives_a_note),
        TEST(truncated_file_is_called_damaged),
        TEST(randomly_damaged_files_still_give_a_stack),
        cmocka_unit_test(symbols_are_demangled_without_parameters_or_suffixes),
        cmocka_unit_test(runtimes_are_told_from_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
