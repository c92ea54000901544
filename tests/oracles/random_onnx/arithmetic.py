"""Elementwise steps, casts and reductions."""

from __future__ import annotations

import numpy as np
from onnx import TensorProto, helper

from .builder import Builder, Step, Value


def broadcastable(g: Builder, x: Value) -> list[int]:
    """A shape for a constant beside x: mostly one number or one axis, and at times wider than x."""
    dims = [d if x.is_static(axis) else 1 for axis, d in enumerate(x.dims)]
    axis = g.one_of(min(1, x.rank - 1), x.rank - 1, g.rng.randrange(x.rank))
    along = [dims[axis]] + [1] * (x.rank - 1 - axis)
    wider = g.one_of([1] * (x.rank + 1), [2] + [1] * x.rank, [3 if d == 1 else 1 for d in dims])
    shape: list[int] = g.usually(g.one_of([], [1], along, along, [1] * axis + along), dims, wider)
    return shape


def with_constant(g: Builder, x: Value, operand: str) -> str:
    """`operand`, which has about the shape of x, combined with a constant."""
    dims = broadcastable(g, x)
    varied = g.numbers.choice([-2, -0.5, 0.3, 1, 1.5, 3], dims)
    constant = g.constant(varied if g.chance(0.75) else np.full(dims, g.one_of(0, 1, 1, 1e-9)))
    op = g.one_of("Add", "Add", "Mul", "Mul", "Mul", "Sub", "Div")
    if op == "Div" and x.dtype.kind != "f":
        return g.op(op, operand, g.constant(g.one_of(1, 2)))
    return g.op(op, operand, constant) if op == "Div" else g.either_way(op, operand, constant)


def affine(g: Builder) -> str:
    x = g.pick(kinds=g.usually("f", "i"))
    y = with_constant(g, x, x.name)
    return with_constant(g, x, y) if g.chance(0.3) else y


def binary(g: Builder) -> str:
    x = g.pick()
    return g.op(g.one_of("Add", "Sub", "Mul", "Min", "Max", "Sum", "Mean"), x, g.like(x))


def unary(g: Builder) -> str:
    names = "Relu Abs Neg Floor Ceil Round Sign Sigmoid Tanh LeakyRelu Identity Dropout Sum Max"
    op = g.one_of(*names.split())
    y = g.op(op, g.pick(kinds="fi"))
    return g.op(op, y) if g.chance(0.3) else y


def clamp(g: Builder) -> str:
    x = g.pick(kinds="fi")
    y = x.name
    for _ in range(g.one_of(1, 2, 2)):
        low, high = g.one_of(None, -2.0, 0.0, 1.0), g.one_of(None, -1.0, 1.0, 2.0, 6.0)
        op = g.one_of("Clip", "Relu", "Min", "Max", "Min", "Max")
        if op in ("Min", "Max"):
            dims = g.one_of([], broadcastable(g, x))
            bounds = [g.constant(g.random_array(dims, x.dtype)) for _ in range(g.usually(1, 2))]
            y = g.op(op, *g.rng.sample([y, *bounds], len(bounds) + 1))
        else:
            y = g.op(op, y, min=low, max=high) if op == "Clip" else g.op(op, y)
    return y


def hard_swish(g: Builder) -> str:
    x = g.pick()
    three = g.constant(np.full(g.usually([], broadcastable(g, x)), g.usually(3, 2.5)))
    y = g.op("Clip", g.either_way("Add", x, three), min=0.0, max=g.usually(6.0, 5.0, None))
    if g.chance(0.6):
        y = g.either_way("Mul", g.usually(x, g.like(x)), y)
    if g.chance(0.5):
        return g.op("Div", y, g.constant(g.usually(6, 5)))
    return g.either_way("Mul", y, g.constant(g.usually(1 / 6, 0.17)))


def gelu(g: Builder) -> str:
    x = g.pick()
    if g.chance(0.5):
        curve = g.op(
            "Erf", g.op("Div", g.usually(x, g.like(x)), g.constant(g.usually(2**0.5, 1.5)))
        )
    else:
        cube = g.op("Pow", x, g.constant(g.usually(3, 2)))
        inner = g.either_way("Add", x, g.either_way("Mul", cube, g.constant(0.044715)))
        curve = g.op("Tanh", g.either_way("Mul", inner, g.constant(g.usually(0.7978846, 0.7))))
    half = g.constant(np.full(g.usually([], broadcastable(g, x)), g.usually(0.5, 0.6)))
    factors = [x.name, half, g.either_way("Add", curve, g.constant(1))]
    g.rng.shuffle(factors)
    return g.either_way("Mul", g.op("Mul", *factors[:2]), factors[2])


def cast(g: Builder) -> str:
    x = g.pick(kinds=g.one_of("f", "iub", "uib", "bui"))
    floats = [TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16]
    whole = [TensorProto.BOOL, TensorProto.INT8, TensorProto.INT32, TensorProto.INT64]
    if any(node.op_type == "Cast" and x.name in node.output for node in g.whole.nodes):
        whole.remove(TensorProto.BOOL)  # ONNX Runtime would skip the truncation before it.
    y = g.op("Cast", x, to=g.one_of(*floats, *whole))
    if g.chance(0.2):
        return g.op("CastLike", y, x)
    own = helper.np_dtype_to_tensor_dtype(x.dtype)
    return g.op("Cast", y, to=g.one_of(own, own, TensorProto.FLOAT, TensorProto.INT64))


def requantize(g: Builder) -> str:
    x = g.pick(kinds="u")
    scale, zero = g.constant(0.37, np.float32), g.constant(3)
    real = g.op("DequantizeLinear", x, scale, zero)
    other_scale = g.usually(scale, g.constant(0.11, np.float32))
    return g.op("QuantizeLinear", real, other_scale, g.usually(zero, g.constant(5)))


def choose(g: Builder) -> str:
    x = g.pick()
    condition = g.op(g.one_of("Less", "Greater"), x, g.constant(0.5))
    if g.chance(0.3):
        fixed = g.constant(np.full(broadcastable(g, x), g.chance(0.5)), np.bool_)
        condition = g.one_of(fixed, g.either_way(g.one_of("And", "Or"), condition, fixed))
    condition = g.op("Not", condition) if g.chance(0.7) else condition
    return g.op("Where", condition, g.like(x), g.weights(*broadcastable(g, x)))


def reduce(g: Builder) -> str:
    x = g.pick()
    # ONNX Runtime misreads the negative axes of an empty tensor.
    axes = g.axes(x.rank) if all(run.size for run in x.runs) else [g.rng.randrange(x.rank)]
    op = g.one_of("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceL2")
    y = g.op(op, x, axes=g.usually(axes, None), keepdims=g.one_of(0, 0, 1, None))
    if g.chance(0.4):
        return y
    return g.op(g.one_of("Unsqueeze", "Squeeze"), y, axes=g.usually(axes, [0]))


def along_axis(g: Builder) -> str:
    x = g.pick()
    axis = g.axis(x.rank) if all(run.size for run in x.runs) else g.rng.randrange(x.rank)
    return g.op(g.one_of("Softmax", "LogSoftmax", "ArgMax"), x, axis=g.usually(axis, None))


STEPS: list[Step] = [
    *(affine, affine, affine, binary, unary, clamp, hard_swish, gelu),
    *(cast, requantize, choose, reduce, along_axis),
]
