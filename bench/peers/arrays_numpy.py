"""NumPy's side of the cases. Outputs are allocated ahead wherever it takes them, and sorts need not be stable."""

from collections.abc import Callable

import numpy as np
from data import QUANTILES, Array, Arrays, has_moments, key, mix
from numpy import float32, int64, uint32
from timing import Job, Summary, Trial, serve

a = Arrays(np, "cpu", 1 << 15)


def keys_of(job: Job) -> Array:
    return a.tabulate(job.n, uint32, key(job.data, job.n))


def saxpy(job: Job) -> Trial:
    x, y, scaled = a.floats(job), a.other_floats(job.n), a.zeros(float32, job.n)

    def call() -> Array:
        return np.add(np.multiply(x, 2, out=scaled), y, out=y)

    def check(_: object) -> Summary:
        y[:] = a.other_floats(job.n)
        return a.near(call())

    return Trial(call, check)


def dot(job: Job) -> Trial:
    x, y = a.floats(job), a.other_floats(job.n)
    return Trial(lambda: np.dot(x, y), a.near)


def sum_along(x: Array, axis: int) -> Trial:
    out = a.zeros(float32, x.shape[1 - axis])
    return Trial(lambda: np.sum(x, axis, out=out), a.near)


def scan_along(x: Array, axis: int) -> Trial:
    out = np.zeros_like(x)
    return Trial(lambda: np.cumsum(x, axis, out=out), a.near)


def keep(job: Job) -> list[Trial]:
    x, mask = a.floats(job), a.zeros(bool, job.n)
    return [Trial(lambda: x[np.greater(x, 0.5, out=mask)], a.exact), Trial(lambda: x.compress(np.greater(x, 0.5, out=mask)), a.exact)]


def partition(job: Job) -> list[Trial]:
    x, mask = a.floats(job), a.zeros(bool, job.n)

    def using(pick: Callable[[Array], Array]) -> Trial:
        return Trial(lambda: (pick(np.greater(x, 0.5, out=mask)), pick(np.logical_not(mask, out=mask))), lambda got: a.exact(*got))

    return [using(x.__getitem__), using(x.compress)]


def histogram(job: Job) -> Trial:
    x = a.floats(job)
    return Trial(lambda: np.histogram(x, 256, (0, 1))[0], a.exact)


def histogram_bytes(job: Job) -> Trial:
    x = (keys_of(job) >> 24).astype(np.uint8)
    return Trial(lambda: np.bincount(x, minlength=256), a.exact)


def gather(job: Job) -> list[Trial]:
    """With out and checked indices, take goes through a buffer, so it may be faster without."""
    x, indices, y = a.other_floats(job.n), a.indices(job, job.n, np.intp), a.zeros(float32, job.n)
    return [Trial(lambda: x.take(indices), a.exact), Trial(lambda: x.take(indices, out=y, mode="clip"), a.exact)]


def scatter(job: Job) -> list[Trial]:
    x, indices, y = a.other_floats(job.n), a.permutation(job.n), a.zeros(float32, job.n)
    return [Trial(call, lambda _: a.exact(y), lambda: y.fill(0)) for call in (lambda: y.put(indices, x), lambda: y.__setitem__(indices, x))]


