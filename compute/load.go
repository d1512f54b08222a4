package compute

import (
	"errors"
	"fmt"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/signature"
)

// load hands the driver an entry's best binary.
func (c *core) load(d *device, r *recipe, entry *cache.Entry, origin Origin) (*build, error) {
	signatures, err := decodeSignatures(entry)
	if err != nil {
		return nil, err
	}
	log, err := entry.Part(cache.PartLog)
	if err != nil {
		return nil, err
	}
	var handle cl.Program
	if entry.Has(cache.PartMachineCode) {
		if handle, err = c.loadPart(d, r, entry, cache.PartMachineCode); err != nil {
			entry = withoutMachineCode(entry, err)
			_ = c.cache.Replace(entry) // the cache warns
		}
	}
	if handle == 0 {
		if handle, err = c.loadPart(d, r, entry, cache.PartBinary); err != nil {
			return nil, err
		}
	}
	if len(entry.Kernels) == 0 { // see driver.WithKernelNames
		if names, _ := handle.KernelNames(); len(names) > 0 {
			return nil, errors.Join(errors.New("the entry lacks the names of its kernels"), handle.Release())
		}
	}
	b := &build{device: d, recipe: r, handle: handle, signatures: signatures, log: string(log), entry: entry, exported: true}
	c.register(b)
	// A bundle's promise is that nothing compiles, so only missing machine code is made up for.
	b.stored = origin != FromBundle || b.awaitsAssembly()
	return b, nil
}

func (c *core) loadPart(d *device, r *recipe, entry *cache.Entry, part cache.Part) (cl.Program, error) {
	binary, err := entry.Part(part)
	if err != nil || len(binary) == 0 {
		return 0, errors.Join(fmt.Errorf("no usable %s", part), err)
	}
	return c.handle.LoadProgram(d.id, binary, r.flags())
}

func decodeSignatures(entry *cache.Entry) (*signature.Set, error) {
	encoded, err := entry.Part(cache.PartSignatures)
	if err != nil {
		return nil, err
	}
	return signature.Decode(encoded)
}
