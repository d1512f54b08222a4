// Package hook is how package cache reaches package bridge, which imports it.
package hook

// Cache takes a *cache.Cache, and returns its bridge.Cache.
var Cache func(cache any) any
