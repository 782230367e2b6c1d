// The peers of the benchmark's kernels in ISPC, with the same rules for floats. A kernel for a GPU keeps its algorithm:
// a group is a step of a task, and each stretch between barriers is a `foreach`. What a subgroup does with shuffles is
// one of ISPC's own reductions, and where an item has a loop over a row, the lanes go along that row.
//
// ISPC has no fused multiply-add but by contraction, so the kernel that needs one is built apart, with FUSED.

#define GROUP 256
#define EACH 16
#define BLOCK (GROUP * EACH)
#define TILE 16
#define OWN 4
#define SPAN (OWN * TILE)
#define TASKS 64

// Shares `count` steps among tasks. The body does those from `first` to `end`.
#define KERNEL(name, count)                                                                               \
  static inline void name##_steps(void *uniform buffers[], uniform int n, uniform int first, uniform int end); \
  task void name##_task(void *uniform buffers[], uniform int n, uniform int steps, uniform int each) {    \
    name##_steps(buffers, n, taskIndex * each, min(steps, (uniform int)(taskIndex + 1) * each));          \
  }                                                                                                       \
  export void ispc_##name(void *uniform buffers[], uniform int n) {                                       \
    uniform int steps = count;                                                                            \
    uniform int each = (steps + TASKS - 1) / TASKS;                                                      \
    if (each > 64) each = (each + 15) / 16 * 16;                                                          \
    launch[(steps + each - 1) / each] name##_task(buffers, n, steps, each);                               \
  }                                                                                                       \
  static inline void name##_steps(void *uniform buffers[], uniform int n, uniform int first, uniform int end)
#define BUFFER(type, name, index) uniform type *uniform name = (uniform type *uniform)buffers[index]
#define STEPS(name) for (uniform int name = first; name < end; name++)
#define COUNT(name, count) for (uniform int name = 0; name < count; name++)
// For the steps of a kernel whose items are too long to be shared out in 64s.
#define SIXTEENS(n) ((n + 15) / 16)

#ifdef FUSED

KERNEL(blocked, n / SPAN * (n / SPAN)) {
  BUFFER(float, a, 0); BUFFER(float, b, 1); BUFFER(float, c, 2);
  STEPS(group) {
    uniform int across = group % (n / SPAN), down = group / (n / SPAN);
    uniform float left[SPAN * TILE], right[TILE * SPAN], sums[SPAN * SPAN];
    foreach (at = 0 ... SPAN * SPAN) sums[at] = 0;
    for (uniform int start = 0; start < n; start += TILE) {
      COUNT(y, SPAN) foreach (x = 0 ... TILE) left[y * TILE + x] = a[(down * SPAN + y) * n + start + x];
      COUNT(y, TILE) foreach (x = 0 ... SPAN) right[y * SPAN + x] = b[(start + y) * n + across * SPAN + x];
      // The lanes go along the results, so that no load is strided.
      COUNT(y, TILE) foreach (x = 0 ... SPAN) {
        uniform float *uniform own = sums + y * OWN * SPAN, *uniform factors = left + y * OWN * TILE;
        float p = own[x], q = own[SPAN + x], r = own[2 * SPAN + x], s = own[3 * SPAN + x];
        COUNT(k, TILE) {
          float value = right[k * SPAN + x];
          p += factors[k] * value, q += factors[TILE + k] * value;
          r += factors[2 * TILE + k] * value, s += factors[3 * TILE + k] * value;
        }
        own[x] = p, own[SPAN + x] = q, own[2 * SPAN + x] = r, own[3 * SPAN + x] = s;
      }
    }
    COUNT(y, SPAN) foreach (x = 0 ... SPAN) c[(down * SPAN + y) * n + across * SPAN + x] = sums[y * SPAN + x];
  }
}

#else

KERNEL(saxpy, n) {
  BUFFER(float, xs, 0); BUFFER(float, ys, 1); BUFFER(float, out, 2);
  foreach (i = first ... end) out[i] = 2.1f * xs[i] + ys[i];
}

