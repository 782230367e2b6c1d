// Preloaded into lavapipe when its optimiser is off. Each value then has a place on the stack, so that the frame of a
// large shader is more than the 8 MiB that the driver's threads would get.

#define _GNU_SOURCE
#include <pthread.h>

__attribute__((constructor)) static void enlarge_stacks(void) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 20);
  pthread_setattr_default_np(&attributes);
}
