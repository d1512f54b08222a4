"""PyOpenCL's side of the streaming cases."""

import numpy as np
import pyopencl.array as cla
from pyopencl.algorithm import copy_if
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.scan import InclusiveScanKernel
from timing import Job, Trial, opencl_queue, serve

queue = opencl_queue()
random = np.random.default_rng(1)


def uniform(n: int) -> tuple[np.ndarray, cla.Array]:
    host = random.random(n, dtype=np.float32)
    return host.astype(np.float64), cla.to_device(queue, host)


def near(got: np.ndarray, want: np.ndarray) -> bool:
    return np.allclose(got, want, rtol=1e-2, atol=0)


def saxpy(job: Job) -> Trial:
    (host_x, x), (host_y, y) = uniform(job.n), uniform(job.n)
    kernel = ElementwiseKernel(queue.context, "float a, const float *x, float *y", "y[i] = a * x[i] + y[i]")

    def check(_: object) -> bool:
        y.set(host_y.astype(np.float32))
        kernel(2, x, y)
        return near(y.get(), 2 * host_x + host_y)

    return Trial(lambda: kernel(2, x, y), check)


def total(job: Job) -> Trial:
    host, x = uniform(job.n)
    return Trial(lambda: cla.sum(x).get(), lambda got: near(got, host.sum()))


def dot(job: Job) -> Trial:
    (host_x, x), (host_y, y) = uniform(job.n), uniform(job.n)
    return Trial(lambda: cla.dot(x, y).get(), lambda got: near(got, (host_x * host_y).sum()))


def scan(job: Job) -> Trial:
    (host, x), (_, y) = uniform(job.n), uniform(job.n)
    kernel = InclusiveScanKernel(queue.context, np.float32, "a + b", neutral="0")
    return Trial(lambda: kernel(x, y, queue=queue), lambda _: near(y.get(), host.cumsum()))


def keep(job: Job) -> Trial:
    host, x = uniform(job.n)

    def call() -> tuple[cla.Array, int]:
        kept, count, _ = copy_if(x, "ary[i] > 0.5f")
        return kept, int(count.get())

    return Trial(call, lambda got: np.array_equal(got[0].get()[: got[1]], host[host > 0.5]))


serve({"saxpy": saxpy, "sum": total, "dot": dot, "scan": scan, "filter": keep}, queue.finish)
