// The system's OpenCL library, made to look like drivers that cannot be had here.
//
//   FAKE_PLATFORM, FAKE_DEVICE  the names
//   FAKE_IP_VERSION             makes the device an Intel GPU of that generation
//   FAKE_FIRST_DEVICE           a program lists the kernels of its first device only
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *)dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), #name))
#define ANSWER(data, length) answer(data, length, size, value, size_out)

enum { DEVICE_IP_VERSION_INTEL = 0x4250 };

static cl_int answer(const void *data, size_t length, size_t size, void *value, size_t *size_out) {
	if (size_out) *size_out = length;
	if (value && size < length) return CL_INVALID_VALUE;
	if (value) memcpy(value, data, length);
	return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param, size_t size, void *value, size_t *size_out) {
	const char *name = getenv("FAKE_PLATFORM");
	if (name && param == CL_PLATFORM_NAME) return ANSWER(name, strlen(name) + 1);
	return REAL(clGetPlatformInfo)(platform, param, size, value, size_out);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param, size_t size, void *value, size_t *size_out) {
	static const char extensions[] = "cl_intel_device_attribute_query";
	const char *name = getenv("FAKE_DEVICE"), *generation = getenv("FAKE_IP_VERSION");
	if (name && param == CL_DEVICE_NAME) return ANSWER(name, strlen(name) + 1);
	if (generation && param == CL_DEVICE_TYPE) return ANSWER(&(cl_device_type){CL_DEVICE_TYPE_GPU}, sizeof(cl_device_type));
	if (generation && param == CL_DEVICE_EXTENSIONS) return ANSWER(extensions, sizeof extensions);
	if (generation && param == DEVICE_IP_VERSION_INTEL) return ANSWER(&(cl_uint){atoi(generation)}, sizeof(cl_uint));
	return REAL(clGetDeviceInfo)(device, param, size, value, size_out);
}

// The last program that was built for another device than its first.
static cl_program nameless;

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
	void (*notify)(cl_program, void *), void *data) {
	cl_device_id all[8];
	REAL(clGetProgramInfo)(program, CL_PROGRAM_DEVICES, sizeof all, all, NULL);
	if (getenv("FAKE_FIRST_DEVICE") && all[0] != devices[0]) nameless = program;
	else if (program == nameless) nameless = NULL;
	return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info param, size_t size, void *value, size_t *size_out) {
	if (program == nameless && param == CL_PROGRAM_NUM_KERNELS) return ANSWER(&(size_t){0}, sizeof(size_t));
	if (program == nameless && param == CL_PROGRAM_KERNEL_NAMES) return ANSWER("", 1);
	return REAL(clGetProgramInfo)(program, param, size, value, size_out);
}
