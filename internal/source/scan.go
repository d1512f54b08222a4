package source

import (
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/clc"
)

type markKind uint8

const (
	markInclude markKind = iota
	markOnce
	markIf
	markElif
	markElse
	markEndif
	markDefine
	markUndef
	markLine
	markPopMacro
	markOpenMessage // a message whose text holds a /* with no end
	markClock       // a use of __TIME__ or its like
	markDriverOnly  // something that only the driver can resolve
)

// mark is a place in a file that the resolver must act on.
type mark struct {
	kind       markKind
	depth      int32 // of the conditionals around it
	start, end int   // offsets; a directive's span includes its newline
	word       string
	operand    string
}

// header returns an include's operand, unless a macro names it.
func (m *mark) header() (h headerName, literal bool) {
	h, literal = parseHeaderName(m.operand)
	h.next = m.word == "include_next"
	return h, literal
}

func (m *mark) macroName() string { return m.operand[:clc.IdentifierLength(m.operand)] }

// scanned is a text with its marks.
type scanned struct {
	text   string
	digest [32]byte
	marks  []mark

	// syntaxError is set if the text would change how the text around it is read,
	// as an unterminated comment or #if would.
	syntaxError   string
	syntaxErrorAt int

	guard      *mark // the #define of an include guard around the whole text
	hasOnce    bool
	alwaysOnce bool // #pragma once is under no condition
}

type scanner struct {
	clc.Reader
	scanned   *scanned
	open      []openGroup
	groups    int  // conditionals at the top level, counting each branch
	unguarded bool // something lies outside every conditional
}

type openGroup struct {
	start   int
	sawElse bool
}

// scan finds the marks of a normalised text. It stops once it has more than limit.
func scan(text string, limit int) *scanned {
	s := scanner{Reader: clc.Reader{Text: text}, scanned: &scanned{text: text}}
	var plain skipper
	for s.Pos < len(text) && len(s.scanned.marks) <= limit {
		// A line of code outside every conditional rules out an include guard, so the first one is read.
		if s.unguarded || len(s.open) > 0 {
			s.Pos = plain.skip(text, s.Pos)
		}
		start := s.Pos
		s.SkipSpace()
		switch c, next := s.At(s.Pos); {
		case c == '\n':
			s.Pos = next
		case s.AcceptHash():
			s.directive(start)
		default:
			s.unguarded = s.unguarded || len(s.open) == 0
			s.codeLine(limit)
		}
	}
	if s.OpenComment {
		s.reject(s.CommentAt, "unterminated comment")
	} else if len(s.open) > 0 {
		s.reject(s.open[len(s.open)-1].start, "unterminated #if")
	}
	s.findGuard()
	return s.scanned
}

func (s *scanner) add(kind markKind, start, end int, word, operand string) {
	s.scanned.marks = append(s.scanned.marks, mark{kind, int32(len(s.open)), start, end, word, operand})
}

func (s *scanner) reject(offset int, syntaxError string) {
	if s.scanned.syntaxError == "" {
		s.scanned.syntaxError, s.scanned.syntaxErrorAt = syntaxError, offset
	}
}

// special holds the bytes at which codeLine must look closer.
var special = [256]bool{'\n': true, '/': true, '"': true, '\'': true, '\\': true, '?': true, '_': true}

// codeLine consumes a line that is not a directive.
func (s *scanner) codeLine(limit int) {
	for text := s.Text; len(s.scanned.marks) <= limit; {
		i := s.Pos
		for i < len(text) && !special[text[i]] {
			i++
		}
		s.Pos = i
		switch c, next := s.At(i); {
		case c == '\n':
			s.Pos = next
			return
		case c == '/' && s.SkipComment():
		case c == '"' || c == '\'':
			s.Quoted(c)
		case c == '_' && !clc.EndsInIdentifier(text[:i]):
			if name := s.Identifier(); name == "_Pragma" {
				s.pragmaOperator(i)
			} else if isClock(name) {
				s.add(markClock, i, i, name, "")
			}
		default:
			s.Pos = next
		}
	}
}

func (s *scanner) pragmaOperator(start int) {
	ahead := s.Reader
	nextIs := func(want byte) bool {
		for ahead.SkipSpace(); ahead.Pos < len(ahead.Text) && ahead.Accept("\n"); {
			ahead.SkipSpace()
		}
		c, _ := ahead.At(ahead.Pos)
		return c == want
	}
	if !nextIs('(') || !ahead.Accept("(") || !nextIs('"') {
		return
	}
	literal := ahead.Quoted('"')
	if nextIs(')') && ahead.Accept(")") {
		s.Reader = ahead
		text := strings.Trim(literal, "\" \t")
		s.pragma(start, text)
		// What follows the generated guard starts a line, and must not become a directive.
		if ahead.SkipSpace(); text[:clc.IdentifierLength(text)] == "once" && ahead.AcceptHash() {
			s.reject(start, "stray # after _Pragma")
		}
	}
}

func (s *scanner) pragma(start int, text string) {
	if text[:clc.IdentifierLength(text)] == "once" {
		s.add(markOnce, start, s.Pos, "", "")
		s.scanned.hasOnce = true
		s.scanned.alwaysOnce = s.scanned.alwaysOnce || len(s.open) == 0
	}
	s.findPopMacro(start, text)
}

