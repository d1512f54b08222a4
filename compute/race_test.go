package compute_test

import (
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"image"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
	"github.com/clkit/clkit/kernels"
)

// raceSource has a kernel that takes every kind of object that can be closed.
var raceSource = compute.Source{Name: "race", Code: `
kernel void touch(global int *y, global const int *x, read_only image2d_t from, sampler_t how) {
	y[0] = x[0] + read_imagef(from, how, (int2)(0, 0)).x;
}`}

// A scene is one object of each kind, in a context of its own.
type scene struct {
	c                   *compute.Context
	program             *compute.Program
	kernel              *compute.Kernel
	queue               *compute.Queue
	whole, slice, other *compute.Buffer[int32] // slice is the second half of whole
	mapped              *compute.Buffer[int32]
	mapping, pinned     *compute.Mapping[int32]
	image, otherImage   *compute.Image[uint8]
	sampler             *compute.Sampler
	gate                gate
	latest              atomic.Pointer[compute.Event]
	enqueued, gated     atomic.Int32 // launches that nobody waits for, which a slow device must not drown in

	// What other code holds references to, and what a program gave while it was open.
	rawContext cl.Context
	rawQueue   cl.Queue
	rawBuffer  cl.Mem
	rawProgram cl.Program
	binaries   [][]byte
}

func newScene(t *testing.T, opts ...compute.Option) *scene {
	t.Helper()
	c := testenv.Context(t, append(opts, compute.WithCache(cache.Dir(os.Getenv("CLKIT_CACHE_DIR"))))...)
	n := max(c.Device().Limits().Alignment/4, items)
	s := &scene{c: c, program: must(c.Build(t.Context(), raceSource))(t), queue: must(c.NewQueue())(t)}
	s.kernel, s.binaries = must(s.program.Kernel("touch"))(t), must(s.program.Binaries(t.Context()))(t)
	s.whole = must(compute.NewBuffer[int32](c, 2*n, compute.Pooled()))(t)
	s.slice, s.other = must(s.whole.Slice(n, 2*n))(t), must(compute.NewBuffer[int32](c, n))(t)
	s.mapped = must(compute.NewBuffer[int32](c, n))(t)
	s.mapping, s.pinned = must(s.mapped.Map(t.Context(), compute.ReadWrite))(t), must(compute.NewPinned[int32](c, n))(t)
	s.image, s.otherImage = must(compute.NewImage2D[uint8](c, compute.RGBA, 2, 2))(t), must(compute.NewImage2D[uint8](c, compute.RGBA, 2, 2))(t)
	s.sampler = must(compute.NewSampler(c, compute.Sampling{}))(t)
	check(t, s.launch(s.queue))

	buffer, _ := s.other.Handle()
	s.rawContext, s.rawBuffer, s.rawProgram = cl.Context(c.Handle()), cl.Mem(buffer), cl.Program(s.program.Handle(c.Device()))
	s.rawQueue = must(s.rawContext.NewQueue(cl.Device(c.Device().Handle()), 0))(t)
	check(t, errors.Join(s.rawContext.Retain(), s.rawBuffer.Retain(), s.rawProgram.Retain()))
	t.Cleanup(func() {
		check(t, errors.Join(s.rawQueue.Release(), s.rawBuffer.Release(), s.rawProgram.Release(), s.rawContext.Release()))
	})
	s.gate = newGate(t, c) // released first, since Oclgrind's events do not keep their context
	return s
}

func (s *scene) arguments() []any { return []any{s.slice, s.other, s.image, s.sampler} }

func (s *scene) host() []int32 { return make([]int32, s.other.Len()) }

// started makes e the event that the calls of Event work on, and waits for it.
func (s *scene) started(e *compute.Event, err error) error {
	if err != nil {
		return err
	}
	s.latest.Store(e)
	return e.Wait(background)
}

func (s *scene) launch(q *compute.Queue) error {
	return s.started(q.Launch(s.kernel, compute.Grid(1), s.arguments()...))
}

