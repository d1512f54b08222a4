"""torch.compile's side of `bench array-start`. The time of importing PyTorch and of starting CUDA does not count."""

import json
import sys
import time

import torch
from data import Arrays
from formulas import formulas
from timing import Job

arrays = Arrays(torch, "cuda", 1 << 26)
x = arrays.matrix(Job(int(sys.argv[3]), "uniform", "Nx4096"))
results = []
for work in formulas(torch).values():
    compiled = torch.compile(work, dynamic=False, fullgraph=True)
    torch.cuda.synchronize()
    start = time.perf_counter()
    y = compiled(x)
    torch.cuda.synchronize()
    results.append({"Seconds": time.perf_counter() - start} | arrays.near(y))
print(json.dumps(results))
