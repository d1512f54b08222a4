package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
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
			err := replaceFile(output, func(w io.Writer) (err error) {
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

// replaceFile leaves the file at path as it was unless write succeeds.
func replaceFile(path string, write func(io.Writer) error) error {
	if stat, err := os.Stat(path); err == nil && !stat.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	temp := path + "." + rand.Text()[:8] + ".tmp"
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(temp) }()
	if err := errors.Join(write(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(temp, path)
}
