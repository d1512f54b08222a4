package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// clcacheTool is the path that the user gave for clcache, if any.
type clcacheTool struct{ path string }

func clcacheFlag(flags *flag.FlagSet) *clcacheTool {
	var tool clcacheTool
	flags.StringVar(&tool.path, "clcache", "", "`path` of clcache; without it the go tool builds one")
	return &tool
}

func (t *clcacheTool) find(ctx context.Context, scratch string) (string, error) {
	if t.path != "" {
		return exec.LookPath(t.path)
	}
	if _, err := runCommand(exec.CommandContext(ctx, "go", "build", "-o", scratch, "github.com/clkit/clkit/cmd/clcache")); err != nil {
		return "", fmt.Errorf("building clcache (or name one with -clcache): %w", err)
	}
	return exec.LookPath(filepath.Join(scratch, "clcache"))
}

// processUsage is what a command cost.
type processUsage struct {
	Time       time.Duration
	PeakMemory int64 // resident bytes, or 0 where the system does not tell
}

// measureProcess runs a command line with its output in a file. A fresh process
// starts it, because Linux counts a parent's peak memory toward its child's.
func measureProcess(ctx context.Context, line []string, outputFile string, env ...string) (processUsage, error) {
	self, err := benchItself(append([]string{"usage", outputFile}, line...)...)
	if err != nil {
		return processUsage{}, err
	}
	return runJSON[processUsage](newCommand(ctx, self, env...))
}

func init() { suites["usage"] = suite{run: runUsage} }

func runUsage(ctx context.Context, args []string) error {
	file, err := os.Create(args[0])
	if err != nil {
		return err
	}
	command := newCommand(ctx, args[1:])
	command.Stdout, command.Stderr = file, os.Stderr
	took, err := timed(1, command.Run)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return json.NewEncoder(output).Encode(processUsage{took, peakMemory(command.ProcessState)})
}
