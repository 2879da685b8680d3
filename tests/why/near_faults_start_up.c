// expect: compute solve
// Thousands of page faults at the start, and then only arithmetic.
#include "waiting.h"

static volatile char table[16 << 20];

APART void solve(void)
{
    WORK(1000)
}

int main(void)
{
    for (size_t i = 0; i < sizeof(table); i += 4096)
        table[i] = 1;
    while (has_time())
        solve();
}
