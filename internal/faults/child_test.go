//go:build unix

package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/testenv"
)

const childVariable = "CLKIT_TEST_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		testenv.Main(m)
	}
	serve()
}

// A request is one run: open a context, get a program, run it on each device, close.
type request struct {
	Code, File, Name string
	Options          []string
	Load, Profile    bool
	Devices          []int             // of the best device's platform; none means the best
	Setenv           map[string]string // after the driver has started
	FileSizeLimit    bool              // makes every write fail, as a full disk does
}

type reply struct {
	Origins    []string
	Answers    []int32
	KernelTime time.Duration // with Profile
	Error      string
}

// serve answers on its own descriptor, since drivers print on the standard ones.
func serve() {
	replies, requests := json.NewEncoder(os.NewFile(3, "replies")), json.NewDecoder(os.Stdin)
	best, err := devices.Best()
	for r := (reply{}); ; {
		if err != nil {
			r.Error = fmt.Sprintf("%+v", err)
		}
		var next request
		if replies.Encode(r) != nil || requests.Decode(&next) != nil {
			return
		}
		r, err = next.run(context.Background(), best)
	}
}

func (q request) run(ctx context.Context, best *devices.Device) (r reply, err error) {
	for name, value := range q.Setenv {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if q.FileSizeLimit {
		err = errors.Join(err, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{}))
	}
	if err != nil {
		return r, err
	}
	var opts []compute.Option
	for _, i := range q.Devices {
		opts = append(opts, compute.WithDevices(best.Platform().Devices()[i]))
	}
	if q.Profile {
		opts = append(opts, compute.WithProfiling())
	}
	c, err := compute.NewContext(opts...)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	var p *compute.Program
	if q.Load {
		p, err = c.Load(ctx, compute.Ref{Name: q.Name, Options: q.Options})
	} else {
		p, err = c.Build(ctx, compute.Source{Code: q.Code, File: q.File, Name: q.Name, Options: q.Options})
	}
	if err != nil {
		return r, err
	}
	for i, queue := range c.Queues() {
		answer, err := ask(ctx, queue, p)
		if err != nil {
			return r, err
		}
		r.Origins, r.Answers = append(r.Origins, p.Builds()[i].Origin.String()), append(r.Answers, answer)
	}
	if profile, err := c.Profile(); err == nil {
		r.KernelTime = profile.Kernels[0].Total
	}
	return r, nil
}

func ask(ctx context.Context, q *compute.Queue, p *compute.Program) (int32, error) {
	k, err := p.Kernel("answer")
	if err != nil {
		return 0, err
	}
	out, err := compute.NewBuffer[int32](q.Context(), 1)
	if err != nil {
		return 0, err
	}
	if err := q.Enqueue(k, compute.Grid(1), out); err != nil {
		return 0, err
	}
	answer := make([]int32, 1)
	err = out.Read(ctx, answer, compute.On(q))
	return answer[0], err
}
