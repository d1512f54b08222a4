package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
)

// A sender holds the flags of export and push.
type sender struct {
	selector
	noSource bool
}

func (s *sender) addFlags(cmd *cobra.Command) {
	s.selector.addFlags(cmd)
	cmd.Flags().BoolVar(&s.noSource, "no-source", false, "leave out sources and build logs")
}

// run makes a RunE of work that sends what s matches.
func (s *sender) run(work func(cmd *cobra.Command, c *cache.Cache) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, ids []string) error {
		opts := cacheOptions()
		if s.noSource {
			opts = append(opts, cache.OmitSource())
		}
		c, err := cache.Open(opts...)
		if err != nil {
			return err
		}
		if err = s.resolve(cmd.Context(), c, ids); err == nil {
			err = work(cmd, c)
		}
		return errors.Join(err, c.Close())
	}
}

// reportTransfer prints what was done, also when an error ended the work part of the way.
func reportTransfer(cmd *cobra.Command, verb string, done cache.Transferred, failure error) error {
	if failure != nil && done == (cache.Transferred{}) {
		return failure
	}
	return errors.Join(failure, report(cmd, done, func(w io.Writer) {
		printf(w, "%s %s (%s) and %s", verb, count(done.Entries, "entry"), byteSize(done.Bytes), count(done.Names, "name"))
		if done.Present > 0 {
			printf(w, "; %d already there", done.Present)
		}
		if done.Refused > 0 {
			printf(w, "; %d refused", done.Refused)
		}
		printLine(w, ".")
		if done.Pending > 0 {
			printf(w, "Left out %s; finish with: clcache warm --pending\n", count(done.Pending, "pending entry"))
		}
	}))
}
