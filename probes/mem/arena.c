/* Regions that are placed and touched by the threads that use them. */
#include "probes/mem/arena.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#define ENOUGH_HUGE 0.9

static const struct metric huge_page_share = {"huge_page_share", "percent"};

void arena_init(struct arena *arena, unsigned count, struct region_request request)
{
    *arena = (struct arena){request, alloc_isolated(count, sizeof *arena->parts), count};
}

void arena_free(struct arena *arena)
{
    for (unsigned i = 0; i < arena->count; i++)
        region_free(&arena->parts[i].region);
    free(arena->parts);
    *arena = (struct arena){0};
}

int arena_claim(struct arena *arena, unsigned index, const struct worker *w, struct error *err)
{
    struct arena_part *part = &arena->parts[index];
    if (part->region.base)
        return 0;
    struct region_request request = arena->request;
    request.nodes = &w->binding->nodes;
    if (region_alloc(&part->region, request, err) < 0)
        return -1;
    region_touch(&part->region, 0, part->region.bytes);
    part->huge_share = NAN;
    if (request.nodes->count == 0 || interrupted())
        return 0;
    uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    part->verified_pages = (request.bytes + page_bytes - 1) / page_bytes;
    return region_verify_nodes(&part->region, request.nodes, err);
}

void arena_describe(const struct arena *arena, struct result *result)
{
    /* Each reading walks the page tables of the whole process, so a few parts stand for all. */
    unsigned step = arena->count / 8 + 1, read = 0;
    double huge_share = 0;
    uint64_t verified_pages = 0;
    for (unsigned i = 0; i < arena->count; i++) {
        struct arena_part *part = &arena->parts[i];
        verified_pages += part->verified_pages;
        if (i % step != 0 || !part->region.base)
            continue;
        if (isnan(part->huge_share))
            part->huge_share = region_huge_share(&part->region);
        huge_share += part->huge_share;
        read++;
    }
    huge_share /= read;

    fields_set_count(result->params, "page_bytes", (uint64_t)sysconf(_SC_PAGESIZE));
    numbers_set(&result->metrics, &huge_page_share, 100 * huge_share);
    fields_set_text(result->params, "pages", pages_names[arena->parts[0].region.pages]);
    if (arena->request.hugetlb_path)
        fields_set_text(result->params, "hugetlb_file", arena->request.hugetlb_path);
    if (verified_pages > 0)
        fields_set_count(result->check, "pages_verified", verified_pages);
    if (arena->parts[0].region.pages == PAGES_THP && huge_share < ENOUGH_HUGE)
        result_warn(result, "few_huge_pages",
                    "the kernel backed only %.0f%% of the memory with huge pages, so TLB misses "
                    "add to these figures; --pages 2m takes them from a reserved pool",
                    100 * huge_share);
}
