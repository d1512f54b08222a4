package cuda

import (
	"bytes"
	"errors"
	"runtime"
	"unsafe"
)

const (
	inputPTX = 1 // CU_JIT_INPUT_PTX

	splitCompile      = 34    // CU_JIT_SPLIT_COMPILE: how many threads share the kernels
	splitCompileSince = 13000 // the CUDA version
	// maxThreads is where the gain levels off, as the largest kernel stays whole.
	maxThreads = 8
)

// Link compiles ptx for the device with the given UUID.
func Link(uuid [16]byte, ptx []byte) (code []byte, err error) {
	lib, err := open()
	if err != nil {
		return nil, err
	}
	err = lib.withContext(uuid, func(context uintptr) (err error) {
		code, err = lib.link(context, ptx)
		return err
	})
	return code, err
}

func (l library) link(context uintptr, ptx []byte) (code []byte, err error) {
	// The current context belongs to the thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := l.call("cuCtxPushCurrent_v2", context); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, l.call("cuCtxPopCurrent_v2", uintptr(unsafe.Pointer(&context)))) }()

	var options, state uintptr
	if l.version() >= splitCompileSince {
		options = 1
	}
	option, threads := int32(splitCompile), uintptr(min(runtime.GOMAXPROCS(0), maxThreads))
	if err := l.call("cuLinkCreate_v2", options, uintptr(unsafe.Pointer(&option)), uintptr(unsafe.Pointer(&threads)), uintptr(unsafe.Pointer(&state))); err != nil {
		return nil, err
	}
	defer func() {
		err = errors.Join(err, l.call("cuLinkDestroy", state))
		// The state may use its options until it ends.
		runtime.KeepAlive(&option)
		runtime.KeepAlive(&threads)
	}()

	text := append(bytes.Clone(bytes.TrimRight(ptx, "\x00")), 0)
	if err := l.call("cuLinkAddData_v2", state, inputPTX, uintptr(unsafe.Pointer(&text[0])), uintptr(len(text)), 0, 0, 0, 0); err != nil {
		return nil, err
	}
	var start *byte
	var size uintptr
	if err := l.call("cuLinkComplete", state, uintptr(unsafe.Pointer(&start)), uintptr(unsafe.Pointer(&size))); err != nil {
		return nil, err
	}
	return bytes.Clone(unsafe.Slice(start, size)), nil
}

// version returns the newest CUDA that the driver supports, or 0.
func (l library) version() (version int32) {
	_ = l.call("cuDriverGetVersion", uintptr(unsafe.Pointer(&version)))
	return version
}
