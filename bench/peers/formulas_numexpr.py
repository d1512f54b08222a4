"""numexpr's side of `bench array`, on all cores. Its reductions use one, so NumPy does those."""

import numpy as np
from data import Array, Arrays
from formulas import Work, on_matrix
from numexpr import evaluate
from timing import serve

arrays = Arrays(np, "cpu", 1 << 20)


def stencil(x: Array) -> Array:
    parts = {"up": x[:-2, 1:-1], "down": x[2:, 1:-1], "left": x[1:-1, :-2], "right": x[1:-1, 2:]}
    return evaluate("(up + down + left + right) * share", parts | {"share": np.float32(0.25)})


def standardise(x: Array) -> Array:
    known = {"x": x, "mean": x.mean(1)[:, None]}
    out = evaluate("(x - mean)**2", known)
    return evaluate("(x - mean) / spread + 5", known | {"spread": np.sqrt(out.mean(1))[:, None]}, out=out)


def softmax(x: Array) -> Array:
    e = evaluate("exp(x - most)", {"x": x, "most": x.max(1)[:, None]})
    return evaluate("e / total", {"e": e, "total": e.sum(1)[:, None]}, out=e)


WORK: dict[str, Work] = {
    "formula": lambda x: evaluate("sqrt(x*2 + 1) + log(x*x + 1) * exp(-x)", {"x": x}),
    "stencil": stencil,
    "standardise": standardise,
    "softmax": softmax,
}
serve({name: on_matrix(arrays, lambda work=work: work) for name, work in WORK.items()}, lambda: None)
