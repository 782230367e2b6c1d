// Stands in for an OpenCL loader with one GPU that, like many in laptops, has neither doubles nor
// correctly rounded division. It can be opened, which it logs to standard error, but runs nothing.
//
// MOCK_FLUSHES=1  takes its subnormal numbers away too

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = -30 };
static int handle;

static int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out) {
  if (out && room < size) return INVALID_VALUE;
  if (out) memcpy(out, value, size);
  if (size_out) *size_out = size;
  return 0;
}

#define TEXT(text) return answer(text, sizeof text, room, out, size)
#define NUMBER(number) return answer(&(uint64_t){number}, 8, room, out, size)

static int list(void **out, unsigned *count) {
  if (out) *out = &handle;
  if (count) *count = 1;
  return 0;
}

int clGetPlatformIDs(unsigned room, void **out, unsigned *count) { return list(out, count); }
int clGetDeviceIDs(void *platform, uint64_t kind, unsigned room, void **out, unsigned *count) { return list(out, count); }
int clGetPlatformInfo(void *platform, unsigned question, size_t room, void *out, size_t *size) { TEXT("Mock"); }

int clGetDeviceInfo(void *device, unsigned question, size_t room, void *out, size_t *size) {
  switch (question) {
    case 0x1000: NUMBER(4);                               // its type: a GPU
    case 0x100D: NUMBER(64);                              // the bits of an address
    case 0x1017: case 0x104D: NUMBER(65536);              // the largest parameter and variable
    case 0x101B: NUMBER(getenv("MOCK_FLUSHES") ? 6 : 7);  // what `float` has
    case 0x1026: case 0x1053: NUMBER(1);                  // little-endian; shared virtual memory
    case 0x102B: TEXT("Laptop");
    case 0x102D: TEXT("1.0");
    case 0x102E: TEXT("FULL_PROFILE");
    case 0x102F: TEXT("OpenCL 2.1");
    case 0x105B: TEXT("SPIR-V_1.2");
    default: return INVALID_VALUE;
  }
}

void *clCreateContext(void *properties, unsigned count, void *devices, void *notify, void *data, int *status) {
  fprintf(stderr, "mock: opened Laptop\n");
  *status = 0;
  return &handle;
}

void *clCreateCommandQueueWithProperties(void *context, void *device, void *properties, int *status) { *status = 0; return &handle; }
int clFinish(void *queue) { return 0; }
int clReleaseCommandQueue(void *queue) { return 0; }
int clReleaseContext(void *context) { return 0; }
