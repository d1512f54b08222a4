"""OpenBLAS, as NumPy calls it, on all cores and with the result allocated ahead."""

from typing import Any

import numpy as np
from data import Arrays
from matmul import product
from timing import Case, Job, Trial, serve

arrays = Arrays(np, "cpu", 1 << 20)


def case(dtype: Any, tolerance: float) -> Case:
    def trial(job: Job) -> Trial:
        p = product(arrays, job, dtype)
        return Trial(lambda: np.matmul(p.a, p.b, out=p.c), lambda _: p.is_right(arrays, tolerance))

    return trial


singles = case(np.float32, 1e-5)
serve({"sgemm": singles, "matmul": singles, "matvec": singles, "dgemm": case(np.float64, 1e-12)}, lambda: None)
