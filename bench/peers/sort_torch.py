"""torch.sort, which gives sorted 32-bit keys and their 64-bit positions."""

import torch
from timing import Trial, serve


def sort(n: int) -> Trial:
    keys = torch.randint(-(2**31), 2**31, (n,), dtype=torch.int32, device="cuda")

    def check(result: tuple[torch.Tensor, torch.Tensor]) -> bool:
        got, order = result
        return bool((got[:-1] <= got[1:]).all() and (keys[order] == got).all() and order.sum() == n * (n - 1) // 2)

    return Trial(lambda: torch.sort(keys, stable=True), check)


serve(dict.fromkeys(["sort-pairs64", "argsort"], sort), torch.cuda.synchronize)
