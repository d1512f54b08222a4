"""PyOpenCL's first result, with its cache. See startupJob for the arguments."""

import json
import sys
from pathlib import Path
from time import perf_counter_ns

import numpy as np
import pyopencl as cl
import pyopencl.cache  # imported here so that the first build does not pay for it
import pyopencl.characterize
import pyopencl.invoker


def main(platform_name: str, index: str, file: str, include: str, pixels_file: str,
         want_file: str, side_text: str, black: str, scale: str) -> None:
    pixels, want = Path(pixels_file).read_bytes(), Path(want_file).read_bytes()
    got = bytearray(len(want))
    side = np.int32(side_text)
    shape = (int(side), int(side))
    platform = next(p for p in cl.get_platforms() if p.name == platform_name)
    context = cl.Context([platform.get_devices()[int(index)]])
    queue = cl.CommandQueue(context)

    start = perf_counter_ns()
    program = cl.Program(context, Path(file).read_text("utf-8")).build(["-w", "-I", include])
    build = perf_counter_ns() - start

    kernel = cl.Kernel(program, "exposure")
    rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    source, result = (cl.Image(context, cl.mem_flags.READ_WRITE, rgba, shape) for _ in range(2))
    cl.enqueue_copy(queue, source, pixels, origin=(0, 0), region=shape)
    kernel(queue, shape, None, source, result, side, side, np.float32(black), np.float32(scale))
    cl.enqueue_copy(queue, got, result, origin=(0, 0), region=shape)
    if got != want:
        sys.exit("the pixels differ from Go's")
    first = perf_counter_ns() - start
    print(json.dumps({"Build": build, "First": first, "Version": cl.VERSION_TEXT}))


main(*sys.argv[1:])
