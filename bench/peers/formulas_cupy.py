"""CuPy's side of `bench array`. PyTorch makes the inputs, and reads the results."""

import cupy
import torch
from data import Arrays
from formulas import steps
from timing import serve

serve(steps(Arrays(torch, "cuda", 1 << 26), cupy, cupy.add.at, cupy.asarray), cupy.cuda.runtime.deviceSynchronize)
