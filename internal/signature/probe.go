package signature

import (
	"fmt"
	"strings"
)

// probePrefix starts every name that a probe declares.
const probePrefix = "clkit_probe_"

// probe is a program that computes constant expressions about a source.
type probe struct {
	source    string
	prelude   string // macros for the questions
	questions []string
	lean      bool // it calls no functions, so the driver need not declare its own

	// shadowed tells the words that may be macros at the end of source. Nil stands for all.
	shadowed func(word string) bool
}

// code joins the source and the kernels that hold the questions. Each word in
// these gets back the meaning that it had before the source, where a field's
// name or a keyword may have become a macro. #undef would not do, since PoCL
// renames words such as step by macros of its own.
func (p probe) code(kernels string) string {
	var before, after strings.Builder
	before.WriteString("#pragma clang diagnostic ignored \"-Weverything\"\n") // Oclgrind counts warnings aloud despite -w
	seen := map[string]bool{}
	for _, t := range appendTokens(nil, p.prelude+kernels) {
		if t.kind != word || strings.HasPrefix(t.text, probePrefix) || seen[t.text] {
			continue
		}
		if seen[t.text] = true; p.shadowed == nil || p.shadowed(t.text) {
			fmt.Fprintf(&before, "#pragma push_macro(\"%s\")\n", t.text)
			fmt.Fprintf(&after, "#pragma pop_macro(\"%s\")\n", t.text)
		}
	}
	// The empty line ends a last line that is continued.
	return before.String() + p.source + "\n\n" + after.String() + p.prelude + kernels
}

// paramsPerCarrier keeps a kernel's pointers within half of the 1024 bytes of
// parameters that every full-profile device takes.
const paramsPerCarrier = 64

func carrierName(start int) string { return fmt.Sprint(probePrefix, "carrier_", start) }

// carrierKernels declares a parameter for each question, as a pointer to an
// array that is one longer than the answer, since a length cannot be 0.
func carrierKernels(questions []string) string {
	var b strings.Builder
	for start := 0; start < len(questions); start += paramsPerCarrier {
		var params []string
		for i, q := range questions[start:min(start+paramsPerCarrier, len(questions))] {
			params = append(params, fmt.Sprintf("__global char (*%s%d)[(%s) + 1]", probePrefix, i, q))
		}
		fmt.Fprintf(&b, "__kernel void %s(%s) {}\n", carrierName(start), strings.Join(params, ",\n"))
	}
	return b.String()
}

const writerName = probePrefix + "writer"

// writerKernel stores the answers in a buffer.
func writerKernel(questions []string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "__kernel void %s(__global unsigned long* %sout) {\n", writerName, probePrefix)
	for i, q := range questions {
		fmt.Fprintf(&b, "%sout[%d] = %s;\n", probePrefix, i, q)
	}
	return b.String() + "}\n"
}
