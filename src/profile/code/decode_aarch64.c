#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "profile/code/decode.h"

#define CALLER_SAVED UINT32_C(0x4007ffff)

static struct operand register_operand(unsigned name)
{
    if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
        return operand_register(name - ARM64_REG_X0, 64);
    if (name >= ARM64_REG_W0 && name <= ARM64_REG_W30)
        return operand_register(name - ARM64_REG_W0, 32);
    if (name == ARM64_REG_X29 || name == ARM64_REG_X30)
        return operand_register(name == ARM64_REG_X29 ? 29 : 30, 64);
    if (name == ARM64_REG_SP)
        return operand_register(REGISTER_SP, 64);
    if (name == ARM64_REG_INVALID || name == ARM64_REG_XZR || name == ARM64_REG_WZR)
        return (struct operand){OPERAND_NONE};
    return operand_register(NO_REGISTER, 0);
}

static struct operand extended(unsigned name, const cs_arm64_op *op)
{
    struct operand operand = register_operand(name);
    if (op->ext >= ARM64_EXT_UXTB && op->ext <= ARM64_EXT_SXTX) {
        operand.bits = (uint8_t)(8 << (op->ext - ARM64_EXT_UXTB) % 4);
        operand.is_signed = op->ext >= ARM64_EXT_SXTB;
    }
    if (op->shift.type == ARM64_SFT_LSL)
        operand.shift = (int8_t)op->shift.value;
    else if (op->shift.type == ARM64_SFT_LSR)
        operand.shift = (int8_t) - (int)op->shift.value;
    else if (op->shift.type != ARM64_SFT_INVALID)
        operand.kind = OPERAND_UNKNOWN;
    return operand;
}

static struct operand source_operand(const cs_arm64_op *op, struct instruction *out)
{
    if (op->type == ARM64_OP_REG)
        return extended(op->reg, op);
    if (op->type != ARM64_OP_IMM)
        return operand_register(NO_REGISTER, 0);
    out->constant =
        (int64_t)((uint64_t)op->imm << (op->shift.type == ARM64_SFT_LSL ? op->shift.value : 0));
    return (struct operand){OPERAND_CONSTANT, .bits = 64};
}

static void add_write(struct instruction *out, struct operand operand)
{
    if (operand.kind == OPERAND_REGISTER)
        out->writes |= UINT32_C(1) << operand.number;
}

static unsigned access_bytes(const char *name, unsigned first_register)
{
    if (text_ends_with(name, "b"))
        return 1;
    if (text_ends_with(name, "h"))
        return 2;
    struct operand first = register_operand(first_register);
    if (text_ends_with(name, "sw") || first_register == ARM64_REG_WZR ||
        (first.kind == OPERAND_REGISTER && first.bits == 32) ||
        (first_register >= ARM64_REG_S0 && first_register <= ARM64_REG_S31))
        return 4;
    return first.kind != OPERAND_UNKNOWN ||
                   (first_register >= ARM64_REG_D0 && first_register <= ARM64_REG_D31)
               ? 8
               : 16;
}

static void translate_access(const cs_insn *insn, unsigned position, struct instruction *out)
{
    const cs_arm64 *arm = &insn->detail->arm64;
    const cs_arm64_op *op = &arm->operands[position];
    const char *name = insn->mnemonic;
    out->base = register_operand(op->mem.base);
    out->index = extended(op->mem.index, op);
    out->displacement = op->mem.disp;
    out->prefetches = text_starts_with(name, "prf");
    out->stores = text_starts_with(name, "st");
    out->loads = !out->stores && !out->prefetches;
    out->atomic = strstr(name, "xr") || strstr(name, "xp");
    if (out->prefetches)
        return;
    unsigned bytes = access_bytes(name, arm->operands[0].reg);
    out->access_bytes = (uint8_t)(out->atomic ? bytes : bytes * position);
    /* An exclusive store writes its status, and the load before it starts a write. */
    for (unsigned i = 0; i < (out->loads ? position : out->atomic); i++)
        add_write(out, register_operand(arm->operands[i].reg));
    out->stores |= out->atomic;
    if (arm->writeback) {
        add_write(out, out->base);
        bool after = position + 1 < arm->op_count;
        if (!after || op[1].type == ARM64_OP_IMM)
            out->base_step = (int16_t)(after ? op[1].imm : op->mem.disp);
    }
    struct operand first = register_operand(arm->operands[0].reg);
    if (position != 1 || first.kind != OPERAND_REGISTER)
        return;
    out->operation = OP_MOVE;
    out->result_bits = first.bits;
    out->a = first;
    if (out->loads) {
        out->result = first.number;
        out->a =
            (struct operand){OPERAND_MEMORY, 0, (uint8_t)(8 * bytes), strstr(name, "rs") != NULL};
    }
}

