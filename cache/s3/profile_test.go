package s3_test

import (
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// envPrint holds what the test binary prints when it is run as a credential_process.
const envPrint = "CLKIT_TEST_PRINT"

// printKeys leaves a mark for each run in the home directory.
func printKeys() (status int) {
	if _, err := os.MkdirTemp(os.Getenv("HOME"), "run"); err != nil || os.Getenv(envPrint) == "" {
		return 3
	}
	fmt.Println(os.Getenv(envPrint))
	return 0
}

// withProfile sets up a default profile with these settings, and others for it to use.
func withProfile(t *testing.T, settings string, variables ...string) *fakeAmazon {
	self, err := os.Executable()
	ok(t, err)
	config := "\ufeff[default]\n" + strings.ReplaceAll(settings, "; ", "\n") + `
[profile middle]
role_arn = middle
source_profile = base
[profile circle]
role_arn = circle
source_profile = default
[profile empty]
region = us-west-2
[profile sso]
sso_session = work
sso_account_id = 1
sso_role_name = sso
[sso-session work]
sso_region = eu-north-1
`
	a := newAmazon(t, strings.NewReplacer("\n", "\r\n", "SELF", `"`+self+`"`).Replace(config))
	a.write(t, "credentials", "[base]\naws_access_key_id = base-id\naws_secret_access_key = base-hush")
	a.write(t, "token", "web-hush\n")
	a.write(t, fmt.Sprintf("sso/cache/%x.json", sha1.Sum([]byte("work"))), `{"accessToken": "login-hush", "expiresAt": "2999-01-01T00:00:00Z"}`)
	setEnv(t, envPrint+`={"Version": 1, "AccessKeyId": "process-id", "SecretAccessKey": "process-hush"}`)
	for _, variable := range variables {
		setEnv(t, strings.NewReplacer("MOCK", a.URL, "~", filepath.Join(a.home, ".aws")).Replace(variable))
	}
	return a
}

const (
	inContainer = "AWS_CONTAINER_CREDENTIALS_FULL_URI=MOCK/container"
	sts         = "sts.eu-west-1.amazonaws.com "
	bucket      = "bucket.s3.eu-west-1.amazonaws.com "
	asRole      = "\n" + bucket + "r-id r-token"
)

func TestProfilesThatGiveCredentials(t *testing.T) {
	for _, c := range []struct{ settings, variables, want string }{
		{"role_arn = r; source_profile = base", "", sts + "base-id r" + asRole},
		{"role_arn = r; source_profile = base; external_id = x#1; duration_seconds = 900", "", sts + "base-id r x#1 900" + asRole},
		{"role_arn = r; source_profile = middle", "", sts + "base-id middle\n" + sts + "middle-id middle-token r" + asRole},
		{"role_arn = r; source_profile = default; aws_access_key_id = own-id; aws_secret_access_key = hush", "", sts + "own-id r" + asRole},
		{"role_arn = r; source_profile = sso", "", "portal.sso.eu-north-1.amazonaws.com login-hush sso\n" + sts + "sso-id r" + asRole},
		{"role_arn = r; web_identity_token_file = ~/token", "", sts + "web-hush r" + asRole},
		{"role_arn = r; credential_source = EcsContainer", "CLKIT_REMOTE_METADATA=true " + inContainer, "container nobody\n" + sts + "container-id r" + asRole},
		{"role_arn = r; source_profile = base", "AWS_ENDPOINT_URL_STS=https://sts.test", "sts.test base-id r" + asRole},
		{"role_arn = r; source_profile = base", "AWS_ENDPOINT_URL=http://own.test", "own.test base-id r\nown.test r-id r-token"},
		{"role_arn = r; source_profile = base; region = us-west-2", "AWS_REGION= AWS_ENDPOINT_URL_S3=http://own.test", "sts.us-west-2.amazonaws.com base-id r\nown.test r-id r-token"},
		{"role_arn = r; source_profile = base", "AWS_ACCESS_KEY_ID=env-id AWS_SECRET_ACCESS_KEY=hush", bucket + "env-id"},
		{"", "AWS_PROFILE=middle", sts + "base-id middle\n" + bucket + "middle-id middle-token"},
		{"", "CLKIT_REMOTE_METADATA=true AWS_WEB_IDENTITY_TOKEN_FILE=~/token AWS_ROLE_ARN=r AWS_ENDPOINT_URL_STS=https://sts.test", "sts.test web-hush r" + asRole},
		{"credential_process = SELF", "", bucket + "process-id"},
		{`credential_process = SELF "print keys"`, "", bucket + "process-id"},
	} {
		t.Run(c.settings, func(t *testing.T) {
			a := withProfile(t, c.settings, strings.Fields(c.variables)...)
			ok(t, a.put(t))
			equal(t, "requests", a.log(), c.want)
		})
	}
}

func TestProfilesThatFailSayWhy(t *testing.T) {
	for _, c := range []struct{ settings, variables, want string }{
		{"role_arn = r", "", "role_arn needs source_profile"},
		{"source_profile = base", "", "has no role_arn"},
		{"role_arn = r; source_profile = gone", "", `source_profile "gone": the shared AWS files have no such profile`},
		{"role_arn = r; source_profile = empty", "", `source_profile "empty" has no credentials`},
		{"role_arn = r; source_profile = circle", "", "in a circle"},
		{"role_arn = r; source_profile = base; mfa_serial = 1", "", "mfa_serial is not supported; set the variables"},
		{"role_arn = r; source_profile = base; duration_seconds = 1h", "", "duration_seconds"},
		{"role_arn = r; source_profile = base", "AWS_ENDPOINT_URL_STS=https://id:hush@sts.test", "AWS_ENDPOINT_URL_STS"},
		{"role_arn = r; credential_source = EcsContainer", inContainer, "needs CLKIT_REMOTE_METADATA=true"},
		{"role_arn = r; credential_source = Environment", "", "AWS_ACCESS_KEY_ID is not set"},
		{"role_arn = r; credential_source = Other", "", "credential_source must be"},
		{"role_arn = r; web_identity_token_file = ~/gone", "", "web_identity_token_file: open"},
		{"role_arn = forbidden; source_profile = base", "", `cannot assume forbidden at https://sts.eu-west-1.amazonaws.com: "[hidden] may not"`},
		{"role_arn = forbidden; web_identity_token_file = ~/token", "", `"[hidden] may not"`},
		{"sso_session = other; sso_account_id = 1; sso_role_name = r", "", "aws sso login --profile default"},
		{"sso_session = work; sso_account_id = 1; sso_role_name = forbidden", "", "aws sso login --profile default"},
		{"login_session = me", "", "login_session is not supported"},
		{"aws_secret_access_key = hush", "", "go together"},
		{`credential_process = "~/gone" hush`, "", "failed"},
		{`credential_process = SELF "print keys"`, envPrint + "=", "exit status 3"},
		{"credential_process = SELF", envPrint + "=hush", "did not print JSON"},
		{`credential_process = SELF "hush`, "", "check its quotes"},
	} {
		t.Run(c.want, func(t *testing.T) {
			a := withProfile(t, c.settings, strings.Fields(c.variables)...)
			err := a.put(t)
			wantText(t, err, `AWS profile "default": `)
			wantText(t, err, c.want)
			if strings.Contains(err.Error(), "hush") || strings.Contains(a.log(), "nobody") {
				t.Errorf("a secret in %q, or an anonymous request in %q", err, a.log())
			}
		})
	}
}

func TestAnonymousRequestsSayWhy(t *testing.T) {
	for variable, want := range map[string]string{
		"AWS_PROFILE=":                        "set AWS_ACCESS_KEY_ID",
		"AWS_PROFILE=empty":                   `profile "empty" has no keys`,
		"AWS_WEB_IDENTITY_TOKEN_FILE=~/token": "to use the role that this machine was given",
	} {
		t.Run(variable, func(t *testing.T) { wantText(t, withProfile(t, "", variable).put(t), want) })
	}
}

func TestCredentialsAreFetchedAgainOnlyOnceTheyEnd(t *testing.T) {
	putThrice := func(a *fakeAmazon) {
		store := a.open(t)
		for range 3 {
			ok(t, store.Put(t.Context(), "a", nil))
		}
	}
	for lifetime, want := range map[time.Duration]int{time.Hour: 1, -time.Hour: 3} {
		a := withProfile(t, "role_arn = r; source_profile = base")
		a.lifetime = lifetime
		putThrice(a)
		equal(t, "requests to STS", strings.Count(a.log(), sts), want)
	}
	a := withProfile(t, "credential_process = SELF")
	putThrice(a)
	runs, err := filepath.Glob(filepath.Join(a.home, "run*"))
	ok(t, err)
	equal(t, "runs of a command whose keys never end", len(runs), 1)
}
