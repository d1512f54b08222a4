package cache

import (
	"testing"

	"golang.org/x/sys/windows"
)

// openToEveryone uses the only account besides the owner that Wine can grant rights to.
func openToEveryone(t *testing.T, path string) {
	sd, err := windows.SecurityDescriptorFromString("D:(A;;FA;;;WD)")
	ok(t, err)
	list, _, err := sd.DACL()
	ok(t, err)
	ok(t, windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, list, nil))
}

func TestUntrustedDirectory(t *testing.T) {
	var log logBuffer
	c := openSync(t, log.option())
	build(t, c, 1)
	ok(t, c.Check())
	openToEveryone(t, c.Dir())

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
	openToEveryone(t, c.Path(sampleKey(1)))
	_, err := c.Get(sampleKey(1))
	wantErr(t, err, ErrMiss, ErrUntrusted)
	build(t, c, 1)
	get(t, c, sampleKey(1))
}
