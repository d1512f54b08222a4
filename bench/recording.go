package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
)

func init() {
	suites["recording"] = suite{"the examples' first results from a recording, beside a warm second run", runRecording}
}

func runRecording(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("recording", flag.ExitOnError)
	tool := clcacheFlag(flags)
	examples := flags.String("examples", "", "`directory` of the built examples; without it the go tool builds them")
	rounds := flags.Int("rounds", 11, "runs of each")
	_ = flags.Parse(args)
	device, err := devices.Best()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "clkit-bench-")
	if err != nil {
		return err
	}
	defer removeScratch(dir)
	clcache, err := tool.find(ctx, dir)
	if err != nil {
		return err
	}
	r := newReport("Process start to first result", device.String(), "", "compiled", "second run", "recording, all caches empty")
	defer r.print()
	// The jobs are small, so that getting the code is much of their time.
	for _, line := range [][]string{{"search", "-once"}, {"neighbours", "-vectors=50000"}, {"kmeans", "-points=50000"}, {"heat", "-steps=100", "-o=" + filepath.Join(dir, "heat.png")}} {
		name := line[0]
		if line[0] = filepath.Join(*examples, name); *examples == "" {
			line[0] = filepath.Join(dir, name)
			if _, err := runCommand(exec.CommandContext(ctx, "go", "build", "-o", line[0], "github.com/clkit/clkit/examples/"+name)); err != nil {
				return err
			}
		}
		e := &example{ctx: ctx, line: line, device: device, dir: filepath.Join(dir, name+"-machines")}
		bundle := filepath.Join(dir, name+".bundle")
		compiled, err := e.firstResult("warm")
		if err := errors.Join(err, e.record(clcache, bundle)); err != nil {
			return err
		}
		machines := 0
		times, err := alternate(ctx, *rounds, func() (time.Duration, error) { return e.firstResult("warm") }, func() (time.Duration, error) {
			machines++
			return e.firstResult(fmt.Sprint(machines), "CLKIT_LAYERS="+bundle, "CLKIT_STRICT=true") // so any compile is a failure
		})
		if err != nil {
			return err
		}
		r.row(name, formatTime(compiled), formatTime(times[0]), formatTime(times[1]))
		r.ratio(name+": recording / second run", ratio(times[1], times[0]), atMost(1.2))
	}
	return nil
}

// An example is a program that prints its result, and always the same one.
type example struct {
	ctx    context.Context
	line   []string
	device *devices.Device
	dir    string
	result string
}

// on prepares a command for a machine, whose caches start empty.
func (e *example) on(machine string, line []string, extra ...string) (*exec.Cmd, error) {
	home := filepath.Join(e.dir, machine)
	env, err := driverEnv(e.device, home)
	return newCommand(e.ctx, line, slices.Concat(env, clkitEnv(cache.On, filepath.Join(home, "clkit")), extra)...), err
}

func (e *example) record(clcache, bundle string) error {
	command, err := e.on("recorder", slices.Concat([]string{clcache, "record", "-o", bundle, "--"}, e.line))
	if err == nil {
		_, err = runCommand(command)
	}
	return err
}

var (
	printedTime   = regexp.MustCompile(` in [0-9.]+[µm]?s`)
	printedNumber = regexp.MustCompile(` *-?[0-9]+(\.[0-9]+)?`)
)

// agree reports whether two outputs differ only by rounding, as sums that a GPU adds in any order do.
func agree(a, b string) bool {
	near := func(a, b string) bool {
		x, errX := strconv.ParseFloat(strings.TrimSpace(a), 64)
		y, errY := strconv.ParseFloat(strings.TrimSpace(b), 64)
		return errX == nil && errY == nil && math.Abs(x-y) <= 1e-3
	}
	return slices.Equal(printedNumber.Split(a, -1), printedNumber.Split(b, -1)) &&
		slices.EqualFunc(printedNumber.FindAllString(a, -1), printedNumber.FindAllString(b, -1), near)
}

// firstResult times a process until it prints.
func (e *example) firstResult(machine string, extra ...string) (time.Duration, error) {
	command, err := e.on(machine, e.line, extra...)
	pipe, pipeErr := command.StdoutPipe()
	command.Stderr = os.Stderr
	start := time.Now()
	if err := errors.Join(err, pipeErr, command.Start()); err != nil {
		return 0, err
	}
	stdout := bufio.NewReader(pipe)
	_, err = stdout.Peek(1)
	took := time.Since(start)
	text, readErr := io.ReadAll(stdout)
	if result := printedTime.ReplaceAllString(string(text), ""); e.result == "" {
		e.result = result
	} else if !agree(result, e.result) {
		err = fmt.Errorf("%s printed %q, and before that %q", e.line[0], result, e.result)
	}
	return took, errors.Join(err, readErr, command.Wait())
}
