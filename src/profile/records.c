#include "profile/records.h"

#include "base/arithmetic.h"

bool sample_read_body(const struct sample_head *sample, struct sample_body *body)
{
    if (sample->header.size == sizeof(*sample))
        return false;
    const uint64_t *at = (const uint64_t *)(sample + 1);
    *body = (struct sample_body){.kernel_frames = at + 1, .kernel_frame_count = *at};
    at += 1 + *at;
    if (body->kernel_frame_count && *body->kernel_frames == (uint64_t)PERF_CONTEXT_KERNEL) {
        body->kernel_frames++;
        body->kernel_frame_count--;
    }
    body->has_registers = *at++ != PERF_SAMPLE_REGS_ABI_NONE;
    if (body->has_registers) {
        registers_from_perf(&body->registers, at);
        at += REGISTERS_PERF_COUNT;
    }
    /* The room for the stack is followed by how much of it the kernel could fill. */
    uint64_t room = *at++;
    body->stack = at;
    body->stack_bytes = room ? smaller(at[room / sizeof(*at)], room) : 0;
    return true;
}
