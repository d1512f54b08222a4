package cache

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/dustin/go-humanize"

	"github.com/clkit/clkit/cache/internal/format"
)

const (
	envDir           = "CLKIT_CACHE_DIR"
	envMode          = "CLKIT_CACHE"
	envMax           = "CLKIT_CACHE_MAX"
	envShared        = "CLKIT_CACHE_SHARED"
	envLayers        = "CLKIT_LAYERS"
	envTrustedKeys   = "CLKIT_TRUSTED_KEYS"
	envSigningKey    = "CLKIT_SIGNING_KEY"
	envAllowUnsigned = "CLKIT_ALLOW_UNSIGNED"
	envUpload        = "CLKIT_UPLOAD"
	envRemoteTimeout = "CLKIT_REMOTE_TIMEOUT"

	// defaultMaxSize holds thousands of large programs and is small on any disk.
	defaultMaxSize = 2 << 30
	// defaultRemoteTimeout fits a new connection and a large entry, and is about
	// one large compile.
	defaultRemoteTimeout = 3 * time.Second
	// maxKeyFileSize holds thousands of keys.
	maxKeyFileSize = 1 << 20
)

// config holds the settings from the environment and the options.
type config struct {
	dir     string
	mode    Mode
	maxSize int64
	shared  bool
	omitSrc bool
	logger  *slog.Logger

	places, envPlaces []place
	openStore         func() (Store, error)
	ownsStore, upload bool
	timeout           time.Duration

	trusted, envTrusted []ed25519.PublicKey
	signingKey          ed25519.PrivateKey
	signs               bool // SignWith was given, so a nil key is a mistake
	allowUnsigned       bool
}

// A place is where a read-only layer is.
type place struct {
	fsys  fs.FS
	name  string
	isDir bool
}

func configure(opts []Option) (config, error) {
	c := config{dir: os.Getenv(envDir), maxSize: defaultMaxSize, upload: true, timeout: defaultRemoteTimeout}
	if err := c.readEnv(); err != nil {
		return c, err
	}
	for _, opt := range opts {
		if opt != nil {
			opt.apply(&c)
		}
	}
	err := c.finish()
	return c, err
}

// finish checks what the options set, adds the environment's lists and makes paths absolute.
func (c *config) finish() (err error) {
	switch {
	case !c.mode.valid():
		return fmt.Errorf("unknown cache mode %d: use On, Off, ReadOnly or Refresh", int(c.mode))
	case c.maxSize <= 0:
		return fmt.Errorf("cache.MaxSize(%d): the cap must be above zero", c.maxSize)
	case c.timeout <= 0:
		return fmt.Errorf("cache.RemoteTimeout(%v): the timeout must be above zero", c.timeout)
	case c.signs && len(c.signingKey) != ed25519.PrivateKeySize:
		return errors.New("cache.SignWith: that is not an Ed25519 private key; read one with ParsePrivateKey")
	case slices.ContainsFunc(c.trusted, func(k ed25519.PublicKey) bool { return len(k) != ed25519.PublicKeySize }):
		return errors.New("cache.Trust: that is not an Ed25519 public key; read one with ParsePublicKeys")
	}
	if len(c.trusted) == 0 {
		c.trusted = c.envTrusted
	}
	c.places = append(c.places, c.envPlaces...)
	for i, p := range c.places {
		if p.name == "" {
			return errors.New("cache.Bundle or cache.Layer: the path is empty")
		}
		if p.fsys == nil {
			if c.places[i].name, err = filepath.Abs(p.name); err != nil {
				return fmt.Errorf("layer %q: %w; give an absolute path", p.name, err)
			}
		}
	}
	if given := c.dir; given == "" {
		c.dir = defaultDir()
	} else if c.dir, err = filepath.Abs(given); err != nil {
		return fmt.Errorf("cache directory %q: %w; give an absolute path", given, err)
	}
	return nil
}

