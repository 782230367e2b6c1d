/* C whose answer depends on the host's ABI: layouts, `char`, and whether `a * b + c` is fused. */
#include <warpway.h>

struct record { char tag; __int128 wide; short bits : 5, more : 9; double weight; };
struct odd { long first; _BitInt(128) wide; int last; };
struct triple { float x, y, z; };
struct large { uint64_t words[5]; };

/* These two are in part.c. */
uint64_t stir(uint64_t hash, uint64_t word);
extern const uint32_t primes[8];

static struct triple turn(struct triple t) { return (struct triple){t.y, t.z * t.x + t.y, -t.x}; }

static uint64_t spoil(struct large copy, size_t at) {
    copy.words[at % 5] ^= 0x55;
    return copy.words[0] + copy.words[4];
}

static uint64_t depth(uint64_t n) { return n < 2 ? n : depth(n - 1) ^ 3 * depth(n / 2); }
static uint64_t twice(uint64_t n) { return 2 * n; }

void mix(uint64_t *out, uint32_t seed) {
    size_t i = warpway_global_id(0);
    uint64_t hash = stir(seed, i);
    hash = stir(hash, (char)(hash | 0x80));
    hash = stir(hash, primes[i % 8]);

    struct record records[2];
    for (int at = 0; at < 2; at++) {
        records[at].wide = (__int128)hash * (int64_t)(i - 7 * at);
        records[at].bits = i, records[at].more = hash >> at;
    }
    struct record *record = &records[i & 1];
    hash = stir(hash, (record->wide >> 40) + record->bits + record->more);

    struct odd odds[2], *odd = &odds[i & 1];
    hash = stir(hash, (char *)&odd->last - (char *)odds);

    union { struct triple t; uint32_t bits[3]; } point;
    point.t = turn((struct triple){1.0f / (i + 3), -(float)(hash % 1000) / 7, (float)(hash % 7777)});
    hash = stir(stir(hash, point.bits[1]), point.bits[2]);

#ifdef __x86_64__ /* The emulated host has no library for these products. */
    float parts[4] = {1.5f, -2, __builtin_inff(), __builtin_nanf("")};
    _Complex float z = __builtin_complex(parts[i % 4], parts[i / 4 % 4]);
    _Complex double w = z * __builtin_complex(parts[i / 16], 3.0f);
    w *= w;
    for (int at = 0; at < 2; at++) {
        double part = at ? __imag__ w : __real__ w;
        hash = stir(hash, part != part ? 7 : part > 1e9 ? 8 : part < -1e9 ? 9 : (int)(16 * part));
    }
#endif

    struct large large;
    for (int at = 0; at < 5; at++) large.words[at] = hash >> at;
    hash = stir(hash, spoil(large, i));
    hash = stir(hash, large.words[i % 5]);

    uint64_t (*const steps[2])(uint64_t) = {depth, twice};
    out[i] = stir(hash, steps[i / 8 % 2](i % 11));
}

void sum(uint64_t *out) {
    uint64_t *tile = WARPWAY_SHARED(uint64_t, 32);
    size_t at = warpway_local_id(0);
    tile[at] = warpway_global_id(0);
    for (size_t half = warpway_group_size(0) / 2; half > 0; half /= 2) {
        warpway_barrier();
        if (at < half) tile[at] += tile[at + half];
    }
    uint32_t odd = warpway_subgroup_ballot(at & 1);
    if (at == 0) out[warpway_group_id(0)] = tile[0] + __builtin_popcount(odd);
}

void segment(uint64_t *out) { out[0] = *(__attribute__((address_space(257))) uint64_t *)out[1]; }
void extended(double *out) { out[0] = (long double)out[0] / 3 * out[1]; }
