// Runs KERNEL on the host, for four items.
#include <stddef.h>

static size_t item;

size_t warpway_global_id(unsigned dim) { return dim ? 0 : item; }

void KERNEL(void);

int main(void) {
  for (; item < 4; item++) KERNEL();
}
