package ptxas

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

// The assembler needs no GPU, only its library.
func TestAssemble(t *testing.T) {
	code, err := Assemble([]byte(".version 7.0\n.target sm_80\n.address_size 64\n.entry nothing() { ret; }\n\x00"), "sm_80")
	if errors.Is(err, ErrNoAssembler) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	if !bytes.HasPrefix(code, []byte("\x7fELF")) || !bytes.Contains(code, []byte(".text.nothing")) {
		t.Errorf("the %d bytes are not the kernel's machine code", len(code))
	}
	if _, err := Assemble([]byte("no PTX"), "sm_80"); err == nil || !strings.Contains(err.Error(), "line 1") {
		t.Errorf("got %v, want the assembler's message", err)
	}
}
