/* The plan of address translation. A chase through one line of each page is set against the same
 * number of lines packed together: both meet the same caches, so the difference is the TLB's. */
#include <math.h>
#include <unistd.h>

#include "probes/mem/plan.h"

#define FIRST_PAGES 8
#define MOST_PAGES 32768
#define LEAST_PAGES 64
#define PAST_REACH 4 /* at this many times the reach, nearly every load walks the page tables */

/* Shares of the measuring time. */
#define GRID_SHARE 0.55
#define REFINED_SHARE 0.2
#define RANDOM_SHARE 0.25
#define SAMPLES 8

enum layout {
    LAYOUT_HUGE,
    LAYOUT_PACKED,
    LAYOUT_SMALL,
    LAYOUT_COUNT
};
static const char *const layout_names[] = {"huge", "packed", "small"};
static const char *const curve_names[] = {"mem/tlb/huge", "mem/tlb/packed", "mem/tlb/small"};

#define DERIVED(name, unit, better)                                                                \
    {                                                                                              \
        name, unit, better, .source = SOURCE_DERIVED                                               \
    }
static const struct metric l1_entries = DERIVED("l1_entries", "count", BETTER_HIGHER);
static const struct metric l1_reach = DERIVED("l1_reach_bytes", "bytes", BETTER_HIGHER);
static const struct metric l1_miss = DERIVED("l1_miss_ns", "ns", BETTER_LOWER);
static const struct metric entries = DERIVED("entries", "count", BETTER_HIGHER);
static const struct metric reach = DERIVED("reach_bytes", "bytes", BETTER_HIGHER);
static const struct metric walk = DERIVED("walk_ns", "ns", BETTER_LOWER);
static const struct metric huge_walk = DERIVED("huge_walk_ns", "ns", BETTER_LOWER);
static const struct metric huge_speedup = DERIVED("huge_speedup", "ratio", BETTER_NEITHER);

struct tlb {
    struct plan *plan;
    uint64_t page_bytes;
    bool has_huge;
    struct arena small, huge;
    struct arena *whole_small, *whole_huge; /* for random reads of it all; may be the same two */
    struct curve curves[LAYOUT_COUNT];
    struct result *points[LAYOUT_COUNT][MAX_CURVE_POINTS];
    /* What a load would cost on small pages if its line were always in L1. */
    struct curve translation;
    struct plateau plateaus[MAX_PLATEAUS];
    size_t plateau_count;
};

static void add_points(struct tlb *tlb, const uint64_t *spans, size_t count, double seconds,
                       bool refined)
{
    struct plan *plan = tlb->plan;
    unsigned line_bytes = plan->topology->line_bytes;
    seconds /= (double)count * (tlb->has_huge ? 3 : 2);
    for (enum layout layout = !tlb->has_huge; layout < LAYOUT_COUNT; layout++) {
        for (size_t i = 0; i < count; i++) {
            uint64_t spacing = layout == LAYOUT_PACKED ? line_bytes : tlb->page_bytes;
            struct chain_shape shape =
                chain_paged(spans[i] / tlb->page_bytes, spacing, line_bytes, plan->options.seed);
            bool on_huge = tlb->has_huge && layout != LAYOUT_SMALL;
            struct chase_config config =
                plan_chase(plan, on_huge ? &tlb->huge : &tlb->small, shape);
            config.rewarm_s = plan->bench->round ? SAMPLES * seconds : seconds;
            config.lanes = false;
            struct spec *spec = plan_add_chase(plan, &config, seconds, curve_names[layout]);
            spec->samples = plan->bench->round ? 1 : SAMPLES;
            spec_name_add(spec, "size=%s", format_size_option(spans[i]).s);
            spec_set_axis(spec, curve_names[layout], "size_bytes", (double)spans[i]);
            fields_set_text(spec->params, "layout", layout_names[layout]);
            fields_set_count(spec->params, "size_bytes", spans[i]);
            fields_set_count(spec->params, "lines", shape.nodes);
            if (refined)
                fields_set_bool(spec->params, "refined", true);
        }
    }
}

