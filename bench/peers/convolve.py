"""The convolutions of kernels_convolve.go, for SciPy and cupyx.scipy alike. Each job gets every function that could be the fastest."""

import functools
from collections.abc import Callable
from types import ModuleType

import numpy as np
from data import Array, Arrays
from timing import Case, Job, Trial

host = Arrays(np, "cpu", 1 << 18)
floats = functools.cache(host.other_floats)

# Direct sums lose by far with more weights than this, and transforms with fewer than that.
MOST_DIRECT, LEAST_TRANSFORMED = 256, 16


def cases(xp: ModuleType, ndimage: ModuleType, signal: ModuleType, to_host: Callable[[Array], Array]) -> dict[str, Case]:
    def trials(job: Job) -> list[Trial]:
        high, wide = (int(side) for side in job.shape.split("x"))
        column, row = floats(high + wide)[:high], floats(high + wide)[high:]
        weights = xp.asarray(np.outer(column, row) if job.data == "separable" else floats(high * wide).reshape(high, wide))
        if high == 1:
            src, weights = xp.asarray(floats(job.n)), weights[0]
        else:
            src = xp.asarray(floats(job.n**2).reshape(job.n, job.n))
        column, row, middle, dst = xp.asarray(column), xp.asarray(row), xp.empty_like(src), xp.empty_like(src)

        def direct() -> Array:
            (ndimage.convolve1d if high == 1 else ndimage.convolve)(src, weights, output=dst, mode="constant")
            return dst

        def two_passes() -> Array:
            ndimage.convolve1d(src, row, axis=1, output=middle, mode="constant")
            ndimage.convolve1d(middle, column, axis=0, output=dst, mode="constant")
            return dst

        ways = [two_passes] if job.data == "separable" else []
        if weights.size <= MOST_DIRECT:
            ways.append(direct)
        if weights.size >= LEAST_TRANSFORMED:
            ways += [lambda: signal.fftconvolve(src, weights, "same"), lambda: signal.oaconvolve(src, weights, "same")]
        if high == 1 and xp is np and wide <= MOST_DIRECT:
            ways.append(lambda: np.convolve(src, weights, "same"))
        return [Trial(way, lambda result: host.near(to_host(result))) for way in ways]

    return {"convolve": trials, "convolve2d": trials}
