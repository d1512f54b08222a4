package build

import (
	"strings"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/driver"
)

// state is how far a program's entry has come in the cache. Every change of it,
// and of the entry, is a function in this file.
//
//	from                to         when
//	                    unstored   compiled afresh; or loaded from a bundle
//	                    stored     found in the cache, in that entry's state
//	unstored            rejected   the cache has an entry that the driver refused, or is being refreshed
//	unstored, rejected  stored     written; or another process has stored as much
//	pending             binary     exported, but variants or machine code are still to come
//	pending, binary     ready      exported whole; or assembled
//	binary, ready       binary     machine code failed to assemble or to load; the note says why
//	stored              unstored   writing failed
//
// "Stored" stands for pending, binary and ready. In the other two states the
// entry is only in memory, where it advances in the same steps.
type state int

const (
	// rejected: what the cache has under the key must be neither read nor kept.
	rejected state = iota - 2
	// unstored: the cache's directory may lack the entry, and only Store adds it.
	unstored
	// pending: the entry has the source, but no binary.
	pending = state(cache.Pending)
	// binary: it has a binary, which lacks work-group variants or machine code.
	binary = state(cache.Binary)
	// ready: it has all that the driver can be spared.
	ready = state(cache.Ready)
)

// progress is an entry and its state. An entry is replaced and never changed, so
// that one can be read after the program's lock is released.
type progress struct {
	state state
	entry *cache.Entry // nil for a program that has no source
}

func begin(e *cache.Entry, stored bool) progress {
	if stored {
		return progress{state(e.State), e}
	}
	return progress{unstored, e}
}

// onLoaded leaves a bundle's entry to the bundle, whose promise is that nothing
// compiles. Only missing machine code is made, and goes to the directory.
func (g *progress) onLoaded(from Origin, exporter driver.Exporter) {
	if from == FromBundle && !g.awaitsAssembly(exporter) {
		g.state = unstored
	}
}

// onCompiled notes whether the compile takes the place of an entry. If a pending
// entry was found as well, the bad one was a bundle's and needs no replacing.
func (g *progress) onCompiled(replace bool) {
	if replace && g.state == unstored {
		g.state = rejected
	}
}

// onFound takes what the directory has, if that has come at least as far.
func (g *progress) onFound(onDisk *cache.Entry) {
	if onDisk != nil && onDisk.State >= g.entry.State {
		*g = begin(onDisk, true)
	}
}

func (g *progress) onExported(exporter driver.Exporter, exported []byte, launched bool) {
	next := ready
	if _, needsAssembly := exporter.(driver.Assembler); needsAssembly || exporter.HoldsVariants() && !launched {
		next = binary
	}
	g.advance(next, g.entry.Note).SetPart(cache.PartBinary, exported)
}

func (g *progress) onAssembled(code []byte) {
	g.advance(ready, "").SetPart(cache.PartMachineCode, code)
}

// onMachineCodeFailed notes the trouble in the entry, so that no later process tries again.
func (g *progress) onMachineCodeFailed(trouble error) {
	g.advance(binary, "no machine code: "+trouble.Error()).SetPart(cache.PartMachineCode, nil)
}

// onRetry forgets that trouble, for a caller who asks for another try.
func (g *progress) onRetry() { g.advance(state(g.entry.State), "") }

func (g *progress) onWritten(err error) {
	if err == nil || g.state != rejected {
		*g = begin(g.entry, err == nil)
	}
}

// advance replaces the entry by a copy that has come to next, and returns the copy.
func (g *progress) advance(next state, note string) *cache.Entry {
	g.entry = g.entry.Clone()
	g.entry.State, g.entry.Note = cache.State(next), note
	if g.state >= pending {
		g.state = next
	}
	return g.entry
}

// awaitsAssembly reports whether the entry's binary is worth a try at assembling. If
// the last try lacked an assembler, that was one machine's trouble and not the program's.
func (g *progress) awaitsAssembly(exporter driver.Exporter) bool {
	assembler, ok := exporter.(driver.Assembler)
	return ok && g.entry.State == cache.Binary &&
		(g.entry.Note == "" || strings.Contains(g.entry.Note, driver.ErrNoAssembler.Error()) && assembler.HasAssembler())
}
