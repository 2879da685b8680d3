// expect: memory_latency same_name
// The misses happen inside the C library's strcmp, on records spread over 256 MiB.
#include "common.h"

struct person {
    char name[128];
};
#define PEOPLE (256 * MIB / sizeof(struct person))

static long same_name(const struct person *people, uint64_t *state)
{
    long same = 0;
    for (int i = 0; i < 10000; i++) {
        const struct person *other = &people[(NEXT_RANDOM(*state) + (uint64_t)same) % PEOPLE];
        same += strcmp(other->name, people[0].name) == 0;
    }
    return same;
}

int main(void)
{
    struct person *people = filled(PEOPLE * sizeof *people, 'a');
    for (size_t i = 0; i < PEOPLE; i++)
        people[i].name[5 + i % 3] = '\0';
    uint64_t state = 1;
    long same = 0;
    for (double end = seconds_now() + 1; before(end);)
        same += same_name(people, &state);
    free(people);
    return same == 0;
}
