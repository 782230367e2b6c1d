/* What clang makes of ordinary OpenCL C, with results that do not depend on the order of items. */
typedef struct link { const struct link *next; short weight; char tag; } link;
typedef struct __attribute__((packed)) { char tag; long wide; } tight;
typedef struct { float4 position; uchar flags[3]; double mass; } body;

constant ushort primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
constant char *constant words[] = {"zero", "one", "three"};

__attribute__((noinline)) static body heavier(body old, double by) {
    old.mass *= by;
    old.position = old.position.wzyx;
    return old;
}

__attribute__((noinline)) static int total(const link *at) {
    int sum = 0;
    for (; at; at = at->next) sum += at->weight * at->tag;
    return sum;
}

__attribute__((noinline)) static int pick(uint choice, int x) {
    switch (choice & 7) {
    case 0: return x / 3;
    case 1: case 2: return x % 5;
    case 5: return x >> 2;
    default: return -x;
    }
}

kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k(global ulong *rows) {
    local uint counter, tile[8];
    uint i = get_global_id(0), at = get_local_id(0);
    global ulong *out = rows + 16 * i;
    if (at == 0) counter = 0;
    tile[at] = primes[at] * i;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counter, tile[7 - at]);
    barrier(CLK_LOCAL_MEM_FENCE);
    *out++ = counter;

    link last = {0, -3, 2}, first = {&last, i, 5};
    *out++ = total(&first);
    *out++ = pick(i, 40 - 9 * (int)i);
    *out++ = words[i % 3][2];
    body light = {(float4)(i, 1.5f, -2, 8), {1, 2, 3}, 0.25}, heavy = heavier(light, i + 1);
    *out++ = as_ulong(heavy.mass + light.mass + dot(heavy.position, light.position)) + heavy.flags[i % 3];
    tight some[3] = {0};
    some[i % 3].wide = -(long)i;
    *out++ = some[1].wide + sizeof some;

    int4 ints = (int4)(i, -i, 100 * i, 7);
    *out++ = as_uint(convert_uchar4_sat(ints));
    *out++ = any(ints < 0) + 2 * all(ints != 7) + 4 * isnan(sqrt(3.0f - i));
    *out++ = as_ulong(clamp(ints.xy, -4, 9)) ^ mul_hi((uint)-i, 77u) ^ rotate(i, 30u) ^ mul_hi((int)-i, 77);
    *out++ = convert_int_rtn(-0.3f * i) + 1000 * convert_uint_rtp(0.3f * i);
    float whole, row[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    *out++ = as_uint(fract(1.25f * i, &whole)) + whole;
    vstore3(fmax(vload3(1, row), (float)i), 0, row);
    *out++ = row[0] + 10 * row[2] + 100 * row[3];
    /* llvm-spirv-15, which gets clang 14's output, leaves a fourth dimension undefined. */
    uint dimension = i % (__clang_major__ > 14 ? 4 : 3);
    *out++ = get_num_groups(dimension) + 10 * get_local_size(dimension) + 100 * get_work_dim();
    *out++ = as_ulong(select((short4)(1), (short4)(2), convert_short4(ints)));
}
