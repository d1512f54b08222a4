"""The matrices of kernels_sparse.go, for NumPy and PyTorch alike."""

from dataclasses import dataclass

from data import Array, Arrays, mix, shifted
from timing import Job


@dataclass
class Product:
    """A square matrix of compressed rows, and its dense factor."""

    offsets: Array
    indices: Array
    values: Array
    b: Array


def product(arrays: Arrays, job: Job) -> Product:
    xp = arrays.xp
    band, width = (int(size) for size in job.shape.split("x"))
    rows = max(job.n // band, band) if band else max(job.n // 16, 1)
    i, offsets = arrays.span(0, rows), arrays.zeros(xp.int64, rows + 1)
    lengths = i * 0 + band if band else (2**24 // (shifted(mix(i), 40) + 1)).clip(1, rows)
    offsets[1:] = lengths.cumsum(0)

    def column(k: Array) -> Array:
        if band:
            return (k // band - band // 2).clip(0, rows - band) + k % band
        row = xp.searchsorted(offsets, k, side="right") - 1
        gap = rows // lengths[row]
        return (k - offsets[row]) * gap + shifted(mix(k), 32) % gap

    entries = int(offsets[-1])
    indices, b = arrays.tabulate(entries, xp.int32, column), arrays.other_floats(rows * width).reshape(rows, width)
    return Product(xp.asarray(offsets, dtype=xp.int32), indices, arrays.other_floats(entries), b)
