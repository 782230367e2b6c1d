// Stands in for libcuda and libamdhip64: two GPUs whose memory is the host's. It runs no kernel, but
// logs what it is asked to standard error, and aborts on a call that the references do not allow.
//
// MOCK_FAIL=NAME:STATUS  fails that function
// MOCK_SIZES="8 4"       the sizes of the kernel's parameters, which CUDA reads from the PTX
// MOCK_FAULT=1           has each launch claim the fault record
// MOCK_SM=70             the compute capability, and MOCK_GFX=gfx1103 the processor
// MOCK_ROCM=60300000     the version of the HIP runtime
// MOCK_PROGRAM=1         serves a whole program: any kernel, 256 MiB whose words start as 1000, and little log

#define _GNU_SOURCE
#include <stdint.h>
#ifdef _WIN32
#include "windows.h"
#else
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define aligned_free free
__attribute__((destructor)) static void leave(void);
#endif

#define PROGRAM (getenv("MOCK_PROGRAM") != NULL)
#define LOG(...) (PROGRAM || fprintf(stderr, "mock: " __VA_ARGS__))
#define REQUIRE(condition) do { if (!(condition)) { fprintf(stderr, "mock: MISUSE in %s: %s\n", __func__, #condition); abort(); } } while (0)
#define ENTER int failure = injected(__func__); if (failure) return failure

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_FOUND = 500, MEMORY = 1 << 20, MOST_STACK = 1 << 16 };

// What the program holds, and how deep its stack of contexts is.
static int modules, streams, events, contexts, depth;
// The GPU that is current, and the one that the last stream belongs to.
static int current, owner;
static struct Stream { int gpu, busy; } queues[16];
static int queues_made;
struct Event { struct Stream *stream; uint64_t time; };
// Each allocation of a GPU's memory or of pinned memory.
static struct Block { char *start; size_t size; int is_pinned; } blocks[1024];
static size_t used;
// The allocations, and the calls that wait or may.
static uint64_t counts[2], launches;
static size_t stack = 1024;
static int has_state;
// The last word is not part of the variable.
static uint64_t state[9];
static const char *code;

static void leave(void) {
  int held = modules + streams + events + contexts + depth + current;
  for (int i = 0; i < 1024; i++) held += blocks[i].size > 0;
  fprintf(stderr, "mock: held %d\n", held);
}

static int injected(const char *name) {
  const char *fail = getenv("MOCK_FAIL");
  size_t length = strlen(name);
  return fail && !strncmp(fail, name, length) && fail[length] == ':' ? atoi(fail + length + 1) : 0;
}

static const char *setting(const char *name, const char *usual) { return getenv(name) ? getenv(name) : usual; }
static int total_memory(size_t *bytes) { *bytes = 8ull << 30; return 0; }

static void dump(const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) fprintf(stderr, "%02x", ((const uint8_t *)bytes)[i]);
}

void mock_counts(uint64_t *out) { memcpy(out, counts, sizeof counts); }

static struct Block *block_of(const void *address) {
  for (struct Block *it = blocks; it < blocks + 1024; it++)
    if ((size_t)((const char *)address - it->start) < it->size) return it;
  return NULL;
}

static int is_idle(void) {
  for (int i = 0; i < queues_made; i++) if (queues[i].gpu == current && queues[i].busy) return 0;
  return 1;
}

static int allocate(void **address, size_t size, int is_pinned) {
  REQUIRE(size > 0 && (PROGRAM || current == owner));
  if (!is_pinned && size > (PROGRAM ? 256 * MEMORY : MEMORY) - used) return OUT_OF_MEMORY;
  struct Block *block = blocks;
  while (block->size) block++;
  *block = (struct Block){*address = aligned_alloc(4096, (size + 4095) & -4096), size, is_pinned};
  for (size_t i = 0; i < (size + 7) / 8; i++) ((uint64_t *)*address)[i] = PROGRAM ? 1000 : 0xeeeeeeeeeeeeeeee;
  used += is_pinned ? 0 : size;
  counts[0]++;
  return 0;
}

// A real driver waits here. With only one stream, it must not have to.
static int release(void *address, int is_pinned) {
  struct Block *block = block_of(address);
  REQUIRE(block && block->start == address && block->is_pinned == is_pinned && (PROGRAM || is_idle()));
  used -= is_pinned ? 0 : block->size;
  aligned_free(address);
  block->size = 0;
  counts[1]++;
  return 0;
}

