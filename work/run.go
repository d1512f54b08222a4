package work

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/errs"
)

// maxGroup is more work-items than any device has in a group. Each may need a goroutine.
const maxGroup = 1 << 16

// Run calls kernel for each work-item of the grid, on all cores, and waits. It needs no driver.
//
// Without [compute.Range.Local] a group has up to 256 work-items, as it has on a device. The grid's
// queue and events do not apply. After a panic, or once ctx ends, no more groups start.
//
// Under the race detector each work-item has its own goroutine, so that a missing barrier is found.
func Run(ctx context.Context, grid compute.Range, kernel func(it Item)) error {
	g, err := bridge.GridOf(grid, bridge.UsualGroup)
	switch {
	case err != nil:
		return err
	case kernel == nil:
		return errs.Invalid("the kernel is nil")
	case g.Dims == 0 || ctx.Err() != nil:
		return ctx.Err()
	case g.GroupItems() > maxGroup:
		return errs.Invalid("a work-group has %d work-items, and the limit is %d", g.GroupItems(), maxGroup)
	}
	j := &job{grid: g, kernel: kernel, groups: g.Size[0] * g.Size[1] * g.Size[2] / g.GroupItems()}
	defer context.AfterFunc(ctx, func() { j.fail(ctx.Err()) })()
	workers := min(runtime.GOMAXPROCS(0), j.groups)
	const batchesPerWorker = 64 // so that all finish together, even if the work is uneven
	j.batch = max(j.groups/(workers*batchesPerWorker), 1)
	var running sync.WaitGroup
	for range workers {
		running.Go(j.work)
	}
	running.Wait()
	if failure := j.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// A job is one call of Run. Its groups are numbered with dimension 0 counting fastest.
type job struct {
	grid          bridge.Grid
	kernel        func(Item)
	groups, batch int
	taken         atomic.Int64
	failure       atomic.Pointer[error] // the first
}

func (j *job) fail(err error) { j.failure.CompareAndSwap(nil, &err) }

// work runs one group after another, until there are none left.
func (j *job) work() {
	// The padding keeps what changes with each work-item off the cache lines of other cores.
	own := new(struct {
		_     [128]byte
		item  itemState
		group group
		_     [128]byte
	})
	own.group.job, own.group.grid, own.item.group = j, j.grid, &own.group
	defer own.group.others.Wait()
	own.item.guard(func() {
		for j.failure.Load() == nil {
			first := int(j.taken.Add(int64(j.batch))) - j.batch
			if first >= j.groups {
				return
			}
			own.item.runGroups(first, min(j.batch, j.groups-first))
		}
	})
}

// runGroups takes the part of each work-item in turn, in so many groups, unless the first of a group starts the others.
// It is one loop, so that a group of one work-item costs little.
func (s *itemState) runGroups(first, count int) {
	g, j, kernel := s.group, s.job, s.job.kernel
	grid := &g.grid
	for dim := range 3 {
		across := grid.Size[dim] / grid.Group[dim]
		g.origin[dim], first = grid.Offset[dim]+first%across*grid.Group[dim], first/across
	}
	s.global = g.origin
	width, end, isRow := grid.Group[0], grid.Offset[0]+grid.Size[0], grid.GroupItems() == grid.Group[0]
	for x, right := g.origin[0], g.origin[0]+width; ; {
		if raceDetector {
			g.startOthers()
		}
		s.global[0], s.locals = x, 0
		kernel(Item{s})
		if x++; g.concurrent {
			s.leave()
			g.others.Wait()
			g.concurrent = false
		} else if x < right {
			continue
		} else if !isRow && advance(&s.global, &g.origin, &grid.Group, &[3]int{1, 1, 1}) {
			x = g.origin[0]
			continue
		}
		if count--; count == 0 || j.failure.Load() != nil {
			g.memory = g.memory[:0]
			return
		}
		if x = right; x == end {
			advance(&g.origin, &grid.Offset, &grid.Size, &grid.Group)
			x, s.global = grid.Offset[0], g.origin
		}
		g.origin[0], right, g.memory = x, x+width, g.memory[:0]
	}
}

// advance moves to the next row of a box, and reports whether there is one. If not, it moves to the first.
func advance(at, start, size, step *[3]int) bool {
	for dim := 1; dim < 3; dim++ {
		if at[dim] += step[dim]; at[dim] < start[dim]+size[dim] {
			return true
		}
		at[dim] = start[dim]
	}
	return false
}

// guard runs the part of s, and makes a panic in it the job's failure.
func (s *itemState) guard(run func()) {
	returned := false
	defer func() {
		if returned {
			return
		}
		switch value := recover().(type) {
		case abandoned:
		case nil:
			s.job.fail(s.newPanic("the work-item ended its goroutine"))
		default:
			s.job.fail(s.newPanic(value))
		}
		s.abandon()
	}()
	run()
	returned = true
}
