/* A thread's user registers, by their DWARF numbers. They can hold secrets, so they are never
 * saved. */
#ifndef MB_PROFILE_REGISTERS_H
#define MB_PROFILE_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

/* REGISTERS_PERF_MASK is the value for perf_event_attr.sample_regs_user. */
#if defined(__x86_64__)
#define REGISTERS_PERF_MASK UINT64_C(0xff01ff) /* all but the flags and the segments */
enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_RETURN = 16, /* no real register: the column of the return address */
    REGISTER_COUNT = 17,
    REGISTERS_PERF_COUNT = 17,
};
#elif defined(__aarch64__)
#define REGISTERS_PERF_MASK UINT64_C(0x1ffffffff)
enum {
    REGISTER_FP = 29,
    REGISTER_RETURN = 30,
    REGISTER_SP = 31,
    REGISTER_COUNT = 32,
    REGISTERS_PERF_COUNT = 33,
};
#else
#error "mb runs on x86-64 and aarch64"
#endif

struct registers {
    uint64_t pc;
    uint64_t value[REGISTER_COUNT];
    uint32_t known; /* a bit for each value */
};

/* From the REGISTERS_PERF_COUNT values that follow the ABI word of a sample. */
void registers_from_perf(struct registers *registers, const uint64_t *values);

static inline bool registers_have(const struct registers *registers, unsigned number)
{
    return number < REGISTER_COUNT && (registers->known >> number & 1);
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= UINT32_C(1) << number;
}

/* All that /proc/PID/task/TID/syscall gives. */
static inline struct registers registers_from_sp_and_pc(uint64_t sp, uint64_t pc)
{
    struct registers registers = {.pc = pc};
    registers_set(&registers, REGISTER_SP, sp);
    return registers;
}

#endif
