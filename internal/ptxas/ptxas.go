// Package ptxas turns PTX into machine code with the assembler that NVIDIA's
// OpenCL itself uses. That comes with the display driver, and needs no toolkit.
package ptxas

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/clkit/clkit/internal/dl"
)

// maxThreads is where the gain levels off, as one kernel is never divided.
const maxThreads = 8

// ErrNoAssembler reports a driver without the library, or one too old.
var ErrNoAssembler = errors.New("NVIDIA's assembler is not available")

// library has the functions of NVIDIA's PTX Compiler API.
type library struct{ dl.Library }

var open = sync.OnceValues(func() (library, error) {
	opened, err := dl.Open(libraryName())
	if err != nil {
		return library{}, fmt.Errorf("%w: %w", ErrNoAssembler, err)
	}
	return library{opened}, nil
})

// Available reports whether this machine has the assembler.
func Available() bool {
	lib, err := open()
	return err == nil && lib.Symbol("nvPTXCompilerCreate") != 0
}

//go:uintptrescapes
func (l library) call(name string, args ...uintptr) error {
	address := l.Symbol(name)
	if address == 0 {
		return fmt.Errorf("%w: it lacks %s", ErrNoAssembler, name)
	}
	if result, _, _ := purego.SyscallN(address, args...); int32(result) != 0 {
		return fmt.Errorf("%s: error %d", name, int32(result))
	}
	return nil
}

// Assemble returns the machine code for a kind of GPU, such as sm_90.
func Assemble(ptx []byte, gpu string) (code []byte, err error) {
	lib, err := open()
	if err != nil {
		return nil, err
	}
	text := append(bytes.Clone(bytes.TrimRight(ptx, "\x00")), 0)
	defer runtime.KeepAlive(text)
	var job uintptr
	if err := lib.call("nvPTXCompilerCreate", uintptr(unsafe.Pointer(&job)), uintptr(len(text)-1), uintptr(unsafe.Pointer(&text[0]))); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, lib.call("nvPTXCompilerDestroy", uintptr(unsafe.Pointer(&job)))) }()

	var options []*byte
	for _, option := range lib.options(gpu) {
		options = append(options, unsafe.StringData(option+"\x00"))
	}
	if err := lib.call("nvPTXCompilerCompile", job, uintptr(len(options)), uintptr(unsafe.Pointer(&options[0]))); err != nil {
		log, _ := lib.fetch("nvPTXCompilerGetErrorLog", job)
		first, _, _ := strings.Cut(string(log), "\n")
		return nil, fmt.Errorf("%w: %s", err, first)
	}
	return lib.fetch("nvPTXCompilerGetCompiledProgram", job)
}

// options starts with the driver's own, so that the code is the same. Threads do not change it.
func (l library) options(gpu string) []string {
	options := []string{"--gpu-name=" + gpu, "--reserve-null-pointer", "-pic=false"}
	var version [2]uint32
	_ = l.call("nvPTXCompilerGetVersion", uintptr(unsafe.Pointer(&version[0])), uintptr(unsafe.Pointer(&version[1])))
	if version[0]*100+version[1] >= 1209 { // the oldest that is known to take the option
		options = append(options, fmt.Sprint("--split-compile=", min(runtime.GOMAXPROCS(0), maxThreads)))
	}
	return options
}

// fetch calls a getter, after its twin that tells the size.
func (l library) fetch(getter string, job uintptr) ([]byte, error) {
	var size uintptr
	if err := l.call(getter+"Size", job, uintptr(unsafe.Pointer(&size))); err != nil {
		return nil, err
	}
	data := make([]byte, size+1) // a log's size leaves out its NUL
	return data[:size], l.call(getter, job, uintptr(unsafe.Pointer(&data[0])))
}
