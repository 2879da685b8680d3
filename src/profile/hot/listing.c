#include "profile/hot/listing.h"

#include <stdlib.h>
#include <sys/uio.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/random.h"

/* A short function is decoded whole. Of a long one, only the block with the address is, between two
 * margins. x86 code that is decoded from a wrong byte falls into step within a few instructions. */
enum {
    BLOCK_BYTES = 1024,
    MARGIN_BYTES = 512,
    LISTING_BYTES = BLOCK_BYTES + 2 * MARGIN_BYTES,
    SMALLEST_PAGE = 4096,
};

bool process_read(pid_t pid, uint64_t address, void *buffer, size_t bytes)
{
    struct iovec local = {buffer, bytes}, remote = {(void *)address, bytes};
    return process_vm_readv(pid, &local, 1, &remote, 1, 0) == (ssize_t)bytes;
}

static bool function_extent(struct code_module *module, uint64_t address, struct extent *extent)
{
    if (!module->jit)
        return image_function_extent(&module->image, address, extent);
    const struct jit_function *function = perf_map_find(module->jit, address);
    if (function)
        *extent = function->extent;
    return function != NULL;
}

static void decode_all(struct listing *listing, struct decoder *decoder, const unsigned char *code,
                       size_t size)
{
    for (size_t at = 0; at < size;) {
        struct instruction instruction;
        uint64_t address = listing->extent.start + at;
        if (!decode(decoder, code + at, size - at, address, &instruction))
            instruction = (struct instruction){address, .writes = UINT32_MAX, .length = 1,
                                               .flow = FLOW_RETURN, .result = NO_REGISTER};
        APPEND(listing->items, listing->count, instruction);
        at += instruction.length;
    }
}

const struct listing *listings_get(struct listings *listings, struct symbols *symbols, pid_t pid,
                                   struct code_module *module, uint64_t address)
{
    if (!module->jit && !image_ready(&module->image))
        return NULL;
    uint64_t block = address / BLOCK_BYTES * BLOCK_BYTES,
             page = address / SMALLEST_PAGE * SMALLEST_PAGE;
    struct extent function = {page, page + SMALLEST_PAGE};
    function_extent(module, address, &function);
    struct extent extent = function;
    if (extent.end - extent.start > LISTING_BYTES)
        extent = (struct extent){larger(function.start, excess(block, MARGIN_BYTES)),
                                 smaller(function.end, block + BLOCK_BYTES + MARGIN_BYTES)};

    struct listing *listing =
        &listings->slots[mix64(extent.start + module->number) % COUNT_OF(listings->slots)];
    /* A JIT rewrites its code. */
    if (listing->module == module && listing->extent.start == extent.start &&
        listing->extent.end == extent.end && !module->jit)
        return listing;

    unsigned char copy[LISTING_BYTES];
    size_t size = excess(extent.end, extent.start), available = size;
    const unsigned char *code = !module->jit ? image_bytes(&module->image, extent.start, &available)
                                : process_read(pid, extent.start, copy, size) ? copy
                                                                              : NULL;
    if (!code)
        return NULL;
    free(listing->items);
    listing->items = NULL;
    listing->count = 0;
    listing->module = module;
    listing->extent = extent;
    decode_all(listing, &symbols->decoder, code, smaller(size, available));
    listings->decoded += (uint64_t)listing->count;
    return listing;
}

void listings_free(struct listings *listings)
{
    for (size_t i = 0; i < COUNT_OF(listings->slots); i++)
        free(listings->slots[i].items);
}

int listing_find(const struct listing *listing, uint64_t address)
{
    for (int low = 0, high = listing->count; low < high;) {
        int middle = (low + high) / 2;
        if (listing->items[middle].address == address)
            return middle;
        if (listing->items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

static bool jumps(const struct instruction *instruction)
{
    return (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP) &&
           instruction->constant;
}

int listing_target(const struct listing *listing, int at)
{
    const struct instruction *instruction = &listing->items[at];
    return jumps(instruction) ? listing_find(listing, (uint64_t)instruction->constant) : -1;
}

int listing_predecessors(const struct listing *listing, int at, int *found, int most)
{
    int count = 0;
    for (int i = listing->count - 1; i >= 0 && count < most; i--) {
        const struct instruction *other = &listing->items[i];
        if ((i == at - 1 && other->flow != FLOW_JUMP && other->flow != FLOW_RETURN) ||
            (jumps(other) && (uint64_t)other->constant == listing->items[at].address))
            found[count++] = i;
    }
    return count;
}

struct loop listing_loop(const struct listing *listing, int at)
{
    struct loop loop = {-1, -1};
    if (listing->items[at].repeats)
        return (struct loop){at, at};
    for (int last = at; last < listing->count; last++) {
        int first = listing_target(listing, last);
        if (first >= 0 && first <= at && (loop.first < 0 || last - first < loop.last - loop.first))
            loop = (struct loop){first, last};
    }
    return loop;
}
