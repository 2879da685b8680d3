// expect: compute join_words
// It allocates all the time, but the allocator reuses the same few pages.
#include "common.h"
#include <string>

static size_t join_words(int count)
{
    std::string line;
    for (int i = 0; i < count; i++)
        line += std::string(40 + (size_t)i % 50, 'w') + " ";
    return line.size();
}

int main()
{
    size_t bytes = 0;
    for (double end = seconds_now() + 1; before(end);)
        bytes += join_words(200);
    return bytes == 0;
}
