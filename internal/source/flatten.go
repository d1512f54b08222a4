package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"
)

// flattener writes the flattened text.
type flattener struct {
	ctx    context.Context
	files  *finder
	macros *macroTable
	out    output

	inputs      []File
	headers     map[*scanned][]*header
	missing     []missingHeader
	uncacheable string
	needsDriver bool // an include could not be resolved

	// includeMacros holds the macros that name includes. Their definitions are numbered
	// in the text, so that the driver can tell which one is in force.
	includeMacros map[string]bool
	numbers       map[*mark]int

	reachable  truth // whether the preprocessor gets to the current line
	depth      int
	nesting    int
	inclusions int
	repeated   int // bytes of headers written more than once
}

// header is one entry of Unit.Files.
type header struct {
	first   *location
	index   int
	once    string // the guard that stands for #pragma once
	active  int    // how often it is on the include stack
	written bool
}

// flatten expands the main file, and again if macros turn out to name includes.
func flatten(ctx context.Context, files *finder, main *location, label string, options Options) (*flattener, error) {
	includeMacros := map[string]bool{}
	for {
		e := &flattener{
			ctx: ctx, files: files, macros: newMacroTable(), reachable: yes,
			headers: map[*scanned][]*header{}, includeMacros: maps.Clone(includeMacros), numbers: map[*mark]int{},
		}
		if err := e.run(main, label, options); err != nil {
			return nil, err
		}
		if len(e.includeMacros) == len(includeMacros) {
			return e, nil
		}
		includeMacros = e.includeMacros
	}
}

func (e *flattener) run(main *location, label string, options Options) error {
	h := e.register(main, label)
	if err := e.applyOptions(options.Canonical); err != nil {
		return err
	}
	// As in compilers, -include starts in the working directory.
	commandLine := &cursor{
		location: &location{scanned: &scanned{}, path: optionsName},
		out:      &e.out, line: 1, name: `"` + optionsName + `"`,
	}
	for _, name := range options.Forced {
		if err := e.includeHeader(commandLine, &mark{}, headerName{name: name}); err != nil {
			return err
		}
	}
	return e.file(main, h)
}

func (e *flattener) applyOptions(canonical []string) error {
	definitions, _ := splitDefinitions(canonical)
	marks := scan(definitions, maxDirectives).marks
	if len(marks) > maxDirectives {
		return fmt.Errorf("%w: more than %d definitions", ErrLimit, maxDirectives)
	}
	for i := range marks {
		switch m := &marks[i]; m.kind {
		case markClock:
			e.setUncacheable("a -D option uses " + m.word + ", which changes with every build")
		case markDriverOnly:
			e.needsDriver = true
			e.setUncacheable("a -D option uses " + m.word + ", which only the driver can resolve")
		default:
			e.macros.apply(m)
		}
	}
	return nil
}

func (e *flattener) setUncacheable(reason string) {
	e.uncacheable = cmp.Or(e.uncacheable, reason)
}

// lookUp returns the entry that a location belongs to, or nil.
func (e *flattener) lookUp(at *location) *header {
	for _, h := range e.headers[at.scanned] {
		if e.files.sameHeader(h.first, at, nil) {
			return h
		}
	}
	return nil
}

func (e *flattener) register(at *location, label string) *header {
	h := e.lookUp(at)
	if h == nil {
		h = &header{first: at, index: len(e.inputs)}
		h.once = generatedPrefix + "once_" + strconv.Itoa(h.index)
		e.headers[at.scanned] = append(e.headers[at.scanned], h)
		e.inputs = append(e.inputs, File{Name: label, Path: at.path, Digest: at.digest})
	}
	return h
}

// file writes one inclusion of a file.
func (e *flattener) file(at *location, h *header) error {
	c := &cursor{location: at, out: &e.out, header: h, line: 1, name: neutralName(h.index)}
	if at.syntaxError != "" {
		c.fail(at.syntaxErrorAt, at.syntaxError)
		return nil
	}
	if h.written {
		e.repeated += len(at.text)
	}
	if !h.written && e.reachable != no && assemblerReadsFile(at.text) {
		e.setUncacheable(at.path + ": inline assembly reads a file")
	}
	h.written = true
	h.active++
	e.depth++
	defer func() { h.active--; e.depth-- }()

	if !at.hasOnce {
		return e.body(c)
	}
	e.out.write("#ifndef " + h.once + "\n")
	g := e.openGroup()
	e.enterBranch(&g, "ifndef", h.once)
	if err := e.body(c); err != nil {
		return err
	}
	e.closeGroup(&g)
	e.out.write("#endif\n")
	return nil
}

func (e *flattener) body(c *cursor) error {
	c.resync(0)
	var groups []group
	for i := range c.marks {
		var err error
		switch m := &c.marks[i]; m.kind {
		case markIf, markElif, markElse, markEndif:
			groups, err = e.conditional(c, m, groups)
		case markInclude:
			err = e.include(c, m)
		case markDriverOnly:
			c.cut(m)
			e.leaveToDriver(c, m, m.word)
			c.resync(m.end)
		default:
			e.applyMark(c, m)
		}
		if err = cmp.Or(err, e.checkSize(c), e.ctx.Err()); err != nil {
			return err
		}
	}
	c.copyTo(len(c.text))
	e.out.write("\n") // ends a last line that is continued
	return e.checkSize(c)
}

func (e *flattener) checkSize(c *cursor) error {
	if e.out.size > maxExpandedSize {
		return fmt.Errorf("%s: %w: more than %d MiB with its headers; add include guards", c.path, ErrLimit, maxExpandedSize>>20)
	}
	return nil
}

// applyMark acts on the marks that cannot fail.
func (e *flattener) applyMark(c *cursor, m *mark) {
	if m.kind == markOnce {
		c.cut(m)
		e.out.write("\n#define " + c.header.once + "\n")
		c.resync(m.end)
	}
	if e.reachable == no {
		return
	}
	switch m.kind {
	case markOnce:
		e.macros.set(c.header.once, macroState{definitions: []*mark{m}})
	case markLine:
		c.followLine(m)
	case markClock:
		e.setUncacheable(c.where(m) + ": " + m.word + " changes with every build")
	case markDefine, markUndef, markPopMacro:
		e.macros.apply(m)
		if m.kind == markDefine && e.includeMacros[m.macroName()] {
			e.numberDefinition(c, m)
		}
	}
}

// leaveToDriver makes the unit uncacheable, and writes an #error. Source on disk
// then goes to the driver as written, so the #error shows only for an fs.FS.
func (e *flattener) leaveToDriver(c *cursor, m *mark, what string) {
	c.fail(m.start, what+" works only for source on disk")
	e.requireDriver(c, m, what)
}

func (e *flattener) requireDriver(c *cursor, m *mark, what string) {
	if e.reachable != no {
		e.needsDriver = true
		e.setUncacheable(c.where(m) + ": only the driver can resolve " + what)
	}
}

// assemblerReadsFile spots the assembler's own includes, which CPU drivers follow.
func assemblerReadsFile(text string) bool {
	return indexFrom(text, 0, ".incbin", 0) < len(text) || indexFrom(text, 0, `.include \"`, 9) < len(text)
}
