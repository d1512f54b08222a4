"""CuPy's sort. It runs in place, as clkit's does; cupy.sort is this after a copy."""

import cupy
from timing import Job, Trial, serve


def sort(job: Job) -> Trial:
    original = cupy.random.default_rng(1).integers(0, 2**32, job.n).astype(cupy.uint32)
    keys = original.copy()

    def check(_: object) -> bool:
        return bool((keys[:-1] <= keys[1:]).all() and keys.sum() == original.sum())

    return Trial(keys.sort, check, lambda: cupy.copyto(keys, original))


serve({"sort": sort}, cupy.cuda.Device().synchronize, cupy.get_default_memory_pool().free_all_blocks)