/* What translation adds to a load at point i of a layout's curve. */
static struct quantity added_ns(const struct tlb *tlb, enum layout layout, size_t i)
{
    return quantity_clamped(
        quantity_difference(quantity_of(tlb->points[layout][i], "latency_ns"),
                            quantity_of(tlb->points[LAYOUT_PACKED][i], "latency_ns")),
        0, INFINITY);
}

static void find_plateaus(struct tlb *tlb)
{
    const struct curve *small = &tlb->curves[LAYOUT_SMALL], *packed = &tlb->curves[LAYOUT_PACKED];
    struct curve *translation = &tlb->translation;
    *translation = *small;
    if (small->count != packed->count)
        translation->count = 0;
    for (size_t i = 0; i < translation->count; i++) {
        translation->y[i] = packed->y[0] + fmax(small->y[i] - packed->y[i], 0);
        translation->low[i] = packed->y[0] + fmax(small->low[i] - packed->high[i], 0);
        translation->high[i] = packed->y[0] + fmax(small->high[i] - packed->low[i], 0);
    }
    tlb->plateau_count = steps_find(translation, INFINITY, tlb->plateaus);
}

static void find_grid_plateaus(struct tlb *tlb)
{
    for (enum layout layout = 0; layout < LAYOUT_COUNT; layout++)
        plan_grid_curve(tlb->plan, curve_names[layout], &tlb->curves[layout]);
    find_plateaus(tlb);
}

/* Later rounds stop where a walk's cost is read, just past the reach that the earlier ones found.
 */
static uint64_t largest_span(struct tlb *tlb)
{
    double bytes = fmin((double)(MOST_PAGES * tlb->page_bytes), (double)tlb->plan->size_bytes);
    if (bench_repeats(tlb->plan->bench))
        find_grid_plateaus(tlb);
    if (tlb->plateau_count > 2)
        bytes = fmin(bytes, 1.5 * PAST_REACH * tlb->plateaus[1].edge);
    return (uint64_t)bytes;
}

static int run_curves(struct tlb *tlb, struct error *err)
{
    struct plan *plan = tlb->plan;
    uint64_t spans[MAX_CURVE_POINTS];
    uint64_t largest = largest_span(tlb);
    size_t count = 0;
    /* Touching memory takes time, so arenas that serve only the curves are no larger than those. */
    if (tlb->whole_small != &tlb->small && tlb->whole_huge != &tlb->huge)
        tlb->small.request.bytes = tlb->huge.request.bytes = largest;
    for (uint64_t pages = FIRST_PAGES; pages * tlb->page_bytes <= largest;
         pages = steps_grid_after(pages))
        spans[count++] = pages * tlb->page_bytes;
    add_points(tlb, spans, count, plan->seconds * GRID_SHARE, false);
    if (plan_run(plan, NULL, err) < 0)
        return -1;
    find_grid_plateaus(tlb);
    /* Later steps are those of the caches that hold the page tables. */
    count = steps_refine(&tlb->translation, tlb->plateaus,
                         tlb->plateau_count < 3 ? tlb->plateau_count : 3, tlb->page_bytes, spans);
    while (count > 0 && spans[count - 1] > largest)
        count--;
    add_points(tlb, spans, count, plan->seconds * REFINED_SHARE, true);
    int status = plan_run(plan, NULL, err);
    plan_sort(plan);
    return status;
}

