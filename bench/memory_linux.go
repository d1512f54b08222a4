package main

import (
	"fmt"
	"os"
	"syscall"
)

func peakMemory(state *os.ProcessState) int64 {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 //nolint:unconvert // it has 32 bits on some systems
}

// residentMemory returns this process's, in bytes.
func residentMemory() (bytes int64, err error) {
	text, err := os.ReadFile("/proc/self/statm")
	var pages int64
	if err == nil {
		_, err = fmt.Sscan(string(text), new(int64), &pages)
	}
	return pages * int64(os.Getpagesize()), err
}
