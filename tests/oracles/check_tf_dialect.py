#!/usr/bin/env python3
"""Compare the declarations of the `tf` dialect with TensorFlow's operator registry."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from tensorflow.core.framework import types_pb2
from tensorflow.python.framework import op_def_registry

Json = dict[str, Any]

DTYPES = {
    types_pb2.DataType.Value(f"DT_{theirs}"): ours
    for theirs, ours in {
        **{f"INT{bits}": f"I{bits}" for bits in (8, 16, 32, 64)},
        **{f"UINT{bits}": f"U{bits}" for bits in (8, 16, 32, 64)},
        "HALF": "F16",
        "BFLOAT16": "BF16",
        "FLOAT": "F32",
        "DOUBLE": "F64",
        "COMPLEX64": "C64",
        "COMPLEX128": "C128",
        "BOOL": "BOOL",
        "STRING": "STRING",
    }.items()
}
KINDS = {"list(int)": "ints", "type": "dtype"}


def dtypes_of(variable: Json) -> set[str]:
    return {dtype for member in variable["members"] for dtype in member["dtypes"]}


def default_of(attribute: Any) -> Any:
    """The default as `graft list` prints it."""
    value = attribute.default_value
    field = value.WhichOneof("value")
    if field == "list":
        return list(value.list.i)
    if field == "s":
        return value.s.decode()
    if field == "type":
        return {"dtype": DTYPES[value.type]}
    return None if field is None else getattr(value, field)


def check_slots(op: Json, ours: list[Json], theirs: list[Any]) -> Iterator[str]:
    if len(ours) != len(theirs):
        yield f"{len(ours)} operands or results are declared, not {len(theirs)}"
    params = {param["name"] for param in op["params"]}
    for slot, arg in zip(ours, theirs, strict=False):
        if slot["name"] not in (arg.name, "result"):
            yield f"`{slot['name']}` is called `{arg.name}`"
        if slot["variadic"] != bool(arg.number_attr):
            yield f"`{arg.name}` is a list in only one of the two"
        wanted = None if arg.type_attr in params else arg.type_attr or DTYPES[arg.type]
        given = op["types"][slot["types"]]["name"] if "types" in slot else None
        if given != wanted:
            yield f"the type of `{arg.name}` is {wanted}, not {given}"


def check_param(param: Json, attribute: Any) -> Iterator[str]:
    if param["kind"] != KINDS.get(attribute.type, attribute.type):
        yield f"`{attribute.name}` is {attribute.type}, not {param['kind']}"
    default = default_of(attribute)
    if param["default"] not in (default, {"computed": True}):
        yield f"the default of `{attribute.name}` is {default}, not {param['default']}"


def check_attributes(op: Json, attributes: list[Any]) -> Iterator[str]:
    params = {param["name"]: param for param in op["params"]}
    variables = {variable["name"]: variable for variable in op["types"]}
    for attribute in attributes:
        allowed = {DTYPES.get(dtype) for dtype in attribute.allowed_values.list.type}
        if attribute.name in params:
            yield from check_param(params.pop(attribute.name), attribute)
        elif attribute.name in variables:
            if allowed and (extra := dtypes_of(variables[attribute.name]) - allowed):
                yield f"{attribute.name} cannot be {sorted(extra)}"
        elif attribute.name != "N":
            yield f"`{attribute.name}` is not declared"
    yield from (f"there is no attribute `{name}`" for name in params)


def check_op(op: Json) -> Iterator[str]:
    theirs = op_def_registry.get(op["name"])
    if theirs is None:
        yield "there is no such operator"
        return
    inputs, attributes = list(theirs.input_arg), list(theirs.attr)
    if op["name"] == "ConcatV2":  # Its last operand is declared as its parameter.
        axis = inputs.pop()
        attributes = [each for each in attributes if each.name != axis.type_attr]
        op = op | {"params": [each for each in op["params"] if each["name"] != axis.name]}
    yield from check_slots(op, op["operands"], inputs)
    yield from check_slots(op, op["results"], list(theirs.output_arg))
    yield from check_attributes(op, attributes)
    if theirs.is_stateful:
        yield "it has state"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default="build/bin/graft", help="the program to ask")
    command = [parser.parse_args().graft, "list", "--operators", "tf", "--json"]
    ops = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["ops"]
    faults = [f"{op['name']}: {fault}" for op in ops for fault in check_op(op)]
    print(*faults, f"{len(ops)} operators, {len(faults)} differences", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
