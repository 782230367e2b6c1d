/* Sums each group's part of 0, step.x, 2 step.x and so on. */
kernel void sum(global ulong *out, uint3 step, local ulong *tile) {
    size_t at = get_local_id(0);
    tile[at] = mad24((uint)get_global_id(0), step.x, convert_uint_sat(hypot((float)step.y, step.z)));
    for (size_t width = get_local_size(0) / 2; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (at < width) tile[at] += tile[at + width];
    }
    if (at == 0) out[get_group_id(0)] = tile[0];
}

__attribute__((reqd_work_group_size(4, 2, 1))) kernel void fixed(global ulong *out) { out[0] = 1; }

kernel void image(global ulong *out, read_only image2d_t pixels) {
    out[0] = read_imageui(pixels, (int2)(0)).x;
}

kernel void unknown(global ulong *out) { out[0] = to_local((ulong *)out) != 0; }
