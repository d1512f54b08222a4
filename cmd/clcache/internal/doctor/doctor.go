// Package doctor checks a machine's OpenCL set-up and the cache. Whatever
// touches a driver happens in a process of its own, as a broken one may crash.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cmd/clcache/internal/worker"
)

// A Status grades a finding.
type Status string

// The grades.
const (
	OK      Status = "ok"
	Warning Status = "warning" // programs run and are cached, but perhaps not as intended
	Problem Status = "problem" // some program cannot run or be cached
)

// A Finding is the result of one check. Its strings are raw.
type Finding struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

type examination struct {
	probes   worker.Config
	findings []Finding
}

// Examine runs every check. The config leads to [Serve]. Patterns, as in
// CLKIT_DEVICE, limit the devices that run a kernel.
func Examine(ctx context.Context, probes worker.Config, patterns []string, opts ...cache.Option) ([]Finding, error) {
	e := &examination{probes: probes}
	e.variables()
	e.cache(opts)
	found := e.loader(ctx, patterns)
	e.registrations(ctx, found)
	for _, d := range found.Devices {
		e.device(ctx, d)
	}
	return e.findings, ctx.Err()
}

func (e *examination) note(check string, status Status, message, fix string) {
	e.findings = append(e.findings, Finding{check, status, message, fix})
}

// noteProblem takes an error of the library's, which ends with its own fix.
func (e *examination) noteProblem(check, message, otherwise string) {
	if i := strings.LastIndex(message, "; "); i >= 0 {
		message, otherwise = message[:i], message[i+2:]
	}
	e.note(check, Problem, message, otherwise)
}

var knownVariables = []string{
	"CLKIT_CACHE", "CLKIT_CACHE_DIR", "CLKIT_CACHE_MAX", "CLKIT_CACHE_SHARED", "CLKIT_DEVICE", "CLKIT_LIBRARY", "CLKIT_LOG",
	"CLKIT_LAYERS", "CLKIT_REMOTE", "CLKIT_REMOTE_METADATA", "CLKIT_REMOTE_TIMEOUT", "CLKIT_UPLOAD",
	"CLKIT_TRUSTED_KEYS", "CLKIT_SIGNING_KEY", "CLKIT_ALLOW_UNSIGNED", "CLKIT_STRICT", "CLKIT_RECORD",
}

func (e *examination) variables() {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		switch {
		case !strings.HasPrefix(name, "CLKIT_") || strings.HasPrefix(name, "CLKIT_TEST_") || value == "":
		case !slices.Contains(knownVariables, name):
			e.note("variables", Warning, name+" is not a variable of clkit", "unset it, or use one of "+strings.Join(knownVariables, ", "))
		case name == "CLKIT_LOG" && new(slog.Level).UnmarshalText([]byte(value)) != nil:
			e.note("variables", Problem, fmt.Sprintf("CLKIT_LOG=%q is not a level", value), "use debug, info, warn or error")
		case name == "CLKIT_STRICT":
			if _, err := strconv.ParseBool(value); err != nil {
				e.note("variables", Problem, fmt.Sprintf("CLKIT_STRICT=%q is neither true nor false", value), "correct the variable, or unset it")
			}
		}
	}
}

func (e *examination) cache(opts []cache.Option) {
	c, err := cache.Open(opts...)
	if err != nil {
		e.note("variables", Problem, err.Error(), "correct the variable, or unset it")
		return
	}
	switch err := errors.Join(c.Check(), c.Close()); {
	case err != nil:
		e.noteProblem("cache", err.Error(), "set CLKIT_CACHE_DIR to a directory of your own")
	case c.Mode() == cache.Off || c.Mode() == cache.Refresh:
		e.note("cache", Warning, fmt.Sprintf("the mode is %v, so every program compiles at every start", c.Mode()), "unset CLKIT_CACHE")
	default:
		e.note("cache", OK, fmt.Sprintf("%s is usable (mode %v)", c.Dir(), c.Mode()), "")
	}
}

// probe asks one question of a fresh process, and turns its death into an answer.
func (e *examination) probe(ctx context.Context, q question) (a answer, died bool) {
	process := worker.Process[question, answer]{Config: e.probes}
	defer process.Close()
	a, err := process.Call(ctx, q)
	if err != nil {
		a.Error = err.Error()
	}
	if failure, ok := errors.AsType[*worker.Failure](err); ok && failure.Output != "" {
		a.Error += ": " + failure.Output
	}
	return a, err != nil
}

func (e *examination) loader(ctx context.Context, patterns []string) answer {
	found, died := e.probe(ctx, question{Inventory: true, Patterns: patterns})
	if found.Library != "" {
		e.note("loader", OK, found.Library+" is loaded", "")
	}
	switch {
	case died:
		e.note("driver", Problem, "listing the devices: "+found.Error, "reinstall the driver; to find which, set OCL_ICD_VENDORS to one .icd file at a time")
	case found.Library == "" && os.Getenv("CLKIT_LIBRARY") != "":
		message, _, _ := strings.Cut(found.Error, "; ")
		e.note("loader", Problem, message, "unset CLKIT_LIBRARY, or set it to an OpenCL loader")
	case found.Library == "":
		e.noteProblem("loader", found.Error, "install an OpenCL loader")
	case found.Error != "":
		e.noteProblem("driver", found.Error, "reinstall the driver")
	}
	for _, p := range found.Platforms {
		e.platform(p, found.Usable)
	}
	if found.Usable && found.ChoiceError != "" {
		e.note("variables", Problem, found.ChoiceError, "unset CLKIT_DEVICE, or set it to one of these")
	}
	if found.Usable && found.PatternError != "" {
		e.note("device", Problem, found.PatternError, "give --device one of these")
	}
	return found
}

// platform grades a lack of usable devices by whether another platform makes up for it.
func (e *examination) platform(p platform, anyUsable bool) {
	lack := Problem
	if anyUsable {
		lack = Warning
	}
	if p.Devices == 0 {
		e.note("driver", lack, p.Name+" shows no device", p.NoDeviceHint)
		return
	}
	e.note("driver", OK, p.Name+", "+p.Version, "")
	if p.BinaryNote != "" {
		e.note("driver", OK, p.BinaryNote, "")
	}
	for _, d := range p.Unusable {
		e.note("device", lack, d.Index+" "+d.Name+" "+d.Flaw, d.Fix)
	}
}

func (e *examination) device(ctx context.Context, d device) {
	scratch, err := os.MkdirTemp("", "clcache-doctor-")
	if err != nil {
		e.note("device", Problem, err.Error(), "set TMPDIR to a writable directory")
		return
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	name := d.Index + " " + d.Name
	if a, _ := e.probe(ctx, question{Device: d.Index, Cache: scratch}); a.Error != "" {
		e.note("device", Problem, name+": "+a.Error, "check the driver's own variables, update or reinstall it, or choose another device with CLKIT_DEVICE")
	} else {
		e.note("device", OK, name+" runs a test kernel, compiled and from a cache", "")
	}
}
