/* The join's kernels, in OpenCL C 1.2. index_layout.h is compiled in front of this file.
 *
 * Each kernel takes one chunk of a table. A work-group takes a tile of rows at a time, in which
 * neighbouring work-items read neighbouring rows. Work-items meet only at barriers and in atomic
 * operations that never wait for one another. TILE_ROWS comes from the host. */
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

/* A GPU hides a cache miss behind its other work-items. A CPU runs them one after another, so it
 * must ask early; and it keeps more misses in flight with plain loads than with vector gathers. */
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(address) __builtin_prefetch(address, 0, 2)
#define WITHOUT_GATHERS _Pragma("clang loop vectorize(disable)")
#else
#define PREFETCH(address)
#define WITHOUT_GATHERS
#endif

#define FOR_EACH_TILE(first, count)                                                                \
    for (uint first = get_group_id(0) * TILE_ROWS; first < (count);                                \
         first += get_num_groups(0) * TILE_ROWS)
#define FOR_EACH_ITEM(i, count) for (uint i = get_local_id(0); i < (count); i += get_local_size(0))

/* The rows of a tile that passed a test, so that no work-item idles in the costly step after it. */
struct row_list {
    uint count;
    ushort rows[TILE_ROWS];
};

/* Fills the list with each `row` below `tile_rows` for which `test` holds. A work-item notes the
 * outcome of 32 rows in a mask, without a branch, and then lists them with one atomic operation. */
#define LIST_ROWS(list, tile_rows, row, test)                                                      \
    do {                                                                                           \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        if (get_local_id(0) == 0)                                                                  \
            (list)->count = 0;                                                                     \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        uint step = get_local_size(0);                                                             \
        for (uint base = get_local_id(0); base < (tile_rows); base += 32 * step) {                 \
            uint passed = 0, end = min((tile_rows), base + 32 * step);                             \
            WITHOUT_GATHERS                                                                        \
            for (uint row = base, bit = 0; row < end; row += step, bit++)                          \
                passed |= (uint)(test) << bit;                                                     \
            for (uint at = atomic_add(&(list)->count, popcount(passed)); passed != 0; at++) {      \
                (list)->rows[at] = base + popcount((passed & -passed) - 1) * step;                 \
                passed &= passed - 1;                                                              \
            }                                                                                      \
        }                                                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
    } while (0)

static void choose_orders(local struct row_list *chosen, global const int *dates, uint tile_rows,
                          int least, int most)
{
    LIST_ROWS(chosen, tile_rows, row, (dates[row] >= least) & (dates[row] <= most));
}

/* A slot is claimed by swapping its key for 0, so 0 cannot be a key in the table. No order has the
 * key that this turns into 0. */
static ulong stored_key(ulong key)
{
    return key + 1;
}

static ulong home_slot(ulong key, ulong slot_count)
{
    return scale_below(key_hash(key), slot_count) & ~(ulong)(BUCKET_SLOTS - 1);
}

static ulong next_slot(ulong at, ulong slot_count)
{
    return at + 1 == slot_count ? 0 : at + 1;
}

/* The key and the digit are claimed by one swap each. Whoever loses either moves on to the next
 * slot, so nobody waits for a half-written one. */
static void insert(global struct slot *slots, ulong slot_count, ulong key, uint digit)
{
    ulong at = home_slot(key, slot_count);
    for (ulong tries = 0; tries < slot_count; tries++, at = next_slot(at, slot_count)) {
        ulong owner = atom_cmpxchg(&slots[at].key, 0UL, key);
        if (owner != 0 && owner != key)
            continue;
        ulong tag = atom_cmpxchg(&slots[at].tag, 0UL, TAG_ONE_ROW | digit);
        if (tag == 0)
            return;
        if ((tag & TAG_DIGIT_MASK) == digit) {
            atom_add(&slots[at].tag, TAG_ONE_ROW);
            return;
        }
    }
}

/* Pinned: the orders that pass the filter go straight into the hash table and its Bloom filter. */
kernel void build_table(global const ulong *keys, global const int *dates, global const uchar *codes,
                        uint count, int least, int most, constant ushort *digit_of_code,
                        global struct slot *slots, ulong slot_count, uint bloom_shift)
{
    global uint *bloom = (global uint *)(slots + slot_count);
    local struct row_list chosen;
    FOR_EACH_TILE (first, count) {
        choose_orders(&chosen, dates + first, min(count - first, (uint)TILE_ROWS), least, most);
        FOR_EACH_ITEM (i, chosen.count) {
            ulong key = stored_key(keys[first + chosen.rows[i]]);
            PREFETCH(slots + home_slot(key, slot_count));
            PREFETCH(bloom + bloom_word_index(bloom_hash(key), bloom_shift));
        }
        FOR_EACH_ITEM (i, chosen.count) {
            uint row = first + chosen.rows[i];
            ulong key = stored_key(keys[row]);
            uint hash = bloom_hash(key);
            insert(slots, slot_count, key, digit_of_code[codes[row]]);
            atomic_or(&bloom[bloom_word_index(hash, bloom_shift)], bloom_bits(hash));
        }
    }
}

