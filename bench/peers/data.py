"""The inputs of kernels_data.go and the summaries of kernels_check.go, for NumPy and PyTorch alike.

All arithmetic is on int64, which wraps, since PyTorch has little for unsigned types.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from timing import Job, Summary

Array = Any  # of either library
Formula = Callable[[Array], Array]  # from indices to elements


def shifted(x: Array, bits: int) -> Array:
    return (x >> bits) & ((1 << 64 - bits) - 1)


def mix(i: Array) -> Array:
    x = (i + 1) * (0x9E3779B97F4A7C15 - 2**64)
    x = (x ^ shifted(x, 30)) * (0xBF58476D1CE4E5B9 - 2**64)
    x = (x ^ shifted(x, 27)) * (0x94D049BB133111EB - 2**64)
    return x ^ shifted(x, 31)


def key(data: str, n: int) -> Formula:
    return {
        "uniform": lambda i: shifted(mix(i), 32),
        "sorted": lambda i: (i * ((2**63 - 1) // n)) >> 31,
        "constant": lambda i: i * 0 + 0xA0000000,
        "skewed": lambda i: shifted(h := mix(i), 32) >> (h & 31),
    }[data]


def matrix_shape(job: Job) -> tuple[int, int]:
    if job.shape == "square":
        return job.n, job.n
    side = min(int(job.shape.strip("Nx")), job.n)
    return (side, job.n // side) if job.shape.endswith("N") else (job.n // side, side)


@dataclass
class Arrays:
    xp: ModuleType
    device: str
    piece: int  # how many elements are computed at once

    def span(self, lo: int, hi: int) -> Array:
        return self.xp.arange(lo, hi, dtype=self.xp.int64, device=self.device)

    def zeros(self, dtype: Any, *shape: int) -> Array:
        return self.xp.zeros(shape, dtype=dtype, device=self.device)

    def tabulate(self, n: int, dtype: Any, element: Formula) -> Array:
        out = self.zeros(dtype, n)
        for lo in range(0, n, self.piece):
            out[lo : lo + self.piece] = element(self.span(lo, min(n, lo + self.piece)))
        return out

    def fractions(self, n: int, numerator: Formula, least: float) -> Array:
        out = self.tabulate(n, self.xp.float32, numerator)
        out *= 2.0**-24
        out += least
        return out

    def floats(self, job: Job, least: float = 0) -> Array:
        return self.fractions(job.n, lambda i: key(job.data, job.n)(i) >> 8, least)

    def other_floats(self, n: int, least: float = 0) -> Array:
        return self.fractions(n, lambda i: mix(i) & (2**24 - 1), least)

    def signs(self, n: int) -> Array:
        return self.tabulate(n, self.xp.float32, lambda i: (mix(i) >> 8 & 1) * 2 - 1)

    def indices(self, job: Job, limit: int, dtype: Any) -> Array:
        return self.tabulate(job.n, dtype, lambda i: (key(job.data, job.n)(i) * limit) >> 32)

    def permutation(self, n: int) -> Array:
        return self.tabulate(n, self.xp.int64, lambda i: i * 2654435761 % n)

    def matrix(self, job: Job, least: float = 0) -> Array:
        rows, cols = matrix_shape(job)
        return self.floats(Job(max(job.n, rows * cols), job.data, job.shape), least)[: rows * cols].reshape(rows, cols)

    def offsets(self, job: Job) -> Array:
        mean = {"ones": 1, "short": 16, "medium": 512, "long": 65536, "whole": job.n, "lopsided": 16}[job.shape]
        count = max(1, job.n // mean // (2 if job.shape == "lopsided" else 1))
        out = self.tabulate(count + 1, self.xp.int64, lambda s: s * mean + (mix(s) & (mean - 1)))
        out[0], out[count] = 0, job.n
        return out

    def flat(self, x: Array) -> Array:
        return self.xp.asarray(x, device=self.device).reshape(-1)

    def digest(self, x: Array) -> int:
        total = 0
        for lo in range(0, len(x), self.piece):
            part = x[lo : lo + self.piece]
            words = self.xp.asarray(part * 2.0**24 if part.dtype == self.xp.float32 else part, dtype=self.xp.int64)
            total += int((words * (mix(self.span(lo, lo + len(part))) | 1)).sum())
        return total % 2**64

    def exact(self, *outputs: Array) -> Summary:
        return {"Exact": [self.digest(self.flat(x)) for x in outputs]}

    def near(self, output: Array) -> Summary:
        x = self.flat(output)
        places = shifted(mix(self.span(0, 256)), 32) % len(x)
        places[0] = len(x) - 1
        return {"Near": x[places].tolist()}


def has_moments(x: Array, mean: float, variance: float) -> bool:
    """Judges random numbers, since each library has its own."""
    slack = 8 / len(x) ** 0.5 + 1e-3
    return abs(float(x.mean()) - mean) <= slack and abs(float(((x - mean) ** 2).mean()) / variance - 1) <= slack


QUANTILES = [0.01, 0.25, 0.5, 0.75, 0.99]
