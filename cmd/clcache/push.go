package main

import (
	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
)

func pushCommand() *cobra.Command {
	var s sender
	cmd := &cobra.Command{
		Use:   "push [ID…]",
		Short: "Copy entries to the remote cache",
		Long: `Copy finished entries and their names to the bucket in CLKIT_REMOTE: all of them,
or those that the flags and ids select. The key in the file CLKIT_SIGNING_KEY signs
them. The usual AWS variables give the endpoint, region and credentials.`,
		Example: "  CLKIT_REMOTE=s3://bucket/kernels CLKIT_SIGNING_KEY=fleet.key clcache push",
		RunE: s.run(func(cmd *cobra.Command, c *cache.Cache) error {
			done, err := c.Push(cmd.Context(), s.matches)
			return reportTransfer(cmd, "Pushed", done, err)
		}),
	}
	s.addFlags(cmd)
	return cmd
}
