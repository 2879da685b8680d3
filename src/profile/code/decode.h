/* Machine instructions, reduced to what following an address needs. decode_x86_64.c and
 * decode_aarch64.c translate from Capstone. */
#ifndef MB_PROFILE_CODE_DECODE_H
#define MB_PROFILE_CODE_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "profile/code/libraries.h"
#include "profile/registers.h"

enum operand_kind {
    OPERAND_NONE, /* counts as 0 */
    OPERAND_REGISTER,
    OPERAND_CONSTANT,
    OPERAND_MEMORY,  /* what the instruction loads */
    OPERAND_MODULE,  /* where the module is loaded: the base of an address relative to the code */
    OPERAND_UNKNOWN, /* a vector or segment register */
};

/* Its value is the low `bits` of its source, extended, and then shifted left (right if negative).
 */
struct operand {
    uint8_t kind, number, bits;
    bool is_signed;
    int8_t shift;
};

enum operation {
    OP_OTHER,
    OP_MOVE,    /* a */
    OP_ADDRESS, /* the address of the memory operand, which is not accessed */
    OP_ADD,     /* a + b, and so on */
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_SHIFT_SIGNED,
    OP_ROTATE_LEFT,
    OP_ROTATE_RIGHT,
};

enum flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* to the target or to the next instruction */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
};

enum {
    NO_REGISTER = 0xff
};

struct instruction {
    uint64_t address;
    int64_t constant;     /* an operand, or a direct branch's target; 0 for an indirect one */
    int64_t displacement; /* the memory operand is at base + index + displacement */
    uint32_t writes;      /* a bit for each general register that it changes */
    int16_t base_step;    /* what it adds to its base register, as a push or a post-index does */
    uint8_t length, flow, operation;
    uint8_t result, result_bits; /* the register that gets the operation's result */
    uint8_t access_bytes;
    struct operand a, b, base, index;
    bool loads : 1, stores : 1, atomic : 1, prefetches : 1, divides : 1, pauses : 1;
    bool repeats : 1; /* a whole loop in one instruction, such as rep movsb */
};

struct decoder {
    csh handle;
    cs_insn *scratch;
};
int decoder_open(struct decoder *decoder, struct error *err);
void decoder_close(struct decoder *decoder);

/* False if the bytes are no instruction. */
bool decode(struct decoder *decoder, const unsigned char *code, size_t size, uint64_t address,
            struct instruction *instruction);

static inline struct operand operand_register(unsigned number, unsigned bits)
{
    if (number == NO_REGISTER)
        return (struct operand){.kind = OPERAND_UNKNOWN};
    return (struct operand){OPERAND_REGISTER, (uint8_t)number, (uint8_t)bits};
}

static inline bool instruction_accesses(const struct instruction *instruction)
{
    return instruction->loads || instruction->stores || instruction->prefetches;
}

#endif
