// The system's OpenCL library, except that every program's binary has length 0.
#include <dlfcn.h>
#include <string.h>

enum { PROGRAM_BINARY_SIZES = 0x1165 };

int clGetProgramInfo(void *program, unsigned param, size_t size, void *value, size_t *size_out) {
	int (*real)(void *, unsigned, size_t, void *, size_t *) = dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), "clGetProgramInfo");
	int status = real(program, param, size, value, size_out);
	if (param == PROGRAM_BINARY_SIZES && value) memset(value, 0, size);
	return status;
}
