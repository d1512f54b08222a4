package driver

// NoCacheSettings returns the variables that turn off the drivers' own caches.
// None changes the generated code.
func NoCacheSettings() []string {
	return []string{"POCL_KERNEL_CACHE=0", "CUDA_CACHE_DISABLE=1", "MESA_SHADER_CACHE_DISABLE=true", "NEO_CACHE_PERSISTENT=0"}
}