func (c *config) readEnv() (err error) {
	if v := os.Getenv(envMode); v != "" {
		c.mode = Mode(slices.Index(modeNames, strings.ToLower(v)))
		if !c.mode.valid() {
			return fmt.Errorf("%s=%q: use on, off, readonly or refresh", envMode, v)
		}
	}
	if v := os.Getenv(envMax); v != "" {
		size, err := humanize.ParseBytes(v)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return fmt.Errorf("%s=%q: use a size above zero, such as 500MB or 2GiB", envMax, v)
		}
		c.maxSize = int64(size)
	}
	if err := cmp.Or(boolFromEnv(envShared, &c.shared), errors.Join(boolFromEnv(envUpload, &c.upload), boolFromEnv(envAllowUnsigned, &c.allowUnsigned))); err != nil {
		return err
	}
	if v := os.Getenv(envRemoteTimeout); v != "" {
		if c.timeout, err = time.ParseDuration(v); err != nil || c.timeout <= 0 {
			return fmt.Errorf("%s=%q: use a time above zero, such as 500ms or 10s", envRemoteTimeout, v)
		}
	}
	for _, path := range pathsFromEnv(envLayers) {
		stat, err := os.Stat(path)
		if err != nil {
			return fmt.Errorf("%s: %w; list bundles and cache directories that exist", envLayers, err)
		}
		c.envPlaces = append(c.envPlaces, place{name: path, isDir: stat.IsDir()})
	}
	for _, path := range pathsFromEnv(envTrustedKeys) {
		keys, err := readKeyFile(envTrustedKeys, path, ParsePublicKeys)
		if err != nil {
			return err
		}
		c.envTrusted = append(c.envTrusted, keys...)
	}
	if path := os.Getenv(envSigningKey); path != "" {
		c.signingKey, err = readKeyFile(envSigningKey, path, ParsePrivateKey)
	}
	return err
}

func boolFromEnv(variable string, value *bool) (err error) {
	if v := os.Getenv(variable); v != "" {
		if *value, err = strconv.ParseBool(v); err != nil {
			return fmt.Errorf("%s=%q: use true or false", variable, v)
		}
	}
	return nil
}

func pathsFromEnv(variable string) []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv(variable)), func(path string) bool { return strings.TrimSpace(path) == "" })
}

// readKeyFile does not repeat a path that leads nowhere, which may be a pasted key.
func readKeyFile[T any](variable, path string, parse func([]byte) (T, error)) (keys T, err error) {
	f, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return keys, fmt.Errorf("%s: %w; it takes the path of a key file, not the key", variable, pathErr.Err)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxKeyFileSize+1))
	if len(data) > maxKeyFileSize {
		err = format.OverLimit("its size", maxKeyFileSize)
	}
	if err == nil {
		keys, err = parse(data)
	}
	if err != nil {
		return keys, fmt.Errorf("%s: %s: %w", variable, path, err)
	}
	return keys, nil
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

// maySend reports whether the settings allow writing to a remote.
func (c *config) maySend() bool { return c.signingKey != nil || c.allowUnsigned }

// signers returns the trusted keys, and this cache's own.
func (c *config) signers() []ed25519.PublicKey {
	if c.signingKey == nil {
		return c.trusted
	}
	return append(slices.Clip(c.trusted), publicHalf(c.signingKey))
}

func publicHalf(key ed25519.PrivateKey) ed25519.PublicKey { return key.Public().(ed25519.PublicKey) }

// acceptPolicy says what a lookup accepts. If optional is set and no key is
// trusted, it checks no signature.
func (c *config) acceptPolicy(optional bool) format.Policy {
	if len(c.trusted) == 0 && optional {
		return format.Policy{Unsigned: true}
	}
	return format.Policy{Keys: c.signers(), Unsigned: c.allowUnsigned}
}

func (c *config) remotePolicy() format.Policy { return c.acceptPolicy(c.allowUnsigned) }
func (c *config) bundlePolicy() format.Policy { return c.acceptPolicy(true) }

// keepPolicy says which of the remote's objects a push leaves in place. Without a
// signing key that is all of them, so that a push never removes a signature. With
// one, it replaces those that are unsigned or not trusted.
func (c *config) keepPolicy() format.Policy {
	if c.signingKey == nil {
		return format.Policy{Unsigned: true}
	}
	return format.Policy{Keys: c.signers()}
}