// closers end each kind of object. An event has no Close, but a user event can end or fail.
// shutDownAtOnce leaves the closing to the background.
func shutDownAtOnce(s *scene) error {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	if err := s.c.Shutdown(ended); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

var closers = map[string]func(*scene) error{
	"Context.Close":           func(s *scene) error { return s.c.Close() },
	"Context.Shutdown":        shutDownAtOnce,
	"Program.Close":           func(s *scene) error { return s.program.Close() },
	"Kernel.Close":            func(s *scene) error { return s.kernel.Close() },
	"Queue.Close":             func(s *scene) error { return s.queue.Close() },
	"Buffer.Close":            func(s *scene) error { return errors.Join(s.whole.Close(), s.other.Close(), s.mapped.Close()) },
	"Buffer.Close of a slice": func(s *scene) error { return s.slice.Close() },
	"Image.Close":             func(s *scene) error { return errors.Join(s.image.Close(), s.otherImage.Close()) },
	"Sampler.Close":           func(s *scene) error { return s.sampler.Close() },
	"Mapping.Close":           func(s *scene) error { return errors.Join(s.mapping.Close(), s.pinned.Close()) },
	"Event.Done by success":   func(s *scene) error { return s.gate.raw.SetStatus(0) },
	"Event.Done by failure":   func(s *scene) error { return s.gate.raw.SetStatus(cl.OutOfResources) },
}

// The two ways to wait: in the driver, or in a way that can be cancelled.
var (
	background     = context.Background()
	cancellable, _ = context.WithCancel(background)
)

func closing[T io.Closer](object T, err error) error {
	if err != nil {
		return err
	}
	return object.Close()
}

// dropped is for results that need no error to be of use.
func dropped(...any) error { return nil }

// makers are the calls that make an object in a context.
var makers = map[string]func(*scene) error{
	"NewBuffer":        func(s *scene) error { return closing(compute.NewBuffer[int32](s.c, 1024)) },
	"NewBuffer pooled": func(s *scene) error { return closing(compute.NewBuffer[int32](s.c, 1024, compute.Pooled())) },
	"NewBuffer shared": func(s *scene) error { return closing(compute.NewBuffer[int32](s.c, 1024, compute.SharedVirtual())) },
	"Upload":           func(s *scene) error { return closing(compute.Upload(background, s.c, s.host())) },
	"NewPinned":        func(s *scene) error { return closing(compute.NewPinned[int32](s.c, 8)) },
	"NewImage2D":       func(s *scene) error { return closing(compute.NewImage2D[uint8](s.c, compute.RGBA, 2, 2)) },
	"NewImage3D":       func(s *scene) error { return closing(compute.NewImage3D[uint8](s.c, compute.RGBA, 2, 2, 2)) },
	"UploadImage": func(s *scene) error {
		return closing(compute.UploadImage[uint8](background, s.c, image.NewNRGBA(image.Rect(0, 0, 2, 2))))
	},
	"NewSampler":           func(s *scene) error { return closing(compute.NewSampler(s.c, compute.Sampling{})) },
	"Context.NewQueue":     func(s *scene) error { return closing(s.c.NewQueue()) },
	"Context.Build":        func(s *scene) error { return closing(s.c.Build(background, raceSource)) },
	"Context.Lookup":       func(s *scene) error { return closing(s.c.Lookup(raceSource)) },
	"Context.Load":         func(s *scene) error { return closing(s.c.Load(background, compute.Ref{Name: raceSource.Name})) },
	"Context.Rebuild":      func(s *scene) error { return closing(s.c.Rebuild(background, s.program.Builds()[0].Key)) },
	"Context.LoadBinaries": func(s *scene) error { return closing(s.c.LoadBinaries(background, s.binaries)) },
	"Program.Kernel":       func(s *scene) error { return closing(s.program.Kernel("touch")) },
	"WrapQueue":            func(s *scene) error { return closing(compute.WrapQueue(s.c, uintptr(s.rawQueue))) },
	"WrapBuffer":           func(s *scene) error { return closing(compute.WrapBuffer[int32](s.c, uintptr(s.rawBuffer))) },
	"WrapProgram":          func(s *scene) error { return closing(compute.WrapProgram(s.c, uintptr(s.rawProgram))) },
	"Buffer.Map":           func(s *scene) error { return closing(s.mapped.Map(cancellable, compute.ReadOnly, compute.On(s.queue))) },
	"Queue.Launch":         func(s *scene) error { return s.launch(s.queue) }, // which makes a sub-buffer
}

// users are the other calls. A key starts with the names of the calls that it covers.
var users = map[string]func(*scene) error{
	"NewContext":  func(s *scene) error { return closing(compute.NewContext(compute.WithDevices(s.c.Device()))) },
	"WrapContext": func(s *scene) error { return closing(compute.WrapContext(uintptr(s.rawContext))) },
	"Context.Device Context.Devices Context.Extensions Context.ByteOrder Context.ID Context.Cache Fingerprint": func(s *scene) error {
		return dropped(s.c.Devices(), s.c.Extensions(), s.c.ByteOrder(), s.c.ID(), s.c.Cache(), compute.Fingerprint(s.c.Device()))
	},
	"Context.Queue Context.Queues Context.Handle Context.BuildLog": func(s *scene) error {
		return dropped(s.c.Queue(), s.c.Queues(), s.c.Handle(), s.c.BuildLog())
	},
	"Context.Keys":      func(s *scene) error { return failureOf(s.c.Keys(raceSource)) },
	"Context.Why":       func(s *scene) error { return failureOf(s.c.Why(background, raceSource)) },
	"Context.MemoryUse": func(s *scene) error { return dropped(s.c.MemoryUse()) },
	"Context.Counters":  func(s *scene) error { return dropped(s.c.Counters()) },
	"Context.TrimPool":  func(s *scene) error { s.c.TrimPool(); return nil },
	"Context.Profile Profile.String Profile.WriteTrace": func(s *scene) error {
		if p, err := s.c.Profile(); err == nil { // every other scene profiles
			return errors.Join(dropped(p.String()), p.WriteTrace(io.Discard))
		}
		return nil
	},
	"Context.Split": func(s *scene) error {
		return s.c.Split(background, 2, 1, func(_ context.Context, q *compute.Queue, _, _ int) error { return s.launch(q) })
	},
	"Once": func(s *scene) error {
		return failureOf(compute.Once(background, s.c, "touch", func() (*compute.Kernel, error) { return s.program.Kernel("touch") }))
	},

	"Program.Origin Program.Log Program.Builds Program.KernelNames Program.Handle": func(s *scene) error {
		return dropped(s.program.Origin(), s.program.Log(), s.program.Builds(), s.program.KernelNames(), s.program.Handle(s.c.Device()))
	},
	"Program.Store":    func(s *scene) error { return s.program.Store(background) },
	"Program.Binaries": func(s *scene) error { return failureOf(s.program.Binaries(background)) },
	"Kernel.Name Kernel.Params Kernel.Limits": func(s *scene) error {
		return errors.Join(dropped(s.kernel.Name(), s.kernel.Params()), failureOf(s.kernel.Limits(s.c.Device())))
	},
	"Kernel.Run":             func(s *scene) error { return s.kernel.Run(background, compute.Grid(1), s.arguments()...) },
	"Kernel.Run cancellable": func(s *scene) error { return s.kernel.Run(cancellable, compute.Grid(1), s.arguments()...) },

	"Queue.Context Queue.Device Queue.InOrder Queue.Handle": func(s *scene) error {
		return dropped(s.queue.Context(), s.queue.Device(), s.queue.InOrder(), s.queue.Handle())
	},
	"Queue.Enqueue": func(s *scene) error {
		if err := s.queue.Enqueue(s.kernel, compute.Grid(1), s.arguments()...); err != nil || s.enqueued.Add(1)%3 != 0 {
			return err
		}
		return s.queue.Finish(background)
	},
	"Queue.Finish": func(s *scene) error { return s.queue.Finish(cancellable) },
	"Queue.Marker": func(s *scene) error { return s.started(s.queue.Marker(s.latest.Load())) },
	"WrapEvent and a launch behind it": func(s *scene) error {
		e, err := compute.WrapEvent(s.c, uintptr(s.gate.raw))
		if err != nil || s.gated.Add(1) > 16 {
			return err
		}
		q, err := s.c.NewQueue()
		if err != nil {
			return err
		}
		if e, err = q.Launch(s.kernel, compute.Grid(1).After(e), s.arguments()...); err == nil {
			e.Done()
		}
		if cl.HasCode(err, cl.OutOfResources) { // as the gate failed
			err = nil
		}
		return errors.Join(err, q.Close())
	},

	"Event.Wait Wait": func(s *scene) error { return compute.Wait(cancellable, s.latest.Load()) },
	"Event.Done":      func(s *scene) error { return dropped(<-s.latest.Load().Done()) },
	"Event.Err":       func(s *scene) error { return s.latest.Load().Err() },
	"Event.Timing":    func(s *scene) error { return dropped(s.latest.Load().Timing()) },
	"Event.RetainHandle": func(s *scene) error {
		handle, err := s.latest.Load().RetainHandle()
		if err != nil {
			return err
		}
		return cl.Event(handle).Release()
	},

	"Buffer.Len Buffer.Context Buffer.Access Buffer.Address Buffer.Overlaps Buffer.Handle": func(s *scene) error {
		handle, _ := s.slice.Handle()
		return dropped(s.slice.Len(), s.slice.Context(), s.slice.Access(), s.slice.Address(), s.slice.Overlaps(s.whole), handle)
	},
	"Buffer.Slice":    func(s *scene) error { return closing(s.slice.Slice(1, 2)) },
	"Cast":            func(s *scene) error { return closing(compute.Cast[byte](s.slice)) },
	"Buffer.Download": func(s *scene) error { return failureOf(s.slice.Download(cancellable, compute.On(s.queue))) },
	"Buffer.Read":     func(s *scene) error { return s.slice.Read(background, s.host()) },
	"Buffer.Read of a Rect": func(s *scene) error {
		return s.slice.Read(background, s.host(), compute.Rect{Width: 2, Height: 2})
	},
	"Buffer.Write":         func(s *scene) error { return s.slice.Write(cancellable, s.host()) },
	"Buffer.Fill":          func(s *scene) error { return s.slice.Fill(background, 1) },
	"Buffer.CopyFrom":      func(s *scene) error { return s.slice.CopyFrom(cancellable, s.other) },
	"Buffer.StartRead":     func(s *scene) error { return s.started(s.slice.StartRead(s.host(), compute.On(s.queue))) },
	"Buffer.StartWrite":    func(s *scene) error { return s.started(s.slice.StartWrite(s.host(), compute.After(s.latest.Load()))) },
	"Buffer.StartFill":     func(s *scene) error { return s.started(s.slice.StartFill(1, compute.On(s.queue))) },
	"Buffer.StartCopyFrom": func(s *scene) error { return s.started(s.other.StartCopyFrom(s.slice, compute.On(s.queue))) },
	"Mapping.Slice":        func(s *scene) error { return errors.Join(failureOf(s.mapping.Slice()), failureOf(s.pinned.Slice())) },

	"Image.Size Image.Channels Image.Handle": func(s *scene) error {
		return errors.Join(dropped(s.image.Size()), dropped(s.image.Channels(), s.image.Handle()))
	},
	"DownloadImage":       func(s *scene) error { return failureOf(compute.DownloadImage(cancellable, s.image)) },
	"Image.Read":          func(s *scene) error { return s.image.Read(background, make([]uint8, 16)) },
	"Image.Write":         func(s *scene) error { return s.image.Write(cancellable, make([]uint8, 16), compute.On(s.queue)) },
	"Image.CopyFrom":      func(s *scene) error { return s.image.CopyFrom(background, s.otherImage) },
	"Image.StartRead":     func(s *scene) error { return s.started(s.image.StartRead(make([]uint8, 16), compute.On(s.queue))) },
	"Image.StartWrite":    func(s *scene) error { return s.started(s.image.StartWrite(make([]uint8, 16))) },
	"Image.StartCopyFrom": func(s *scene) error { return s.started(s.otherImage.StartCopyFrom(s.image, compute.On(s.queue))) },

	"kernels.Sum": func(s *scene) error { return failureOf(kernels.Sum(background, s.slice, kernels.On(s.queue))) },
	"kernels.Map": func(s *scene) error { return kernels.Map(cancellable, s.slice, "x + 1", kernels.Args{"x": s.other}) },
	"kernels.InclusiveScan": func(s *scene) error {
		return kernels.InclusiveScan(background, s.other, s.slice, kernels.Add[int32]())
	},
}

// plainValues are the exported calls that touch nothing that can be closed.
const plainValues = `Access.String ArgumentError.Error ArgumentError.Unwrap BuildError.Error BuildError.Format BuildError.Unwrap
	Origin.String Verdict.Hit Timing.Duration NewHalf Half.Float32 Half.String Grid Range.After Range.Local Range.Offset
	Range.On Range.RoundUp Range.With Rect.Place WithStrictMode
	After On ForDevice OutOfOrder IntegerChannels Pooled SharedVirtual Uninitialized
	WithCache WithDevices WithLogger WithPoolLimit WithProfiling WithProperty WithResourceLog`

func everyCall() map[string]func(*scene) error {
	calls := maps.Clone(users)
	maps.Copy(calls, makers)
	return calls
}

// exportedCalls lists the package's functions, and its methods as Type.Method.
func exportedCalls(t *testing.T) (names []string) {
	for _, path := range must(filepath.Glob("*.go"))(t) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		for _, declaration := range must(parser.ParseFile(token.NewFileSet(), path, nil, 0))(t).Decls {
			f, ok := declaration.(*ast.FuncDecl)
			if !ok || !f.Name.IsExported() {
				continue
			}
			name := f.Name.Name
			if f.Recv != nil {
				for node := range ast.Preorder(f.Recv.List[0].Type) {
					if receiver, ok := node.(*ast.Ident); ok {
						name = receiver.Name + "." + name
						break
					}
				}
			}
			if token.IsExported(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// survived fails the test unless a call that met a Close worked or said that the object is closed.
func survived(t *testing.T, name string, err error) {
	if err != nil && !errors.Is(err, compute.ErrClosed) && !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("%s: %v", name, err)
	}
}

// poisonedHeap has glibc overwrite what is freed, or a driver would seldom notice a handle that has been released.
const poisonedHeap = "GLIBC_TUNABLES=glibc.malloc.perturb=165:glibc.malloc.tcache_count=0"

func TestEveryCallAgainstEveryClose(t *testing.T) {
	calls := everyCall()
	names := slices.Sorted(maps.Keys(calls))
	listed := strings.Fields(strings.Join(slices.Concat(names, slices.Collect(maps.Keys(closers)), []string{plainValues}), " "))
	exported := exportedCalls(t)
	for _, name := range exported {
		if !slices.Contains(listed, name) {
			t.Errorf("%s is raced against no Close: add it to makers, users, closers or plainValues", name)
		}
	}
	if !slices.Contains(exported, "Buffer.Close") {
		t.Fatalf("found only %v", exported)
	}
	if testenv.Device(t); !inChildWith(t, poisonedHeap) {
		return
	}
	// With nothing closed every call works, and compiles what it needs.
	t.Run("no Close", func(t *testing.T) {
		s := newScene(t)
		for _, name := range names {
			if err := calls[name](s); err != nil && !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("%s: %v", name, err)
			}
		}
		check(t, s.program.Store(t.Context()))
	})

	// Few calls at a time meet a Close more closely, but each meeting takes a context.
	random := rand.New(rand.NewPCG(1, 1))
	for _, closer := range slices.Sorted(maps.Keys(closers)) {
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		together, copies := len(names), 1
		if closer == "Context.Close" || os.Getenv("CLKIT_TEST_LONG") != "" {
			together, copies = 2, 4
		}
		for some := range slices.Chunk(names, together) {
			t.Run(closer, func(t *testing.T) {
				t.Log(some)
				var opts []compute.Option
				if random.IntN(2) == 0 {
					opts = append(opts, compute.WithProfiling())
				}
				s := newScene(t, opts...)
				if random.IntN(2) == 0 {
					s.c.StageAlways()
				}
				race(t, s, closer, slices.Repeat(some, copies), calls)
			})
		}
	}
}

// race repeats each named call on its own goroutine, from before the Close until after it.
func race(t *testing.T, s *scene, closer string, names []string, calls map[string]func(*scene) error) {
	var ended sync.WaitGroup
	var closed atomic.Bool
	var returns atomic.Int64
	enough := make(chan struct{})
	for _, name := range names {
		ended.Go(func() {
			for last := false; !last; runtime.Gosched() {
				last = closed.Load()
				survived(t, name, calls[name](s))
				if returns.Add(1) == int64(4*len(names)) {
					close(enough)
				}
			}
		})
	}
	<-enough
	if strings.Contains(closer, ".Close") { // a Close is also a call that meets a Close
		ended.Go(func() { survived(t, closer, closers[closer](s)) })
	}
	if err := closers[closer](s); err != nil {
		t.Error(err)
	}
	closed.Store(true)
	ended.Wait()

	for name, closeIt := range closers {
		if strings.Contains(name, ".Close") {
			ended.Go(func() { survived(t, name, closeIt(s)) })
		}
	}
	ended.Wait()
}

// onLog is a log's output that calls a function instead.
type onLog func(line string)

func (f onLog) Write(line []byte) (int, error) {
	f(string(line))
	return len(line), nil
}

// A race seldom hits the moment at which a call has just made its object. The resource log does.
func TestContextClosesUnderANewObject(t *testing.T) {
	if testenv.Device(t); !inChildWith(t, poisonedHeap) {
		return
	}
	for name, call := range makers {
		t.Run(name, func(t *testing.T) {
			var armed atomic.Pointer[compute.Context]
			log := onLog(func(line string) {
				if strings.Contains(line, "resource made") {
					survived(t, "Close", armed.Swap(nil).Close())
				}
			})
			s := newScene(t, compute.WithResourceLog(), compute.WithLogger(slog.New(slog.NewTextHandler(log, nil))))
			armed.Store(s.c)
			s.slice = must(s.whole.Slice(s.other.Len(), s.whole.Len()-1))(t) // the buffer may keep the sub-buffer of the scene's own
			err := call(s)
			if survived(t, name, err); armed.Swap(nil) != nil && !errors.Is(err, errors.ErrUnsupported) {
				t.Error("the call made nothing")
			}
		})
	}
}
