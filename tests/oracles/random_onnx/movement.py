"""Steps that move elements, and the shape arithmetic that exporters write for them."""

from __future__ import annotations

import math

import numpy as np
from onnx import numpy_helper

from .builder import Builder, Step, Value

END = 2**63 - 1


def anything(g: Builder) -> Value:
    return g.pick(kinds=g.usually("fiub", "iub"))


def transpose(g: Builder) -> str:
    x = anything(g)
    order = list(range(x.rank))
    usual = [order[:-2] + order[:-3:-1], order[:1] + order[2:] + order[1:2]]
    usual.append(order[:1] + order[1:][-1:] + order[1:-1])
    perm = g.one_of(None, g.rng.sample(order, x.rank), *usual)
    return g.op("Transpose", x, perm=perm)


def regrouped(g: Builder, x: Value) -> list[list[int]]:
    """The axes of x in runs, each of which becomes one axis. An empty run is a new axis."""
    runs: list[list[int]] = []
    for axis in range(x.rank):
        if not runs or g.chance(0.65):
            runs += [[], []] if g.chance(0.1) else [[]]
        runs[-1].append(axis)
    return runs[::-1] if g.chance(0.15) else runs


def reshape(g: Builder) -> str:
    x = anything(g)
    target: list[int] = []
    for run in regrouped(g, x):
        size = math.prod(x.dims[axis] for axis in run)
        if run == [len(target)] and g.chance(0.6):
            target.append(0)
        elif not all(map(x.is_static, run)) or (-1 not in target and g.chance(0.2)):
            target.append(-1)
        else:
            target += [2, size // 2] if size % 2 == 0 and g.chance(0.3) else [size]
    y = g.op("Reshape", x, g.ints(target))
    if g.chance(0.8):
        return y
    back = [d if x.is_static(axis) else -1 for axis, d in enumerate(x.dims)]
    return g.op("Reshape", g.op("Abs", y), g.ints(g.usually(back, back[::-1])))


def size_of_axis(g: Builder, x: Value, shape: str, axis: int) -> str:
    """As a list of one, in any of the ways that exporters spell it."""
    index = g.one_of(axis, axis - x.rank) if g.opset >= 11 else axis
    way = g.rng.randrange(4 if g.opset >= 15 else 3)
    if way == 0:
        return g.op("Unsqueeze", g.op("Gather", shape, g.ints(index)), axes=[0])
    if way == 1:
        return g.op("Gather", shape, g.ints([index]), axis=0)
    if way == 2:
        return g.op("Slice", shape, starts=[index], ends=[axis + 1])
    return g.op("Shape", x, start=index, end=axis + 1)


def computed_shape(g: Builder, x: Value, runs: list[list[int]]) -> str:
    shape, parts = g.op("Shape", x), []
    dtype, g.dtype = g.dtype, np.dtype(np.int64)
    for run in runs:
        part = size_of_axis(g, x, shape, run[0]) if run else g.ints([1])
        for axis in run[1:]:
            part = g.op("Mul", part, size_of_axis(g, x, shape, axis))
        parts.append(part)
    g.dtype = dtype
    return g.op("Concat", *parts, axis=0)


def computed_reshape(g: Builder) -> str:
    x = anything(g)
    source = g.like(x)
    target = computed_shape(g, source, regrouped(g, source))
    operand = g.op("Flatten", x, axis=g.rng.randint(0, x.rank)) if g.chance(0.3) else x.name
    return g.op("Reshape", operand, target, allowzero=g.one_of(None, 1) if g.opset >= 14 else None)


def idle_reshape(g: Builder) -> str:
    """It changes nothing, but ONNX's inference does not see the shape through it."""
    x = anything(g)
    return g.op("Reshape", x, g.op("Abs" if g.chance(0.3) else "Identity", g.op("Shape", x)))


def size_arithmetic(g: Builder) -> str:
    x = anything(g)
    shape, g.dtype = g.op("Shape", x), np.dtype(np.int64)
    y = size_of_axis(g, x, shape, g.rng.randrange(x.rank))
    for _ in range(g.rng.randint(1, 4)):
        other = size_of_axis(g, x, shape, g.rng.randrange(x.rank))
        op = g.one_of("Add", "Sub", "Sub", "Mul", "Div", "Mod", "Min", "Max", "Equal", "Less")
        if op in ("Div", "Mod"):
            y = g.op(op, y, g.ints([g.one_of(2, 3, -2)]))
        elif op in ("Equal", "Less"):
            y = g.op("Where", g.op(op, y, g.ints([g.one_of(-1, 0, 1, 2)])), other, y)
        else:
            y = g.either_way(op, y, other if g.chance(0.5) else g.ints([g.one_of(-1, 0, 1, 3)]))
    return y


def unit_axes(g: Builder) -> str:
    x = anything(g)
    units = [axis for axis in range(x.rank) if x.is_static(axis) and x.dims[axis] == 1]
    if units and g.chance(0.6):
        axis = g.rng.choice(units)
        axes = [axis - x.rank if g.opset >= 11 and g.chance(0.3) else axis]
        return g.op("Squeeze", x, axes=g.usually(axes, None, units))
    if g.chance(0.25):
        return g.op("Flatten", x, axis=g.axis(x.rank))
    return g.op("Unsqueeze", x, axes=g.axes(x.rank + g.one_of(1, 2)))


def slice_of(g: Builder) -> str:
    x = anything(g)
    y = x.name
    for _ in range(g.one_of(1, 2)):
        axes = g.axes(x.rank)
        starts = [g.one_of(0, 0, 1, -1, -2) for _ in axes]
        ends = [g.one_of(END, END, 2, 3, -1, x.dims[axis]) for axis in axes]
        steps = [g.usually(1, 2) for _ in axes] if g.opset >= 10 and g.chance(0.5) else None
        if steps and g.chance(0.3):
            starts[0], ends[0], steps[0] = g.one_of(-1, 1, END), g.one_of(-END, 0), -1
        y = g.op("Slice", y, starts=starts, ends=ends, axes=axes, steps=steps)
    return y


def cut_and_join(g: Builder) -> str:
    x = anything(g)
    axis = g.axis(x.rank)
    cut = g.rng.randint(0, x.dims[axis])
    if g.chance(0.5):
        sizes = g.usually([cut, x.dims[axis] - cut], [x.dims[axis]])
        parts = g.outputs_of("Split", len(sizes), x, axis=axis, split=sizes)
    else:
        bounds = [(0, cut), (g.usually(cut, cut + 1), g.one_of(END, x.dims[axis], -1))]
        parts = [g.op("Slice", x, starts=[a], ends=[b], axes=[axis]) for a, b in bounds]
    parts = parts[::-1] if g.chance(0.3) else parts
    halves = x.is_static(axis) and 2 * cut == x.dims[axis] > 2
    return g.op("Concat", *parts, axis=g.one_of(axis, g.axis(x.rank)) if halves else axis)


def concat(g: Builder) -> str:
    x = anything(g)
    axis = g.one_of(0, x.rank - 1, g.axis(x.rank))
    inner = g.op("Concat", *(g.like(x) for _ in range(g.one_of(1, 2))), axis=axis)
    return g.op("Concat", g.like(x), inner, axis=axis) if g.chance(0.5) else inner


def join_and_cut(g: Builder) -> str:
    x = anything(g)
    axis = g.axis(x.rank)
    joined, size = g.op("Concat", x, g.op("Neg", g.like(x)), axis=axis), x.dims[axis]
    sizes = g.usually([size, size], [size - 1, size + 1])
    return g.op("Sub", *g.outputs_of("Split", 2, joined, axis=axis, split=sizes))


def sequence(g: Builder) -> str:
    x = g.pick()
    axis = g.axis(x.rank)
    if g.chance(0.5):
        split = g.ints(g.one_of(1, 2, 3, [1, max(1, x.dims[axis] - 1)]))
        items = g.op("SplitToSequence", x, split, axis=axis)
    else:
        items = g.op("SequenceConstruct", x) if g.chance(0.5) else g.op("SequenceEmpty")
        for _ in range(g.one_of(1, 2)):
            items = g.op("SequenceInsert", items, g.like(x), g.usually("", g.ints(0)))
    if g.chance(0.4):
        return g.op("ConcatFromSequence", items, axis=axis, new_axis=g.usually(None, 1))
    return g.op("SequenceAt", items, g.ints(g.one_of(0, 1, -1)))


def repeat(g: Builder) -> str:
    x = g.pick()
    if g.chance(0.25):
        return g.op("Tile", x, g.ints([g.usually(1, 2) for _ in x.dims]))
    if g.chance(0.25):
        return g.op("Expand", x, g.ints([g.one_of(1, 2) if d == 1 else 1 for d in [1, *x.dims]]))
    target = computed_shape(g, x, [[axis] for axis in range(x.rank)])
    if g.chance(0.3):
        fill = numpy_helper.from_array(np.array([g.one_of(0, 1, 2)], np.int32))
        wide = g.op("Cast", g.op("ConstantOfShape", target, value=fill), to=1)
    else:
        small = g.op("ReduceMax", g.like(x), axes=[g.rng.randrange(x.rank)])
        wide = g.op("Expand", small if g.chance(0.5) else g.weights(1), target)
    return g.either_way(g.one_of("Add", "Sub", "Mul"), wide, g.usually(x, g.weights()))


def pad(g: Builder) -> str:
    x = g.pick()
    pads = [g.one_of(0, 0, 0, 0, 1, g.usually(0, -1)) for _ in range(2 * x.rank)]
    return g.op("Pad", x, pads=pads, value=g.one_of(None, 1.5), mode=g.usually(None, "edge"))


def gather(g: Builder) -> str:
    x = anything(g)
    axis = g.axis(x.rank)
    if g.chance(0.5):
        return g.op("Unsqueeze", g.op("Gather", x, g.ints(0), axis=axis), axes=[g.usually(axis, 0)])
    if g.chance(0.3):
        return g.op("Gather", x, g.ints(range(x.dims[axis])[:: g.usually(1, -1)]), axis=axis)
    picks = [g.op("Gather", x, g.ints([g.one_of(0, -1)]), axis=axis) for _ in range(2)]
    return g.op("Concat", *picks, axis=g.usually(axis, g.axis(x.rank)))


def scatter(g: Builder) -> str:
    x = g.pick()
    if g.chance(0.5):
        count = g.op("Gather", g.op("Shape", x), g.ints(0))
        rows = g.op("Unsqueeze", g.op("Range", g.ints(0), count, g.ints(1)), axes=[1])
    else:
        rows = g.ints(np.arange(x.dims[0])[:: g.usually(1, -1), None])
    return g.op("ScatterND", x, rows, g.op("Neg", g.like(x)), reduction=g.usually(None, "add"))


STEPS: list[Step] = [
    *(transpose, transpose, transpose, reshape, reshape, computed_reshape, size_arithmetic),
    *(unit_axes, slice_of, cut_and_join, join_and_cut, concat, sequence),
    *(repeat, pad, gather, scatter, idle_reshape, idle_reshape),
]
