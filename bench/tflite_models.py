#!/usr/bin/env python3
"""Print the nodes and bytes of TFLite and Circle models, before and after `graft apply`."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

COLUMNS = ("nodes_before", "nodes_after", "bytes_before", "bytes_after")


def models_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.iterdir() if file.suffix in (".tflite", ".circle"))


def measure(graft: str, model: Path) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        command = [graft, "apply", str(model), "-o", str(Path(folder, model.name)), "--json"]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr.strip())
    report = json.loads(done.stdout)
    return [report[column] for column in COLUMNS]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help="files, or folders of them")
    parser.add_argument("--graft", default="build/bin/graft", help="the program to measure")
    options = parser.parse_args()
    models = [model for path in options.models for model in models_in(path)]
    if not models:
        parser.error("there is no .tflite or .circle file there")

    print_row("Model", *(column.replace("_", " ").capitalize() for column in COLUMNS))
    print("|---" * (len(COLUMNS) + 1) + "|")
    rows = []
    for model in models:
        rows.append(measure(options.graft, model))
        print_row(model.stem, *rows[-1])
    fewer = sum(after < before for before, after, *_ in rows)
    print_row(f"All {len(rows)}, {fewer} with fewer nodes", *map(sum, zip(*rows, strict=True)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
