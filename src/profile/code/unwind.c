/* Stacks from a copy of a thread's registers and stack. libdw reads the call frame information once
 * for each instruction; after that, a frame costs one look-up and a few loads. */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "profile/code/locations.h"

/* The registers that a call keeps, and last the return address. */
#if defined(__x86_64__)
static const unsigned char saved_registers[] = {3, 6, 12, 13, 14, 15, REGISTER_RETURN};
static const unsigned char call_lengths[] = {5, 2, 3, 6, 7, 4};
#define CODE_ADDRESS_MASK UINT64_MAX
#else
static const unsigned char saved_registers[] = {19, 20, 21, 22, 23, 24,
                                                25, 26, 27, 28, 29, REGISTER_RETURN};
static const unsigned char call_lengths[] = {4};
/* Pointer authentication signs a return address in its high bits. */
#define CODE_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
#endif

enum {
    NOT_SAVED = INT16_MIN,
    EXPRESSION_DEPTH = 16,
    PROLOGUE_INSTRUCTIONS = 24,
};

struct walk {
    struct symbols *symbols;
    struct space *space;
    const unsigned char *copy;
    uint64_t copy_start;
    size_t copy_bytes;
    struct registers registers;
    bool interrupted; /* the program counter is where a signal came, not a return address */
};

static bool read_stack(const struct walk *walk, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - walk->copy_start;
    if (walk->copy_bytes < sizeof(*value) || offset > walk->copy_bytes - sizeof(*value))
        return false;
    memcpy(value, walk->copy + offset, sizeof(*value));
    return true;
}

static bool read_register(const struct walk *walk, uint64_t number, uint64_t *value)
{
#if defined(__x86_64__)
    if (number == REGISTER_RETURN) {
        *value = walk->registers.pc;
        return true;
    }
#endif
    if (number >= REGISTER_COUNT || !registers_have(&walk->registers, (unsigned)number))
        return false;
    *value = walk->registers.value[number];
    return true;
}

static bool apply_binary(unsigned atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right & 63;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* The operations that compilers, linkers and signal frames use. An expression for a register gives
 * the place where it is saved, unless it says that it gives the value. */
static bool evaluate(const struct walk *walk, const Dwarf_Op *ops, size_t count, uint64_t frame,
                     bool is_place, uint64_t *result)
{
    uint64_t stack[EXPRESSION_DEPTH + 1] = {0}, *top = stack;
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        unsigned atom = op->atom;
        bool done = true;
        if (top == stack + EXPRESSION_DEPTH)
            return false;
        if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
            *++top = atom - DW_OP_lit0;
        } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
            *++top = op->number;
        } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
            done = read_register(walk, atom - DW_OP_breg0, ++top);
            *top += op->number;
        } else if (atom == DW_OP_bregx || atom == DW_OP_regx) {
            done = read_register(walk, op->number, ++top);
            *top += atom == DW_OP_bregx ? op->number2 : 0;
            is_place &= atom == DW_OP_bregx;
        } else if (atom == DW_OP_call_frame_cfa) {
            *++top = frame;
        } else if (atom == DW_OP_plus_uconst) {
            *top += op->number;
        } else if (atom == DW_OP_deref) {
            done = read_stack(walk, *top, top);
        } else if (atom == DW_OP_stack_value) {
            is_place = false;
        } else {
            done = top > stack + 1 && apply_binary(atom, top - 1, *top);
            top -= done;
        }
        if (!done)
            return false;
    }
    *result = *top;
    return top > stack && (!is_place || read_stack(walk, *top, result));
}

static struct unwind_rule simplify(Dwarf_Frame *frame)
{
    struct unwind_rule rule = {UNWIND_OFFSETS}, complex = {UNWIND_EXPRESSIONS};
    bool signal_frame;
    Dwarf_Op *ops, space[3];
    size_t count;
    if (lib.dwarf_frame_info(frame, NULL, NULL, &signal_frame) != REGISTER_RETURN || signal_frame ||
        lib.dwarf_frame_cfa(frame, &ops, &count) != 0 || count != 1 || ops[0].atom != DW_OP_bregx ||
        (int64_t)ops[0].number2 != (int32_t)ops[0].number2)
        return complex;
    rule.frame_register = (unsigned)ops[0].number;
    rule.frame_offset = (int32_t)ops[0].number2;
    for (size_t i = 0; i < COUNT_OF(saved_registers); i++) {
        if (lib.dwarf_frame_register(frame, saved_registers[i], space, &ops, &count) != 0)
            return complex;
        if (!count && ops && saved_registers[i] == REGISTER_RETURN)
            return (struct unwind_rule){UNWIND_OUTERMOST};
        int64_t offset = count == 2 ? (int64_t)ops[1].number : 0;
        if (count > 2 || (count && ops[0].atom != DW_OP_call_frame_cfa) ||
            (count == 2 && ops[1].atom != DW_OP_plus_uconst) || offset != (int16_t)offset)
            return complex;
        rule.saved_at[i] = (int16_t)(count ? offset : NOT_SAVED);
    }
    return rule;
}

