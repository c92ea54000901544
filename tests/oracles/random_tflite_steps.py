"""The steps that random TFLite graphs grow by. Each adds a few nodes after a value."""

from __future__ import annotations

import math
from dataclasses import replace

from random_tflite_graph import OPEN, Graph, Step, Value, need

FACTORS = (-2, -0.5, 0.25, 0.5, 1, 1.5, 2)


def need_image(x: Value) -> None:
    need(len(x.shape) == 4 and OPEN not in x.shape[1:])


def need_floats(x: Value) -> None:
    need(x.steps is None and len(x.shape) <= 4)


def unary(g: Graph, x: Value) -> Value:
    if x.steps or g.chance(0.6):
        return g.node(g.rescaled(x, 0.3), g.word("Relu", "Relu", "Relu6", "ReluN1To1"), x)
    need_floats(x)
    return g.node(x, g.word("Abs", "Neg", "Tanh", "Logistic", "HardSwish", "Elu"), x)


def with_constant(g: Graph, x: Value) -> Value:
    need_floats(x)
    op = g.word("Add", "Add", "Mul", "Mul", "Sub", "Div")
    numbers = (1 if op in ("Mul", "Div") else 0,) if g.chance(0.2) else FACTORS
    if g.chance(0.1):  # This one widens the result.
        shape = (g.size(1, 2), *(1 for _ in x.shape))
        return g.node(x, op, x, g.constant(shape, *numbers), shape=shape[:1] + x.shape)
    operands: list[object] = [x, g.constant(g.broadcastable(x), *numbers)]
    if op != "Div" and g.chance(0.3):
        operands.reverse()
    return g.node(x, op, *operands, g.activation())


def with_peer(g: Graph, x: Value) -> Value:
    need(len(x.shape) <= 4)
    if g.chance(0.2):
        return g.node(x, g.word("Maximum", "Minimum"), x, g.peer(x))
    return g.node(
        g.rescaled(x, 0.7), g.word("Add", "Add", "Sub", "Mul"), x, g.peer(x), g.activation()
    )


def norm(g: Graph, x: Value) -> Value:
    """A batch norm as converters leave it, perhaps before a Relu and a convolution."""
    need_floats(x)
    factors = FACTORS[2:] if g.chance(0.7) else (0, *FACTORS)
    y = g.node(x, "Mul", x, g.constant(g.broadcastable(x), *factors))
    y = g.node(x, "Add", y, g.constant(g.broadcastable(x), *FACTORS))
    if g.chance(0.5):
        return y
    y = g.node(x, "Relu", y)
    return convolve(g, pad(g, y) if g.chance(0.3) else y)


def clamp(g: Graph, x: Value) -> Value:
    need_floats(x)
    bounds = [("Minimum", g.pick(6, 6, 6, 5)), ("Maximum", g.pick(0, 0, 0, -1))]
    for op, bound in g.rng.sample(bounds, g.size(1, 2)):
        x = g.node(x, op, x, g.constant(g.broadcastable(x), bound))
    return x


def spelled_activation(g: Graph, x: Value) -> Value:
    need_floats(x)
    other = x if g.chance(0.85) else g.peer(x)
    if g.chance(0.5):
        gate = g.node(x, "Relu6", g.node(x, "Add", other, g.pick(3, 3, 3, 2)))
        return g.node(x, "Mul", g.node(x, "Mul", x, gate), g.pick(0.16666667, 0.16666667, 0.17))
    below = g.node(x, "Sub", x, g.node(x, "Abs", other), g.activation())
    below = g.node(x, "Mul", below, g.constant(g.broadcastable(x), *FACTORS))
    below = g.node(x, "Mul", below, 0.5) if g.chance(0.5) else below
    return g.node(x, "Add", g.node(x, "Relu", x), below, g.activation())


def quotient(g: Graph, x: Value) -> Value:
    need_floats(x)
    positive = g.node(x, "Add", g.node(x, "Abs", x), 0.5)
    divisor = g.node(x, "Sqrt", positive) if g.chance(0.5) else g.node(x, "Mul", positive, 1.5)
    return g.node(x, "Div", g.pick(1, 1, 3), divisor, g.activation())


