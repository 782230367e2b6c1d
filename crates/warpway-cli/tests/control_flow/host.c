// Runs a kernel's items one after the other, and prints its output.
#include <stdio.h>

void k(unsigned *out, unsigned u);
static unsigned long item;
unsigned long warpway_global_id(unsigned dimension) { return item; }

int main(void) {
  unsigned out[150] = {0};
  for (; item < 75; item++) k(out, 5);
  for (int at = 0; at < 150; at++) printf("%u\n", out[at]);
}
