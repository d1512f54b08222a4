//go:build unix

package compute_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// printedBy returns what reaches the process's standard output while run runs.
func printedBy(t *testing.T, run func() error) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "stdout")
	file, saved := must(os.Create(path))(t), must(unix.Dup(1))(t)
	check(t, unix.Dup2(int(file.Fd()), 1))
	err := run()
	text := must(os.ReadFile(path))(t)
	check(t, errors.Join(err, unix.Dup2(saved, 1), unix.Close(saved), file.Close()))
	return string(text)
}

func TestPrintfIsOutWhenTheWaitReturns(t *testing.T) {
	if testenv.Device(t); !inChildWith(t) { // whose output is no terminal
		return
	}
	ctx, c, one := t.Context(), testenv.Context(t), compute.Grid(1)
	k := kernelOf(t, c, `kernel void say(global int *y, int n) { y[0] = n; printf("line %d\nand no end", n); }`, "say")
	y, q, n := must(compute.NewBuffer[int32](c, 1))(t), c.Queue(), 0
	launch := func(q *compute.Queue) *compute.Event { return must(q.Launch(k, one, y, n))(t) }
	enqueue := func(q *compute.Queue) *compute.Queue { check(t, q.Enqueue(k, one, y, n)); return q }
	extra := func() *compute.Queue { return must(c.NewQueue())(t) }
	for _, wait := range []struct {
		name string
		run  func() error
	}{
		{"Run", func() error { return k.Run(background, one, y, n) }},
		{"Run that can be cancelled", func() error { return k.Run(ctx, one, y, n) }},
		{"Wait", func() error { return launch(q).Wait(background) }},
		{"Wait that can be cancelled", func() error { return launch(q).Wait(ctx) }},
		{"Done", func() error { return dropped(<-launch(q).Done()) }},
		{"Finish", func() error { return enqueue(q).Finish(ctx) }},
		{"Marker", func() error { return must(enqueue(q).Marker())(t).Wait(ctx) }},
		{"Read", func() error { enqueue(q); return y.Read(background, make([]int32, 1)) }},
		{"Download", func() error { launch(q); return failureOf(y.Download(ctx)) }},
		{"Fill", func() error { enqueue(q); return y.Fill(ctx, 0) }},
		{"Map", func() error { enqueue(q); return closing(y.Map(ctx, compute.ReadOnly)) }},
		{"a read on another queue", func() error {
			return must(y.StartRead(make([]int32, 1), compute.On(extra()), compute.After(launch(q))))(t).Wait(ctx)
		}},
		{"Queue.Close", func() error { return enqueue(extra()).Close() }},
		{"Context.Close", func() error { enqueue(q); return c.Close() }},
	} {
		n++
		if got, want := printedBy(t, wait.run), fmt.Sprintf("line %d\nand no end", n); !strings.Contains(got, want) {
			t.Errorf("after %s the output is %q, want %q", wait.name, got, want)
		}
	}
}
