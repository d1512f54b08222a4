package bind

import (
	"context"
	"errors"
	"sync"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
)

// A record is zero until a work-item panics. It then has, as int64: the number of the check and its
// two values, the grid's dimensions, and the work-item's three IDs. An eighth word is the device's lock.
const recordBytes = 8 * 8

func decode(record []byte) (panicked [3]int64, item []int) {
	words := cl.Elements[int64](record)
	for _, id := range words[4:][:min(uint64(words[3]), 3)] {
		item = append(item, int(id))
	}
	return [3]int64(words), item
}

// records keeps those that no launch is using.
type records struct {
	mu          sync.Mutex
	clean, used []*compute.Buffer[byte]
}

func (r *records) take(c *compute.Context) (*compute.Buffer[byte], error) {
	r.mu.Lock()
	if last := len(r.clean) - 1; last >= 0 && r.clean[last].Context() == c {
		defer r.mu.Unlock()
		record := r.clean[last]
		r.clean = r.clean[:last]
		return record, nil
	}
	used := r.used
	r.used = nil
	r.mu.Unlock()
	if err := closeAll(used); err != nil {
		return nil, err
	}
	return compute.Upload(context.Background(), c, make([]byte, recordBytes))
}

// giveBack runs under an event's lock, so it closes nothing.
func (r *records) giveBack(record *compute.Buffer[byte], used bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if used {
		r.used = append(r.used, record)
	} else {
		r.clean = append(r.clean, record)
	}
}

// close leaves the records of launches under way to the collector, or the context.
func (r *records) close() error {
	r.mu.Lock()
	all := append(r.clean, r.used...)
	r.clean, r.used = nil, nil
	r.mu.Unlock()
	return closeAll(all)
}

func closeAll(records []*compute.Buffer[byte]) (err error) {
	for _, record := range records {
		err = errors.Join(err, record.Close())
	}
	return err
}
