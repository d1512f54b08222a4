// Package bind is what the files that clcache gen writes for Go kernels call. Other code has no use for it.
package bind

import (
	"context"
	"fmt"
	"sync"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/work"
)

// A Manifest has what the host knows of translated code. Go's lines are here and not
// in the code, so that moving a line leaves the program in the cache.
type Manifest struct {
	// Checks are numbered from 1 in the code.
	Checks []Check
	Needs  []Need
	Decls  []Decl
}

// A Check is a place that may panic. Format takes the two values of the panic as
// int64, and then the same as uint64, by explicit indexes.
type Check struct {
	File   string
	Line   int
	Format string
}

// A Need is an extension of OpenCL, and the first place that uses it.
type Need struct {
	File      string
	Line      int
	What      string
	Extension string
}

func (m Manifest) supported(d *devices.Device) error {
	for _, need := range m.Needs {
		if !d.HasExtension(need.Extension) {
			return fmt.Errorf("%s:%d: %w", need.File, need.Line, errs.Unsupported(d, need.What+" ("+need.Extension+")"))
		}
	}
	return nil
}

// explain takes the number of a check and its two values, and the work-item's IDs if there is one.
func (m Manifest) explain(record [3]int64, item []int) error {
	if record[0] < 1 || record[0] > int64(len(m.Checks)) {
		return errs.Invalid("the kernel panicked at a place that its bindings lack; build the program from their source")
	}
	c, a, b := m.Checks[record[0]-1], record[1], record[2]
	// The last verb keeps fmt from listing the values that a format leaves out.
	return &work.PanicError{File: c.File, Line: c.Line, Item: item, Message: fmt.Sprintf(c.Format+"%[5]s", a, b, uint64(a), uint64(b), "")}
}

// Build is [compute.Context.Build] for devices that have what the code needs.
func (m Manifest) Build(ctx context.Context, c *compute.Context, src compute.Source) (*compute.Program, error) {
	if c != nil && len(m.Needs) > 0 {
		for _, d := range c.Devices() {
			if err := m.supported(d); err != nil {
				return nil, err
			}
		}
	}
	built, err := c.Build(ctx, src)
	if err == nil {
		m.warnIfEdited(bridge.LoggerOf(c), generatedFile())
	}
	return built, err
}

// Bind takes over a program that was built from the code.
func (m Manifest) Bind(built *compute.Program) *Program {
	return &Program{manifest: m, built: built, kernels: map[string]*compute.Kernel{}}
}

// A Program launches translated kernels. It is safe for concurrent use.
type Program struct {
	manifest Manifest
	built    *compute.Program
	records  records

	mu      sync.Mutex
	kernels map[string]*compute.Kernel // made on first use
}

// Built returns what Bind was given.
func (p *Program) Built() *compute.Program { return p.built }

// Close closes the program. Launches under way go on.
func (p *Program) Close() error {
	if err := p.records.close(); err != nil {
		return err
	}
	return p.built.Close()
}

func (p *Program) kernel(name string) (*compute.Kernel, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if kernel := p.kernels[name]; kernel != nil {
		return kernel, nil
	}
	kernel, err := p.built.Kernel(name)
	if err == nil {
		p.kernels[name] = kernel
	}
	return kernel, err
}
