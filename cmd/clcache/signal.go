package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// stopGrace is how long an interrupted command has to tidy up and report. The
	// cache survives an exit at any point.
	stopGrace = 2 * time.Second
	// messageGrace bounds the last message, as stderr may be what is stuck.
	messageGrace = 100 * time.Millisecond
)

// interruptible returns a context that ends on Ctrl-C or SIGTERM. The process
// ends soon after, also if a driver, a file or a pipe does not heed the context.
func interruptible() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop() // a second signal ends the process at once
		time.Sleep(stopGrace)
		time.AfterFunc(messageGrace, func() { os.Exit(1) })
		fmt.Fprintln(os.Stderr, "clcache: interrupted")
	})
	return ctx
}