KERNEL(block_sums, (n + BLOCK - 1) / BLOCK) {
  BUFFER(uint, values, 0); BUFFER(uint, totals, 1);
  STEPS(group) {
    uniform uint sums[GROUP];
    foreach (me = 0 ... GROUP) {
      uint own = 0;
      COUNT(k, EACH) if (group * BLOCK + k * GROUP + me < n) own += values[group * BLOCK + k * GROUP + me];
      sums[me] = own;
    }
    for (uniform int distance = GROUP / 2; distance > 0; distance /= 2)
      foreach (me = 0 ... distance) sums[me] += sums[me + distance];
    totals[group] = sums[0];
  }
}

KERNEL(block_scan, (n + BLOCK - 1) / BLOCK) {
  BUFFER(uint, values, 0); BUFFER(uint, before, 1); BUFFER(uint, out, 2);
  STEPS(group) {
    uniform uint sums[GROUP], totals[GROUP], others[GROUP];
    // Lanes would gather here, so the items go one by one.
    COUNT(me, GROUP) {
      uniform int start = group * BLOCK + me * EACH;
      uniform uint total = 0;
      for (uniform int i = start; i < min(start + EACH, n); i++) total += values[i];
      sums[me] = totals[me] = total;
    }
    for (uniform int distance = 1; distance < GROUP; distance *= 2) {
      foreach (me = distance ... GROUP) others[me] = sums[me - distance];
      foreach (me = distance ... GROUP) sums[me] += others[me];
    }
    COUNT(me, GROUP) {
      uniform int start = group * BLOCK + me * EACH;
      uniform uint sum = sums[me] - totals[me] + (group > 0 ? before[group - 1] : 0);
      for (uniform int i = start; i < min(start + EACH, n); i++) out[i] = sum += values[i];
    }
  }
}

KERNEL(count_bytes, (n + BLOCK - 1) / BLOCK) {
  BUFFER(uint, values, 0); BUFFER(uint, bins, 1);
  uniform uint totals[GROUP];
  foreach (me = 0 ... GROUP) totals[me] = 0;
  STEPS(group) {
    uniform uint own[GROUP];
    foreach (me = 0 ... GROUP) own[me] = 0;
    COUNT(me, GROUP) COUNT(k, EACH) if (group * BLOCK + k * GROUP + me < n) own[values[group * BLOCK + k * GROUP + me] >> 24]++;
    foreach (me = 0 ... GROUP) totals[me] += own[me];
  }
  COUNT(me, GROUP) atomic_add_global(&bins[me], totals[me]);
}

KERNEL(stencil, n) {
  BUFFER(float, grid, 0); BUFFER(float, out, 1);
  STEPS(y) foreach (x = 0 ... n) {
    int at = y * n + x;
    cif (x == 0 || y == 0 || x == n - 1 || y == n - 1) out[at] = grid[at];
    else out[at] = 0.2f * (grid[at] + grid[at - 1] + grid[at + 1] + grid[at - n] + grid[at + n]);
  }
}

KERNEL(multiply, n / TILE * (n / TILE)) {
  BUFFER(float, a, 0); BUFFER(float, b, 1); BUFFER(float, c, 2);
  STEPS(group) {
    uniform int across = group % (n / TILE) * TILE, down = group / (n / TILE) * TILE;
    uniform float left[TILE * TILE], right[TILE * TILE], sums[TILE * TILE];
    foreach (at = 0 ... TILE * TILE) sums[at] = 0;
    for (uniform int start = 0; start < n; start += TILE) {
      COUNT(y, TILE) foreach (x = 0 ... TILE) {
        left[y * TILE + x] = a[(down + y) * n + start + x];
        right[y * TILE + x] = b[(start + y) * n + across + x];
      }
      COUNT(y, TILE) foreach (x = 0 ... TILE) {
        float sum = sums[y * TILE + x];
        COUNT(k, TILE) sum += left[y * TILE + k] * right[k * TILE + x];
        sums[y * TILE + x] = sum;
      }
    }
    COUNT(y, TILE) foreach (x = 0 ... TILE) c[(down + y) * n + across + x] = sums[y * TILE + x];
  }
}

