"""Prints SciPy's results for TestConvolveAsSciPy.

    python convolutions.py 160 > convolutions.txt

A line has the function, the mode, the edge rule, the fill, the shapes of the source, the weights
and the result, and then the result's elements. The inputs are the formula in `matrix`.
"""

import sys

import numpy as np
from scipy import ndimage, signal

FUNCTIONS = ["convolve", "correlate", "convolve2d", "correlate2d"]
MODES = ["full", "same", "valid"]
# SciPy's names for the edge rules, with NumPy's.
EDGES = {"constant": "constant", "nearest": "edge", "reflect": "symmetric", "mirror": "reflect", "wrap": "wrap"}


def matrix(shape: tuple[int, ...], seed: int) -> np.ndarray:
    i = np.arange(np.prod(shape)) + seed
    return (i * i % 31 % 9 - 4).reshape(shape)


def result(function: str, mode: str, edge: str, fill: int, src: np.ndarray, weights: np.ndarray) -> np.ndarray:
    slide = getattr(signal, function)
    if mode == "valid" or edge == "constant" and fill == 0:
        return slide(src, weights, mode)
    # scipy.signal lacks most rules, so it gets a source that has been continued by the same amount on each side.
    margins = [(k, k) for k in weights.shape]
    longer = np.pad(src, margins, EDGES[edge], **({"constant_values": fill} if edge == "constant" else {}))
    out = slide(longer, weights, mode)[tuple(slice(k, -k) for k in weights.shape)]
    if mode == "same" and all(k % 2 for k in weights.shape):
        other = getattr(ndimage, function.removesuffix("2d") + "1d" * (src.ndim == 1))
        assert np.array_equal(out, other(src, weights, mode=edge, cval=fill)), (function, edge, src.shape, weights.shape)
    return out


def main(count: int) -> None:
    random = np.random.default_rng(1)
    for case in range(count):
        function, mode = FUNCTIONS[case % 4], MODES[case % 3]
        edge = list(EDGES)[case % 5] if case % 7 < 5 else "constant"
        fill = 3 if edge == "constant" and case % 7 < 5 else 0
        axes, longest = (2, 6) if function.endswith("2d") else (1, 14)
        sides = random.integers(1, longest + 1, (2, axes))
        if mode == "valid":  # one must cover the other
            sides = np.sort(sides, axis=0)[:: random.choice([-1, 1])]
        src, weights = matrix(tuple(sides[0]), 1), matrix(tuple(sides[1]), 5)
        out = result(function, mode, edge, fill, src, weights)
        shapes = [side for m in (src, weights, out) for side in np.atleast_2d(m).shape]
        print(function, mode, edge, fill, *shapes, *out.ravel())


main(int(sys.argv[1]))
