package build

import "time"

// Counts is what a Builder has done.
type Counts struct {
	By          [Compiled + 1]int64 // the programs of each origin
	CompileTime time.Duration
	Programs    int64 // in memory now
}

// Counts returns those so far.
func (b *Builder) Counts() Counts {
	b.mu.Lock()
	defer b.mu.Unlock()
	counts := b.counts
	counts.Programs = int64(len(b.programs))
	return counts
}

func (b *Builder) count(origin Origin, compileTime time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.counts.By[origin]++
	b.counts.CompileTime += compileTime
}
