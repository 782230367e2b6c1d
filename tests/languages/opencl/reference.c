/* Has an OpenCL runtime compile a kernel from its source, and prints what the kernel writes.
 *
 *     reference SOURCE KERNEL GRID_X GRID_Y GROUP_X GROUP_Y WORDS OPTIONS [LOCAL_BYTES..]
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef void *handle;
int clGetPlatformIDs(unsigned, handle *, unsigned *);
int clGetDeviceIDs(handle, uint64_t, unsigned, handle *, unsigned *);
handle clCreateContext(void *, unsigned, handle *, void *, void *, int *);
handle clCreateCommandQueueWithProperties(handle, handle, void *, int *);
handle clCreateProgramWithSource(handle, unsigned, const char **, size_t *, int *);
int clBuildProgram(handle, unsigned, handle *, const char *, void *, void *);
int clGetProgramBuildInfo(handle, handle, unsigned, size_t, void *, size_t *);
handle clCreateKernel(handle, const char *, int *);
handle clCreateBuffer(handle, uint64_t, size_t, void *, int *);
int clSetKernelArg(handle, unsigned, size_t, const void *);
int clEnqueueNDRangeKernel(handle, handle, unsigned, size_t *, size_t *, size_t *, unsigned, void *, void *);
int clEnqueueReadBuffer(handle, handle, unsigned, size_t, size_t, void *, unsigned, void *, void *);

enum { ANY_DEVICE = 0xffffffff, COPY_HOST_MEMORY = 1 << 5, BUILD_LOG = 0x1183 };

#define CHECK(call) \
    if ((call), status) return fprintf(stderr, "%s gave %d\n", #call, status), 1

int main(int count, char **arguments) {
    static char text[1 << 20];
    FILE *file = count > 8 ? fopen(arguments[1], "r") : NULL;
    if (!file || !fread(text, 1, sizeof text - 1, file)) return 2;
    const char *source = text;
    size_t grid[2] = {atol(arguments[3]), atol(arguments[4])};
    size_t group[2] = {atol(arguments[5]), atol(arguments[6])}, words = atol(arguments[7]);
    uint64_t *out = calloc(words, 8);

    int status;
    handle platform, device, context, queue, program, kernel, buffer;
    CHECK(status = clGetPlatformIDs(1, &platform, NULL));
    CHECK(status = clGetDeviceIDs(platform, ANY_DEVICE, 1, &device, NULL));
    CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, &status));
    CHECK(queue = clCreateCommandQueueWithProperties(context, device, NULL, &status));
    CHECK(program = clCreateProgramWithSource(context, 1, &source, NULL, &status));
    if (clBuildProgram(program, 1, &device, arguments[8], NULL, NULL)) {
        clGetProgramBuildInfo(program, device, BUILD_LOG, sizeof text, text, NULL);
        return fputs(text, stderr), 1;
    }
    CHECK(kernel = clCreateKernel(program, arguments[2], &status));
    CHECK(buffer = clCreateBuffer(context, COPY_HOST_MEMORY, 8 * words, out, &status));
    CHECK(status = clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    for (int at = 9; at < count; at++) {
        CHECK(status = clSetKernelArg(kernel, at - 8, atol(arguments[at]), NULL));
    }
    unsigned dimensions = grid[1] > 1 ? 2 : 1;
    CHECK(status = clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, grid, group, 0, NULL, NULL));
    CHECK(status = clEnqueueReadBuffer(queue, buffer, 1, 0, 8 * words, out, 0, NULL, NULL));
    for (size_t at = 0; at < words; at++) printf("%lu\n", out[at]);
}
