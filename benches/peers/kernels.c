// The peers of the benchmark's kernels, as OpenCL C or as CUDA C. They have the same algorithms and the same
// rules for floats: no contraction, and correctly rounded division and square roots. As is usual
// in C, indices are ints and nothing is checked.

#ifdef __OPENCL_C_VERSION__
#pragma OPENCL FP_CONTRACT OFF
#define KERNEL kernel void
#define GROUP_KERNEL(x, y) kernel __attribute__((reqd_work_group_size(x, y, 1))) void
#define FUNCTION static inline
#define IN(type) global const type *restrict
#define OUT(type) global type *restrict
#define SHARED local
#define CONSTANT constant
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define GLOBAL_ID(axis, dimension) ((int)get_global_id(dimension))
#define LOCAL_ID(axis, dimension) ((int)get_local_id(dimension))
#define GROUP_ID(axis, dimension) ((int)get_group_id(dimension))
#define FLOAT4(x, y, z, w) (float4)(x, y, z, w)
// OpenCL has no subgroups of a given size, so a group of 32 combines its values in local memory.
#define ROOM_TO_COMBINE local float room[LANES]
#define COMBINE(value, with)                                     \
  room[lane] = value;                                            \
  BARRIER();                                                     \
  for (int step = 1; step < LANES; step *= 2) {                  \
    if ((lane & (2 * step - 1)) == 0) room[lane] = with(room[lane], room[lane + step]); \
    BARRIER();                                                   \
  }                                                              \
  value = room[0];                                               \
  BARRIER()
#else
#define KERNEL extern "C" __global__ void
#define GROUP_KERNEL(x, y) extern "C" __global__ __launch_bounds__(x * y) void
#define FUNCTION static __device__ inline
#define IN(type) const type *__restrict__
#define OUT(type) type *__restrict__
#define SHARED __shared__
#define CONSTANT __constant__
#define BARRIER() __syncthreads()
#define GLOBAL_ID(axis, dimension) ((int)(blockIdx.axis * blockDim.axis + threadIdx.axis))
#define LOCAL_ID(axis, dimension) ((int)threadIdx.axis)
#define GROUP_ID(axis, dimension) ((int)blockIdx.axis)
#define FLOAT4 make_float4
#define atomic_add atomicAdd
#define ROOM_TO_COMBINE
#define COMBINE(value, with) \
  for (int step = 1; step < LANES; step *= 2) value = with(value, __shfl_xor_sync(~0u, value, step))
typedef unsigned uint;
#endif

#define GROUP 256
#define EACH 16
#define BLOCK (GROUP * EACH)
#define TILE 16
#define OWN 4
#define SPAN (OWN * TILE)
#define LANES 32
#define ADD(a, b) ((a) + (b))

KERNEL saxpy(IN(float) xs, IN(float) ys, OUT(float) out, int n) {
  int i = GLOBAL_ID(x, 0);
  if (i < n) out[i] = 2.1f * xs[i] + ys[i];
}

GROUP_KERNEL(GROUP, 1) block_sums(IN(uint) values, OUT(uint) totals, int n) {
  SHARED uint sums[GROUP];
  int me = LOCAL_ID(x, 0), start = GROUP_ID(x, 0) * BLOCK;
  uint own = 0;
  for (int k = 0; k < EACH; k++)
    if (start + k * GROUP + me < n) own += values[start + k * GROUP + me];
  sums[me] = own;
  BARRIER();
  for (int distance = GROUP / 2; distance > 0; distance /= 2) {
    if (me < distance) sums[me] += sums[me + distance];
    BARRIER();
  }
  if (me == 0) totals[GROUP_ID(x, 0)] = sums[0];
}

GROUP_KERNEL(GROUP, 1) block_scan(IN(uint) values, IN(uint) before, OUT(uint) out, int n) {
  SHARED uint sums[GROUP];
  int me = LOCAL_ID(x, 0), start = GLOBAL_ID(x, 0) * EACH, end = min(start + EACH, n);
  uint total = 0;
  for (int i = start; i < end; i++) total += values[i];
  sums[me] = total;
  BARRIER();
  for (int distance = 1; distance < GROUP; distance *= 2) {
    uint other = me >= distance ? sums[me - distance] : 0;
    BARRIER();
    sums[me] += other;
    BARRIER();
  }
  uint sum = sums[me] - total + (GROUP_ID(x, 0) > 0 ? before[GROUP_ID(x, 0) - 1] : 0);
  for (int i = start; i < end; i++) out[i] = sum += values[i];
}

GROUP_KERNEL(GROUP, 1) count_bytes(IN(uint) values, OUT(uint) bins, int n) {
  SHARED uint own[GROUP];
  int me = LOCAL_ID(x, 0), start = GROUP_ID(x, 0) * BLOCK;
  own[me] = 0;
  BARRIER();
  for (int k = 0; k < EACH; k++)
    if (start + k * GROUP + me < n) atomic_add(&own[values[start + k * GROUP + me] >> 24], 1u);
  BARRIER();
  atomic_add(&bins[me], own[me]);
}

