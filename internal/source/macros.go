package source

import "slices"

// macroState is everything that a macro may be at one point of the text.
type macroState struct {
	definitions []*mark // the #define lines that may be in force
	undefined   bool    // it may be undefined
	predefined  bool    // it may have a definition of the driver's
	untracked   bool    // it may have a definition that the table does not know
}

func (s macroState) isDefined() truth {
	switch {
	case !s.undefined:
		return yes
	case len(s.definitions) == 0 && !s.predefined && !s.untracked:
		return no
	}
	return maybe
}

func (s macroState) union(other macroState) macroState {
	s.undefined = s.undefined || other.undefined
	s.predefined = s.predefined || other.predefined
	s.untracked = s.untracked || other.untracked
	if len(s.definitions) == 0 {
		s.definitions = other.definitions
		return s
	}
	for _, d := range other.definitions {
		if len(s.definitions) == maxAlternatives {
			s.untracked = true
		} else if !slices.Contains(s.definitions, d) {
			s.definitions = append(slices.Clip(s.definitions), d)
		}
	}
	return s
}

// macroTable follows macros through conditionals without deciding them: each
// branch starts from the same state, and their ends are united.
//
// The uniting is lazy: ending a branch changes no macro, and catchUp brings a macro
// up to date when it is next used. Otherwise deep nesting around many definitions
// would cost their product.
type macroTable struct {
	current *fork // the innermost open conditional, or the text as a whole
	changes map[string][]change
	popped  map[string]bool
	// onlyDefinition has the one #define seen so far for a name, or nil once the
	// name has been undefined or defined elsewhere.
	onlyDefinition map[string]*mark
}

// fork is one conditional.
type fork struct {
	parent       *fork
	parentBranch int
	branch       int // the current one, which is also how many have ended
	joined       bool
}

// change is what one conditional does to a macro. A macro's changes are listed
// from the outermost conditional in.
type change struct {
	fork   *fork
	branch int        // in which state was set, or noBranch once that has ended
	state  macroState // as the current branch sees it
	united macroState // of the ended branches that set the macro
	ended  int        // how many those are
}

const noBranch = -1

func newMacroTable() *macroTable {
	return &macroTable{current: &fork{}, changes: map[string][]change{}, popped: map[string]bool{}, onlyDefinition: map[string]*mark{}}
}

func (t *macroTable) fork()      { t.current = &fork{parent: t.current, parentBranch: t.current.branch} }
func (t *macroTable) endBranch() { t.current.branch++ }
func (t *macroTable) join()      { t.current.joined, t.current = true, t.current.parent }

func (t *macroTable) get(name string) macroState {
	if t.popped[name] {
		return macroState{undefined: true, untracked: true}
	}
	return stateAfter(t.catchUp(name), name)
}

func (t *macroTable) set(name string, s macroState) {
	t.changes[name] = record(t.catchUp(name), t.current, t.current.branch, s)
}

func stateAfter(changes []change, name string) macroState {
	if len(changes) == 0 {
		return macroState{undefined: true, predefined: !isGenerated(name)}
	}
	return changes[len(changes)-1].state
}

func record(changes []change, f *fork, branch int, s macroState) []change {
	if len(changes) == 0 || changes[len(changes)-1].fork != f {
		changes = append(changes, change{fork: f})
	}
	last := &changes[len(changes)-1]
	last.branch, last.state = branch, s
	return changes
}

// catchUp applies the ends of branches and conditionals since a macro was last used.
func (t *macroTable) catchUp(name string) []change {
	changes := t.changes[name]
	for len(changes) > 0 {
		last, outer := &changes[len(changes)-1], changes[:len(changes)-1]
		f, before := last.fork, stateAfter(outer, name)
		if last.branch != noBranch && last.branch < f.branch {
			last.united, last.ended = last.united.union(last.state), last.ended+1
			last.branch, last.state = noBranch, before
		}
		if !f.joined {
			break
		}
		s, mayBeUnchanged := last.united, last.ended < f.branch
		// The conditionals up to the next change can only add that same earlier state.
		for f.parent.joined && (len(outer) == 0 || outer[len(outer)-1].fork != f.parent) {
			f = f.parent
			mayBeUnchanged = mayBeUnchanged || f.branch > 1
		}
		if mayBeUnchanged {
			s = s.union(before)
		}
		changes = record(outer, f.parent, f.parentBranch, s)
		t.changes[name] = changes
	}
	return changes
}

func (t *macroTable) define(name string, m *mark) {
	t.set(name, macroState{definitions: []*mark{m}})
	if earlier, seen := t.onlyDefinition[name]; seen && earlier != m {
		m = nil
	}
	t.onlyDefinition[name] = m
}

// apply acts on a #define, #undef or pop_macro.
func (t *macroTable) apply(m *mark) {
	name := m.macroName()
	if m.kind == markDefine {
		t.define(name, m)
		return
	}
	t.set(name, macroState{undefined: true})
	t.onlyDefinition[name] = nil
	if m.kind == markPopMacro {
		t.popped[name] = true
	}
}

// assume narrows a macro to the states in which the test holds.
func (t *macroTable) assume(test definedTest) {
	s := macroState{undefined: true}
	if test.defined {
		s = t.get(test.name)
		s.undefined = false
	}
	t.set(test.name, s)
}
