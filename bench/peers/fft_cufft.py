"""cuFFT through PyTorch and, if it is installed, through CuPy with a plan and an output made ahead."""

import sys

import torch
from data import Arrays
from fft import Transform
from timing import Job, Trial, serve

try:
    import cupy
    from cupy.cuda import cufft
    from cupyx.scipy.fftpack import get_fft_plan
except ImportError as error:
    print("without CuPy:", error, file=sys.stderr)
    cupy = None

a = Arrays(torch, "cuda", 1 << 26)


def planned(t: Transform) -> Trial:
    output = a.zeros(t.complex, *t.output_shape)
    x, y = cupy.asarray(t.input), cupy.asarray(output)  # views of the tensors
    plan = get_fft_plan(x, axes=t.axes, value_type="R2C" if t.real else "C2C")
    return Trial(lambda: plan.fft(x, y, cufft.CUFFT_FORWARD), lambda _: t.summary(output))


def transform(job: Job) -> list[Trial]:
    t = Transform(a, job)
    function = torch.fft.rfftn if t.real else torch.fft.fftn
    return [Trial(lambda: function(t.input, dim=t.axes), t.summary)] + ([planned(t)] if cupy else [])


CASES = ["fft-powers", "fft-lengths", "fft-long", "fft-2d", "fft-3d"]
serve(dict.fromkeys(CASES, transform), torch.cuda.synchronize, torch.cuda.empty_cache)
