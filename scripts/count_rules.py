#!/usr/bin/env python3
"""Print how many built-in rules there are, and their length in lines."""

from __future__ import annotations

import argparse
import re
import statistics
import sys
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/oracles"))
from rule_sources import members_of, source_of, transforms_for


def length_of(rule: Any) -> int:
    """From `rule` to its closing brace."""
    lines = source_of(rule).read_text().splitlines()[rule["line"] - 1 :]
    return 1 if lines[0].endswith("}") else lines.index("}") + 1


def code_lines(text: str) -> int:
    """Lines that are neither tests, comments nor blank."""
    text = re.sub(r"^test .*?^}", "", text, flags=re.M | re.S)
    return len(re.findall(r"^ *[^ /\n]", text, flags=re.M))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default="build/bin/graft", help="built from this checkout")
    graft = parser.parse_args().graft
    tfl, tf = transforms_for(graft, "tfl"), transforms_for(graft, "tf")
    sets = {
        "Behind circle2circle's flags": [tfl[name] for name in members_of("circle2circle", tfl)],
        "For TFLite and Circle": list(tfl.values()),
        "For GraphDef": list(tf.values()),
    }
    print("| | Rules | Median lines | Longest | Lines in their files | Passes in C++ |")
    print("|---|---|---|---|---|---|")
    for title, transforms in sets.items():
        rules = [transform for transform in transforms if transform["kind"] == "rule"]
        lengths = [length_of(rule) for rule in rules]
        lines = sum(code_lines(file.read_text()) for file in set(map(source_of, rules)))
        passes = sum(transform["kind"] == "pass" for transform in transforms)
        cells = title, len(rules), f"{statistics.median(lengths):g}", max(lengths), lines, passes
        print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    main()
