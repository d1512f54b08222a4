package cache

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/remote"
)

func TestRemoteHitsAreKept(t *testing.T) {
	s := storeOf(t, variant("A", "v1", Binary))
	puts := s.puts
	for _, device := range []string{"A", "B"} {
		want := map[string]string{"A": "v1 for A", "B": "v1"}[device]
		c := open(t, Remote(s), SignWith(ours), longTimeout)
		wantName(t, c, device, want, TierRemote)
		ok(t, c.Close())
		wantName(t, open(t, Dir(c.Dir())), device, want, TierDisk)
	}
	c := open(t, Remote(s), SignWith(ours), ReadOnly, longTimeout)
	wantName(t, c, "A", "v1 for A", TierRemote)
	ok(t, with(t, c, variant("A", "v2", Binary)).Close())
	_, err := c.Pull(t.Context(), []Fingerprint{deviceNamed("A")})
	wantText(t, err, "writes nothing")
	equal(t, "a read-only cache's directory exists", exists(c.Dir()), false)
	equal(t, "puts", s.puts, puts)
}

func TestRemoteRefusals(t *testing.T) {
	e, other := variant("A", "v1", Binary), variant("A", "v0", Binary)
	good := storeOf(t, e).objects[objectOf(e)]
	file := good[signatureSize:]
	patched := bytes.Replace(file, []byte("v1 for A"), []byte("v6 for A"), 1)
	for name, test := range map[string]struct {
		object []byte
		want   error
		text   string
	}{
		"unsigned":    {slices.Concat(format.Sign(file, nil), file), ErrUnsigned, "unsigned"},
		"copied":      {file, ErrUnsigned, "clcache push"},
		"stranger":    {slices.Concat(format.Sign(file, theirs), file), ErrBadSignature, "unknown signer"},
		"altered":     {slices.Concat(good[:signatureSize], patched), ErrBadSignature, "altered"},
		"resealed":    {slices.Concat(good[:signatureSize], resealed(patched)), ErrBadSignature, "altered"},
		"truncated":   {good[:len(good)-1], ErrDamaged, "cut short"},
		"empty":       {nil, ErrDamaged, "cut short"},
		"longer":      {append(bytes.Clone(good), 0), ErrDamaged, "longer"},
		"another key": {storeOf(t, other).objects[objectOf(other)], ErrDamaged, "another key"},
	} {
		t.Run(name, func(t *testing.T) {
			var log logBuffer
			s := storeOf(t, other, e)
			s.objects[objectOf(e)] = test.object
			c := open(t, Remote(s), trustUs, longTimeout, log.option())
			_, _, lookupErr := c.Lookup(t.Context(), e.Inputs)
			_, _, nameErr := c.LookupName(t.Context(), blurName, e.Inputs.Fingerprint)
			done, pullErr := c.Pull(t.Context(), []Fingerprint{e.Inputs.Fingerprint})
			for _, err := range []error{lookupErr, nameErr, pullErr} {
				wantErr(t, err, test.want)
				wantText(t, err, test.text)
			}
			equal(t, "pulled", done, Transferred{Entries: 1, Refused: 1, Bytes: done.Bytes})
			equal(t, "kept", c.disk.HasEntry(e.Inputs.Key()), false)
			equal(t, "warnings", log.warnings(), 1)
			wantText(t, errors.New(log.String()), test.text)

			_, err := with(t, open(t, Remote(s), SignWith(ours), NoUpload()), e).Push(t.Context(), nil)
			ok(t, err)
			wantName(t, c, "A", "v1 for A", TierRemote)
		})
	}
}

func TestSignatureBindsTheName(t *testing.T) {
	e := variant("A", "v1", Binary)
	s, wanted := storeOf(t, e), Ref{Name: "app/other"}
	for _, device := range []Digest{e.Inputs.Fingerprint.Digest(), format.AnyDevice} {
		s.objects[remote.ObjectName(device, disk.Records, recordID(wanted, device))] = s.objects[remote.ObjectName(device, disk.Records, recordID(blurName, device))]
	}
	_, _, err := open(t, Remote(s), trustUs, longTimeout).LookupName(t.Context(), wanted, e.Inputs.Fingerprint)
	wantText(t, err, "another name")
}

