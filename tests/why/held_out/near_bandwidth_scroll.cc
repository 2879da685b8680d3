// expect: compute scroll
// Nearly all of the time is in memmove, but the screen takes only 256 KiB.
#include "common.h"
#include <algorithm>
#include <vector>

static void scroll(std::vector<char> &screen)
{
    std::copy(screen.begin() + 8192, screen.end(), screen.begin());
    screen.back()++;
}

int main()
{
    std::vector<char> screen(MIB / 4, ' ');
    for (double end = seconds_now() + 1; before(end);)
        scroll(screen);
    printf("%d\n", screen[8191]);
}
