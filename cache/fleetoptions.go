package cache

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/clkit/clkit/cache/internal/format"
)

const (
	envLayers        = "CLKIT_LAYERS"
	envTrustedKeys   = "CLKIT_TRUSTED_KEYS"
	envSigningKey    = "CLKIT_SIGNING_KEY"
	envAllowUnsigned = "CLKIT_ALLOW_UNSIGNED"
	envUpload        = "CLKIT_UPLOAD"
	envRemoteTimeout = "CLKIT_REMOTE_TIMEOUT"

	// defaultRemoteTimeout fits a new connection and a large entry, and is about
	// one large compile.
	defaultRemoteTimeout = 3 * time.Second
	// maxKeyFileSize holds thousands of keys.
	maxKeyFileSize = 1 << 20
)

// fleetConfig is the part of config for the other tiers and for signatures.
type fleetConfig struct {
	places        []place
	openStore     func() (Store, error)
	ownsStore     bool
	upload        bool
	timeout       time.Duration
	trusted       []ed25519.PublicKey
	signingKey    ed25519.PrivateKey
	allowUnsigned bool

	envPlaces  []place
	envTrusted []ed25519.PublicKey
	signs      bool // SignWith was given, so a nil key is a mistake
}

// A place is where a read-only layer is.
type place struct {
	fsys  fs.FS
	name  string
	isDir bool
}

// Bundle adds a file that [Cache.Export] wrote as a read-only layer, used in
// place. With a nil fsys, name is an ordinary path; an [embed.FS] works too.
// Only the index and the entries asked for are read, unless fsys's files lack
// ReadAt. A bundle serves in every mode, Off included.
//
// The file is opened by the first lookup that needs it. One that is missing or
// refused is a warning, and part of the error of each lookup that misses.
func Bundle(fsys fs.FS, name string) Option {
	return optionFunc(func(c *config) { c.places = append(c.places, place{fsys: fsys, name: name}) })
}

// Layer adds another cache directory as a read-only layer. It has no signatures,
// and is trusted by the same rule as the cache's own: see [AllowShared].
//
// Bundles and layers are asked in the order given, then those of CLKIT_LAYERS.
func Layer(dir string) Option {
	return optionFunc(func(c *config) { c.places = append(c.places, place{name: dir, isDir: true}) })
}

// Remote adds a shared tier, which is asked last. Its entries need a trusted
// signature. Finished entries and their names are uploaded in the background if
// there is a key to sign them with, or [AllowUnsigned]. A nil s sets no remote.
func Remote(s Store) Option {
	return optionFunc(func(c *config) { c.openStore, c.ownsStore = func() (Store, error) { return s, nil }, false })
}

// RemoteFunc is [Remote] for a store that [Open] gets by calling open, whose
// error it returns. If the store is an [io.Closer], [Cache.Close] closes it,
// once. A Cache that is used after that calls open again, and does without the
// remote unless it gets another store.
func RemoteFunc(open func() (Store, error)) Option {
	return optionFunc(func(c *config) { c.openStore, c.ownsStore = open, true })
}

// NoUpload turns background uploads off. [Cache.Push] still works.
func NoUpload() Option { return optionFunc(func(c *config) { c.upload = false }) }

// RemoteTimeout sets how much time the whole process may lose to a remote, in
// lookups and in [Cache.Close] together, before it leaves that remote alone for
// ten minutes. The default is 3 seconds. An answer within a thirtieth of d is
// no loss, and a hit makes up for the compile time that it saves.
//
// Each request of an upload, [Cache.Push] or [Cache.Pull] may take 20 times d.
func RemoteTimeout(d time.Duration) Option { return optionFunc(func(c *config) { c.timeout = d }) }

// Trust adds keys whose signatures are accepted, in place of those in
// CLKIT_TRUSTED_KEYS. Once there is any, bundles need a signature too.
func Trust(keys ...ed25519.PublicKey) Option {
	return optionFunc(func(c *config) { c.trusted = append(c.trusted, keys...) })
}

