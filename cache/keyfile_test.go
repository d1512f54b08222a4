package cache

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"path/filepath"
	"strings"
	"testing"
)

func TestKeyFilesAreStandard(t *testing.T) {
	private, err := x509.MarshalPKCS8PrivateKey(ours)
	ok(t, err)
	public, err := x509.MarshalPKIXPublicKey(ours.Public())
	ok(t, err)
	equal(t, "private key", string(EncodePrivateKey(ours)), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	equal(t, "public key", string(EncodePublicKey(publicHalf(ours))), string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})))
}

func TestKeysFromTheEnvironment(t *testing.T) {
	asSaved := func(data []byte) string {
		return "\ufeff" + strings.ReplaceAll(string(bytes.TrimSpace(data)), "\n", "\r\n")
	}
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "key file")
		write(t, path, []byte(text))
		return path
	}
	secret, public := string(EncodePrivateKey(ours)), EncodePublicKey(publicHalf(ours))
	t.Setenv(envSigningKey, file(asSaved([]byte(secret))))
	t.Setenv(envTrustedKeys, file(asSaved(public)+asSaved(EncodePublicKey(publicHalf(theirs)))))
	c := open(t)
	equal(t, "the keys are read", ours.Equal(c.signingKey) && len(c.trusted) == 2 && c.trusted[1].Equal(theirs.Public()), true)
	equal(t, "keys after Trust", len(open(t, trustUs).trusted), 1)

	body := strings.Split(secret, "\n")[1]
	for _, bad := range [][3]string{
		{envSigningKey, secret, "not the key"},
		{envSigningKey, file(string(public)), "PUBLIC KEY"},
		{envSigningKey, file(strings.ReplaceAll(secret, "\n", " ")), "line breaks"},
		{envSigningKey, file(secret + secret), "several"},
		{envTrustedKeys, file(secret), "PRIVATE KEY"},
		{envTrustedKeys, file(""), "holds no"},
		{envTrustedKeys, file(strings.Repeat(" ", maxKeyFileSize+1)), "over the limit"},
		{envTrustedKeys, file(strings.Replace(string(public), "K2Vw", "K2Vu", 1)), "not Ed25519"},
	} {
		t.Setenv(envSigningKey, "")
		t.Setenv(envTrustedKeys, "")
		t.Setenv(bad[0], bad[1])
		_, err := Open()
		wantText(t, err, bad[0])
		wantText(t, err, bad[2])
		equal(t, "the secret is in the error", strings.Contains(err.Error(), body), false)
	}
	t.Setenv(envTrustedKeys, "")
	for _, bad := range []Option{SignWith(nil), Trust(nil), RemoteTimeout(0), Layer("")} {
		_, err := Open(bad)
		wantText(t, err, "cache.")
	}
}
