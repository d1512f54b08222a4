"""Eager PyTorch's side of `bench array`."""

import torch
from data import Arrays
from formulas import eager, steps
from timing import serve

arrays = Arrays(torch, "cuda", 1 << 26)
serve(eager(arrays) | steps(arrays, torch, lambda x, at, terms: x.index_add_(0, at, terms)), torch.cuda.synchronize, torch.cuda.empty_cache)
