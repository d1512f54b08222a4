// Package spirv checks the framing of SPIR-V modules, because drivers abort on a broken one.
package spirv

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

const (
	magic         = "\x03\x02\x23\x07" // little-endian, the only order that drivers take
	wordSize      = 4
	headerSize    = 5 * wordSize
	opFunctionEnd = 56
)

// Is reports whether text starts as a module does, which no OpenCL C can.
func Is(text string) bool { return strings.HasPrefix(text, magic) }

// Check refuses a module that is cut short or is none. It does not validate the instructions.
func Check(module []byte) error {
	if len(module) < headerSize || !Is(string(module[:wordSize])) {
		return errors.New("not a little-endian SPIR-V module")
	}
	var opcode uint16
	for at := headerSize; at < len(module); {
		if len(module)-at < wordSize {
			return fmt.Errorf("the SPIR-V module is cut short at byte %d", at)
		}
		opcode = binary.LittleEndian.Uint16(module[at:])
		size := int(binary.LittleEndian.Uint16(module[at+2:])) * wordSize
		if size == 0 || size > len(module)-at {
			return fmt.Errorf("the SPIR-V module has a broken instruction at byte %d", at)
		}
		at += size
	}
	if opcode != opFunctionEnd {
		return errors.New("the SPIR-V module is cut short: it does not end with a function")
	}
	return nil
}
