#!/usr/bin/env python3
"""Run the instances that `graft verify` saves in a real runtime, and compare the results.

Both the graph and its rewritten form are run. `onnx` needs the packages onnx and onnxruntime; `tfl`
and `tf` need tensorflow. A graph that the runtime refuses is counted, and is a fault only if it is
a rewritten one whose original ran.
"""

from __future__ import annotations

import argparse
import contextlib
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SECONDS_PER_MODEL = 15

Arrays = list[Any]
Outcome = tuple[str, str]  # "same", "different" or "refused", and the details.
# Takes a model, its inputs and the names of its outputs.
Runner = Callable[[Path, dict[str, Any], list[str]], Arrays]


def onnx_runner() -> Runner:
    import onnx
    import onnxruntime as ort
    from random_onnx.builder import session_of

    ort.set_default_logger_severity(4)

    def last_change(graph: Any, opset: int) -> int:
        inner = [a.g for node in graph.node for a in node.attribute if a.HasField("g")]
        standard = [node.op_type for node in graph.node if not node.domain]
        own = [onnx.defs.get_schema(name, opset).since_version for name in standard]
        return int(max([min(opset, 7), *own, *(last_change(g, opset) for g in inner)]))

    def count_resize_axes_from_front(model: Any) -> None:
        """ONNX Runtime 1.24 leaves out a negative axis of a Resize, which the standard allows."""
        for node in model.graph.node:
            for axes in (a for a in node.attribute if (node.op_type, a.name) == ("Resize", "axes")):
                graph = onnx.shape_inference.infer_shapes(model).graph
                for value in (*graph.input, *graph.value_info):
                    if value.name == node.input[0] and value.type.tensor_type.shape.dim:
                        rank = len(value.type.tensor_type.shape.dim)
                        axes.ints[:] = [axis % rank for axis in axes.ints]

    def in_oldest_opset(path: Path) -> bytes:
        """The same operators, so that a runtime older than graft's newest opset takes them."""
        model = onnx.load(path)
        for opset in model.opset_import:
            if opset.domain == "":
                opset.version = last_change(model.graph, opset.version)
        count_resize_axes_from_front(model)
        return bytes(model.SerializeToString())

    def run(model: Path, inputs: dict[str, Any], outputs: list[str]) -> Arrays:
        return list(session_of(in_oldest_opset(model)).run(outputs, inputs))

    return run


def tfl_runner() -> Runner:
    import tensorflow as tf

    resolver = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES

    def run(model: Path, inputs: dict[str, Any], _outputs: list[str]) -> Arrays:
        interpreter = tf.lite.Interpreter(str(model), experimental_op_resolver_type=resolver)
        feeds = list(zip(interpreter.get_input_details(), inputs.values(), strict=True))
        for port, array in feeds:
            interpreter.resize_tensor_input(port["index"], array.shape)
        interpreter.allocate_tensors()
        for port, array in feeds:
            if array.size > 0:
                interpreter.set_tensor(port["index"], array)
        interpreter.invoke()
        # The interpreter hands out no tensor that has no memory, as an empty one may not.
        return [
            np.zeros(port["shape"], port["dtype"])
            if 0 in port["shape"]
            else interpreter.get_tensor(port["index"])
            for port in interpreter.get_output_details()
        ]

    return run


def tf_runner() -> Runner:
    import tensorflow.compat.v1 as tf

    def tensor(name: str) -> str:
        return name if ":" in name else f"{name}:0"

    def run(model: Path, inputs: dict[str, Any], outputs: list[str]) -> Arrays:
        config = tf.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        with tf.Graph().as_default(), tf.Session(config=config) as session:
            tf.import_graph_def(tf.GraphDef.FromString(model.read_bytes()), name="")
            feeds = {tensor(name): array for name, array in inputs.items()}
            return list(session.run([tensor(name) for name in outputs], feeds))

    return run


RUNTIMES = {
    "onnx": (".onnx", onnx_runner),
    "tfl": (".tflite", tfl_runner),
    "tf": (".pb", tf_runner),
}


def difference(ours: Any, theirs: Any, text: str) -> str | None:
    """How two results of the graph with this text differ, if by more than its types round."""
    if theirs.dtype.name == "bfloat16":  # NumPy has no such type, so graft saves floats.
        theirs = theirs.astype(np.float32)
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return f"graft gives {ours.dtype}{ours.shape}, the runtime {theirs.dtype}{theirs.shape}"
    if ours.dtype.kind == "f":
        precision = 5e-2 if "bf16" in text.lower() else 1e-2 if "f16" in text.lower() else 1e-3
        scale = float(np.abs(ours[np.isfinite(ours)]).max(initial=1))
        same = np.isclose(ours, theirs, rtol=0, atol=precision * scale, equal_nan=True)
    elif "quantized(" in text:  # Runtimes work in fixed point.
        same = np.abs(ours.astype(np.int64) - theirs) <= 2
    else:
        same = ours == theirs
    if np.all(same):
        return None
    at = tuple(np.argwhere(~np.asarray(same))[0].tolist())
    return f"at {list(at)} graft gives {ours[at]}, the runtime {theirs[at]}"


