package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/warn"
)

// A mapStore is for one goroutine at a time.
type mapStore struct {
	Store
	objects map[string][]byte
}

func (s *mapStore) Get(_ context.Context, name string) (io.ReadCloser, error) {
	if s.objects[name] == nil {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(s.objects[name])), nil
}

func (s *mapStore) Put(_ context.Context, name string, data []byte) error {
	s.objects[name] = data
	return nil
}

func newClient() *Client {
	unsigned := format.Policy{Unsigned: true}
	return New(&mapStore{objects: map[string][]byte{}}, Config{Timeout: time.Minute, Accept: unsigned, Keep: unsigned, Log: new(warn.Log)})
}

func TestARecordIsSentOnce(t *testing.T) {
	c, rec := newClient(), format.NewRecord(format.Ref{Name: "blur"}, format.Inputs{}, format.Built)
	for _, want := range []bool{true, false} {
		if sent, err := c.SendRecord(t.Context(), rec.Device, rec); sent != want || err != nil {
			t.Errorf("SendRecord = %v, %v, want %v", sent, err, want)
		}
	}
	if got, err := c.Records(t.Context(), rec.Ref, rec.Device); err != nil || !reflect.DeepEqual(got, []format.Record{rec}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestABatchGoesOnPastRefusalsOnly(t *testing.T) {
	b, down := &Batch{Client: newClient()}, errors.New("down")
	for failure, want := range map[error]error{format.ErrUnsigned: nil, format.ErrDamaged: nil, down: down} {
		err := b.Run(t.Context(), func(context.Context) error {
			b.Go(func(context.Context) error { return failure })
			return nil
		})
		if !errors.Is(err, want) {
			t.Errorf("after %v, Run = %v", failure, err)
		}
	}
	if n, err := b.Refused(); n != 2 || !format.Refused(err) {
		t.Errorf("Refused = %d, %v", n, err)
	}
}

func TestAQueuedEntryStaysNew(t *testing.T) {
	var rounds []map[format.Digest]bool
	started, release := make(chan struct{}, 2), make(chan struct{})
	u := &Uploads{Client: newClient(), Send: func(_ context.Context, queued map[format.Digest]bool) error {
		started <- struct{}{}
		<-release
		rounds = append(rounds, queued)
		return nil
	}}
	u.Add(format.Digest{1}, false)
	<-started
	u.Add(format.Digest{2}, true)
	u.Add(format.Digest{2}, false)
	close(release)
	u.Wait()
	if want := []map[format.Digest]bool{{{1}: false}, {{2}: true}}; !reflect.DeepEqual(rounds, want) {
		t.Errorf("got %v", rounds)
	}
}

// Buckets outlive releases, so these names never change.
func TestObjectNames(t *testing.T) {
	zeros := strings.Repeat("0", 62)
	for got, want := range map[string]string{
		ObjectName(format.Digest{0xab}, disk.Entries, format.Digest{0x0c}): "v1/ab" + zeros + "/entries/0c" + zeros + ".entry",
		ObjectName(format.Digest{0xab}, disk.Records, format.Digest{0x0c}): "v1/ab" + zeros + "/names/0c" + zeros + ".name",
		ObjectName(format.AnyDevice, disk.Records, format.Digest{0x0c}):    "v1/latest/names/0c" + zeros + ".name",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
