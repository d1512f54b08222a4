package algo

import (
	"context"
	"errors"
	"sync"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/bridge"
)

// queueState is what the algorithms keep for one queue.
type queueState struct {
	bridge.Queue
	queue          *compute.Queue
	target         Target
	programs       *programTable
	severalDevices bool
	pooled         compute.MemoryOption
	deferredFaults

	mu     sync.Mutex
	idle   []*workspace
	closed bool
}

// TargetKey is the key of a device's target in [compute.Once].
type TargetKey uintptr

func stateOf(ctx context.Context, q *compute.Queue) (*queueState, error) {
	inside := bridge.QueueOf(q)
	if state, ok := inside.Attached.Load().(*queueState); ok {
		return state, nil
	}
	t, err := compute.Once(ctx, q.Context(), TargetKey(q.Device().Handle()), func() (Target, error) { return TargetOf(q.Device()), nil })
	if err != nil {
		return nil, err
	}
	programs, err := compute.Once(ctx, q.Context(), struct{}{}, newProgramTable)
	if err != nil {
		return nil, err
	}
	state := &queueState{Queue: inside, queue: q, target: t, programs: programs, severalDevices: len(q.Context().Devices()) > 1}
	state.turn, state.pooled = make(chan struct{}, 1), bridge.PooledOn(q).(compute.MemoryOption)
	inside.Attached.CompareAndSwap(nil, state)
	return inside.Attached.Load().(*queueState), nil
}

// TargetOn returns the target that calls on q have.
func TargetOn(ctx context.Context, q *compute.Queue) (Target, error) {
	state, err := stateOf(ctx, q)
	if err != nil {
		return Target{}, err
	}
	return state.target, nil
}

// takeWorkspace returns one that no other call is enqueuing with. Commands of
// earlier calls may still be using it, but the queue runs those first.
func (s *queueState) takeWorkspace() *workspace {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.idle) - 1
	if last < 0 {
		return new(workspace)
	}
	w := s.idle[last]
	s.idle = s.idle[:last]
	return w
}

// maxIdleWorkspaces bounds the memory that a burst of goroutines leaves behind.
const maxIdleWorkspaces = 8

func (s *queueState) returnWorkspace(w *workspace, failed bool) error {
	w.used, w.inFlight, w.operands = 0, w.inFlight || failed, w.operands[:0]
	clear(w.arguments[:cap(w.arguments)]) // or the workspace would keep the caller's buffers from the collector
	s.mu.Lock()
	// After a failure commands may still run, and only an in-order queue keeps the next call behind them.
	keep := !s.closed && len(s.idle) < maxIdleWorkspaces && (!failed || s.queue.InOrder())
	if keep {
		s.idle = append(s.idle, w)
	}
	s.mu.Unlock()
	if keep {
		return nil
	}
	return w.close()
}

// Close frees the memory. Commands that still use it keep it until they end.
func (s *queueState) Close() error {
	s.mu.Lock()
	idle := s.idle
	s.idle, s.closed = nil, true
	s.mu.Unlock()
	err := s.closeRecords()
	for _, w := range idle {
		err = errors.Join(err, w.close())
	}
	return err
}
