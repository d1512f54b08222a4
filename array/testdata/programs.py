"""Writes random programs for random_test.go, and what NumPy 2 makes of them.

Usage: programs.py FOLDER FIRST_SEED COUNT MOST_ELEMENTS HAS_FLOAT64

Where package array differs from NumPy on purpose, the models below say how. Each result has a slack,
found by running its program again with every inexact step disturbed by a few rounding errors.
"""

import json
import math
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
Model = Callable[..., Array]  # takes the operands, and then the integers

FOLDER, (FIRST, COUNT, MOST, HAS_FLOAT64) = Path(sys.argv[1]), map(int, sys.argv[2:])
FLOATS = ["float32"] * 4 + ["float16"] + ["float64"] * HAS_FLOAT64
INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "int32", "uint32", "int64", "uint64"]
COMPLEX = ["complex64"] + ["complex128"] * HAS_FLOAT64
TYPES = FLOATS * 2 + INTEGERS + COMPLEX + ["bool"]


def wide(x: Array) -> Array:
    """Halves are computed as float32."""
    return x.astype(np.float32) if x.dtype == np.float16 else x


def divide(x: Array, y: Array) -> Array:
    """Integers truncate."""
    return np.where(y == 0, x - x, (x - np.fmod(x, y)) // y) if x.dtype.kind in "iu" else x / y


def convert(x: Array, to: str) -> Array:
    """Floats saturate, and become halves by way of float32."""
    if x.dtype.kind == "f" and np.dtype(to).kind in "iu":
        info = np.iinfo(to)
        whole = [0 if v != v else info.max if v > info.max else info.min if v < info.min else int(v) for v in x.ravel().tolist()]
        return np.array(whole, to).reshape(x.shape)
    return (x.astype(np.float32) if to == "float16" else x).astype(to)


def over(function: Model) -> Model:
    return lambda x, *axes: np.asarray(function(wide(x), axis=axes or None)).astype(x.dtype)


def find(function: Model) -> Model:
    def model(x: Array, *given: int) -> Array:
        axes = sorted(a % x.ndim for a in given) or list(range(x.ndim))
        moved = np.moveaxis(x, axes, range(-len(axes), 0))
        return function(moved.reshape(*moved.shape[: x.ndim - len(axes)], math.prod(x.shape[a] for a in axes)), axis=-1)

    return model


def along(x: Array, axis: int, part: slice) -> Array:
    return x[(slice(None),) * (axis % x.ndim) + (part,)]


def replace(x: Array, patch: Array, *corner: int) -> Array:
    x = x.copy()
    x[tuple(slice(c, c + n) for c, n in zip(corner, patch.shape))] = patch
    return x


def pad(x: Array, axis: int, before: int, after: int, rule: int) -> Array:
    widths = [(before, after) if a == axis % x.ndim else (0, 0) for a in range(x.ndim)]
    return np.pad(x, widths, ["constant", "edge", "symmetric", "reflect", "wrap"][rule])


def top(x: Array, k: int, axis: int) -> Array:
    """The greatest first, and of equals the first."""
    return along(x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, stable=True), axis), axis, slice(k))


def scatter_add(x: Array, indices: Array, values: Array) -> Array:
    x = x.copy()
    np.add.at(x, indices, values)
    return x


@dataclass
class Operation:
    model: Model
    kinds: str  # of the first operand, as NumPy has them
    form: str  # names the method of Program that picks its operands
    error: float = 0  # in units of the type's epsilon
    smooth: bool = True  # so that it may take inexact operands
    sums: bool = False  # so that its error goes by its terms


