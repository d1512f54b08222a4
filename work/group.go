package work

import (
	"sync"

	"github.com/clkit/clkit/internal/bridge"
)

// A group is the work-group that one worker is running. Its work-items take turns on the
// worker's goroutine. If the first reaches a barrier, each of the others gets its own.
type group struct {
	job        *job
	grid       bridge.Grid
	origin     [3]int // the global ID of its first work-item
	concurrent bool
	others     sync.WaitGroup

	mu      sync.Mutex
	memory  []any // of MakeLocal, in the order of the calls
	scratch []any
	waiting int
	gate    *gate // at which they wait
	// ended is set once a work-item has returned or panicked, after which no barrier can be passed.
	ended bool
	// failed is set if that was a panic.
	failed bool
}

// A gate is one barrier. Its waiters take no lock to go on, which would hide their races from the detector.
type gate struct {
	open   chan struct{}
	passed bool
}

// abandoned is the panic that unwinds a work-item whose group has failed.
type abandoned struct{}

func (g *group) startOthers() {
	g.concurrent, g.ended = true, false
	for n := 1; n < g.grid.GroupItems(); n++ {
		size := &g.grid.Group
		s := &itemState{group: g, global: [3]int{g.origin[0] + n%size[0], g.origin[1] + n/size[0]%size[1], g.origin[2] + n/size[0]/size[1]}}
		g.others.Go(func() {
			s.guard(func() {
				g.job.kernel(Item{s})
				s.leave()
			})
		})
	}
}

func (s *itemState) barrier() {
	if !s.concurrent && s.global == s.origin {
		s.startOthers()
	}
	if s.concurrent && s.pass() {
		if s.job.failure.Load() != nil { // or a cancelled kernel with a loop of barriers would run on
			panic(abandoned{})
		}
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failed {
		panic(abandoned{})
	}
	panic("only some work-items of the group reach this barrier; let none return or branch off before it")
}

// pass waits at a barrier, and reports whether all have come.
func (g *group) pass() bool {
	g.mu.Lock()
	if g.ended {
		g.mu.Unlock()
		return false
	}
	if g.waiting == 0 {
		g.gate = &gate{open: make(chan struct{})}
	}
	gate := g.gate
	if g.waiting++; g.waiting == g.grid.GroupItems() {
		gate.passed = true
		g.release()
	}
	g.mu.Unlock()
	<-gate.open
	return gate.passed
}

// release needs g.mu.
func (g *group) release() {
	if g.waiting > 0 {
		g.waiting = 0
		close(g.gate.open)
	}
}

// leave is for a work-item that has returned.
func (g *group) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ended = true
	g.release()
}

// abandon is for one that has panicked.
func (g *group) abandon() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ended, g.failed = true, true
	g.release()
}