// SignWith signs what is exported, pushed and uploaded. What key signed is trusted.
func SignWith(key ed25519.PrivateKey) Option {
	return optionFunc(func(c *config) { c.signingKey, c.signs = key, true })
}

// AllowUnsigned accepts, and permits uploading, entries without a signature.
// Entries are code: whoever can write the remote can then run code in this process.
func AllowUnsigned() Option { return optionFunc(func(c *config) { c.allowUnsigned = true }) }

// maySend reports whether the settings allow writing to a remote.
func (c *fleetConfig) maySend() bool { return c.signingKey != nil || c.allowUnsigned }

// signers returns the trusted keys, and this cache's own.
func (c *fleetConfig) signers() []ed25519.PublicKey {
	if c.signingKey == nil {
		return c.trusted
	}
	return append(slices.Clip(c.trusted), publicHalf(c.signingKey))
}

func publicHalf(key ed25519.PrivateKey) ed25519.PublicKey { return key.Public().(ed25519.PublicKey) }

// acceptPolicy checks no signature if there is no trusted key and unsigned is set.
func (c *fleetConfig) acceptPolicy(unsigned bool) format.Policy {
	if len(c.trusted) == 0 && unsigned {
		return format.Policy{Unsigned: true}
	}
	return format.Policy{Keys: c.signers(), Unsigned: c.allowUnsigned}
}

func (c *fleetConfig) remotePolicy() format.Policy { return c.acceptPolicy(c.allowUnsigned) }
func (c *fleetConfig) bundlePolicy() format.Policy { return c.acceptPolicy(true) }

// keepPolicy says which of the remote's objects a push leaves in place. Without a
// signing key that is all of them, so that a push never removes a signature. With
// one, it replaces those that are unsigned or not trusted.
func (c *fleetConfig) keepPolicy() format.Policy {
	if c.signingKey == nil {
		return format.Policy{Unsigned: true}
	}
	return format.Policy{Keys: c.signers()}
}

// finish checks what the options set, and puts the environment's lists behind theirs.
func (c *fleetConfig) finish() (err error) {
	if c.timeout <= 0 {
		return fmt.Errorf("cache.RemoteTimeout(%v): the timeout must be above zero", c.timeout)
	}
	if c.signs && len(c.signingKey) != ed25519.PrivateKeySize {
		return errors.New("cache.SignWith: that is not an Ed25519 private key; read one with ParsePrivateKey")
	}
	if slices.ContainsFunc(c.trusted, func(k ed25519.PublicKey) bool { return len(k) != ed25519.PublicKeySize }) {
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
	return nil
}

func fleetFromEnv() (c fleetConfig, err error) {
	c = fleetConfig{upload: true, timeout: defaultRemoteTimeout}
	if err := errors.Join(boolFromEnv(envUpload, &c.upload), boolFromEnv(envAllowUnsigned, &c.allowUnsigned)); err != nil {
		return c, err
	}
	if v := os.Getenv(envRemoteTimeout); v != "" {
		if c.timeout, err = time.ParseDuration(v); err != nil || c.timeout <= 0 {
			return c, fmt.Errorf("%s=%q: use a time above zero, such as 500ms or 10s", envRemoteTimeout, v)
		}
	}
	for _, path := range pathsFromEnv(envLayers) {
		stat, err := os.Stat(path)
		if err != nil {
			return c, fmt.Errorf("%s: %w; list bundles and cache directories that exist", envLayers, err)
		}
		c.envPlaces = append(c.envPlaces, place{name: path, isDir: stat.IsDir()})
	}
	for _, path := range pathsFromEnv(envTrustedKeys) {
		keys, err := readKeyFile(envTrustedKeys, path, ParsePublicKeys)
		if err != nil {
			return c, err
		}
		c.envTrusted = append(c.envTrusted, keys...)
	}
	if path := os.Getenv(envSigningKey); path != "" {
		c.signingKey, err = readKeyFile(envSigningKey, path, ParsePrivateKey)
	}
	return c, err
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
