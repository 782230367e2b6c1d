// Ordinary C++: containers, virtual functions, exceptions that are thrown, and <iostream>'s set-up.
#include <warpway.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace {

struct Shape {
    virtual ~Shape() = default;
    virtual uint64_t area() const = 0;
};

struct Square : Shape {
    uint64_t side;
    explicit Square(uint64_t side) : side(side) {}
    uint64_t area() const override { return side * side; }
};

struct Line : Shape {
    uint64_t area() const override { return 1; }
};

struct Table {
    uint64_t base, step;
    Table() : base(100), step(base / 7) {}
} table;

}  // namespace

extern "C" void mix(uint64_t *out, uint32_t seed) {
    size_t i = warpway_global_id(0);
    std::vector<uint32_t> numbers;
    for (size_t count = 0; count < 3 + i % 5; count++) numbers.push_back(seed = seed * 69069 + i);
    std::rotate(numbers.begin(), std::min_element(numbers.begin(), numbers.end()), numbers.end());
    std::unique_ptr<Shape> shape;
    if (i % 3) shape = std::make_unique<Square>(numbers.at(1)); else shape = std::make_unique<Line>();
    auto fold = [&](uint64_t hash, uint32_t number) { return hash * table.step + number; };
    out[i] = std::accumulate(numbers.begin(), numbers.end(), table.base, fold) ^ shape->area();
}

namespace kernels {

void throws(uint64_t *out, uint32_t which) {
    std::array<uint64_t, 2> pair{out[0], out[1]};
    if (which == 0) throw std::invalid_argument("not {this} one");
    out[0] = pair.at(which);
}

void catches(uint64_t *out, uint32_t which) {
    try {
        if (which) throw 1;
    } catch (int) {
        out[0] = 1;
    }
}

void prints(uint64_t *out, uint32_t) { std::cout << out[0]; }

}  // namespace kernels
