unsigned long warpway_global_id(unsigned);
static const unsigned table[] = {1, 2, 5, 10, 17, 26, 37, 50, 65, 82, 101, 122, 145, 170, 197, 226};
void k(unsigned *restrict out, unsigned u) {
  unsigned long i = warpway_global_id(0);
  unsigned a = i + 1, b = i * 2654435761u, c = 3, d = 5;
b0: a = b >> 3; b = c >> 3; out[75 + i] = c; if (1) goto b3;
b1: if ((c & 7) == 1) goto b3;
b2: a = a + table[b & 15]; a = a + 2; out[75 + i] = c; if ((c & 7) == 1) goto b4;
b3: d = d + 7; if ((a & 3) == 0) goto b1;
b4: a = a * 3 + c; if (c == d) goto b1;
b5: out[i] = a + 3 * b + 5 * c + 7 * d;
}
