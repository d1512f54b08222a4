package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
)

// startupAllowance is what a hit may take beyond a multiple of the bare load.
const startupAllowance = 3 * time.Millisecond

// medians sums up a row. It counts the most driver calls, and has an origin only if all runs agree.
func (r *startupRow) medians() startupResult {
	sum := r.results[0]
	var build, first, launch, again, process []time.Duration
	for _, run := range r.results {
		build, first, launch = append(build, run.Build), append(first, run.First), append(launch, run.Launch)
		again, process = append(again, run.Again), append(process, run.Process)
		sum.AgainCalls = max(sum.AgainCalls, run.AgainCalls)
		if run.Origin != sum.Origin {
			sum.Origin = ""
		}
	}
	sum.Build, sum.First, sum.Launch = median(build), median(first), median(launch)
	sum.Again, sum.Process = median(again), median(process)
	return sum
}

type startupCase struct {
	name string
	warm bool
}

type startupMedians map[startupCase]startupResult

// compare calls judge if both contenders were measured.
func (m startupMedians) compare(a, b string, warm bool, judge func(a, b startupResult)) {
	first, hasFirst := m[startupCase{a, warm}]
	second, hasSecond := m[startupCase{b, warm}]
	if hasFirst && hasSecond {
		judge(first, second)
	}
}

func startupReport(device *devices.Device, rows []*startupRow) *report {
	r := newReport("Start-up with basic.cl", device.String(), "", "driver's cache", "runs", "whole process", "from the context: build", "first result", "its range")
	medians := startupMedians{}
	for _, row := range rows {
		if row.missing != nil {
			r.missing(row.String(), row.missing)
		}
		if len(row.results) == 0 {
			continue
		}
		m := row.medians()
		medians[startupCase{row.name, row.warm}] = m
		if row.name == startupSecondBuild {
			continue
		}
		sorted := slices.SortedFunc(slices.Values(row.results), func(a, b startupResult) int { return int(a.First - b.First) })
		r.row(strings.TrimSpace(row.name+" "+m.Version), startupDriverCache(row.warm), strconv.Itoa(len(sorted)),
			formatTime(m.Process), formatTime(m.Build), formatTime(m.First), formatTime(sorted[0].First)+" to "+formatTime(sorted[len(sorted)-1].First))
	}
	medians.judgeHits(r)
	medians.judgeRest(r)
	return r
}

func (m startupMedians) judgeHits(r *report) {
	for _, warm := range []bool{false, true} {
		state := " (" + startupDriverCache(warm) + ")"
		m.compare(startupHit, startupBinary, warm, func(hit, bare startupResult) {
			r.ratio("hit / (1.1 × bare binary + 3 ms), build"+state, ratio(hit.Build, bare.Build*11/10+startupAllowance), atMost(1))
			r.ratio("hit / (1.1 × bare binary + 3 ms), first result"+state, ratio(hit.First, bare.First*11/10+startupAllowance), atMost(1))
		})
		for _, name := range []string{startupBoost, startupPyOpenCL} {
			m.compare(startupHit, name, warm, func(hit, peer startupResult) {
				logRatio("startup", "whole process"+state, name, ratio(peer.Process, hit.Process))
				logRatio("startup", "first result"+state, name, ratio(peer.First, hit.First))
				r.ratio("hit / "+name+", whole process"+state, ratio(hit.Process, peer.Process), atMost(1))
				r.ratio("hit / "+name+", first result"+state, ratio(hit.First, peer.First), atMost(1))
			})
		}
	}
	m.compare(startupHit, startupPTX, false, func(hit, ptx startupResult) {
		r.ratio("bare PTX / hit, build (empty)", ratio(ptx.Build, hit.Build), atLeast(100))
		r.ratio("bare PTX / hit, first result (empty)", ratio(ptx.First, hit.First), atLeast(100))
	})
}

func (m startupMedians) judgeRest(r *report) {
	m.compare(startupMiss, startupNoCache, false, func(miss, none startupResult) {
		r.ratio("miss / no cache, first result (empty)", ratio(miss.First, none.First), atMost(1.15))
		r.ratio("miss / no cache, whole process (empty)", ratio(miss.Process, none.Process), atMost(2.2))
	})
	m.compare(startupNoCache, startupSource, false, func(none, bare startupResult) {
		r.ratio("no cache / bare source, first result (empty)", ratio(none.First, bare.First), target{})
	})
	m.compare(startupSmallCold, startupSmallNext, false, func(cold, next startupResult) {
		fromDisk := 0.0
		if next.Origin == compute.FromDisk.String() {
			fromDisk = 1
		}
		r.figure("small: the next process loads it from disk (1 is yes)", fromDisk, "", atLeast(1))
		r.ratio(fmt.Sprintf("small: first launch, first / next process (%s / %s)", formatTime(cold.Launch), formatTime(next.Launch)),
			ratio(cold.Launch, next.Launch), atLeast(10))
	})
	if second, ok := m[startupCase{startupSecondBuild, false}]; ok {
		r.figure("second Build in one process", ratio(second.Again, time.Millisecond), " ms", target{})
		r.figure("second Build, driver calls", float64(second.AgainCalls), "", atMost(0))
	}
}
