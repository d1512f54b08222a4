package s3_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cache/s3"
	"github.com/clkit/clkit/internal/s3test"
)

func TestBadValuesAreNamedAndNotQuoted(t *testing.T) {
	for _, bad := range []string{
		"CLKIT_REMOTE=bucket", "CLKIT_REMOTE=https://id:hush@127.0.0.1/bucket", "CLKIT_REMOTE=s3://id:hush@bucket/p",
		"CLKIT_REMOTE=s3://id:hush/hush@bucket", "CLKIT_REMOTE=s3://", "CLKIT_REMOTE=s3://bucket/a/../b", "CLKIT_REMOTE=s3://bucket?key=hush",
		"AWS_ENDPOINT_URL=127.0.0.1:1", "AWS_ENDPOINT_URL=http://id:hush@127.0.0.1:1", "AWS_ENDPOINT_URL_S3=http://127.0.0.1:1/hush",
		"CLKIT_REMOTE_METADATA=maybe",
	} {
		t.Run(bad, func(t *testing.T) {
			setEnv(t, "CLKIT_REMOTE=s3://bucket", "AWS_ENDPOINT_URL=http://127.0.0.1:1", bad)
			_, err := cache.Open(s3.FromEnv())
			variable, _, _ := strings.Cut(bad, "=")
			wantText(t, err, variable)
			if strings.Contains(err.Error(), "hush") {
				t.Errorf("the value is in %q", err)
			}
		})
	}
}

func TestFromEnv(t *testing.T) {
	_, err := openCache(t, s3.FromEnv(), signing).Push(t.Context(), nil)
	wantText(t, err, "there is no remote")

	server, url := s3test.Shared(t), s3test.NewURL()
	unused := proxy(t, s3test.Fail)
	setEnv(t, server.Env(url+"/")...)
	setEnv(t, "AWS_ENDPOINT_URL="+unused.Endpoint, "AWS_ENDPOINT_URL_S3="+server.Endpoint+"/", "AWS_SECRET_ACCESS_KEY="+server.Writer.Secret+"\n")
	c := openCache(t, s3.FromEnv(), signing)
	ok(t, c.Put(sample("a", 0)))
	ok(t, c.Close())
	_, tier, err := openCache(t, cache.Remote(openStore(t, url)), trust).Lookup(t.Context(), sample("a", 0).Inputs)
	ok(t, err)
	equal(t, "tier", tier, cache.TierRemote)
	equal(t, "requests to the general endpoint", unused.Requests(), 0)
}

// putFromEnv writes an object with the credentials that the environment gives.
func putFromEnv(t *testing.T, opts ...s3.Option) error {
	store, err := s3.Open(s3test.NewURL(), opts...)
	ok(t, err)
	defer func() { ok(t, store.Close()) }()
	return store.Put(t.Context(), "a", []byte("x"))
}

func TestSharedCredentialsFile(t *testing.T) {
	server := s3test.Shared(t)
	file := filepath.Join(t.TempDir(), "credentials")
	setEnv(t, server.Env("")...)
	setEnv(t, "AWS_ACCESS_KEY_ID=", "AWS_SHARED_CREDENTIALS_FILE="+file)
	wantText(t, putFromEnv(t), "go together")
	setEnv(t, "AWS_SECRET_ACCESS_KEY=")
	wantText(t, putFromEnv(t), "no credentials were found")

	profile := fmt.Sprintf("\ufeff[ci]\r\naws_access_key_id = %s\r\naws_secret_access_key = %s", server.Writer.ID, server.Writer.Secret)
	ok(t, os.WriteFile(file, []byte(profile), 0o600))
	wantText(t, putFromEnv(t), "no credentials were found")
	setEnv(t, "AWS_PROFILE=other")
	wantText(t, putFromEnv(t), "no such profile")
	setEnv(t, "AWS_PROFILE=ci")
	ok(t, putFromEnv(t))

	ok(t, os.WriteFile(file, []byte("[ci]\naws_secret_access_key "+server.Writer.Secret), 0o600))
	err := putFromEnv(t)
	if wantText(t, err, "malformed"); strings.Contains(err.Error(), server.Writer.Secret) {
		t.Errorf("the secret is in %q", err)
	}
}

// The variable for containers points the client's whole metadata lookup at the mock.
func TestMetadataServiceIsAskedOnlyOnRequest(t *testing.T) {
	server := s3test.Shared(t)
	var asked atomic.Int64
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		_, _ = fmt.Fprintf(w, `{"AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": "2999-01-01T00:00:00Z"}`, server.Writer.ID, server.Writer.Secret)
	}))
	defer mock.Close()
	setEnv(t, server.Env("")...)
	setEnv(t, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "CLKIT_REMOTE_METADATA=", "AWS_CONTAINER_CREDENTIALS_FULL_URI="+mock.URL)

	wantText(t, putFromEnv(t), "no credentials were found")
	equal(t, "requests for a role", asked.Load(), 0)
	ok(t, putFromEnv(t, s3.MetadataService()))
	setEnv(t, "CLKIT_REMOTE_METADATA=true")
	ok(t, putFromEnv(t))
	equal(t, "requests for a role", asked.Load(), 2)
}
