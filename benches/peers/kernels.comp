// The kernels of kernels.c in GLSL, one for each -DKERNEL_NAME. They have the same rules for floats: nothing is
// contracted, and division and square roots are correctly rounded, which Vulkan's own are not. They take it for
// granted that `fma` is fused.
#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_spirv_intrinsics : require

spirv_execution_mode(capabilities = [4466], 4461, 32); // SignedZeroInfNanPreserve
spirv_execution_mode(capabilities = [4467], 4462, 32); // RoundingModeRTE
#ifdef KEEPS_SUBNORMALS
spirv_execution_mode(capabilities = [4464], 4459, 32); // DenormPreserve
#endif

layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(push_constant) uniform Pushed { int n; };

#define IN(number, type, name) layout(binding = number) restrict readonly buffer name##_block { type name[]; }
#define OUT(number, type, name) layout(binding = number) restrict buffer name##_block { type name[]; }
#define GLOBAL_ID(axis) int(gl_GlobalInvocationID.axis)
#define LOCAL_ID(axis) int(gl_LocalInvocationID.axis)
#define GROUP_ID(axis) int(gl_WorkGroupID.axis)

#define GROUP 256
#define EACH 16
#define BLOCK (GROUP * EACH)
#define TILE 16

#define SIGN 0x80000000u
#define INFINITY 0x7f800000u

bool is_special(uint x) { return (x & ~SIGN) - 1u >= INFINITY - 1u; }

uint unpack(uint x, out int field) {
  int shift = max(23 - findMSB(x & ~SIGN), 0);
  field = max(int((x & ~SIGN) >> 23), 1) - shift;
  return x << shift & 0x7fffffu | 0x800000u;
}

uint nearest(uint digits, bool inexact, int field) {
  int shift = clamp(3 - field, 2, 31);
  digits = digits << 1 | uint(inexact);
  uint kept = digits >> shift, lost = digits << (32 - shift);
  return min((uint(clamp(field, 1, 255) - 1) << 23) + kept + uint((lost | kept & 1u) > SIGN), INFINITY);
}

float divide(float a, float b) {
  uint x = floatBitsToUint(a), y = floatBitsToUint(b), sign = (x ^ y) & SIGN;
  if (max((x << 1) - (65u << 24), (y << 1) - (65u << 24)) < 124u << 24) {
    float inverse = 1.0 / b;
    precise float rough = a * inverse, near = fma(fma(-b, rough, a), inverse, rough), rest = fma(-b, near, a);
    float other = intBitsToFloat(floatBitsToInt(near) + ((floatBitsToInt(rest) ^ int(x)) >> 31 | 1));
    precise float other_rest = fma(-b, other, a);
    return abs(other_rest) < abs(rest) ? other : near;
  }
  if (is_special(x) || is_special(y)) {
    x &= ~SIGN, y &= ~SIGN;
    y = y == 0u || y == INFINITY ? y ^ INFINITY : y;
    return uintBitsToFloat(sign | (max(x, y) < INFINITY ? 0u : max(x, y) == INFINITY && min(x, y) != 0u ? INFINITY : 0x7fc00000u));
  }
  int above, below;
  uint rest = unpack(x, above), divisor = unpack(y, below), digits = 0u;
  int field = above - below + 126 + int(rest >= divisor);
  while (digits < 1u << 24) digits = digits << 1 | uint(rest >= divisor), rest = min(rest, rest - divisor) << 1;
  return uintBitsToFloat(sign | nearest(digits, rest != 0u, field));
}

float root(float a) {
  uint x = floatBitsToUint(a);
  if (x - (65u << 23) < 124u << 23) {
    float inverse = inversesqrt(a);
    precise float rough = a * inverse, near = fma(fma(-rough, rough, a), 0.5 * inverse, rough);
    float below = intBitsToFloat(floatBitsToInt(near) - 1), above = intBitsToFloat(floatBitsToInt(near) + 1);
    precise float past_below = fma(-below, near, a), past_above = fma(-above, near, a);
    return past_above > 0.0 ? above : past_below <= 0.0 ? below : near;
  }
  if (x > SIGN || is_special(x)) return uintBitsToFloat(x > SIGN ? 0x7fc00000u : x);
  int field;
  uint pairs = unpack(x, field), rest = 0u, digits = 0u;
  for (pairs <<= 8 - (field & 1); digits < 1u << 24; pairs <<= 2) {
    uint trial = digits << 2 | 1u;
    rest = rest << 2 | pairs >> 30;
    digits = digits << 1 | uint(rest >= trial), rest = min(rest, rest - trial);
  }
  return uintBitsToFloat(nearest(digits, rest != 0u, (field + 127) >> 1));
}

