// `static` locals whose first values are computed.
#include <array>
#include <cstdio>
#include <warpway.h>

struct Table {
    std::array<uint32_t, 256> entries;
    __attribute__((noinline)) Table(uint32_t polynomial) {
        for (uint32_t i = 0; i < 256; i++) {
            entries[i] = i;
            for (int bit = 0; bit < 8; bit++) entries[i] = entries[i] >> 1 ^ (entries[i] & 1 ? polynomial : 0);
        }
    }
};

__attribute__((always_inline)) inline uint32_t step(uint32_t sum) {
    static const Table table(0xedb88320);
    return table.entries[sum & 255] ^ sum >> 8;
}

static const uint32_t early = step(77);

extern "C" void mix(uint64_t *out, uint32_t seed) {
    static const uint32_t last = Table(0x82f63b78).entries[255];
    static const uint32_t next = Table(last).entries[7];
    static const Table &bound = Table(3);
    uint32_t item = warpway_global_id(0);
    out[item] = uint64_t(step(item + seed + next + bound.entries[item])) << 32 | (item % 3 ? step(last + item) : early);
}

// The rest depend on the item that comes first.

static uint64_t counter;

__attribute__((always_inline)) inline uint32_t remember(uint32_t value) {
    static const Table table(value);
    return table.entries[1];
}

extern "C" void by_argument(uint64_t *out) {
    static uint64_t first = out[0];
    out[1] = first;
}

extern "C" void by_position(uint64_t *out) {
    static uint64_t first = warpway_global_id(0);
    out[0] = first;
}

extern "C" void by_variable(uint64_t *out) {
    counter += out[0];
    static uint64_t first = counter;
    out[0] = first;
}

extern "C" void with_output(uint64_t *out) {
    static int first = (puts("once"), 1);
    out[0] = first;
}

static uint32_t count() {
    static uint32_t calls = Table(9).entries[1];
    return calls++;
}

extern "C" void by_other_static(uint64_t *out) {
    out[0] = count();
    static uint32_t first = count();
    out[1] = first;
}

extern "C" void with_fault(uint64_t *out) {
    if (out[0]) {
        static uint32_t first = Table(9).entries[1] ? throw 1 : 2;
        out[1] = first;
    }
}

extern "C" void by_caller(uint64_t *out) {
    size_t item = warpway_global_id(0);
    out[item] = out[item] ? remember(3) + 1 : remember(5) * 3;
}
