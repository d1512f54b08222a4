"""scipy.fft on every core. It cannot be given an output, so it may also work in place, which spares it an allocation."""

import os

import numpy
import scipy.fft
from data import Arrays
from fft import Transform
from timing import Job, Trial, serve

WORKERS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def transform(job: Job) -> list[Trial]:
    t = Transform(Arrays(numpy, "cpu", 1 << 16), job)
    if t.real:
        return [Trial(lambda: scipy.fft.rfftn(t.input, axes=t.axes, workers=WORKERS), t.summary)]
    copy = t.input.copy()
    return [
        Trial(lambda: scipy.fft.fftn(t.input, axes=t.axes, workers=WORKERS), t.summary),
        Trial(lambda: scipy.fft.fftn(copy, axes=t.axes, workers=WORKERS, overwrite_x=True), t.summary, lambda: numpy.copyto(copy, t.input)),
    ]


serve(dict.fromkeys(["fft-smooth", "fft-primes", "fft-real"], transform), lambda: None)
