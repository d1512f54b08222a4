package driver

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
)

var startEnvironment = sync.OnceValue(os.Environ)

// Starting notes the environment that the drivers are about to read.
func Starting() { startEnvironment() }

// Settings returns the variables that change this driver's code, as they were when it started.
func (t Traits) Settings() map[string]string { return t.settingsIn(startEnvironment()) }

// harmlessSettings share a prefix with variables that change the code, but do not.
var harmlessSettings = []string{"NEO_CACHE_", "NEO_CAL_", "NEO_L0_", "NEO_OCLOC_", "NEO_LOCAL_MEMORY_ALLOCATION_MODE"}

func (t Traits) settingsIn(environment []string) map[string]string {
	var found map[string]string
	for _, variable := range environment {
		starts := func(prefix string) bool { return strings.HasPrefix(variable, prefix) }
		if slices.ContainsFunc(t.settings, starts) && !slices.ContainsFunc(harmlessSettings, starts) {
			if found == nil {
				found = map[string]string{}
			}
			name, value, _ := strings.Cut(variable, "=")
			found[name] = value
		}
	}
	return found
}

// Uncacheable says why the driver's settings hide what a build depends on, or returns "".
func (t Traits) Uncacheable() string {
	if len(t.settings) == 0 {
		return ""
	}
	settings := t.Settings()
	if !maps.Equal(settings, t.settingsIn(os.Environ())) {
		return "the driver's environment variables changed after it started, and it may use either value"
	}
	for name, value := range settings {
		if strings.Contains(value, "-include") || strings.Contains(value, "-imacros") {
			return fmt.Sprintf("%s makes the driver read a file", name)
		}
	}
	return ""
}

// CompileOnlySettings returns variables for a process that launches nothing.
// None changes the generated code. With one hardware queue, NVIDIA makes and ends
// a context in half the time.
func CompileOnlySettings() []string { return []string{hardwareQueues + "=1"} }

const hardwareQueues = "CUDA_DEVICE_MAX_CONNECTIONS"

// LimitHardwareQueues has NVIDIA's driver, if it starts before restore is called, make four in place of
// eight, unless the user has chosen. Setting them up and ending them is half of a short process's time.
func LimitHardwareQueues() (restore func()) {
	if _, chosen := os.LookupEnv(hardwareQueues); chosen || os.Setenv(hardwareQueues, "4") != nil {
		return func() {}
	}
	return func() { _ = os.Unsetenv(hardwareQueues) } // it was just set, so its name is valid
}

// NoCacheSettings returns the variables that turn off the drivers' own caches.
// None changes the generated code.
func NoCacheSettings() []string {
	return []string{"POCL_KERNEL_CACHE=0", "CUDA_CACHE_DISABLE=1", "MESA_SHADER_CACHE_DISABLE=true", "NEO_CACHE_PERSISTENT=0"}
}

// OwnCacheSettings returns the variables that have PoCL keep what it compiles in dir, where a later export finds the variants.
func OwnCacheSettings(dir string) []string {
	return []string{"POCL_CACHE_DIR=" + dir, "POCL_KERNEL_CACHE=1"}
}