static Dwarf_Frame *frame_at(const struct code_location *location)
{
    struct image *image = &location->module->image;
    return image_ready(image) ? image_frame(image, location->address) : NULL;
}

static bool enter_caller(struct walk *walk, struct registers *caller, uint64_t frame)
{
    if (!registers_have(caller, REGISTER_RETURN))
        return false;
    caller->pc = caller->value[REGISTER_RETURN] & CODE_ADDRESS_MASK;
    caller->known &= ~(UINT32_C(1) << REGISTER_RETURN);
    registers_set(caller, REGISTER_SP, frame);
    walk->registers = *caller;
    return true;
}

static bool step_by_expressions(struct walk *walk, const struct code_location *location)
{
    Dwarf_Frame *frame = frame_at(location);
    Dwarf_Op *ops, space[3];
    size_t count;
    uint64_t base, value;
    bool stepped = false;
    if (frame && lib.dwarf_frame_cfa(frame, &ops, &count) == 0 &&
        evaluate(walk, ops, count, 0, false, &base)) {
        int column = lib.dwarf_frame_info(frame, NULL, NULL, &walk->interrupted);
        struct registers caller = {0};
        for (size_t i = 0; i < COUNT_OF(saved_registers); i++) {
            unsigned number = saved_registers[i];
            int described = number == REGISTER_RETURN ? column : (int)number;
            if (lib.dwarf_frame_register(frame, described, space, &ops, &count) == 0 &&
                (count ? evaluate(walk, ops, count, base, true, &value)
                       : registers_have(&walk->registers, number) &&
                             read_register(walk, number, &value)))
                registers_set(&caller, number, value);
        }
        stepped = enter_caller(walk, &caller, base);
    }
    free(frame);
    return stepped;
}

static bool step_by_offsets(struct walk *walk, const struct unwind_rule *rule)
{
    uint64_t frame, value;
    if (!read_register(walk, rule->frame_register, &frame))
        return false;
    frame += (uint64_t)(int64_t)rule->frame_offset;
    struct registers caller = {0};
    for (size_t i = 0; i < COUNT_OF(saved_registers); i++) {
        unsigned number = saved_registers[i];
        uint64_t place = frame + (uint64_t)(int64_t)rule->saved_at[i];
        /* An epilogue has restored what lies below the stack pointer. */
        if (rule->saved_at[i] == NOT_SAVED || place < walk->copy_start) {
            if (registers_have(&walk->registers, number))
                registers_set(&caller, number, walk->registers.value[number]);
        } else if (read_stack(walk, place, &value)) {
            registers_set(&caller, number, value);
        }
    }
    return frame >= walk->registers.value[REGISTER_SP] && enter_caller(walk, &caller, frame);
}

/* JITs give no call frame information, but keep frame pointers. */
static bool step_by_frame_pointer(struct walk *walk)
{
    uint64_t record, outer, return_address;
    if (!read_register(walk, REGISTER_FP, &record) || record % 8 ||
        record < walk->registers.value[REGISTER_SP] || !read_stack(walk, record, &outer) ||
        !read_stack(walk, record + 8, &return_address))
        return false;
    struct registers caller = {0};
    registers_set(&caller, REGISTER_FP, outer);
    registers_set(&caller, REGISTER_RETURN, return_address);
    return enter_caller(walk, &caller, record + 16);
}

/* Does a call end at this address? Its target is 0 if it is indirect. */
static bool follows_call(struct walk *walk, uint64_t address, uint64_t *target)
{
    const struct mapped_code *code = space_find(walk->space, address);
    if (!code || !image_ready(&code->module->image))
        return false;
    for (size_t i = 0; i < COUNT_OF(call_lengths); i++) {
        uint64_t start = address - code->bias - call_lengths[i];
        size_t available;
        const unsigned char *bytes = image_bytes(&code->module->image, start, &available);
        struct instruction call;
        if (bytes && decode(&walk->symbols->decoder, bytes, available, start, &call) &&
            call.flow == FLOW_CALL && call.length == call_lengths[i]) {
            *target = call.constant ? (uint64_t)call.constant + code->bias : 0;
            return true;
        }
    }
    return false;
}

