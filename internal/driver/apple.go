package driver

import (
	"runtime"
	"strings"
	"time"
)

var apple = Traits{platform: []string{"Apple"}, BinaryNote: "on Apple silicon the driver's binary is only the source, so a hit saves little"}

// EventTime converts an answer of clGetEventProfilingInfo. OpenCL says that it
// is in nanoseconds, but Apple's driver gives Mach ticks. A tick is 125/3 ns on
// Apple silicon, and 1 ns in an Intel process, also under Rosetta.
func EventTime(platform, device string, value int64) time.Duration {
	intelProcess := runtime.GOOS == "darwin" && runtime.GOARCH == "amd64"
	if platform == "Apple" && strings.HasPrefix(device, "Apple") && !intelProcess {
		return time.Duration(value * 125 / 3) // overflows after 97 years of uptime
	}
	return time.Duration(value)
}
