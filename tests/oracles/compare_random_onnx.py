#!/usr/bin/env python3
"""Rewrite seeded random ONNX models, and compare them with the originals in ONNX Runtime.

A model must keep its results, and a second run must change nothing. It must also pass the checker
and run with the runtime's optimiser on, if the original does. Needs the packages onnx and
onnxruntime.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import multiprocessing
import subprocess
import sys
import tempfile
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from random_onnx import random_sample
from random_onnx.builder import Array, Sample, session_of

Results = list[list[Array]]  # For each of a sample's feeds, its outputs.


class Fault(Exception):
    """What graft did wrong."""


def apply(options: argparse.Namespace, model: Path, out: Path) -> Any:
    """Returns the report."""
    report = out.with_suffix(".json")
    command = [options.graft, "apply", model, "-o", out, "--report", report, *options.flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    if done.returncode != 0:
        raise Fault(f"exit {done.returncode}: {(done.stderr or done.stdout)[-300:].strip()}")
    return json.loads(report.read_text())


def invalidity(model: bytes) -> str | None:
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return str(error)
    return None


def results_of(model: bytes, sample: Sample, optimised: bool) -> Results:
    session = session_of(model, optimised)
    return [session.run(list(sample.errors), feeds) for feeds in sample.feeds]


def compare(name: str, want: Array, got: Array, error: float) -> None:
    if (want.dtype, want.shape) != (got.dtype, got.shape):
        raise Fault(f"{name} is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}")
    distance = np.abs(want.astype(np.float64) - got.astype(np.float64)).max(initial=0)
    if not distance <= error * max(1, np.abs(want.astype(np.float64)).max(initial=0)):
        raise Fault(f"{name} is off by {distance:g}")


def compare_all(sample: Sample, wanted: Results, results: Results) -> None:
    for want, got in zip(wanted, results, strict=True):
        for (name, allowed), a, b in zip(sample.errors.items(), want, got, strict=True):
            compare(name, a, b, allowed)


def wanted_results(sample: Sample) -> dict[bool, Results]:
    """The original's results with the optimiser off and on, as far as it runs and those agree.

    Each step ran alone, but with all shapes known the whole may be refused.
    """
    model = sample.model.SerializeToString()
    wanted: dict[bool, Results] = {}
    with contextlib.suppress(Exception):  # ONNX Runtime's errors have no common base.
        wanted[False] = results_of(model, sample, optimised=False)
        optimised = results_of(model, sample, optimised=True)
        compare_all(sample, wanted[False], optimised)
        wanted[True] = optimised
    return wanted


def judge(
    options: argparse.Namespace, sample: Sample, wanted: dict[bool, Results], tally: Counter[str]
) -> None:
    folder = options.folder
    onnx.save(sample.model, folder / "in.onnx")
    report = apply(options, folder / "in.onnx", folder / "out.onnx")
    tally.update({"nodes": report["nodes_before"], "rewrites": report["rewrites"]})
    tally.update({f"rule {each['name']}": each["rewrites"] for each in report["rules"]})
    after = (folder / "out.onnx").read_bytes()
    if (reason := invalidity(after)) and not invalidity(sample.model.SerializeToString()):
        raise Fault(f"invalid: {reason}")
    for optimised, results in wanted.items():
        try:
            compare_all(sample, results, results_of(after, sample, optimised))
        except Exception as error:
            raise Fault(f"with the optimiser {'on' if optimised else 'off'}: {error}") from error
    apply(options, folder / "out.onnx", folder / "again.onnx")
    if (folder / "again.onnx").read_bytes() != after:
        raise Fault("a second run changes it again")


def save(sample: Sample, stem: Path) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(sample.model, f"{stem}.onnx")
    for index, feeds in enumerate(sample.feeds):
        np.savez(f"{stem}.{index}.npz", **feeds)


def work(options: argparse.Namespace, seeds: range, pipe: Connection) -> None:
    """For each seed, sends whether its model is valid, and if it is then its tally."""
    for seed in seeds:
        sample = random_sample(seed)
        wanted = wanted_results(sample)
        pipe.send(bool(wanted))
        if not wanted:
            continue
        tally = Counter(models=1)
        try:
            judge(options, sample, wanted, tally)
        except (Fault, subprocess.TimeoutExpired) as fault:
            tally["faults"] += 1
            print(f"seed {seed}: {str(fault)[:400]}", flush=True)
            if options.save:
                save(sample, options.save / str(seed))
        pipe.send(tally)


def until_crash(options: argparse.Namespace, seeds: range, tally: Counter[str]) -> range:
    """Works in a child, since some models take ONNX Runtime down. Returns the seeds left."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=work, args=(options, seeds, theirs))
    child.start()
    theirs.close()
    for seed in seeds:
        valid = False
        try:
            if valid := ours.recv():
                tally.update(ours.recv())
        except EOFError:
            child.join()
            if valid or child.exitcode == 1:  # The latter is an exception in this script.
                tally["faults"] += 1
                print(f"seed {seed}: the comparison ended with status {child.exitcode}", flush=True)
            return range(seed + 1, seeds.stop)
    child.join()
    return range(0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default="build/bin/graft", help="the program to judge")
    parser.add_argument("--seed", type=int, default=0, help="of the first model")
    parser.add_argument("--count", type=int, default=300, help="how many seeds to try")
    parser.add_argument("--save", type=Path, help="a folder for failing models and their inputs")
    parser.add_argument("--by-rule", action="store_true", help="print how often each rule fired")
    parser.add_argument("flags", nargs="*", help="for `graft apply`, after --")
    options = parser.parse_args()

    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        options.folder = Path(folder)
        seeds = range(options.seed, options.seed + options.count)
        while seeds:
            seeds = until_crash(options, seeds, tally)
    rules = sorted(key for key in +tally if key.startswith("rule "))
    for rule in rules if options.by_rule else []:
        print(f"{tally[rule]:8} {rule.removeprefix('rule ')}")
    print(
        f"{tally['models']} valid models with {tally['nodes']} nodes, "
        f"{tally['rewrites']} rewrites by {len(rules)} rules, {tally['faults']} faults"
    )
    return 1 if tally["faults"] or not tally["rewrites"] else 0


if __name__ == "__main__":
    sys.exit(main())
