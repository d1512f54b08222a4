package cache

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/clkit/clkit/cache/internal/disk"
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
	temp := c.Dir() + "/" + disk.Temp.Name
	ok(t, os.Remove(temp))
	write(t, temp, nil)
	ok(t, c.Record(sampleRef(1), sampleInputs(1)))

	edited := sampleInputs(1)
	edited.Source = digestOf("edited")
	wantText(t, c.Record(sampleRef(1), edited), "cannot write")
	_, err := c.Resolve(sampleRef(1), edited.Fingerprint)
	wantErr(t, err, ErrMiss)
}

func wantNoName(t *testing.T, c *Cache, device, text string) {
	t.Helper()
	_, _, err := c.LookupName(t.Context(), blurName, deviceNamed(device))
	wantErr(t, err, ErrMiss)
	wantText(t, err, text)
}

func purged(t *testing.T, c *Cache) *Cache {
	t.Helper()
	_, err := c.Purge(t.Context(), all)
	ok(t, err)
	return c
}

func TestRetiredNames(t *testing.T) {
	v1, v2 := variant("A", "v1", Binary), variant("A", "v2", Binary)
	retired := func(opts ...Option) *Cache {
		return open(t, append(opts, Dir(purged(t, with(t, openSync(t), v2)).Dir()), trustUs, longTimeout)...)
	}
	wantNoName(t, retired(layerOf(t, v1)), "A", "another source")
	wantNoName(t, retired(layerOf(t, v1)), "B", "another source")
	wantNoName(t, retired(Remote(storeOf(t, v2, variant("A", "v3", Binary)))), "A", "another source")
	wantName(t, retired(layerOf(t, v2)), "A", "v2 for A", TierDisk)
	wantName(t, retired(layerOf(t, v1), Remote(storeOf(t, v2))), "A", "v2 for A", TierRemote)
	wantName(t, with(t, retired(), v1), "A", "v1 for A", TierDisk)

	c := retired()
	equal(t, "records", len(filesUnder(t, c.Dir(), disk.Records.Name)), 0)
	for _, e := range []*Entry{v1, v2} {
		ok(t, c.Put(e))
		ok(t, private{c}.Restore(blurName, e.Inputs))
		info, err := c.Find(t.Context(), e.Inputs.Key().String())
		ok(t, err)
		equal(t, "has its name again", len(info.Names) == 1, e == v2)
	}
}

func TestDamagedListOfRetiredNames(t *testing.T) {
	var log logBuffer
	c := purged(t, with(t, openSync(t, layerOf(t, variant("A", "v1", Binary)), log.option()), variant("A", "v2", Binary)))
	lists := filesUnder(t, c.Dir(), disk.Retired.Name)
	for _, path := range lists {
		write(t, path, read(t, path)[1:])
	}
	wantNoName(t, c, "A", "record is lost")
	problems, err := c.Repair(t.Context())
	ok(t, err)
	equal(t, "problems", len(problems), len(lists))
	equal(t, "warned", strings.Contains(log.String(), "forgotten"), true)
	wantName(t, c, "A", "v1 for A", TierDisk)
}

func TestANameFromTheRemoteIsAskedForAgainOnceRemoved(t *testing.T) {
	s := storeOf(t, variant("A", "v1", Binary))
	c := openSync(t, Remote(s), SignWith(ours), longTimeout)
	wantName(t, c, "A", "v1 for A", TierRemote)
	with(t, openSync(t, Remote(s), SignWith(ours), longTimeout), variant("A", "v2", Binary))
	ok(t, c.Put(variant("A", "v1", Ready))) // an upload, which must leave the name alone
	wantName(t, purged(t, c), "A", "v2 for A", TierRemote)
}

