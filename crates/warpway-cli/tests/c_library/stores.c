// Kernels that fault between two stores to one place, if `huge` is.
#include <stdlib.h>

void traps(size_t *restrict out, size_t huge) {
  *out = 1;
  if (huge) __builtin_trap();
  *out = 2;
}

void outgrows(size_t *restrict out, size_t huge) {
  *out = 1;
  volatile char bytes[huge];
  *out = 2;
  bytes[huge / 2] = 3;
}

static size_t depth(size_t n) { return n ? depth(n - 1) * 3 % 1001 ^ n : 1; }

void recurses(size_t *restrict out, size_t huge) {
  *out = 1;
  *out = depth(huge);
}

void allocates(size_t *restrict out, size_t huge) {
  *out = 1;
  *out = (size_t)malloc(huge);
}
