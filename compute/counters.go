package compute

import (
	"sync/atomic"
	"time"

	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/build"
)

// Counters is what a context has done since it was made, for a service to export. With expvar:
//
//	expvar.Publish("clkit", expvar.Func(func() any { return c.Counters() }))
//
// Work that packages kernels and array do for the caller counts too.
type Counters struct {
	// Where programs came from, once for each device. A failed compile counts as a compile.
	MemoryHits  int64         `json:"memory_hits"`
	DiskHits    int64         `json:"disk_hits"`
	BundleHits  int64         `json:"bundle_hits"`
	RemoteHits  int64         `json:"remote_hits"`
	Compiles    int64         `json:"compiles"`
	CompileTime time.Duration `json:"compile_time_ns"`

	Launches      int64 `json:"launches"`
	Uploads       int64 `json:"uploads"`
	UploadBytes   int64 `json:"upload_bytes"`
	Downloads     int64 `json:"downloads"`
	DownloadBytes int64 `json:"download_bytes"`

	// These three also go down. The last two are those of [Context.MemoryUse].
	Programs    int64 `json:"programs"` // in memory
	BufferBytes int64 `json:"buffer_bytes"`
	IdleBytes   int64 `json:"idle_bytes"`
}

// tally counts commands as they are submitted.
type tally struct {
	launches           atomic.Int64
	uploads, downloads struct{ count, bytes atomic.Int64 }
}

func (t *tally) addTransfer(dir alloc.Direction, bytes int) {
	way := &t.uploads
	if dir == alloc.ToHost {
		way = &t.downloads
	} else if dir != alloc.ToDevice {
		return
	}
	way.count.Add(1)
	way.bytes.Add(int64(bytes))
}

// Counters returns the counts so far. It does not wait, and works after Close too.
func (c *Context) Counters() Counters {
	t, builds, memory := &c.core.tally, c.core.builder.Counts(), c.MemoryUse()
	return Counters{
		MemoryHits: builds.By[build.FromMemory], DiskHits: builds.By[build.FromDisk], BundleHits: builds.By[build.FromBundle],
		RemoteHits: builds.By[build.FromRemote], Compiles: builds.By[build.Compiled], CompileTime: builds.CompileTime,
		Launches: t.launches.Load(), Uploads: t.uploads.count.Load(), UploadBytes: t.uploads.bytes.Load(),
		Downloads: t.downloads.count.Load(), DownloadBytes: t.downloads.bytes.Load(),
		Programs: builds.Programs, BufferBytes: memory.Buffers, IdleBytes: memory.Idle,
	}
}
