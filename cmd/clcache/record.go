package main

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cmd/clcache/internal/record"
	"github.com/clkit/clkit/cmd/clcache/internal/warm"
	"github.com/clkit/clkit/internal/tempfile"
)

type recordFlags struct {
	output, from string
	devices      []string
	noSource     bool
	timeout      time.Duration
}

func recordCommand() *cobra.Command {
	var r recordFlags
	cmd := &cobra.Command{
		Use:   "record -o BUNDLE (-- COMMAND… | --from BUNDLE)",
		Short: "Run a program, and bundle all that it used",
		Long: `Run a command, and write a bundle of every program that it and its children used:
files, algorithms, expressions, arrays, FFT plans and Go kernels. The entries are
finished, with the launch variants that ran and the results of tuning.

If the command fails or is interrupted, record passes on its status and writes nothing.
With --from, the sources in an earlier recording are compiled for this machine instead.`,
		Example: `  clcache record -o app.bundle -- go test ./...
  CLKIT_LAYERS=app.bundle CLKIT_STRICT=true ./app
  clcache record -o other.bundle --from app.bundle`,
		RunE: r.run,
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.SetInterspersed(false) // the command's own flags follow its name
	f.StringVarP(&r.output, "output", "o", "", "the `BUNDLE` to write")
	f.StringVar(&r.from, "from", "", "an earlier `BUNDLE` to compile again, in place of a command")
	f.StringArrayVar(&r.devices, "device", nil, "with --from, a `DEVICE` as in CLKIT_DEVICE, or all; may be repeated")
	f.BoolVar(&r.noSource, "no-source", false, "leave out sources and build logs")
	f.DurationVar(&r.timeout, "timeout", 10*time.Minute, "give up on finishing a program after this long; 0 means never")
	completeFlag(cmd, "device", completeDevices)
	return cmd
}

func (r *recordFlags) run(cmd *cobra.Command, command []string) (err error) {
	switch {
	case r.output == "" || r.output == "-":
		return usagef("name the bundle's file with -o")
	case (len(command) == 0) == (r.from == ""):
		return usagef("give either a command after --, or --from")
	case r.from == "" && r.devices != nil:
		return usagef("--device goes with --from; a command chooses its own, as by CLKIT_DEVICE")
	case r.timeout < 0:
		return usagef("--timeout %v is negative", r.timeout)
	}
	// A long command should not run for nothing.
	errWritable := errors.New("writable")
	if err := tempfile.Replace(r.output, func(io.Writer) error { return errWritable }); !errors.Is(err, errWritable) {
		return err
	}
	var omit cache.Option
	if r.noSource {
		omit = cache.OmitSource()
	}
	recording, err := record.New()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, recording.Remove()) }()
	jobs, err := r.gather(cmd, recording, command)
	if err == nil {
		err = r.finish(cmd, recording, jobs)
	}
	if err != nil {
		return err
	}
	var done cache.Transferred
	if err := tempfile.Replace(r.output, func(w io.Writer) (err error) {
		done, err = recording.Export(cmd.Context(), w, omit)
		return err
	}); err != nil {
		return err
	}
	return reportCopied(cmd, "Recorded", done, nil)
}

// gather fills the recording, and returns the work that is left.
func (r *recordFlags) gather(cmd *cobra.Command, recording *record.Recording, command []string) ([]warm.Job, error) {
	if r.from == "" {
		commandRuns.Lock()
		err := recording.Run(command)
		commandRuns.Unlock()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			return nil, statusError{record.Status(exit), fmt.Errorf("%s: %w; %s is left as it was", command[0], err, r.output)}
		} else if err != nil {
			return nil, err
		}
	}
	if err := errors.Join(cmd.Context().Err(), reserveStdout(cmd, nil)); err != nil {
		return nil, err
	}
	if r.from != "" {
		return recording.Rebuild(cmd.Context(), r.from, r.devices)
	}
	for _, line := range recording.Unrecorded() {
		cmd.PrintErrln("clcache: a bundle cannot hold", safe(line))
	}
	return recording.Unfinished(cmd.Context())
}

func (r *recordFlags) finish(cmd *cobra.Command, recording *record.Recording, jobs []warm.Job) error {
	config := workersFor(cmd, r.timeout)
	config.Env = append(config.Env, recording.WorkerEnv()...)
	pool := warm.NewPool(config, min(runtime.GOMAXPROCS(0), defaultWorkers), len(jobs))
	defer pool.Close()
	progress := newProgress(len(jobs))
	outcomes := pool.Run(cmd.Context(), jobs, func(job warm.Job, out warm.Outcome) { progress.add(describeOutcome(job, out), false) })
	progress.finish()
	// What was generated for another kind of device may not compile here. The others are still worth having.
	failed := func(out warm.Outcome) bool { return out.Error != "" && (r.from == "" || !out.Refused) }
	return errors.Join(cmd.Context().Err(), failures(outcomes, "program", "failed", failed))
}

// commandRuns is held while the recorded command runs, which may take its time over a signal.
var commandRuns sync.Mutex

// A statusError sets the exit status.
type statusError struct {
	status int
	error
}
