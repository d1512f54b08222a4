package compute

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

var (
	// ErrClosed reports the use of an object that is closed or was never opened.
	ErrClosed = errs.ErrClosed
	// ErrInvalid reports a size, range, type or object that the call cannot take.
	ErrInvalid = errs.ErrInvalid
	// ErrNotFound reports a program or kernel that does not exist.
	ErrNotFound = errs.ErrNotFound
	// ErrOutOfMemory reports an allocation that the device cannot hold.
	ErrOutOfMemory = errs.ErrOutOfMemory
	// ErrUncacheable reports a program that cannot be kept in the cache.
	ErrUncacheable = errs.ErrUncacheable
	// ErrWouldCompile reports a compile that [WithStrictMode] forbids.
	ErrWouldCompile = errs.ErrWouldCompile
)

// DriverError is a failed OpenCL call or command. Its field Call (a string)
// names that, and its field Code (an int) is the specification's negative status.
type DriverError = cl.Error

// BuildError is a program that does not compile. It prints as one line with
// %v, and with the whole log with %+v.
type BuildError struct {
	Program string
	Device  *devices.Device
	Log     string // in terms of the caller's files and lines
	Err     error  // the driver's status
}

func (e *BuildError) Error() string {
	return fmt.Sprintf("building %s for %v: %s", e.Program, e.Device, e.summary())
}

func (e *BuildError) summary() string {
	for line := range strings.Lines(e.Log) {
		if words := strings.ToLower(strings.ReplaceAll(line, " ", "")); strings.Contains(words, "error:") || strings.Contains(words, "fatal:") {
			return strings.TrimSpace(line)
		}
	}
	if line, _, _ := strings.Cut(e.Log, "\n"); line != "" {
		return fmt.Sprintf("%s (%v)", line, e.Err)
	}
	return fmt.Sprint(e.Err)
}

func (e *BuildError) Unwrap() error { return e.Err }

// Format implements [fmt.Formatter].
func (e *BuildError) Format(f fmt.State, verb rune) {
	if verb == 'v' && f.Flag('+') {
		_, _ = io.WriteString(f, e.Error()+"\n"+e.Log)
		return
	}
	_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), e.Error())
}

// ArgumentError is an argument that a kernel cannot take.
type ArgumentError struct {
	Kernel   string
	Position int    // from 0
	Name     string // empty where the driver does not tell
	Want     string // the parameter's OpenCL type
	Got      string // the argument's Go type
	Err      error
}

func (e *ArgumentError) Error() string {
	name := ""
	if e.Name != "" {
		name = " (" + e.Name + ")"
	}
	if _, ok := errors.AsType[*alignmentError](e.Err); ok { // the types are right, and would only distract
		return fmt.Sprintf("%v (kernel %s, argument %d%s)", e.Err, e.Kernel, e.Position, name)
	}
	return fmt.Sprintf("kernel %s, argument %d%s: want %s, got %s: %v", e.Kernel, e.Position, name, e.Want, e.Got, e.Err)
}

func (e *ArgumentError) Unwrap() error { return e.Err }

// alignmentError is a slice that cannot be a sub-buffer.
type alignmentError struct {
	alignment, start int
	device           string
}

func (e *alignmentError) Error() string {
	return fmt.Sprintf("misaligned slice: %s needs a multiple of %d bytes as its start, and this one starts at byte %d; "+
		"pass the whole buffer and the start as another argument, or copy the slice into a buffer of its own", e.device, e.alignment, e.start)
}

func (e *alignmentError) Unwrap() error { return ErrInvalid }