func (s *scanner) findPopMacro(start int, text string) {
	if _, rest, found := strings.Cut(text, "pop_macro"); found {
		s.add(markPopMacro, start, start, "", strings.TrimLeft(rest, ` (\"`))
	}
}

// directive consumes what follows a line's opening #.
func (s *scanner) directive(start int) {
	s.SkipSpace()
	word := s.Identifier()
	if s.message(word) {
		s.unguarded = s.unguarded || len(s.open) == 0
		return
	}
	s.SkipSpace()
	operand := ""
	if c, _ := s.At(s.Pos); c == '<' && strings.HasPrefix(word, "include") {
		operand = s.Quoted('>') // where // starts no comment
	}
	operand += s.Line()
	s.inspect(start, word, operand)

	wasOutside := len(s.open) == 0
	switch word {
	case "if", "ifdef", "ifndef":
		s.add(markIf, start, s.Pos, word, operand)
		s.open = append(s.open, openGroup{start: start})
		if wasOutside {
			s.groups++
		}
		return
	case "elif", "elifdef", "elifndef", "else", "endif":
		s.continueGroup(start, word, operand)
	case "include", "include_next":
		s.add(markInclude, start, s.Pos, word, operand)
	case "import", "embed", "__include_macros":
		s.add(markDriverOnly, start, s.Pos, "#"+word, "")
	case "define":
		s.add(markDefine, start, s.Pos, word, operand)
	case "undef":
		s.add(markUndef, start, s.Pos, word, operand)
	case "line":
		s.add(markLine, start, s.Pos, word, operand)
	case "pragma":
		if s.pragma(start, operand); operand == "once" {
			return
		}
		if strings.HasPrefix(operand, "GCC dependency") || strings.HasPrefix(operand, "clang dependency") {
			s.add(markDriverOnly, start, s.Pos, "#pragma dependency", "")
		}
	default:
		if word != "" && clc.IsDigit(word[0]) { // a line marker, as preprocessors print
			s.add(markLine, start, s.Pos, "line", word+" "+operand)
		}
	}
	s.unguarded = s.unguarded || wasOutside
}

// message consumes a directive whose text is prose, in which Clang sees no comment.
func (s *scanner) message(word string) bool {
	if word == "pragma" {
		ahead := s.Reader
		if ahead.SkipSpace(); ahead.Identifier() != "mark" {
			return false
		}
		s.Reader = ahead
	} else if word != "warning" && word != "error" {
		return false
	}
	from := s.Pos
	s.RawLine()
	asCode := clc.Reader{Text: s.Text[from:s.Pos]}
	if asCode.Line(); asCode.OpenComment {
		s.add(markOpenMessage, from, s.Pos, word, "")
	}
	return true
}

func (s *scanner) continueGroup(start int, word, operand string) {
	last := len(s.open) - 1
	switch {
	case last < 0:
		s.reject(start, "#"+word+" without #if")
		return
	case word == "endif":
		s.open = s.open[:last]
		s.add(markEndif, start, s.Pos, word, "")
		return
	case s.open[last].sawElse:
		s.reject(start, "#"+word+" after #else")
	case word == "else":
		s.open[last].sawElse = true
		s.add(markElse, start, s.Pos, word, "")
	default:
		s.add(markElif, start, s.Pos, word, operand)
	}
	if last == 0 {
		s.groups++
	}
}

// inspect marks the identifiers in a directive that read a clock or a file.
func (s *scanner) inspect(start int, word, operand string) {
	isDefine := word == "define"
	if !isDefine && word != "pragma" && word != "line" ||
		!strings.Contains(operand, "__") && !strings.Contains(operand, "_Pragma") {
		return
	}
	tokens := tokenize(operand)
	for i := 1; i < len(tokens); i++ {
		switch name := tokens[i].text; {
		case isClock(name):
			s.add(markClock, start, start, name, "")
		case !isDefine:
		case isFileTest(name) && !isTestedForDefinition(tokens, i):
			s.add(markDriverOnly, start, s.Pos, name+" in a macro", "")
			return
		case name == "_Pragma" && i+2 < len(tokens):
			text := strings.Trim(tokens[i+2].text, "\" \t")
			if s.findPopMacro(start, text); text == "once" {
				s.add(markDriverOnly, start, s.Pos, `_Pragma("once") in a macro`, "")
				return
			}
		}
	}
}

// findGuard recognises #ifndef G, #define G, ..., #endif around the whole text.
func (s *scanner) findGuard() {
	if s.unguarded || s.groups != 1 {
		return
	}
	name := ""
	for i := range s.scanned.marks {
		switch m := &s.scanned.marks[i]; {
		case m.kind == markIf && m.depth == 0:
			test, ok := parseDefinedTest(m.word, m.operand)
			if !ok || test.defined {
				return
			}
			name = test.name
		case m.kind == markDefine && m.depth == 1 && m.macroName() == name:
			s.scanned.guard = m
			return
		}
	}
}

func isClock(name string) bool    { return slices.Contains(clocks, name) }
func isFileTest(name string) bool { return slices.Contains(fileTests, name) }

// isTestedForDefinition reports whether tokens[i] is the operand of defined.
func isTestedForDefinition(tokens []token, i int) bool {
	if i > 0 && tokens[i-1].text == "(" {
		i--
	}
	return i > 0 && tokens[i-1].text == "defined"
}