static int enqueue(struct Stream *stream) { REQUIRE(stream->gpu == current); stream->busy = 1; return 0; }
static int synchronize(struct Stream *stream) { enqueue(stream); stream->busy = 0; counts[1]++; return 0; }
static int fill(void *to, int byte, size_t size, void *stream) { memset(to, byte, size); return enqueue(stream); }

// A copy from or to memory that is not pinned may wait.
static int copy(void *to, const void *from, size_t size, void *stream) {
  memcpy(to, from, size);
  REQUIRE(PROGRAM || state[8] == 0);
  if (to == state) LOG("state of %zu bytes, stack %zu\n", size, (size_t)state[2]);
  counts[1] += !block_of(from) || (to != state && !block_of(to));
  return enqueue(stream);
}

static int copy_peer(void *to, int to_gpu, const void *from, int from_gpu, size_t size, void *stream) {
  REQUIRE(to_gpu == current && from_gpu >= 0 && from_gpu < 2 && block_of(to) && block_of(from));
  return copy(to, from, size, stream);
}

static int create_stream(void **stream) {
  LOG("opened %d\n", current);
  REQUIRE(queues_made < 16);
  queues[queues_made].gpu = owner = current;
  *stream = &queues[queues_made++];
  streams++;
  return 0;
}

static int destroy_stream(struct Stream *stream) { REQUIRE(!stream->busy); streams--; return 0; }
static int unload(void *module) { REQUIRE(module == &modules && (PROGRAM || is_idle())); modules--; return 0; }

// By the GPU's clock, each launch takes two milliseconds.
static int create_event(void **event) { *event = calloc(1, sizeof(struct Event)); events++; return 0; }
static int record(struct Event *event, void *stream) { *event = (struct Event){stream, 2 * launches}; return enqueue(stream); }
static int follow(void *stream, struct Event *event, unsigned flags) { REQUIRE(event->stream && !flags); return enqueue(stream); }
static int reach(struct Event *event) { REQUIRE(event->stream); counts[1]++; return 0; }
static int elapse(float *time, struct Event *first, struct Event *last) { *time = (float)last->time - first->time; return 0; }
static int destroy_event(void *event) { free(event); events--; return 0; }

static int load(void **module, const char *image, size_t size) {
  REQUIRE(PROGRAM || current == owner);
  has_state = memmem(image, size, "__warpway_state", 15) != NULL;
  *module = &modules;
  modules++;
  return 0;
}

static int find_function(void **function, const char *name) { *function = &code; return !PROGRAM && strcmp(name, "k") ? NOT_FOUND : 0; }

static int find_variable(void **address, size_t *size, const char *name) {
  if (!has_state || strcmp(name, "__warpway_state")) return NOT_FOUND;
  *address = state;
  *size = 64;
  return 0;
}

// The largest group, or the bytes of local memory.
static int describe(int *value, int attribute) { REQUIRE(attribute == 0 || attribute == 3); *value = attribute ? 4000 : 512; return 0; }
static int get_limit(size_t *value, int limit) { REQUIRE(limit == 0 && current == owner); *value = stack; return 0; }
static int set_limit(int limit, size_t value) { REQUIRE(limit == 0 && current == owner); stack = value < MOST_STACK ? value : MOST_STACK; return 0; }

#define SHAPE unsigned gx, unsigned gy, unsigned gz, unsigned x, unsigned y, unsigned z, unsigned shared, void *stream

static int launch(void *function, SHAPE) {
  REQUIRE(function == &code && x * y * z <= 512);
  LOG("launch on %d: %ux%ux%u groups of %ux%ux%u, shared %u, stack %zu\n", current, gx, gy, gz, x, y, z, shared, stack);
  launches++;
  if (getenv("MOCK_FAULT")) *(uint32_t *)state[0] = 1;
  return enqueue(stream);
}

// CUDA. Without a context, nothing is current.

#define IN_CONTEXT REQUIRE(depth == 1); ENTER

