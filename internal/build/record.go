package build

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"

	"github.com/clkit/clkit/cache"
)

const (
	// RecordingVariable names the cache directory into which clcache record has programs copy all that they use.
	RecordingVariable = "CLKIT_RECORD"
	// UnrecordedFile, in that directory, has a line for each program that no bundle can hold.
	UnrecordedFile = "unrecorded"
)

// OpenRecording returns nil unless the process is being recorded.
func OpenRecording() (*cache.Cache, error) {
	dir := os.Getenv(RecordingVariable)
	if dir == "" {
		return nil, nil
	}
	return cache.Open(RecordingOptions(dir)...)
}

// RecordingOptions override whatever the environment says of the program's own cache.
func RecordingOptions(dir string) []cache.Option {
	return []cache.Option{cache.Dir(dir), cache.On, cache.MaxSize(math.MaxInt64 / 2), cache.Logger(slog.New(slog.DiscardHandler))}
}

// noteUse copies a program to the recording at once, since the process may never close its context.
// A failure is the build's, or the bundle would quietly lack the program.
func (b *Builder) noteUse(r Result, names ...cache.Ref) (err error) {
	switch {
	case b.Recording == nil:
		return nil
	case r.uncacheable != "":
		err = appendLine(filepath.Join(b.Recording.Dir(), UnrecordedFile), fmt.Sprintf("%q: %q\n", r.Label(), r.uncacheable))
	default:
		err = r.copyTo(b.Recording)
		for _, name := range names {
			err = errors.Join(err, b.Recording.Record(name, r.asked.inputsFor(r.device)))
		}
	}
	if err != nil {
		r.Release()
		return fmt.Errorf("recording %s, as %s asks: %w", r.Label(), RecordingVariable, err)
	}
	return nil
}

func (r Result) copyTo(recording *cache.Cache) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.recorded {
		entry := r.entry.Clone()
		if !entry.Has(cache.PartSource) && r.asked.unit != nil {
			entry.SetPart(cache.PartSource, []byte(r.asked.unit.Text))
		}
		err = recording.Put(entry)
		r.recorded = err == nil
	}
	return err
}

func appendLine(path, line string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line)
	return errors.Join(err, f.Close())
}
