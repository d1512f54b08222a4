package source

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// include replaces an #include with the header's text.
func (e *flattener) include(c *cursor, m *mark) (err error) {
	c.cut(m)
	h, literal := m.header()
	switch {
	case e.reachable == no:
		c.fail(m.start, "this #include was taken to be unreachable")
	case literal:
		err = e.includeHeader(c, m, h)
	case m.operand == "__FILE__" && c.info != nil:
		err = e.includeFile(c, m, c.location, c.header)
	case m.macroName() == "":
		c.fail(m.start, "#include expects \"name\" or <name>")
	default:
		err = e.includeByMacro(c, m)
	}
	c.resync(m.end)
	return err
}

func (e *flattener) includeHeader(c *cursor, m *mark, name headerName) error {
	if e.inclusions++; e.inclusions > maxInclusions {
		return fmt.Errorf("%s: %w: more than %d includes; add include guards", c.where(m), ErrLimit, maxInclusions)
	}
	at, err := e.files.find(name, c.location)
	switch {
	case err == nil:
		return e.includeFile(c, m, at, e.register(at, name.name))
	case errors.Is(err, fs.ErrNotExist):
		e.missing = append(e.missing, missingHeader{name, c.location})
		c.fail(m.start, notFound(name))
	case e.reachable == yes || errors.Is(err, ErrLimit):
		return fmt.Errorf("%s: header %s: %w", c.where(m), name, err)
	default:
		c.fail(m.start, "header "+name.String()+": "+err.Error())
	}
	return nil
}

func (e *flattener) includeFile(c *cursor, m *mark, at *location, h *header) error {
	if guard := e.closedGuard(at, h); guard != "" {
		if !isGenerated(guard) || e.assumesGuardsUndefined() {
			// The driver checks what was concluded, so a mistake is never silent.
			e.out.write("#ifndef " + guard + "\n")
			c.fail(m.start, "this header was taken to be included already; is an include guard predefined?")
			e.out.write("#endif\n")
		}
		return nil
	}
	if h.active >= maxRecursion && e.reachable == maybe {
		c.fail(m.start, fmt.Sprintf("header includes itself more than %d deep; add an include guard", maxRecursion))
		return nil
	}
	if e.depth > maxDepth {
		return fmt.Errorf("%s: %w: includes nested more than %d deep; add include guards", c.where(m), ErrLimit, maxDepth)
	}
	if err := e.file(at, h); err != nil {
		return err
	}
	e.closeGuardsBelow(at, h, map[*header]bool{})
	return nil
}

// includeByMacro writes every header that the operand may name, and lets the
// driver choose.
func (e *flattener) includeByMacro(c *cursor, m *mark) error {
	alternatives, ok := e.alternatives(tokenize(m.operand))
	if !ok || len(alternatives) == 0 && e.reachable == yes {
		e.leaveToDriver(c, m, "#"+m.word+" "+m.operand)
		return nil
	}
	outer := e.reachable
	e.macros.fork()
	if len(alternatives) > 1 {
		e.reachable = maybe
	}
	keyword := "#if "
	for _, a := range alternatives {
		e.out.write(keyword + a.condition + "\n")
		keyword = "#elif "
		a.header.next = m.word == "include_next"
		if err := e.includeHeader(c, m, a.header); err != nil {
			return err
		}
		e.macros.endBranch()
	}
	e.macros.join()
	e.reachable = outer
	problem := m.operand + " names no header; define it in the source or with -D"
	if len(alternatives) == 0 {
		c.fail(m.start, problem)
		return nil
	}
	e.out.write("#else\n")
	c.fail(m.start, problem)
	e.out.write("#endif\n")
	return nil
}

// answerFileTests returns a condition with each __has_include answered.
func (e *flattener) answerFileTests(c *cursor, m *mark) (string, error) {
	tokens := tokenize(m.operand)
	var answered []token
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		if isFileTest(t.text) && !isTestedForDefinition(tokens, i) {
			end := closingParenthesis(tokens[i+1:])
			answer, ok := "", false
			if end > 0 && t.text != "__has_embed" && e.reachable != no {
				var err error
				if answer, ok, err = e.hasInclude(c, tokens[i+2:i+1+end], t.text == "__has_include_next"); err != nil {
					return "", fmt.Errorf("%s: %w", c.where(m), err)
				}
			}
			if !ok {
				e.requireDriver(c, m, t.text)
				return generatedPrefix + "unresolved_file_test()", nil // an error, if evaluated
			}
			t = token{text: answer, spaced: true}
			i += 1 + end
		}
		answered = append(answered, t)
	}
	return spell(answered), nil
}

func (e *flattener) hasInclude(c *cursor, operand []token, next bool) (answer string, ok bool, err error) {
	h, literal := parseHeaderName(spell(operand))
	alternatives := []alternative{{condition: "1", header: h}}
	if !literal {
		if alternatives, ok = e.alternatives(operand); !ok || len(alternatives) == 0 {
			return "", false, nil
		}
	}
	var found []string
	for _, a := range alternatives {
		a.header.next = next
		_, err := e.files.find(a.header, c.location)
		if errors.Is(err, ErrLimit) {
			return "", false, err
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, directoryError{}) {
			found = append(found, a.condition)
		}
	}
	return "(" + strings.Join(slices.Concat([]string{"0"}, found), " || ") + ")", true, nil
}