#if defined KERNEL_saxpy
IN(0, float, xs); IN(1, float, ys); OUT(2, float, results);
void main() {
  int i = GLOBAL_ID(x);
  if (i >= n) return;
  precise float result = 2.1 * xs[i] + ys[i];
  results[i] = result;
}

#elif defined KERNEL_block_sums
IN(0, uint, values); OUT(1, uint, totals);
shared uint sums[GROUP];
void main() {
  int me = LOCAL_ID(x), start = GROUP_ID(x) * BLOCK;
  uint own = 0u;
  for (int k = 0; k < EACH; k++)
    if (start + k * GROUP + me < n) own += values[start + k * GROUP + me];
  sums[me] = own;
  barrier();
  for (int distance = GROUP / 2; distance > 0; distance >>= 1) {
    if (me < distance) sums[me] += sums[me + distance];
    barrier();
  }
  if (me == 0) totals[GROUP_ID(x)] = sums[0];
}

#elif defined KERNEL_block_scan
IN(0, uint, values); IN(1, uint, before); OUT(2, uint, results);
shared uint sums[GROUP];
void main() {
  int me = LOCAL_ID(x), start = GLOBAL_ID(x) * EACH, end = min(start + EACH, n);
  uint total = 0u;
  for (int i = start; i < end; i++) total += values[i];
  sums[me] = total;
  barrier();
  for (int distance = 1; distance < GROUP; distance <<= 1) {
    uint other = me >= distance ? sums[me - distance] : 0u;
    barrier();
    sums[me] += other;
    barrier();
  }
  uint sum = sums[me] - total + (GROUP_ID(x) > 0 ? before[GROUP_ID(x) - 1] : 0u);
  for (int i = start; i < end; i++) results[i] = sum += values[i];
}

#elif defined KERNEL_count_bytes
IN(0, uint, values); OUT(1, uint, bins);
shared uint own[GROUP];
void main() {
  int me = LOCAL_ID(x), start = GROUP_ID(x) * BLOCK;
  own[me] = 0u;
  barrier();
  for (int k = 0; k < EACH; k++)
    if (start + k * GROUP + me < n) atomicAdd(own[values[start + k * GROUP + me] >> 24], 1u);
  barrier();
  atomicAdd(bins[me], own[me]);
}

#elif defined KERNEL_stencil
IN(0, float, grid); OUT(1, float, results);
void main() {
  int x = GLOBAL_ID(x), y = GLOBAL_ID(y), at = y * n + x;
  if (x >= n || y >= n) return;
  precise float result = grid[at];
  if (x != 0 && y != 0 && x != n - 1 && y != n - 1)
    result = 0.2 * (result + grid[at - 1] + grid[at + 1] + grid[at - n] + grid[at + n]);
  results[at] = result;
}

#elif defined KERNEL_multiply
IN(0, float, a); IN(1, float, b); OUT(2, float, c);
shared float left[TILE * TILE], right[TILE * TILE];
void main() {
  int column = GLOBAL_ID(x), row = GLOBAL_ID(y), x = LOCAL_ID(x), y = LOCAL_ID(y);
  precise float sum = 0.0;
  for (int tile = 0; tile < n / TILE; tile++) {
    left[y * TILE + x] = a[row * n + tile * TILE + x];
    right[y * TILE + x] = b[(tile * TILE + y) * n + column];
    barrier();
    for (int k = 0; k < TILE; k++) sum += left[y * TILE + k] * right[k * TILE + x];
    barrier();
  }
  c[row * n + column] = sum;
}

#elif defined KERNEL_nbody
IN(0, vec4, bodies); OUT(1, vec4, results);
void main() {
  int i = GLOBAL_ID(x);
  if (i >= n) return;
  vec4 own = bodies[i];
  precise vec3 sum = vec3(0.0);
  for (int j = 0; j < n; j++) {
    vec4 other = bodies[j];
    precise vec3 d = other.xyz - own.xyz;
    precise float square = d.x * d.x + d.y * d.y + d.z * d.z + 0.01, cube = square * root(square);
    sum += d * divide(other.w, cube);
  }
  results[i] = vec4(sum, 0.0);
}

#elif defined KERNEL_mandelbrot
OUT(0, uint, results);
void main() {
  int x = GLOBAL_ID(x), y = GLOBAL_ID(y);
  if (x >= n || y >= n) return;
  // Warpway's kernel gets this from the host, so the peer is not made to round it.
  precise float step = 2.5 / float(n);
  precise float real = float(x) * step - 2.0, imaginary = float(y) * step - 1.25, a = 0.0, b = 0.0;
  uint count = 0u;
  for (; count < 256u; count++) {
    precise float square = a * a + b * b, next = a * a - b * b + real;
    if (!(square <= 4.0)) break;
    b = 2.0 * a * b + imaginary, a = next;
  }
  results[y * n + x] = count;
}

