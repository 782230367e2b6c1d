// ISPC's tasks, on OpenMP's threads. The kernels wait after each launch, so the launch can do all the work.

#include <omp.h>
#include <stdint.h>
#include <stdlib.h>

typedef void Task(void *data, int thread, int threads, int index, int count, int x, int y, int z, int width, int height,
                  int depth);

void *ISPCAlloc(void **handle, int64_t size, int32_t align) {
  return *handle = aligned_alloc(align, (size + align - 1) / align * align);
}

void ISPCLaunch(void **handle, Task *task, void *data, int count, int height, int depth) {
#pragma omp parallel for schedule(guided)
  for (int i = 0; i < count; i++) task(data, omp_get_thread_num(), omp_get_num_threads(), i, count, i, 0, 0, count, 1, 1);
}

void ISPCSync(void *handle) { free(handle); }
