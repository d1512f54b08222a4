package cache

import "github.com/clkit/clkit/internal/bridge/hook"

// private has the methods that only clkit's own packages need.
type private struct{ *Cache }

func init() { hook.Cache = func(c any) any { return private{c.(*Cache)} } }
