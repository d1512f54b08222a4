"""SciPy's products of compressed rows, which have only one thread."""

import numpy as np
from csr import product
from data import Arrays
from scipy.sparse import csr_array
from timing import Job, Trial, serve

arrays = Arrays(np, "cpu", 1 << 18)


def trial(job: Job) -> Trial:
    p = product(arrays, job)
    a, b = csr_array((p.values, p.indices, p.offsets), shape=(len(p.b), len(p.b))), p.b.squeeze()
    return Trial(lambda: a @ b, arrays.near)


serve({"spmv": trial, "spmm": trial}, lambda: None)
