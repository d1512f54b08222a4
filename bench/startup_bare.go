package main

import (
	"errors"
	"os"
	"time"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
)

// bareRGBAFloat is CL_RGBA and CL_FLOAT.
var bareRGBAFloat = cl.ImageFormat{Order: 0x10B5, Type: 0x10DE}

// runBare does the job with nothing but driver calls. After a failure the process ends, so nothing is released.
func (j startupJob) runBare(pictures startupPictures) (result startupResult, err error) {
	best, err := devices.Best()
	if err != nil {
		return result, err
	}
	device := cl.Device(best.Handle())
	c, err := cl.Platform(best.Platform().Handle()).NewContext([]cl.Device{device}, nil)
	if err != nil {
		return result, err
	}
	queue, err := c.NewQueue(device, 0)
	if err != nil {
		return result, err
	}

	start := time.Now()
	program, err := j.buildBare(c, device)
	if err != nil {
		return result, err
	}
	result.Build = time.Since(start)
	size := [3]int{startupSide, startupSide, 1}
	kernel, kernelErr := program.NewKernel(startupKernel)
	in, inErr := c.NewImage(cl.MemReadWrite, cl.MemImage2D, bareRGBAFloat, size)
	out, outErr := c.NewImage(cl.MemReadWrite, cl.MemImage2D, bareRGBAFloat, size)
	if err := errors.Join(kernelErr, inErr, outErr); err != nil {
		return result, err
	}
	command := cl.NewCommand(queue)
	defer command.Free()
	command.Blocking = true
	side := cl.Bytes([]int32{startupSide})
	if err := errors.Join(
		command.WriteImage(in, [3]int{}, size, pictures.pixels),
		command.SetHandle(kernel, 0, uintptr(in)),
		command.SetHandle(kernel, 1, uintptr(out)),
		command.SetValue(kernel, 2, side),
		command.SetValue(kernel, 3, side),
		command.SetValue(kernel, 4, cl.Bytes([]float32{startupBlack})),
		command.SetValue(kernel, 5, cl.Bytes([]float32{startupScale})),
		command.Launch(kernel, 2, [3]int{}, size, [3]int{}),
		command.ReadImage(out, [3]int{}, size, pictures.got),
		pictures.check(),
	); err != nil {
		return result, err
	}
	result.First = time.Since(start)
	return result, errors.Join(in.Release(), out.Release(), kernel.Release(), program.Release(), queue.Release(), c.Release())
}

func (j startupJob) buildBare(c cl.Context, device cl.Device) (cl.Program, error) {
	content, err := os.ReadFile(j.File)
	if err != nil {
		return 0, err
	}
	if j.Mode == startupBareBinary {
		return c.LoadProgram(device, content, "-w")
	}
	program, err := c.ProgramFromSource(string(content))
	if err != nil {
		return 0, err
	}
	_, err = program.Build(device, "-w -I "+j.Include)
	return program, err
}
