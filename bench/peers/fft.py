"""The shapes, inputs and summaries of kernels_fft.go."""

import math

from data import Array, Arrays, mix, shifted
from timing import Job, Summary


class Transform:
    def __init__(self, arrays: Arrays, job: Job) -> None:
        element, rest = job.shape.split("-")
        batch, lengths = rest.split("of")
        xp, shape = arrays.xp, [int(length) for length in lengths.split("x")]
        self.arrays, self.n = arrays, math.prod(shape)
        self.real = element[0] == "f"
        self.axes = tuple(range(1, 1 + len(shape)))
        self.part, self.complex = (xp.float64, xp.complex128) if element in ("c128", "f64") else (xp.float32, xp.complex64)
        floats = xp.asarray(arrays.other_floats(int(batch) * self.n * (1 if self.real else 2), -0.5), dtype=self.part)
        self.input = (floats if self.real else floats.view(self.complex)).reshape(int(batch), *shape)
        self.output_shape = (int(batch), *shape[:-1], shape[-1] // 2 + 1 if self.real else shape[-1])

    def summary(self, output: Array) -> Summary:
        floats = output.reshape(-1).view(self.part)
        places = shifted(mix(self.arrays.span(0, 256)), 32) % len(floats)
        return {"Near": (floats[places] + 2 * math.sqrt(self.n)).tolist()}
