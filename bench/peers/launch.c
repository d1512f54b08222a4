// Launches a kernel from C. The arguments are a platform's name, a device's index and the source.
// Each line of input, "MODE COUNT", is one round, and is answered with "NANOSECONDS TOTAL".
// It declares what it calls, so that it builds without the OpenCL headers.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef void *handle;
int clGetPlatformIDs(unsigned, handle *, unsigned *);
int clGetPlatformInfo(handle, unsigned, size_t, void *, size_t *);
int clGetDeviceIDs(handle, uint64_t, unsigned, handle *, unsigned *);
handle clCreateContext(const intptr_t *, unsigned, const handle *, void *, void *, int *);
handle clCreateCommandQueue(handle, handle, uint64_t, int *);
handle clCreateBuffer(handle, uint64_t, size_t, void *, int *);
handle clCreateProgramWithSource(handle, unsigned, char **, const size_t *, int *);
int clBuildProgram(handle, unsigned, const handle *, const char *, void *, void *);
handle clCreateKernel(handle, const char *, int *);
int clSetKernelArg(handle, unsigned, size_t, const void *);
int clEnqueueNDRangeKernel(handle, handle, unsigned, const size_t *, const size_t *, const size_t *, unsigned, const handle *, handle *);
int clEnqueueReadBuffer(handle, handle, unsigned, size_t, size_t, void *, unsigned, const handle *, handle *);
int clEnqueueWriteBuffer(handle, handle, unsigned, size_t, size_t, const void *, unsigned, const handle *, handle *);
int clWaitForEvents(unsigned, const handle *);
int clReleaseEvent(handle);
int clFlush(handle);
int clFinish(handle);

enum { PLATFORM_NAME = 0x0902, READ_WRITE = 1, MAX_HANDLES = 64 };
enum { FIRST_VALUE = 1000, FACTOR = 3 }; // as in launch.go

#define CHECK(call) \
    do { \
        int code = (call); \
        if (code) { \
            fprintf(stderr, "line %d: OpenCL error %d\n", __LINE__, code); \
            exit(1); \
        } \
    } while (0)

static handle find_device(const char *platform_name, unsigned index) {
    handle platforms[MAX_HANDLES], devices[MAX_HANDLES];
    unsigned platform_count, device_count;
    CHECK(clGetPlatformIDs(MAX_HANDLES, platforms, &platform_count));
    for (unsigned i = 0; i < platform_count; i++) {
        char name[256];
        CHECK(clGetPlatformInfo(platforms[i], PLATFORM_NAME, sizeof name, name, NULL));
        if (strcmp(name, platform_name)) continue;
        CHECK(clGetDeviceIDs(platforms[i], 0xffffffff, MAX_HANDLES, devices, &device_count));
        if (index < device_count) return devices[index];
    }
    fprintf(stderr, "%s has no device %u\n", platform_name, index);
    exit(1);
}

static long long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000LL + t.tv_nsec;
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    int status;
    handle device = find_device(argv[1], atoi(argv[2]));
    handle context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
    handle queue = clCreateCommandQueue(context, device, 0, &status);
    CHECK(status);
    handle buffer = clCreateBuffer(context, READ_WRITE, sizeof(uint32_t), NULL, &status);
    CHECK(status);
    handle program = clCreateProgramWithSource(context, 1, &argv[3], NULL, &status);
    CHECK(status);
    CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    handle kernel = clCreateKernel(program, "accumulate", &status);
    CHECK(status);
    // Like clkit, set an argument only when it changes.
    const uint32_t factor = FACTOR;
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CHECK(clSetKernelArg(kernel, 2, sizeof factor, &factor));

    char mode[16];
    for (unsigned count; scanf("%15s %u", mode, &count) == 2;) {
        const int finish = !strcmp(mode, "finish"), wait = !strcmp(mode, "wait");
        const int flush = wait || !strcmp(mode, "flush"), signal = flush || !strcmp(mode, "event");
        const size_t one = 1;
        uint32_t total = 0;
        CHECK(clEnqueueWriteBuffer(queue, buffer, 1, 0, sizeof total, &total, 0, NULL, NULL));
        const long long start = now();
        for (uint32_t value = FIRST_VALUE; value < FIRST_VALUE + count; value++) {
            handle event;
            CHECK(clSetKernelArg(kernel, 1, sizeof value, &value));
            CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, signal ? &event : NULL));
            if (flush) CHECK(clFlush(queue));
            if (wait) CHECK(clWaitForEvents(1, &event));
            if (signal) CHECK(clReleaseEvent(event));
            if (finish) CHECK(clFinish(queue));
        }
        CHECK(clFinish(queue));
        const long long took = now() - start;
        CHECK(clEnqueueReadBuffer(queue, buffer, 1, 0, sizeof total, &total, 0, NULL, NULL));
        printf("%lld %u\n", took, total);
        fflush(stdout);
    }
    return 0;
}
