#!/usr/bin/env python3
"""Time whole runs of `graft apply` with the default pipeline, each beside its yardstick.

Start-up is always measured, against /bin/true. Given a folder of large ONNX models,
deep_100k.onnx is measured against deep_10k.onnx, and each wide_*.onnx against copying its files,
with the most anonymous memory that the run held.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
MIB = 1 << 20

# Gives the command line, for a folder to write into.
Command = Callable[[Path], list[str | Path]]


def seconds(command: Command) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        argv = command(Path(scratch))
        start = time.perf_counter()
        subprocess.run(argv, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start


def compare(label: str, command: Command, yardstick: Command, rounds: int) -> None:
    pairs = [(seconds(command), seconds(yardstick)) for _ in range(rounds + 1)][1:]
    own, other = (1000 * median(times) for times in zip(*pairs, strict=True))
    print(f"{label}: {median(a / b for a, b in pairs):.2f} times ({own:.1f} ms, {other:.1f} ms)")


def anonymous_bytes(command: Command) -> int:
    """Sampled, as the kernel's own peak counts mapped files too."""
    peak = 0
    with tempfile.TemporaryDirectory() as scratch:
        with subprocess.Popen(command(Path(scratch)), stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                if found := re.search(r"RssAnon:\s*(\d+) kB", status):
                    peak = max(peak, 1024 * int(found[1]))
                time.sleep(0.001)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return peak


def apply(graft: Path, model: Path) -> Command:
    return lambda scratch: [graft, "apply", model, "-o", scratch / model.name]


def measure_start_up(graft: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "small.onnx"
        make: list[str | Path] = [graft, "apply", ROOT / "bench/ten_nodes.graph", "-o", model]
        subprocess.run([*make, "--pipeline", "none"], stdout=subprocess.DEVNULL, check=True)
        compare("ten nodes / true", apply(graft, model), lambda _: ["/bin/true"], 100)


def measure_wide(graft: Path, model: Path, rounds: int) -> None:
    files = list(model.parent.glob(model.name + "*"))
    run = apply(graft, model)
    compare(
        f"{model.stem} / cp",
        run,
        lambda scratch: ["cp", "--reflink=never", *files, scratch],
        rounds,
    )
    held, size = anonymous_bytes(run) // MIB, sum(file.stat().st_size for file in files) // MIB
    print(f"  {held} MiB of anonymous memory for {size} MiB of files")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--graft", type=Path, default=ROOT / "build/bin/graft")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    measure_start_up(options.graft)
    if options.folder is None:
        return
    deep, deeper = (
        apply(options.graft, options.folder / f"deep_{n}.onnx") for n in ("10k", "100k")
    )
    compare("deep_100k / deep_10k", deeper, deep, options.rounds)
    for model in sorted(options.folder.glob("wide_*.onnx")):
        measure_wide(options.graft, model, options.rounds)


if __name__ == "__main__":
    main()
