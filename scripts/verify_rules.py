#!/usr/bin/env python3
"""Run `graft verify` on the built-in rules and on their conditions.

No rule may be refuted, and no condition unexplained. The untested rules, which include the
`approximate` ones, are listed, and the list must be exact, reasons included.
"""

from __future__ import annotations

import argparse
import difflib
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LIST = ROOT / "tests/verify/untested.txt"
HEADER = "# The rules that `graft verify` does not test. By `scripts/verify_rules.py --update`."


def verdicts_of(graft: str, *flags: str) -> list[dict[str, Any]]:
    command = [graft, "verify", "--json", "--allow-unchecked", *flags]
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    verdicts = [json.loads(line) for line in run.stdout.splitlines()]
    counts = Counter(verdict["verdict"] for verdict in verdicts)
    if not verdicts or run.returncode != int(counts["refuted"] > 0):
        sys.exit(f"graft verify ended with status {run.returncode} after {len(verdicts)} verdicts")
    print(", ".join(f"{count} {kind}" for kind, count in counts.most_common()), flush=True)
    return verdicts


def check_rules(graft: str, update: bool) -> bool:
    untested = []
    refuted = False
    for verdict in verdicts_of(graft):
        title = f"{verdict['rule']} ({verdict['target']})"
        if verdict["verdict"] == "untested":
            untested.append(f"{title}: {verdict['reason']}")
        elif verdict["verdict"] == "refuted":
            refuted = True
            example = verdict["counterexample"]
            print(f"refuted: {title}: {example['difference']}\n{example['test']}")
    lines = [HEADER, *sorted(untested)]
    if update:
        LIST.write_text("".join(f"{line}\n" for line in lines))
    listed = LIST.read_text().splitlines()
    if listed != lines:
        print(*difflib.unified_diff(listed, lines, str(LIST), "found", n=0, lineterm=""), sep="\n")
        print("Give each new rule a test in which it fires, or else run this with --update.")
    return not refuted and listed == lines


def check_conditions(graft: str) -> bool:
    verdicts = verdicts_of(graft, "--conditions", "--quick")
    unexplained = [verdict for verdict in verdicts if verdict["verdict"] == "unexplained"]
    for verdict in unexplained:
        place = f"{verdict['file']}:{verdict['line']}"
        print(f"{place}: unexplained: `{verdict['condition']}` in {verdict['rule']}")
        print(verdict.get("example", ""))
    if unexplained:
        print("Give each a test that fails without it, or mark it (docs/language.md, Marks).")
    return not unexplained


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default=str(ROOT / "build/bin/graft"))
    parser.add_argument("--only", choices=["rules", "conditions"], help="run just this check")
    parser.add_argument("--update", action="store_true", help=f"rewrite {LIST.relative_to(ROOT)}")
    options = parser.parse_args()
    rules_pass = options.only == "conditions" or check_rules(options.graft, options.update)
    conditions_pass = options.only == "rules" or check_conditions(options.graft)
    return 0 if rules_pass and conditions_pass else 1


if __name__ == "__main__":
    sys.exit(main())
