#!/usr/bin/env python3
"""Run `graft verify` on the built-in rules: none may be refuted, and the untested ones are listed.

The list must be exact, reasons included. Rules that are `approximate` are on it too.
"""

from __future__ import annotations

import argparse
import difflib
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIST = ROOT / "tests/verify/untested.txt"
HEADER = "# The rules that `graft verify` does not test. By `scripts/verify_rules.py --update`."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default=str(ROOT / "build/bin/graft"))
    parser.add_argument("--update", action="store_true", help=f"rewrite {LIST.relative_to(ROOT)}")
    options = parser.parse_args()

    command = [options.graft, "verify", "--json", "--allow-unchecked"]
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    counts: Counter[str] = Counter()
    untested = []
    for verdict in map(json.loads, run.stdout.splitlines()):
        counts[verdict["verdict"]] += 1
        title = f"{verdict['rule']} ({verdict['target']})"
        if verdict["verdict"] == "untested":
            untested.append(f"{title}: {verdict['reason']}")
        elif verdict["verdict"] == "refuted":
            example = verdict["counterexample"]
            print(f"refuted: {title}: {example['difference']}\n{example['test']}")
    if counts["passed"] == 0 or run.returncode != int(counts["refuted"] > 0):
        sys.exit(f"graft verify ended with status {run.returncode} after {counts.total()} verdicts")

    lines = [HEADER, *sorted(untested)]
    if options.update:
        LIST.write_text("".join(f"{line}\n" for line in lines))
    listed = LIST.read_text().splitlines()
    if listed != lines:
        print(*difflib.unified_diff(listed, lines, str(LIST), "found", n=0, lineterm=""), sep="\n")
        print("Give each new rule a test in which it fires, or else run this with --update.")
    print(", ".join(f"{counts[kind]} {kind}" for kind in ("passed", "refuted", "untested")))
    return 1 if counts["refuted"] or listed != lines else 0


if __name__ == "__main__":
    sys.exit(main())
