#!/usr/bin/env python3
"""Compare the declarations of the `onnx` dialect with onnx.defs, for every operator and opset.

Needs the onnx package. Opsets that are newer than it are not compared, and the last line says so.
"""

from __future__ import annotations

import argparse
import itertools
import json
import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from onnx import TensorProto, defs, helper

Json = dict[str, Any]
Option = defs.OpSchema.FormalParameterOption

# The opsets, both ends included, in which an operator exists but is read as an undeclared one.
UNDECLARED = {
    name: opsets
    for opsets, names in {
        (1, 1): "GlobalLpPool LpPool Pad Split",
        (1, 3): "Concat",
        (1, 4): "Reshape",
        (1, 5): "Abs Cast Ceil Clip Elu Exp Floor HardSigmoid InstanceNormalization LeakyRelu Log "
        "Max Mean Min Neg Reciprocal Relu Selu Sigmoid Sqrt Sum Tanh Tile",
        (1, 6): "Add And BatchNormalization Div Dropout Equal GRU Gemm Greater LSTM Less Mul Or "
        "PRelu Pow RNN Sub Upsample Xor",
        (8, 8): "Scan",
        (18, 20): "GroupNormalization",
    }.items()
    for name in names.split()
}

# Inputs that are declared optional although older opsets require them, with the opset that let
# them go. A `requires has(…)` clause says so, except that Loop's list may always be empty.
OPTIONAL_SINCE = {
    ("Gemm", "C"): 11,
    ("Loop", "v_initial"): 11,
    ("OptionalHasElement", "input"): 18,
    ("Resize", "roi"): 13,
    ("Resize", "scales"): 13,
}

# Operators whose operands once had to share a type, with the opset that let them differ. The
# declarations have the looser form.
UNTIED_SINCE = {
    "BatchNormalization": 15,
    "DequantizeLinear": 23,
    "Dropout": 10,
    "Pow": 12,
    "QuantizeLinear": 23,
}

# Defaults that the specification gives only in its prose, or that the declarations spell otherwise.
DEFAULTS: dict[tuple[str, str], Any] = {
    ("Clip", "min"): None,  # The lowest float.
    ("Clip", "max"): None,
    ("DequantizeLinear", "output_dtype"): None,  # Zero, which is no type.
    ("QuantizeLinear", "output_dtype"): None,
    ("QuantizeLinear", "precision"): None,
    ("SequenceEmpty", "dtype"): "F32",
}

ATTRIBUTE_TYPES = {
    "dtype": {"INT"},
    "number": {"FLOAT"},
    "opaque": {"SPARSE_TENSOR", "TYPE_PROTO"},
}
SPELLINGS = {
    "FLOAT": "F32",
    "DOUBLE": "F64",
    "BFLOAT16": "BF16",
    "COMPLEX64": "C64",
    "COMPLEX128": "C128",
}


def dtype_name(onnx_name: str) -> str:
    name = onnx_name.upper()
    short = name.replace("UINT", "U").replace("INT", "I").replace("FLOAT", "F")
    return SPELLINGS.get(name, short)


def holds(item: Json, opset: int) -> bool:
    return bool(item["since"] <= opset <= (item["until"] or opset))


def is_attribute(operand: Json, opset: int) -> bool:
    return "attribute" in operand and opset < operand["attribute"]["before"]


def declared_types(op: Json, slot: Json, opset: int) -> set[str]:
    members = op["types"][slot["types"]]["members"] if "types" in slot else []
    return {name for member in members if holds(member, opset) for name in member["dtypes"]}


def specified_types(formal: Any) -> set[str]:
    matches = (re.fullmatch(r"tensor\((\w+)\)", text) for text in formal.types)
    return {dtype_name(match[1]) if match else "OTHER" for match in matches}


def check_slot(op: Json, slot: Json, formal: Any, opset: int) -> Iterator[str]:
    variadic = formal.option == Option.Variadic
    optional = formal.min_arity == 0 if variadic else formal.option == Option.Optional
    optional |= opset < OPTIONAL_SINCE.get((op["name"], slot["name"]), 0)
    if (slot["optional"], slot["variadic"]) != (optional, variadic):
        yield f"`{formal.name}` is {formal.option.name}"
    can_mix = variadic and len(specified_types(formal)) > 1
    if can_mix and op["types"][slot["types"]]["mixed"] == formal.is_homogeneous:
        yield f"`{formal.name}` differs in whether its types may be mixed"
    if difference := declared_types(op, slot, opset) ^ specified_types(formal):
        yield f"`{formal.name}` differs in the types {sorted(difference)}"


def check_ties(op: Json, pairs: list[tuple[Json, Any]], opset: int) -> Iterator[str]:
    open_pairs = [pair for pair in pairs if len(specified_types(pair[1])) > 1]
    for (a, formal_a), (b, formal_b) in itertools.combinations(open_pairs, 2):
        declared, specified = a["types"] == b["types"], formal_a.type_str == formal_b.type_str
        excused = specified and opset < UNTIED_SINCE.get(op["name"], 0)
        if declared != specified and not excused:
            yield f"`{formal_a.name}` and `{formal_b.name}` differ in whether they share a type"


