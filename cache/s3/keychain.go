package s3

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// A keychain finds credentials. Unlike the client's own chain it reports a
// source that is set up wrongly, and it remembers what to keep out of messages.
type keychain struct {
	sources []keySource
	expired func() bool // of the source in use; the client serializes calls
	last    atomic.Pointer[credentials.Value]
}

// A keySource has no keys if it is not set up.
type keySource struct {
	credentials.Provider
	explain func(error) error // nil for an error that only means "not set up"
}

func newKeychain(cfg config) *keychain {
	asIs := func(err error) error { return err }
	if cfg.keys != nil {
		return &keychain{sources: []keySource{{&credentials.Static{Value: *cfg.keys}, asIs}}}
	}
	k := &keychain{sources: []keySource{{new(credentials.EnvAWS), asIs}, {new(credentials.FileAWSCredentials), explainProfile}}}
	if cfg.metadata {
		k.sources = append(k.sources, keySource{new(credentials.IAM), func(err error) error {
			return fmt.Errorf("the metadata service gave no credentials: %w", err)
		}})
	}
	return k
}

// explainProfile drops the error's text, which can quote a line of the file.
func explainProfile(err error) error {
	profile := os.Getenv("AWS_PROFILE")
	_, homeErr := os.UserHomeDir()
	absent := errors.Is(err, fs.ErrNotExist) || homeErr != nil || strings.HasSuffix(err.Error(), "does not exist")
	switch {
	case absent && profile == "":
		return nil
	case absent:
		return fmt.Errorf("AWS_PROFILE=%q: the shared AWS files have no such profile, or its login has ended", profile)
	}
	return errors.New("the shared AWS files give no credentials: they are malformed or unreadable, or the profile's login or command failed")
}

func (k *keychain) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	for _, source := range k.sources {
		v, err := source.RetrieveWithCredContext(cc)
		if err != nil {
			if err = source.explain(err); err != nil {
				return credentials.Value{}, err
			}
			continue
		}
		v.AccessKeyID, v.SecretAccessKey = strings.TrimSpace(v.AccessKeyID), strings.TrimSpace(v.SecretAccessKey)
		v.SessionToken = strings.TrimSpace(v.SessionToken)
		if (v.AccessKeyID == "") != (v.SecretAccessKey == "") {
			return credentials.Value{}, errors.New("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY go together; one is empty")
		}
		if v.AccessKeyID != "" {
			v.SignerType, k.expired = credentials.SignatureV4, source.IsExpired
			k.last.Store(&v)
			return v, nil
		}
	}
	k.expired = func() bool { return false }
	return credentials.Value{SignerType: credentials.SignatureAnonymous}, nil
}

func (k *keychain) Retrieve() (credentials.Value, error) { return k.RetrieveWithCredContext(nil) }

func (k *keychain) IsExpired() bool { return k.expired == nil || k.expired() }

func (k *keychain) anonymous() bool { return k.last.Load() == nil }

func (k *keychain) redact(text string) string {
	if v := k.last.Load(); v != nil {
		for _, secret := range []string{v.SessionToken, v.SecretAccessKey, v.AccessKeyID} {
			if secret != "" {
				text = strings.ReplaceAll(text, secret, "[hidden]")
			}
		}
	}
	return text
}
