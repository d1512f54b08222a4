package warm

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cmd/clcache/internal/worker"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/sharedfile"
)

type process = worker.Process[request, Outcome]

// A Pool is a set of worker processes. Drivers barely compile in parallel within one.
type Pool struct{ workers []*process }

// NewPool makes a pool of up to size workers, whose config leads to [Serve].
// It starts enough for the expected jobs now, so that they load their drivers
// while the caller loads its own.
func NewPool(config worker.Config, size, expected int) *Pool {
	config.Defaults = driver.CompileOnlySettings()
	p := &Pool{}
	for i := range size {
		p.workers = append(p.workers, &process{Config: config})
		if i < expected {
			_ = p.workers[i].Start() // its first job tries again, and reports
		}
	}
	return p
}

// Close returns once no worker is left.
func (p *Pool) Close() {
	var exits sync.WaitGroup
	for _, w := range p.workers {
		exits.Go(w.Close)
	}
	exits.Wait()
}

// Run does the jobs, largest first, and returns their outcomes in the order
// given. It calls done, never concurrently, for each job that ends before ctx does.
func (p *Pool) Run(ctx context.Context, jobs []Job, done func(Job, Outcome)) []Outcome {
	order := make([]int, len(jobs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(jobs[b].size, jobs[a].size) })
	queue := make(chan int, len(jobs))
	for _, i := range order {
		queue <- i
	}
	close(queue)

	outcomes, isHeader := make([]Outcome, len(jobs)), headerTest(ctx, jobs)
	var running sync.WaitGroup
	var reporting sync.Mutex
	for _, w := range p.workers[:min(len(p.workers), len(jobs))] {
		running.Go(func() {
			defer w.Close() // while others still compile
			for i := range queue {
				out := do(ctx, w, jobs[i])
				if out.Refused && jobs[i].scanned && isHeader(jobs[i].File) {
					out = Outcome{Took: out.Took, Skipped: true}
				}
				if outcomes[i] = out; ctx.Err() == nil {
					reporting.Lock()
					done(jobs[i], out)
					reporting.Unlock()
				}
			}
		})
	}
	running.Wait()
	return outcomes
}

func do(ctx context.Context, w *process, job Job) Outcome {
	if job.err != nil {
		return Outcome{Error: job.err.Error()}
	}
	start := time.Now()
	out, err := w.Call(ctx, request{job.Program, job.Device.Index()})
	if err == nil {
		return out
	}
	out = Outcome{Took: time.Since(start), Error: err.Error()}
	if failure, ok := errors.AsType[*worker.Failure](err); ok {
		if out.Log = failure.Output; failure.TimedOut {
			out.Error += "; raise --timeout if it is only slow"
		}
	} else if ctx.Err() != nil {
		out.Error = "interrupted"
	}
	return out
}

// retain puts a warmed entry last in line for eviction, which a hit alone does
// only once an hour. It returns the entry's size.
func retain(c *cache.Cache, k cache.Key) int64 {
	if now := time.Now(); c.Mode() != cache.ReadOnly {
		_ = sharedfile.Touch(c.Path(k), now) // at worst it is evicted, and reported
	}
	stat, err := os.Lstat(c.Path(k))
	if err != nil {
		return 0
	}
	return stat.Size()
}

// FailEvicted fails the outcomes whose entries are gone. It returns their number,
// and the size of all that was stored. Call it once the workers have exited,
// which waits for their evictions.
func FailEvicted(c *cache.Cache, outcomes []Outcome) (evicted int, size int64) {
	sizes := map[cache.Key]int64{}
	for i, out := range outcomes {
		if out.Origin == "" {
			continue
		}
		size += out.Size - sizes[out.Key]
		sizes[out.Key] = out.Size
		if _, err := os.Lstat(c.Path(out.Key)); errors.Is(err, fs.ErrNotExist) {
			outcomes[i].Origin, outcomes[i].Error = "", "the entry was evicted before warm ended; raise CLKIT_CACHE_MAX"
			evicted++
		}
	}
	return evicted, size
}
