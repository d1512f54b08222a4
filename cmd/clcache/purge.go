package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cmd/clcache/internal/warm"
)

// staleAfter spares the entries of a driver that coexists with the one in sight.
const staleAfter = 7 * day

type purgeFlags struct {
	selector
	all, stale, dryRun bool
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
	// The entries come before the totals, so that none has to be held.
	out := newListing(cmd)
	if out.json != nil {
		printf(out.w, `{"selected": `)
	}
	listed := p.dryRun || out.json != nil
	match := func(info cache.Info) bool {
		fits := p.matches(info) && (!p.stale || info.Superseded(present) && time.Since(info.LastUsed) >= staleAfter)
		if fits && listed {
			var unreadable error
			if info.Created.IsZero() {
				unreadable = cache.ErrDamaged
			}
			out.add(summarize(info, unreadable))
		}
		return fits
	}
	var removed cache.Removed
	verb := "Removed"
	if p.dryRun {
		verb = "Would remove"
		removed, err = rehearsePurge(cmd.Context(), c, match)
	} else {
		removed, err = c.Purge(cmd.Context(), match)
	}
	return cmp.Or(out.finish(
		fmt.Sprintf(`, "entries": %d, "bytes": %d, "dry_run": %t}`, removed.Entries, removed.Bytes, p.dryRun),
		fmt.Sprintf("%s %s (%s).\n", verb, count(removed.Entries, "entry"), byteSize(removed.Bytes))), err)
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