KERNEL(nbody, SIXTEENS(n)) {
  BUFFER(float, bodies, 0); BUFFER(float, out, 1);
  foreach (i = 16 * first ... min(16 * end, n)) {
    float own_x = bodies[4 * i], own_y = bodies[4 * i + 1], own_z = bodies[4 * i + 2], x = 0, y = 0, z = 0;
    COUNT(j, n) {
      float dx = bodies[4 * j] - own_x, dy = bodies[4 * j + 1] - own_y, dz = bodies[4 * j + 2] - own_z;
      float square = dx * dx + dy * dy + dz * dz + 0.01f;
      float scale = bodies[4 * j + 3] / (square * sqrt(square));
      x += dx * scale, y += dy * scale, z += dz * scale;
    }
    out[4 * i] = x, out[4 * i + 1] = y, out[4 * i + 2] = z, out[4 * i + 3] = 0;
  }
}

KERNEL(mandelbrot, n) {
  BUFFER(uint, out, 0);
  uniform float step = 2.5f / n;
  STEPS(y) foreach (x = 0 ... n) {
    float real = x * step - 2.0f, imaginary = y * step - 1.25f, a = 0, b = 0;
    int count = 0;
    for (; count < 256; count++) {
      if (a * a + b * b > 4.0f) break;
      unmasked {
        float next = a * a - b * b + real;
        b = 2.0f * a * b + imaginary, a = next;
      }
    }
    out[y * n + x] = count;
  }
}

static inline float normal_below(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * abs(d));
  float series = 0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.8212559f + k * 1.3302745f)));
  float tail = 0.3989423f * exp(-0.5f * d * d) * k * series;
  return d > 0 ? 1.0f - tail : tail;
}