def check_signature(op: Json, schema: Any, opset: int) -> Iterator[str]:
    operands = [o for o in op["operands"] if holds(o, opset) and not is_attribute(o, opset)]
    results = [result for result in op["results"] if holds(result, opset)]
    if (len(operands), len(results)) != (len(schema.inputs), len(schema.outputs)):
        yield f"has {len(schema.inputs)} inputs and {len(schema.outputs)} outputs"
        return
    pairs = list(zip(operands + results, schema.inputs + schema.outputs, strict=True))
    is_newest = schema.since_version == defs.get_schema(op["name"]).since_version
    for slot, formal in pairs:
        if is_newest and slot["name"] != formal.name and (slot in operands or len(results) > 1):
            yield f"`{slot['name']}` is called `{formal.name}`"
        yield from check_slot(op, slot, formal, opset)
    yield from check_ties(op, pairs, opset)


def comparable(value: Any) -> Any:
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if isinstance(value, dict):
        return value.get("dtype")  # A computed default has no counterpart in onnx.defs.
    if isinstance(value, float):
        return struct.unpack("f", struct.pack("f", value))[0]
    return value.decode() if isinstance(value, bytes) else value


def specified_default(op: Json, arg: Json, attribute: Any) -> Any:
    if (op["name"], arg["name"]) in DEFAULTS:
        return DEFAULTS[op["name"], arg["name"]]
    if not attribute.default_value.type:
        return None
    value = helper.get_attribute_value(attribute.default_value)
    return dtype_name(TensorProto.DataType.Name(value)) if arg["kind"] == "dtype" else value


def check_attributes(op: Json, schema: Any, opset: int) -> Iterator[str]:
    args = {param["name"]: param for param in op["params"] if holds(param, opset)}
    stored = [o for o in op["operands"] if holds(o, opset) and is_attribute(o, opset)]
    args |= {o["attribute"]["name"]: o for o in stored}
    if difference := set(args) ^ set(schema.attributes):
        yield f"differs in the attributes {sorted(difference)}"
    for name in sorted(set(args) & set(schema.attributes)):
        arg, attribute = args[name], schema.attributes[name]
        if attribute.type.name not in ATTRIBUTE_TYPES.get(arg["kind"], {arg["kind"].upper()}):
            yield f"`{name}` is of type {attribute.type.name}"
        # Constant's one required attribute became one of several.
        if arg["optional"] == attribute.required and op["name"] != "Constant":
            yield f"`{name}` is {'required' if attribute.required else 'optional'}"
        old = arg.get("old_default", {"before": 0})
        default = old["value"] if opset < old["before"] else arg["default"]
        wanted = comparable(specified_default(op, arg, attribute))
        if comparable(default) != wanted:
            yield f"`{name}` has the default {wanted!r}"


def schema_at(name: str, opset: int) -> Any:
    """The operator's schema, or None if the opset lacks it or has withdrawn it for good."""
    schema = defs.get_schema(name, opset) if defs.has(name, opset) else None
    withdrawn = schema is not None and schema.deprecated and defs.get_schema(name).deprecated
    return None if withdrawn else schema


def check_operator(name: str, op: Json | None, newest: int) -> Iterator[str]:
    faults: dict[str, list[int]] = {}
    first, last = UNDECLARED.get(name, (0, 0))
    for opset in range(1, newest + 1):
        schema, declared = schema_at(name, opset), op is not None and holds(op, opset)
        if op is not None and declared and schema is not None:
            found = [*check_signature(op, schema, opset), *check_attributes(op, schema, opset)]
        else:
            found = ["is declared but does not exist"] if declared else []
        if (schema is not None and not declared) != (first <= opset <= last):
            found.append("disagrees with the list of undeclared opsets")
        for fault in found:
            faults.setdefault(fault, []).append(opset)
    for fault, opsets in faults.items():
        yield f"{name} in opsets {opsets}: {fault}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default="build/bin/graft", help="the program to check")
    command = [parser.parse_args().graft, "list", "--operators", "onnx", "--json"]
    dialect = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    newest = defs.onnx_opset_version()
    if dialect["newest"] < newest:
        sys.exit(f"the dialect ends at opset {dialect['newest']}, onnx.defs at {newest}")
    ops = {op["name"]: op for op in dialect["ops"]}
    names = {schema.name for schema in defs.get_all_schemas() if not schema.domain}
    names |= {*ops, *UNDECLARED}
    faults = [f for name in sorted(names) for f in check_operator(name, ops.get(name), newest)]
    for (first, last), group in itertools.groupby(UNDECLARED, UNDECLARED.__getitem__):
        print(f"undeclared in opsets {first} to {last}: {' '.join(group)}")
    scope = f"{len(ops)} operators in {newest} of {dialect['newest']} opsets"
    print(*faults, f"{scope}, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
