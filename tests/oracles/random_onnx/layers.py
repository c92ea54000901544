"""Steps with weights or windows, and blocks of transformers."""

from __future__ import annotations

import numpy as np
from onnx import TensorProto

from .arithmetic import broadcastable, with_constant
from .builder import Builder, Rejected, Step, Value


def padded(g: Builder, x: Value, operand: str) -> str:
    amounts = [[g.usually(g.one_of(0, 1, 1), 2, -1) for _ in x.dims[2:]] for _ in range(2)]
    value = g.usually(g.one_of(None, 0.0), 3.0, -50.0 if x.dtype.kind == "f" else 1.0)
    mode = g.usually(None, "edge", "reflect")
    if mode == "reflect":  # Too long a reflection makes ONNX Runtime read outside the tensor.
        shortest = min(min(run.shape) for run in x.runs)
        mode = mode if max(1, *amounts[0], *amounts[1]) < shortest else "edge"
    if g.opset >= 18 and g.chance(0.3):
        axes = [axis - x.rank for axis in reversed(range(2, x.rank))]
        return g.op("Pad", operand, pads=sum(amounts, []), value=value, mode=mode, axes=axes)
    pads = [g.usually(0, 0, 1), 0, *amounts[0], 0, 0, *amounts[1]]
    return g.op("Pad", operand, pads=pads, value=value, mode=mode)


def window(g: Builder, kernel: list[int], dilate: bool = True) -> dict[str, object]:
    params: dict[str, object] = {"strides": g.one_of(None, [g.one_of(1, 2) for _ in kernel])}
    if g.chance(0.25):
        return params | {"auto_pad": g.one_of("SAME_UPPER", "SAME_LOWER", "VALID")}
    if dilate and g.chance(0.15):
        params["dilations"] = [g.one_of(1, 2) for _ in kernel]
    return params | {"pads": g.one_of(None, [g.rng.randrange(k) for k in kernel * 2])}


def batch_norm(g: Builder, operand: str, channels: int) -> str:
    variance = g.constant(g.numbers.uniform(0.3, 2, channels))
    statistics = [g.weights(channels) for _ in range(3)]
    return g.op("BatchNormalization", operand, *statistics, variance, epsilon=g.one_of(None, 0.1))


def bias(g: Builder, *dims: int) -> str:
    return (
        "" if g.chance(0.35) else g.constant(np.zeros(dims)) if g.chance(0.2) else g.weights(*dims)
    )


