"""SciPy's convolutions. Its transforms run on all cores; its direct sums have only one thread."""

import numpy as np
from convolve import cases
from scipy import fft, ndimage, signal
from timing import serve

with fft.set_workers(-1):
    serve(cases(np, ndimage, signal, np.asarray), lambda: None)