func TestPullKeepsTheLatestSource(t *testing.T) {
	s := storeOf(t, variant("A", "v1", Binary), variant("B", "v2", Binary))
	for _, order := range [][]string{{"A", "B"}, {"B", "A"}} {
		c := open(t, Remote(s), trustUs, longTimeout)
		for _, device := range order {
			_, err := c.Pull(t.Context(), []Fingerprint{deviceNamed(device)})
			ok(t, err)
		}
		wantName(t, c, "A", "v1 for A", TierDisk)
		wantName(t, c, "C", "v2", TierDisk)
	}
}

func TestARetiredLatestSourceIsNotPassedOver(t *testing.T) {
	s := storeOf(t, variant("B", "v2", Binary))
	c := with(t, open(t, Remote(s), SignWith(ours), NoUpload(), longTimeout), variant("A", "v1", Binary), variant("B", "v2", Binary))
	_, err := c.Purge(t.Context(), func(i Info) bool { return i.Inputs.Fingerprint.Device == "B" })
	ok(t, err)
	_, err = c.Push(t.Context(), nil)
	ok(t, err)
	wantName(t, open(t, Remote(s), trustUs, longTimeout), "C", "v2", TierRemote)
}

func TestWarningsOfOtherCode(t *testing.T) {
	v1, v2 := variant("A", "v1", Binary), variant("A", "v2", Binary)
	holdsV1 := func() Option { return Dir(with(t, openSync(t), v1).Dir()) }
	for name, opts := range map[string][]Option{
		"bundle":            {bundleOf(t, v1)},
		"bundle, off":       {bundleOf(t, v1), Off},
		"directory, off":    {holdsV1(), Off},
		"directory":         {holdsV1(), ReadOnly},
		"layer":             {layerOf(t, v1), ReadOnly},
		"layer, off":        {layerOf(t, v1), Off},
		"remote":            {Remote(storeOf(t, v1)), trustUs, longTimeout, ReadOnly},
		"another's, bundle": {bundleOf(t, variant("B", "v1", Binary))},
	} {
		for e, want := range map[*Entry]int{v1: 0, v2: 1} {
			var log logBuffer
			ok(t, with(t, open(t, append(opts, log.option())...), e, e).Close())
			equal(t, name+": warnings", log.warnings(), want)
		}
	}

	var log logBuffer
	c := with(t, open(t, layerOf(t, v1), log.option()), v2, variant("B", "v3", Binary))
	equal(t, "warnings of recorded builds", log.warnings(), 0)
	wantName(t, c, "A", "v2 for A", TierDisk)
	equal(t, "a device that is behind", strings.Count(log.String(), "another device has built"), 1)
	fsys, name := asFS(export(t, with(t, open(t), v1)))
	_, err := c.Import(t.Context(), fsys, name)
	ok(t, err)
	equal(t, "an import", strings.Count(log.String(), "may be older"), 1)
	ok(t, c.Record(Ref{Name: "other"}, v1.Inputs))
	wantText(t, c.Record(Ref{Name: "long", Options: make([]string, 70_000)}, v1.Inputs), "65,536")
	equal(t, "warnings", log.warnings(), 3)
}

func TestAFailedRecordSparesALinkedLayer(t *testing.T) {
	layer, c := with(t, openSync(t), variant("A", "v1", Binary)), openSync(t)
	before := map[string][]byte{}
	for _, path := range filesUnder(t, layer.Dir(), disk.Records.Name) {
		link := c.Dir() + strings.TrimPrefix(path, layer.Dir())
		write(t, link, nil)
		ok(t, errors.Join(os.Remove(link), os.Link(path, link)))
		before[path] = read(t, path)
	}
	write(t, c.Dir()+"/"+disk.Temp.Name, nil)
	wantText(t, c.Record(blurName, variant("A", "v2", Binary).Inputs), "cannot write")
	wantNoName(t, open(t, Dir(c.Dir()), Layer(layer.Dir())), "A", "record is lost")
	for path, data := range before {
		equal(t, path+" is unchanged", bytes.Equal(read(t, path), data), true)
	}
}
