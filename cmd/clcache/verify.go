package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
)

type verifyReport struct {
	Problems []cache.Problem `json:"problems"`
	Repaired bool            `json:"repaired"`
}

func verifyCommand() *cobra.Command {
	var repair bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check every file of the cache against its checksum",
		Long: `Check every file of the cache against its checksum. The exit status is 1 if
damage remains. A damaged entry never reaches a driver; it only costs a compile.`,
		Example: `  clcache verify
  clcache verify --repair`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withCache(func(cmd *cobra.Command, _ []string, c *cache.Cache) error {
			check := c.Verify
			if repair {
				check = c.Repair
			}
			problems, err := check(cmd.Context())
			switch {
			case err != nil && len(problems) == 0:
				return err
			case err == nil && len(problems) > 0 && !repair:
				err = fmt.Errorf("%s; run: clcache verify --repair", count(len(problems), "bad file"))
			}
			r := verifyReport{problems, len(problems) > 0 && err == nil}
			if wantsJSON(cmd) {
				return cmp.Or(r.printJSON(cmd.OutOrStdout()), err)
			}
			return cmp.Or(report(cmd, r, r.print), err)
		}),
	}
	cmd.Flags().BoolVar(&repair, "repair", false, "remove the damaged files")
	return cmd
}

// printJSON encodes one problem at a time, since every file may be one.
func (r verifyReport) printJSON(out io.Writer) error {
	w := bufio.NewWriter(out)
	printf(w, `{"problems": `)
	problems := jsonArray[cache.Problem]{w: w}
	for _, p := range r.Problems {
		problems.add(p)
	}
	err := problems.finish()
	printf(w, ", \"repaired\": %t}\n", r.Repaired)
	return cmp.Or(err, w.Flush())
}

func (r verifyReport) print(w io.Writer) {
	for _, p := range r.Problems {
		printf(w, "%s: %s\n", safe(p.Path), safe(p.Err.Error()))
	}
	if r.Repaired {
		printf(w, "Removed %s.\n", count(len(r.Problems), "damaged file"))
	} else if len(r.Problems) == 0 {
		printLine(w, "No damage found.")
	}
}
