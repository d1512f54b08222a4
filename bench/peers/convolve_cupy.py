"""The convolutions of cupyx.scipy."""

import cupy
from convolve import cases
from cupyx.scipy import ndimage, signal
from timing import serve

serve(cases(cupy, ndimage, signal, cupy.asnumpy), cupy.cuda.Device().synchronize)
