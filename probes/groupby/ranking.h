/* A checked answer in order, as --top and --dump show it. */
#ifndef MB_PROBES_GROUPBY_RANKING_H
#define MB_PROBES_GROUPBY_RANKING_H

#include "data/key_column.h"
#include "probes/groupby/answer.h"
#include "probes/groupby/groups.h"
#include "result/result.h"

#define MOST_FIELDS (MOST_KEYS + MOST_AGGREGATES)

/* All zeros is empty. */
struct ranking {
    uint64_t count; /* of all groups, ranked or not */
    char *names[MOST_FIELDS];
    unsigned field_count;

    /* The ranking's own. With a query, a group's `key` is its index in the answer. */
    struct group *groups;
    struct region region;
    const struct key_column *column;
    const struct group_query *query;
    const struct group_answer *answer;
};

/* A group as text. A number is safe to write anywhere; any other text is the user's own. */
struct ranked_group {
    struct ranked_field {
        const char *text; /* NULL for NULL; not ended by a NUL */
        size_t length;
        bool is_number;
    } fields[MOST_FIELDS];
    struct label digits[MOST_FIELDS];
};

/* Each puts the first `wanted` groups in order: the largest count, or first aggregate, first. */
void ranking_of_keys(struct ranking *ranking, const struct key_column *column, struct group *groups,
                     uint64_t count, uint64_t wanted);
int ranking_of_query(struct ranking *ranking, const struct group_query *query,
                     const struct group_answer *answer, uint64_t wanted, struct error *err);
void ranking_free(struct ranking *ranking);

void ranking_group(const struct ranking *ranking, uint64_t rank, struct ranked_group *group);
/* Gives a result the first `count` groups: as "top", or with a query as "groups". */
void ranking_list(const struct ranking *ranking, uint64_t count, struct result *result);

#endif
