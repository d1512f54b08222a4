package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
)

// benchItself returns the command line that starts this program with args.
func benchItself(args ...string) ([]string, error) {
	program, err := os.Executable()
	return append([]string{program}, args...), err
}

// driverEnv sends a child process to d, and the driver's own cache to dir.
func driverEnv(d *devices.Device, dir string) ([]string, error) {
	return []string{
		"CLKIT_DEVICE=" + d.Index(),
		"XDG_CACHE_HOME=" + dir,
		"POCL_CACHE_DIR=" + filepath.Join(dir, "pocl"),
		"CUDA_CACHE_PATH=" + filepath.Join(dir, "cuda"),
	}, os.MkdirAll(dir, 0o700)
}

// clkitEnv gives a child process a cache of its own.
func clkitEnv(mode cache.Mode, dir string) []string {
	return []string{"CLKIT_CACHE=" + mode.String(), "CLKIT_CACHE_DIR=" + dir}
}

func removeScratch(dir string) {
	if err := os.RemoveAll(dir); err != nil {
		showProgress("%v", err)
	}
}

// showProgress writes a line to stderr, so that stdout holds only results.
func showProgress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
