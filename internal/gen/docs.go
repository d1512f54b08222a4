package gen

import (
	"maps"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/clc"
)

// readDocs returns the comment right above each void function, by its name.
func readDocs(c *embedded) map[string]string {
	docs := map[string]string{}
	for _, file := range append([]string{c.File}, slices.Sorted(maps.Keys(c.Texts))...) {
		scanDocs(c.Texts[file], docs)
	}
	return docs
}

// lexemes splits text into comments, line ends, literals, words and single
// symbols. A directive comes as # and its name, without the rest of its code.
func lexemes(text string) (list []string) {
	inDirective := false
	for r := (clc.Reader{Text: text}); r.Pos < len(text); {
		c, next := r.At(r.Pos)
		var t string
		switch ahead := r; {
		case ahead.SkipComment() && !ahead.OpenComment: // the text of a #warning may hold a lone /*
			r, list = ahead, append(list, text[next-1:ahead.Pos])
			continue
		case r.AcceptHash():
			r.SkipSpace()
			t = "#" + r.Identifier()
		case c == '"' || c == '\'':
			t = r.Quoted(c)
		default:
			if t = r.Identifier(); t == "" {
				t, r.Pos = string(c), next
			}
		}
		if c == '\n' || !inDirective && !clc.IsBlank(c) {
			list, inDirective = append(list, t), t[0] == '#'
		}
	}
	return list
}

func scanDocs(text string, docs map[string]string) {
	var (
		comments []string // the run of them before this lexeme
		doc      []string // the run before this declaration
		isVoid   bool     // the declaration has come to its return type
		previous string
		newLines = 1 // since the previous lexeme
	)
	for _, t := range lexemes(text) {
		switch {
		case t == "\n":
			if newLines++; newLines > 1 {
				comments = nil
			}
			continue
		case strings.HasPrefix(t, "//") || strings.HasPrefix(t, "/*"):
			if newLines > 0 || comments != nil { // not one that trails code
				comments = append(comments, t)
			}
		case strings.HasPrefix(t, "#if") || strings.HasPrefix(t, "#el") || strings.HasPrefix(t, "#endif"):
		case t == ";" || t == "{" || t == "}" || t[0] == '#':
			comments, doc, isVoid = nil, nil, false
		default:
			if comments != nil && !isVoid {
				doc = comments
			}
			if t == "(" && isVoid && docs[previous] == "" {
				docs[previous] = commentText(doc)
			}
			comments, isVoid, previous = nil, isVoid || t == "void", t
		}
		newLines = 0
	}
}

// commentText removes comment marks, the stars down a block's side, rules and indentation.
func commentText(comments []string) string {
	var lines []string
	for _, c := range comments {
		if strings.HasPrefix(c, "//") {
			lines = append(lines, strings.Split(strings.TrimLeft(c, "/!"), "\n")...)
			continue
		}
		block := strings.Split(strings.TrimRight(strings.TrimLeft(c[2:len(c)-2], "*!"), "*"), "\n")
		rest := dedent(block[1:])
		if !slices.ContainsFunc(rest, func(line string) bool { return line != "" && line[0] != '*' }) {
			rest = dedent(mapped(rest, func(line string) string { return strings.TrimLeft(line, "*") }))
		}
		lines = append(append(lines, strings.TrimSpace(block[0])), rest...)
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return len(line) > 3 && strings.Trim(line, " \t-=*/#") == "" })
	return strings.Trim(strings.Join(dedent(lines), "\n"), "\n")
}

func dedent(lines []string) []string {
	lines = mapped(lines, func(line string) string { return strings.TrimRight(line, " \t") })
	indent := -1
	for _, line := range lines {
		if n := len(line) - len(strings.TrimLeft(line, " \t")); line != "" && (indent < 0 || n < indent) {
			indent = n
		}
	}
	return mapped(lines, func(line string) string { return line[min(max(indent, 0), len(line)):] })
}
