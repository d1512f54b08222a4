package signature

import (
	"strings"
	"testing"
)

func TestOutlineKeepsOnlyWhatIsNeeded(t *testing.T) {
	o := outlineDeclarations(typesSource, lex("packed_t"))
	if len(o.structs) != 1 || o.structs[0].name != "packed_t" {
		t.Errorf("structs are %+v, want only packed_t", o.structs)
	}
	for text, want := range map[string]bool{"unroll": false, "unrelated": false, "#define FROM_A_BODY": true} {
		if strings.Contains(o.source, text) != want {
			t.Errorf("whether the outline holds %q is not %v", text, want)
		}
	}
}

// Skipped branches may hold any text, so outlines must cope with broken C.
func TestOutlineOfBrokenSource(t *testing.T) {
	words := lex("nested_t conditional_t pair_int record packed_t aligned_t anonymous_t")
	for i := 0; i < len(typesSource); i += 3 {
		code := typesSource[:i] + "\nlast_word"
		if source := outlineWhole(code, words).source; !strings.Contains(source, "last_word") && !strings.Contains(code[max(i-8, 0):], "/*") {
			t.Fatalf("the outline of the first %d bytes lost its end", i)
		}
		outlineDeclarations(code, words)
		outlineDeclarations(typesSource[:i]+typesSource[min(i+5, len(typesSource)):], words)
	}
}
