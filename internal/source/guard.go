package source

// closedGuard returns the guard of a header if that is certainly defined, so that
// including the header again has no effect. Otherwise it returns "".
func (e *flattener) closedGuard(at *location, h *header) string {
	if at.hasOnce && e.macros.get(h.once).isDefined() == yes {
		return h.once
	}
	if at.guard != nil && e.macros.get(at.guard.macroName()).isDefined() == yes {
		return at.guard.macroName()
	}
	return ""
}

// closeGuardsBelow records that a header's guard is closed (its macro is defined),
// and so are the guards of all the headers that it always includes.
//
// The macro table cannot work this out. After "#ifndef A" it knows that A is
// defined, but not that the headers inside were read when A first was. Without
// this, each diamond of includes would double the text.
func (e *flattener) closeGuardsBelow(at *location, h *header, visited map[*header]bool) {
	if h.active > 0 || visited[h] || at.syntaxError != "" {
		return
	}
	visited[h] = true
	if at.alwaysOnce {
		e.closeGuard(h.once)
	} else if at.hasOnce && at.guard == nil {
		return
	}
	depth := int32(0)
	if at.guard != nil {
		if !e.ownsGuard(at) {
			return
		}
		e.closeGuard(at.guard.macroName())
		depth = 1
	}
	for i := range at.marks {
		m := &at.marks[i]
		if m.kind != markInclude || m.depth != depth {
			continue
		}
		name, literal := m.header()
		if !literal {
			continue
		}
		// Errors were reported when the header was included.
		if child, err := e.files.find(name, at); err == nil {
			if known := e.lookUp(child); known != nil && e.closedGuard(child, known) == "" {
				e.closeGuardsBelow(child, known, visited)
			}
		}
	}
}

func (e *flattener) closeGuard(name string) {
	if e.macros.get(name).isDefined() != yes {
		e.macros.set(name, macroState{predefined: true})
	}
}

// ownsGuard reports whether only the header itself can have defined its guard.
// That assumes that the driver does not predefine the guard, so the answer is no
// until repeating headers gets expensive.
func (e *flattener) ownsGuard(at *location) bool {
	// Equal texts with different neighbours share a guard, but not their includes.
	return e.assumesGuardsUndefined() && len(e.headers[at.scanned]) == 1 &&
		e.macros.onlyDefinition[at.guard.macroName()] == at.guard
}

func (e *flattener) assumesGuardsUndefined() bool { return e.repeated > maxRepeated }
