package s3_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cache/s3"
	"github.com/clkit/clkit/cache/storetest"
	"github.com/clkit/clkit/internal/s3test"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) cache.Store { return openStore(t, s3test.NewURL()+"/a prefix+õ") })
}

func TestPullPastThePageSize(t *testing.T) {
	entries := 5000
	if testing.Short() {
		entries = 50
	}
	url := s3test.NewURL()
	from := openCache(t, cache.Remote(openStore(t, url)), signing, cache.NoUpload())
	for n := range entries {
		ok(t, from.Put(sample("mine", n)))
	}
	ok(t, from.Put(sample("other", 0)))
	pushed, err := from.Push(t.Context(), nil)
	ok(t, err)
	equal(t, "pushed", pushed.Entries, entries+1)

	var strays atomic.Int64
	watcher := proxy(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !strings.Contains(r.URL.String(), device("mine").Digest().String()) {
			strays.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	to := openCache(t, cache.Remote(openStore(t, url, s3.Endpoint(watcher.Endpoint))), trust)
	pulled, err := to.Pull(t.Context(), []cache.Fingerprint{device("mine")})
	ok(t, err)
	equal(t, "pulled", pulled.Entries, entries)
	equal(t, "requests beyond this device", strays.Load(), 0)
	for n := range entries {
		e, err := to.Get(sample("mine", n).Inputs.Key())
		ok(t, err)
		binary, err := e.Part(cache.PartBinary)
		ok(t, err)
		equal(t, "binary", string(binary), fmt.Sprint("binary ", n))
	}
}

func TestWrongSettings(t *testing.T) {
	server := s3test.Shared(t)
	for name, test := range map[string]struct {
		url  string
		keys s3test.Keys
		want string
	}{
		"wrong secret":   {s3test.NewURL(), s3test.Keys{ID: server.Writer.ID, Secret: "not-the-secret"}, "check the credentials"},
		"unknown user":   {s3test.NewURL(), s3test.Keys{ID: "NOBODYATALL", Secret: "some-secret"}, "check the credentials"},
		"no credentials": {s3test.NewURL(), s3test.Keys{}, "no credentials were found"},
		"missing bucket": {strings.Replace(s3test.NewURL(), s3test.Bucket, "absent", 1), server.Writer, "create the bucket"},
	} {
		t.Run(name, func(t *testing.T) {
			var log logBuffer
			store := openStore(t, test.url, s3.Credentials(test.keys.ID, test.keys.Secret, ""))
			c := openCache(t, cache.Remote(store), signing, cache.Logger(log.logger()))
			_, emptyErr := c.Push(t.Context(), nil)
			_, pullErr := c.Pull(t.Context(), []cache.Fingerprint{device("a")})
			for n := range 3 {
				_, _, err := c.Lookup(t.Context(), sample("a", n).Inputs)
				wantText(t, err, test.want)
				ok(t, c.Put(sample("a", n)))
			}
			ok(t, c.Close())
			_, pushErr := c.Push(t.Context(), nil)
			for _, err := range []error{emptyErr, pullErr, pushErr, errors.New(log.String())} {
				wantText(t, err, test.want)
				if test.keys.Secret != "" && strings.Contains(err.Error(), test.keys.Secret) {
					t.Errorf("the secret is in %q", err)
				}
			}
			equal(t, "warnings", log.warnings(), 1)
		})
	}
}

func TestReadOnlyCredentialsStillServeLookups(t *testing.T) {
	url, reader := s3test.NewURL(), s3test.Shared(t).Reader
	writer := openCache(t, cache.Remote(openStore(t, url)), signing)
	ok(t, writer.Put(sample("a", 0)))
	ok(t, writer.Close())

	var log logBuffer
	c := openCache(t, cache.Remote(openStore(t, url, s3.Credentials(reader.ID, reader.Secret, ""))), signing, cache.Logger(log.logger()))
	ok(t, c.Put(sample("a", 1)))
	ok(t, c.Close())
	_, tier, err := c.Lookup(t.Context(), sample("a", 0).Inputs)
	ok(t, err)
	equal(t, "tier", tier, cache.TierRemote)
	equal(t, "warnings", log.warnings(), 1)
}

func TestFaultsAreGivenUpOnce(t *testing.T) {
	url, keys := s3test.NewURL(), s3test.Shared(t).Writer
	writer := openCache(t, cache.Remote(openStore(t, url)), signing)
	ok(t, writer.Put(sample("a", 0)))
	ok(t, writer.Close())

	const token = "a-session-token"
	for name, fault := range map[string]s3test.Fault{
		"hang": s3test.Hang, "drop": s3test.Drop, "errors": s3test.Fail, "slow": s3test.Delay(2 * time.Second),
		"stall in the body": s3test.Halfway(s3test.Hang), "drop in the body": s3test.Halfway(s3test.Drop),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var log logBuffer
			p := proxy(t, fault)
			open := func() *cache.Cache {
				store := openStore(t, url, s3.Endpoint(p.Endpoint))
				if name == "errors" {
					store = openStore(t, url, s3.Endpoint(p.Endpoint), s3.Credentials(keys.ID, keys.Secret, token))
				}
				return openCache(t, cache.Remote(store), signing, cache.RemoteTimeout(time.Second), cache.Logger(log.logger()))
			}
			var all sync.WaitGroup
			for range 3 {
				c := open()
				all.Go(func() {
					if _, _, err := c.Lookup(t.Context(), sample("a", 0).Inputs); !errors.Is(err, cache.ErrMiss) || errors.Is(err, cache.ErrDamaged) {
						t.Errorf("got error %v, want a miss that does not blame the entry", err)
					}
				})
			}
			all.Wait()

			later := open()
			for n := range 5 {
				_, _, err := later.Lookup(t.Context(), sample("a", n).Inputs)
				wantText(t, err, "left alone")
				ok(t, later.Put(sample("a", n)))
			}
			ok(t, later.Close())
			if p.Requests() > 3*3 {
				t.Errorf("%d requests, want at most three attempts of three lookups", p.Requests())
			}
			equal(t, "warnings", log.warnings(), 1)
			for _, secret := range []string{token, keys.ID, keys.Secret} {
				if strings.Contains(log.String(), secret) {
					t.Errorf("a secret is in %s", log.String())
				}
			}
		})
	}
}

func TestOneDroppedConnectionIsRetried(t *testing.T) {
	var once sync.Once
	p := proxy(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		once.Do(func() { s3test.Drop(w, r, server) })
		server.ServeHTTP(w, r)
	})
	if _, err := openStore(t, s3test.NewURL(), s3.Endpoint(p.Endpoint)).Get(t.Context(), "a"); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("got error %v, want the server's own answer", err)
	}
}

func TestPushAndPullDoNotHang(t *testing.T) {
	store := openStore(t, s3test.NewURL(), s3.Endpoint(proxy(t, s3test.Hang).Endpoint))
	c := openCache(t, cache.Remote(store), signing, cache.RemoteTimeout(5*time.Millisecond))
	_, err := c.Push(t.Context(), nil)
	wantText(t, err, "no answer within 100ms")
	_, err = c.Pull(t.Context(), []cache.Fingerprint{device("a")})
	wantText(t, err, "no answer within 100ms")
}
