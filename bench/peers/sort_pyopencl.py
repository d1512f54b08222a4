"""PyOpenCL's radix sort."""

import numpy
import pyopencl.array
from pyopencl.algorithm import RadixSort
from pyopencl.tools import ImmediateAllocator, MemoryPool
from timing import Job, Trial, opencl_queue, serve

queue = opencl_queue()
pool = MemoryPool(ImmediateAllocator(queue))
sorter = RadixSort(queue.context, "unsigned *keys", key_expr="keys[i]", sort_arg_names=["keys"])


def sort(job: Job) -> Trial:
    host = numpy.random.default_rng(1).integers(0, 2**32, job.n, dtype=numpy.uint32)
    keys = pyopencl.array.to_device(queue, host, allocator=pool)
    return Trial(lambda: sorter(keys, key_bits=32)[0][0], lambda got: numpy.array_equal(got.get(), numpy.sort(host)))


serve({"sort": sort}, queue.finish)
