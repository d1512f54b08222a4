"""What the Python peers of `bench kernels` share. See runPeer for the arguments."""

import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyopencl

PLATFORM, DEVICE = sys.argv[1:3]
_contexts: list[object] = []  # on Intel a queue does not keep its context alive


@dataclass
class Trial:
    call: Callable[[], object]
    check: Callable[[object], bool]  # is given the last call's result
    reset: Callable[[], object] = lambda: None  # runs before each call, untimed


def opencl_queue() -> "pyopencl.CommandQueue":
    """Returns a PyOpenCL queue on the device under test."""
    import pyopencl

    platform = next(p for p in pyopencl.get_platforms() if p.name.strip() == PLATFORM)
    device = next(d for d in platform.get_devices() if d.name.strip() == DEVICE)
    _contexts.append(pyopencl.Context([device]))
    return pyopencl.CommandQueue(_contexts[-1])


def serve(cases: dict[str, Callable[[int], Trial]], wait: Callable[[], object]) -> None:
    """Prints the median time of each job. wait returns once the device is idle."""
    budget = float(sys.argv[3])
    for name, n in zip(sys.argv[4::2], sys.argv[5::2]):
        trial = cases[name](int(n))
        times: list[float] = []
        start = time.perf_counter()
        while len(times) < 4 or time.perf_counter() - start < budget:
            result = None
            trial.reset()
            wait()
            before = time.perf_counter()
            result = trial.call()
            wait()
            times.append(time.perf_counter() - before)
            if len(times) == 1:
                start = time.perf_counter()
        if not trial.check(result):
            sys.exit(f"{name} of {n}: wrong result")
        print(statistics.median_high(times[1:]))
