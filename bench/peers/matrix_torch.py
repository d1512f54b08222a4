"""cuBLAS's SGEMM through PyTorch, in true float32, and PyTorch's transposing copy."""

import torch
from timing import Trial, serve

torch.set_float32_matmul_precision("highest")  # no TF32


def square(n: int) -> torch.Tensor:
    return 2 * torch.rand(n, n, device="cuda") - 1


def sgemm(n: int) -> Trial:
    a, b, c = square(n), square(n), square(n)

    def check(got: torch.Tensor) -> bool:
        want = a.double() @ b.double()
        return bool((got - want).norm() <= 1e-5 * want.norm())  # TF32 would fail

    return Trial(lambda: torch.mm(a, b, out=c), check)


def transpose(n: int) -> Trial:
    a, b = square(n), square(n)
    return Trial(lambda: b.copy_(a.T), lambda got: torch.equal(got.T, a))


serve({"sgemm": sgemm, "transpose": transpose}, torch.cuda.synchronize)
