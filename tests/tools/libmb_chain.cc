// A chain of multiplies under libmb. LINKS in the environment sets its length.
#include <mb.h>

#include <cstdint>
#include <cstdlib>

MB_BENCH(chain, b)
{
    const char *setting = std::getenv("LINKS");
    const long links = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
    std::uint64_t value = 3;
    MB_LOOP(b)
    {
        for (long i = 0; i < links; i++)
            value = value * value + 1;
        mb_keep(value);
    }
}

int main(int argc, char **argv)
{
    return mb_main(argc, argv);
}
