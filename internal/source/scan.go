package source

import (
	"slices"
	"strings"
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

func (m *mark) macroName() string { return m.operand[:identifierLength(m.operand)] }

// outline is a scanned text.
type outline struct {
	text   string
	digest [32]byte
	marks  []mark

	// defect says why the text would spill into the one around it, or is empty.
	defect   string
	defectAt int

	guard      *mark // the #define of an include guard around the whole text
	hasOnce    bool
	alwaysOnce bool // #pragma once is under no condition
}

type scanner struct {
	lexer
	outline   *outline
	open      []openGroup
	groups    int  // conditionals at the top level, counting each branch
	unguarded bool // something lies outside every conditional
}

type openGroup struct {
	start   int
	sawElse bool
}

// scan finds the marks of a normalised text. It stops once it has more than limit.
func scan(text string, limit int) *outline {
	s := scanner{lexer: lexer{text: text}, outline: &outline{text: text}}
	var plain skipper
	for s.pos < len(text) && len(s.outline.marks) <= limit {
		// Around a possible include guard even a plain line matters.
		if s.unguarded || len(s.open) > 0 {
			s.pos = plain.skip(text, s.pos)
		}
		start := s.pos
		s.skipSpace()
		switch c, next := s.at(s.pos); {
		case c == '\n':
			s.pos = next
		case c == '#' || c == '%' && s.accept("%:"):
			s.pos = max(s.pos, next)
			s.directive(start)
		default:
			s.unguarded = s.unguarded || len(s.open) == 0
			s.codeLine(limit)
		}
	}
	if s.openComment {
		s.reject(s.commentAt, "unterminated comment")
	} else if len(s.open) > 0 {
		s.reject(s.open[len(s.open)-1].start, "unterminated #if")
	}
	s.findGuard()
	return s.outline
}

func (s *scanner) add(kind markKind, start, end int, word, operand string) {
	s.outline.marks = append(s.outline.marks, mark{kind, int32(len(s.open)), start, end, word, operand})
}

func (s *scanner) reject(offset int, defect string) {
	if s.outline.defect == "" {
		s.outline.defect, s.outline.defectAt = defect, offset
	}
}

// notable holds the bytes at which codeLine must look closer.
var notable = [256]bool{'\n': true, '/': true, '"': true, '\'': true, '\\': true, '?': true, '_': true}

// codeLine consumes a line that is not a directive.
func (s *scanner) codeLine(limit int) {
	for text := s.text; len(s.outline.marks) <= limit; {
		i := s.pos
		for i < len(text) && !notable[text[i]] {
			i++
		}
		s.pos = i
		switch c, next := s.at(i); {
		case c == '\n':
			s.pos = next
			return
		case c == '/' && s.skipComment():
		case c == '"' || c == '\'':
			s.quoted(c)
		case c == '_' && !endsInIdentifier(text[:i]):
			if name := s.identifier(); name == "_Pragma" {
				s.pragmaOperator(i)
			} else if isClock(name) {
				s.add(markClock, i, i, name, "")
			}
		default:
			s.pos = next
		}
	}
}

func (s *scanner) pragmaOperator(start int) {
	probe := s.lexer
	nextIs := func(want byte) bool {
		for probe.skipSpace(); probe.pos < len(probe.text) && probe.accept("\n"); {
			probe.skipSpace()
		}
		c, _ := probe.at(probe.pos)
		return c == want
	}
	if !nextIs('(') || !probe.accept("(") || !nextIs('"') {
		return
	}
	literal := probe.quoted('"')
	if nextIs(')') && probe.accept(")") {
		s.lexer = probe
		text := strings.Trim(literal, "\" \t")
		s.pragma(start, text)
		// What follows the generated guard starts a line, and must not become a directive.
		if probe.skipSpace(); text[:identifierLength(text)] == "once" && (probe.accept("#") || probe.accept("%:")) {
			s.reject(start, "stray # after _Pragma")
		}
	}
}

func (s *scanner) pragma(start int, text string) {
	if text[:identifierLength(text)] == "once" {
		s.add(markOnce, start, s.pos, "", "")
		s.outline.hasOnce = true
		s.outline.alwaysOnce = s.outline.alwaysOnce || len(s.open) == 0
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
	s.skipSpace()
	word := s.identifier()
	if s.message(word) {
		s.unguarded = s.unguarded || len(s.open) == 0
		return
	}
	s.skipSpace()
	operand := ""
	if c, _ := s.at(s.pos); c == '<' && strings.HasPrefix(word, "include") {
		operand = s.quoted('>') // where // starts no comment
	}
	operand += s.directiveText()
	s.inspect(start, word, operand)

	wasOutside := len(s.open) == 0
	switch word {
	case "if", "ifdef", "ifndef":
		s.add(markIf, start, s.pos, word, operand)
		s.open = append(s.open, openGroup{start: start})
		if wasOutside {
			s.groups++
		}
		return
	case "elif", "elifdef", "elifndef", "else", "endif":
		s.continueGroup(start, word, operand)
	case "include", "include_next":
		s.add(markInclude, start, s.pos, word, operand)
	case "import", "embed", "__include_macros":
		s.add(markDriverOnly, start, s.pos, "#"+word, "")
	case "define":
		s.add(markDefine, start, s.pos, word, operand)
	case "undef":
		s.add(markUndef, start, s.pos, word, operand)
	case "line":
		s.add(markLine, start, s.pos, word, operand)
	case "pragma":
		if s.pragma(start, operand); operand == "once" {
			return
		}
		if strings.HasPrefix(operand, "GCC dependency") || strings.HasPrefix(operand, "clang dependency") {
			s.add(markDriverOnly, start, s.pos, "#pragma dependency", "")
		}
	default:
		if word != "" && isDigit(word[0]) { // a line marker, as preprocessors print
			s.add(markLine, start, s.pos, "line", word+" "+operand)
		}
	}
	s.unguarded = s.unguarded || wasOutside
}

// message consumes a directive whose text is prose, in which Clang sees no comment.
func (s *scanner) message(word string) bool {
	if word == "pragma" {
		ahead := s.lexer
		if ahead.skipSpace(); ahead.identifier() != "mark" {
			return false
		}
		s.lexer = ahead
	} else if word != "warning" && word != "error" {
		return false
	}
	from := s.pos
	s.skipLine()
	asCode := lexer{text: s.text[from:s.pos]}
	if asCode.directiveText(); asCode.openComment {
		s.add(markOpenMessage, from, s.pos, word, "")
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
		s.add(markEndif, start, s.pos, word, "")
		return
	case s.open[last].sawElse:
		s.reject(start, "#"+word+" after #else")
	case word == "else":
		s.open[last].sawElse = true
		s.add(markElse, start, s.pos, word, "")
	default:
		s.add(markElif, start, s.pos, word, operand)
	}
	if last == 0 {
		s.groups++
	}
}

// inspect marks the identifiers in a directive that reach outside the text.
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
			s.add(markDriverOnly, start, s.pos, name+" in a macro", "")
			return
		case name == "_Pragma" && i+2 < len(tokens):
			text := strings.Trim(tokens[i+2].text, "\" \t")
			if s.findPopMacro(start, text); text == "once" {
				s.add(markDriverOnly, start, s.pos, `_Pragma("once") in a macro`, "")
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
	for i := range s.outline.marks {
		switch m := &s.outline.marks[i]; {
		case m.kind == markIf && m.depth == 0:
			test, ok := parseDefinedTest(m.word, m.operand)
			if !ok || test.defined {
				return
			}
			name = test.name
		case m.kind == markDefine && m.depth == 1 && m.macroName() == name:
			s.outline.guard = m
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