ALL, NUMBERS, REAL = "biufc", "iufc", "iuf"
OPERATIONS = {
    "Add": Operation(np.add, NUMBERS, "pair"), "Sub": Operation(np.subtract, NUMBERS, "pair"),
    "Mul": Operation(np.multiply, NUMBERS, "pair"), "Div": Operation(divide, NUMBERS, "pair", 3),
    "Rem": Operation(np.fmod, REAL, "pair", smooth=False), "Neg": Operation(np.negative, NUMBERS, "one"),
    "Abs": Operation(np.abs, REAL, "one"), "Sign": Operation(np.sign, REAL, "one", smooth=False),
    "Minimum": Operation(np.minimum, "biuf", "pair"), "Maximum": Operation(np.maximum, "biuf", "pair"),
    "Equal": Operation(np.equal, ALL, "pair", smooth=False), "NotEqual": Operation(np.not_equal, ALL, "pair", smooth=False),
    "Less": Operation(np.less, "biuf", "pair", smooth=False), "GreaterEqual": Operation(np.greater_equal, "biuf", "pair", smooth=False),
    "And": Operation(np.bitwise_and, "biu", "pair"), "Or": Operation(np.bitwise_or, "biu", "pair"),
    "Xor": Operation(np.bitwise_xor, "biu", "pair"), "Not": Operation(np.invert, "biu", "one"),
    "ShiftLeft": Operation(np.left_shift, "iu", "pair"), "ShiftRight": Operation(np.right_shift, "iu", "pair"),
    "Where": Operation(lambda yes, no, condition: np.where(condition, yes, no), ALL, "choice"),
    "Convert": Operation(convert, ALL, "conversion", smooth=False),
    "Exp": Operation(np.exp, "f", "one", 4), "Log": Operation(np.log, "f", "one", 4), "Sqrt": Operation(np.sqrt, "f", "one", 3),
    "Sin": Operation(np.sin, "f", "one", 4, False), "Tanh": Operation(np.tanh, "f", "one", 5),
    "Floor": Operation(np.floor, "f", "one", smooth=False), "RoundToEven": Operation(np.rint, "f", "one", smooth=False),
    "IsNaN": Operation(np.isnan, "f", "one", smooth=False), "Conj": Operation(np.conj, "c", "one"),
    "Real": Operation(np.real, "c", "one"), "Imag": Operation(np.imag, "c", "one"),
    "Sum": Operation(over(np.sum), NUMBERS, "axes", 4, sums=True), "Prod": Operation(over(np.prod), "iu", "axes"),
    "Min": Operation(over(np.min), "biuf", "axes"), "Max": Operation(over(np.max), "biuf", "axes"),
    "ArgMin": Operation(find(np.argmin), "biuf", "axes", smooth=False), "ArgMax": Operation(find(np.argmax), "biuf", "axes", smooth=False),
    "Mean": Operation(over(np.mean), "fc", "axes", 6, sums=True), "Var": Operation(over(np.var), "f", "axes", 16, False),
    "Any": Operation(over(np.any), "b", "axes"), "All": Operation(over(np.all), "b", "axes"),
    "Count": Operation(lambda x, *axes: np.sum(x, axes or None, np.int64), "b", "axes"),
    "Slice": Operation(lambda x, axis, lo, hi: along(x, axis, slice(lo, hi)), ALL, "bounds"),
    "Step": Operation(lambda x, axis, n: along(x, axis, slice(None, None, n)), ALL, "stride"),
    "Index": Operation(lambda x, axis, i: np.take(x, i, axis), ALL, "position"),
    "Flip": Operation(lambda x, *axes: np.flip(x, axes or None), ALL, "axes"), "T": Operation(np.transpose, ALL, "one"),
    "Permute": Operation(lambda x, *order: np.transpose(x, order), ALL, "order"),
    "Reshape": Operation(lambda x, *shape: x.reshape(shape), ALL, "refactoring"),
    "ExpandDims": Operation(np.expand_dims, ALL, "axis"), "Copy": Operation(np.copy, ALL, "one"),
    "BroadcastTo": Operation(lambda x, *shape: np.broadcast_to(x, shape), ALL, "widening"),
    "Concat": Operation(lambda x, y, axis: np.concatenate([x, y, x], axis), ALL, "neighbour"),
    "Stack": Operation(lambda x, y, axis: np.stack([x, y], axis), ALL, "twin"),
    "Roll": Operation(lambda x, axis, n: np.roll(x, n, axis), ALL, "stride"),
    "Pad": Operation(pad, ALL, "margins"), "Replace": Operation(replace, ALL, "patch"),
    "Take": Operation(np.take, ALL, "indices"), "TakeAlong": Operation(np.take_along_axis, ALL, "lines"),
    "ScatterAdd": Operation(scatter_add, "iu", "terms"),
    "Sort": Operation(np.sort, REAL, "axis"), "Argsort": Operation(lambda x, axis: np.argsort(x, axis, stable=True), REAL, "axis", smooth=False),
    "TopK": Operation(lambda x, k, axis: np.take_along_axis(x, top(x, k, axis), axis), REAL, "count"),
    "TopIndices": Operation(top, REAL, "count", smooth=False),
    "CumSum": Operation(lambda x, axis: np.cumsum(wide(x), axis).astype(x.dtype), NUMBERS, "axis", 8, sums=True),
    "MatMul": Operation(lambda x, y: np.matmul(wide(x), wide(y)).astype(x.dtype), REAL, "factor", 8, sums=True),
}  # fmt: skip
COMMON = ["Add", "Sub", "Mul", "Where", "Sum", "Max", "Slice", "T"] * 3
ZERO_OF_ANY_SIGN = {"Minimum", "Maximum", "Min", "Max", "Sum", "Mean", "CumSum", "MatMul", "Sort", "Sign"}