KERNEL(black_scholes, n) {
  BUFFER(float, spots, 0); BUFFER(float, strikes, 1); BUFFER(float, times, 2); BUFFER(float, out, 3);
  foreach (i = first ... end) {
    float spot = spots[i], strike = strikes[i], years = times[i], rate = 0.02f, volatility = 0.3f;
    float spread = volatility * sqrt(years);
    float d = (log(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
    out[i] = spot * normal_below(d) - strike * exp(-rate * years) * normal_below(d - spread);
  }
}

static const uniform uint START[8] = {
  0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};
static const uniform uint ROUNDS[64] = {
  0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
  0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
  0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
  0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
  0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
  0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
  0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
  0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

static inline uint turn(uint x, uniform int by) { return x >> by | x << (32 - by); }

KERNEL(sha256, n) {
  BUFFER(uint, messages, 0); BUFFER(uint, out, 1);
  foreach (i = first ... end) {
    uint w[64];
    COUNT(t, 8) w[t] = messages[8 * i + t], w[8 + t] = 0;
    w[8] = 1u << 31, w[15] = 256;
    for (uniform int t = 16; t < 64; t++) {
      uint s0 = turn(w[t - 15], 7) ^ turn(w[t - 15], 18) ^ w[t - 15] >> 3;
      uint s1 = turn(w[t - 2], 17) ^ turn(w[t - 2], 19) ^ w[t - 2] >> 10;
      w[t] = w[t - 16] + s0 + w[t - 7] + s1;
    }
    uint a = START[0], b = START[1], c = START[2], d = START[3];
    uint e = START[4], f = START[5], g = START[6], h = START[7];
#pragma unroll 8
    COUNT(t, 64) {
      uint t1 = h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g)) + ROUNDS[t] + w[t];
      uint t2 = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
    }
    uint state[8] = {a, b, c, d, e, f, g, h};
    COUNT(t, 8) out[8 * i + t] = START[t] + state[t];
  }
}

static inline uniform float dot(uniform float row[], uniform float vector[], uniform int n) {
  float sum = 0;
  foreach (x = 0 ... n) sum += row[x] * vector[x];
  return reduce_add(sum);
}

KERNEL(row_dot, n) {
  BUFFER(float, matrix, 0); BUFFER(float, vector, 1); BUFFER(float, out, 2);
  STEPS(y) out[y] = dot(matrix + y * n, vector, n);
}

KERNEL(row_product, n) {
  BUFFER(float, matrix, 0); BUFFER(float, vector, 1); BUFFER(float, out, 2);
  STEPS(y) out[y] = dot(matrix + y * n, vector, n);
}

KERNEL(row_softmax, n) {
  BUFFER(float, matrix, 0); BUFFER(float, out, 1);
  STEPS(y) {
    float own = -3.4028235e38f, sum = 0;
    foreach (x = 0 ... n) own = max(own, matrix[y * n + x]);
    uniform float most = reduce_max(own);
    foreach (x = 0 ... n) sum += exp(matrix[y * n + x] - most);
    uniform float scale = 1.0f / reduce_add(sum);
    foreach (x = 0 ... n) out[y * n + x] = exp(matrix[y * n + x] - most) * scale;
  }
}

KERNEL(row_norm, n) {
  BUFFER(float, matrix, 0); BUFFER(float, gains, 1); BUFFER(float, biases, 2); BUFFER(float, out, 3);
  STEPS(y) {
    float sum = 0, squares = 0;
    foreach (x = 0 ... n) sum += matrix[y * n + x];
    uniform float mean = reduce_add(sum) / n;
    foreach (x = 0 ... n) squares += (matrix[y * n + x] - mean) * (matrix[y * n + x] - mean);
    uniform float scale = 1.0f / sqrt(reduce_add(squares) / n + 1e-5f);
    foreach (x = 0 ... n) out[y * n + x] = (matrix[y * n + x] - mean) * scale * gains[x] + biases[x];
  }
}

KERNEL(turn_tiles, n / TILE * (n / TILE)) {
  BUFFER(float, matrix, 0); BUFFER(float, out, 1);
  STEPS(group) {
    uniform int across = group % (n / TILE) * TILE, down = group / (n / TILE) * TILE;
    uniform float tile[TILE * TILE];
    COUNT(y, TILE) foreach (x = 0 ... TILE) tile[y * TILE + x] = matrix[(across + y) * n + down + x];
    COUNT(y, TILE) foreach (x = 0 ... TILE) out[(down + y) * n + across + x] = tile[x * TILE + y];
  }
}

KERNEL(sparse_product, n) {
  BUFFER(int, starts, 0); BUFFER(int, columns, 1); BUFFER(float, values, 2); BUFFER(float, vector, 3); BUFFER(float, out, 4);
  // The rows are short and uneven, so the lanes stay idle.
  STEPS(y) {
    uniform float sum = 0;
    for (uniform int at = starts[y]; at < starts[y + 1]; at++) sum += values[at] * vector[columns[at]];
    out[y] = sum;
  }
}

KERNEL(heat, n * n) {
  BUFFER(float, grid, 0); BUFFER(float, out, 1);
  STEPS(row) {
    uniform int y = row % n, z = row / n;
    foreach (x = 0 ... n) {
      int at = row * n + x;
      cif (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) out[at] = grid[at];
      else out[at] = 0.4f * grid[at] + 0.1f * (grid[at - 1] + grid[at + 1] + grid[at - n] + grid[at + n] + grid[at - n * n] + grid[at + n * n]);
    }
  }
}

KERNEL(tree_search, n) {
  BUFFER(uint, nodes, 0); BUFFER(uint, keys, 1); BUFFER(uint, out, 2);
  foreach (i = first ... end) {
    uint key = keys[i], found = 0;
    int node = 0;
    do {
      bool is_below = key < nodes[4 * node];
      if (!is_below) found = nodes[4 * node + 3];
      node = nodes[4 * node + (is_below ? 1 : 2)];
    } while (node != 0);
    out[i] = found;
  }
}

KERNEL(nothing, n) {}

#endif