static void report_walks(const struct tlb *tlb, struct result *result)
{
    size_t at = 0;
    while (at + 1 < tlb->translation.count &&
           tlb->translation.x[at] < PAST_REACH * tlb->plateaus[1].edge)
        at++;
    struct quantity small_ns = added_ns(tlb, LAYOUT_SMALL, at);
    quantity_store(result, &result->metrics, &walk, small_ns);
    if (tlb->curves[LAYOUT_HUGE].count != tlb->translation.count)
        return;
    struct quantity huge_ns = added_ns(tlb, LAYOUT_HUGE, at);
    quantity_store(result, &result->metrics, &huge_walk, huge_ns);
    if (huge_ns.value > small_ns.value / 3 &&
        !result_warning(tlb->points[LAYOUT_HUGE][at], "few_huge_pages"))
        result_warn(result, "split_huge_pages",
                    "huge pages miss the TLB where small ones do, as when a hypervisor backs them "
                    "with small pages; only huge pages on the host would widen the reach");
}

static void read_curves(struct tlb *tlb)
{
    for (enum layout layout = 0; layout < LAYOUT_COUNT; layout++)
        plan_curve(tlb->plan, curve_names[layout], &tlb->curves[layout], tlb->points[layout]);
    find_plateaus(tlb);
}

static void report_levels(const struct tlb *tlb, struct result *result)
{
    static const struct metric *const needs_steps[][2] = {
        {&l1_entries, &entries}, {&l1_reach, &reach}, {&l1_miss, &walk}};
    for (size_t level = 0; level < 2; level++) {
        if (level + 1 >= tlb->plateau_count) {
            for (size_t i = 0; i < COUNT_OF(needs_steps); i++)
                numbers_unavailable(&result->metrics, needs_steps[i][level],
                                    "the curve shows no such step");
            continue;
        }
        struct quantity pages = quantity_scaled(
            plan_edge(&tlb->translation, tlb->points[LAYOUT_SMALL], &tlb->plateaus[level]),
            1 / (double)tlb->page_bytes);
        pages.value = round(pages.value);
        pages.low = round(pages.low);
        pages.high = round(pages.high);
        quantity_store(result, &result->metrics, needs_steps[0][level], pages);
        result_warn_if_wide(result,
                            quantity_store(result, &result->metrics, needs_steps[1][level],
                                           quantity_scaled(pages, (double)tlb->page_bytes)));
        if (level == 0)
            quantity_store(result, &result->metrics, &l1_miss,
                           added_ns(tlb, LAYOUT_SMALL, tlb->plateaus[1].middle));
        else
            report_walks(tlb, result);
    }
}

/* What it comes to for a program: random reads of every line, on each kind of page in turn. */
static int compare_random_reads(struct tlb *tlb, struct result *summary, struct error *err)
{
    struct plan *plan = tlb->plan;
    const struct document *document = plan->bench->document;
    size_t before = document->result_count, kinds = 1 + tlb->has_huge;
    for (size_t i = 0; i < kinds; i++) {
        struct chase_config config = plan_chase(plan, i ? tlb->whole_huge : tlb->whole_small,
                                                plan_shape(plan, plan->size_bytes));
        plan_add_chase(plan, &config, plan->seconds * RANDOM_SHARE / (double)kinds, "mem/rand");
    }
    if (plan_run(plan, NULL, err) < 0)
        return -1;
    for (size_t i = before; i < document->result_count; i++)
        plan_copy_metric(summary, i == before ? "small_latency_ns" : "huge_latency_ns",
                         document->results[i], "latency_ns", true);
    while (document->result_count > before)
        plan_discard_last(plan, summary);
    if (!tlb->has_huge)
        numbers_unavailable(&summary->metrics, &huge_speedup,
                            "transparent huge pages are off; try --pages 2m");
    else if (result_warning(summary, "few_huge_pages"))
        numbers_unavailable(&summary->metrics, &huge_speedup, "the kernel gave too few huge pages");
    else if (!interrupted())
        quantity_store(summary, &summary->metrics, &huge_speedup,
                       quantity_ratio(quantity_of(summary, "small_latency_ns"),
                                      quantity_of(summary, "huge_latency_ns")));
    return 0;
}

