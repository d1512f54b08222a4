"""PyTorch's side of the cases. Totals reach the host, as clkit's do, and outputs are allocated ahead."""

from collections.abc import Callable

import torch
from data import QUANTILES, Arrays, has_moments, key
from timing import Job, Summary, Trial, serve
from torch import Tensor, float32, int32, int64

a = Arrays(torch, "cuda", 1 << 26)


def saxpy(job: Job, calls: int = 1) -> Trial:
    x, y = a.floats(job), a.other_floats(job.n)

    def many() -> None:
        for _ in range(calls):
            y.add_(x, alpha=2)

    def check(_: object) -> Summary:
        y.copy_(a.other_floats(job.n))
        many()
        return a.near(y)

    return Trial(many if calls > 1 else lambda: y.add_(x, alpha=2), check)


def total(job: Job) -> Trial:
    x = a.floats(job)
    return Trial(lambda: x.sum().item(), a.near)


def dot(job: Job) -> Trial:
    x, y = a.floats(job), a.other_floats(job.n)
    return Trial(lambda: torch.dot(x, y).item(), a.near)


def scan(job: Job) -> Trial:
    x, y = a.floats(job), a.zeros(float32, job.n)
    return Trial(lambda: torch.cumsum(x, 0, out=y), a.near)


def keep(job: Job) -> Trial:
    x = a.floats(job)
    return Trial(lambda: x[x > 0.5], a.exact)


def gather(job: Job) -> Trial:
    x, indices, y = a.other_floats(job.n), a.indices(job, job.n, int32), a.zeros(float32, job.n)
    return Trial(lambda: torch.index_select(x, 0, indices, out=y), a.exact)


def scatter(job: Job) -> Trial:
    x, indices, y = a.other_floats(job.n), a.permutation(job.n), a.zeros(float32, job.n)
    return Trial(lambda: y.scatter_(0, indices, x), a.exact)


def scatter_add(job: Job) -> list[Trial]:
    x, y = a.signs(job.n), a.zeros(float32, job.n // 16 + 1)
    narrow, wide = a.indices(job, len(y), int32), a.indices(job, len(y), int64)
    return [Trial(lambda: y.index_add_(0, narrow, x), a.exact, y.zero_), Trial(lambda: y.scatter_add_(0, wide, x), a.exact, y.zero_)]


def uniform(job: Job) -> Trial:
    return Trial(a.zeros(float32, job.n).uniform_, lambda got: has_moments(got, 0.5, 1 / 12))


def normal(job: Job) -> Trial:
    return Trial(a.zeros(float32, job.n).normal_, lambda got: has_moments(got, 0, 1))


def sort_keys(job: Job, summarise: Callable[[Tensor, Tensor], Summary]) -> Trial:
    """The keys are shifted into int32, which keeps their order."""
    keys = a.tabulate(job.n, int32, lambda i: key(job.data, job.n)(i) - 2**31)
    out = a.zeros(int32, job.n), a.zeros(int64, job.n)
    return Trial(lambda: torch.sort(keys, stable=True, out=out), lambda got: summarise(got[0].long() + 2**31, got[1]))


def top(x: Tensor, k: int) -> Trial:
    """Among ties torch.topk may pick any index."""
    k = min(k, x.shape[-1])
    out = a.zeros(float32, *x.shape[:-1], k), a.zeros(int64, *x.shape[:-1], k)
    return Trial(lambda: torch.topk(x, k, out=out), lambda got: torch.equal(x.gather(-1, got[1]), got[0]) and a.exact(got[0]))


def quantiles(job: Job) -> Trial:
    x, qs = a.floats(job), a.flat(QUANTILES)
    return Trial(lambda: torch.quantile(x, qs).tolist(), a.near)


def lower_bound(job: Job) -> Trial:
    ordered, values, out = a.floats(Job(job.n, "sorted", job.shape)), a.floats(job), a.zeros(int32, job.n)
    return Trial(lambda: torch.searchsorted(ordered, values, out_int32=True, out=out), a.exact)


def sum_along(job: Job, dim: int) -> Trial:
    x = a.matrix(job)
    out = a.zeros(float32, x.shape[1 - dim])
    return Trial(lambda: torch.sum(x, dim, out=out), a.near)


def scan_along(job: Job, dim: int) -> Trial:
    x = a.matrix(job)
    out = torch.zeros_like(x)
    return Trial(lambda: torch.cumsum(x, dim, out=out), a.near)


def sort_rows(job: Job, output: int) -> Trial:
    """PyTorch has no sort without indices. Only those show whether it is stable."""
    x = a.matrix(job)
    out = torch.zeros_like(x), a.zeros(int64, *x.shape)
    return Trial(lambda: torch.sort(x, stable=output == 1, dim=1, out=out), lambda got: a.exact(got[output]))


def transpose(job: Job) -> Trial:
    turned, out = a.other_floats(job.n**2).reshape(job.n, job.n).T, a.zeros(float32, job.n, job.n)
    return Trial(lambda: out.copy_(turned), a.exact)


def tidy() -> None:
    if torch.cuda.memory_reserved() > 8 << 30:  # the other runners share the device
        torch.cuda.empty_cache()


serve(
    {
        "saxpy": saxpy,
        "100-maps": lambda job: saxpy(job, 100),
        "sum": total,
        "dot": dot,
        "scan": scan,
        "filter": keep,
        "gather": gather,
        "scatter": scatter,
        "scatter-add": scatter_add,
        "random-uniform": uniform,
        "random-normal": normal,
        "sort-pairs64": lambda job: sort_keys(job, a.exact),
        "argsort": lambda job: sort_keys(job, lambda _, order: a.exact(order)),
        "top-100": lambda job: top(a.floats(job), 100),
        "top-10-rows": lambda job: top(a.matrix(job), 10),
        "quantiles": quantiles,
        "lower-bound": lower_bound,
        "sum-rows": lambda job: sum_along(job, 1),
        "sum-columns": lambda job: sum_along(job, 0),
        "scan-rows": lambda job: scan_along(job, 1),
        "scan-columns": lambda job: scan_along(job, 0),
        "sort-rows": lambda job: sort_rows(job, 0),
        "argsort-rows": lambda job: sort_rows(job, 1),
        "transpose": transpose,
    },
    torch.cuda.synchronize,
    tidy,
)
