package cl

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
)

// function is one entry point of the library. Its address stays 0 where the
// library lacks it, as macOS does for all that came after OpenCL 1.2.
type function struct {
	name    string
	address uintptr
}

var functions []*function

func declare(name string) *function {
	f := &function{name: name}
	functions = append(functions, f)
	return f
}

var (
	calls, objects atomic.Int64
	serialized     atomic.Bool
	serialLock     sync.Mutex
)

// Calls counts the calls into the library so far.
func Calls() int64 { return calls.Load() }

// LiveObjects counts the references made or retained and not yet released.
func LiveObjects() int64 { return objects.Load() }

// Serialize lets only one call into the library at a time from now on, for a
// driver that is not thread-safe.
func Serialize() { serialized.Store(true) }

// invoke makes the call without allocating. Whatever args point to must be on
// the heap and kept alive by the caller.
func (f *function) invoke(args []uintptr) (uintptr, error) {
	if f.address == 0 {
		return 0, &missingError{f.name}
	}
	calls.Add(1)
	if serialized.Load() {
		serialLock.Lock()
		defer serialLock.Unlock()
	}
	result, _, _ := purego.SyscallN(f.address, args...)
	return result, nil
}

// status invokes a function that returns a cl_int.
func (f *function) status(args []uintptr) error {
	result, err := f.invoke(args)
	if err != nil {
		return err
	}
	return f.check(int32(result))
}

func (f *function) check(code int32) error {
	if code == 0 {
		return nil
	}
	return &Error{Call: f.name, Code: int(code)}
}

// call calls a function that returns a cl_int.
//
//go:uintptrescapes
func (f *function) call(args ...uintptr) error { return f.status(args) }

// word calls a function that returns a pointer, or nothing.
//
//go:uintptrescapes
func (f *function) word(args ...uintptr) (uintptr, error) { return f.invoke(args) }

// create calls a function that returns a new object and takes errcode_ret last.
//
//go:uintptrescapes
func (f *function) create(args ...uintptr) (uintptr, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.code = 0
	handle, err := f.invoke(append(append(s.args[:0], args...), uintptr(unsafe.Pointer(&s.code))))
	if err != nil {
		return 0, err
	}
	if err := f.check(s.code); err != nil {
		return 0, err
	}
	objects.Add(1)
	return handle, nil
}

// scratch is heap memory for arguments and results, reused between calls.
type scratch struct {
	args [maxArgs]uintptr
	code int32
}

// maxArgs is the length of the longest argument list, clEnqueueReadBufferRect's.
const maxArgs = 14

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// on calls a function whose only argument is a handle, without allocating.
func (f *function) on(handle uintptr) error {
	s := scratches.Get().(*scratch)
	s.args[0] = handle
	err := f.status(s.args[:1])
	scratches.Put(s)
	return err
}

// count calls a retain (+1) or release (-1) function.
func (f *function) count(handle uintptr, delta int64) error {
	err := f.on(handle)
	if err == nil {
		objects.Add(delta)
	}
	return err
}

// first returns the address of a slice's first element, or nil if it has none.
func first[T any](s []T) unsafe.Pointer {
	if len(s) == 0 {
		return nil
	}
	return unsafe.Pointer(unsafe.SliceData(s))
}

func cString(s string) []byte { return append([]byte(s), 0) }

func boolean(b bool) uintptr {
	if b {
		return 1
	}
	return 0
}

// CallAt calls a driver's own function, which reports no status. It does nothing if address is 0.
//
//go:uintptrescapes
func CallAt(address uintptr, args ...uintptr) { _, _ = (&function{address: address}).invoke(args) }
