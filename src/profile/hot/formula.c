#include "profile/hot/formula.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

enum {
    PATH_MAX_STEPS = 64,
    FORMULA_MAX_TERMS = 96,
    SEARCH_MAX_STEPS = 2000,
    FAILED = -1,
};

enum term_kind {
    TERM_CONSTANT,
    TERM_REGISTER,
    TERM_BIAS,
    /* A load comes from the sample's copy of the stack, or else from the process as it is now. */
    TERM_LOAD,          /* of what the loop does not write */
    TERM_LOAD_ELEMENT,  /* of what it writes through a pointer: in an array, any value is typical */
    TERM_LOAD_VARIABLE, /* of a variable that it writes, whose later value is of no use */
    TERM_EXTEND,
    TERM_OPERATION,
};

struct term {
    /* Or a register's number, or whether an extension is signed, or an element's last address. */
    uint64_t constant;
    uint8_t kind, operation, bits, left, right;
};

/* One way through the code. The steps before `sampled` had run when the sample was taken. */
struct path {
    const struct listing *listing;
    struct loop loop;
    const struct instruction *steps[PATH_MAX_STEPS];
    int count, sampled;
    bool partial; /* a sum leaves out a part that is unknown */

    struct term terms[FORMULA_MAX_TERMS];
    int term_count, effort;
    /* What a register is before a step: 0 if not yet known, FAILED, or its term plus one. */
    int8_t known[PATH_MAX_STEPS + 1][REGISTER_COUNT];
};

static int register_before(struct path *path, unsigned number, int step);
static int operation_of(struct path *path, int step);

static int add_term(struct path *path, struct term term)
{
    if (path->term_count == FORMULA_MAX_TERMS)
        return FAILED;
    path->terms[path->term_count] = term;
    return path->term_count++;
}

static int constant(struct path *path, int64_t value)
{
    return add_term(path, (struct term){(uint64_t)value, TERM_CONSTANT});
}

static int combine(struct path *path, enum operation operation, unsigned bits, int left, int right)
{
    if (left == FAILED || right == FAILED)
        return FAILED;
    return add_term(path, (struct term){0, TERM_OPERATION, operation, bits, left, right});
}

static int sum(struct path *path, unsigned bits, int left, int right)
{
    if (path->partial && (left == FAILED || right == FAILED))
        return left == FAILED ? right : left;
    return combine(path, OP_ADD, bits, left, right);
}

static int plus(struct path *path, int term, int64_t offset)
{
    return offset ? combine(path, OP_ADD, 64, term, constant(path, offset)) : term;
}

static int extend(struct path *path, int term, unsigned bits, bool is_signed)
{
    if (term == FAILED || bits == 0 || bits >= 64)
        return term;
    return add_term(path, (struct term){is_signed, TERM_EXTEND, 0, bits, term});
}

/* Drops the terms of an attempt that failed, and gives back its result. */
static int settle(struct path *path, int terms_before, int result)
{
    if (result != FAILED || path->term_count == terms_before)
        return result;
    path->term_count = terms_before;
    for (int step = 0; step <= path->count; step++)
        for (int number = 0; number < REGISTER_COUNT; number++)
            if (path->known[step][number] > terms_before)
                path->known[step][number] = 0;
    return FAILED;
}

static uint32_t bit_of(struct operand operand)
{
    return operand.kind == OPERAND_REGISTER ? UINT32_C(1) << operand.number : 0;
}

static bool written_between(const struct path *path, uint32_t registers, int one, int other)
{
    for (int step = one < other ? one : other; step < (one < other ? other : one); step++)
        if (path->steps[step]->writes & registers)
            return true;
    return false;
}

bool same_place(const struct instruction *a, const struct instruction *b)
{
    return a->displacement == b->displacement && a->base.kind == b->base.kind &&
           bit_of(a->base) == bit_of(b->base) && bit_of(a->index) == bit_of(b->index);
}

static int load_at(struct path *path, int step);

static int operand_at(struct path *path, struct operand operand, int step)
{
    int term = FAILED;
    if (operand.kind == OPERAND_NONE)
        return constant(path, 0);
    if (operand.kind == OPERAND_CONSTANT)
        term = constant(path, path->steps[step]->constant);
    else if (operand.kind == OPERAND_MODULE)
        term = add_term(path, (struct term){.kind = TERM_BIAS});
    else if (operand.kind == OPERAND_REGISTER)
        term = register_before(path, operand.number, step);
    else if (operand.kind == OPERAND_MEMORY)
        term = load_at(path, step);
    term = extend(path, term, operand.bits, operand.is_signed);
    if (!operand.shift || term == FAILED)
        return term;
    return combine(path, operand.shift > 0 ? OP_SHIFT_LEFT : OP_SHIFT_RIGHT, 64, term,
                   constant(path, abs(operand.shift)));
}

