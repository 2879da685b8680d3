#include "profile/hot_code.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/clock.h"
#include "profile/hot/sites.h"

enum {
    ADDRESSES_PER_ACCESS = 2048,
    ADDRESSES_IN_ALL = 1 << 19,
    ADDRESSES_AT_LEAST = 16,
    /* Decoding must keep up with the samples of a program that is never twice in one place. */
    DECODED_AT_ONCE = 100000,
    DECODED_A_SAMPLE = 100,
    STACK_FRAME_BYTES = 16384,
    RED_ZONE_BYTES = 128,
    SEQUENTIAL_STRIDE = 1024,
    LOWEST_ADDRESS = 65536,
    PAGE_BYTES = 4096,
    ALLOCATOR_HEADER_BYTES = 64,
    SHORT_LOOP = 32, /* instructions */
};

/* Arm lets a pointer carry a tag in its top byte. */
#define ADDRESS_MASK ((UINT64_C(1) << 56) - 1)

struct hot_code *hot_code_new(struct symbols *symbols, uint64_t period_ns)
{
    struct hot_code *hot = alloc_zeroed(1, sizeof(*hot));
    hot->symbols = symbols;
    hot->period_ns = period_ns;
    hot->recent_lines = recent_lines_new(period_ns);
    return hot;
}

void hot_code_free(struct hot_code *hot)
{
    if (!hot)
        return;
    for (size_t i = 0; i < hot->site_count; i++)
        for (size_t view = 0; view < VIEW_COUNT; view++)
            for (size_t way = 0; way < FORMULA_COUNT; way++)
                formula_free(&hot->sites[i].views[view].formulas[way]);
    for (size_t i = 0; i < hot->access_count; i++)
        free(hot->accesses[i].addresses);
    free(hot->sites);
    free(hot->accesses);
    free(hot->loops);
    id_map_free(&hot->site_index);
    id_map_free(&hot->access_index);
    id_map_free(&hot->loop_index);
    listings_free(&hot->listings);
    data_maps_free(&hot->data_maps);
    free(hot->recent_lines);
    free(hot);
}

static location_id location_of(struct hot_code *hot, const struct listing *listing, int at)
{
    return symbols_intern(hot->symbols, (struct code_module *)listing->module,
                          listing->items[at].address);
}

static uint32_t loop_for(struct hot_code *hot, const struct site *site,
                         const struct listing *listing, struct loop loop)
{
    if (loop.first < 0)
        return ID_NONE;
    uint32_t *position =
        id_map_at(&hot->loop_index, location_of(hot, listing, loop.first), site->caller);
    if (*position == ID_NONE) {
        *position = (uint32_t)hot->loop_count;
        APPEND(hot->loops, hot->loop_count,
               (struct hot_loop){.is_short = loop.last - loop.first < SHORT_LOOP});
    }
    return *position;
}

static bool is_stored_back(const struct listing *listing, int at)
{
    const struct instruction *load = &listing->items[at];
    for (int i = at + 1; i < listing->count && i <= at + 8; i++)
        if (listing->items[i].stores && same_place(load, &listing->items[i]))
            return load->base.kind != OPERAND_REGISTER || !(load->writes >> load->base.number & 1);
    return false;
}

static uint32_t access_for(struct hot_code *hot, const struct site *site,
                           const struct listing *listing, int at)
{
    location_id location = location_of(hot, listing, at);
    uint32_t *position = id_map_at(&hot->access_index, location, site->caller);
    if (*position != ID_NONE)
        return *position;
    const struct instruction *instruction = &listing->items[at];
    struct loop loop = listing_loop(listing, at);
    struct access access = {
        .location = location,
        .loop = loop_for(hot, site, listing, loop),
        .stream = hot->access_count,
        .stride = stride_in_loop(listing, loop, at),
        .bytes = instruction->access_bytes ? instruction->access_bytes : 1,
        .writes = instruction->stores || is_stored_back(listing, at),
        .only_stores = instruction->stores && !instruction->loads,
        .atomic = instruction->atomic,
        .repeats = instruction->repeats,
        .copies = instruction->repeats && (instruction->writes & 0x30) == 0x30, /* rsi and rdi */
    };
    if (access.stride < -SEQUENTIAL_STRIDE || access.stride > SEQUENTIAL_STRIDE)
        access.stride = 0;
    if (access.stride)
        access.stream =
            mix64(mix64(access.loop) + (uint64_t)(instruction->displacement >> 16) * 4096 +
                  instruction->base.number * 64u + instruction->index.number);
    *position = (uint32_t)hot->access_count;
    APPEND(hot->accesses, hot->access_count, access);
    return *position;
}

