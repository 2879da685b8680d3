#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "profile/code/decode.h"

enum {
    RAX = 0,
    CALLER_SAVED = 0x0f37,
};

/* By DWARF number: the whole register, and its low 32, 16 and 8 bits. */
static const x86_reg general[16][4] = {
    {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL},
    {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL},
    {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL},
    {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL},
    {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
    {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
    {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
    {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
#define NUMBERED(n)                                                                                \
    {                                                                                              \
        X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B                            \
    }
    NUMBERED(8),
    NUMBERED(9),
    NUMBERED(10),
    NUMBERED(11),
    NUMBERED(12),
    NUMBERED(13),
    NUMBERED(14),
    NUMBERED(15),
};

static struct operand register_operand(unsigned name)
{
    if (name == X86_REG_INVALID)
        return (struct operand){OPERAND_NONE};
    for (unsigned number = 0; number < COUNT_OF(general); number++)
        for (unsigned part = 0; part < 4; part++)
            if (general[number][part] == name)
                return operand_register(number, 64 >> part);
    return operand_register(NO_REGISTER, 0);
}

static uint32_t register_bit(unsigned name)
{
    static const x86_reg high_bytes[] = {X86_REG_AH, X86_REG_DH, X86_REG_CH, X86_REG_BH};
    for (unsigned number = 0; number < COUNT_OF(high_bytes); number++)
        if (high_bytes[number] == name)
            return UINT32_C(1) << number;
    struct operand operand = register_operand(name);
    return operand.kind == OPERAND_REGISTER ? UINT32_C(1) << operand.number : 0;
}

static struct operand source_operand(const cs_x86_op *op, struct instruction *out)
{
    if (op->type == X86_OP_REG)
        return register_operand(op->reg);
    if (op->type == X86_OP_MEM)
        return (struct operand){OPERAND_MEMORY, .bits = op->size < 8 ? 8 * op->size : 64};
    out->constant = op->imm;
    return (struct operand){OPERAND_CONSTANT, .bits = 64};
}

static bool starts_with_any(const char *name, const char *const prefixes[])
{
    for (; *prefixes; prefixes++)
        if (text_starts_with(name, *prefixes))
            return true;
    return false;
}
#define NAMED(name, ...) starts_with_any(name, (const char *const[]){__VA_ARGS__, NULL})

/* Capstone 4 marks many stores as loads, so the direction comes from the operand's position. */
static void set_access(const cs_insn *insn, const char *name, unsigned position,
                       struct instruction *out)
{
    const cs_x86_op *op = &insn->detail->x86.operands[position];
    out->base = register_operand(op->mem.base);
    out->index = register_operand(op->mem.index);
    out->index.shift = (int8_t)__builtin_ctz((unsigned)op->mem.scale | 8);
    out->displacement = op->mem.disp;
    out->access_bytes = op->size;
    if (op->mem.base == X86_REG_RIP) {
        out->base = (struct operand){OPERAND_MODULE, .bits = 64};
        out->displacement += (int64_t)(insn->address + insn->size);
    }
    if (op->mem.segment == X86_REG_FS || op->mem.segment == X86_REG_GS)
        out->base.kind = OPERAND_UNKNOWN;
    if (insn->id == X86_INS_LEA || insn->id == X86_INS_NOP)
        return;
    out->prefetches = NAMED(name, "prefetch");
    out->atomic |= insn->id == X86_INS_XCHG;
    bool only_reads = (NAMED(name, "cmp") && !NAMED(name, "cmpxchg")) || insn->id == X86_INS_BT ||
                      NAMED(name, "test", "push", "call", "jmp", "mul", "imul", "div", "idiv",
                            "prefetch", "ldmxcsr", "vldmxcsr") ||
                      (name[0] == 'f' && !NAMED(name, "fst", "fist", "fnst"));
    out->stores = out->atomic || (position == 0 && !only_reads);
    out->loads =
        !out->prefetches && !(out->stores && NAMED(name, "mov", "v", "set", "stos", "pextr", "f"));
}

static enum operation operation_of(unsigned id)
{
    static const struct {
        x86_insn id;
        enum operation operation;
    } operations[] = {
        {X86_INS_MOV, OP_MOVE},
        {X86_INS_MOVABS, OP_MOVE},
        {X86_INS_MOVZX, OP_MOVE},
        {X86_INS_MOVSX, OP_MOVE},
        {X86_INS_MOVSXD, OP_MOVE},
        {X86_INS_LEA, OP_ADDRESS},
        {X86_INS_ADD, OP_ADD},
        {X86_INS_INC, OP_ADD},
        {X86_INS_SUB, OP_SUBTRACT},
        {X86_INS_DEC, OP_SUBTRACT},
        {X86_INS_IMUL, OP_MULTIPLY},
        {X86_INS_AND, OP_AND},
        {X86_INS_OR, OP_OR},
        {X86_INS_XOR, OP_XOR},
        {X86_INS_SHL, OP_SHIFT_LEFT},
        {X86_INS_SAL, OP_SHIFT_LEFT},
        {X86_INS_SHLX, OP_SHIFT_LEFT},
        {X86_INS_SHR, OP_SHIFT_RIGHT},
        {X86_INS_SHRX, OP_SHIFT_RIGHT},
        {X86_INS_SAR, OP_SHIFT_SIGNED},
        {X86_INS_SARX, OP_SHIFT_SIGNED},
        {X86_INS_ROL, OP_ROTATE_LEFT},
        {X86_INS_ROR, OP_ROTATE_RIGHT},
        {X86_INS_RORX, OP_ROTATE_RIGHT},
    };
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (operations[i].id == id)
            return operations[i].operation;
    return OP_OTHER;
}

static void set_operation(const cs_insn *insn, struct instruction *out)
{
    const cs_x86 *x86 = &insn->detail->x86;
    if (insn->id == X86_INS_CDQE) {
        out->operation = OP_MOVE;
        out->result = RAX;
        out->result_bits = 64;
        out->a = (struct operand){OPERAND_REGISTER, RAX, 32, true};
        return;
    }
    enum operation operation = operation_of(insn->id);
    bool by_one = insn->id == X86_INS_INC || insn->id == X86_INS_DEC;
    if (operation == OP_OTHER || x86->op_count < (by_one ? 1 : 2))
        return;
    struct operand target = source_operand(&x86->operands[0], out);
    /* A write to 8 or 16 bits keeps the rest of the register. */
    if (target.kind == OPERAND_REGISTER && target.bits >= 32)
        out->result = target.number;
    else if (target.kind != OPERAND_MEMORY)
        return;
    out->operation = operation;
    out->result_bits = target.bits;
    if (by_one) {
        out->a = target;
        out->b = (struct operand){OPERAND_CONSTANT, .bits = 64};
        out->constant = 1;
    } else if (operation == OP_MOVE) {
        out->a = source_operand(&x86->operands[1], out);
        out->a.is_signed = insn->id == X86_INS_MOVSX || insn->id == X86_INS_MOVSXD;
    } else {
        out->a = source_operand(&x86->operands[x86->op_count - 2], out);
        out->b = source_operand(&x86->operands[x86->op_count - 1], out);
    }
}

static void set_flow(const cs_insn *insn, const char *name, struct instruction *out)
{
    const cs_x86 *x86 = &insn->detail->x86;
    if (NAMED(name, "ret", "ud2", "hlt", "int3"))
        out->flow = FLOW_RETURN;
    else if (NAMED(name, "call"))
        out->flow = FLOW_CALL;
    else if (NAMED(name, "j", "loop"))
        out->flow = NAMED(name, "jmp") ? FLOW_JUMP : FLOW_BRANCH;
    if (out->flow != FLOW_NEXT && x86->op_count && x86->operands[0].type == X86_OP_IMM)
        out->constant = x86->operands[0].imm;
}

static void set_writes(const struct decoder *decoder, const cs_insn *insn, struct instruction *out)
{
    cs_regs read, written;
    uint8_t read_count, written_count;
    if (lib.cs_regs_access(decoder->handle, insn, read, &read_count, written, &written_count))
        written_count = 0;
    for (unsigned i = 0; i < written_count; i++)
        out->writes |= register_bit(written[i]);
    if (insn->id == X86_INS_TEST || insn->id == X86_INS_CMP)
        out->writes = 0;
    if (out->result != NO_REGISTER)
        out->writes |= UINT32_C(1) << out->result;
    if (insn->id == X86_INS_CMPXCHG)
        out->writes |= 1 << RAX;
    if (out->flow == FLOW_CALL || insn->id == X86_INS_SYSCALL)
        out->writes = CALLER_SAVED;
}

static void translate(const struct decoder *decoder, const cs_insn *insn, struct instruction *out)
{
    const cs_x86 *x86 = &insn->detail->x86;
    const char *space = strrchr(insn->mnemonic, ' '), *name = space ? space + 1 : insn->mnemonic;
    out->length = (uint8_t)insn->size;
    out->atomic = NAMED(insn->mnemonic, "lock") || insn->id == X86_INS_MFENCE;
    out->divides = strstr(name, "div") || (strstr(name, "sqrt") && !strstr(name, "rsqrt"));
    out->pauses = insn->id == X86_INS_PAUSE;
    for (unsigned i = 0; i < x86->op_count; i++)
        if (x86->operands[i].type == X86_OP_MEM) {
            set_access(insn, name, i, out);
            break;
        }
    out->repeats = NAMED(insn->mnemonic, "rep") && instruction_accesses(out);
    set_operation(insn, out);
    set_flow(insn, name, out);
    set_writes(decoder, insn, out);
    if (insn->id == X86_INS_PUSH && !out->loads) {
        out->base = operand_register(REGISTER_SP, 64);
        out->displacement = out->base_step = -8;
        out->access_bytes = 8;
        out->stores = true;
    }
}

/* The instruction set numbers registers in another order than DWARF does. */
static unsigned encoded_register(unsigned code)
{
    static const unsigned char first_eight[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return code < 8 ? first_eight[code] : code;
}

static bool is_one_of(unsigned opcode, const char *opcodes)
{
    return opcode && strchr(opcodes, (int)opcode);
}

/* Capstone 4 lacks much of AVX-512, which glibc's string functions use, and scales some of its
 * displacements wrongly. All VEX and EVEX instructions have one layout, which gives their length
 * and their address. */
static bool decode_vector(const unsigned char *code, size_t size, struct instruction *out)
{
    unsigned char bytes[16] = {0};
    memcpy(bytes, code, size < sizeof(bytes) ? size : sizeof(bytes));
    bool evex = bytes[0] == 0x62, two_bytes = bytes[0] == 0xc5;
    if (!evex && !two_bytes && bytes[0] != 0xc4)
        return false;
    unsigned at = evex ? 4 : two_bytes ? 2 : 3, map = two_bytes ? 1 : bytes[1] & 7;
    unsigned extension = ~(unsigned)bytes[1] >> 5 & (two_bytes ? 4 : 7); /* R, X and B */
    unsigned opcode = bytes[at++], mode = bytes[at] >> 6, rm = bytes[at] & 7;
    unsigned reg = (bytes[at++] >> 3 & 7) | (extension & 4) << 1;
    out->access_bytes = evex ? 16 << (bytes[3] >> 5 & 3) : 32;
    if (mode != 3) {
        bool has_sib = rm == 4;
        if (has_sib) {
            unsigned index = (bytes[at] >> 3 & 7) | (extension & 2) << 2;
            if (map == 2 && ((opcode & 0xfc) == 0x90 || (opcode & 0xfc) == 0xa0))
                out->index.kind = OPERAND_UNKNOWN; /* a gather or a scatter */
            else if (index != 4)
                out->index = operand_register(encoded_register(index), 64);
            out->index.shift = (int8_t)(bytes[at] >> 6);
            rm = bytes[at++] & 7;
        }
        bool no_base = mode == 0 && rm == 5;
        if (!no_base)
            out->base = operand_register(encoded_register(rm | (extension & 1) << 3), 64);
        else if (!has_sib)
            out->base = (struct operand){OPERAND_MODULE, .bits = 64};
        if (mode == 1) {
            /* The scale is smaller for a scalar or a broadcast. Such an address is a little off. */
            out->displacement = (int64_t)(int8_t)bytes[at++] * (evex ? out->access_bytes : 1);
        } else if (mode == 2 || no_base) {
            int32_t displacement;
            memcpy(&displacement, bytes + at, sizeof(displacement));
            out->displacement = displacement;
            at += 4;
        }
        bool is_movq_load = opcode == 0x7e && (bytes[two_bytes ? 1 : 2] & 3) == 2;
        out->stores = map == 1 ? is_one_of(opcode, "\x11\x13\x17\x29\x2b\x7e\x7f\x91\xd6\xe7") &&
                                     !is_movq_load
                               : map == 2 && (opcode & 0xfc) == 0xa0;
        out->loads = !out->stores;
    }
    at += map == 3 || (map == 1 && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 ||
                                    (opcode >= 0xc4 && opcode <= 0xc6)));
    out->length = (uint8_t)at;
    if (out->base.kind == OPERAND_MODULE)
        out->displacement += (int64_t)(out->address + at);
    out->divides = map == 1 && (opcode == 0x5e || opcode == 0x51);
    /* Moves and conversions to a general register. */
    if (map == 1 && is_one_of(opcode, "\x2c\x2d\x78\x79\x93\xc5"))
        out->writes = UINT32_C(1) << encoded_register(reg);
    if (mode == 3 && ((map == 1 && opcode == 0x7e) || (map == 3 && (opcode & 0xfc) == 0x14)))
        out->writes = UINT32_C(1) << encoded_register(rm | (extension & 1) << 3);
    return at <= size;
}

bool decode(struct decoder *decoder, const unsigned char *code, size_t size, uint64_t address,
            struct instruction *instruction)
{
    *instruction = (struct instruction){.address = address, .result = NO_REGISTER};
    const unsigned char *next = code;
    size_t left = size;
    if (size && code[0] != 0x62 &&
        lib.cs_disasm_iter(decoder->handle, &next, &left, &address, decoder->scratch)) {
        translate(decoder, decoder->scratch, instruction);
        return true;
    }
    return size && decode_vector(code, size, instruction);
}
