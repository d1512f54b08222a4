package source

// closedGuard returns a guard that surely makes a header empty here, or "".
func (e *expander) closedGuard(at *location, h *header) string {
	if at.hasOnce && e.macros.get(h.once).isDefined() == yes {
		return h.once
	}
	if at.guard != nil && e.macros.get(at.guard.macroName()).isDefined() == yes {
		return at.guard.macroName()
	}
	return ""
}

// settle records that a header has been read in full, now or earlier, and so has
// every header that it always includes.
//
// Uniting branches loses this, as it cannot tell that a closed guard implies the
// guards below it. Without it each diamond of includes would double the text.
func (e *expander) settle(at *location, h *header, visited map[*header]bool) {
	if h.active > 0 || visited[h] || at.defect != "" {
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
		if !e.sealed(at) {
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
				e.settle(child, known, visited)
			}
		}
	}
}

func (e *expander) closeGuard(name string) {
	if e.macros.get(name).isDefined() != yes {
		e.macros.set(name, macroState{predefined: true})
	}
}

// sealed reports whether only the header itself can have closed its guard. That
// presumes that the driver does not predefine the guard, so it is not relied on
// until repeating headers gets expensive.
func (e *expander) sealed(at *location) bool {
	// Equal texts with different neighbours share a guard, but not their includes.
	return e.trustsGuards() && len(e.headers[at.outline]) == 1 &&
		e.macros.onlyDefinition[at.guard.macroName()] == at.guard
}

func (e *expander) trustsGuards() bool { return e.repeated > repeatBudget }
