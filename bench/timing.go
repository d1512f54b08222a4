package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/clkit/clkit/devices"
)

// The platforms that have targets of their own.
const (
	platformPoCL   = "Portable Computing Language"
	platformIntel  = "Intel"
	platformNVIDIA = "NVIDIA"
)

func onPlatform(d *devices.Device, name string) bool {
	return strings.Contains(d.Platform().Name(), name)
}

// peerDevice names d for a peer: its platform's name, and its index there.
func peerDevice(d *devices.Device) []string {
	_, index, _ := strings.Cut(d.Index(), ":")
	return []string{d.Platform().Name(), index}
}

// timed returns the mean time of count calls of work.
func timed(count int, work func() error) (time.Duration, error) {
	start := time.Now()
	for range count {
		if err := work(); err != nil {
			return 0, err
		}
	}
	return time.Since(start) / time.Duration(count), nil
}

// A turn is one contender's share of a round. It returns the time that counts.
type turn func() (time.Duration, error)

// alternate gives each turn one round that does not count and then the given
// number, and returns their medians. Taking turns spreads noise over them all.
func alternate(ctx context.Context, rounds int, turns ...turn) ([]time.Duration, error) {
	if rounds < 1 {
		return nil, errors.New("the number of rounds must be at least 1")
	}
	samples := make([][]time.Duration, len(turns))
	for range rounds + 1 {
		for i, take := range turns {
			took, err := take()
			if err := errors.Join(err, ctx.Err()); err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], took)
		}
	}
	medians := make([]time.Duration, len(turns))
	for i := range medians {
		medians[i] = median(samples[i][1:])
	}
	return medians, nil
}