static void set_view(struct hot_code *hot, struct site *site, int which,
                     const struct listing *listing, int at, int sampled)
{
    if (at < 0 || !instruction_accesses(&listing->items[at]))
        return;
    struct view *view = &site->views[which];
    view->access = access_for(hot, site, listing, at);
    if (which != VIEW_STORE)
        view->formulas[FORMULA_THIS_TIME] = formula_for_this_time(listing, at, sampled);
    if (which != VIEW_AT)
        view->formulas[FORMULA_NEXT_TIME] = formula_for_next_time(listing, at, sampled);
    if (which == VIEW_STORE || view->formulas[FORMULA_THIS_TIME].count)
        return;
    view->formulas[FORMULA_GUESS] = formula_by_guessing(listing, at, sampled);
    view->formulas[FORMULA_ARRAY] = formula_for_array(listing, at, sampled);
}

/* x86 retires a comparison and the branch after it as one. */
static int unfused(const struct listing *listing, int at)
{
    const struct instruction *before = at > 0 ? &listing->items[at - 1] : NULL;
    bool fused = listing->items[at].flow == FLOW_BRANCH && before && before->loads &&
                 before->flow == FLOW_NEXT && before->operation == OP_OTHER && !before->stores &&
                 !before->writes;
    return at - fused;
}

/* Of the instructions that can run last, one that uses memory is the likeliest to have stalled. */
static int last_to_run(const struct listing *listing, int sampled, bool *uncertain)
{
    int found[8], count = listing_predecessors(listing, sampled, found, COUNT_OF(found));
    int chosen = -1;
    for (int i = 0; i < count; i++) {
        int at = unfused(listing, found[i]);
        /* After a call, the last to run was the other function's return. */
        if (listing->items[at].flow == FLOW_CALL)
            continue;
        if (instruction_accesses(&listing->items[at])) {
            *uncertain = found[0] >= sampled && found[i] < sampled;
            return at;
        }
        if (chosen < 0)
            chosen = at;
    }
    return chosen;
}

static bool is_local_or_global(const struct instruction *instruction)
{
    struct operand base = instruction->base;
    return instruction->index.kind == OPERAND_NONE &&
           (base.kind != OPERAND_REGISTER || base.number == REGISTER_SP ||
            base.number == REGISTER_FP);
}

/* The first store through a pointer, from the sampled instruction on round its loop. */
static int store_in_loop(const struct listing *listing, struct loop loop, int sampled)
{
    for (int i = 0, length = loop.last - loop.first + 1; loop.first >= 0 && i < length; i++) {
        int at = loop.first + (sampled - loop.first + i) % length;
        if (listing->items[at].stores && !is_local_or_global(&listing->items[at]))
            return at;
    }
    return -1;
}

static enum reason core_reason(const struct instruction *instruction)
{
    return instruction->divides  ? REASON_DIVIDES
           : instruction->atomic ? REASON_ATOMIC
           : instruction->pauses ? REASON_SPINS
                                 : REASON_NO_ACCESS;
}

/* A call through memory, as in table[i](x), stalls like any load, but its sample lands in the
 * function that it calls. The registers are still those of the call, unless a tail call came
 * between. */
static void view_call(struct hot_code *hot, struct site *site, pid_t pid)
{
    struct code_location place = hot->symbols->locations[site->caller];
    const struct listing *listing =
        listings_get(&hot->listings, hot->symbols, pid, place.module, place.address);
    /* A caller's location is the last byte of its call. */
    int call = listing ? listing_find(listing, place.address + 1) - 1 : -1;
    if (call < 0 || !listing->items[call].loads || is_local_or_global(&listing->items[call]))
        return;
    struct view *view = &site->views[VIEW_BEFORE];
    view->access = access_for(hot, site, listing, call);
    view->formulas[FORMULA_THIS_TIME] = formula_for_this_time(listing, call, call);
    site->before = location_of(hot, listing, call);
    site->uncertain = true;
}

