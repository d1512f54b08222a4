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
	typesOnly bool // it calls no functions, so the driver need not declare its own

	// mayBeMacro reports whether a word may be a macro at the end of source. If it is nil, any may.
	mayBeMacro func(word string) bool
}

// code joins the source and the kernels that hold the questions. The source may
// define a macro with the name of a field or a keyword that the kernels use, so each
// of their words is pushed before the source and popped after it. #undef would not
// do, since PoCL renames words such as step by macros of its own.
func (p probe) code(kernels string) string {
	var before, after strings.Builder
	before.WriteString("#pragma clang diagnostic ignored \"-Weverything\"\n") // Oclgrind counts warnings aloud despite -w
	seen := map[string]bool{}
	for _, t := range appendTokens(nil, p.prelude+kernels) {
		if t.kind != word || strings.HasPrefix(t.text, probePrefix) || seen[t.text] {
			continue
		}
		if seen[t.text] = true; p.mayBeMacro == nil || p.mayBeMacro(t.text) {
			fmt.Fprintf(&before, "#pragma push_macro(\"%s\")\n", t.text)
			fmt.Fprintf(&after, "#pragma pop_macro(\"%s\")\n", t.text)
		}
	}
	// The empty line ends a last line that is continued.
	return before.String() + p.source + "\n\n" + after.String() + p.prelude + kernels
}

// paramsPerKernel keeps a kernel's pointers within half of the 1024 bytes of
// parameters that every full-profile device takes.
const paramsPerKernel = 64

func arrayKernelName(start int) string { return fmt.Sprint(probePrefix, "carrier_", start) }

// arrayKernels declares a parameter for each question, as a pointer to an array.
// The driver reports the array's length, which is the answer plus 1, as it cannot be 0.
func arrayKernels(questions []string) string {
	var b strings.Builder
	for start := 0; start < len(questions); start += paramsPerKernel {
		var params []string
		for i, q := range questions[start:min(start+paramsPerKernel, len(questions))] {
			params = append(params, fmt.Sprintf("__global char (*%s%d)[(%s) + 1]", probePrefix, i, q))
		}
		fmt.Fprintf(&b, "__kernel void %s(%s) {}\n", arrayKernelName(start), strings.Join(params, ",\n"))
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
