"""cuBLAS, called directly and through PyTorch, which may choose cuBLASLt. Halves are added as float32."""

from collections.abc import Callable
from ctypes import CDLL, byref, c_double, c_float, c_int, c_longlong, c_void_p

import torch
from data import Arrays
from matmul import Product, product
from timing import Case, Job, Trial, serve

torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
arrays = Arrays(torch, "cuda", 1 << 26)
torch.mm(arrays.zeros(torch.float32, 8, 8), arrays.zeros(torch.float32, 8, 8))  # makes the context, and loads cuBLAS
cuda, cublas, handle = CDLL("libcuda.so.1"), CDLL(f"libcublas.so.{torch.version.cuda.split('.')[0]}"), c_void_p()
cublas.cublasCreate_v2(byref(handle))

# The numbers of cudaDataType and cublasComputeType_t.
STORED = {torch.float32: 0, torch.float64: 1, torch.float16: 2}
SINGLE, DOUBLE, TF32 = 68, 70, 77


def direct(p: Product, computed: int) -> Callable[[], object]:
    """cuBLAS is column-major, so it gets the transposed product. A call that fails leaves a wrong result."""
    (count, m, k), n, stored = p.a.shape, p.b.shape[2], STORED[p.a.dtype]
    one, zero = (byref((c_double if computed == DOUBLE else c_float)(x)) for x in (1, 0))
    a, b, c = (c_void_p(x.data_ptr()) for x in (p.a, p.b, p.c))
    a_stride, b_stride = m if p.turned_a else k, k if p.turned_b else n
    start = [int(p.turned_b), int(p.turned_a), n, m, k, one]
    if count > 1:
        function = cublas.cublasGemmStridedBatchedEx
        args = [*start, b, stored, b_stride, c_longlong(k * n), a, stored, a_stride, c_longlong(m * k)]
        args += [zero, c, stored, n, c_longlong(m * n), count, computed, -1]
    elif n == 1 and p.a.dtype == torch.float32:
        function = cublas.cublasSgemv_v2
        args = [*([0, m, k] if p.turned_a else [1, k, m]), one, a, a_stride, b, 1, zero, c, 1]
    else:
        function = cublas.cublasGemmEx
        args = [*start, b, stored, b_stride, a, stored, a_stride, zero, c, stored, n, computed, -1]
    ready = [handle, *(c_int(x) if isinstance(x, int) else x for x in args)]
    return lambda: function(*ready)


def case(dtype: torch.dtype, computed: int, tolerance: float) -> Case:
    def trials(job: Job) -> list[Trial]:
        torch.set_float32_matmul_precision("high" if computed == TF32 else "highest")
        p = product(arrays, job, dtype)
        a, b, c = (x[0] if len(x) == 1 else x for x in (p.a, p.b, p.c))

        def check(_: object) -> bool:
            right = p.is_right(arrays, tolerance)
            p.c.zero_()  # for the other way
            return right

        return [Trial(direct(p, computed), check), Trial(lambda: torch.matmul(a, b, out=c), check)]

    return trials


singles = case(torch.float32, SINGLE, 1e-5)
serve(
    {
        "sgemm": singles,
        "matmul": singles,
        "matvec": singles,
        "dgemm": case(torch.float64, DOUBLE, 1e-12),
        "hgemm": case(torch.float16, SINGLE, 1e-3),
        "tf32gemm": case(torch.float32, TF32, 1e-3),
    },
    cuda.cuCtxSynchronize,
)
