package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
)

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // fails only for a flag that is not defined
}

var (
	completeIDs           = completeEntries(func(i cache.Info) (string, string) { return shortID(i.Key), i.Name() })
	completeNames         = completeEntries(func(i cache.Info) (string, string) { return i.Name(), "" })
	completeCachedDevices = completeEntries(func(i cache.Info) (string, string) {
		return i.Inputs.Fingerprint.Device, i.Inputs.Fingerprint.Platform
	})
)

func completeEntries(word func(cache.Info) (value, description string)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		c, err := cache.Open()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		words := map[string]string{}
		for info, err := range c.List(cmd.Context()) {
			if value, description := word(info); err == nil && strings.HasPrefix(value, typed) {
				words[value] = description
			}
		}
		return completions(words, typed)
	}
}

// completeDevices offers the devices that are present.
func completeDevices(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	words := map[string]string{"all": "every device"}
	all, _ := devices.All() // without a driver there is no more to offer
	for _, d := range all {
		words[d.Index()], words[d.Name()], words[string(d.Type())] = d.String(), d.Platform().Name(), ""
	}
	return completions(words, typed)
}

func completions(words map[string]string, typed string) (list []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, word := range slices.Sorted(maps.Keys(words)) {
		if strings.HasPrefix(word, typed) && word == safe(word) {
			list = append(list, cobra.CompletionWithDesc(word, safe(words[word])))
		}
	}
	return list, cobra.ShellCompDirectiveNoFileComp
}
