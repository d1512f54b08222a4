package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cmd/clcache/internal/warm"
)

func pullCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pull",
		Short: "Copy this machine's entries from the remote cache",
		Long: `Copy the entries that fit this machine's devices and drivers, and their names, from
the bucket in CLKIT_REMOTE. A key in the files CLKIT_TRUSTED_KEYS must have signed
them. The usual AWS variables give the endpoint, region and credentials.`,
		Example: "  CLKIT_REMOTE=s3://bucket/kernels CLKIT_TRUSTED_KEYS=fleet.pub clcache pull",
		Args:    cobra.NoArgs,
		PreRunE: reserveStdout,
		RunE: withCache(func(cmd *cobra.Command, _ []string, c *cache.Cache) error {
			present, err := warm.Fingerprints()
			if err != nil {
				return fmt.Errorf("pull takes what fits the installed drivers: %w", err)
			}
			done, err := c.Pull(cmd.Context(), present)
			return reportTransfer(cmd, "Pulled", done, err)
		}),
	}
}