static int address_at(struct path *path, int step)
{
    const struct instruction *instruction = path->steps[step];
    int term = operand_at(path, instruction->base, step);
    if (instruction->index.kind != OPERAND_NONE && (term != FAILED || path->partial))
        term = sum(path, 64, term, operand_at(path, instruction->index, step));
    return plus(path, term, instruction->displacement);
}

static bool stores_to_same(const struct path *path, int store, int load)
{
    const struct instruction *loading = path->steps[load];
    return path->steps[store]->stores && same_place(path->steps[store], loading) &&
           !written_between(path, bit_of(loading->base) | bit_of(loading->index), store, load);
}

static enum term_kind kind_of_load(const struct path *path, const struct instruction *load)
{
    struct loop loop =
        path->loop.first < 0 ? (struct loop){0, path->listing->count - 1} : path->loop;
    bool is_variable = load->base.kind == OPERAND_MODULE ||
                       (bit_of(load->base) & (1u << REGISTER_SP | 1u << REGISTER_FP));
    uint32_t changed = 0;
    bool stored = false;
    for (int i = loop.first; i <= loop.last; i++) {
        const struct instruction *other = &path->listing->items[i];
        changed |= other->writes;
        stored |= other->stores && same_place(other, load);
    }
    if (stored && is_variable)
        return TERM_LOAD_VARIABLE;
    /* Unoptimised code reaches everything through one scratch register. */
    return stored && !(changed & bit_of(load->base)) ? TERM_LOAD_ELEMENT : TERM_LOAD;
}

static int load_at(struct path *path, int step)
{
    int store = step - 1, before = path->term_count;
    while (store >= 0 && !stores_to_same(path, store, step))
        store--;
    if (store >= 0) {
        int stored = settle(path, before, operation_of(path, store));
        if (stored != FAILED || store >= path->sampled)
            return stored;
    }
    for (int later = step; later < path->sampled; later++)
        if (stores_to_same(path, later, step))
            return FAILED;
    const struct instruction *load = path->steps[step];
    int address = address_at(path, step);
    if (address == FAILED || !load->access_bytes || load->access_bytes > 8)
        return FAILED;
    return add_term(path,
                    (struct term){0, kind_of_load(path, load), 0, 8 * load->access_bytes, address});
}

/* What a step puts in its result register, or stores. */
static int operation_of(struct path *path, int step)
{
    const struct instruction *instruction = path->steps[step];
    unsigned bits = instruction->result_bits;
    enum operation operation = instruction->operation;
    if (operation == OP_OTHER)
        return FAILED;
    if (operation == OP_ADDRESS)
        return extend(path, address_at(path, step), bits, false);
    if (operation == OP_XOR && bit_of(instruction->a) && !instruction->b.shift &&
        bit_of(instruction->a) == bit_of(instruction->b))
        return constant(path, 0);
    int a = operand_at(path, instruction->a, step);
    if (operation == OP_ADD && path->partial)
        return sum(path, bits, a, operand_at(path, instruction->b, step));
    if (operation == OP_MOVE || a == FAILED)
        return extend(path, a, bits, false);
    return combine(path, operation, bits, a, operand_at(path, instruction->b, step));
}

/* What an instruction adds to a register, if that is all that it does to it and it is a constant.
 */
static int64_t increment_of(const struct instruction *instruction, unsigned number)
{
    uint32_t bit = UINT32_C(1) << number;
    if (instruction->result != number)
        return bit_of(instruction->base) == bit ? instruction->base_step : 0;
    if (instruction->operation == OP_ADDRESS)
        return bit_of(instruction->base) == bit && instruction->index.kind == OPERAND_NONE
                   ? instruction->displacement
                   : 0;
    if (bit_of(instruction->a) != bit || instruction->b.kind != OPERAND_CONSTANT)
        return 0;
    return instruction->operation == OP_ADD        ? instruction->constant
           : instruction->operation == OP_SUBTRACT ? (int64_t)(0 - (uint64_t)instruction->constant)
                                                   : 0;
}

static int by_undoing_the_next_write(struct path *path, unsigned number, int step)
{
    while (!(path->steps[step]->writes >> number & 1))
        step++;
    int64_t increment = increment_of(path->steps[step], number);
    if (!increment)
        return FAILED;
    return plus(path, register_before(path, number, step + 1), (int64_t)(0 - (uint64_t)increment));
}

