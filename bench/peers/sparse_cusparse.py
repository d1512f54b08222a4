"""cuSPARSE, called directly, with each of its algorithms for compressed rows. Its work space and its analysis of the matrix are made ahead."""

from ctypes import CDLL, byref, c_float, c_int64, c_size_t, c_void_p

import torch
from csr import product
from data import Arrays
from timing import Job, Trial, serve

arrays = Arrays(torch, "cuda", 1 << 26)
arrays.zeros(torch.float32, 1)  # makes the context
cuda, cusparse, handle = CDLL("libcuda.so.1"), CDLL("libcusparse.so.12"), c_void_p()
cusparse.cusparseCreate(byref(handle))

# The numbers of cuSPARSE's enumerations.
FLOAT, INT32, FROM_ZERO, PLAIN, BY_ROWS = 0, 2, 0, 0, 2
ALGORITHMS = {"SpMV": [2, 3], "SpMM": [4, 6, 12]}
ONE, ZERO = c_float(1), c_float(0)


def describe(kind: str, *args: object) -> c_void_p:
    descriptor = c_void_p()
    if status := cusparse[f"cusparseCreate{kind}"](byref(descriptor), *(c_void_p(x.data_ptr()) if torch.is_tensor(x) else x for x in args)):
        raise RuntimeError(f"cusparseCreate{kind} returned {status}")
    return descriptor


def trials(job: Job) -> list[Trial]:
    p = product(arrays, job)
    rows, width = (c_int64(side) for side in p.b.shape)
    name = "SpMV" if width.value == 1 else "SpMM"

    def dense(x: torch.Tensor) -> c_void_p:
        return describe("DnVec", rows, x, FLOAT) if name == "SpMV" else describe("DnMat", rows, width, width, x, FLOAT, BY_ROWS)

    def trial(algorithm: int) -> Trial | None:
        a = describe("Csr", rows, rows, c_int64(len(p.values)), p.offsets, p.indices, p.values, INT32, INT32, FROM_ZERO, FLOAT)
        c, size = torch.zeros_like(p.b), c_size_t()
        args = [handle, *[PLAIN] * (1 if name == "SpMV" else 2), byref(ONE), a, dense(p.b), byref(ZERO), dense(c), FLOAT, algorithm]
        if cusparse[f"cusparse{name}_bufferSize"](*args, byref(size)):
            return None
        space, multiply = arrays.zeros(torch.uint8, size.value + 1), cusparse[f"cusparse{name}"]
        args.append(c_void_p(space.data_ptr()))
        cusparse[f"cusparse{name}_preprocess"](*args)
        if multiply(*args):
            return None
        # The check keeps the memory alive that cuSPARSE has the addresses of.
        return Trial(lambda: multiply(*args), lambda _, kept=(p, space): arrays.near(c))

    return [way for way in map(trial, ALGORITHMS[name]) if way]


serve({"spmv": trials, "spmm": trials}, cuda.cuCtxSynchronize)
