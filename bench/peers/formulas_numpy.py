"""NumPy's side of `bench array`."""

import numpy as np
from data import Arrays
from formulas import eager, steps
from timing import serve

arrays = Arrays(np, "cpu", 1 << 20)
serve(eager(arrays) | steps(arrays, np, np.add.at), lambda: None)
