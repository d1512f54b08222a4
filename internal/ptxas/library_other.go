//go:build !windows

package ptxas

func libraryName() string { return "libnvidia-ptxjitcompiler.so.1" }
