"""The work of array_work.go, for NumPy, CuPy and PyTorch alike."""

import math
from collections.abc import Callable
from dataclasses import replace
from types import ModuleType
from typing import Any

from data import Array, Arrays
from timing import Case, Job, Summary, Trial

Work = Callable[[Array], Array]
K, WIDTH = 64, 32


def neighbours(x: Array) -> Array:
    return x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:]


def formulas(xp: ModuleType) -> dict[str, Work]:
    spread: dict[str, Any] = {"correction": 0} if xp.__name__ == "torch" else {}

    def softmax(x: Array) -> Array:
        e = xp.exp(x - xp.amax(x, 1)[:, None])
        return e / e.sum(1)[:, None]

    return {
        "formula": lambda x: xp.sqrt(x * 2 + 1) + xp.log(x * x + 1) * xp.exp(-x),
        "stencil": lambda x: neighbours(x) * 0.25,
        "standardise": lambda x: (x - x.mean(1)[:, None]) / x.std(1, **spread)[:, None] + 5,
        "softmax": softmax,
    }


def on_matrix(a: Arrays, work: Callable[[], Work]) -> Case:
    """work is asked anew for each job, so that it may compile for that shape."""

    def trial(job: Job) -> Trial:
        x, function = a.matrix(replace(job, shape=job.shape.removesuffix(",T"))), work()
        x = x.reshape(x.shape[::-1]).T if job.shape.endswith(",T") else x
        return Trial(lambda: function(x), a.near)

    return trial


def steps(a: Arrays, xp: ModuleType, add_at: Callable[[Array, Array, Array], object], convert: Work = lambda x: x) -> dict[str, Case]:
    """convert takes a's arrays to xp."""

    def near(result: Array) -> Summary:
        return a.near(a.xp.from_dlpack(result))

    def heat(job: Job) -> Trial:
        side = math.isqrt(job.n)
        u = convert(a.floats(job, 1)[: side * side].reshape(side, side))
        v = u + 0

        def step() -> Array:
            """The edge is there already, which spares a copy."""
            inner = u[1:-1, 1:-1]
            xp.add(inner, (neighbours(u) - inner * 4) * 0.2, out=v[1:-1, 1:-1])
            return v

        return Trial(step, near)

    def kmeans(job: Job) -> list[Trial]:
        x = convert((a.other_floats(K * WIDTH) + a.floats(job).reshape(-1, K * WIDTH) / 8).reshape(-1, WIDTH))
        centres, names, ones = x[:K], convert(a.span(0, K)), x[:, 0] * 0 + 1

        def labels() -> Array:
            return ((centres * centres).sum(1) - (x @ centres.T) * 2).argmin(1)

        def by_scatter() -> Array:
            which, sums, counts = labels(), xp.zeros_like(centres), xp.zeros_like(ones[:K])
            add_at(sums, which, x)
            add_at(counts, which, ones)
            return sums / counts.clip(1)[:, None]

        def by_product() -> Array:
            members = xp.asarray(names[:, None] == labels(), dtype=x.dtype)
            return members @ x / members.sum(1).clip(1)[:, None]

        return [Trial(by_scatter, near), Trial(by_product, near)]

    def chain(job: Job) -> Trial:
        x, factor = convert(a.floats(job, 0.25)), convert(a.other_floats(job.n) / 2)

        def run() -> Array:
            y = x
            for _ in range(50):
                y = y * factor + x
            return y

        return Trial(run, near)

    return {"heat": heat, "kmeans": kmeans, "chain": chain}


def eager(a: Arrays) -> dict[str, Case]:
    return {name: on_matrix(a, lambda work=work: work) for name, work in formulas(a.xp).items()}
