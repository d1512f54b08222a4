"""What the Python peers of `bench kernels` share. See runner in kernels_runner.go for the protocol."""

import json
import statistics
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyopencl

PLATFORM, DEVICE = sys.argv[1:3]
_contexts: list[object] = []  # on Intel a queue does not keep its context alive

Summary = dict[str, list[int] | list[float]]  # see kernels_check.go


@dataclass
class Job:
    n: int
    data: str
    shape: str


@dataclass
class Trial:
    call: Callable[[], object]
    check: Callable[[Any], bool | Summary]  # judges the last call's result, or summarises it for bench to judge
    reset: Callable[[], object] = lambda: None  # runs before each call, untimed


Case = Callable[[Job], Trial | Sequence[Trial]]  # of several ways to do a job, the fastest counts


def opencl_queue() -> "pyopencl.CommandQueue":
    """Returns a PyOpenCL queue on the device under test."""
    import pyopencl

    platform = next(p for p in pyopencl.get_platforms() if p.name.strip() == PLATFORM)
    device = next(d for d in platform.get_devices() if d.name.strip() == DEVICE)
    _contexts.append(pyopencl.Context([device]))
    return pyopencl.CommandQueue(_contexts[-1])


def measure(trial: Trial, budget: float, wait: Callable[[], object]) -> dict[str, Any]:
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
    verdict = trial.check(result)
    if not verdict:
        raise ValueError("wrong result")
    return {"Seconds": statistics.median_high(times[1:])} | (verdict if isinstance(verdict, dict) else {})


def serve(cases: dict[str, Case], wait: Callable[[], object], tidy: Callable[[], object] = lambda: None) -> None:
    """Answers each job. wait returns once the device is idle, and tidy frees what a job has left."""

    def answer(name: str, n: str, data: str, shape: str, budget: str) -> str:
        ways = cases[name](Job(int(n), data, shape))
        replies = [measure(trial, float(budget), wait) for trial in ([ways] if isinstance(ways, Trial) else ways)]
        return json.dumps(min(replies, key=lambda reply: reply["Seconds"]), allow_nan=False)

    for line in sys.stdin:
        try:
            reply = answer(*line.split())
        except Exception:  # the other jobs may still work
            reply = json.dumps({"Error": traceback.format_exc(limit=-3)})
        tidy()
        print(reply, flush=True)