@dataclass
class Step:
    op: str
    args: list[int] = field(default_factory=list)
    ints: list[int] = field(default_factory=list)
    type: str = ""


Choice = tuple[list[int], list[Any]]  # the other operands, and the integers


class Program:
    def __init__(self, seed: int) -> None:
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.steps: list[Step] = []
        self.values: list[Array] = []
        self.exact: list[bool] = []
        self.special = self.random.random() < 0.3
        self.leaf(self.new_shape(), self.random.choice(TYPES))
        for _ in range(self.random.randint(4, 12)):
            while not self.try_step():
                pass

    def new_shape(self) -> list[int]:
        while True:
            lengths = [0, 1, 1, 2, 3, 3, 4, 5, 7, 8, 9, 16, 17, 33, 64, 100, 257, 1025, 4100, 20011, 70001]
            shape = [self.random.choice(lengths) for _ in range(self.random.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 4, 6]))]
            if math.prod(max(n, 1) for n in shape) <= MOST:
                return shape

    def add(self, step: Step, value: Array, exact: bool) -> int:
        step.type = value.dtype.name
        self.steps.append(step)
        self.values.append(value)
        self.exact.append(exact)
        return len(self.steps) - 1

    def leaf(self, shape: list[int], of: str) -> int:
        kind = np.dtype(of).kind
        if kind in "fc":
            x = self.numbers.integers(-40, 40, (2, *shape)) / 8
            if self.special and kind == "f":
                odd = self.numbers.random(x.shape) < 2 / (x.size + 2)
                x = np.where(odd, self.numbers.choice([np.nan, np.inf, -np.inf, -0.0], x.shape), x)
            x = x[0] + 1j * x[1] if kind == "c" else x[0]
        else:
            x = self.numbers.integers(*((0, 2) if kind == "b" else (-(2**63), 2**63) if self.special else (-3, 70)), shape)
        return self.add(Step("Input" if shape or self.random.random() < 0.3 else "Const"), np.asarray(x).astype(of), True)

    def fitting(self, shape: list[int], of: str) -> int:
        """An earlier value of that shape and type, or a new one."""
        old = [i for i, v in enumerate(self.values) if list(v.shape) == shape and v.dtype.name == of]
        return self.random.choice(old) if old and self.random.random() < 0.7 else self.leaf(shape, of)

    def partner(self, x: Array, of: str) -> int:
        old = [i for i, v in enumerate(self.values) if v.dtype.name == of and all(1 in (a, b) or a == b for a, b in zip(v.shape[::-1], x.shape[::-1]))]
        if old and self.random.random() < 0.6:
            return self.random.choice(old)
        return self.leaf([self.random.choice([n, n, 1]) for n in x.shape[self.random.randint(0, x.ndim) :]], of)

    def try_step(self) -> bool:
        name = self.random.choice([*OPERATIONS, *COMMON])
        op, before = OPERATIONS[name], len(self.steps)
        first = self.random.choice([before - 1] * 3 + [self.random.randrange(before)])
        x = self.values[first]
        try:
            if x.dtype.kind not in op.kinds:
                raise ValueError
            others, ints = getattr(self, op.form)(x)
            args = [first, *others]
            if op.form == "pair":
                self.random.shuffle(args)
            exact = all(self.exact[a] for a in args)
            if not exact and not op.smooth or op.form in ("pair", "choice") and np.broadcast(*(self.values[a] for a in args)).size > 2 * MOST:
                raise ValueError
            value = np.asarray(op.model(*(self.values[a] for a in args), *ints))
            if value.size > 2 * MOST or value.ndim > 7:
                raise ValueError
        except (ValueError, IndexError, ZeroDivisionError):
            del self.steps[before:], self.values[before:], self.exact[before:]
            return False
        inexact = value.dtype.kind in "fc" and (op.error > 0 or name == "Mul" and value.dtype.kind == "c")
        result = self.add(Step(name, args, [] if name == "Convert" else ints), value, exact and not inexact)
        # What rows are reduced for, as in a softmax.
        if op.form == "axes" and len(ints) == 1 and name != "Flip" and value.dtype == x.dtype != bool and self.random.random() < 0.6:
            kept = self.add(Step("ExpandDims", [result], ints), np.expand_dims(value, ints[0]), self.exact[result])
            self.add(Step("Sub", [first, kept]), x - self.values[kept], self.exact[result])
        return True

    def any_axis(self, x: Array) -> int:
        return self.random.randrange(-x.ndim, x.ndim)

    def one(self, x: Array) -> Choice:
        return [], []

    def pair(self, x: Array) -> Choice:
        return [self.partner(x, x.dtype.name)], []

    def choice(self, x: Array) -> Choice:
        return [self.partner(x, x.dtype.name), self.partner(x, "bool")], []

    def conversion(self, x: Array) -> Choice:
        return [], [self.random.choice([*COMPLEX, "bool"] if x.dtype.kind == "c" else TYPES)]

    def axis(self, x: Array) -> Choice:
        return [], [self.any_axis(x)]

    def axes(self, x: Array) -> Choice:
        chosen = self.random.sample(range(x.ndim), min(self.random.choice([0, 1, 1, 1, 2, 3]), x.ndim))
        return [], [a - self.random.choice([0, x.ndim]) for a in chosen]

    def bounds(self, x: Array) -> Choice:
        axis = self.any_axis(x)
        lo = self.random.randint(0, x.shape[axis] // 2)
        return [], [axis, lo, self.random.randint((lo + x.shape[axis]) // 2, x.shape[axis])]

    def stride(self, x: Array) -> Choice:
        return [], [self.any_axis(x), self.random.choice([-20, -2, -1, 1, 2, 3])]

    def position(self, x: Array) -> Choice:
        axis = self.any_axis(x)
        return [], [axis, self.random.randrange(-x.shape[axis], x.shape[axis])]

    def order(self, x: Array) -> Choice:
        return [], self.random.sample(range(x.ndim), x.ndim)

    def refactoring(self, x: Array) -> Choice:
        shape, left = [], x.size
        for _ in range(self.random.randint(0, 3)):
            shape.append(self.random.choice([n for n in range(1, 300) if left % n == 0]))
            left //= shape[-1]
        shape.insert(self.random.randint(0, len(shape)), -1)
        return [], shape

    def widening(self, x: Array) -> Choice:
        return [], [self.random.choice([2, 17])] * self.random.randint(0, 1) + [n if n != 1 else self.random.choice([1, 3, 40]) for n in x.shape]

    def neighbour(self, x: Array) -> Choice:
        axis, shape = self.any_axis(x), list(x.shape)
        shape[axis] = self.random.choice([shape[axis], 0, 1, 5])
        return [self.fitting(shape, x.dtype.name)], [axis]

    def twin(self, x: Array) -> Choice:
        return [self.fitting(list(x.shape), x.dtype.name)], [self.random.randint(-x.ndim - 1, x.ndim)]

    def margins(self, x: Array) -> Choice:
        return [], [self.any_axis(x), self.random.choice([0, 1, 2, 9]), self.random.choice([0, 1, 3, 20]), self.random.randrange(5)]

    def patch(self, x: Array) -> Choice:
        shape = [self.random.choice([n, self.random.randint(0, n), max(n - 2, 0)]) for n in x.shape]
        return [self.fitting(shape, x.dtype.name)], [self.random.randint(0, n - m) for n, m in zip(x.shape, shape)]

    def places(self, length: int, shape: list[int], of: str = "int32") -> int:
        return self.add(Step("Input"), np.asarray(self.numbers.integers(-length, length, shape), of), True)

    def indices(self, x: Array) -> Choice:
        axis = self.any_axis(x)
        return [self.places(x.shape[axis], self.random.choice([[], [0], [3], [37], [2, 5]]))], [axis]

    def lines(self, x: Array) -> Choice:
        axis, shape = self.any_axis(x), [self.random.choice([n, n, 1]) for n in x.shape]
        if self.exact[first := next(i for i, v in enumerate(self.values) if v is x)] and x.dtype.kind != "c" and self.random.random() < 0.5:
            found = self.add(Step("ArgMax", [first], [axis]), np.asarray(np.argmax(x, axis)), True)
            return [self.add(Step("ExpandDims", [found], [axis]), np.expand_dims(self.values[found], axis), True)], [axis]
        shape[axis] = self.random.choice([1, 4, 19])
        return [self.places(x.shape[axis], shape, "int64")], [axis]

    def terms(self, x: Array) -> Choice:
        return [self.places(x.shape[0], [9]), self.fitting([9, *x.shape[1:]], x.dtype.name)], []

    def count(self, x: Array) -> Choice:
        axis = self.any_axis(x)
        return [], [self.random.randint(0, min(x.shape[axis], 12)), axis]

    def factor(self, x: Array) -> Choice:
        depth = x.shape[-1]
        return [self.fitting(self.random.choice([[depth], [depth, 3], [depth, 18], [2] + [1] * (x.ndim - 2) + [depth, 5]]), x.dtype.name)], []

    def disturbed(self) -> list[Array]:
        values: list[Array] = []
        for step, value, exact in zip(self.steps, self.values, self.exact):
            op, args = OPERATIONS.get(step.op), [values[a] for a in step.args]
            if op:
                value = np.asarray(op.model(*args, *([step.type] if step.op == "Convert" else step.ints)))
            if op and value.dtype.kind in "fc":
                if not exact and (op.error or step.op in ("Add", "Sub", "Mul")):
                    size = np.abs(op.model(*map(np.abs, args), *step.ints) if op.sums else value)
                    noise = self.numbers.choice([-1, 1], (2, *value.shape)) * max(op.error, 1) * (size * np.finfo(value.dtype).eps)
                    value = np.where(np.isfinite(value), value + (noise[0] + 1j * noise[1] if value.dtype.kind == "c" else noise[0]), value).astype(value.dtype)
                if step.op in ZERO_OF_ANY_SIGN:
                    value = np.where((value == 0) & (self.numbers.random(value.shape) < 0.5), -value, value)
            values.append(value)
        return values

    def slacks(self) -> list[Array]:
        slacks = [np.zeros(v.shape) for v in self.values]
        for _ in range(8):
            for i, (want, other) in enumerate(zip(self.values, self.disturbed())):
                same = (want == other) | (want != want) & (other != other)
                gap = np.abs(want.astype(complex) - other.astype(complex))
                slacks[i] = np.maximum(slacks[i], np.where(same, 0, np.where(np.isfinite(gap), 2 * gap, np.inf)))
        return slacks


np.seterr(all="ignore")
programs = []
for seed in range(FIRST, FIRST + COUNT):
    p = Program(seed)
    programs.append([vars(step) for step in p.steps])
    slacks = {f"slack{i}": np.asarray(slack, np.float32) for i, slack in enumerate(p.slacks())}
    np.savez(FOLDER / f"{seed}.npz", **{f"value{i}": v for i, v in enumerate(p.values)}, **slacks)
(FOLDER / "programs.json").write_text(json.dumps(programs))
