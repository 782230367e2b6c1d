unsigned long warpway_global_id(unsigned);
void k(unsigned *restrict out, unsigned u) {
  unsigned long i = warpway_global_id(0);
  unsigned a = i + 1, b = i * 2654435761u, d = 5;
  for (;;) {
    b += u;
    a += 10;
    if (b & 1) continue;
    d = d * 1664525 + 1013904223;
    a += u;
    if (d & 1) break;
  }
  out[i] = a + 3 * b + 7 * d;
}