#elif defined KERNEL_black_scholes
IN(0, float, spots); IN(1, float, strikes); IN(2, float, times); OUT(3, float, results);
float normal_below(float d) {
  precise float below = 1.0 + 0.2316419 * abs(d), k = divide(1.0, below), power = -0.5 * d * d;
  precise float series = 0.31938153 + k * (-0.35656378 + k * (1.7814779 + k * (-1.8212559 + k * 1.3302745)));
  precise float tail = 0.3989423 * exp(power) * k * series;
  return d > 0.0 ? 1.0 - tail : tail;
}
void main() {
  int i = GLOBAL_ID(x);
  if (i >= n) return;
  float spot = spots[i], strike = strikes[i], years = times[i], rate = 0.02, volatility = 0.3;
  precise float spread = volatility * root(years);
  precise float above = log(divide(spot, strike)) + (rate + 0.5 * volatility * volatility) * years, d = divide(above, spread);
  precise float result = spot * normal_below(d) - strike * exp(-rate * years) * normal_below(d - spread);
  results[i] = result;
}

#elif defined KERNEL_sha256
IN(0, uint, messages); OUT(1, uint, results);
const uint START[8] = {
  0x6a09e667u, 0xbb67ae85u, 0x3c6ef372u, 0xa54ff53au, 0x510e527fu, 0x9b05688cu, 0x1f83d9abu, 0x5be0cd19u,
};
const uint ROUNDS[64] = {
  0x428a2f98u, 0x71374491u, 0xb5c0fbcfu, 0xe9b5dba5u, 0x3956c25bu, 0x59f111f1u, 0x923f82a4u, 0xab1c5ed5u,
  0xd807aa98u, 0x12835b01u, 0x243185beu, 0x550c7dc3u, 0x72be5d74u, 0x80deb1feu, 0x9bdc06a7u, 0xc19bf174u,
  0xe49b69c1u, 0xefbe4786u, 0x0fc19dc6u, 0x240ca1ccu, 0x2de92c6fu, 0x4a7484aau, 0x5cb0a9dcu, 0x76f988dau,
  0x983e5152u, 0xa831c66du, 0xb00327c8u, 0xbf597fc7u, 0xc6e00bf3u, 0xd5a79147u, 0x06ca6351u, 0x14292967u,
  0x27b70a85u, 0x2e1b2138u, 0x4d2c6dfcu, 0x53380d13u, 0x650a7354u, 0x766a0abbu, 0x81c2c92eu, 0x92722c85u,
  0xa2bfe8a1u, 0xa81a664bu, 0xc24b8b70u, 0xc76c51a3u, 0xd192e819u, 0xd6990624u, 0xf40e3585u, 0x106aa070u,
  0x19a4c116u, 0x1e376c08u, 0x2748774cu, 0x34b0bcb5u, 0x391c0cb3u, 0x4ed8aa4au, 0x5b9cca4fu, 0x682e6ff3u,
  0x748f82eeu, 0x78a5636fu, 0x84c87814u, 0x8cc70208u, 0x90befffau, 0xa4506cebu, 0xbef9a3f7u, 0xc67178f2u,
};

uint turn(uint x, int by) { return x >> by | x << (32 - by); }
void main() {
  int i = GLOBAL_ID(x);
  if (i >= n) return;
  uint w[64];
  for (int t = 0; t < 8; t++) w[t] = messages[8 * i + t], w[8 + t] = 0u;
  w[8] = 1u << 31, w[15] = 256u;
  [[unroll]] for (int t = 16; t < 64; t++) {
    uint s0 = turn(w[t - 15], 7) ^ turn(w[t - 15], 18) ^ w[t - 15] >> 3;
    uint s1 = turn(w[t - 2], 17) ^ turn(w[t - 2], 19) ^ w[t - 2] >> 10;
    w[t] = w[t - 16] + s0 + w[t - 7] + s1;
  }
  uint a = START[0], b = START[1], c = START[2], d = START[3];
  uint e = START[4], f = START[5], g = START[6], h = START[7];
  [[unroll]] for (int t = 0; t < 64; t++) {
    uint t1 = h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g)) + ROUNDS[t] + w[t];
    uint t2 = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
  }
  uint state[8] = {a, b, c, d, e, f, g, h};
  for (int t = 0; t < 8; t++) results[8 * i + t] = START[t] + state[t];
}

#elif defined KERNEL_nothing
void main() {}
#endif
