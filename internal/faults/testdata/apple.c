// The system's OpenCL library, with the habits of Apple's on Apple silicon.
//
//   FAKE_REFUSED  the kernel that clCreateKernel refuses
//   FAKE_STATUS   the status that it then gives
//
// Every command starts at 48 million ticks of 24 MHz, and runs for 6 million.
#include "disguise.c"

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status) {
	const char *refused = getenv("FAKE_REFUSED");
	if (!refused || strcmp(name, refused) != 0) return REAL(clCreateKernel)(program, name, status);
	if (status) *status = atoi(getenv("FAKE_STATUS"));
	return NULL;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param, size_t size, void *value, size_t *size_out) {
	return ANSWER(&(cl_ulong){param == CL_PROFILING_COMMAND_END ? 54000000 : 48000000}, sizeof(cl_ulong));
}
