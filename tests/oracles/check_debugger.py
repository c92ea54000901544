#!/usr/bin/env python3
"""Try --check, bisect and --shuffle on a suite of real ONNX networks.

--check must raise no false alarm, and must refuse a wrong rule that runs among the built-in ones,
which bisect must name. Each shuffled result that differs in its bytes goes to the suite's judge.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Case = dict[str, Any]
SEEDS = 10
# A network, a plausible rule that is wrong, and the first node at which it fires there.
PLANTED = [
    ("resnet50_bn", "Relu(Add(x, y)) => Add(Relu(x), Relu(y))", "/layer1/layer1.0/act3/Relu"),
    (
        "bert",
        "Softmax(Add(x @ _(..), _), axis: a) => Softmax(x, axis: a)",
        "/model/encoder/layer.0/attention/self/Softmax",
    ),
]


def run(graft: str, *words: str | Path) -> tuple[int, dict[str, Any]]:
    done = subprocess.run([graft, *words, "--json"], stdout=subprocess.PIPE, check=False)
    return done.returncode, json.loads(done.stdout or "{}")


def planted_faults(graft: str, cases: list[Case], scratch: Path) -> int:
    faults = 0
    for name, rule, node in PLANTED:
        model = next(case["model"] for case in cases if case["name"] == name)
        rules, out = scratch / "planted.graft", scratch / "refused.onnx"
        rules.write_text(
            f"target onnx rule planted {{ {rule} }}\n"
            "pipeline default { phase simplify, planted  phase layout  phase simplify }"
        )
        status, _ = run(graft, "apply", model, "-o", out, "--rules", rules, "--check")
        refused = status == 1 and not out.exists()
        _, found = run(graft, "bisect", model, "--rules", rules)
        suspects = [(one["rule"], one["node"]["name"]) for one in found.get("suspects", [])]
        print(
            f"{name}: --check {'refuses' if refused else 'DOES NOT refuse'} to write; bisect names",
            f"{suspects} among {found.get('rewrites')} rewrites in {found.get('runs')} runs",
        )
        faults += not refused or suspects != [("planted", node)]
    return faults


def shuffled_cases(graft: str, case: Case, scratch: Path) -> list[Case]:
    """One case for each seed whose result is new. Exits if the plain run fails its check."""
    out = scratch / "out.onnx"
    status, plain = run(graft, "apply", case["model"], "-o", out, "--check", "--allow-unchecked")
    if status != 0:
        sys.exit(f"{case['name']}: the built-in rules fail --check: {plain.get('check')}")
    if plain["check"]["verdict"] != "equal":
        print(f"{case['name']}: not evaluated: {plain['check']['not_evaluated'][0]}")
    seen, counts, cases = {out.read_bytes()}, set(), []
    for seed in range(SEEDS):
        args = ["--shuffle", str(seed)]
        status, report = run(graft, "apply", case["model"], "-o", out, *args)
        if status != 0:
            sys.exit(f"{case['name']}: --shuffle {seed} fails")
        counts.add(report["nodes_after"])
        if (result := out.read_bytes()) not in seen:
            seen.add(result)
            cases.append({**case, "name": f"{case['name']}, seed {seed}", "args": args})
    if counts != {plain["nodes_after"]}:
        print(f"{case['name']}: {plain['nodes_after']} nodes, but shuffled {sorted(counts)}")
    return cases


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=lambda text: Path(text).resolve())
    parser.add_argument("judge", help="the script that judges a suite by ONNX Runtime")
    parser.add_argument("--graft", default="build/bin/graft")
    options = parser.parse_args()
    cases = json.loads((options.suite / "cases.json").read_text())["cases"]
    for case in cases:
        case["model"] = str(options.suite / case["model"])
        if "feeds" in case:
            case["feeds"] = [str(options.suite / name) for name in case["feeds"]]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        faults = planted_faults(options.graft, cases, scratch)
        shuffled = [new for case in cases for new in shuffled_cases(options.graft, case, scratch)]
        print(f"{len(shuffled)} of {SEEDS * len(cases)} shuffled results are new", flush=True)
        (scratch / "cases.json").write_text(json.dumps({"cases": shuffled}))
        judge = [sys.executable, options.judge, folder, "--no-expect", "--graft", options.graft]
        return int(subprocess.run(judge, check=False).returncode != 0 or faults > 0)


if __name__ == "__main__":
    sys.exit(main())