KERNEL stencil(IN(float) grid, OUT(float) out, int n) {
  int x = GLOBAL_ID(x, 0), y = GLOBAL_ID(y, 1), at = y * n + x;
  if (x >= n || y >= n) return;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) out[at] = grid[at];
  else out[at] = 0.2f * (grid[at] + grid[at - 1] + grid[at + 1] + grid[at - n] + grid[at + n]);
}

GROUP_KERNEL(TILE, TILE) multiply(IN(float) a, IN(float) b, OUT(float) c, int n) {
  SHARED float left[TILE * TILE], right[TILE * TILE];
  int column = GLOBAL_ID(x, 0), row = GLOBAL_ID(y, 1), x = LOCAL_ID(x, 0), y = LOCAL_ID(y, 1);
  float sum = 0;
  for (int tile = 0; tile < n / TILE; tile++) {
    left[y * TILE + x] = a[row * n + tile * TILE + x];
    right[y * TILE + x] = b[(tile * TILE + y) * n + column];
    BARRIER();
    for (int k = 0; k < TILE; k++) sum += left[y * TILE + k] * right[k * TILE + x];
    BARRIER();
  }
  c[row * n + column] = sum;
}

KERNEL nbody(IN(float4) bodies, OUT(float4) out, int n) {
  int i = GLOBAL_ID(x, 0);
  if (i >= n) return;
  float4 own = bodies[i];
  float x = 0, y = 0, z = 0;
  for (int j = 0; j < n; j++) {
    float4 other = bodies[j];
    float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
    float square = dx * dx + dy * dy + dz * dz + 0.01f, scale = other.w / (square * sqrt(square));
    x += dx * scale, y += dy * scale, z += dz * scale;
  }
  out[i] = FLOAT4(x, y, z, 0.0f);
}

KERNEL mandelbrot(OUT(uint) out, int n) {
  int x = GLOBAL_ID(x, 0), y = GLOBAL_ID(y, 1);
  if (x >= n || y >= n) return;
  float step = 2.5f / n, real = x * step - 2.0f, imaginary = y * step - 1.25f, a = 0, b = 0;
  uint count = 0;
  for (; count < 256 && a * a + b * b <= 4.0f; count++) {
    float next = a * a - b * b + real;
    b = 2.0f * a * b + imaginary, a = next;
  }
  out[y * n + x] = count;
}

FUNCTION float normal_below(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
  float series = 0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.8212559f + k * 1.3302745f)));
  float tail = 0.3989423f * exp(-0.5f * d * d) * k * series;
  return d > 0 ? 1.0f - tail : tail;
}

