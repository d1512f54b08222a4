package main

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed peers
var kernelPeerFiles embed.FS

// errPeerMissing reports a peer that is not installed. The run goes on without it.
var errPeerMissing = errors.New("not available")

// A kernelPeer is a program that times jobs.
type kernelPeer struct {
	name      string
	on        deviceKind
	command   func(ctx context.Context, b *kernelBench) ([]string, error) // its error means that the peer is missing
	usualOnly bool                                                        // it makes its own data, so it runs only a case's usual variant
	floor     floor
}

// A floor is a target that holds in every case beside a peer, for all jobs of at least a size.
type floor struct {
	on          deviceKind
	from        int
	worst, mean float64 // of the ratios; the mean is geometric
}

var (
	ourselves = goPeer("clkit", gpu|cpu)
	// alignedPeer stands for our own time on aligned buffers.
	alignedPeer = &kernelPeer{name: "aligned", on: gpu | cpu, floor: floor{on: gpu | cpu, worst: 0.9}}
	cub         = &kernelPeer{name: "CUB", on: gpu, floor: floor{on: gpu, worst: 0.8, mean: 1},
		command: cppProgram([]string{"-std=c++17", "-arch=native"}, "data.cuh", "cub.cu")}
	torch = &kernelPeer{name: "PyTorch", on: gpu, command: pythonScript("torch", "arrays_torch.py")}
	numpy = &kernelPeer{name: "NumPy", on: cpu, command: numpyScript("arrays_numpy.py"), floor: floor{on: cpu, from: 1 << 20, worst: 1}}
)

// goPeer is this program. goTrials has what it does.
func goPeer(name string, on deviceKind) *kernelPeer {
	return &kernelPeer{name: name, on: on, usualOnly: true,
		command: func(context.Context, *kernelBench) ([]string, error) { return benchItself("kernels-worker", name) }}
}

// pythonPeer runs a script in peers/ that uses timing.py, if the module can be imported.
func pythonPeer(name string, on deviceKind, module, script string) *kernelPeer {
	return &kernelPeer{name: name, on: on, usualOnly: true, command: pythonScript(module, script)}
}

func pythonScript(module, script string) func(context.Context, *kernelBench) ([]string, error) {
	return func(ctx context.Context, b *kernelBench) ([]string, error) {
		const find = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"
		if exec.CommandContext(ctx, b.peers.interpreter, "-c", find, module).Run() != nil {
			return nil, fmt.Errorf("%s has no module %s; see -python", b.peers.interpreter, module)
		}
		return []string{b.peers.interpreter, filepath.Join(b.dir, "peers", script)}, nil
	}
}

// numpyScript refuses NumPy 1, whose sorts are several times slower. The script may need other modules too.
func numpyScript(script string, modules ...string) func(context.Context, *kernelBench) ([]string, error) {
	return func(ctx context.Context, b *kernelBench) ([]string, error) {
		interpreter, imports := cmp.Or(b.numpy, b.peers.interpreter), strings.Join(append([]string{"numpy"}, modules...), ", ")
		if exec.CommandContext(ctx, interpreter, "-c", "import "+imports+"; assert int(numpy.__version__.split('.')[0]) >= 2").Run() != nil {
			return nil, fmt.Errorf("%s lacks %s, or NumPy is older than 2; see -numpy", interpreter, imports)
		}
		return []string{interpreter, filepath.Join(b.dir, "peers", script)}, nil
	}
}

func boostPeer(file string) *kernelPeer {
	return &kernelPeer{name: "Boost.Compute", on: cpu, usualOnly: true, command: cppProgram([]string{"-w", "-lOpenCL"}, "boost.hpp", file)}
}

// cppProgram compiles files in peers/, joined after timing.hpp.
func cppProgram(flags []string, files ...string) func(context.Context, *kernelBench) ([]string, error) {
	native := nativePeer{file: files[len(files)-1], flags: flags}
	for _, file := range append([]string{"timing.hpp"}, files...) {
		source, err := kernelPeerFiles.ReadFile("peers/" + file)
		if err != nil {
			panic(err)
		}
		native.source += string(source)
	}
	nativePeers = append(nativePeers, native)
	return func(ctx context.Context, b *kernelBench) ([]string, error) { return b.peers.native(ctx, native, b.dir) }
}