static int by_redoing_the_last_write(struct path *path, unsigned number, int step)
{
    while (--step >= 0) {
        const struct instruction *instruction = path->steps[step];
        if (!(instruction->writes >> number & 1))
            continue;
        if (instruction->result == number)
            return operation_of(path, step);
        int64_t increment = increment_of(instruction, number);
        return increment ? plus(path, register_before(path, number, step), increment) : FAILED;
    }
    return FAILED;
}

static int from_a_copy_that_survives(struct path *path, unsigned number, int step)
{
    uint32_t bit = UINT32_C(1) << number;
    for (int other = 0; other < path->sampled; other++) {
        const struct instruction *move = path->steps[other];
        if (move->operation == OP_MOVE && move->result != NO_REGISTER && bit_of(move->a) == bit &&
            move->a.bits == 64 && !written_between(path, bit, other, step) &&
            !written_between(path, UINT32_C(1) << move->result, other + 1, path->sampled))
            return add_term(path, (struct term){move->result, TERM_REGISTER});
    }
    return FAILED;
}

static int register_before(struct path *path, unsigned number, int step)
{
    int8_t *known = &path->known[step][number];
    if (*known || ++path->effort > SEARCH_MAX_STEPS)
        return *known > 0 ? *known - 1 : FAILED;
    *known = FAILED; /* which also ends a circle */
    int before = path->term_count, term = FAILED;
    if (!written_between(path, UINT32_C(1) << number, step, path->sampled))
        term = add_term(path, (struct term){number, TERM_REGISTER});
    if (term == FAILED && step < path->sampled)
        term = from_a_copy_that_survives(path, number, step);
    if (term == FAILED && step < path->sampled && before < FORMULA_MAX_TERMS)
        term = settle(path, before, by_undoing_the_next_write(path, number, step));
    if (term == FAILED)
        term = settle(path, before, by_redoing_the_last_write(path, number, step));
    *known = (int8_t)(term == FAILED ? FAILED : term + 1);
    return term;
}

static struct address_formula formula_at(struct path *path, int step)
{
    int address = address_at(path, step);
    if (address == FAILED)
        return (struct address_formula){0};
    struct address_formula formula = {alloc_zeroed((size_t)address + 1, sizeof(struct term)),
                                      address + 1};
    memcpy(formula.terms, path->terms, (size_t)formula.count * sizeof(struct term));
    return formula;
}

/* Goes back from the access. Where several ways meet, each bit of `turns` picks one of the first
 * two; without turns, the path ends there. */
static struct address_formula formula_from_before(const struct listing *listing, int access,
                                                  int sampled, int turn_count, unsigned turns,
                                                  bool partial)
{
    int reversed[PATH_MAX_STEPS - 1] = {access}, count = 1, before[2];
    while (count < (int)COUNT_OF(reversed)) {
        int ways = listing_predecessors(listing, reversed[count - 1], before, 2);
        if (ways == 0 || (ways == 2 && turn_count-- == 0))
            break;
        reversed[count++] = before[ways == 2 && (turns & 1)];
        turns >>= ways == 2;
    }
    struct path path = {listing, listing_loop(listing, access), .partial = partial};
    while (count)
        path.steps[path.count++] = &listing->items[reversed[--count]];
    path.sampled = path.count - (access == sampled);
    return formula_at(&path, path.count - 1);
}

struct address_formula formula_for_this_time(const struct listing *listing, int access, int sampled)
{
    return formula_from_before(listing, access, sampled, 0, 0, false);
}

struct address_formula formula_for_array(const struct listing *listing, int access, int sampled)
{
    return formula_from_before(listing, access, sampled, 0, 0, true);
}

struct address_formula formula_by_guessing(const struct listing *listing, int access, int sampled)
{
    struct address_formula formula = {0};
    for (unsigned turns = 0; turns < 4 && !formula.count; turns++)
        formula = formula_from_before(listing, access, sampled, 2, turns, false);
    return formula;
}

