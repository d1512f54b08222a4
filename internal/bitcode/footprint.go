// Package bitcode works out how much memory a kernel needs from PoCL's LLVM
// bitcode, since PoCL does not tell.
package bitcode

import (
	"fmt"
	"strings"
)

// Footprint is a kernel's need of memory, in bytes.
type Footprint struct {
	// Private is an estimate for each work-item, where one thread runs a whole
	// group. It errs upwards: it takes every call to be inlined, and nothing to be shared.
	Private int64
	// Local has the size of each local variable that the kernel declares.
	Local []int64
}

// maxSize is more than any machine has, and small enough that sums do not overflow.
const maxSize = 1 << 50

// Measure reads one kernel from a file of bitcode.
func (l LLVM) Measure(path, kernel string) (Footprint, error) {
	m, err := l.open(path)
	if err != nil {
		return Footprint{}, err
	}
	defer m.close()
	function := m.function(kernel)
	if function == 0 {
		return Footprint{}, fmt.Errorf("%s has no kernel %s", path, kernel)
	}
	w := walk{module: m, kernel: function, byValue: m.attributeKind("byval"), frames: map[uintptr]frame{}}
	return Footprint{Private: w.frameOf(function).size, Local: m.localsOf(kernel)}, nil
}

// localsOf relies on Clang, which makes a local variable a global one named kernel.variable, with no value.
func (m *module) localsOf(kernel string) (sizes []int64) {
	for global := range m.each("GetFirstGlobal", "GetNextGlobal", m.handle) {
		value := m.call("GetInitializer", global)
		if value != 0 && m.number("IsUndef", value) != 0 && strings.HasPrefix(m.nameOf(global), kernel+".") {
			sizes = append(sizes, m.sizeOf(m.call("TypeOf", value)))
		}
	}
	return sizes
}

// A frame is what a function keeps for a work-item, with all that it calls.
type frame struct {
	size    int64
	barrier bool
}

func (f *frame) add(size int64) { f.size = min(f.size+size, maxSize) }

// walk visits each function that a kernel reaches, once.
type walk struct {
	*module
	kernel, byValue uintptr
	frames          map[uintptr]frame
}

func (w *walk) frameOf(function uintptr) frame {
	f, seen := w.frames[function]
	if seen {
		return f
	}
	w.frames[function] = f // which ends a recursion
	name := w.nameOf(function)
	if isBuiltIn(name) {
		return f
	}
	w.load(function)
	f.barrier = w.call("GetFirstBasicBlock", function) == 0 && strings.Contains(name, "barrier")
	for i := range uintptr(w.number("CountParams", function)) {
		if copied := w.call("GetEnumAttributeAtIndex", function, i+1, w.byValue); copied != 0 {
			f.add(w.sizeOf(w.call("GetTypeAttributeValue", copied)))
		}
	}
	// A region is a run of instructions that no branch or barrier divides.
	region, regions := 0, map[uintptr]int{}
	for block := range w.each("GetFirstBasicBlock", "GetNextBasicBlock", function) {
		region++
		for instruction := range w.each("GetFirstInstruction", "GetNextInstruction", block) {
			regions[instruction] = region
			switch w.number("GetInstructionOpcode", instruction) {
			case opAlloca:
				alignment := max(int64(w.number("GetAlignment", instruction)), 1)
				f.add((w.sizeOf(w.call("GetAllocatedType", instruction)) + alignment - 1) / alignment * alignment)
				delete(regions, instruction)
			case opPhi:
				regions[instruction] = 0 // it comes from another region
			case opCall:
				if callee := w.call("IsAFunction", w.call("GetCalledValue", instruction)); callee != 0 {
					called := w.frameOf(callee)
					if f.add(called.size); called.barrier {
						f.barrier = true
						region++
					}
				}
			}
		}
	}
	// The driver adds barriers of its own to a kernel, so any branch there may become one.
	if f.barrier || function == w.kernel {
		// Later passes add values of their own: an eighth more in a matrix product.
		f.add(w.carried(regions) * 5 / 4)
	}
	w.frames[function] = f
	return f
}

// isBuiltIn recognises the names of PoCL's library, such as _Z7_cl_sinf.
// Some builds leave it unoptimised, with kilobytes of variables that end up in registers.
func isBuiltIn(name string) bool {
	mangled, ok := strings.CutPrefix(name, "_Z")
	return name == "printf" || ok && strings.HasPrefix(strings.TrimLeft(mangled, "0123456789"), "_cl_")
}

// carried sums the values that outlive their region, each of which may be saved for every work-item.
func (w *walk) carried(regions map[uintptr]int) (size int64) {
	for value, region := range regions {
		for use := range w.each("GetFirstUse", "GetNextUse", value) {
			if region == 0 || regions[w.call("GetUser", use)] != region {
				size = min(size+w.sizeOf(w.call("TypeOf", value)), maxSize)
				break
			}
		}
	}
	return size
}
