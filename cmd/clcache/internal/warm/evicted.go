package warm

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/sharedfile"
)

// claim puts a warmed entry last in line for eviction, which a hit alone does
// only once an hour. It returns the entry's size.
func claim(c *cache.Cache, k cache.Key) int64 {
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