struct address_formula formula_for_next_time(const struct listing *listing, int access, int sampled)
{
    /* A breadth-first search finds the shortest way round. */
    int *came_from = alloc_zeroed(2 * (size_t)listing->count, sizeof(int));
    int *queue = came_from + listing->count, queued = 0;
    memset(came_from, -1, (size_t)listing->count * sizeof(int));
    came_from[sampled] = queue[queued++] = sampled;
    for (int head = 0; head < queued && came_from[access] < 0; head++) {
        int at = queue[head];
        enum flow flow = listing->items[at].flow;
        int next[] = {flow == FLOW_JUMP || flow == FLOW_RETURN ? -1 : at + 1,
                      listing_target(listing, at)};
        for (size_t i = 0; i < COUNT_OF(next); i++)
            if (next[i] >= 0 && next[i] < listing->count && came_from[next[i]] < 0) {
                came_from[next[i]] = at;
                queue[queued++] = next[i];
            }
    }
    struct path path = {listing, listing_loop(listing, access), .count = 1};
    for (int at = access; came_from[at] >= 0 && at != sampled; at = came_from[at])
        path.count++;
    struct address_formula formula = {0};
    if (came_from[access] >= 0 && path.count <= PATH_MAX_STEPS) {
        for (int at = access, step = path.count - 1; step >= 0; at = came_from[at])
            path.steps[step--] = &listing->items[at];
        formula = formula_at(&path, path.count - 1);
    }
    free(came_from);
    return formula;
}

void formula_free(struct address_formula *formula)
{
    free(formula->terms);
    *formula = (struct address_formula){0};
}

int64_t stride_in_loop(const struct listing *listing, struct loop loop, int access)
{
    const struct instruction *instruction = &listing->items[access];
    if (instruction->repeats)
        return instruction->access_bytes;
    const struct operand parts[] = {instruction->base, instruction->index};
    uint64_t stride = 0;
    for (int i = loop.first; i >= 0 && i <= loop.last; i++)
        for (size_t part = 0; part < COUNT_OF(parts); part++) {
            if (!(listing->items[i].writes & bit_of(parts[part])))
                continue;
            int64_t increment = increment_of(&listing->items[i], parts[part].number);
            if (!increment)
                return 0;
            stride += (uint64_t)increment << (parts[part].shift & 63);
        }
    return (int64_t)stride;
}

static uint64_t low_bits(uint64_t value, unsigned bits, bool is_signed)
{
    unsigned unused = (64 - bits) & 63;
    return is_signed ? (uint64_t)((int64_t)(value << unused) >> unused) : value << unused >> unused;
}

static uint64_t operate(enum operation operation, unsigned bits, uint64_t a, uint64_t b)
{
    unsigned by = (unsigned)b & (bits - 1) & 63, rest = (bits - by) & 63;
    a = low_bits(a, bits, operation == OP_SHIFT_SIGNED);
    switch (operation) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_SHIFT_LEFT:
        return a << by;
    case OP_SHIFT_RIGHT:
        return a >> by;
    case OP_SHIFT_SIGNED:
        return (uint64_t)((int64_t)a >> by);
    case OP_ROTATE_LEFT:
        return a << by | a >> rest;
    default:
        return a >> by | a << rest;
    }
}

static bool load(const struct user_sample *sample, struct term *term, uint64_t address,
                 uint64_t *value, bool *read_late)
{
    size_t bytes = term->bits / 8;
    uint64_t offset = address - sample->registers->value[REGISTER_SP];
    *value = 0;
    if (sample->copy_bytes >= bytes && offset <= sample->copy_bytes - bytes) {
        memcpy(value, (const char *)sample->copy + offset, bytes);
        return true;
    }
    if (term->kind == TERM_LOAD_VARIABLE ||
        (term->kind == TERM_LOAD_ELEMENT && term->constant == address))
        return false;
    term->constant = address;
    *read_late = true;
    return process_read(sample->pid, address, value, bytes);
}

bool formula_evaluate(struct address_formula *formula, const struct user_sample *sample,
                      uint64_t bias, uint64_t *address, bool *read_late)
{
    *read_late = false;
    uint64_t values[FORMULA_MAX_TERMS] = {0};
    for (int i = 0; i < formula->count; i++) {
        struct term *term = &formula->terms[i];
        uint64_t left = values[term->left];
        switch (term->kind) {
        case TERM_CONSTANT:
            values[i] = term->constant;
            break;
        case TERM_REGISTER:
            values[i] = sample->registers->value[term->constant];
            break;
        case TERM_BIAS:
            values[i] = bias;
            break;
        case TERM_EXTEND:
            values[i] = low_bits(left, term->bits, term->constant);
            break;
        case TERM_OPERATION:
            values[i] = low_bits(operate(term->operation, term->bits, left, values[term->right]),
                                 term->bits, false);
            break;
        default:
            if (!load(sample, term, left, &values[i], read_late))
                return false;
        }
        *address = values[i];
    }
    return formula->count > 0;
}