KERNEL black_scholes(IN(float) spots, IN(float) strikes, IN(float) times, OUT(float) out, int n) {
  int i = GLOBAL_ID(x, 0);
  if (i >= n) return;
  float spot = spots[i], strike = strikes[i], years = times[i], rate = 0.02f, volatility = 0.3f;
  float spread = volatility * sqrt(years);
  float d = (log(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
  out[i] = spot * normal_below(d) - strike * exp(-rate * years) * normal_below(d - spread);
}

CONSTANT uint START[8] = {
  0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};
CONSTANT uint ROUNDS[64] = {
  0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
  0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
  0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
  0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
  0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
  0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
  0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
  0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

FUNCTION uint turn(uint x, int by) { return x >> by | x << (32 - by); }

KERNEL sha256(IN(uint) messages, OUT(uint) out, int n) {
  int i = GLOBAL_ID(x, 0);
  if (i >= n) return;
  uint w[64] = {0};
  for (int t = 0; t < 8; t++) w[t] = messages[8 * i + t];
  w[8] = 1u << 31, w[15] = 256;
#pragma unroll
  for (int t = 16; t < 64; t++) {
    uint s0 = turn(w[t - 15], 7) ^ turn(w[t - 15], 18) ^ w[t - 15] >> 3;
    uint s1 = turn(w[t - 2], 17) ^ turn(w[t - 2], 19) ^ w[t - 2] >> 10;
    w[t] = w[t - 16] + s0 + w[t - 7] + s1;
  }
  uint a = START[0], b = START[1], c = START[2], d = START[3];
  uint e = START[4], f = START[5], g = START[6], h = START[7];
#pragma unroll
  for (int t = 0; t < 64; t++) {
    uint t1 = h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g)) + ROUNDS[t] + w[t];
    uint t2 = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
  }
  uint state[8] = {a, b, c, d, e, f, g, h};
  for (int t = 0; t < 8; t++) out[8 * i + t] = START[t] + state[t];
}

KERNEL row_dot(IN(float) matrix, IN(float) vector, OUT(float) out, int n) {
  int y = GLOBAL_ID(x, 0);
  if (y >= n) return;
  float sums[16] = {0}, sum = 0;
  for (int x = 0; x < n; x += 16)
#pragma unroll
    for (int i = 0; i < 16; i++) sums[i] += matrix[y * n + x + i] * vector[x + i];
#pragma unroll
  for (int i = 0; i < 16; i++) sum += sums[i];
  out[y] = sum;
}

GROUP_KERNEL(LANES, 1) row_product(IN(float) matrix, IN(float) vector, OUT(float) out, int n) {
  ROOM_TO_COMBINE;
  int lane = LOCAL_ID(x, 0), y = GROUP_ID(y, 1);
  float sum = 0;
  for (int x = lane; x < n; x += LANES) sum += matrix[y * n + x] * vector[x];
  COMBINE(sum, ADD);
  if (lane == 0) out[y] = sum;
}

GROUP_KERNEL(LANES, 1) row_softmax(IN(float) matrix, OUT(float) out, int n) {
  ROOM_TO_COMBINE;
  int lane = LOCAL_ID(x, 0), start = GROUP_ID(y, 1) * n;
  float most = -3.4028235e38f, sum = 0;
  for (int x = lane; x < n; x += LANES) most = fmax(most, matrix[start + x]);
  COMBINE(most, fmax);
  for (int x = lane; x < n; x += LANES) sum += exp(matrix[start + x] - most);
  COMBINE(sum, ADD);
  float scale = 1.0f / sum;
  for (int x = lane; x < n; x += LANES) out[start + x] = exp(matrix[start + x] - most) * scale;
}

GROUP_KERNEL(LANES, 1) row_norm(IN(float) matrix, IN(float) gains, IN(float) biases, OUT(float) out, int n) {
  ROOM_TO_COMBINE;
  int lane = LOCAL_ID(x, 0), start = GROUP_ID(y, 1) * n;
  float sum = 0, squares = 0;
  for (int x = lane; x < n; x += LANES) sum += matrix[start + x];
  COMBINE(sum, ADD);
  float mean = sum / n;
  for (int x = lane; x < n; x += LANES) squares += (matrix[start + x] - mean) * (matrix[start + x] - mean);
  COMBINE(squares, ADD);
  float scale = 1.0f / sqrt(squares / n + 1e-5f);
  for (int x = lane; x < n; x += LANES) out[start + x] = (matrix[start + x] - mean) * scale * gains[x] + biases[x];
}

GROUP_KERNEL(TILE, TILE) blocked(IN(float) a, IN(float) b, OUT(float) c, int n) {
  SHARED float left[SPAN * TILE], right[TILE * SPAN];
  int across = GROUP_ID(x, 0) * SPAN, down = GROUP_ID(y, 1) * SPAN, x = LOCAL_ID(x, 0), y = LOCAL_ID(y, 1);
  float sums[OWN][OWN] = {{0}};
  for (int start = 0; start < n; start += TILE) {
    for (uint at = y * TILE + x; at < SPAN * TILE; at += TILE * TILE) {
      left[at] = a[(down + at / TILE) * n + start + at % TILE];
      right[at] = b[(start + at / SPAN) * n + across + at % SPAN];
    }
    BARRIER();
    for (int k = 0; k < TILE; k++)
#pragma unroll
      for (int row = 0; row < OWN; row++)
#pragma unroll
        for (int column = 0; column < OWN; column++)
          sums[row][column] = fma(left[(y * OWN + row) * TILE + k], right[k * SPAN + x * OWN + column], sums[row][column]);
    BARRIER();
  }
#pragma unroll
  for (int row = 0; row < OWN; row++)
#pragma unroll
    for (int column = 0; column < OWN; column++) c[(down + y * OWN + row) * n + across + x * OWN + column] = sums[row][column];
}

GROUP_KERNEL(TILE, TILE) turn_tiles(IN(float) matrix, OUT(float) out, int n) {
  SHARED float tile[TILE * TILE];
  int across = GROUP_ID(x, 0) * TILE, down = GROUP_ID(y, 1) * TILE, x = LOCAL_ID(x, 0), y = LOCAL_ID(y, 1);
  tile[y * TILE + x] = matrix[(across + y) * n + down + x];
  BARRIER();
  out[(down + y) * n + across + x] = tile[x * TILE + y];
}

KERNEL sparse_product(IN(int) starts, IN(int) columns, IN(float) values, IN(float) vector, OUT(float) out, int n) {
  int y = GLOBAL_ID(x, 0);
  if (y >= n) return;
  float sum = 0;
  for (int at = starts[y]; at < starts[y + 1]; at++) sum += values[at] * vector[columns[at]];
  out[y] = sum;
}

KERNEL heat(IN(float) grid, OUT(float) out, int n) {
  int x = GLOBAL_ID(x, 0), row = GLOBAL_ID(y, 1), y = row % n, z = row / n, at = row * n + x;
  if (x >= n || row >= n * n) return;
  if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) out[at] = grid[at];
  else out[at] = 0.4f * grid[at] + 0.1f * (grid[at - 1] + grid[at + 1] + grid[at - n] + grid[at + n] + grid[at - n * n] + grid[at + n * n]);
}

KERNEL tree_search(IN(uint4) nodes, IN(uint) keys, OUT(uint) out, int n) {
  int i = GLOBAL_ID(x, 0);
  if (i >= n) return;
  uint key = keys[i], found = 0, at = 0;
  do {
    uint4 node = nodes[at];
    if (key < node.x) at = node.y;
    else at = node.z, found = node.w;
  } while (at != 0);
  out[i] = found;
}

KERNEL nothing(OUT(uint) out, int n) {}
