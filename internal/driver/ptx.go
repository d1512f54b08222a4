package driver

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// withoutEmptyLists removes from PTX the metadata elements that have no value,
// and those that refer to one. The rest are numbered anew.
func withoutEmptyLists(ptx []byte) []byte {
	code, section, _ := bytes.Cut(ptx, []byte(".metadata_section {"))
	element, reference := regexp.MustCompile(`(?s)\.metadata (\d+) \{(.*?)\n}`), regexp.MustCompile(`\.metadata_index \d+`)
	renumbered := map[string]string{}
	var kept strings.Builder
	for _, match := range element.FindAllStringSubmatch(string(section), -1) {
		keep := strings.Contains(match[2], ",")
		body := reference.ReplaceAllStringFunc(match[2], func(old string) string {
			keep = keep && renumbered[old] != ""
			return renumbered[old]
		})
		if keep {
			fmt.Fprintf(&kept, ".metadata %d {%s\n}\n\n", len(renumbered), body)
			renumbered[".metadata_index "+match[1]] = fmt.Sprint(".metadata_index ", len(renumbered))
		}
	}
	if kept.Len() == 0 {
		return append(bytes.Clone(code), 0)
	}
	return fmt.Appendf(nil, "%s.metadata_section {\n\n%s} // end of .metadata_section\n\n\x00", code, &kept)
}

var hopperTarget = regexp.MustCompile(`(?m)^\.target sm_90\b`)

// withTargetForWGMMA changes the target of PTX for Hopper that uses wgmma.
func withTargetForWGMMA(ptx []byte) []byte {
	if !bytes.Contains(ptx, []byte("wgmma.")) {
		return ptx
	}
	return hopperTarget.ReplaceAll(ptx, []byte("${0}a"))
}

// gpuName is what the assembler calls a GPU. It ends in "a" for PTX that suits no other.
func gpuName(ptx []byte, major, minor uint32) string {
	name := fmt.Sprintf("sm_%d%d", major, minor)
	if bytes.Contains(ptx, []byte("\n.target "+name+"a")) {
		name += "a"
	}
	return name
}

// ptxVariable finds the name of each variable in global memory.
var ptxVariable = regexp.MustCompile(`\.global \.align \d+ (?:\.\w+ )+([^\s\[;=]+)`)

// ptxHasVariables leaves out strings and the maths library's tables, which never change.
func ptxHasVariables(ptx []byte) bool {
	return slices.ContainsFunc(ptxVariable.FindAllSubmatch(ptx, -1), func(match [][]byte) bool {
		return !bytes.Contains(match[1], []byte("$str")) && !bytes.HasPrefix(match[1], []byte("__cudart_"))
	})
}
