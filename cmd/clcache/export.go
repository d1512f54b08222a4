package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/tempfile"
)

func exportCommand() *cobra.Command {
	var (
		s      sender
		output string
	)
	cmd := &cobra.Command{
		Use:   "export -o BUNDLE [ID…]",
		Short: "Write entries into one file for other machines",
		Long: `Write finished entries and their names into one reproducible file: all of them,
or those that the flags and ids select. The key in the file CLKIT_SIGNING_KEY signs it.`,
		Example: `  clcache export -o kernels.bundle
  clcache export -o app.bundle --name app/blur --no-source`,
		RunE: s.run(func(cmd *cobra.Command, c *cache.Cache) error {
			if output == "" || output == "-" {
				return usagef("name the bundle's file with -o")
			}
			var done cache.Transferred
			err := tempfile.Replace(output, func(w io.Writer) (err error) {
				if done, err = c.Export(cmd.Context(), w, s.matches); err != nil || done.Entries > 0 {
					return err
				}
				if done.Pending > 0 {
					return errors.New("every selected entry is pending; finish them with: clcache warm --pending")
				}
				return errors.New("no entry to export; see clcache list")
			})
			if err != nil {
				return err
			}
			return reportTransfer(cmd, "Exported", done, nil)
		}),
	}
	s.addFlags(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `BUNDLE` to write")
	return cmd
}