static void decode_site(struct hot_code *hot, struct site *site, pid_t pid)
{
    struct code_location place = hot->symbols->locations[site->location];
    const struct listing *listing =
        listings_get(&hot->listings, hot->symbols, pid, place.module, place.address);
    int sampled = listing ? listing_find(listing, place.address) : -1;
    if (sampled < 0)
        return;
    site->decoded = true;
    site->repeats = listing->items[sampled].repeats;
    struct loop loop = listing_loop(listing, sampled);
    int before = site->repeats ? sampled : last_to_run(listing, sampled, &site->uncertain);
    site->core_reasons[VIEW_AT] = core_reason(&listing->items[sampled]);
    site->core_reasons[VIEW_BEFORE] = REASON_NO_ACCESS;
    if (before >= 0) {
        site->before = location_of(hot, listing, before);
        site->core_reasons[VIEW_BEFORE] = core_reason(&listing->items[before]);
    }
    site->loop = loop_for(hot, site, listing, loop);
    int store = store_in_loop(listing, loop, sampled);
    set_view(hot, site, VIEW_BEFORE, listing, site->repeats ? -1 : before, sampled);
    set_view(hot, site, VIEW_AT, listing, sampled, sampled);
    set_view(hot, site, VIEW_STORE, listing, store == before || store == sampled ? -1 : store,
             sampled);
    if (site->is_entry && before < 0)
        view_call(hot, site, pid);
}

static bool starts_own_function(const struct hot_code *hot, location_id location)
{
    struct code_location place = hot->symbols->locations[location];
    struct extent function;
    return !place.module->runtime && !place.module->jit && image_ready(&place.module->image) &&
           image_function_extent(&place.module->image, place.address, &function) &&
           function.start == place.address;
}

/* memcpy is as many different loops as it has callers. */
static location_id caller_outside_runtime(const struct hot_code *hot,
                                          const struct call_stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (!hot->symbols->locations[stack->frames[i]].module->runtime)
            return stack->frames[i];
    return stack->frames[0];
}

static site_id site_for(struct hot_code *hot, const struct call_stack *stack)
{
    location_id location = stack->frames[0], caller = caller_outside_runtime(hot, stack);
    bool is_entry = stack->count > 1 && starts_own_function(hot, location);
    caller = is_entry ? stack->frames[1] : caller == location ? ID_NONE : caller;
    uint32_t *position = id_map_at(&hot->site_index, location, caller);
    if (*position == ID_NONE) {
        *position = (uint32_t)hot->site_count;
        APPEND(hot->sites, hot->site_count,
               (struct site){location, location, caller, ID_NONE, .is_entry = is_entry,
                             .views = {{ID_NONE}, {ID_NONE}, {ID_NONE}}});
    }
    return *position;
}

static struct trail *trail_for(struct trail *trails, size_t count, uint64_t key)
{
    struct trail *trail = &trails[mix64(key) % count];
    if (trail->key != key)
        *trail = (struct trail){key};
    return trail;
}

/* A reservoir: every address sample so far is equally likely to be among those kept. */
static void keep_address_sample(struct hot_code *hot, struct access *access,
                                struct address_sample address_sample)
{
    size_t room = hot->address_count < ADDRESSES_IN_ALL ? ADDRESSES_PER_ACCESS : ADDRESSES_AT_LEAST;
    if (access->address_count < room) {
        APPEND(access->addresses, access->address_count, address_sample);
        hot->address_count++;
        return;
    }
    uint64_t place = rng_below(&hot->rng, access->seen - access->on_stack);
    if (place < access->address_count)
        access->addresses[place] = address_sample;
}

static bool is_power_of_two(uint64_t count)
{
    return !(count & (count - 1));
}

/* /proc is read at ever longer intervals, and more often only while it has given nothing. */
static bool is_time_to_look(const struct access *access, uint64_t count)
{
    return count >= 8 && (is_power_of_two(count) || (!access->mapping && count % 8 == 0));
}

/* Returns the variable or else the mapping that holds the address, or an empty extent. */
static struct extent name_memory(struct hot_code *hot, struct access *access, struct space *space,
                                 uint64_t address)
{
    struct variable variable = {0};
    bool is_static = static_data_at(hot->symbols, space, address, &variable);
    const struct data_region *region = data_maps_find(&hot->data_maps, space, address);
    if (!region || access->seen + access->lost >= 128) {
        data_maps_refresh(&hot->data_maps, hot->symbols, space);
        region = data_maps_find(&hot->data_maps, space, address);
    }
    if (!is_static && !region)
        return (struct extent){0};
    if (access->variable != variable.name)
        access->other_variable = access->variable;
    access->variable = variable.name;
    access->mapping = is_static ? "static data" : region->name;
    access->in_shared_memory |= region && region->shared;
    access->page_bytes = region ? region->page_bytes : 0;
    return variable.name || !region ? variable.extent : region->extent;
}

/* A large allocation is mapped for itself, so it starts just after the start of a page. */
static void note_array(struct hot_code *hot, struct access *access, struct space *space,
                       uint64_t start)
{
    if (!is_time_to_look(access, ++access->lost))
        return;
    struct extent holder = name_memory(hot, access, space, start);
    if (!holder.end)
        return;
    access->array_bytes = holder.end - start;
    access->array_is_alone = start == holder.start || start % PAGE_BYTES <= ALLOCATOR_HEADER_BYTES;
}