def conv(g: Builder) -> str:
    x = g.pick(3, 4)
    y = with_constant(g, x, x.name) if g.chance(0.3) else x.name
    y = padded(g, x, y) if g.chance(0.4) else y
    channels = x.dims[1]
    group = g.one_of(1, 1, channels or 1, 2 if channels % 2 == 0 else 1)
    filters = g.one_of(channels, group * g.one_of(1, 2, 3))
    kernel = [g.one_of(1, 1, 2, 3) for _ in x.dims[2:]]
    if g.chance(0.75):
        op, w = "Conv", g.weights(filters, channels // group, *kernel)
    else:
        op, w = "ConvTranspose", g.weights(channels, filters // group, *kernel)
    params = window(g, kernel) | {"kernel_shape": g.one_of(None, kernel)}
    y = g.op(op, y, w, bias(g, filters), group=group, **params)
    return batch_norm(g, y, filters) if g.chance(0.3) else scaled(g, x, y)


def scaled(g: Builder, x: Value, operand: str) -> str:
    """Factors and terms after a layer, where they happen to fit its result."""
    for _ in range(g.one_of(0, 1, 2)):
        operand = with_constant(g, x, operand)
    return operand


def norms(g: Builder) -> str:
    x = g.pick(2, 3, 4)
    y = scaled(g, x, batch_norm(g, x.name, x.dims[1]))
    return batch_norm(g, y, x.dims[1]) if g.chance(0.3) else y


def quantized_conv(g: Builder) -> str:
    x = g.pick(3, 4, kinds="u")
    kernel = [g.one_of(1, 2) for _ in x.dims[2:]]
    w = g.constant(g.random_array([2, x.dims[1], *kernel], np.uint8))
    y, zero = padded(g, x, x.name), g.constant(g.one_of(0, 3))
    if g.chance(0.7):
        return g.op("ConvInteger", y, w, g.one_of(zero, ""), **window(g, kernel))
    scale, shift = g.constant(0.137, np.float32), g.constant([0, g.one_of(0, 40)], np.int32)
    return g.op("QLinearConv", y, scale, zero, w, scale, zero, scale, zero, shift)


def pool(g: Builder) -> str:
    x = g.pick(3, 4)
    y = g.op(g.one_of("Relu", "Abs", "Sigmoid", "Neg"), x) if g.chance(0.6) else x.name
    y = padded(g, x, y) if g.chance(0.8) else y
    kernel = [g.one_of(1, 2, 2, 3) for _ in x.dims[2:]]
    params = window(g, kernel, dilate=False) | {"ceil_mode": g.usually(None, 1)}
    if g.chance(0.5):
        return g.op("MaxPool", y, kernel_shape=kernel, **params)
    return g.op("AveragePool", y, kernel_shape=kernel, count_include_pad=g.one_of(0, 1), **params)


def dense(g: Builder) -> str:
    x = g.pick(1, 2, 2, 3, 3, 4)
    if x.rank == 1 and not x.is_static(0):  # ONNX Runtime multiplies vectors of any two lengths.
        raise Rejected
    y = with_constant(g, x, x.name) if g.chance(0.4) else x.name
    columns = g.one_of(1, 2, 3, x.dims[-1])
    flat = g.chance(0.25)
    y = g.op("Reshape", y, g.ints([-1, x.dims[-1]])) if flat else y
    w = g.usually([x.dims[-1], columns], [x.dims[-1]], [2, x.dims[-1], columns])
    y = g.op("MatMul", y, g.weights(*w))
    y = g.op("Reshape", y, g.ints([*g.usually(x.dims[:-1], x.dims[-2::-1]), -1])) if flat else y
    if g.chance(0.7):
        y = g.either_way("Add", y, g.weights(*g.usually([columns], [], [2, 1, columns])))
    if g.chance(0.15):
        return batch_norm(g, y, columns)
    y = g.op("Transpose", y) if g.chance(0.3) else y
    if g.chance(0.2) and x.rank > 1:
        return g.op("Div", g.op("MatMul", y, g.op("Transpose", x)), g.constant(2.5))
    return scaled(g, x, y)


def gemm(g: Builder) -> str:
    x = g.pick(2)
    turned, trans_a, trans_b = (g.one_of(0, 1) for _ in range(3))
    a = g.op("Transpose", x, perm=g.one_of(None, [1, 0])) if turned else x.name
    depth, columns = x.dims[1 - (turned ^ trans_a)], g.one_of(1, 2, 3)
    w = g.weights(*([columns, depth] if trans_b else [depth, columns]))
    c = bias(g, *g.one_of([columns], [1, columns], [], [x.dims[turned ^ trans_a], 1]))
    scales = {"alpha": g.one_of(None, 0.5), "beta": g.one_of(None, 2.0, 0.0)}
    y = g.op("Gemm", a, w, c, transA=trans_a, transB=trans_b, **scales)
    return batch_norm(g, y, columns) if g.chance(0.3) else scaled(g, x, y)


def product(g: Builder) -> str:
    x = g.pick(2, 3, 4)
    swap = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
    sides = [x.name, g.op("Transpose", g.like(x), perm=swap)]
    if g.chance(0.5):
        sides = [g.either_way("Mul", s, g.weights(*g.one_of([], [1]))) for s in sides]
    y = g.op("MatMul", *sides)
    return g.op("Div", y, g.constant(2.5)) if g.chance(0.5) else y


def einsum(g: Builder) -> str:
    x = g.pick(2, 3, 4)
    left = list("abcd"[: x.rank])
    size = dict(zip(left, x.dims, strict=True)) | {"k": g.one_of(1, 2, 3)}
    summed = g.usually(left[-1], *left)
    right = [*g.one_of([], left[:-2]), summed, "k"]
    out = [label for label in left if label != summed] + ["k"]
    for labels in (right, out):
        if g.chance(0.25):
            g.rng.shuffle(labels)
    terms = ["".join(labels) for labels in (left, right, out)]
    if g.chance(0.3):
        terms = [term.replace("".join(left[:-2]) or "-", "...") for term in terms]
    w = g.weights(*(g.usually(size[label], size[label], 1) for label in right))
    return g.op("Einsum", x, w, equation="{},{}->{}".format(*terms))


def norm(g: Builder) -> str:
    x = g.pick()
    halves = g.chance(0.2)
    v = g.op("Cast", g.op("Cast", x, to=TensorProto.FLOAT16), to=1) if halves else x.name

    def mean(of: str) -> str:
        axes = g.usually([g.one_of(-1, x.rank - 1)], [0], None)
        return g.op("ReduceMean", of, axes=axes, keepdims=g.usually(1, 1, 0))

    v = g.op("Sub", v, mean(v)) if g.chance(0.6) else v
    square = g.op("Mul", v, v) if g.chance(0.5) else g.op("Pow", v, g.constant(g.usually(2, 4)))
    eps = g.constant(np.full(g.usually([], broadcastable(g, x)), 0.1))
    root = g.op("Sqrt", g.either_way("Add", mean(square), eps))
    y = g.op("Div", v, root) if g.chance(0.5) else g.either_way("Mul", v, g.op("Reciprocal", root))
    if halves:
        y, g.dtype = g.op("Cast", y, to=TensorProto.FLOAT16), np.dtype(np.float16)
    for op in ("Mul", "Add"):
        if g.chance(0.7):
            y = g.either_way(op, y, g.weights(*g.usually(x.dims[-1:], broadcastable(g, x))))
    return g.op("Cast", y, to=TensorProto.FLOAT) if halves else y


def rotary(g: Builder) -> str:
    batch, length, pairs = g.dim(), g.dim(), g.one_of(1, 2)
    x = g.input([batch, g.one_of(1, 2), length, 2 * pairs])
    g.dtype = x.dtype
    if g.chance(0.5):
        angles = g.input([g.one_of(1, batch), g.usually(length, 1), pairs])
        twice = g.op("Concat", angles, g.usually(angles, g.op("Neg", angles)), axis=2)
        cos, sin = (g.op("Unsqueeze", g.op(f, twice), axes=[1]) for f in ("Cos", "Sin"))
    else:
        dims = [*g.usually([], x.dims[1:2]), g.usually(x.dims[2], 1), pairs]
        cos, sin = (g.constant(np.tile(g.numbers.uniform(-1, 1, dims), 2)) for _ in range(2))
    first = g.op("Slice", x, starts=[0], ends=[pairs], axes=[3])
    second = g.op("Slice", x, starts=[pairs], ends=[2**63 - 1], axes=[3])
    first, second = g.usually((first, second), (second, first))
    turned = g.op("Concat", g.op("Neg", second), first, axis=3)
    return g.either_way("Add", g.either_way("Mul", x, cos), g.either_way("Mul", turned, sin))


def attention(g: Builder) -> str:
    batch, rows, keys, heads = g.dim(), g.dim(), g.one_of(1, 3, "m"), g.one_of(1, 2)
    q = g.input([batch, heads, rows, 2])
    k, v = (g.input([g.usually(batch, 1), g.usually(heads, 1), keys, 2]) for _ in range(2))
    g.dtype = q.dtype
    scores = g.op("MatMul", q, g.op("Transpose", k, perm=[0, 1, 3, 2]))
    if g.chance(0.7):
        scores = g.op(g.one_of("Mul", "Div"), scores, g.constant(g.usually(1.5, -1.5)))
    if g.chance(0.5):
        mask = [*g.one_of([], [heads], [batch, 1], [1, heads]), g.usually(rows, 1), keys]
        scores = g.either_way("Add", scores, g.input(mask))
    return g.op("MatMul", g.op("Softmax", scores, axis=g.usually(3, 2)), v)


STEPS: list[Step] = [
    *(conv, conv, norms, quantized_conv, pool, dense, dense, gemm, product, einsum),
    *(norm, rotary, attention),
]
