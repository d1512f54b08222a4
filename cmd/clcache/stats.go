package main

import (
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
)

type statsReport struct {
	Dir          string  `json:"dir"`
	Mode         string  `json:"mode"`
	Entries      int     `json:"entries"`
	Pending      int     `json:"pending"`
	Size         int64   `json:"size"`
	RawSize      int64   `json:"raw_size"`
	MaxSize      int64   `json:"max_size"`
	Hits         int64   `json:"hits"`
	Misses       int64   `json:"misses"`
	SavedSeconds float64 `json:"saved_seconds"`
}

func statsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stats",
		Short: "Sum up the cache's size, hits, misses and time saved",
		Example: `  clcache stats
  clcache stats --json`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withCache(func(cmd *cobra.Command, _ []string, c *cache.Cache) error {
			s, err := c.Stats(cmd.Context())
			if err != nil {
				return err
			}
			r := statsReport{
				Dir: c.Dir(), Mode: c.Mode().String(), Entries: s.Entries, Pending: s.Pending,
				Size: s.Size, RawSize: s.RawSize, MaxSize: s.MaxSize, Hits: s.Hits, Misses: s.Misses, SavedSeconds: s.Saved.Seconds(),
			}
			return report(cmd, r, func(w io.Writer) {
				t := newTable(w)
				t.row("Directory", r.Dir)
				t.row("Mode", r.Mode)
				t.row("Entries", strconv.Itoa(s.Entries))
				t.row("Size", fmt.Sprintf("%s of %s (%s uncompressed)", byteSize(s.Size), byteSize(s.MaxSize), byteSize(s.RawSize)))
				t.row("Hits", fmt.Sprintf("%d (%d%%)", s.Hits, 100*s.Hits/max(s.Hits+s.Misses, 1)))
				t.row("Misses", strconv.FormatInt(s.Misses, 10))
				t.row("Time saved", roughly(s.Saved))
				t.flush()
				if s.Pending > 0 {
					printf(w, "\n%s will compile again at every start. Run: clcache warm --pending\n", count(s.Pending, "pending entry"))
				}
			})
		}),
	}
}
