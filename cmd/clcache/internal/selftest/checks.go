package selftest

import (
	"slices"
	"strings"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// A check tests one function of package kernels with one element type, or a part of the runtime.
type check struct {
	subject, element string
	run              func(*trial)
	options          []compute.Option
}

func (c check) name() string { return strings.TrimSpace(c.subject + " " + c.element) }

// Checks names every check, the most basic first.
func Checks() []string { return generate(len(checks), func(i int) string { return checks[i].name() }) }

func algorithm(function, element string, test func(t *trial, n int)) check {
	return check{subject: function, element: element, run: eachLength(test)}
}

// Each element type is another program to compile, so a family of algorithms
// shares out the types: each size of integer, and both floats.
var checks = []check{
	{subject: "transfer", run: eachLength(transfer)},
	{subject: roundTripName, run: eachLength(cachedKernel)},
	{subject: "profiling", run: profiling, options: []compute.Option{compute.WithProfiling()}},

	algorithm("Map", "uint8", mapping[uint8]),
	algorithm("Map", "int64", mapping[int64]),
	algorithm("Map", "float32", mapping[float32]),
	algorithm("Map", "float64", mapping[float64]),
	algorithm("MapFunc", "int32", mapFunc),
	algorithm("MapFunc2", "int32", mapFunc2),
	algorithm("MapFunc3", "int32", mapFunc3),
	algorithm("FilterFunc", "int32", filterFunc),
	algorithm("OpFunc", "int32", opFunc),
	{subject: "array", run: formulas},
	{subject: "Go kernel", run: eachLength(goKernel)},
	algorithm("Gather", "int16", gather[int16, uint32]),
	algorithm("Gather", "float32", gather[float32, int64]),
	algorithm("Scatter", "uint8", scatter[uint8, int32]),
	algorithm("Scatter", "int64", scatter[int64, uint64]),
	algorithm("Filter", "int8", filter[int8]),
	algorithm("Filter", "float32", filter[float32]),
	algorithm("Filter", "float64", filter[float64]),
	algorithm("Partition", "float32", partition[float32]),
	algorithm("Unique", "uint16", unique[uint16]),
	algorithm("Unique", "int64", unique[int64]),

	algorithm("Sum", "uint8", reduction(kernels.Sum[uint8], sum)),
	algorithm("Sum", "int64", reduction(kernels.Sum[int64], sum)),
	algorithm("Sum", "float32", reduction(kernels.Sum[float32], sum)),
	algorithm("Sum", "float64", reduction(kernels.Sum[float64], sum)),
	algorithm("SumAs", "half", sumOfHalves),
	algorithm("Dot", "int32", dot[int32]),
	algorithm("Dot", "float32", dot[float32]),
	algorithm("Min", "int16", extreme(kernels.Min[int16], slices.Min)),
	algorithm("Min", "float32", extreme(kernels.Min[float32], slices.Min)),
	algorithm("Max", "uint64", extreme(kernels.Max[uint64], slices.Max)),
	algorithm("Max", "float64", extreme(kernels.Max[float64], slices.Max)),
	algorithm("MinIndex", "int32", extreme(kernels.MinIndex[int32], indexOf[int32](slices.Min))),
	algorithm("MaxIndex", "float32", extreme(kernels.MaxIndex[float32], indexOf[float32](slices.Max))),
	algorithm("Reduce", "uint32", orderedReduce),
	algorithm("MapReduce", "float32", countAbove[float32]),
	algorithm("Histogram", "int16", histogram[int16, uint32]),
	algorithm("Histogram", "float32", histogram[float32, int64]),
	algorithm("Histogram", "float64", histogram[float64, int32]),

	algorithm("InclusiveScan", "uint8", scan(kernels.InclusiveScan[uint8], addition[uint8](), inclusive)),
	algorithm("InclusiveScan", "uint32", scan(kernels.InclusiveScan[uint32], composition(), inclusive)),
	algorithm("InclusiveScan", "float32", scan(kernels.InclusiveScan[float32], addition[float32](), inclusive)),
	algorithm("ExclusiveScan", "int64", scan(kernels.ExclusiveScan[int64], addition[int64](), exclusive)),
	algorithm("ExclusiveScan", "float64", scan(kernels.ExclusiveScan[float64], addition[float64](), exclusive)),

	algorithm("ReduceRows", "float32", reduceRows[float32]),
	algorithm("InclusiveScanRows", "float32", scanRows(kernels.InclusiveScanRows[float32], addition[float32](), inclusive)),
	algorithm("ExclusiveScanRows", "uint32", scanRows(kernels.ExclusiveScanRows[uint32], composition(), exclusive)),
	algorithm("ReduceSegments", "float32", reduceSegments(addition[float32]())),
	algorithm("InclusiveScanSegments", "uint32", scanSegments(kernels.InclusiveScanSegments[uint32, int32], composition(), inclusive)),
	algorithm("ExclusiveScanSegments", "int64", scanSegments(kernels.ExclusiveScanSegments[int64, int32], addition[int64](), exclusive)),
	algorithm("ReduceByKey", "float32", reduceByKey[float32]),
	algorithm("RunLengths", "int32", runLengths),
	algorithm("ScatterAdd", "int8", scatterAdd[int8]),
	algorithm("ScatterAdd", "float32", scatterAdd[float32]),

	algorithm("Sort", "int8", sortKeys[int8]),
	algorithm("Sort", "uint32", sortKeys[uint32]),
	algorithm("Sort", "int64", sortKeys[int64]),
	algorithm("Sort", "float32", sortKeys[float32]),
	algorithm("Sort", "float64", sortKeys[float64]),
	algorithm("SortPairs", "int16", sortPairs[int16, uint64]),
	algorithm("SortPairs", "uint32", sortPairs[uint32, uint32]),
	algorithm("Argsort", "uint64", argsort[uint64, int64]),
	algorithm("Argsort", "float32", argsort[float32, int32]),
	algorithm("SortRows", "float32", sortRows[float32]),
	algorithm("ArgsortRows", "float32", argsortRows[float32]),
	algorithm("SortSegments", "uint32", sortKeySegments[uint32]),
	algorithm("SortPairsSegments", "uint32", sortPairSegments[uint32, uint32]),

	algorithm("TopK", "float32", topK[float32]),
	algorithm("TopKRows", "int16", topKRows[int16]),
	algorithm("Quantiles", "float32", quantiles[float32]),
	algorithm("LowerBound", "float32", bound(kernels.LowerBound[float32, int32], 0)),
	algorithm("UpperBound", "int64", bound(kernels.UpperBound[int64, int32], 1)),

	algorithm("Random", "uint8", randomBits[uint8]),
	algorithm("Random", "int64", randomBits[int64]),
	algorithm("Uniform", "float32", uniform[float32]),
	algorithm("Uniform", "float64", uniform[float64]),
	algorithm("Normal", "float32", normal[float32]),
	algorithm("Normal", "float64", normal[float64]),

	{subject: "FFT", element: "complex64", run: complexFFT},
	{subject: "IFFT", element: "complex64", run: complexIFFT},
	{subject: "RFFT", element: "float32", run: realFFT},
	{subject: "IRFFT", element: "float32", run: realIFFT},

	{subject: "Transpose", element: "uint8", run: transpose[uint8]},
	{subject: "Transpose", element: "float32", run: transpose[float32]},
	{subject: "MatMul", element: "int16", run: matMul[int16]},
	{subject: "MatMul", element: "float32", run: matMul[float32]},
	{subject: "MatMul", element: "float64", run: matMul[float64]},
	{subject: "MatMulAdd", element: "int64", run: matMulAdd[int64]},
	{subject: "MatMulAdd", element: "float32", run: matMulAdd[float32]},
	{subject: "MatMulAs", element: "half", run: matMulHalves},
	{subject: "MatVec", element: "float32", run: matVec[float32]},
	{subject: "MatMulBatch", element: "float32", run: matMulBatch},
	{subject: "MatMulAddBatch", element: "float32", run: matMulAddBatch},

	algorithm("SparseMatVec", "float32", sparseMatVec),
	algorithm("SparseMatMul", "int32", sparseMatMul),
	{subject: "Convolve", element: "int32", run: slideSignal(kernels.Convolve[int32], true)},
	{subject: "Correlate", element: "int32", run: slideSignal(kernels.Correlate[int32], false)},
	{subject: "Convolve2D", element: "float32", run: slidePicture(kernels.Convolve2D[float32], true)},
	{subject: "Correlate2D", element: "float32", run: slidePicture(kernels.Correlate2D[float32], false)},
}
