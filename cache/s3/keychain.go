package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// searchTimeout ends a search for credentials, which outlives the request that
// began it. It leaves time for a command that asks its user to unlock a vault.
const searchTimeout = time.Minute

// A keychain finds credentials. Unlike the client's own chain it assumes roles,
// reports a source that is set up wrongly, and remembers what to keep out of messages.
type keychain struct {
	cfg     config
	expired func() bool // the client serializes its use

	mu      sync.Mutex
	found   bool
	secrets []string
}

func (k *keychain) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	var timed credentials.CredContext
	if cc != nil {
		timed = *cc
	}
	ctx, cancel := context.WithTimeout(cmp.Or(timed.Context, context.Background()), searchTimeout)
	defer cancel()
	timed.Context = ctx
	v, err := k.search(&timed)
	if err != nil {
		return credentials.Value{}, err
	}
	k.expired = func() bool { return false }
	if !v.Expiration.IsZero() {
		expiry := new(credentials.Expiry)
		expiry.SetExpiration(v.Expiration, credentials.DefaultExpiryWindow)
		k.expired = expiry.IsExpired
	}
	if v.AccessKeyID == "" {
		return credentials.Value{SignerType: credentials.SignatureAnonymous}, nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.found, v.SignerType = true, credentials.SignatureV4
	return v, nil
}

// search returns no keys and no error if no source is set up.
func (k *keychain) search(cc *credentials.CredContext) (credentials.Value, error) {
	if k.cfg.keys != nil {
		return k.accept(*k.cfg.keys, nil)
	}
	if v, err := k.accept(new(credentials.EnvAWS).Retrieve()); err != nil || v.AccessKeyID != "" {
		return v, err
	}
	if v, err := k.fromSharedFiles(cc); err != nil || v.AccessKeyID != "" || !k.cfg.metadata {
		return v, err
	}
	return k.fromMetadata(cc)
}

func (k *keychain) fromMetadata(cc *credentials.CredContext) (credentials.Value, error) {
	var service credentials.IAM
	if os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "" {
		service.Endpoint = os.Getenv(envSTS)
	}
	v, err := service.RetrieveWithCredContext(cc)
	if err != nil {
		return v, fmt.Errorf("the metadata service gave no credentials: %w", err)
	}
	return k.accept(v, nil)
}

// accept cleans what a source gave, and keeps it out of messages.
func (k *keychain) accept(v credentials.Value, err error) (credentials.Value, error) {
	v.AccessKeyID, v.SecretAccessKey, v.SessionToken = k.secret(v.AccessKeyID), k.secret(v.SecretAccessKey), k.secret(v.SessionToken)
	if err == nil && (v.AccessKeyID == "") != (v.SecretAccessKey == "") {
		err = errors.New("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY go together; one is empty")
	}
	return v, err
}

// secret returns text without white space around it, and has redact hide it.
func (k *keychain) secret(text string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if text = strings.TrimSpace(text); text != "" && !slices.Contains(k.secrets, text) {
		k.secrets = append(k.secrets, text)
		slices.SortFunc(k.secrets, func(a, b string) int { return len(b) - len(a) }) // a token may contain a key
	}
	return text
}

func (k *keychain) Retrieve() (credentials.Value, error) { return k.RetrieveWithCredContext(nil) }

func (k *keychain) IsExpired() bool { return k.expired == nil || k.expired() }

func (k *keychain) anonymous() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return !k.found
}

// whyAnonymous says what to do about a request that needed credentials.
func (k *keychain) whyAnonymous() string {
	profile := os.Getenv(envProfile)
	switch {
	case k.cfg.keys != nil:
		return "no credentials were found: s3.Credentials was given no keys"
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")+os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != "":
		return "no credentials were found: set " + envMetadata + "=true to use the role that this machine was given"
	case profile != "":
		return fmt.Sprintf("no credentials were found: the AWS profile %q has no keys, role_arn, SSO login or credential_process", profile)
	}
	return "no credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE, or " + envMetadata + "=true for a cloud's role"
}

func (k *keychain) redact(text string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, secret := range k.secrets {
		text = strings.ReplaceAll(text, secret, "[hidden]")
	}
	return text
}
