package s3_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clkit/clkit/cache/s3"
)

// A fakeAmazon answers for S3, STS, the SSO portal and a container's role. It
// gives each role the keys ROLE-id, ROLE-hush and ROLE-token.
type fakeAmazon struct {
	*httptest.Server
	home     string
	lifetime time.Duration

	mu       sync.Mutex
	requests []string
}

var signedBy = regexp.MustCompile(`Credential=([^/]+)/\d+/([^/]+)/`)

// newAmazon also gives the test a home directory with this ~/.aws/config.
func newAmazon(t *testing.T, config string) *fakeAmazon {
	a := &fakeAmazon{home: t.TempDir(), lifetime: time.Hour}
	a.Server = httptest.NewServer(a)
	t.Cleanup(a.Close)
	setEnv(t, "HOME="+a.home, "USERPROFILE="+a.home, "AWS_REGION=eu-west-1")
	a.write(t, "config", strings.ReplaceAll(config, "~", filepath.Join(a.home, ".aws")))
	return a
}

func (a *fakeAmazon) write(t *testing.T, name, text string) {
	path := filepath.Join(a.home, ".aws", name)
	ok(t, os.MkdirAll(filepath.Dir(path), 0o700))
	ok(t, os.WriteFile(path, []byte(text), 0o600))
}

func (a *fakeAmazon) open(t *testing.T) *s3.Store {
	store, err := s3.Open("s3://bucket")
	ok(t, err)
	store.Divert(a.Listener.Addr().String())
	t.Cleanup(func() { ok(t, store.Close()) })
	return store
}

func (a *fakeAmazon) put(t *testing.T) error { return a.open(t).Put(t.Context(), "a", []byte("x")) }

// log has a line for each request: its host, who made it, and what it asked for.
func (a *fakeAmazon) log() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return strings.ReplaceAll(strings.Join(a.requests, "\n"), a.Listener.Addr().String(), "container")
}

func (a *fakeAmazon) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var id string
	if m := signedBy.FindStringSubmatch(r.Header.Get("Authorization")); m != nil {
		id = m[1]
	}
	action, role := r.FormValue("Action"), cmp.Or(r.FormValue("RoleArn"), r.FormValue("role_name"))
	who := cmp.Or(id, r.FormValue("WebIdentityToken"), r.Header.Get("X-Amz-Sso_bearer_token"), "nobody")
	line := fmt.Sprintln(r.Host, who, r.Header.Get("X-Amz-Security-Token"), role, r.FormValue("ExternalId"), r.FormValue("DurationSeconds"))
	a.mu.Lock()
	a.requests = append(a.requests, strings.Join(strings.Fields(line), " "))
	a.mu.Unlock()

	end := time.Now().Add(a.lifetime)
	switch {
	case role == "forbidden":
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprintf(w, `<Error><Code>AccessDenied</Code><Message>%s may not</Message></Error>`, who)
	case action != "":
		_, _ = fmt.Fprintf(w, `<%[1]sResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><%[1]sResult><Credentials>
			<AccessKeyId>%[2]s-id</AccessKeyId><SecretAccessKey>%[2]s-hush</SecretAccessKey><SessionToken>%[2]s-token</SessionToken>
			<Expiration>%[3]s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`, action, role, end.Format(time.RFC3339))
	case role != "":
		_, _ = fmt.Fprintf(w, `{"roleCredentials": {"accessKeyId": "%[1]s-id", "secretAccessKey": "%[1]s-hush", "expiration": %d}}`, role, end.UnixMilli())
	case r.URL.Path == "/container":
		_, _ = fmt.Fprint(w, `{"AccessKeyId": "container-id", "SecretAccessKey": "container-hush"}`)
	case id == "":
		w.WriteHeader(http.StatusForbidden)
	case r.URL.Query().Has("location"):
		_, _ = fmt.Fprint(w, `<LocationConstraint>ap-south-1</LocationConstraint>`)
	}
}

func TestRequestsGoToTheHostsThatAVPCEndpointServes(t *testing.T) {
	const private = "bucket.vpce-0a1b-c2d3.s3.eu-west-1.vpce.amazonaws.com"
	for variable, hosts := range map[string]string{
		"AWS_REGION=eu-west-1":  "s3.eu-west-1.amazonaws.com",
		"AWS_REGION=cn-north-1": "s3.cn-north-1.amazonaws.com.cn",
		"AWS_REGION=":           "s3.amazonaws.com id\nbucket.s3.ap-south-1.amazonaws.com",

		"AWS_ENDPOINT_URL=https://s3.eu-west-1.amazonaws.com":           "s3.eu-west-1.amazonaws.com",
		"AWS_ENDPOINT_URL=https://" + private:                           private,
		"AWS_ENDPOINT_URL=https://s3.dualstack.eu-west-1.amazonaws.com": "s3.dualstack.eu-west-1.amazonaws.com",
		"AWS_USE_DUALSTACK_ENDPOINT=true":                               "s3.dualstack.eu-west-1.amazonaws.com",
	} {
		t.Run(variable, func(t *testing.T) {
			a := newAmazon(t, "")
			setEnv(t, "AWS_ACCESS_KEY_ID=id", "AWS_SECRET_ACCESS_KEY=hush", variable)
			ok(t, a.put(t))
			equal(t, "requests", a.log(), "bucket."+hosts+" id")
		})
	}
}
