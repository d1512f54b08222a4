package cache

import (
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/xdg"
	"github.com/dustin/go-humanize"
)

const (
	envDir    = "CLKIT_CACHE_DIR"
	envMode   = "CLKIT_CACHE"
	envMax    = "CLKIT_CACHE_MAX"
	envShared = "CLKIT_CACHE_SHARED"

	// defaultMaxSize holds thousands of large programs and is small on any disk.
	defaultMaxSize = 2 << 30
)

type config struct {
	dir     string
	mode    Mode
	maxSize int64
	shared  bool
	omitSrc bool
	logger  *slog.Logger
	fleetConfig
}

// An Option changes a setting of [Open]. It overrides the environment.
type Option interface{ apply(*config) }

type optionFunc func(*config)

func (f optionFunc) apply(c *config) { f(c) }

// A Mode says whether builds read and write the cache. Each is an [Option].
type Mode int

const (
	// On reads and writes.
	On Mode = iota
	// Off does neither. Only a [Bundle] still serves.
	Off
	// ReadOnly reads, and changes nothing on disk.
	ReadOnly
	// Refresh asks the caller to compile again and [Cache.Replace] the entry.
	// The Cache itself behaves as it does when On.
	Refresh
)

var modeNames = []string{On: "on", Off: "off", ReadOnly: "readonly", Refresh: "refresh"}

// String returns the mode as CLKIT_CACHE spells it.
func (m Mode) String() string {
	if !m.valid() {
		return fmt.Sprintf("Mode(%d)", int(m))
	}
	return modeNames[m]
}

func (m Mode) apply(c *config) { c.mode = m }
func (m Mode) valid() bool     { return m >= On && m <= Refresh }
func (m Mode) writes() bool    { return m == On || m == Refresh }

// Dir sets the directory. A relative path is made absolute by [Open], and an
// empty one keeps the default.
func Dir(path string) Option {
	return optionFunc(func(c *config) {
		if path != "" {
			c.dir = path
		}
	})
}

// MaxSize caps the total size of the entries. The default is 2 GiB.
func MaxSize(bytes int64) Option { return optionFunc(func(c *config) { c.maxSize = bytes }) }

// AllowShared permits a directory that other users own or can write, and leaves
// the permissions of new files to the umask. Entries are code: whoever can
// write the directory can run code in this process.
func AllowShared() Option { return optionFunc(func(c *config) { c.shared = true }) }

// OmitSource keeps [PartSource] out of the entries that this Cache writes,
// exports or uploads.
func OmitSource() Option { return optionFunc(func(c *config) { c.omitSrc = true }) }

// Logger sets where the cache's warnings go. The default is [slog.Default].
func Logger(l *slog.Logger) Option { return optionFunc(func(c *config) { c.logger = l }) }

func configure(opts []Option) (config, error) {
	cfg, err := configFromEnv()
	if err != nil {
		return config{}, err
	}
	for _, opt := range opts {
		if opt != nil {
			opt.apply(&cfg)
		}
	}
	if !cfg.mode.valid() {
		return config{}, fmt.Errorf("unknown cache mode %d: use On, Off, ReadOnly or Refresh", int(cfg.mode))
	}
	if cfg.maxSize <= 0 {
		return config{}, fmt.Errorf("cache.MaxSize(%d): the cap must be above zero", cfg.maxSize)
	}
	if err := cfg.finish(); err != nil {
		return config{}, err
	}
	if cfg.dir == "" {
		cfg.dir = defaultDir()
		return cfg, nil
	}
	abs, err := filepath.Abs(cfg.dir)
	if err != nil {
		return config{}, fmt.Errorf("cache directory %q: %w; give an absolute path", cfg.dir, err)
	}
	cfg.dir = abs
	return cfg, nil
}

func configFromEnv() (config, error) {
	cfg := config{dir: os.Getenv(envDir), maxSize: defaultMaxSize}
	if v := os.Getenv(envMode); v != "" {
		cfg.mode = Mode(slices.Index(modeNames, strings.ToLower(v)))
		if !cfg.mode.valid() {
			return config{}, fmt.Errorf("%s=%q: use on, off, readonly or refresh", envMode, v)
		}
	}
	if v := os.Getenv(envMax); v != "" {
		size, err := humanize.ParseBytes(v)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return config{}, fmt.Errorf("%s=%q: use a size above zero, such as 500MB or 2GiB", envMax, v)
		}
		cfg.maxSize = int64(size)
	}
	err := boolFromEnv(envShared, &cfg.shared)
	if err == nil {
		cfg.fleetConfig, err = fleetFromEnv()
	}
	return cfg, err
}

// defaultDir is empty for a user with no home, where xdg would say /.cache.
func defaultDir() string {
	base := os.Getenv("XDG_CACHE_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		base = xdg.CacheHome
		if home != xdg.Home { // xdg read the environment when the process started
			base, _ = os.UserCacheDir()
		}
	}
	if !filepath.IsAbs(base) {
		return ""
	}
	return filepath.Join(base, "clkit")
}
