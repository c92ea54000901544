#!/usr/bin/env python3
"""Print the nodes, bytes and inference time of ONNX models, before and after `graft apply`.

ONNX Runtime runs them on one thread, with its own optimiser on as it is by default. Each round runs
the original, the rewritten model and the original in a second session, in shuffled order, and takes
each one's CPU time. A ratio is the median over the rounds; that of the two originals shows the
noise. The last row has sums and geometric means. Needs the packages onnx and onnxruntime.
"""

from __future__ import annotations

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort

# A session's speed depends on where its memory happens to lie, so each model gets several.
SESSIONS = 7
MIN_ROUNDS = 3


@dataclass
class Row:
    nodes: tuple[int, int]
    size: float  # After, over before.
    seconds: float  # Of the original.
    ratio: float
    noise: float


def session_of(model: Path) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return ort.InferenceSession(str(model), options, ["CPUExecutionProvider"])


def feeds_for(model: Path, sizes: dict[str, int]) -> dict[str, Any]:
    """Random floats, and ones for integers, which suit token ids and masks alike."""
    graph = onnx.load(model, load_external_data=False).graph
    stored = {tensor.name for tensor in graph.initializer}
    rng = np.random.default_rng(0)
    feeds = {}
    for value in graph.input:
        if value.name in stored:
            continue
        tensor = value.type.tensor_type
        dims = [
            d.dim_value if d.dim_value > 0 else sizes.get(d.dim_param, 1) for d in tensor.shape.dim
        ]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        feeds[value.name] = np.asarray(
            rng.normal(size=dims) if dtype.kind == "f" else np.ones(dims), dtype
        )
    return feeds


def time_in_turn(models: list[Path], feeds: dict[str, Any], seconds: float) -> list[list[float]]:
    """Each timed run follows one of the same session, so that it finds its weights in the cache."""
    times: list[list[float]] = [[] for _ in models]
    rng = random.Random(0)
    for _ in range(SESSIONS):
        sessions = [(i, session_of(models[i])) for i in rng.sample(range(len(models)), len(models))]
        rounds, end = 0, time.thread_time() + seconds / SESSIONS
        while (rounds := rounds + 1) <= MIN_ROUNDS or time.thread_time() < end:
            for index, session in rng.sample(sessions, len(sessions)):
                session.run(None, feeds)
                start = time.thread_time()
                session.run(None, feeds)
                times[index].append(time.thread_time() - start)
    return times


def measure(model: Path, options: argparse.Namespace) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        out, path = Path(folder, model.name), Path(folder, "report.json")
        command = [options.graft, "apply", model, "-o", out, "--report", path]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        report = json.loads(path.read_text())
        feeds = feeds_for(model, dict(options.dim))
        before, *others = time_in_turn([model, out, model], feeds, options.seconds)
    ratio, noise = (
        statistics.median(t / b for t, b in zip(times, before, strict=True)) for times in others
    )
    nodes = report["nodes_before"], report["nodes_after"]
    size = report["bytes_after"] / report["bytes_before"]
    return Row(nodes, size, statistics.median(before), ratio, noise)


def named_size(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    return name, int(size)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--graft", default="build/bin/graft", help="the program to measure")
    parser.add_argument("--seconds", type=float, default=2, help="of CPU time for each model")
    parser.add_argument(
        "--dim",
        type=named_size,
        action="append",
        default=[],
        metavar="NAME=SIZE",
        help="the size of a symbolic dimension (default: 1)",
    )
    options = parser.parse_args()

    print("| Model | Nodes before | Nodes after | Bytes | ms before | Time | Noise |")
    print("|---|---|---|---|---|---|---|")
    rows = []
    for model in options.models:
        rows.append(row := measure(model, options))
        print(
            f"| {model.stem} | {row.nodes[0]} | {row.nodes[1]} | {row.size:.2f} "
            f"| {1000 * row.seconds:.2f} | {row.ratio:.2f} | {row.noise:.2f} |",
            flush=True,
        )
    before, after = (sum(row.nodes[i] for row in rows) for i in (0, 1))
    size, ratio, noise = (
        statistics.geometric_mean(getattr(row, key) for row in rows)
        for key in ("size", "ratio", "noise")
    )
    print(f"| All | {before} | {after} | {size:.2f} | | {ratio:.2f} | {noise:.2f} |")
    return 0


if __name__ == "__main__":
    sys.exit(main())
