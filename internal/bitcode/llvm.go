package bitcode

import (
	"fmt"
	"iter"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/clkit/clkit/internal/dl"
)

// LLVM is the C interface of the LLVM that a driver has loaded. Only that one is sure to read the driver's files.
type LLVM map[string]uintptr

var functions = []string{
	"ContextCreate", "ContextDispose", "ContextSetDiagnosticHandler", "GetDiagInfoSeverity", "DisposeMessage",
	"CreateMemoryBufferWithContentsOfFile", "GetBitcodeModuleInContext2", "GetModuleDataLayout",
	"CreateFunctionPassManagerForModule", "RunFunctionPassManager", "DisposePassManager",
	"GetFirstGlobal", "GetNextGlobal", "GetInitializer", "IsUndef", "GetValueName2", "GetNamedFunction",
	"CountParams", "GetEnumAttributeKindForName", "GetEnumAttributeAtIndex", "GetTypeAttributeValue",
	"GetFirstBasicBlock", "GetNextBasicBlock", "GetFirstInstruction", "GetNextInstruction", "GetInstructionOpcode",
	"GetAllocatedType", "GetAlignment", "GetCalledValue", "IsAFunction", "GetFirstUse", "GetNextUse", "GetUser",
	"TypeOf", "TypeIsSized", "ABISizeOfType",
}

// Values of LLVMOpcode.
const (
	opAlloca = 26
	opPhi    = 44
	opCall   = 45
)

// Find looks for LLVM in a library and in those that it depends on.
func Find(library dl.Library) (LLVM, error) {
	l := LLVM{}
	for _, name := range functions {
		if l[name] = library.Symbol("LLVM" + name); l[name] == 0 {
			return nil, fmt.Errorf("the driver does not export LLVM%s", name)
		}
	}
	return l, nil
}

// call calls a function that returns a pointer, a 64-bit number or nothing.
//
//go:uintptrescapes
func (l LLVM) call(name string, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(l[name], args...)
	return result
}

// number calls a function that returns 32 bits.
//
//go:uintptrescapes
func (l LLVM) number(name string, args ...uintptr) uint32 { return uint32(l.call(name, args...)) }

// module is an open file of bitcode, whose functions are read on demand.
type module struct {
	LLVM
	context, handle, layout, loader uintptr
}

func (l LLVM) open(path string) (*module, error) {
	var buffer, message uintptr
	name := append([]byte(path), 0)
	if l.number("CreateMemoryBufferWithContentsOfFile", uintptr(unsafe.Pointer(&name[0])), uintptr(unsafe.Pointer(&buffer)), uintptr(unsafe.Pointer(&message))) != 0 {
		l.call("DisposeMessage", message)
		return nil, fmt.Errorf("cannot read %s", path)
	}
	m := &module{LLVM: l, context: l.call("ContextCreate")}
	// LLVM's own handler ends the process on an error. Any harmless function will do instead.
	l.call("ContextSetDiagnosticHandler", m.context, l["GetDiagInfoSeverity"], 0)
	if l.number("GetBitcodeModuleInContext2", m.context, buffer, uintptr(unsafe.Pointer(&m.handle))) != 0 {
		l.call("ContextDispose", m.context)
		return nil, fmt.Errorf("%s is not LLVM bitcode", path)
	}
	m.layout, m.loader = l.call("GetModuleDataLayout", m.handle), l.call("CreateFunctionPassManagerForModule", m.handle)
	return m, nil
}

func (m *module) close() {
	m.call("DisposePassManager", m.loader)
	m.call("ContextDispose", m.context) // with the module and its file
}

// load reads a function's body. The C interface has no call for that, but running no passes on it does.
func (m *module) load(function uintptr) { m.call("RunFunctionPassManager", m.loader, function) }

func (m *module) function(name string) uintptr {
	return m.call("GetNamedFunction", m.handle, uintptr(unsafe.Pointer(&append([]byte(name), 0)[0])))
}

func (m *module) nameOf(value uintptr) string {
	var length uintptr
	text := m.call("GetValueName2", value, uintptr(unsafe.Pointer(&length)))
	return string(unsafe.Slice(*(**byte)(unsafe.Pointer(&text)), length))
}

func (m *module) attributeKind(name string) uintptr {
	return uintptr(m.number("GetEnumAttributeKindForName", uintptr(unsafe.Pointer(&[]byte(name)[0])), uintptr(len(name))))
}

// sizeOf returns the bytes that a type takes in an array.
func (m *module) sizeOf(t uintptr) int64 {
	if m.number("TypeIsSized", t) == 0 {
		return 0
	}
	return int64(min(uint64(m.call("ABISizeOfType", m.layout, t)), maxSize))
}

// each iterates over one of LLVM's lists, given the functions for its first and next items.
func (m *module) each(first, next string, owner uintptr) iter.Seq[uintptr] {
	return func(yield func(uintptr) bool) {
		for item := m.call(first, owner); item != 0 && yield(item); {
			item = m.call(next, item)
		}
	}
}
