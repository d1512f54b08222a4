package selftest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cmd/clcache/internal/warm"
	"github.com/clkit/clkit/cmd/clcache/internal/worker"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
)

// A request asks for a check on one device or, without a check, for a description of the devices.
type request struct {
	Devices []string
	Check   string
	Cache   string // a directory; only the round trip has one
	Stored  bool   // an earlier process has filled it
}

type reply struct {
	Result
	Devices []Device
}

// Serve is the whole life of a worker process.
func Serve() error {
	// The others could lead to the user's cache, layers or bucket.
	kept := []string{"CLKIT_DEVICE", "CLKIT_LIBRARY"}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "CLKIT_") && !slices.Contains(kept, name) {
			_ = os.Unsetenv(name) // fails only for a name that cannot be set
		}
	}
	return worker.Serve(worker.Handler[request, reply]{Handle: request.answer})
}

func (q request) answer() (r reply) {
	chosen, err := warm.Devices(q.Devices, false)
	switch {
	case err != nil:
	case q.Check != "":
		r.Log, err = q.run(chosen[0])
	default:
		for _, d := range chosen {
			r.Devices = append(r.Devices, describe(d))
		}
	}
	switch {
	case err == nil:
		r.Status = Pass
	case errors.Is(err, errNoFloat64):
		r.Status, r.Message = Skip, err.Error()
	default:
		r.Status, r.Message = Fail, err.Error()
	}
	return r
}

var errNoFloat64 = errors.New("the device has no float64")

// run gives each check a context of its own, which frees its buffers and gathers its compiler logs.
func (q request) run(d *devices.Device) (log string, err error) {
	i := slices.IndexFunc(checks, func(c check) bool { return c.name() == q.Check })
	if i < 0 {
		return "", fmt.Errorf("there is no check %q", q.Check)
	}
	check := checks[i]
	if check.element == "float64" && !d.HasExtension("cl_khr_fp64") {
		return "", errNoFloat64
	}
	var where cache.Option = cache.Off
	if q.Cache != "" {
		where = cache.Dir(q.Cache)
	}
	c, err := compute.NewContext(append([]compute.Option{compute.WithDevices(d), compute.WithCache(where)}, check.options...)...)
	if err != nil {
		return "", err
	}
	t := newTrial(context.Background(), c)
	t.stored = q.Stored
	check.run(t)
	return c.BuildLog(), errors.Join(t.err, c.Close())
}