static void translate_arithmetic(const cs_insn *insn, struct instruction *out)
{
    static const struct {
        const char *name;
        enum operation operation;
    } operations[] = {
        {"mov", OP_MOVE},        {"movz", OP_MOVE},        {"sxtw", OP_MOVE},
        {"adr", OP_ADDRESS},     {"adrp", OP_ADDRESS},     {"add", OP_ADD},
        {"adds", OP_ADD},        {"sub", OP_SUBTRACT},     {"subs", OP_SUBTRACT},
        {"mul", OP_MULTIPLY},    {"and", OP_AND},          {"ands", OP_AND},
        {"orr", OP_OR},          {"eor", OP_XOR},          {"lsl", OP_SHIFT_LEFT},
        {"lsr", OP_SHIFT_RIGHT}, {"asr", OP_SHIFT_SIGNED}, {"ror", OP_ROTATE_RIGHT},
    };
    const cs_arm64 *arm = &insn->detail->arm64;
    const char *name = insn->mnemonic;
    if (!arm->op_count || arm->operands[0].type != ARM64_OP_REG || strstr(name, "cmp") ||
        strstr(name, "cmn") || !strcmp(name, "tst"))
        return;
    struct operand target = register_operand(arm->operands[0].reg);
    add_write(out, target);
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (!strcmp(name, operations[i].name) && target.kind == OPERAND_REGISTER)
            out->operation = operations[i].operation;
    if (out->operation == OP_OTHER)
        return;
    out->result = target.number;
    out->result_bits = target.bits;
    out->a = source_operand(&arm->operands[1], out);
    out->a.is_signed |= !strcmp(name, "sxtw");
    if (arm->op_count > 2)
        out->b = source_operand(&arm->operands[2], out);
    if (out->operation == OP_ADDRESS) {
        out->base = (struct operand){OPERAND_MODULE, .bits = 64};
        out->displacement = out->constant;
    }
}

static bool translate_flow(const cs_insn *insn, struct instruction *out)
{
    const cs_arm64 *arm = &insn->detail->arm64;
    const char *name = insn->mnemonic;
    if (text_starts_with(name, "ret") || !strcmp(name, "brk"))
        out->flow = FLOW_RETURN;
    else if (!strcmp(name, "bl") || text_starts_with(name, "blr"))
        out->flow = FLOW_CALL;
    else if (!strcmp(name, "b") || !strcmp(name, "br"))
        out->flow = FLOW_JUMP;
    else if (text_starts_with(name, "b.") || text_starts_with(name, "cb") || !strcmp(name, "tbz") ||
             !strcmp(name, "tbnz"))
        out->flow = FLOW_BRANCH;
    else
        return false;
    if (arm->op_count && arm->operands[arm->op_count - 1].type == ARM64_OP_IMM)
        out->constant = arm->operands[arm->op_count - 1].imm;
    if (out->flow == FLOW_CALL)
        out->writes = CALLER_SAVED;
    return true;
}

/* Capstone 4 lacks the atomic instructions of Armv8.1 and all of SVE. */
static bool decode_newer(uint32_t word, struct instruction *out)
{
    unsigned base = word >> 5 & 31, target = word & 31, source = word >> 16 & 31;
    bool swaps = (word & 0x3fa07c00) == 0x08a07c00, updates = (word & 0x3f200c00) == 0x38200000;
    bool scalable = (word & 0x9e000000) == 0x84000000;
    if (!swaps && !updates && !scalable)
        return false;
    out->base = operand_register(base, 64);
    if (scalable) {
        /* Only the contiguous forms have an address in general registers. */
        unsigned form = word >> 13 & 7;
        out->stores = word >> 29 == 7;
        out->loads = !out->stores;
        out->access_bytes = 16;
        if (word >> 29 != 5 && !out->stores)
            out->index.kind = OPERAND_UNKNOWN;
        else if (form == 2)
            out->index = (struct operand){OPERAND_REGISTER, (uint8_t)source, 64, false,
                                          (int8_t)(word >> 23 & 3)};
        else if (form != (out->stores ? 7 : 5))
            out->base.kind = OPERAND_UNKNOWN;
        return true;
    }
    out->loads = true;
    out->stores = out->atomic = swaps || (word & 0xf000) != 0xc000; /* but for ldapr */
    out->access_bytes = (uint8_t)(1 << (word >> 30));
    unsigned written = swaps ? source : target;
    out->writes = written == 31 ? 0 : UINT32_C(1) << written;
    return true;
}

bool decode(struct decoder *decoder, const unsigned char *code, size_t size, uint64_t address,
            struct instruction *instruction)
{
    *instruction = (struct instruction){.address = address, .result = NO_REGISTER, .length = 4};
    uint32_t word;
    if (size < sizeof(word))
        return false;
    memcpy(&word, code, sizeof(word));
    if (decode_newer(word, instruction))
        return true;
    const cs_insn *insn = decoder->scratch;
    if (!lib.cs_disasm_iter(decoder->handle, &code, &size, &address, decoder->scratch)) {
        /* Whatever it is, its destination is in the low five bits. */
        instruction->writes = (UINT32_C(1) << (word & 31)) & ~(UINT32_C(1) << REGISTER_SP);
        return true;
    }
    const char *name = insn->mnemonic;
    instruction->divides = strstr(name, "div") || !strcmp(name, "fsqrt");
    instruction->pauses = !strcmp(name, "yield") || !strcmp(name, "wfe") || !strcmp(name, "isb");
    instruction->atomic = !strcmp(name, "dmb");
    if (translate_flow(insn, instruction))
        return true;
    for (unsigned i = 0; i < insn->detail->arm64.op_count; i++)
        if (insn->detail->arm64.operands[i].type == ARM64_OP_MEM) {
            translate_access(insn, i, instruction);
            return true;
        }
    translate_arithmetic(insn, instruction);
    if (!strcmp(name, "svc"))
        instruction->writes = 1;
    return true;
}
