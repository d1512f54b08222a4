package compute

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
)

var (
	// ErrClosed reports the use of an object that is closed or was never opened.
	ErrClosed = errors.New("closed")
	// ErrInvalid reports a size, range, type or object that the call cannot take.
	ErrInvalid = errors.New("invalid input")
	// ErrNotFound reports a program or kernel that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrOutOfMemory reports an allocation that the device cannot hold.
	ErrOutOfMemory = errors.New("out of device memory")
	// ErrUncacheable reports a program that cannot be kept in the cache.
	ErrUncacheable = errors.New("cannot be cached")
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
	return fmt.Sprintf("kernel %s, argument %d%s: want %s, got %s: %v", e.Kernel, e.Position, name, e.Want, e.Got, e.Err)
}

func (e *ArgumentError) Unwrap() error { return e.Err }

// classified is an error of a class, such as ErrInvalid, that its text does not repeat.
type classified struct{ class, cause error }

func (e *classified) Error() string   { return e.cause.Error() }
func (e *classified) Unwrap() []error { return []error{e.class, e.cause} }

func invalid(format string, args ...any) error {
	return &classified{ErrInvalid, fmt.Errorf(format, args...)}
}

func unsupported(d *device, feature string) error {
	return &classified{errors.ErrUnsupported, fmt.Errorf("%v does not support %s", d, feature)}
}

func closed(kind string) error { return fmt.Errorf("the %s is %w", kind, ErrClosed) }

func foreign(kind string) error { return invalid("the %s belongs to another context", kind) }
