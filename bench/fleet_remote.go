package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/s3test"
)

const (
	fleetTimeout   = 2 * time.Second
	fleetEntrySize = 32 << 10
)

// faults compares processes that look up, compile and upload against a faulty
// remote with one that has no remote. Compile times, which vary, are taken out.
func (f *fleet) faults(ctx context.Context) error {
	showProgress("building against a faulty remote")
	alone, err := f.machine(ctx, "small", nil)
	if err != nil {
		return err
	}
	for _, test := range []struct {
		name  string
		fault s3test.Fault
	}{
		{"drops connections", s3test.Drop},
		{"never answers", s3test.Hang},
		{"takes 0.4 timeouts to answer", s3test.Delay(fleetTimeout * 2 / 5)},
		{"answers 503", s3test.Fail},
	} {
		proxy := f.server.Proxy(test.fault)
		r, err := f.machine(ctx, "small", nil, append(f.server.Env(f.newURL()), "AWS_ENDPOINT_URL="+proxy.Endpoint,
			"CLKIT_SIGNING_KEY="+f.path("fleet.key"), "CLKIT_REMOTE_TIMEOUT="+fleetTimeout.String())...)
		proxy.Close()
		if err != nil {
			return err
		}
		if proxy.Requests() == 0 {
			return fmt.Errorf("the remote that %s was never asked", test.name)
		}
		lost := (r.Time - r.Compiling) - (alone.Time - alone.Compiling)
		f.report.row("remote "+test.name, fmt.Sprintf("%d builds ran right, %s lost", r.Origins["compiled"], formatTime(lost)))
		f.report.ratio(fmt.Sprintf("lost / timeout of %v, remote %s", fleetTimeout, test.name), ratio(lost, fleetTimeout), atMost(1))
	}
	return nil
}

func fleetDevice(name string) cache.Fingerprint {
	return cache.Fingerprint{Platform: "bench", Device: name}
}

// longPull pulls made-up entries, and a tenth as many to show how memory grows.
func (f *fleet) longPull(ctx context.Context, entries int) (err error) {
	showProgress("pushing and pulling %d entries", entries)
	url, sizes := f.newURL(), []int{entries / 10, entries}
	c, err := f.openPublisher(f.path("many"), url)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	binary := make([]byte, fleetEntrySize)
	for _, size := range sizes {
		for n := range size {
			e := &cache.Entry{Info: cache.Info{State: cache.Ready, Inputs: cache.Inputs{Version: strconv.Itoa(n), Fingerprint: fleetDevice(strconv.Itoa(size))}}}
			_, _ = rand.Read(binary)
			e.SetPart(cache.PartBinary, binary)
			if err := c.Put(e); err != nil {
				return err
			}
		}
	}
	if _, err := c.Push(ctx, nil); err != nil {
		return err
	}
	var peaks []int64
	for _, size := range sizes {
		dir := f.path("pulled-" + strconv.Itoa(size))
		line, selfErr := benchItself("fleet-pull", strconv.Itoa(size))
		env, envErr := f.machineEnv(append(f.server.Env(url), "CLKIT_CACHE_DIR="+dir)...)
		if err := errors.Join(selfErr, envErr); err != nil {
			return err
		}
		usage, err := measureProcess(ctx, line, f.path("pull-output"), env...)
		if err != nil {
			return err
		}
		arrived, err := fleetIntact(ctx, dir)
		if err != nil {
			return err
		}
		f.report.row(fmt.Sprintf("pull of %d entries, %s", size, humanize.Bytes(uint64(size)*fleetEntrySize)),
			fmt.Sprintf("%s, peak memory %s", formatTime(usage.Time), humanize.Bytes(uint64(usage.PeakMemory))))
		f.report.figure(fmt.Sprintf("entries missing after a pull of %d", size), float64(size-arrived), "", atMost(0))
		peaks = append(peaks, usage.PeakMemory)
	}
	f.report.ratio("peak memory for 10 × the entries", ratio(peaks[1], peaks[0]), target{})
	return nil
}

// fleetIntact counts the entries in dir, and reads each through its checksum.
func fleetIntact(ctx context.Context, dir string) (count int, err error) {
	c, err := cache.Open(cache.Dir(dir), cache.ReadOnly)
	if err != nil {
		return 0, err
	}
	for info, err := range c.List(ctx) {
		if err == nil {
			_, err = c.Get(info.Key)
		}
		if err != nil {
			return 0, err
		}
		count++
	}
	return count, c.Close()
}