func TestUnsignedNeedsSayingSo(t *testing.T) {
	e, s := variant("A", "v1", Binary), newStore()
	c := with(t, open(t, Remote(s)), e)
	ok(t, c.Close())
	_, err := c.Push(t.Context(), nil)
	wantErr(t, err, ErrUnsigned)
	equal(t, "puts", s.puts, 0)

	ok(t, with(t, open(t, Remote(s), AllowUnsigned(), longTimeout), e).Close())
	_, _, err = open(t, Remote(s), longTimeout).Lookup(t.Context(), e.Inputs)
	wantErr(t, err, ErrUnsigned)
	wantName(t, open(t, Remote(s), AllowUnsigned(), longTimeout), "A", "v1 for A", TierRemote)

	_, _, err = open(t, Remote(storeOf(t, e)), longTimeout).Lookup(t.Context(), e.Inputs)
	wantText(t, err, "unknown signer")
}

func TestUploadsStayOffTheCallersPath(t *testing.T) {
	s, release := newStore(), make(chan struct{})
	s.hook = func(context.Context) error { <-release; return nil }
	c := with(t, open(t, Remote(s), SignWith(ours), longTimeout), variant("A", "v1", Binary), variant("B", "v1", Pending))
	close(release)
	ok(t, c.Close())
	wantName(t, open(t, Remote(s), trustUs, longTimeout), "A", "v1 for A", TierRemote)
	wantName(t, open(t, Remote(s), trustUs, longTimeout), "B", "v1", TierRemote)

	// Another process finishes the entry, and knows nothing of its name.
	finished := variant("B", "v1", Ready)
	c = open(t, Dir(c.Dir()), Remote(s), SignWith(ours), longTimeout)
	ok(t, c.Put(finished))
	ok(t, c.Close())
	device := finished.Inputs.Fingerprint.Digest()
	equal(t, "the name is there", s.objects[remote.ObjectName(device, disk.Records, recordID(blurName, device))] != nil, true)

	puts := s.puts
	ok(t, c.Record(blurName, finished.Inputs))
	ok(t, with(t, open(t, Remote(s), SignWith(ours), NoUpload()), variant("C", "v1", Binary)).Close())
	equal(t, "puts", s.puts, puts)
}

func TestPushAndPull(t *testing.T) {
	s := newStore()
	from := with(t, open(t, Remote(s), SignWith(ours), NoUpload()), variant("A", "v1", Binary), variant("B", "v1", Binary), variant("C", "v1", Pending))
	to := open(t, Remote(s), trustUs)
	step := func(pushed, pulled Transferred) {
		t.Helper()
		done, err := from.Push(t.Context(), nil)
		ok(t, err)
		done.Bytes = 0
		equal(t, "pushed", done, pushed)
		done, err = to.Pull(t.Context(), []Fingerprint{deviceNamed("A"), deviceNamed("A")})
		ok(t, err)
		done.Bytes = 0
		equal(t, "pulled", done, pulled)
	}
	step(Transferred{Entries: 2, Names: 2, Pending: 1}, Transferred{Entries: 1, Names: 1})
	puts := s.puts
	step(Transferred{Present: 2, Pending: 1}, Transferred{Present: 1})
	equal(t, "puts", s.puts, puts)
	with(t, from, variant("B", "v1", Ready), variant("A", "v2", Binary))
	step(Transferred{Entries: 2, Names: 1, Present: 1, Pending: 1}, Transferred{Entries: 1, Names: 1, Present: 1})
	wantName(t, to, "A", "v2 for A", TierDisk)
	wantName(t, open(t, Remote(s), trustUs, longTimeout), "D", "v2", TierRemote)

	_, err := open(t, Remote(s), trustUs, MaxSize(100)).Pull(t.Context(), []Fingerprint{deviceNamed("A")})
	wantText(t, err, envMax)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = from.Push(ctx, nil)
	wantErr(t, err, context.Canceled)
	_, err = to.Pull(ctx, []Fingerprint{deviceNamed("A")})
	wantErr(t, err, context.Canceled)
}
