"""Puts a step into a subgraph, which captures the values that it reads."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import onnx
from onnx import helper

from .builder import Builder, Error, Step, info_of


def subgraph(
    g: Builder, build: Callable[[], list[str]], inputs: list[onnx.ValueInfoProto]
) -> onnx.GraphProto:
    outer, g.draft.nodes = g.draft.nodes, []
    outputs = [onnx.ValueInfoProto(name=g.op("Identity", name)) for name in build()]
    inner, g.draft.nodes = g.draft.nodes, outer
    return helper.make_graph(inner, g.name(), inputs, outputs)


def with_error_of(g: Builder, result: str, graphs: list[onnx.GraphProto]) -> str:
    g.errors[result] = max(g.errors.get(o.name, Error.NONE) for b in graphs for o in b.output)
    return result


def branch(g: Builder, step: Step) -> str:
    """Mostly both branches make the same choices, and so have one shape."""
    choices = g.rng.getstate()
    taken = subgraph(g, lambda: [step(g)], [])
    if g.chance(0.7):
        g.rng.setstate(choices)
    other = subgraph(g, lambda: [g.op("Neg", step(g))], [])
    condition = g.constant(g.chance(0.5), np.bool_) if g.chance(0.5) else g.input([], bool).name
    return with_error_of(
        g, g.op("If", condition, then_branch=taken, else_branch=other), [taken, other]
    )


def loop(g: Builder, step: Step) -> str:
    """Its result is the step's, stacked."""
    count, going = info_of(g.name(), np.dtype(np.int64), []), info_of(g.name(), np.dtype(bool), [])
    body = subgraph(g, lambda: [going.name, step(g)], [count, going])
    result = g.op("Loop", g.ints(g.one_of(1, 2)), g.constant(True, np.bool_), body=body)
    return with_error_of(g, result, [body])


def nested(step: Step) -> Step:
    return lambda g: branch(g, step) if g.chance(0.7) else loop(g, step)
