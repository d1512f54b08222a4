package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cmd/clcache/internal/warm"
	"github.com/clkit/clkit/compute"
)

type whyResult struct {
	ID string `json:"id"`
	jobReport
	Hit     bool     `json:"hit"`
	Nearest string   `json:"nearest"`
	Reasons []string `json:"reasons"`
	Error   string   `json:"error,omitempty"`
}

func whyCommand() *cobra.Command {
	var flags programFlags
	cmd := &cobra.Command{
		Use:   "why [FILE|DIR|clcache.toml]…",
		Short: "Say whether a program is cached, and if not, what differs",
		Long: `Say whether a program would be found in the cache. For a miss, name the nearest
entry and what differs from it. Nothing is compiled, and the exit status is 0
for a hit and for a miss.`,
		Example: `  clcache why blur.cl -D TILE=32
  clcache why clcache.toml --json`,
		PreRunE: reserveStdout,
		RunE: func(cmd *cobra.Command, paths []string) error {
			programs, err := flags.find(cmd.Context(), paths, false)
			if err != nil {
				return err
			}
			jobs, err := flags.jobs(programs)
			if err != nil {
				return err
			}
			results, err := explainAll(cmd.Context(), jobs)
			if err != nil {
				return err
			}
			return cmp.Or(
				report(cmd, results, func(w io.Writer) { printExplained(w, results) }),
				failures(results, "program", "could not be read", func(r whyResult) bool { return r.Error != "" }))
		},
	}
	flags.addFlags(cmd)
	return cmd
}

func explainAll(ctx context.Context, jobs []warm.Job) (results []whyResult, err error) {
	contexts := warm.NewContexts(cacheOptions()...)
	defer func() { err = errors.Join(err, contexts.Close()) }()
	for _, job := range jobs {
		if ctx.Err() != nil {
			break
		}
		c, err := contexts.On(job.Device.Index())
		if err != nil {
			return nil, err
		}
		v, err := explain(ctx, c, job)
		r := whyResult{ID: idOf(v.Key), jobReport: describeJob(job), Hit: err == nil && v.Hit(), Nearest: idOf(v.Nearest), Reasons: orEmpty(v.Reasons)}
		if err != nil {
			r.Error = err.Error()
		}
		results = append(results, r)
	}
	return orEmpty(results), ctx.Err()
}

func explain(ctx context.Context, c *compute.Context, job warm.Job) (compute.Verdict, error) {
	src, err := job.Source(job.Device)
	if err != nil {
		return compute.Verdict{}, err
	}
	verdicts, err := c.Why(ctx, src)
	if err != nil {
		return compute.Verdict{}, err
	}
	return verdicts[0], nil
}

func printExplained(w io.Writer, results []whyResult) {
	for _, r := range results {
		printf(w, "%s on %s: ", safe(r.title()), safe(r.Device))
		switch {
		case r.Error != "":
			printLine(w, safe(r.Error))
		case r.Hit:
			printLine(w, "hit, entry", r.ID[:shortIDLength])
		case r.Nearest != "":
			printLine(w, "miss; the nearest entry is", r.Nearest[:shortIDLength])
		default:
			printLine(w, "miss")
		}
		for _, reason := range r.Reasons {
			printLine(w, " ", safe(reason))
		}
	}
}
