package worker

import (
	"bytes"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"sync"
)

// goStacks starts the dump with which Go's runtime would bury a compiler's last words.
var goStacks = regexp.MustCompile(`\n(PC=0x|goroutine \d+ )`)

// tail keeps the end of what a worker prints, up to Go's stacks.
type tail struct {
	mu    sync.Mutex
	text  []byte
	ended bool
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 4 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended {
		t.text = append(t.text, p...)
		if at := goStacks.FindIndex(t.text); at != nil {
			t.text, t.ended = t.text[:at[0]], true
		}
		t.text = t.text[max(len(t.text)-keep, 0):]
	}
	return len(p), nil
}

func (t *tail) take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(string(t.text))
	t.text, t.ended = nil, false
	return text
}

const (
	// warningMark tells a worker's own warnings from what drivers print.
	warningMark = "clcache: warning: "
	// maxLine bounds what is kept of a driver's output that has no line breaks.
	maxLine = 64 << 10
)

// Logger returns the logger whose warnings reach the parent's [Config.Warn].
func Logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(markedStderr{}, &slog.HandlerOptions{
		Level: slog.LevelWarn,
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey || a.Key == slog.LevelKey {
				return slog.Attr{}
			}
			return a
		},
	}))
}

type markedStderr struct{}

func (markedStderr) Write(line []byte) (int, error) {
	_, err := os.Stderr.Write(append([]byte(warningMark), line...))
	return len(line), err
}

// A warningFilter passes on the marked lines of a worker's stderr.
type warningFilter struct {
	warn func(line string)
	line []byte
}

func (f *warningFilter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		f.line = append(f.line, piece[:min(len(piece), maxLine-len(f.line))]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			if at := bytes.Index(f.line, []byte(warningMark)); at >= 0 {
				f.warn(string(bytes.TrimSpace(f.line[at:])))
			}
			f.line = f.line[:0]
		}
	}
	return len(p), nil
}