def compare(model: Path, run: Runner) -> Outcome:
    folder = model.parent
    text = (folder / "test.graft").read_text()
    names = re.findall(r"^ +return (.*)", text, re.M)[0].split(", ")
    count = len(list(folder.glob("input_*.npy")))
    inputs = {f"x{i}": np.load(folder / f"input_{i}.npy") for i in range(count)}
    try:
        results = run(model, inputs, names)
    except Exception as error:  # Each runtime has many kinds.
        return "refused", " ".join(str(error).split())[:300]
    stem = "output" if model.stem == "model" else "rewritten_output"
    for i, (name, theirs) in enumerate(zip(names, results, strict=True)):
        if detail := difference(np.load(folder / f"{stem}_{i}.npy"), np.asarray(theirs), text):
            return "different", f"`{name}`: {detail}"
    return "same", ""


def serve(models: list[Path], run: Runner, pipe: Connection) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    for model in models:
        pipe.send(compare(model, run))


def compare_all(models: list[Path], run: Runner) -> dict[Path, Outcome]:
    """Work in a child process, since runtimes abort on some graphs that they do not take."""
    found: list[Outcome] = []
    while len(found) < len(models):
        ours, theirs = multiprocessing.Pipe(duplex=False)
        work = (models[len(found) :], run, theirs)
        child = multiprocessing.get_context("fork").Process(target=serve, args=work)
        child.start()
        theirs.close()
        with contextlib.suppress(EOFError):
            while ours.poll(SECONDS_PER_MODEL):
                found.append(ours.recv())
        child.kill()
        child.join()
        if len(found) < len(models):
            found.append(("refused", "the runtime crashed or hung"))
    return dict(zip(models, found, strict=True))


def lacks_kernel_of_original(model: Path, refusal: str) -> bool:
    """Whether ONNX Runtime misses an operator that the graph had before it was rewritten.

    A rule may need a newer opset than the original does, and the runtime has no kernels there for
    some operators, such as GlobalLpPool. It also runs a Mish of doubles, but not the Softplus that
    is part of it.
    """
    text = (model.parent / "test.graft").read_text()
    if "implementation for Softplus(" in refusal and " Mish(" in text and "f64[" in text:
        return True
    missing = re.search(r"Failed to find kernel for (\w+)\(", refusal)
    return missing is not None and f" {missing[1]}(" in text


def check(saved: Path, target: str, verbose: bool) -> int:
    """Print the faults of one runtime's instances, and return how many there are."""
    suffix, make_runner = RUNTIMES[target]
    found = compare_all(sorted(saved.glob(f"*/*{suffix}")), make_runner())
    faults = []
    confirmed = set()
    for model, (kind, detail) in found.items():
        is_rewritten = model.stem == "rewritten"
        original = found.get(model.with_stem("model"), ("refused", ""))[0]
        is_broken = kind == "refused" and is_rewritten and original != "refused"
        if kind == "different" or (is_broken and not lacks_kernel_of_original(model, detail)):
            faults.append(f"{model.relative_to(saved)}: {kind}: {detail}")
        elif kind == "refused" and verbose and not is_rewritten:
            print(f"{model.relative_to(saved)}: {kind}: {detail}")
        elif kind == "same":
            confirmed.add(model.parent.name.split(".")[0])
    rules = {path.name.split(".")[0] for path in saved.glob(f"*.{target}.*")}
    counts = Counter(kind for kind, _ in found.values())
    if not confirmed:
        faults.append("no instance ran")
    print(*faults, sep="\n", end="\n" if faults else "")
    print(
        f"{target}: {counts['same']} models give graft's results, {counts['different']} do not, and"
        f" the runtime refuses {counts['refused']}; instances of {len(rules & confirmed)} of"
        f" {len(rules)} rules ran"
    )
    if rules - confirmed:
        print("  none ran of", ", ".join(sorted(rules - confirmed)))
    return len(faults)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", choices=RUNTIMES)
    parser.add_argument("--graft", default=str(ROOT / "build/bin/graft"))
    parser.add_argument("--saved", type=Path, help="a folder that `graft verify --save` has filled")
    parser.add_argument("--verbose", action="store_true", help="say why each graph was refused")
    options = parser.parse_args()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with tempfile.TemporaryDirectory() as scratch:
        saved = options.saved or Path(scratch)
        if not options.saved:
            command = [options.graft, "verify", "--instances", "100", "--samples", "8"]
            command += [
                "--target",
                ",".join(options.targets),
                "--save",
                scratch,
                "--allow-unchecked",
            ]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return int(sum(check(saved, target, options.verbose) for target in options.targets) > 0)


if __name__ == "__main__":
    sys.exit(main())
