package bridge

import (
	"context"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/bridge/hook"
)

// A Cache has the methods that package cache keeps from its users. They are described there.
type Cache interface {
	Restore(cache.Ref, cache.Inputs) error
	RecordedSource(cache.Ref, cache.Fingerprint) (source cache.Digest, ok bool)
	LookupLayers(context.Context, cache.Ref, cache.Fingerprint) (*cache.Entry, error)
}

// CacheOf returns those of c.
func CacheOf(c *cache.Cache) Cache { return hook.Cache(c).(Cache) }
