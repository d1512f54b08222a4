package cache

import (
	"os"
	"testing"
)

func TestRecordsFollowBuilds(t *testing.T) {
	c, ref := openSync(t), sampleRef(1)
	store := func(driver, source string) Inputs {
		e := sample(1, Binary)
		e.Inputs.Fingerprint.Driver, e.Inputs.Source = driver, digestOf(source)
		ok(t, c.Put(e))
		ok(t, c.Record(ref, e.Inputs))
		return e.Inputs
	}
	resolves := func(f Fingerprint, want Inputs) {
		t.Helper()
		k, err := c.Resolve(ref, f)
		ok(t, err)
		equal(t, "key", k, want.Key())
	}
	unknown := Fingerprint{Driver: "unknown"}
	a, b := store("a", "one"), store("b", "one")
	resolves(a.Fingerprint, a)
	resolves(b.Fingerprint, b)
	resolves(unknown, a) // the same source does not take the record

	ok(t, os.Remove(c.Path(a.Key())))
	ok(t, c.Record(ref, b))
	resolves(unknown, b)
	resolves(a.Fingerprint, b)

	edited := store("a", "two")
	resolves(a.Fingerprint, edited)
	resolves(unknown, edited)
	resolves(b.Fingerprint, b)

	_, err := c.Resolve(Ref{Name: ref.Name, Options: ref.Options}, b.Fingerprint)
	wantErr(t, err, ErrMiss)
}

func TestUnchangedRecordIsNotWritten(t *testing.T) {
	c := openSync(t)
	build(t, c, 1)
	// With a file in place of the temporary folder, any write would fail.
	temp := c.Dir() + "/" + tempFolder.name
	ok(t, os.Remove(temp))
	write(t, temp, nil)
	ok(t, c.Record(sampleRef(1), sampleInputs(1)))

	edited := sampleInputs(1)
	edited.Source = digestOf("edited")
	wantText(t, c.Record(sampleRef(1), edited), "cannot write")
	_, err := c.Resolve(sampleRef(1), edited.Fingerprint)
	wantErr(t, err, ErrMiss)
}
