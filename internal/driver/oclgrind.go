package driver

import "os"

var oclgrind = Traits{platform: []string{"Oclgrind"}, SingleThreaded: true, Fallback: true, bounds: oclgrindBounds, macros: "-D__CLKIT_SIMULATOR__",
	settings: []string{"OCLGRIND_BUILD_OPTIONS", "OCLGRIND_INTERACTIVE"}}

// oclgrindBounds keeps the simulator's list of all of a launch's groups, at 24 bytes each, under 2 GiB.
func oclgrindBounds(b *Bounds, _ Kernel) {
	if os.Getenv("OCLGRIND_QUICK") != "1" { // which runs only the first and the last
		b.Groups = 1 << 26
	}
}