/* Rebuild: the orders that pass the filter are packed together, for the host to fetch. A tile
 * reserves its room with one atomic operation, and writes it in order. */
kernel void pack_rows(global const ulong *keys, global const int *dates, global const uchar *codes,
                      uint count, int least, int most, constant ushort *digit_of_code,
                      global ulong *packed_keys, global ushort *packed_digits,
                      global ulong *packed_count, ulong capacity)
{
    local struct row_list chosen;
    local ulong start;
    FOR_EACH_TILE (first, count) {
        choose_orders(&chosen, dates + first, min(count - first, (uint)TILE_ROWS), least, most);
        if (get_local_id(0) == 0)
            start = atom_add(packed_count, (ulong)chosen.count);
        barrier(CLK_LOCAL_MEM_FENCE);
        FOR_EACH_ITEM (i, chosen.count) {
            if (start + i < capacity) {
                packed_keys[start + i] = stored_key(keys[first + chosen.rows[i]]);
                packed_digits[start + i] = digit_of_code[codes[first + chosen.rows[i]]];
            }
        }
    }
}

static bool may_match(global const uint *bloom, uint bloom_shift, ulong key)
{
    uint hash = bloom_hash(stored_key(key));
    return (bloom_bits(hash) & ~bloom[bloom_word_index(hash, bloom_shift)]) == 0;
}

/* A sum of 128 bits, as the CPU's kernels keep it, and the number of rows in it. */
struct sum {
    ulong low, high, rows;
};

static struct sum sum_of(struct sum a, struct sum b)
{
    struct sum sum = {a.low + b.low, a.high + b.high + (a.low > ~b.low), a.rows + b.rows};
    return sum;
}

/* The same, atomically: the addition that wraps the low half sees that it did, and carries. This is a macro because
 * OpenCL 1.2 has no pointer that can point to both local and global memory. */
#define ADD_SUM(into, part)                                                                        \
    do {                                                                                           \
        ulong high = (part).high + (atom_add(&(into)->low, (part).low) > ~(part).low);             \
        if (high != 0)                                                                             \
            atom_add(&(into)->high, high);                                                         \
        atom_add(&(into)->rows, (part).rows);                                                      \
    } while (0)

/* The line items of a tile first pass the Bloom filter, and the few that remain then search the
 * hash table side by side. Matches are summed in `copies` sets of sums in work-group memory, which
 * keeps work-items from queueing for one address. With so many groups that not one set fits there,
 * `copies` is 0 and they are summed in global memory. */
kernel void probe_table(global const ulong *keys, global const long *prices,
                        global const uchar *codes, uint count, global const struct slot *slots,
                        ulong slot_count, uint bloom_shift, uint unique, uint stride,
                        uint group_count, global struct sum *sums, uint copies,
                        local struct sum *local_sums)
{
    local struct row_list candidates;
    global const uint *bloom = (global const uint *)(slots + slot_count);
    local struct sum *own_sums = local_sums + (copies ? get_local_id(0) % copies * group_count : 0);
    FOR_EACH_ITEM (i, copies * group_count)
        local_sums[i].low = local_sums[i].high = local_sums[i].rows = 0;

    FOR_EACH_TILE (first, count) {
        uint tile_rows = min(count - first, (uint)TILE_ROWS);
        FOR_EACH_ITEM (i, tile_rows)
            PREFETCH(bloom + bloom_word_index(bloom_hash(stored_key(keys[first + i])), bloom_shift));
        LIST_ROWS(&candidates, tile_rows, row, may_match(bloom, bloom_shift, keys[first + row]));
        FOR_EACH_ITEM (i, candidates.count) {
            PREFETCH(slots + home_slot(stored_key(keys[first + candidates.rows[i]]), slot_count));
            PREFETCH(prices + first + candidates.rows[i]);
        }
        FOR_EACH_ITEM (i, candidates.count) {
            uint row = first + candidates.rows[i];
            ulong key = stored_key(keys[row]), at = home_slot(key, slot_count);
            for (ulong tries = 0; tries < slot_count && slots[at].tag != 0;
                 tries++, at = next_slot(at, slot_count)) {
                uint group = (slots[at].tag & TAG_DIGIT_MASK) * stride + codes[row];
                if (slots[at].key != key || group >= group_count)
                    continue;
                long rows = slots[at].tag >> TAG_DIGIT_BITS;
                struct sum part = {(ulong)prices[row] * rows, mul_hi(prices[row], rows), rows};
                if (copies >= get_local_size(0))
                    own_sums[group] = sum_of(own_sums[group], part);
                else if (copies)
                    ADD_SUM(&own_sums[group], part);
                else
                    ADD_SUM(&sums[group], part);
                if (unique)
                    break;
            }
        }
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH_ITEM (group, copies ? group_count : 0) {
        struct sum total = {0, 0, 0};
        for (uint copy = 0; copy < copies; copy++)
            total = sum_of(total, local_sums[copy * group_count + group]);
        if (total.rows != 0)
            ADD_SUM(&sums[group], total);
    }
}

/* For the latency of a launch. */
kernel void nothing(void)
{
}
