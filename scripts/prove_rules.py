#!/usr/bin/env python3
"""Run `graft prove` on the built-in rules: none may be refuted, and the open ones are listed.

The list must name exactly the open rules, but for those on which Z3 had to be stopped, as that
depends on the machine.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIST = ROOT / "tests/verify/open.txt"
HEADER = "# The rules that `graft prove` leaves open. By `scripts/prove_rules.py --update`."
STOPPED = "Z3 takes too long"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default=str(ROOT / "build/bin/graft"))
    parser.add_argument("--update", action="store_true", help=f"rewrite {LIST.relative_to(ROOT)}")
    options = parser.parse_args()

    command = [options.graft, "prove", "--json", "--allow-unchecked"]
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    proofs = {
        f"{proof['rule']} ({proof['target']})": proof
        for proof in map(json.loads, run.stdout.splitlines())
    }
    proved, refuted, left = (
        {title: proof for title, proof in proofs.items() if proof["verdict"] == verdict}
        for verdict in ("proved", "refuted", "open")
    )
    if not proved or run.returncode != int(bool(refuted)):
        sys.exit(f"graft prove ended with status {run.returncode} after {len(proofs)} verdicts")
    for title, proof in refuted.items():
        example = proof["counterexample"]
        print(f"refuted: {title}: {example['difference']}\n{example['test']}")

    if options.update:
        lines = [HEADER, *sorted(f"{title}: {proof['reason']}" for title, proof in left.items())]
        LIST.write_text("".join(f"{line}\n" for line in lines))
    listed = dict(line.split(": ", 1) for line in LIST.read_text().splitlines()[1:])
    unlisted = [title for title in left.keys() - listed if left[title]["reason"] != STOPPED]
    stale = [title for title in listed.keys() - left if listed[title] != STOPPED]
    for title in sorted(unlisted):
        print(f"open, but not listed: {title}: {left[title]['reason']}")
        print(f"  {left[title].get('place', '')}")
    for title in sorted(stale):
        print(f"listed, but not open: {title}")

    every_size = sum(proof["every_size"] for proof in proved.values())
    bounds = [proof["bound"] for proof in proved.values()]
    lower_rank = sum(bound.startswith("every size") for bound in bounds) - every_size
    every_shape = sum(bound.startswith("every shape") for bound in bounds)
    print(
        f"{len(proved)} proved ({every_size} for every size, {lower_rank} more up to a lower rank, "
        f"{every_shape} for every small shape), {len(refuted)} refuted, {len(left)} open"
    )
    return 1 if refuted or unlisted or stale else 0


if __name__ == "__main__":
    sys.exit(main())
