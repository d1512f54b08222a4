package source

import "slices"

// macroState is everything that a macro may be at one point of the text.
type macroState struct {
	definitions []*mark // the #define lines that may be in force
	undefined   bool    // it may be undefined
	predefined  bool    // it may have a definition of the driver's
	lost        bool    // it may have a definition that is not followed
}

func (s macroState) isDefined() truth {
	switch {
	case !s.undefined:
		return yes
	case len(s.definitions) == 0 && !s.predefined && !s.lost:
		return no
	}
	return maybe
}

func (s macroState) union(other macroState) macroState {
	s.undefined = s.undefined || other.undefined
	s.predefined = s.predefined || other.predefined
	s.lost = s.lost || other.lost
	for _, d := range other.definitions {
		if len(s.definitions) == maxAlternatives {
			s.lost = true
		} else if !slices.Contains(s.definitions, d) {
			s.definitions = append(slices.Clip(s.definitions), d)
		}
	}
	return s
}

// macroTable follows macros through conditionals without deciding them: each
// branch starts from the same state, and their ends are united.
type macroTable struct {
	states map[string]macroState
	trail  []macroChange // earlier states, for undoing a branch
	popped map[string]bool
	// onlyDefinition has the one #define seen so far for a name, or nil once the
	// name has been undefined or defined elsewhere.
	onlyDefinition map[string]*mark
}

type macroChange struct {
	name  string
	state macroState
}

func newMacroTable() *macroTable {
	return &macroTable{states: map[string]macroState{}, popped: map[string]bool{}, onlyDefinition: map[string]*mark{}}
}

func (t *macroTable) get(name string) macroState {
	if t.popped[name] {
		return macroState{undefined: true, lost: true}
	}
	if s, ok := t.states[name]; ok {
		return s
	}
	return macroState{undefined: true, predefined: !isGenerated(name)}
}

func (t *macroTable) set(name string, s macroState) {
	t.trail = append(t.trail, macroChange{name, t.get(name)})
	t.states[name] = s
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

// fork gathers the outcomes of one conditional's branches.
type fork struct {
	start    int // in the trail
	branches int
	outcomes map[string]outcome
}

type outcome struct {
	state    macroState
	branches int // how many changed the macro
}

func (t *macroTable) fork() fork { return fork{start: len(t.trail)} }

// endBranch records a branch's changes in f and undoes them.
func (t *macroTable) endBranch(f *fork) {
	f.branches++
	changes := t.trail[f.start:]
	if len(changes) == 0 {
		return
	}
	if f.outcomes == nil {
		f.outcomes = map[string]outcome{}
	}
	undone := make(map[string]bool, len(changes))
	for _, c := range changes {
		if !undone[c.name] {
			undone[c.name] = true
			o := f.outcomes[c.name]
			f.outcomes[c.name] = outcome{o.state.union(t.get(c.name)), o.branches + 1}
			t.states[c.name] = c.state
		}
	}
	t.trail = t.trail[:f.start]
}

// join sets each macro to whatever any branch may have left.
func (t *macroTable) join(f *fork) {
	for name, o := range f.outcomes {
		if o.branches < f.branches {
			o.state = o.state.union(t.get(name))
		}
		t.set(name, o.state)
	}
}