int cuInit(unsigned flags) { ENTER; return flags ? INVALID_VALUE : 0; }
int cuGetErrorString(int status, const char **text) { *text = "the mock said no"; return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int number) { REQUIRE(number < 2); *device = number; return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { ENTER; return total_memory(bytes); }
int cuDeviceGetName(char *name, int size, int device) { snprintf(name, size, "Mock %d", device); return 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  REQUIRE(attribute == 16 || attribute == 75 || attribute == 76);
  int capability = atoi(setting("MOCK_SM", "86"));
  *value = attribute == 16 ? 40 + device : attribute == 75 ? capability / 10 : capability % 10;
  return 0;
}

int cuDevicePrimaryCtxRetain(intptr_t *context, int device) { ENTER; *context = device + 1; contexts++; return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { contexts--; return 0; }
int cuCtxPushCurrent_v2(intptr_t context) { REQUIRE(contexts > 0); depth++; current = context - 1; return 0; }
int cuCtxPopCurrent_v2(void **context) { REQUIRE(depth > 0); depth--; current = 0; return 0; }
int cuCtxGetLimit(size_t *value, int limit) { IN_CONTEXT; return get_limit(value, limit); }
int cuCtxSetLimit(int limit, size_t value) { IN_CONTEXT; return set_limit(limit, value); }
int cuStreamCreate(void **stream, unsigned flags) { IN_CONTEXT; return create_stream(stream); }
int cuStreamSynchronize(void *stream) { synchronize(stream); IN_CONTEXT; return 0; }
int cuStreamDestroy_v2(void *stream) { return destroy_stream(stream); }
int cuMemAlloc_v2(void **address, size_t size) { IN_CONTEXT; return allocate(address, size, 0); }
int cuMemFree_v2(void *address) { IN_CONTEXT; return release(address, 0); }
int cuMemsetD8Async(void *to, uint8_t byte, size_t size, void *stream) { IN_CONTEXT; return fill(to, byte, size, stream); }
int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t size, void *stream) { IN_CONTEXT; return copy(to, from, size, stream); }
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t size, void *stream) { IN_CONTEXT; return copy(to, from, size, stream); }
int cuMemcpyDtoDAsync_v2(void *to, void *from, size_t size, void *stream) { IN_CONTEXT; return copy(to, from, size, stream); }
int cuMemcpyPeerAsync(void *to, intptr_t own, void *from, intptr_t peer, size_t size, void *stream) { IN_CONTEXT; return copy_peer(to, own - 1, from, peer - 1, size, stream); }
int cuMemHostAlloc(void **address, size_t size, unsigned flags) { IN_CONTEXT; REQUIRE(flags == 1); return allocate(address, size, 1); }
int cuMemFreeHost(void *address) { IN_CONTEXT; return release(address, 1); }
int cuEventCreate(void **event, unsigned flags) { IN_CONTEXT; REQUIRE(!flags); return create_event(event); }
int cuEventRecord(void *event, void *stream) { IN_CONTEXT; return record(event, stream); }
int cuEventSynchronize(void *event) { IN_CONTEXT; return reach(event); }
int cuEventElapsedTime(float *time, void *first, void *last) { IN_CONTEXT; return elapse(time, first, last); }
int cuEventDestroy_v2(void *event) { IN_CONTEXT; return destroy_event(event); }
int cuStreamWaitEvent(void *stream, void *event, unsigned flags) { IN_CONTEXT; return follow(stream, event, flags); }
int cuModuleUnload(void *module) { IN_CONTEXT; return unload(module); }
int cuModuleGetFunction(void **function, void *module, const char *name) { IN_CONTEXT; return find_function(function, name); }
int cuModuleGetGlobal_v2(void **address, size_t *size, void *module, const char *name) { IN_CONTEXT; return find_variable(address, size, name); }
int cuFuncGetAttribute(int *value, int attribute, void *function) { IN_CONTEXT; return describe(value, attribute); }

int cuModuleLoadDataEx(void **module, const char *text, unsigned count, int *options, void **values) {
  REQUIRE(count == 2 && options[0] == 5 && options[1] == 6 && strstr(text, PROGRAM ? ".entry " : ".entry k("));
  snprintf(values[0], (size_t)values[1], "line 7 is wrong");
  IN_CONTEXT;
  return load(module, text, strlen(text));
}

int cuLaunchKernel(void *function, SHAPE, void **arguments, void **extra) {
  IN_CONTEXT;
  REQUIRE(!extra);
  LOG("arguments");
  for (char *sizes = getenv("MOCK_SIZES"); sizes && *sizes;) {
    fputc(' ', stderr);
    dump(*arguments++, strtoul(sizes, &sizes, 10));
  }
  if (!PROGRAM) fputc('\n', stderr);
  return launch(function, gx, gy, gz, x, y, z, shared, stream);
}

// HIP.

