package worker

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// A Handler is the work of a worker. Prepare and Close may be nil.
type Handler[Request, Reply any] struct {
	Prepare func()
	Handle  func(Request) Reply
	Close   func()
}

// Serve answers a parent's requests until stdin ends, which it also does when
// the parent is killed. It does not wait for a request that is then under way,
// so the caller must exit.
func Serve[Request, Reply any](h Handler[Request, Reply]) error {
	// Ctrl-C reaches the whole process group, and the parent must not take it for a crash.
	signal.Ignore(os.Interrupt)
	signal.Reset(syscall.SIGTERM)
	stdout, err := ReserveStdout()
	if err != nil {
		return err
	}
	requests, orphaned := make(chan Request, 1), make(chan error, 1)
	go func() {
		for decoder := gob.NewDecoder(os.Stdin); ; {
			var request Request
			if err := decoder.Decode(&request); err != nil {
				orphaned <- err
				return
			}
			requests <- request
		}
	}()
	if h.Prepare != nil {
		prepared := inBackground(func() bool { h.Prepare(); return true })
		select {
		case <-prepared:
		case <-orphaned:
			return nil
		}
	}
	for encoder := gob.NewEncoder(stdout); ; {
		select {
		case err := <-orphaned:
			if !errors.Is(err, io.EOF) {
				return err
			}
			if h.Close != nil {
				select {
				case <-inBackground(func() bool { h.Close(); return true }):
				case <-time.After(exitGrace):
				}
			}
			return nil
		case request := <-requests:
			select {
			case <-orphaned:
				return nil
			case reply := <-inBackground(func() Reply { return h.Handle(request) }):
				if err := encoder.Encode(reply); err != nil {
					return err
				}
			}
		}
	}
}

func inBackground[T any](work func() T) <-chan T {
	result := make(chan T, 1)
	go func() { result <- work() }()
	return result
}
