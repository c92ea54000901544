#!/usr/bin/env python3
"""Compare the dialect `ms` with ONNX Runtime: its declarations, shapes and meanings.

Each declaration must have the runtime's operands, attributes and results. Each example is run in
the runtime; graft must infer no other shapes, and where it has a meaning, give the same results.
Needs the packages onnx and onnxruntime.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

Json = dict[str, Any]

X = "f32[2, 3, 8](random)"
ROW = "f32[8](random)"
HEADS = "f32[2, 2, 3, 4](random)"
BYTES = "u8[1, 2, 2](0, 90, 170, 255), f32[](0.03), u8[](120)"
STEPS = "f32[](0.07), u8[](100)"
MATRIX = "u8[2, 2](1, 2, 3, 4), f32[](0.5), u8[](2)"

# Nodes of constant operands, in graph text. The CPU provider lacks the operators that have none.
EXAMPLES = [
    f"y = ms.Gelu({X})",
    f"y = ms.BiasGelu({X}, {ROW})",
    f"y = ms.FastGelu({X}, {ROW})",
    f"y = ms.QuickGelu({X})",
    f"y = ms.FusedMatMul({X}, f32[5, 8](random), transB: 1, alpha: 0.5)",
    f"y = ms.FusedMatMul({X}, f32[2, 3, 5](random), transA: 1)",
    'y = ms.FusedGemm(f32[8, 3](random), f32[8, 5](random), transA: 1, activation: "Relu")',
    f'y = ms.FusedConv({HEADS}, f32[3, 2, 3, 3](random), pads: [1, 1, 1, 1], activation: "Clip",'
    " activation_params: [-0.1, 0.2])",
    f'y = ms.FusedConv({HEADS}, f32[2, 2, 1, 1](random), none, {HEADS}, activation: "Relu")',
    f"y, _, _, z = ms.SkipLayerNormalization({X}, f32[1, 3, 8](random), {ROW}, {ROW}, {ROW})",
    f"y, _, _, z = ms.SkipSimplifiedLayerNormalization({X}, {X}, {ROW}, epsilon: 0.01)",
    "y, _ = ms.EmbedLayerNormalization(i32[1, 2](0, 1), none, f32[4, 8](random),"
    f" f32[4, 8](random), none, {ROW}, {ROW})",
    f"y = ms.Attention({X}, f32[8, 12](random), f32[12](random), num_heads: 2)",
    f"y = ms.Attention({X}, f32[8, 14](random), f32[14](random), num_heads: 2,"
    " qkv_hidden_sizes: [4, 4, 6])",
    f"y = ms.MultiHeadAttention({X}, f32[2, 5, 8](random), f32[2, 5, 6](random), num_heads: 2)",
    f"y = ms.MultiHeadAttention({X}, {HEADS}, {HEADS}, num_heads: 2)",
    "y, k, v = ms.GroupQueryAttention(f32[1, 3, 32](random), none, none, none, none, i32[1](2),"
    " i32[](3), num_heads: 2, kv_num_heads: 1)",
    f"y = ms.RotaryEmbedding({HEADS}, i64[1](0), f32[3, 2](random), f32[3, 2](random))",
    f"y = ms.QuantizeLinear({X}, {STEPS})",
    f"y = ms.DequantizeLinear({BYTES})",
    f"y = ms.QLinearAdd({BYTES}, {MATRIX}, {STEPS})",
    f"y = ms.QLinearMul({BYTES}, {MATRIX}, {STEPS})",
    f"y = ms.QLinearSigmoid({BYTES}, {STEPS})",
    f"y = ms.QLinearLeakyRelu({BYTES}, {STEPS}, alpha: 0.3)",
    f"y = ms.QLinearSoftmax({BYTES}, {STEPS}, opset: 13)",
    f"y = ms.QLinearGlobalAveragePool({BYTES}, {STEPS}, channels_last: 1)",
    f"y = ms.QGemm({MATRIX}, u8[1, 2](5, 6), f32[](1), u8[](0), transB: 1)",
    f"y = ms.DynamicQuantizeMatMul(f32[4, 3, 2](random), {MATRIX})",
    "y = ms.MatMulIntegerToFloat(u8[1, 1, 2](1, 2), u8[2, 1](3, 4), f32[](1), f32[](1))",
    "y = ms.MatMulNBits(f32[3, 16](random), u8[1, 1, 8](1, 2, 3, 4, 5, 6, 7, 8), f32[1](1), K: 16,"
    " N: 1, block_size: 16)",
]


def graft(program: str, *words: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([program, *words], capture_output=True, text=True, check=False)


def declaration_faults(op: Json, schema: Any) -> Iterator[str]:
    for ours, theirs in ((op["operands"], schema.inputs), (op["results"], schema.outputs)):
        if [each["optional"] for each in ours] != [int(each.option) == 1 for each in theirs]:
            yield f"has other operands or results than {[each.name for each in theirs]}"
    if difference := {each["name"] for each in op["params"]} ^ set(schema.attributes):
        yield f"differs in the attributes {sorted(difference)}"


def example_faults(program: str, folder: Path, example: str) -> Iterator[str]:
    names = [name for name in example.split(" = ")[0].split(", ") if name in ("y", "z")]
    text, model = folder / "example.graph", folder / "example.onnx"

    def run(outputs: list[str], *flags: str) -> tuple[list[Any], str]:
        """The runtime's results for the model that graft writes, and that model as text."""
        body = f"{example}\nreturn {', '.join(outputs)}"
        text.write_text(f"target onnx\ngraph () opset 21 {{\n{body}\n}}\n")
        if (done := graft(program, "apply", text, "-o", model, *flags)).returncode:
            raise RuntimeError(done.stderr)
        options = ort.SessionOptions()
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        results = ort.InferenceSession(model, options).run(None, {})
        return results, graft(program, "show", model).stdout

    wanted, _ = run(names, "--pipeline", "none")
    sizes, shown = run([f"Shape({name})" for name in names])
    if "Shape(" in shown or [tuple(size) for size in sizes] != [each.shape for each in wanted]:
        yield f"its shapes are not inferred as {[each.shape for each in wanted]}"
    operator = re.findall(r"ms\.(\w+)", example)[0]
    rules = folder / "fold.graft"
    rules.write_text(f"target onnx\nrule fold_it {{ n @ ms.{operator}(_: _) => fold(n) }}\n")
    found, shown = run(names, "--rules", str(rules))
    if "means" not in graft(program, "list", f"ms.{operator}").stdout:
        return
    if "ms." in shown:
        yield "its meaning is not evaluated"
    for ours, theirs in zip(found, wanted, strict=True):
        if not np.allclose(ours, theirs, 1e-4, 1 if ours.dtype.kind == "u" else 1e-5):
            yield f"its meaning gives {ours.ravel()[:4]}, and the runtime {theirs.ravel()[:4]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default="build/bin/graft", help="the program to check")
    program = parser.parse_args().graft
    ort.set_default_logger_severity(3)
    schemas = {s.name: s for s in get_all_operator_schema() if s.domain == "com.microsoft"}
    ops = json.loads(graft(program, "list", "--operators", "ms", "--json").stdout)["ops"]
    faults = [f"{op['name']} {fault}" for op in ops
              for fault in declaration_faults(op, schemas[op["name"]])]
    with tempfile.TemporaryDirectory() as folder:
        for example in EXAMPLES:
            found = example_faults(program, Path(folder), example)
            faults += [f"{example}: {fault}" for fault in found]
    summary = f"{len(ops)} operators, {len(EXAMPLES)} examples, {len(faults)} faults"
    print(*faults, summary, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
