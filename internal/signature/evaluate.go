package signature

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
)

// paramsPerCarrier keeps a kernel's pointers within half of the 1024 bytes of
// parameters that every full-profile device takes.
const paramsPerCarrier = 64

// compiler builds probes as the program itself was built.
type compiler struct {
	context cl.Context
	device  cl.Device
	flags   string
}

// probeFlags silences warnings, of which a source without its bodies has many.
func probeFlags(flags string) string {
	words := slices.DeleteFunc(strings.Split(flags, " "), func(w string) bool { return strings.HasPrefix(w, "-Werror") || w == "-w" })
	return strings.TrimSpace(strings.Join(words, " ") + " -w")
}

// evaluate compiles a probe and returns its constants. With carriers it first
// tries to read them from the types of kernel parameters, because a launch
// makes PoCL generate code, which costs more than the compile.
func (c compiler) evaluate(p *probe, carriers bool) (_ []int, err error) {
	code := p.code.String() + writerKernel(p.slots)
	if carriers {
		code += carrierKernels(p.slots)
	}
	program, log, err := driver.Compile(c.context, c.device, code, probeFlags(c.flags))
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, log)
	}
	defer func() { err = errors.Join(err, program.Release()) }()
	if carriers {
		if values, err := readCarriers(program, p.slots); err == nil && values[0] == checkValue {
			return values, nil
		}
	}
	values, err := c.launchWriter(program, p.slots)
	if err == nil && values[0] != checkValue {
		return nil, fmt.Errorf("the probe computed %d in place of %d", values[0], checkValue)
	}
	return values, err
}

// carrierKernels declares a parameter for each constant, as a pointer to an
// array that is one longer, since a length cannot be 0.
func carrierKernels(count int) string {
	var b strings.Builder
	for start := 0; start < count; start += paramsPerCarrier {
		var params []string
		for i := start; i < min(start+paramsPerCarrier, count); i++ {
			params = append(params, fmt.Sprintf("__global char (*clkit_p%[1]d)[clkit_%[1]d + 1]", i))
		}
		fmt.Fprintf(&b, "__kernel void clkit_carrier_%d(%s) {}\n", start, strings.Join(params, ", "))
	}
	return b.String()
}

func readCarriers(program cl.Program, count int) ([]int, error) {
	values := make([]int, count)
	for start := 0; start < count; start += paramsPerCarrier {
		if err := readCarrier(program, start, values[start:min(start+paramsPerCarrier, count)]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func readCarrier(program cl.Program, start int, values []int) (err error) {
	k, err := program.NewKernel("clkit_carrier_" + strconv.Itoa(start))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, k.Release()) }()
	for i := range values {
		spelling, err := k.ArgInfo(i, cl.KernelArgTypeName).Text()
		if err != nil {
			return err
		}
		_, digits, _ := strings.Cut(spelling, "[")
		digits, _, _ = strings.Cut(digits, "]")
		length, err := strconv.Atoi(digits)
		if err != nil || length < 1 {
			return fmt.Errorf("the type name %q holds no array length", spelling)
		}
		values[i] = length - 1
	}
	return nil
}

// writerKernel stores the constants in a buffer.
func writerKernel(count int) string {
	var b strings.Builder
	b.WriteString("__kernel void clkit_writer(__global int* clkit_out) {\n")
	for i := range count {
		fmt.Fprintf(&b, "clkit_out[%[1]d] = clkit_%[1]d;\n", i)
	}
	return b.String() + "}\n"
}

func (c compiler) launchWriter(program cl.Program, count int) (_ []int, err error) {
	k, err := program.NewKernel("clkit_writer")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, k.Release()) }()
	written := make([]uint32, count)
	buffer, err := c.context.NewBuffer(cl.MemWriteOnly, len(cl.Bytes(written)))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, buffer.Release()) }()
	queue, err := c.context.NewQueue(c.device, 0)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, queue.Release()) }()
	command := cl.NewCommand(queue)
	defer command.Free()
	command.Blocking = true
	if err := command.SetHandle(k, 0, uintptr(buffer)); err != nil {
		return nil, err
	}
	if err := command.Launch(k, 1, [3]int{}, [3]int{1, 1, 1}, [3]int{1, 1, 1}); err != nil {
		return nil, err
	}
	if err := command.Read(buffer, 0, cl.Bytes(written)); err != nil {
		return nil, err
	}
	values := make([]int, count)
	for i, v := range written {
		values[i] = int(v & math.MaxInt32)
	}
	return values, nil
}