static void note_touch(struct hot_code *hot, struct access *access,
                       const struct user_sample *sample, const struct space *space,
                       uint64_t address)
{
    const struct data_region *region = data_maps_find(&hot->data_maps, space, address);
    /* The other processes that run this access may map the same memory. */
    if (!region && access->in_shared_memory)
        data_maps_refresh(&hot->data_maps, hot->symbols, space);
    struct touch touch = {space->serial, address,       sample->time_ns, sample->tid,
                          sample->cpu,   access->bytes, access->writes};
    if (region && region->shared) {
        touch.memory = mix64(region->inode);
        touch.address += region->offset - region->extent.start;
    }
    recent_lines_touch(hot->recent_lines, &touch, &access->contention);
}

/* Samples come in batches. If the process stands still meanwhile, addresses that are read from its
 * memory come out alike, which would pass for a small footprint. */
static bool is_echo(const struct hot_code *hot, struct trail *trail, uint64_t address)
{
    uint64_t before = trail->read_ns;
    trail->read_ns = clock_ns();
    return trail->address == address && trail->read_ns - before < hot->period_ns / 2;
}

static void observe(struct hot_code *hot, struct view *view, const struct user_sample *sample,
                    uint64_t bias, uint64_t thread_samples)
{
    uint64_t address = 0;
    bool read_late;
    int way = 0;
    /* A low address is the end of a list, and a high one comes from a wrong guess. */
    while (!formula_evaluate(&view->formulas[way], sample, bias, &address, &read_late) ||
           (address &= ADDRESS_MASK) < LOWEST_ADDRESS || address >> 48)
        if (++way == FORMULA_COUNT)
            return;
    struct access *access = &hot->accesses[view->access];
    struct space *space = spaces_get(&hot->symbols->spaces, sample->pid);
    if (way == FORMULA_ARRAY) {
        note_array(hot, access, space, address);
        return;
    }
    access->seen++;
    access->guessed += way == FORMULA_GUESS;
    note_touch(hot, access, sample, space, address);
    if (address + RED_ZONE_BYTES - sample->registers->value[REGISTER_SP] < STACK_FRAME_BYTES) {
        access->on_stack++;
        return;
    }
    if (is_time_to_look(access, access->seen))
        name_memory(hot, access, space, address);
    struct trail *trail = trail_for(hot->streams, COUNT_OF(hot->streams),
                                    mix64(access->stream + 1) + (uint64_t)sample->tid);
    if (read_late && is_echo(hot, trail, address))
        return;
    uint32_t gap = trail->samples ? (uint32_t)excess(thread_samples, trail->samples) : 0;
    keep_address_sample(
        hot, access,
        (struct address_sample){address, (int64_t)(address - trail->address), space->serial, gap});
    trail->address = address;
    trail->samples = thread_samples;
}

site_id hot_code_add(struct hot_code *hot, const struct user_sample *sample)
{
    site_id id = site_for(hot, sample->stack);
    struct site *site = &hot->sites[id];
    site->samples++;
    hot->samples++;
    if (!site->decoded && is_power_of_two(site->samples) &&
        (site->samples >= 4 ||
         hot->listings.decoded < DECODED_AT_ONCE + DECODED_A_SAMPLE * hot->samples))
        decode_site(hot, site, sample->pid);

    /* A thread's own samples are its clock, which stops while it waits or is in the kernel. */
    struct trail *thread = trail_for(hot->threads, COUNT_OF(hot->threads), (uint64_t)sample->tid);
    thread->samples++;
    uint64_t bias = sample->registers->pc - hot->symbols->locations[site->location].address;
    for (size_t view = 0; view < VIEW_COUNT; view++)
        if (site->views[view].access != ID_NONE)
            observe(hot, &site->views[view], sample, bias, thread->samples);
    return id;
}

void hot_code_end_thread(struct hot_code *hot, pid_t tid)
{
    recent_lines_forget(hot->recent_lines, tid);
}

void hot_code_judge(struct hot_code *hot)
{
    if (!hot->site_count)
        return;
    calibrate_method(&hot->machine);
    judge_sites(hot);
}

const struct hot_finding *hot_code_finding(const struct hot_code *hot, site_id site)
{
    return &hot->sites[site].finding;
}

const char *const *hot_code_notes(const struct hot_code *hot, size_t *count)
{
    *count = hot->note != NULL;
    return &hot->note;
}
