package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/warm"
)

// staleAfter spares the entries of a driver that coexists with the one in sight.
const staleAfter = 7 * day

type purgeFlags struct {
	selector
	all, stale, dryRun bool
}

type purgeReport struct {
	cache.Removed
	DryRun   bool      `json:"dry_run"`
	Selected []summary `json:"selected"`
}

func purgeCommand() *cobra.Command {
	var p purgeFlags
	cmd := &cobra.Command{
		Use:   "purge [ID…]",
		Short: "Remove entries",
		Long: `Remove the entries that fit every kind of selector given. A repeated selector,
or several ids, means any of them. Without a selector nothing is removed.`,
		Example: `  clcache purge --older-than 30d --dry-run
  clcache purge --name myapp/blur --device nvidia
  clcache purge --stale
  clcache purge --all`,
		PreRunE: reserveStdout,
		RunE:    withCache(p.run),
	}
	p.addFlags(cmd)
	f := cmd.Flags()
	f.BoolVar(&p.all, "all", false, "every entry")
	f.BoolVar(&p.stale, "stale", false, "only entries that an earlier driver made on this host, unused for a week")
	f.BoolVarP(&p.dryRun, "dry-run", "n", false, "list what would be removed, and remove nothing")
	return cmd
}

func (p *purgeFlags) run(cmd *cobra.Command, ids []string, c *cache.Cache) (err error) {
	if err := p.resolve(cmd.Context(), c, ids); err != nil {
		return err
	}
	if p.empty() && !p.all && !p.stale {
		return usagef("say what to remove: --all, --stale, --name, --kernel-version, --device, --older-than or ids")
	}
	var present []cache.Fingerprint
	if p.stale {
		if present, err = warm.Fingerprints(); err != nil {
			return fmt.Errorf("--stale compares entries with the installed drivers: %w", err)
		}
	}
	r := purgeReport{DryRun: p.dryRun, Selected: []summary{}}
	listed := p.dryRun || wantsJSON(cmd)
	match := func(info cache.Info) bool {
		fits := p.matches(info) && (!p.stale || info.Superseded(present) && time.Since(info.LastUsed) >= staleAfter)
		if fits && listed {
			var unreadable error
			if info.Created.IsZero() {
				unreadable = cache.ErrDamaged
			}
			r.Selected = append(r.Selected, summarize(info, unreadable))
		}
		return fits
	}
	if p.dryRun {
		r.Removed, err = rehearsePurge(cmd.Context(), c, match)
	} else {
		r.Removed, err = c.Purge(cmd.Context(), match)
	}
	return cmp.Or(report(cmd, r, r.print), err)
}

func rehearsePurge(ctx context.Context, c *cache.Cache, match func(cache.Info) bool) (would cache.Removed, _ error) {
	for info, err := range c.List(ctx) {
		if info.Key == (cache.Key{}) {
			return would, err
		}
		if !errors.Is(err, cache.ErrNewerFormat) && match(info) {
			would.Entries++
			would.Bytes += info.Size
		}
	}
	return would, nil
}

func (r purgeReport) print(w io.Writer) {
	verb := "Removed"
	if r.DryRun {
		verb = "Would remove"
	}
	if len(r.Selected) > 0 {
		printEntries(w, r.Selected)
	}
	printf(w, "%s %s (%s).\n", verb, count(r.Entries, "entry"), byteSize(r.Bytes))
}
