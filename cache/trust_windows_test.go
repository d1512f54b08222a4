package cache

import (
	"testing"

	"github.com/clkit/clkit/internal/testfs"
)

func TestUntrustedDirectory(t *testing.T) {
	var log logBuffer
	c := openSync(t, log.option())
	build(t, c, 1)
	ok(t, c.Check())
	ok(t, testfs.Expose(c.Dir()))

	_, err := c.Get(sampleKey(1))
	wantErr(t, err, ErrMiss, ErrUntrusted)
	_, err = c.Resolve(sampleRef(1), Fingerprint{})
	wantErr(t, err, ErrMiss, ErrUntrusted)
	wantErr(t, c.Put(sample(2, Binary)), ErrUntrusted)
	wantText(t, c.Check(), "can write to it")
	equal(t, "warnings", log.warnings(), 1)
	get(t, open(t, Dir(c.Dir()), AllowShared()), sampleKey(1))
}

func TestExposedFile(t *testing.T) {
	c := openSync(t)
	ok(t, c.Put(sample(1, Ready)))
	ok(t, testfs.Expose(c.Path(sampleKey(1))))
	_, err := c.Get(sampleKey(1))
	wantErr(t, err, ErrMiss, ErrUntrusted)
	build(t, c, 1)
	get(t, c, sampleKey(1))
}
