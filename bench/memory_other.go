//go:build !linux

package main

import (
	"errors"
	"os"
)

func peakMemory(*os.ProcessState) int64 { return 0 }

func residentMemory() (int64, error) { return 0, errors.New("resident memory is read only on Linux") }
