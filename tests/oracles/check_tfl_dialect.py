#!/usr/bin/env python3
"""Compare the `tfl` dialect, and the numbers that graft writes for it, with TFLite's schema.

Every builtin operator must be declared with its options, in the schema's order. A node of each is
then written by graft and read by the schema's own code. Needs the tensorflow package.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tensorflow.lite.python import schema_py_generated as schema

Json = dict[str, Any]

NOT_OPERATORS = {"custom", "delegate", "placeholderforgreateropcodes"}
CIRCLE_ONLY = {
    "Attention",
    "BCQFullyConnected",
    "BCQGather",
    "GRU",
    "InstanceNorm",
    "RmsNorm",
    "RoPE",
    "RunModel",
}
CIRCLE_ONLY_VALUES = {"SHUFFLED16x1FLOAT32"}

# Options that are not named after their operator.
SHARED_OPTIONS = {
    operator: options
    for options, operators in {
        "conv3d": "conv3dtranspose",
        "l2norm": "l2normalization",
        "maximumminimum": "maximum minimum",
        "pool2d": "averagepool2d l2pool2d maxpool2d",
        "random": "multinomial randomstandardnormal randomuniform",
        "reducer": "mean reduceall reduceany reducemax reducemin reduceprod sum",
        "sequencernn": "unidirectionalsequencernn",
    }.items()
    for operator in operators.split()
}


def folded(name: str) -> str:
    """MAX_POOL_2D and MaxPool2D are one name."""
    return name.replace("_", "").lower()


def members(enum: type) -> dict[str, int]:
    return {name: value for name, value in vars(enum).items() if not name.startswith("_")}


CODES = {folded(name): code for name, code in members(schema.BuiltinOperator).items()}
OPTIONS = {
    folded(name).removesuffix("options"): getattr(schema, name + "T")
    for union in (schema.BuiltinOptions, schema.BuiltinOptions2)
    for name in members(union)
    if name != "NONE"
}
ENUMS = [list(members(item)) for item in vars(schema).values() if isinstance(item, type)]


def options_of(op: Json) -> Any:
    name = folded(op["name"])
    return OPTIONS.get(SHARED_OPTIONS.get(name, name))


def check_declaration(op: Json) -> Iterator[str]:
    table = options_of(op)
    fields = [folded(field) for field in vars(table())] if table else []
    if fields != [folded(param["name"]) for param in op["params"]]:
        yield f"its parameters are not {fields}"
    for param in op["params"]:
        values = [value for value in param.get("values", []) if value not in CIRCLE_ONLY_VALUES]
        if param["kind"] == "enum" and values not in ENUMS:
            yield f"the schema has no enum with the values of `{param['name']}`"


def sample(param: Json, place: int) -> tuple[str, Any]:
    """A value that tells the parameter from its neighbours, as text and as the schema reads it."""
    if param["kind"] == "enum":
        return param["values"][1], 1
    samples: dict[str, tuple[str, Any]] = {
        "bool": (str(place % 2 == 0).lower(), place % 2 == 0),
        "dtype": ("I32", schema.TensorType.INT32),
        "float": (f"{place}.5", place + 0.5),
        "floats": ("[0.5, 2.0]", [0.5, 2.0]),
        "int": (str(place + 2), place + 2),
        "ints": ("[1, 0]", [1, 0]),
        "string": ('"ab"', list(b"ab")),
    }
    return samples[param["kind"]]


def node_text(op: Json, name: str) -> str:
    operands = ["x"] * len(op["operands"])
    params = [f"{param['name']}: {sample(param, i)[0]}" for i, param in enumerate(op["params"])]
    count = max(1, sum(not result["optional"] for result in op["results"]))
    results = ", ".join(f"{name}_{i}: f32[1]" for i in range(count))
    return f"{results} = {op['name']}({', '.join(operands + params)})"


def written(graft: str, ops: list[Json]) -> Any:
    """A model with one node of each operator."""
    nodes = "\n".join(node_text(op, f"y{i}") for i, op in enumerate(ops))
    with tempfile.TemporaryDirectory() as folder:
        text, model, rules = (Path(folder, name) for name in ("in.graph", "o.tflite", "no.graft"))
        text.write_text(f"target tfl\ngraph (x: f32[1]) {{\n{nodes}\nreturn x\n}}\n")
        rules.write_text("target tfl\n")
        command = [graft, "apply", str(text), "-o", str(model), "--rules", str(rules)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return schema.ModelT.InitFromPackedBuf(model.read_bytes(), 0)


def check_node(op: Json, node: Any, model: Any) -> Iterator[str]:
    code = model.operatorCodes[node.opcodeIndex].builtinCode
    if code != CODES[folded(op["name"])]:
        yield f"it is written with the code {code}"
    options = node.builtinOptions or node.builtinOptions2
    if type(options) is not (options_of(op) or type(None)):
        yield f"it is written with {type(options).__name__}"
    elif options:
        pairs = zip(op["params"], vars(options).values(), strict=False)
        for place, (param, value) in enumerate(pairs):
            if (list(value) if hasattr(value, "__len__") else value) != sample(param, place)[1]:
                yield f"`{param['name']}` is read back as {value}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default="build/bin/graft", help="the program to ask")
    graft = parser.parse_args().graft
    command = [graft, "list", "--operators", "tfl", "--json"]
    listed = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["ops"]
    ops = [op for op in listed if op["name"] not in CIRCLE_ONLY]
    unmatched = {folded(op["name"]) for op in ops} ^ (set(CODES) - NOT_OPERATORS)
    faults = [f"{name}: only the dialect or the schema has it" for name in sorted(unmatched)]
    if not faults:
        model = written(graft, ops)
        for op, node in zip(ops, model.subgraphs[0].operators, strict=True):
            found = [*check_declaration(op), *check_node(op, node, model)]
            faults += [f"{op['name']}: {fault}" for fault in found]
    print(*faults, f"{len(ops)} operators, {len(faults)} differences", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
