"""torch.compile's side of `bench array`. It compiles for each shape, which gives its fastest code."""

import torch
from data import Arrays
from formulas import Work, formulas, on_matrix
from timing import serve


def compiled(work: Work) -> Work:
    torch.compiler.reset()
    return torch.compile(work, dynamic=False, fullgraph=True)


arrays = Arrays(torch, "cuda", 1 << 26)
cases = {name: on_matrix(arrays, lambda work=work: compiled(work)) for name, work in formulas(torch).items()}
serve(cases, torch.cuda.synchronize, torch.cuda.empty_cache)
