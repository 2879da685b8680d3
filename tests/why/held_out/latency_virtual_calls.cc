// expect: memory_latency total_area
// Each call must first read the vtable pointer of an object somewhere in 256 MiB.
#include "common.h"
#include <vector>

struct Shape {
    virtual ~Shape() = default;
    virtual long area() const = 0;
};
struct Square : Shape {
    long side = 3;
    char label[240] = {};
    long area() const override
    {
        return side * side;
    }
};

long total_area(const std::vector<Shape *> &shapes)
{
    long total = 0;
    for (size_t i = 0, at = 0; i < 100000; i++) {
        total += shapes[at]->area();
        at = (size_t)total / 9 % shapes.size();
    }
    return total;
}

int main()
{
    std::vector<Square> squares(MIB);
    std::vector<Shape *> shapes(100000);
    uint64_t state = 1;
    long total = 0;
    for (double end = seconds_now() + 1; before(end);) {
        for (auto &shape : shapes)
            shape = &squares[NEXT_RANDOM(state) % MIB];
        total += total_area(shapes);
    }
    return total == 0;
}
