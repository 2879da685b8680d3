/* Reading an answer. */
#include "probes/groupby/engine/finished.h"

#include "base/arithmetic.h"
#include "probes/groupby/engine/keys.h"
#include "probes/groupby/engine/states.h"

uint64_t answer_group_count(const struct group_answer *answer)
{
    return smaller(atomic_load(&answer->count),
                   answer->capacity_words / answer->layout.answer_words);
}

uint64_t answer_group_rows(const struct group_answer *answer, uint64_t group)
{
    return answer->words[group * answer->layout.answer_words + answer->layout.key_words];
}

void answer_group(const struct group_answer *answer, uint64_t group, struct value values[])
{
    const struct row_layout *layout = &answer->layout;
    const uint64_t *words = answer->words + group * layout->answer_words;
    for (unsigned k = 0; k < layout->query->key_count; k++)
        *values++ = key_value(layout, k, words);
    for (unsigned a = 0; a < layout->query->aggregate_count; a++)
        *values++ = states_value(layout, a, words);
}