def window(g: Graph, x: Value) -> tuple[list[int], list[int], str]:
    """Its height and width, those of the result, and the parameters that all windows have."""
    need_image(x)
    kernel, strides, same = (
        [g.size(1, 3), g.size(1, 3)],
        [g.size(1, 2), g.size(1, 2)],
        g.chance(0.5),
    )
    sizes = [(x.shape[i + 1] - (1 if same else kernel[i])) // strides[i] + 1 for i in (0, 1)]
    need(min(sizes) > 0)
    padding = "SAME" if same else "VALID"
    return kernel, sizes, f"padding: {padding}, stride_h: {strides[0]}, stride_w: {strides[1]}"


def convolve(g: Graph, x: Value) -> Value:
    need_floats(x)
    kernel, sizes, options = window(g, x)
    if g.chance(0.6):
        op, count = "Conv2D", g.size(1, 4)
        weights = g.weights(count, *kernel, x.shape[3])
    else:
        op, count = "DepthwiseConv2D", x.shape[3] * g.size(1, 2)
        weights = g.weights(1, *kernel, count)
    shape = (x.shape[0], *sizes, count)
    return g.node(x, op, x, weights, g.weights(count), options, g.activation(), shape=shape)


def convolve_back(g: Graph, x: Value) -> Value:
    need_floats(x)
    need_image(x)
    need(OPEN not in x.shape)
    kernel, stride, same, count = g.size(2, 4), g.size(1, 2), g.chance(0.4), g.size(1, 3)
    sizes = [n * stride if same else (n - 1) * stride + kernel for n in x.shape[1:3]]
    shape = [x.shape[0], *sizes, count]
    options = f"padding: {'SAME' if same else 'VALID'}, stride_h: {stride}, stride_w: {stride}"
    bias = g.weights(count) if g.chance(0.5) else ""
    weights = g.weights(count, kernel, kernel, x.shape[3])
    y = g.node(x, "TransposeConv", shape, weights, x, bias, options, g.activation(), shape=shape)
    if g.chance(0.5):
        return y
    begin = [0, g.size(0, 1), g.size(0, 1), g.size(0, count - 1)]
    shape = [
        n - at * (2 if i < 3 and g.chance(0.8) else 1)
        for i, (n, at) in enumerate(zip(shape, begin, strict=True))
    ]
    need(min(shape) > 0)
    return g.node(y, "Slice", y, begin, shape, shape=shape)


def pool(g: Graph, x: Value) -> Value:
    kernel, sizes, options = window(g, x)
    options += f", filter_height: {kernel[0]}, filter_width: {kernel[1]}"
    op = g.word("MaxPool2D", "MaxPool2D", "AveragePool2D")
    return g.node(x, op, x, options, g.activation(), shape=(x.shape[0], *sizes, x.shape[3]))


def dense(g: Graph, x: Value) -> Value:
    need_floats(x)
    need(x.shape and x.shape[-1] != OPEN)
    count, rows = g.size(1, 4), math.prod(x.shape[:-1])
    keep = rows < OPEN or g.chance(0.5)
    shape = (*x.shape[:-1], count) if keep else (rows, count)

    def layer() -> Value:
        bias = g.weights(count) if g.chance(0.7) else ""
        weights, options = g.weights(count, x.shape[-1]), f"keep_num_dims: {str(keep).lower()}"
        return g.node(x, "FullyConnected", x, weights, bias, options, g.activation(), shape=shape)

    y = layer()
    return g.node(y, "Add", y, layer(), g.activation()) if g.chance(0.25) else y


def pad(g: Graph, x: Value) -> Value:
    need(0 < len(x.shape) <= 4)
    axes = [1, 2] if len(x.shape) == 4 and g.chance(0.7) else g.axes(x)
    amounts = [
        [g.size(0, 2), g.size(0, 2)] if i in axes and n != OPEN else [0, 0]
        for i, n in enumerate(x.shape)
    ]
    shape = [n + sum(pair) for n, pair in zip(x.shape, amounts, strict=True)]
    if x.steps or g.chance(0.4):
        y = g.node(x, "Pad", x, amounts, shape=shape)
    else:
        x = g.node(x, "Relu", x) if g.chance(0.6) else x
        y = g.node(x, "PadV2", x, amounts, g.pick(0, -1, -9, 1), shape=shape)
    return pool(g, y) if g.chance(0.5) else y


def reduce(g: Graph, x: Value) -> Value:
    need(len(x.shape) <= 4)
    axes, keep = g.axes(x), g.chance(0.5)
    shape = [1 if i in axes else n for i, n in enumerate(x.shape) if keep or i not in axes]
    need(shape)
    spelled = [axis - len(x.shape) if g.chance(0.3) else axis for axis in axes]
    op = g.word("Mean", "Mean", "Mean", "Sum", "ReduceMax")
    y = g.node(x, op, x, spelled, f"keep_dims: {str(keep).lower()}", shape=shape)
    return reduce(g, y) if g.chance(0.3) else y


def permuted(g: Graph, x: Value, perm: list[int]) -> Value:
    return g.node(x, "Transpose", x, perm, shape=[x.shape[axis] for axis in perm])


def transpose(g: Graph, x: Value) -> Value:
    """Often there and back, around other steps."""
    need(len(x.shape) > 1)
    perm = g.rng.sample(range(len(x.shape)), len(x.shape))
    y = permuted(g, x, perm)
    if g.chance(0.3):
        return y
    for _ in range(g.size(0, 3)):
        y = g.rng.choice([unary, with_constant, with_peer, pad, join, split, reduce, cut])(g, y)
    return permuted(g, y, [perm.index(i) for i in sorted(perm)]) if len(y.shape) == len(perm) else y


def global_pool(g: Graph, x: Value) -> Value:
    """As exports from PyTorch have it, with the channels first."""
    need_image(x)
    y = permuted(g, x, [0, 3, 1, 2])
    y = g.node(g.rescaled(y, 0.5), "Mean", y, [2, 3], "keep_dims: true", shape=(*y.shape[:2], 1, 1))
    return permuted(g, y, [0, 2, 3, 1])


def reshape(g: Graph, x: Value) -> Value:
    shape, rest = [], abs(math.prod(x.shape))
    for _ in range(g.size(0, 3)):
        shape.append(g.rng.choice([n for n in range(1, rest + 1) if rest % n == 0]))
        rest //= shape[-1]
    shape = [OPEN] * x.shape.count(OPEN) + shape + [rest]
    y = g.node(x, "Reshape", x, shape, shape=shape)
    if not x.shape or g.chance(0.5):
        return y
    for _ in range(g.size(0, 2)):
        y = g.rng.choice([unary, with_peer])(g, y)
    if g.chance(0.7):
        return g.node(y, "Reshape", y, list(x.shape), shape=x.shape)
    return g.node(y, "Reshape", y, f"Shape({x})", shape=x.shape)


def unit_axis(g: Graph, x: Value) -> Value:
    if 1 in x.shape and len(x.shape) > 1 and g.chance(0.6):
        at = x.shape.index(1)
        return g.node(
            x, "Squeeze", x, f"squeeze_dims: [{at}]", shape=x.shape[:at] + x.shape[at + 1 :]
        )
    at = g.size(0, len(x.shape))
    op, axis = ("ExpandDims", str(at)) if g.chance(0.7) else ("Pack", f"axis: {at}")
    return g.node(x, op, x, axis, shape=(*x.shape[:at], 1, *x.shape[at:]))


def resized(x: Value, axis: int, size: int) -> list[int]:
    return [size if i == axis else n for i, n in enumerate(x.shape)]


def join(g: Graph, x: Value) -> Value:
    axis, parts = g.fixed_axis(x), [x] + [g.peer(x) for _ in range(g.size(0, 2))]
    shape = resized(x, axis, x.shape[axis] * len(parts))
    return g.node(x, "Concatenation", *parts, f"axis: {axis}", shape=shape)


def split(g: Graph, x: Value) -> Value:
    axis = g.fixed_axis(x)
    count = g.rng.choice([n for n in (1, 2, 3) if x.shape[axis] % n == 0])
    size = x.shape[axis] // count
    shapes = [resized(x, axis, size)] * count
    if g.chance(0.5):
        return g.nodes(x, "Split", (axis, x, f"num_splits: {count}"), shapes)[-1]
    return g.nodes(x, "SplitV", (x, [size] * (count - 1) + [-1], axis), shapes)[-1]


def cut(g: Graph, x: Value) -> Value:
    axis = g.fixed_axis(x)
    length, zeros = x.shape[axis], Value("", (0,) * len(x.shape))
    start = g.size(0, length - 1) if g.chance(0.5) else 0
    if g.chance(0.4):
        sizes = resized(x, axis, g.size(1, length - start))
        return g.node(x, "Slice", x, resized(zeros, axis, start), sizes, shape=sizes)
    stride, end = g.rng.choice([1, 1, 2, -1]), g.rng.choice([-1, length, 99, -99])
    count = len(range(length)[start:end:stride])
    need(count > 0)
    lists = (
        resized(zeros, axis, start),
        resized(zeros, axis, end),
        [n or 1 for n in resized(zeros, axis, stride)],
    )
    others = (1 << len(x.shape)) - 1 - (1 << axis)
    masks = f"begin_mask: {others}, end_mask: {others}"
    return g.node(x, "StridedSlice", x, *lists, masks, shape=resized(x, axis, count))


def requantize(g: Graph, x: Value) -> Value:
    """Computed floats are never quantized, since that would blow their rounding up to a step."""
    need(x.steps)
    source = g.node(replace(x, steps=None), "Dequantize", x) if g.chance(0.6) else x
    if source.steps is None and g.chance(0.3):
        return source
    return g.node(g.rescaled(x, 0.4), "Quantize", source)


STEPS: dict[Step, int] = {
    unary: 5,
    with_constant: 7,
    with_peer: 3,
    norm: 2,
    clamp: 1,
    spelled_activation: 1,
    quotient: 1,
    convolve: 5,
    convolve_back: 2,
    pool: 1,
    dense: 2,
    pad: 2,
    reduce: 1,
    global_pool: 1,
    transpose: 4,
    reshape: 2,
    unit_axis: 1,
    join: 1,
    split: 1,
    cut: 1,
    requantize: 2,
}
