#!/usr/bin/env python3
"""Run random TFLite graphs through the default pipeline, and compare in the TFLite interpreter.

Each must keep its results, and a second run must change nothing. Many graphs share a model, for
speed; a model that fails is halved until the graphs at fault are found, and they are printed.
"""

from __future__ import annotations

import argparse
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from random_tflite_graph import grown
from random_tflite_steps import STEPS
from tflite_runs import Refused, apply, first_difference, interpret, write_model

GRAPHS_IN_A_MODEL = 25
MOST_FAULTS = 10


def model_text(seeds: range) -> str:
    """The graphs side by side. Every tenth is a subgraph, which both branches of an If run."""
    inputs, lines, outputs = ["taken: bool[1]"], [], []
    functions: list[str] = []
    for seed in seeds:
        graph, results = grown(seed, f"g{seed}_", STEPS)
        declared = [value.declared() for value in graph.inputs]
        inputs += declared
        outputs += results
        if seed % 10 > 0:
            lines += graph.lines
            continue
        index = len(functions) + 1
        body = "\n  ".join([*graph.lines, "return " + ", ".join(map(str, results))])
        functions.append(
            f'function "tfl"."subgraph_{index}" ({", ".join(declared)}) {{\n  {body}\n}}\n'
        )
        lines.append(
            f"{', '.join(value.declared() for value in results)} = "
            f"If(taken, {', '.join(map(str, graph.inputs))}, "
            f"then_subgraph_index: {index}, else_subgraph_index: {index})"
        )
    body = "\n  ".join([*lines, "return " + ", ".join(map(str, outputs))])
    return f"target tfl\ngraph ({', '.join(inputs)}) {{\n  {body}\n}}\n" + "".join(functions)


def lines_of(graft: str, model: Path) -> list[str]:
    """Its text, without the numbers in the names that the writer makes up."""
    apply(graft, model, model.with_suffix(".graph"), "--pipeline", "none")
    text = re.sub(r"/shape_\d+", "", model.with_suffix(".graph").read_text())
    return sorted(text.splitlines())


def check_second_run(graft: str, model: Path) -> None:
    again = model.with_stem("again")
    late = [count["name"] for count in apply(graft, model, again)["rules"] if count["rewrites"] > 0]
    # The Reshape that copies an output is dropped by each run, and written again.
    if late and lines_of(graft, model) != lines_of(graft, again):
        raise Refused(f"a second run still applies {', '.join(late)}")


def compare(graft: str, text: str, flags: list[str]) -> Counter[str]:
    """Returns the rewrites by rule. Raises Refused for any fault."""
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "before.tflite"), Path(folder, "after.tflite")
        try:
            want = interpret(write_model(graft, text, before))
        except Refused as error:
            raise Refused(f"the graph itself is not valid: {error}") from error
        report = apply(graft, before, after, *flags)
        got = interpret(after)
        # The interpreter can get the original wrong: a node after two Reshapes works in place,
        # though the first Reshape has another consumer.
        if first_difference(want, got):
            want = interpret(before, in_place=False)
        if why := first_difference(want, got):
            raise Refused(why)
        if not flags:
            check_second_run(graft, after)
    return +Counter({count["name"]: count["rewrites"] for count in report["rules"]})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default="build/bin/graft")
    parser.add_argument("--graphs", type=int, default=250, help="how many (default: 250)")
    parser.add_argument("--seed", type=int, default=0, help="the first graph's; the rest follow")
    parser.add_argument("flags", nargs="*", help="after --: other rules to run, and only once")
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + args.graphs)
    rewrites: Counter[str] = Counter()
    faults = 0

    def passes(some: range) -> bool:
        nonlocal faults
        text = model_text(some)
        try:
            rewrites.update(compare(args.graft, text, args.flags))
            return True
        except Refused as fault:
            halves = some[: len(some) // 2], some[len(some) // 2 :]
            if len(some) == 1 or all([passes(half) for half in halves]):
                faults += 1
                print(f"--seed {some[0]} --graphs {len(some)}: {fault}\n{text}", flush=True)
            return False

    tried = 0
    while tried < len(seeds) and faults < MOST_FAULTS:
        some = seeds[tried : tried + GRAPHS_IN_A_MODEL]
        passes(some)
        tried += len(some)
    print(f"{tried} graphs, {rewrites.total()} rewrites by {len(rewrites)} rules, {faults} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
