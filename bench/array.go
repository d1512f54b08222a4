package main

import (
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/clkit/clkit/array"
)

func init() {
	suites["array"] = suite{"the array package beside PyTorch, CuPy, NumPy and numexpr", func(ctx context.Context, args []string) error {
		return runCases(ctx, "array", arrayCases, args)
	}}
}

// arrayCases are those of peers/formulas.py. Every side allocates its results, as a user's formula does.
var arrayCases = func() []kernelCase {
	onTorch := func(name, script string, f floor) *kernelPeer {
		return &kernelPeer{name: name, on: gpu, command: pythonScript("torch", script), floor: f}
	}
	compiled, eager := onTorch("torch.compile", "formulas_compiled.py", floor{on: gpu, worst: 0.95}), onTorch("PyTorch", "formulas_torch.py", floor{})
	onSteps := onTorch("PyTorch step", "formulas_torch.py", floor{on: gpu, worst: 1})
	onCalls := onTorch("PyTorch calls", "formulas_torch.py", floor{on: gpu, worst: 2})
	cupy := &kernelPeer{name: "CuPy step", on: gpu, command: pythonScript("cupy", "formulas_cupy.py"), floor: floor{on: gpu, worst: 1}}
	numpy := &kernelPeer{name: "NumPy", on: cpu, command: numpyScript("formulas_numpy.py"), floor: floor{on: cpu, worst: 2}}
	numpySteps := &kernelPeer{name: "NumPy step", on: cpu, command: numpy.command}
	numexpr := &kernelPeer{name: "numexpr", on: cpu, command: numpyScript("formulas_numexpr.py", "numexpr"), floor: floor{on: cpu, worst: 1}}

	sizes := func(onGPU, onCPU []int) sizing {
		return sizing{gpu: {onGPU, onGPU[len(onGPU)-1:]}, cpu: {onCPU, onCPU[len(onCPU)-1:]}}
	}
	large, shapes := sizes([]int{1 << 28}, []int{1 << 24}), variants("Nx4096/uniform", "Nx16/uniform", "16xN/uniform", "Nx4096,T/uniform")
	var cases []kernelCase
	for _, f := range formulas {
		cases = append(cases, kernelCase{f.name, bytesEach(8), f.trial, large, shapes, versus(compiled, eager, numpy, numexpr), nil})
	}
	elements := kernelUnit{"Gelements/s", func(job kernelJob) float64 { return float64(job.n) }}
	return append(cases,
		kernelCase{"kmeans", elements, kmeansTrial, sizes([]int{1 << 18, 1 << 26}, []int{1 << 18, 1 << 23}), variants("Nx32/uniform"), versus(onSteps, cupy, numpySteps), nil},
		kernelCase{"heat", elements, heatTrial, sizes([]int{1 << 16, 1 << 26}, []int{1 << 16, 1 << 22}), uniformData, versus(onSteps, cupy, numpySteps), nil},
		kernelCase{"chain", elements, chainTrial, sizes([]int{1 << 10}, []int{1 << 10}), uniformData, versus(onCalls, numpySteps), nil})
}()

type floats = *array.Array[float32]

// A hostMatrix gives the elements of a job's input.
type hostMatrix struct {
	rows, cols int
	at         func(row, col int) float64
}

// matrixFor makes a job's input, which has the shape NxC or RxN. With ,T after that it is a transposed view.
func matrixFor(r *rig) (floats, hostMatrix) {
	shape, transposed := strings.CutSuffix(r.shape, ",T")
	side, _ := strconv.Atoi(strings.Trim(shape, "Nx"))
	rows, cols, element := r.n/side, side, r.floats(0)
	if strings.HasSuffix(shape, "N") {
		rows, cols = cols, rows
	}
	data := tabulate(r, rows*cols, element)
	if transposed {
		return array.Wrap(data, cols, rows).T(), hostMatrix{rows, cols, func(row, col int) float64 { return float64(element(col*rows + row)) }}
	}
	return array.Wrap(data, rows, cols), hostMatrix{rows, cols, func(row, col int) float64 { return float64(element(row*cols + col)) }}
}

// arrayTrial times the making and evaluation of an array. For each row of that, right returns its elements.
func arrayTrial(r *rig, compute func() floats, right func(row int) func(col int) float64) kernelTrial {
	var result floats
	return kernelTrial{allocates: true, call: func() error {
		if err := result.Close(); err != nil {
			return err
		}
		result = compute()
		return array.Eval(r.ctx, result)
	}, check: func() {
		buffer, err := result.Buffer(r.ctx)
		if r.buffers = append(r.buffers, result); r.failed(err) {
			return
		}
		got, cols := near(r, download(r, buffer, result.Len())), result.Shape()[len(result.Shape())-1]
		wrong := make([]int, cores)
		inParts(len(got), func(part, lo, hi int) {
			for row := (lo + cols - 1) / cols; row*cols < hi; row++ {
				want := right(row)
				for col, x := range got[row*cols:][:cols] {
					wrong[part] += oneIf(!(math.Abs(float64(x)/want(col)-1) <= 1e-4))
				}
			}
		})
		for _, count := range wrong {
			r.expect(count == 0, "%d elements are wrong", count)
		}
	}}
}