static int run_all(struct tlb *tlb, struct error *err)
{
    if (run_curves(tlb, err) < 0)
        return -1;
    read_curves(tlb);
    if (interrupted() || tlb->translation.count == 0)
        return 0;
    struct result *summary =
        plan_add_summary(tlb->plan, "mem/tlb", true, tlb->points[LAYOUT_SMALL][0]);
    json_object_del(summary->params, "lines");
    json_object_del(summary->params, "pages");
    numbers_remove(&summary->metrics, "huge_page_share");
    fields_set_count(summary->params, "size_bytes", tlb->plan->size_bytes);
    plan_warn_if_cut(tlb->plan, summary);
    if (!tlb->plan->bench->round)
        report_levels(tlb, summary);
    return compare_random_reads(tlb, summary, err);
}

static int admit(const struct tlb *tlb, struct region_request small, struct region_request huge,
                 struct error *err)
{
    const struct plan *plan = tlb->plan;
    if (plan->options.pages == PAGES_4K)
        return error_set(err, ERR_INPUT,
                         "--tlb sets small pages against huge ones, and --pages picks the huge "
                         "kind: thp, 2m or 1g");
    if (plan->size_bytes < LEAST_PAGES * tlb->page_bytes)
        return error_set(err, ERR_INPUT, "--tlb needs a --size of at least %s",
                         format_size((double)(LEAST_PAGES * tlb->page_bytes)).s);
    bool from_one_pool = tlb->has_huge && !huge.hugetlb_path && huge.pages == PAGES_THP;
    if (from_one_pool)
        small.bytes *= 2;
    if (plan_refuse_threads(plan, err) < 0 || plan_admit(plan, small, 1, err) < 0)
        return -1;
    return tlb->has_huge ? plan_admit(plan, huge, 1, err) : 0;
}

static int run_tlb(struct plan *plan, struct error *err)
{
    struct tlb tlb = {plan, (uint64_t)sysconf(_SC_PAGESIZE),
                      plan->settings->hugetlb_path ||
                          pages_resolve(plan->options.pages) != PAGES_4K};
    plan->least_bytes = MOST_PAGES / 2 * tlb.page_bytes;
    plan_choose_size(plan, 1, 2, false);
    struct region_request small = {plan->size_bytes, PAGES_4K};
    struct region_request huge = plan_request(plan, plan->size_bytes);
    huge.pages = pages_resolve(huge.pages); /* huge even where that rounds a small size far up */
    if (admit(&tlb, small, huge, err) < 0)
        return -1;
    if (plan->settings->check_only)
        return 0;
    arena_init(&tlb.small, 1, small);
    arena_init(&tlb.huge, 1, huge);
    tlb.whole_small = plan_kept_arena(plan, &tlb.small);
    tlb.whole_huge = tlb.has_huge ? plan_kept_arena(plan, &tlb.huge) : tlb.whole_small;
    int status = run_all(&tlb, err);
    arena_free(&tlb.small);
    arena_free(&tlb.huge);
    return status;
}

int mem_tlb(struct bench *bench, const struct run_options *options,
            const struct mem_settings *settings, struct error *err)
{
    return plan_execute((struct plan_kind){"tlb", 3, run_tlb}, bench, options, settings, err);
}

static int conclude(struct plan *plan, struct error *err)
{
    const struct document *document = plan->bench->document;
    struct tlb tlb = {plan, (uint64_t)sysconf(_SC_PAGESIZE)};
    plan->first_result = 0;
    read_curves(&tlb);
    for (size_t i = 0; i < document->result_count && tlb.translation.count > 0; i++)
        if (json_object_size(document->results[i]->axis) == 0)
            report_levels(&tlb, document->results[i]);
    return 0;
}

int mem_tlb_conclude(struct bench *bench, const struct run_options *options,
                     const struct mem_settings *settings, struct error *err)
{
    return plan_execute((struct plan_kind){"tlb", 0, conclude}, bench, options, settings, err);
}
