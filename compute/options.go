package compute

import (
	"fmt"
	"log/slog"
	"os"
	"strconv"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
)

// Option configures a [Context].
type Option func(*config)

type config struct {
	devices      []*devices.Device
	chosen       bool
	properties   []uintptr
	cache        []cache.Option
	logger       *slog.Logger
	logResources bool
	profiling    bool
	strict       bool
	poolLimit    int64
}

// WithDevices uses the given devices, all of one platform, instead of
// [devices.Best]. The first is where commands run unless told otherwise.
func WithDevices(list ...*devices.Device) Option {
	return func(c *config) { c.devices, c.chosen = append(c.devices, list...), true }
}

// WithProperty adds a cl_context_properties pair, such as one for sharing with OpenGL.
func WithProperty(name, value uintptr) Option {
	return func(c *config) { c.properties = append(c.properties, name, value) }
}

// WithCache configures the cache, over what the environment says.
//
//	compute.WithCache(cache.Dir("build/kernels"), cache.ReadOnly)
func WithCache(opts ...cache.Option) Option {
	return func(c *config) { c.cache = append(c.cache, opts...) }
}

// WithLogger sets where warnings go and, at debug level, the reason for each
// hit and miss. The default is [slog.Default], or stderr if CLKIT_LOG is set.
func WithLogger(logger *slog.Logger) Option {
	return func(c *config) { c.logger = logger }
}

// WithResourceLog logs each resource made and released, and warns of each that
// is dropped without Close.
func WithResourceLog() Option {
	return func(c *config) { c.logResources = true }
}

// WithProfiling records the device's times for every command. See [Context.Profile].
func WithProfiling() Option {
	return func(c *config) { c.profiling = true }
}

// WithPoolLimit caps the idle bytes kept for [Pooled] buffers. The default is a
// quarter of the smallest device's memory.
func WithPoolLimit(bytes int64) Option {
	return func(c *config) { c.poolLimit = max(bytes, 0) }
}

// WithStrictMode does what CLKIT_STRICT=true does: whatever would compile fails instead,
// with an error that wraps [ErrWouldCompile] and says why the cache missed. A test can so prove a bundle complete.
//
// That covers the driver's own compiles. NVIDIA's are refused likewise. PoCL compiles a kernel as it
// first runs with a new size of work-group, which only [Context.Close] can report.
func WithStrictMode() Option {
	return func(c *config) { c.strict = true }
}

func configure(opts []Option) (*config, error) {
	c := &config{poolLimit: -1}
	if value := os.Getenv("CLKIT_STRICT"); value != "" {
		var err error
		if c.strict, err = strconv.ParseBool(value); err != nil {
			return nil, fmt.Errorf("CLKIT_STRICT=%q: want true or false", value)
		}
	}
	for _, opt := range opts {
		opt(c)
	}
	if c.logger != nil {
		return c, nil
	}
	c.logger = slog.Default()
	if value := os.Getenv("CLKIT_LOG"); value != "" {
		var level slog.Level
		if level.UnmarshalText([]byte(value)) != nil {
			return nil, fmt.Errorf("CLKIT_LOG=%q: want debug, info, warn or error", value)
		}
		c.logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	}
	return c, nil
}
