"""Judges clkit's transforms beside scipy.fft's, for `bench fft`.

Its arguments are a folder and shapes. For each it reads NAME.input, NAME.forward and NAME.inverse, where the last is
the inverse of the second. It prints the relative errors, ours and then SciPy's, against SciPy in extended precision.
"""

import json
import sys
from pathlib import Path

import numpy
import scipy.fft
from numpy.typing import NDArray

TYPES = {"c64": numpy.complex64, "c128": numpy.complex128, "f32": numpy.float32, "f64": numpy.float64}


def error(got: NDArray, want: NDArray) -> float:
    return float(numpy.sqrt((abs(got - want) ** 2).sum() / (abs(want) ** 2).sum()))


def errors(folder: Path, name: str) -> list[list[float]]:
    element, rest = name.split("-")
    batch, lengths = rest.split("of")
    shape = [int(length) for length in lengths.split("x")]
    real, own, axes = element[0] == "f", TYPES[element], range(1, 1 + len(shape))

    def read(suffix: str, dtype: type) -> NDArray:
        return numpy.fromfile(folder / f"{name}.{suffix}", dtype).reshape(int(batch), *shape[:-1], -1)

    x, y, z = read("input", own), read("forward", numpy.result_type(own, numpy.complex64)), read("inverse", own)
    steps = [(scipy.fft.rfftn if real else scipy.fft.fftn, x, y), (scipy.fft.irfftn if real else scipy.fft.ifftn, y, z)]
    pairs = []
    for function, given, ours in steps:
        wide = numpy.float64 if element in ("c64", "f32") else numpy.longdouble
        want = function(given.astype(numpy.result_type(given, wide)), shape, axes)
        pairs.append([error(ours, want), error(function(given, shape, axes), want)])
    return pairs


if numpy.finfo(numpy.longdouble).nmant < 63:
    sys.exit("this machine has no extended precision")
print(json.dumps([errors(Path(sys.argv[1]), name) for name in sys.argv[2:]]))