def scatter_add(job: Job) -> Trial:
    x, y = a.signs(job.n), a.zeros(float32, job.n // 16 + 1)
    indices = a.indices(job, len(y), np.intp)
    return Trial(lambda: np.add.at(y, indices, x), lambda _: a.exact(y), lambda: y.fill(0))


def random(job: Job, method: str, mean: float, variance: float) -> Trial:
    x, fill = a.zeros(float32, job.n), getattr(np.random.default_rng(1), method)
    return Trial(lambda: fill(dtype=float32, out=x), lambda got: has_moments(got, mean, variance))


def sort(original: Array) -> Trial:
    x = original.copy()
    return Trial(x.sort, lambda _: a.exact(x), lambda: np.copyto(x, original))


def argsort(x: Array) -> list[Trial]:
    def check(order: Array) -> bool:
        return bool((np.take_along_axis(x, order, -1) == np.sort(x)).all() and (np.sort(order) == np.arange(x.shape[-1])).all())

    return [Trial(x.argsort, check), Trial(lambda: x.argsort(stable=True), check)]


def top(x: Array, k: int) -> Trial:
    k = min(k, x.shape[-1])

    def call() -> tuple[Array, Array]:
        indices = np.argpartition(x, -k)[..., -k:]
        indices = np.take_along_axis(indices, np.take_along_axis(x, indices, -1).argsort()[..., ::-1], -1)
        return np.take_along_axis(x, indices, -1), indices

    return Trial(call, lambda got: a.exact(got[0]))


def quantiles(job: Job) -> Trial:
    x = a.floats(job)
    return Trial(lambda: np.quantile(x, QUANTILES), a.near)


def lower_bound(job: Job) -> Trial:
    ordered, values = a.floats(Job(job.n, "sorted", job.shape)), a.floats(job)
    return Trial(lambda: ordered.searchsorted(values), a.exact)


def sum_segments(job: Job) -> Trial:
    x, starts = a.floats(job), a.offsets(job)[:-1]
    out = a.zeros(float32, len(starts))
    return Trial(lambda: np.add.reduceat(x, starts, out=out), a.near)


def runs(job: Job) -> tuple[Array, Callable[[], Array]]:
    """Returns the keys, and a function that marks the first of each run, as np.unique does after its sort."""
    lengths = np.diff(a.offsets(job))
    keys, first = np.arange(len(lengths), dtype=uint32).repeat(lengths), np.ones(job.n, bool)

    def mark() -> Array:
        np.not_equal(keys[1:], keys[:-1], out=first[1:])
        return first

    return keys, mark


def unique(job: Job) -> list[Trial]:
    keys, mark = runs(job)
    return [Trial(lambda: keys[mark()], a.exact), Trial(lambda: keys.compress(mark()), a.exact)]


def run_lengths(job: Job) -> Trial:
    keys, mark = runs(job)
    return Trial(lambda: (keys.take(starts := np.flatnonzero(mark())), np.diff(starts, append=job.n)), lambda got: a.exact(*got))


def reduce_by_key(job: Job) -> Trial:
    (keys, mark), x = runs(job), a.floats(job)
    return Trial(lambda: (keys.take(starts := np.flatnonzero(mark())), np.add.reduceat(x, starts)), lambda got: a.exact(got[0]) | a.near(got[1]))


def transpose(job: Job) -> Trial:
    turned, out = a.other_floats(job.n**2).reshape(job.n, job.n).T, a.zeros(float32, job.n, job.n)
    return Trial(lambda: np.copyto(out, turned), lambda _: a.exact(out))


serve(
    {
        "saxpy": saxpy,
        "sum": lambda job: Trial(a.floats(job).sum, a.near),
        "dot": dot,
        "min": lambda job: Trial(a.floats(job, -0.5).min, a.exact),
        "max-index": lambda job: Trial(a.floats(job).argmax, a.exact),
        "scan": lambda job: scan_along(a.floats(job), 0),
        "filter": keep,
        "partition": partition,
        "histogram": histogram,
        "histogram-bytes": histogram_bytes,
        "gather": gather,
        "scatter": scatter,
        "scatter-add": scatter_add,
        "random-uniform": lambda job: random(job, "random", 0.5, 1 / 12),
        "random-normal": lambda job: random(job, "standard_normal", 0, 1),
        "sort": lambda job: sort(keys_of(job)),
        "sort-float": lambda job: sort(a.floats(job, -0.5)),
        "sort64": lambda job: sort(a.tabulate(job.n, int64, mix).view(np.uint64)),
        "argsort": lambda job: argsort(keys_of(job)),
        "top-100": lambda job: top(a.floats(job), 100),
        "top-10-rows": lambda job: top(a.matrix(job), 10),
        "quantiles": quantiles,
        "lower-bound": lower_bound,
        "sum-rows": lambda job: sum_along(a.matrix(job), 1),
        "sum-columns": lambda job: sum_along(a.matrix(job), 0),
        "scan-rows": lambda job: scan_along(a.matrix(job), 1),
        "scan-columns": lambda job: scan_along(a.matrix(job), 0),
        "sort-rows": lambda job: sort(a.matrix(job)),
        "argsort-rows": lambda job: argsort(a.matrix(job)),
        "sum-segments": sum_segments,
        "unique": unique,
        "run-lengths": run_lengths,
        "reduce-by-key": reduce_by_key,
        "transpose": transpose,
    },
    lambda: None,
)
