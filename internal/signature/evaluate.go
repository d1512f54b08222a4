package signature

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
)

// checkValue is asked first, and shows that answers are read properly.
const checkValue = 70001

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

// evaluate returns the answers to a probe's questions. It tries to read them
// from the types of kernel parameters, because a launch makes PoCL generate
// code, which costs more than the compile.
func (c compiler) evaluate(p probe) ([]int, error) {
	values, err := c.run(p, arrayKernels, readArrayKernels)
	if errors.Is(err, errUnreadable) {
		return c.run(p, writerKernel, c.launchWriter)
	}
	return values, err
}

var errUnreadable = errors.New("the probe's answers cannot be read")

// run builds a probe with one kind of kernels, and reads their answers.
func (c compiler) run(p probe, kernels func([]string) string, read func(cl.Program, int) ([]int, error)) (_ []int, err error) {
	questions := append([]string{strconv.Itoa(checkValue)}, p.questions...)
	if p.typesOnly {
		c.flags += driver.Of(c.device).TypesOnlyFlags(p.source)
	}
	program, log, err := driver.Compile(c.context, c.device, p.code(kernels(questions)), probeFlags(c.flags))
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, log)
	}
	defer func() { err = errors.Join(err, program.Release()) }()
	values, err := read(program, len(questions))
	if err != nil || values[0] != checkValue {
		return nil, errors.Join(errUnreadable, err)
	}
	return values[1:], nil
}

func readArrayKernels(program cl.Program, count int) ([]int, error) {
	values := make([]int, count)
	for start := 0; start < count; start += paramsPerKernel {
		if err := readArrayKernel(program, start, values[start:min(start+paramsPerKernel, count)]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func readArrayKernel(program cl.Program, start int, values []int) (err error) {
	k, err := program.NewKernel(arrayKernelName(start))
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

func (c compiler) launchWriter(program cl.Program, count int) (_ []int, err error) {
	k, err := program.NewKernel(writerName)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, k.Release()) }()
	values := make([]int, count)
	buffer, err := c.context.NewBuffer(cl.MemWriteOnly, len(cl.Bytes(values)))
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
	if err := command.Read(buffer, 0, cl.Bytes(values)); err != nil {
		return nil, err
	}
	return values, nil
}
