package main

import (
	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
)

func importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import BUNDLE",
		Short: "Merge a bundle into the cache",
		Long: `Merge a bundle into the cache. All of it is checked first, so a bad one changes
nothing. If CLKIT_TRUSTED_KEYS is set, one of those keys must have signed it.`,
		Example: "  clcache import kernels.bundle",
		Args:    cobra.ExactArgs(1),
		RunE: withCache(func(cmd *cobra.Command, args []string, c *cache.Cache) error {
			done, err := c.Import(cmd.Context(), nil, args[0])
			return reportTransfer(cmd, "Imported", done, err)
		}),
	}
}
