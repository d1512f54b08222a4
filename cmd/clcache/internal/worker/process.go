// Package worker runs driver work in child processes, where a crash or a hang
// costs one request. Requests and replies travel over stdin and stdout.
package worker

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"
)

// exitGrace is how long a worker may take to close its driver and exit.
const exitGrace = 10 * time.Second

// Config says how to start workers.
type Config struct {
	// Args make this executable call [Serve].
	Args []string
	// Defaults are variables, as NAME=VALUE, that workers get unless they are set already.
	Defaults []string
	// Env are variables that they get in any case.
	Env []string
	// Timeout bounds one request. Zero means no limit.
	Timeout time.Duration
	// Noise, if set, gets all that drivers print. Workers write to it concurrently.
	Noise io.Writer
	// Warn, if set, gets each line of a worker's [Logger], unless Noise does. Workers call it concurrently.
	Warn func(line string)
}

// A Process is a worker that is started on demand, and again after it dies.
// It serves one goroutine.
type Process[Request, Reply any] struct {
	Config
	cmd      *exec.Cmd // nil unless running
	stdin    io.Closer
	requests *gob.Encoder
	replies  *gob.Decoder
	output   tail
}

// Start lets the worker prepare before its first request.
func (p *Process[Request, Reply]) Start() error {
	if p.cmd != nil {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, p.Args...)
	cmd.Env = slices.Concat(p.Defaults, os.Environ(), p.Env) // the last of a name counts
	cmd.WaitDelay = time.Second                              // a driver's own children may hold stderr open
	if cmd.Stderr = &p.output; p.Noise != nil {
		cmd.Stderr = io.MultiWriter(&p.output, p.Noise)
	} else if p.Warn != nil {
		cmd.Stderr = io.MultiWriter(&p.output, &warningFilter{warn: p.Warn})
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.stdin, p.requests, p.replies = cmd, stdin, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	return nil
}

// A Failure is a worker that ended without a reply.
type Failure struct {
	TimedOut bool
	Output   string // the last that it printed
	message  string
}

func (f *Failure) Error() string { return f.message }

// Call waits for the reply to one request. If there is none the worker is gone,
// and the error is a [*Failure] or that of ctx.
func (p *Process[Request, Reply]) Call(ctx context.Context, request Request) (reply Reply, err error) {
	if err := ctx.Err(); err != nil {
		return reply, err
	}
	p.output.take()
	if err := p.Start(); err != nil {
		return reply, fmt.Errorf("starting a worker process: %w", err)
	}
	limited := ctx
	if p.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, p.Timeout)
		defer cancel()
	}
	process := p.cmd.Process
	cancelKill := context.AfterFunc(limited, func() { _ = process.Kill() })
	if err = p.requests.Encode(request); err == nil {
		err = p.replies.Decode(&reply)
	}
	killed := !cancelKill()
	if err == nil {
		if killed {
			p.Close()
		}
		return reply, nil
	}
	ended := p.wait()
	switch {
	case ctx.Err() != nil:
		return reply, ctx.Err()
	case killed:
		return reply, &Failure{true, p.output.take(), fmt.Sprintf("the driver did not finish within %v", p.Timeout)}
	}
	return reply, &Failure{false, p.output.take(), fmt.Sprintf("the driver's process crashed (%v)", ended)}
}

// Close returns once the worker has exited.
func (p *Process[Request, Reply]) Close() {
	if p.cmd != nil {
		p.wait()
	}
}

func (p *Process[Request, Reply]) wait() *os.ProcessState {
	cmd := p.cmd
	p.cmd = nil
	_ = p.stdin.Close()
	defer time.AfterFunc(exitGrace, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // the state says it all
	return cmd.ProcessState
}
