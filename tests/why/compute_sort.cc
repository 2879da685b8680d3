// expect: compute rank
// Sorts a vector that fits in cache, again and again.
#include <algorithm>
#include <chrono>
#include <vector>

__attribute__((noinline)) unsigned rank(std::vector<unsigned> &scores)
{
    for (unsigned &score : scores)
        score = score * 2654435761u + 1;
    std::sort(scores.begin(), scores.end());
    return scores[0];
}

int main()
{
    std::vector<unsigned> scores;
    for (unsigned i = 0; i < 20000; i++)
        scores.push_back(i);
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(600);
    while (std::chrono::steady_clock::now() < end)
        rank(scores);
}
