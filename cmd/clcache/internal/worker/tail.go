package worker

import (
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
