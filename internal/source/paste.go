package source

import (
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/clc"
)

// pasteMarker ends a text in which ## may make a clock or a file test. A cache may
// hold an entry for that text that was built without the seal, and so may be
// stale. The marker changes the key, so that the entry is not used.
const pasteMarker = "/* sealed */\n"

// maxPieces is how many names ## is assumed to join. Without a limit, the one-letter
// names of an ordinary program could spell anything, and it would get the marker.
const maxPieces = 4

// mayPasteOutsideInput reports whether the texts hold ## and names that it could
// join into a clock or a file test.
func mayPasteOutsideInput(texts ...string) bool {
	if !slices.ContainsFunc(texts, func(text string) bool {
		return indexFrom(text, 0, "##", 0) < len(text) || strings.Contains(text, "%:%:")
	}) {
		return false
	}
	words := slices.Concat(clocks, fileTests)
	// Every word starts with an underscore, so those names are found in one quick pass.
	var starts []string
	for _, text := range texts {
		for i := indexFrom(text, 0, "_", 0); i < len(text); i = indexFrom(text, i, "_", 0) {
			name := text[i : i+clc.IdentifierLength(text[i:])]
			isStart := func(word string) bool { return len(name) < len(word) && strings.HasPrefix(word, name) }
			if !clc.EndsInIdentifier(text[:i]) && slices.ContainsFunc(words, isStart) && !slices.Contains(starts, name) {
				starts = append(starts, name)
			}
			i += len(name)
		}
	}
	for _, start := range starts {
		for _, word := range words {
			if rest, ok := strings.CutPrefix(word, start); ok && rest != "" && canSpell(rest, maxPieces-1, texts) {
				return true
			}
		}
	}
	return false
}

// canSpell reports whether word is made of at most so many of the texts' names.
func canSpell(word string, pieces int, texts []string) bool {
	for n := len(word); n > 0 && (n == len(word) || pieces > 1); n-- {
		held := slices.ContainsFunc(texts, func(text string) bool { return holdsName(text, word[:n]) })
		if held && (n == len(word) || canSpell(word[n:], pieces-1, texts)) {
			return true
		}
	}
	return false
}

func holdsName(text, name string) bool {
	for i := indexFrom(text, 0, name, 0); i < len(text); i = indexFrom(text, i+1, name, 0) {
		if !clc.EndsInIdentifier(text[:i]) && clc.IdentifierLength(text[i:]) == len(name) {
			return true
		}
	}
	return false
}
