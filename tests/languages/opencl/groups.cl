/* For groups of 24x3 items, whose last subgroup is short. */
#include "check.h"

#define FOLDS(CHECK, scope, x) \
    CHECK(scope##_reduce_add(x)), CHECK(scope##_reduce_min(x)), CHECK(scope##_scan_inclusive_max(x)), \
    CHECK(scope##_scan_exclusive_add(x)), CHECK(scope##_scan_exclusive_min(x)), CHECK(scope##_scan_exclusive_max(x))

__attribute__((reqd_work_group_size(24, 3, 1)))
kernel void groups(global ulong *out, local uchar *bytes, local float8 *wide) {
    for (uint dim = 0; dim < 3; dim += 1 + (item() >> 20)) {
        INT(get_global_id(dim)), INT(get_local_id(dim)), INT(get_group_id(dim)), INT(get_global_size(dim));
        INT(get_local_size(dim)), INT(get_num_groups(dim)), INT(get_global_offset(dim));
    }
    INT(get_work_dim()), INT(get_global_linear_id()), INT(get_local_linear_id());

    size_t at = get_local_linear_id();
    local uint tile[72], copied[3][72];
    tile[at] = noise(0), bytes[at] = noise(1), wide[at] = (float8)(at);
    barrier(CLK_LOCAL_MEM_FENCE);
    INT(tile[71 - at] + tile[5]), INT(bytes[(at + 1) % 72]), REAL((wide[71 - at] * wide[3]).s7);

    /* To the row that comes next, and back from the upper halves of its words. */
    global uint *row = (global uint *)(out + 1 + 72 * (get_group_id(1) * get_num_groups(0) + get_group_id(0)));
    event_t event = async_work_group_strided_copy(row + 1, tile, 72, 2, 0);
    wait_group_events(1, &event);
    work_group_barrier(CLK_GLOBAL_MEM_FENCE);
    event = async_work_group_strided_copy(copied[0], row + 1, 72, 2, 0);
    event = async_work_group_copy(copied[1], row, 144, event);
    wait_group_events(1, &event);
    if (item() == 0) out[0] = (ulong)__LINE__ << 32;
    out += 1 + get_global_size(0) * get_global_size(1);
    INT(copied[0][71 - at]), INT(copied[2][at]);

    int number = (int)noise(0) >> 8;
    FOLDS(INT, work_group, number), INT(work_group_reduce_max(noise(1)));
    REAL(work_group_scan_exclusive_min((float)number)), REAL(work_group_scan_inclusive_add((double)number));
    INT(work_group_broadcast(noise(2), 5, 2)), INT(!!work_group_any(item() == 7));
    INT(!!work_group_all(item() != 200)), INT(SPECIFIED(true, 1, !!work_group_all(item() + 1)));
}

kernel void atomics(global ulong *out) {
    local int old[6];
    local uint unsigned_old[3];
    local atomic_int new[5];
    local atomic_ulong wide;
    local atomic_float real;
    local atomic_flag flag;
    size_t at = get_local_linear_id();
    if (at < 6) old[at] = 0;
    if (at < 3) unsigned_old[at] = 1u << 31;
    if (at < 5) atomic_init(&new[at], 0);
    if (at == 0) atomic_store(&wide, 0), atomic_store(&real, 1.5f), atomic_flag_clear(&flag);
    barrier(CLK_LOCAL_MEM_FENCE);
    int number = noise(0);
    atomic_add(old, number), atomic_dec(old), atomic_min(old + 1, number), atom_max(old + 2, number);
    atomic_xor(old + 3, number), atomic_min(unsigned_old, number), atomic_max(unsigned_old + 1, number);
    atomic_and(unsigned_old + 2, ~0u), atomic_or(unsigned_old + 2, 1 << at % 8), atomic_inc(old + 5);
    for (int seen = 0, found; (found = atomic_cmpxchg(old + 4, seen, seen + at)) != seen;) seen = found;
    mem_fence(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_sub(new, number), atomic_fetch_max_explicit(new + 1, number, memory_order_relaxed);
    atomic_fetch_add_explicit(&wide, noise(1), memory_order_acq_rel, memory_scope_work_group);
    for (int seen = 0; !atomic_compare_exchange_weak(new + 2, &seen, seen + 3 * at);) {}
    atomic_fetch_add(new + 3, !atomic_flag_test_and_set(&flag));
    atomic_fetch_add(new + 4, atomic_exchange(&real, 2.5f) == 1.5f);
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_release, memory_scope_work_group);
    barrier(CLK_LOCAL_MEM_FENCE);
    INT(old[at % 6]), INT(unsigned_old[at % 3]), INT(atomic_load_explicit(new + at % 5, memory_order_acquire));
    INT(atomic_load(&wide)), REAL(atomic_load(&real));
}

/* For groups of 72x1: a runtime may end a subgroup with each row. */
__attribute__((intel_reqd_sub_group_size(32)))
kernel void subgroups(global ulong *out) {
    INT(get_sub_group_size()), INT(get_max_sub_group_size()), INT(get_num_sub_groups());
    INT(get_sub_group_id()), INT(get_sub_group_local_id());
    int number = (int)noise(0) >> 8;
    FOLDS(INT, sub_group, number), INT(sub_group_reduce_max(noise(1)));
    REAL(sub_group_scan_inclusive_add((double)number)), INT(sub_group_broadcast(noise(2), 5));
    INT(!!sub_group_all(item() != 40)), INT(!!sub_group_any(item() == 70));
    INT(sub_group_shuffle((short)number, noise(1) % 8)), REAL(sub_group_shuffle_xor((float)number, 3));
    int up = sub_group_shuffle_up(number, 2), down = sub_group_shuffle_down(number, 2);
    INT(get_sub_group_local_id() < 2 ? 0 : up), INT(get_sub_group_local_id() > 5 ? 0 : down);
    local int tile[72];
    tile[get_local_id(0)] = number;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    INT(tile[get_local_id(0) ^ 1]);
}

kernel void prints(global ulong *out) {
    if (item() == 3) {
        out[0] = printf("%5.1v3hlf|%#v2hhx|%v2ld|%s|%u%%\n", (float3)(1, 2.5f, -3), (uchar2)(250, 1),
                        (long2)(-1, 1l << 40), "text", item() - 4);
    }
}