int hipInit(unsigned flags) { ENTER; return flags ? INVALID_VALUE : 0; }
const char *hipGetErrorString(int status) { return "the mock said no"; }
int hipGetLastError(void) { return 0; }
int hipGetDeviceCount(int *count) { *count = 2; return 0; }
int hipRuntimeGetVersion(int *version) { ENTER; *version = atoi(setting("MOCK_ROCM", "70000000")); return 0; }
int hipDeviceTotalMem(size_t *bytes, int device) { ENTER; return total_memory(bytes); }
int hipGetDevice(int *device) { *device = current; return 0; }
int hipSetDevice(int device) { REQUIRE(device < 2); current = device; return 0; }

int hipGetDevicePropertiesR0600(char *properties, int device) {
  ENTER;
  memset(properties, 0x7f, 1472);
  sprintf(properties, "Mock %d", device);
  *(int *)(properties + 388) = 40 + device;
  strcpy(properties + 1160, setting("MOCK_GFX", "gfx90a:sramecc+:xnack-"));
  return 0;
}

int hipDeviceGetLimit(size_t *value, int limit) { ENTER; return get_limit(value, limit); }
int hipDeviceSetLimit(int limit, size_t value) { ENTER; return set_limit(limit, value); }
int hipStreamCreateWithFlags(void **stream, unsigned flags) { ENTER; return create_stream(stream); }
int hipStreamSynchronize(void *stream) { synchronize(stream); ENTER; return 0; }
int hipStreamDestroy(void *stream) { return destroy_stream(stream); }
int hipMalloc(void **address, size_t size) { ENTER; return allocate(address, size, 0); }
int hipFree(void *address) { return release(address, 0); }
int hipMemsetD8Async(void *to, uint8_t byte, size_t size, void *stream) { ENTER; return fill(to, byte, size, stream); }
int hipMemcpyHtoDAsync(void *to, void *from, size_t size, void *stream) { ENTER; return copy(to, from, size, stream); }
int hipMemcpyDtoHAsync(void *to, void *from, size_t size, void *stream) { ENTER; return copy(to, from, size, stream); }
int hipMemcpyDtoDAsync(void *to, void *from, size_t size, void *stream) { ENTER; return copy(to, from, size, stream); }
int hipMemcpyPeerAsync(void *to, int own, void *from, int peer, size_t size, void *stream) { ENTER; return copy_peer(to, own, from, peer, size, stream); }
int hipHostMalloc(void **address, size_t size, unsigned flags) { ENTER; REQUIRE(flags == 1); return allocate(address, size, 1); }
int hipHostFree(void *address) { return release(address, 1); }
int hipEventCreate(void **event) { ENTER; return create_event(event); }
int hipEventRecord(void *event, void *stream) { ENTER; return record(event, stream); }
int hipEventSynchronize(void *event) { ENTER; return reach(event); }
int hipEventElapsedTime(float *time, void *first, void *last) { ENTER; return elapse(time, first, last); }
int hipEventDestroy(void *event) { return destroy_event(event); }
int hipStreamWaitEvent(void *stream, void *event, unsigned flags) { ENTER; return follow(stream, event, flags); }
int hipModuleUnload(void *module) { return unload(module); }
int hipModuleGetFunction(void **function, void *module, const char *name) { ENTER; return find_function(function, name); }
int hipModuleGetGlobal(void **address, size_t *size, void *module, const char *name) { ENTER; return find_variable(address, size, name); }
int hipFuncGetAttribute(int *value, int attribute, void *function) { ENTER; return describe(value, attribute); }

int hipModuleLoadData(void **module, const char *image) {
  ENTER;
  // A shared object for AMD's HSA: of code object version 5 for gfx90a, or of version 6 for gfx11-generic.
  REQUIRE(!memcmp(image, "\177ELF", 4) && image[7] == 64 && image[16] == 3);
  REQUIRE(getenv("MOCK_GFX") ? image[8] == 4 && image[48] == 0x54 : image[8] == 3 && image[48] == 0x3f);
  return load(module, image, *(uint64_t *)(image + 40));
}

int hipModuleLaunchKernel(void *function, SHAPE, void **arguments, void **extra) {
  ENTER;
  REQUIRE(!arguments && extra[0] == (void *)1 && extra[2] == (void *)2 && extra[4] == (void *)3);
  LOG("arguments ");
  dump(extra[1], *(size_t *)extra[3]);
  fputc('\n', stderr);
  return launch(function, gx, gy, gz, x, y, z, shared, stream);
}
