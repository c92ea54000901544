#!/usr/bin/env python3
"""Compare what the tests expect of single operators with TFLite's and TensorFlow's results."""

from __future__ import annotations

import argparse
import re
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from tflite_runs import Refused, interpret, write_model

CASES = Path(__file__).resolve().parents[2] / "tests/runtime/tensorflow_results.txt"
# A line of targets and text, the indented lines after it, and among those the results.
CASE = re.compile(
    r"^(?P<targets>tfl?(?: tf)?):(?P<body>.*\n(?:  (?!=>).*\n)*)(?P<results>(?:  .*\n)*)", re.M
)
STATE = re.compile(r"(\w+_state) = (f32\[.*?\])\(0\)")


def run_graphdef(path: Path) -> list[Any]:
    proto = tf.GraphDef.FromString(path.read_bytes())
    used = {name.split(":")[0] for node in proto.node for name in node.input}
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(proto, name="")
        return list(session.run([f"{node.name}:0" for node in proto.node if node.name not in used]))


def literal(array: Any) -> str:
    """As graph text, in few enough digits for every processor to agree."""
    kind = array.dtype.kind
    name = "bool" if kind == "b" else f"{kind}{8 * array.dtype.itemsize}"
    digits = ".5g" if kind == "f" else ""
    elements = ", ".join(format(element, digits).lower() for element in array.flatten().tolist())
    return f"{name}{list(array.shape)}({elements})"


def results(graft: str, target: str, body: str) -> str:
    body = STATE.sub(r'\1: \2 = "tfl.tensor"."variable"()', body)
    text = f"target {target} graph () {{ {'' if 'return' in body else 'return'} {body} }}"
    with tempfile.TemporaryDirectory() as folder:
        if target == "tf":
            arrays = run_graphdef(write_model(graft, text, Path(folder, "case.pb")))
        else:
            arrays = interpret(write_model(graft, text, Path(folder, "case.tflite")), (1,))[0]
    return ", ".join(literal(np.asarray(array)) for array in arrays)


def agree(first: str, second: str) -> bool:
    """Whether two lists of literals differ by no more than the last digit of a float."""
    number = re.compile(r"-?\d[\d.e+-]*")
    shapes = ["".join(number.sub("0", text).split()) for text in (first, second)]
    values = [[float(found) for found in number.findall(text)] for text in (first, second)]
    return shapes[0] == shapes[1] and bool(np.allclose(values[0], values[1], rtol=2e-4, atol=1e-6))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default="build/bin/graft")
    parser.add_argument("--update", action="store_true", help="record the runtimes' results")
    args = parser.parse_args()
    faults = []

    def checked(case: re.Match[str]) -> str:
        try:
            found = [results(args.graft, each, case["body"]) for each in case["targets"].split()]
        except Refused as error:
            faults.append(f"{case[0]}  {error}")
            return case[0]
        expected = found[0] if args.update else case["results"].replace("=>", "")
        faults.extend(f"{case[0]}  gives {each}" for each in found if not agree(expected, each))
        wrapped = textwrap.fill(
            expected, 100, initial_indent="  => ", subsequent_indent="  ", break_on_hyphens=False
        )
        return f"{case['targets']}:{case['body']}{wrapped}\n"

    text, count = CASE.subn(checked, CASES.read_text())
    if args.update:
        CASES.write_text(text)
    print(*faults, f"{count} cases, {len(faults)} differences", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
