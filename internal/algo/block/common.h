// What every kernel file starts with.
#pragma once

// Oclgrind does not heed -w.
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
// An older Clang leaves an unknown function to the linker, which gives no position.
#pragma clang diagnostic error "-Wimplicit-function-declaration"
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Clang's builtins are no part of OpenCL C. An older compiler may lack them, and have no way to say so.
#ifdef __has_builtin
#define HAS_BUILTIN(name) __has_builtin(name)
#else
#define HAS_BUILTIN(name) 0
#endif

// JOIN(T, 4) is float4 where T is float.
#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
