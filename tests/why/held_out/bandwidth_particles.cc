// expect: memory_bandwidth advance
// One addition for each 128-byte particle, in order, through 256 MiB.
#include "common.h"
#include <vector>

struct Particle {
    double position = 0, history[7] = {}, speed = 1, forces[7] = {};
};

static void advance(Particle *particles, size_t count, double step)
{
    for (Particle *p = particles; p < particles + count; p++)
        p->position += p->speed * step;
}

int main()
{
    std::vector<Particle> particles(2 * MIB);
    for (double end = seconds_now() + 1; before(end);)
        advance(particles.data(), particles.size(), 0.01);
    printf("%f\n", particles[MIB].position);
}