/* How far the prologue lowers the stack pointer after it has set the frame pointer. */
static uint64_t bytes_below_frame_pointer(struct walk *walk, const struct image *image, uint64_t at)
{
    uint64_t bytes = 0;
    struct instruction instruction;
    for (int i = 0; i < PROLOGUE_INSTRUCTIONS; i++, at += instruction.length) {
        size_t available;
        const unsigned char *code = image_bytes(image, at, &available);
        if (!code || !decode(&walk->symbols->decoder, code, available, at, &instruction) ||
            instruction.flow != FLOW_NEXT)
            break;
        bool constant = instruction.b.kind == OPERAND_CONSTANT;
        if (instruction.result == REGISTER_FP && instruction.a.number == REGISTER_SP)
            bytes = constant ? (uint64_t)instruction.constant : 0;
        else if (instruction.result == REGISTER_SP && instruction.operation == OP_SUBTRACT &&
                 constant)
            bytes += (uint64_t)instruction.constant;
        else if (instruction.base_step < 0 && instruction.base.number == REGISTER_SP)
            bytes += (uint64_t)-instruction.base_step;
    }
    return bytes;
}

/* /proc gives no frame pointer for a blocked thread. It points just below the return address, which
 * is where the prologue says unless the frame has grown since. Old return addresses litter a stack,
 * so one found anywhere else must follow a call to this very function. */
static void recover_frame_pointer(struct walk *walk, const struct code_location *location,
                                  uint64_t bias)
{
    struct image *image = &location->module->image;
    struct extent function;
    if (!image_ready(image) || !image_function_extent(image, location->address, &function))
        return;
    uint64_t expected =
        walk->registers.value[REGISTER_SP] + bytes_below_frame_pointer(walk, image, function.start);
    uint64_t word, target;
    for (uint64_t record = expected; read_stack(walk, record + 8, &word); record += 8)
        if (follows_call(walk, word & CODE_ADDRESS_MASK, &target) &&
            (record == expected || target == function.start + bias)) {
            registers_set(&walk->registers, REGISTER_FP, record);
            return;
        }
}

/* Nor does /proc give aarch64's link register, which holds a leaf function's return address. The
 * leaf's caller is lost, but its frame record is near the top of the stack, and leads on. */
static bool step_over_lost_caller(struct walk *walk)
{
    uint64_t top = walk->registers.value[REGISTER_SP], outer, word, target;
    if (top != walk->copy_start || registers_have(&walk->registers, REGISTER_FP))
        return false;
    for (uint64_t record = top; record < top + 512 && read_stack(walk, record, &outer) &&
                                read_stack(walk, record + 8, &word);
         record += 16) {
        if (outer > record && outer - record < MIB &&
            follows_call(walk, word & CODE_ADDRESS_MASK, &target)) {
            struct registers caller = {0};
            registers_set(&caller, REGISTER_FP, outer);
            registers_set(&caller, REGISTER_RETURN, word);
            return enter_caller(walk, &caller, outer);
        }
    }
    return false;
}

static bool step(struct walk *walk, struct code_location *location, uint64_t bias)
{
    struct unwind_rule *rule = &location->rule;
    if (rule->kind == UNWIND_UNREAD) {
        Dwarf_Frame *frame = frame_at(location);
        *rule = frame ? simplify(frame) : (struct unwind_rule){UNWIND_ABSENT};
        free(frame);
    }
    walk->interrupted = false;
    switch (rule->kind) {
    case UNWIND_OFFSETS:
        if (rule->frame_register == REGISTER_FP && !registers_have(&walk->registers, REGISTER_FP))
            recover_frame_pointer(walk, location, bias);
        return step_by_offsets(walk, rule) || step_over_lost_caller(walk);
    case UNWIND_EXPRESSIONS:
        return step_by_expressions(walk, location);
    case UNWIND_ABSENT:
        return step_by_frame_pointer(walk);
    default:
        return false;
    }
}

void symbols_unwind(struct symbols *symbols, pid_t pid, const struct registers *registers,
                    const void *copy, size_t copy_bytes, struct call_stack *stack)
{
    struct walk walk = {symbols,    spaces_get(&symbols->spaces, pid),
                        copy,       registers->value[REGISTER_SP],
                        copy_bytes, *registers,
                        true};
    stack->count = 0;
    stack->complete = false;
    while (stack->count < STACK_MAX_FRAMES) {
        /* A return address may belong to the next line or function. The byte before is the call's.
         */
        uint64_t pc = walk.registers.pc - !walk.interrupted;
        const struct mapped_code *code = space_find(walk.space, pc);
        if (!code) {
            if (!stack->count)
                stack->frames[stack->count++] = symbols_intern(symbols, symbols->spaces.unknown, 0);
            stack->complete = stack->count > 1 && !walk.registers.pc;
            return;
        }
        location_id id = symbols_intern(symbols, code->module, pc - code->bias);
        stack->frames[stack->count++] = id;
        if (!step(&walk, &symbols->locations[id], code->bias)) {
            stack->complete = symbols->locations[id].rule.kind == UNWIND_OUTERMOST;
            return;
        }
    }
}
