"""Seeded TFLite graphs as text, made of the rules' patterns and near misses of them."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

OPEN = -1  # The size of the one open dimension. No step changes it.
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Value:
    name: str
    shape: Shape
    steps: tuple[float, int] | None = None  # The scale and zero point of an int8 tensor.

    def __str__(self) -> str:
        return self.name

    def declared(self) -> str:
        dims = ", ".join("n" if n == OPEN else str(n) for n in self.shape)
        if self.steps is None:
            return f"{self.name}: f32[{dims}]"
        scale, zero = self.steps
        return f"{self.name}: i8[{dims}] quantized(scale: [{scale}], zero_point: [{zero}])"


class Unfit(Exception):
    """A step does not apply to the value that it was given."""


def need(condition: object) -> None:
    if not condition:
        raise Unfit


class Graph:
    """Its values' names start with `prefix`, so that one model can hold many graphs."""

    def __init__(self, seed: int, prefix: str) -> None:
        self.rng = random.Random(seed)
        self.prefix = prefix
        self.lines: list[str] = []
        self.inputs: list[Value] = []
        self.values: list[Value] = []

    def chance(self, p: float) -> bool:
        return self.rng.random() < p

    def pick(self, *choices: float) -> float:
        return self.rng.choice(choices)

    def word(self, *choices: str) -> str:
        return self.rng.choice(choices)

    def size(self, low: int, high: int) -> int:
        return self.rng.randint(low, high)

    def input(self, shape: Shape, steps: tuple[float, int] | None) -> Value:
        self.inputs.append(Value(f"{self.prefix}x{len(self.inputs)}", shape, steps))
        return self.inputs[-1]

    def node(
        self, like: Value, op: str, *args: object, shape: Sequence[int] | None = None
    ) -> Value:
        """A node whose result is as `like`, but for its `shape`."""
        return self.nodes(like, op, args, [like.shape if shape is None else shape])[0]

    def nodes(
        self, like: Value, op: str, args: Sequence[object], shapes: Sequence[Sequence[int]]
    ) -> list[Value]:
        need(all(abs(math.prod(shape)) <= 2000 and len(shape) <= 5 for shape in shapes))
        results = [
            Value(f"{self.prefix}v{len(self.values) + i}", tuple(shape), like.steps)
            for i, shape in enumerate(shapes)
        ]
        given = ", ".join(str(arg) for arg in args if arg != "")
        self.lines.append(f"{', '.join(v.declared() for v in results)} = {op}({given})")
        self.values += results
        return results

    def weights(self, *shape: int) -> str:
        return f"f32{list(shape)}(random {self.size(0, 3 if self.chance(0.2) else 10**6)})"

    def constant(self, shape: Sequence[int], *choices: float) -> str:
        numbers = ", ".join(str(self.pick(*choices)) for _ in range(math.prod(shape)))
        return f"f32{list(shape)}({numbers})"

    def broadcastable(self, x: Value) -> Shape:
        """Mostly along the channels or a scalar; sometimes along other axes."""
        if self.chance(0.25):
            return ()
        along = [len(x.shape) - 1] if self.chance(0.7) else self.axes(x)
        shape = [n if i in along and n != OPEN else 1 for i, n in enumerate(x.shape)]
        while shape and shape[0] == 1 and self.chance(0.7):
            del shape[0]
        return tuple(shape)

    def axes(self, x: Value) -> list[int]:
        need(x.shape)
        return self.rng.sample(range(len(x.shape)), self.size(1, min(2, len(x.shape))))

    def fixed_axis(self, x: Value) -> int:
        axis = self.axes(x)[0]
        need(x.shape[axis] != OPEN)
        return axis

    def activation(self) -> str:
        option = self.word("RELU", "RELU6", "RELU_N1_TO_1")
        return f"fused_activation_function: {option}" if self.chance(0.15) else ""

    def rescaled(self, x: Value, p: float) -> Value:
        steps = self.pick(0.02, 0.05, 0.1, 0.3), self.size(-3, 3) * 40
        return replace(x, steps=steps) if x.steps and self.chance(p) else x

    def peer(self, x: Value) -> Value:
        """A value of x's type: x itself, another, or a new input."""
        alike = [v for v in self.inputs + self.values if replace(v, name=x.name) == x]
        return self.rng.choice(alike) if self.chance(0.8) else self.input(x.shape, x.steps)


Step = Callable[[Graph, Value], Value]


def grown(seed: int, prefix: str, steps: dict[Step, int]) -> tuple[Graph, list[Value]]:
    """A graph and its outputs. `steps` says how often each is tried."""
    graph = Graph(seed, prefix)
    shape = [graph.size(1, 5) for _ in range(4 if graph.chance(0.6) else graph.size(1, 3))]
    if len(shape) > 1:
        shape[0] = OPEN if graph.chance(0.3) else graph.size(1, 2)
    last = graph.input(tuple(shape), (0.05, graph.size(-9, 9)) if graph.chance(0.2) else None)
    outputs, size = [], graph.size(3, 16)
    while len(graph.values) < size:
        if graph.values and graph.chance(0.08):
            outputs.append(last)
            last = graph.rng.choice(graph.values)
        step = graph.rng.choices(list(steps), list(steps.values()))[0]
        try:
            last = step(graph, last)
        except Unfit:
            continue
    outputs += [last] + [value for value in graph.values if graph.chance(0.04)]
    return graph, [v for v in dict.fromkeys(outputs) if v not in graph.inputs] or graph.values[-1:]
