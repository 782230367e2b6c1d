/* Each builtin here must come back from SPIR-V under the very name that clang gives it. Where signs do
 * not matter to SPIR-V the signed overload stands for both, so only that one is called. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void numbers(global float4 *f, global int4 *i, global uint4 *u, global half *h, local double *d) {
    f[0] = fma(f[1], f[2], f[3]) + ldexp(f[4], i[0]) + remquo(f[5], f[6], i) + sincos(f[7], f) + nan(u[0]);
    f[1] = clamp(f[1], f[2], f[3]) + max(f[1], f[2]) + native_sin(f[3]) + shuffle(f[4], u[1]) + dot(f[1], f[2]);
    i[1] = max(i[1], i[2]) + add_sat(i[1], i[2]) + clz(i[3]) + isnan(f[0]) + signbit(f[1]) + isinf(d[0]);
    u[1] = max(u[1], u[2]) + abs_diff(u[1], u[3]) + mad_hi(u[1], u[2], u[3]) + convert_uint4_sat_rte(f[0]);
    i[2].x = upsample((short)i[2].y, (ushort)i[2].z) + convert_char_sat(u[0].x) + convert_float_rtz(i[0].x);
    vstore_half4_rtz(vload_half4(1, h) + vloada_half4(2, h), 3, h);
    vstore2(vload2(1, d), 0, d);
    prefetch(f, 4);
}

kernel void atomics(global int *i, local uint *u, global atomic_int *a, int order) {
    i[1] = atomic_add(i, 1) + atomic_inc(i) + atomic_cmpxchg(i, 1, 2) + atomic_min(u, 3u) + atomic_xchg(i, 4);
    int expected = 0;
    i[2] = atomic_fetch_max_explicit((atomic_int *)a, 1, order, memory_scope_work_group);
    i[3] = atomic_load_explicit((atomic_int *)a, memory_order_acquire, memory_scope_device);
    i[4] = atomic_compare_exchange_strong_explicit((atomic_int *)a, (int *)&expected, 1, memory_order_seq_cst,
                                                   memory_order_relaxed, memory_scope_device);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
    mem_fence(CLK_LOCAL_MEM_FENCE);
    i[5] = to_global((int *)i) != 0;
}

kernel void groups(global int *i, global uint *u, local int *tile) {
    barrier(CLK_LOCAL_MEM_FENCE);
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
    i[0] = work_group_reduce_add(i[1]) + work_group_all(i[2]) + work_group_broadcast(i[3], 1, 2);
    u[0] = sub_group_scan_inclusive_max(u[1]) + sub_group_broadcast(i[1], 2) + get_sub_group_size();
    u[1] = get_global_id(1) + get_enqueued_local_size(0) + get_local_linear_id() + get_work_dim();
    event_t event = async_work_group_copy(tile, i, 8, 0);
    event = async_work_group_strided_copy(tile, i, 8, 2, event);
    wait_group_events(1, &event);
}

kernel void images(global float4 *f, read_only image2d_t flat, read_only image3d_t deep,
                   write_only image2d_array_t layers, read_only image2d_depth_t depths, sampler_t given) {
    const sampler_t own = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
    f[0] = read_imagef(flat, own, f[1].xy) + read_imagef(deep, (int4)(1)) + read_imagef(depths, given, (int2)(2));
    write_imagei(layers, (int4)(3), read_imagei(flat, given, (int2)(4)));
    f[1] = get_image_width(flat) + get_image_height(flat) + get_image_channel_order(deep);
}

kernel void pipes(global int *i, read_only pipe int in, write_only pipe int out) {
    reserve_id_t id = reserve_write_pipe(out, 2);
    if (is_valid_reserve_id(id) && read_pipe(in, i) == 0) write_pipe(out, id, 1, i);
    commit_write_pipe(out, id);
    i[1] = get_pipe_num_packets(in);
}
