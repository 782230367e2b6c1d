// Stands in for libcuda and libamdhip64: two GPUs whose memory is the host's. It runs no kernel, but
// logs what it is asked to standard error, and aborts on a call that the references do not allow.
//
// MOCK_FAIL=NAME:STATUS  fails that function
// MOCK_SIZES="8 4"       the sizes of the kernel's parameters, which CUDA reads from the PTX
// MOCK_FAULT=1           has each launch claim the fault record
// MOCK_SM=70             the compute capability, and MOCK_GFX=gfx1103 the processor
// MOCK_ROCM=60300000     the version of the HIP runtime

#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOG(...) fprintf(stderr, "mock: " __VA_ARGS__)
#define REQUIRE(condition) do { if (!(condition)) { LOG("MISUSE in %s: %s\n", __func__, #condition); abort(); } } while (0)
#define ENTER int failure = injected(__func__); if (failure) return failure

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_FOUND = 500, MEMORY = 1 << 20, MOST_STACK = 1 << 16 };

// What the program holds, and how deep its stack of contexts is.
static int blocks, modules, streams, contexts, depth;
// The GPU that is current, the one that the last stream belongs to, and whether work is queued.
static int current, owner, busy;
// A stream is the address of its GPU's element.
static char queues[2];
static size_t stack = 1024;
static int has_state;
// The last word is not part of the variable.
static uint64_t state[9];
static const char *code;

__attribute__((destructor)) static void leave(void) {
  LOG("held %d\n", blocks + modules + streams + contexts + depth + current);
}

static int injected(const char *name) {
  const char *fail = getenv("MOCK_FAIL");
  size_t length = strlen(name);
  return fail && !strncmp(fail, name, length) && fail[length] == ':' ? atoi(fail + length + 1) : 0;
}

static const char *setting(const char *name, const char *usual) { return getenv(name) ? getenv(name) : usual; }
static int total_memory(size_t *bytes) { *bytes = 8ul << 30; return 0; }

static void dump(const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) fprintf(stderr, "%02x", ((const uint8_t *)bytes)[i]);
}

static int allocate(void **address, size_t size) {
  REQUIRE(current == owner && size > 0);
  if (size > MEMORY) return OUT_OF_MEMORY;
  *address = memset(aligned_alloc(256, (size + 255) & -256), 0xee, size);
  blocks++;
  return 0;
}

static int release(void *address) { REQUIRE(!busy); free(address); blocks--; return 0; }
static int enqueue(void *stream) { REQUIRE(stream == &queues[current]); busy = 1; return 0; }
static int synchronize(void *stream) { enqueue(stream); busy = 0; return 0; }
static int fill(void *to, int byte, size_t size, void *stream) { memset(to, byte, size); return enqueue(stream); }

static int copy(void *to, const void *from, size_t size, void *stream) {
  memcpy(to, from, size);
  REQUIRE(state[8] == 0);
  if (to == state) LOG("state of %zu bytes, stack %lu\n", size, state[2]);
  return enqueue(stream);
}

static int create_stream(void **stream) { LOG("opened %d\n", current); *stream = &queues[current]; owner = current; streams++; return 0; }
static int destroy_stream(void) { REQUIRE(!busy); streams--; return 0; }
static int unload(void *module) { REQUIRE(module == &modules && !busy); modules--; return 0; }

static int load(void **module, const char *image, size_t size) {
  REQUIRE(current == owner);
  has_state = memmem(image, size, "__warpway_state", 15) != NULL;
  *module = &modules;
  modules++;
  return 0;
}

static int find_function(void **function, const char *name) { *function = &code; return strcmp(name, "k") ? NOT_FOUND : 0; }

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
int cuStreamDestroy_v2(void *stream) { return destroy_stream(); }
int cuMemAlloc_v2(void **address, size_t size) { IN_CONTEXT; return allocate(address, size); }
int cuMemFree_v2(void *address) { IN_CONTEXT; return release(address); }
int cuMemsetD8Async(void *to, uint8_t byte, size_t size, void *stream) { IN_CONTEXT; return fill(to, byte, size, stream); }
int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t size, void *stream) { IN_CONTEXT; return copy(to, from, size, stream); }
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t size, void *stream) { IN_CONTEXT; return copy(to, from, size, stream); }
int cuMemcpyDtoDAsync_v2(void *to, void *from, size_t size, void *stream) { IN_CONTEXT; return copy(to, from, size, stream); }
int cuModuleUnload(void *module) { IN_CONTEXT; return unload(module); }
int cuModuleGetFunction(void **function, void *module, const char *name) { IN_CONTEXT; return find_function(function, name); }
int cuModuleGetGlobal_v2(void **address, size_t *size, void *module, const char *name) { IN_CONTEXT; return find_variable(address, size, name); }
int cuFuncGetAttribute(int *value, int attribute, void *function) { IN_CONTEXT; return describe(value, attribute); }

int cuModuleLoadDataEx(void **module, const char *text, unsigned count, int *options, void **values) {
  REQUIRE(count == 2 && options[0] == 5 && options[1] == 6 && strstr(text, ".entry k("));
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
  fputc('\n', stderr);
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
int hipStreamDestroy(void *stream) { return destroy_stream(); }
int hipMalloc(void **address, size_t size) { ENTER; return allocate(address, size); }
int hipFree(void *address) { return release(address); }
int hipMemsetD8Async(void *to, uint8_t byte, size_t size, void *stream) { ENTER; return fill(to, byte, size, stream); }
int hipMemcpyHtoDAsync(void *to, void *from, size_t size, void *stream) { ENTER; return copy(to, from, size, stream); }
int hipMemcpyDtoHAsync(void *to, void *from, size_t size, void *stream) { ENTER; return copy(to, from, size, stream); }
int hipMemcpyDtoDAsync(void *to, void *from, size_t size, void *stream) { ENTER; return copy(to, from, size, stream); }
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
