"""The products of kernels_matmul.go, for NumPy and PyTorch alike."""

import re
from dataclasses import dataclass
from typing import Any

from data import Array, Arrays, mix
from timing import Job


@dataclass
class Product:
    """Batches of matrices, of which a factor may be a transposed view."""

    a: Array
    b: Array
    c: Array
    turned_a: bool
    turned_b: bool

    def is_right(self, arrays: Arrays, tolerance: float) -> bool:
        """Compares c·x with a·(b·x)."""
        xp, n = arrays.xp, self.c.shape[2]
        a, b, c, steps = (xp.asarray(m, dtype=xp.float64) for m in (self.a, self.b, self.c, arrays.span(0, n)))
        x = (1 + steps / n).reshape(n, 1)
        want = a @ (b @ x)
        return bool(((c @ x - want) ** 2).sum() <= tolerance**2 * (want**2).sum())


def product(arrays: Arrays, job: Job, dtype: Any) -> Product:
    sizes, _, layout = job.shape.partition(",")
    count, m, k, n = [1, *([int(size) for size in re.findall(r"\d+", sizes)] or [job.n] * 3)][-4:]

    def batch(rows: int, cols: int, turned: bool, first: int) -> Array:
        stored = arrays.xp.asarray(arrays.fractions(count * rows * cols, lambda i: mix(i + first) & (2**24 - 1), -0.5), dtype=dtype)
        return stored.reshape(count, cols, rows).mT if turned else stored.reshape(count, rows, cols)

    turned_a, turned_b = layout.startswith("T"), layout.endswith("T")
    return Product(batch(m, k, turned_a, 0), batch(k, n, turned_b, count * m * k), arrays.zeros(dtype, count, m, n), turned_a, turned_b)
