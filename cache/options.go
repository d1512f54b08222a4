package cache

import (
	"crypto/ed25519"
	"fmt"
	"io/fs"
	"log/slog"
	"time"
)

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
