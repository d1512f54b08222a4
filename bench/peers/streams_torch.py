"""PyTorch's side of the streaming cases. Totals reach the host, as clkit's do."""

import torch
from timing import Trial, serve


def uniform(n: int) -> torch.Tensor:
    return torch.rand(n, device="cuda")


def near(got: torch.Tensor | float, want: torch.Tensor) -> bool:
    return bool(((got - want).abs() <= 1e-3 * want).all())


def saxpy(n: int) -> Trial:
    x, y = uniform(n), uniform(n)
    first = y.clone()

    def call() -> torch.Tensor:
        return y.add_(x, alpha=2)

    def check(_: object) -> bool:
        y.copy_(first)
        return near(call(), 2 * x + first)

    return Trial(call, check)


def total(n: int) -> Trial:
    x = uniform(n)
    return Trial(lambda: x.sum().item(), lambda got: near(got, x.double().sum()))


def dot(n: int) -> Trial:
    x, y = uniform(n), uniform(n)
    return Trial(lambda: torch.dot(x, y).item(), lambda got: near(got, (x.double() * y).sum()))


def scan(n: int) -> Trial:
    x, y = uniform(n), uniform(n)
    return Trial(lambda: torch.cumsum(x, 0, out=y), lambda got: near(got, x.double().cumsum(0)))


def keep(n: int) -> Trial:
    x = uniform(n)
    return Trial(lambda: x[x > 0.5], lambda got: len(got) == (x > 0.5).sum() and bool((got > 0.5).all()))


serve({"saxpy": saxpy, "sum": total, "dot": dot, "scan": scan, "filter": keep}, torch.cuda.synchronize)
