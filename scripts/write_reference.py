#!/usr/bin/env python3
"""Write the manual's lists of built-in rules, helpers and operators, from their `///` comments."""

from __future__ import annotations

import argparse
import itertools
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/oracles"))
from rule_sources import ROOT, members_of, source_of, transforms_for

DIALECTS = ("onnx", "tfl", "tfl_custom", "tf", "loco")
NOTICE = "`scripts/write_reference.py` writes this page from the `///` comments in `rules/`."


def listed(graft: str, *flags: str) -> Any:
    run = subprocess.run([graft, "list", "--json", *flags], stdout=subprocess.PIPE, check=True)
    return json.loads(run.stdout)


def row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(c.split()).replace("|", "\\|") for c in cells) + " |"


def about(transform: Any) -> str:
    if "phases" not in transform:
        return f"{transform['doc']} {'(Approximate.)' if transform.get('approximate') else ''}"
    phases = [", ".join(f"`{name}`" for name in phase) for phase in transform["phases"]]
    return f"{transform['doc']} A {transform['kind']} of {'; then '.join(phases)}."


def rules_page(graft: str) -> list[str]:
    defaults = {}
    for dialect in DIALECTS:
        transforms = transforms_for(graft, dialect)
        names = members_of("default", transforms, opt_in=False) if "default" in transforms else []
        defaults[dialect] = [transforms[name] for name in names]
    lines = ["# Every built-in rule", "", NOTICE]
    lines += ["[rules.md](rules.md) is the overview, and `graft list NAME` prints a rule's source."]
    lines += ["A target in bold runs the rule or pass by default; `?` marks an opt-in member."]
    for source, group in itertools.groupby(sorted(listed(graft), key=source_of), source_of):
        path = source.relative_to(ROOT)
        lines += ["", f"## {path}", "", row("Name", "Targets", "About"), "|---|---|---|"]
        for transform in group:
            targets = transform["targets"]
            if targets == ["any"]:
                targets = [name for name in DIALECTS if transform in defaults[name]] or targets
            shown = [f"**{t}**" if transform in defaults.get(t, []) else t for t in targets]
            lines.append(row(f"`{transform['name']}`", ", ".join(shown), about(transform)))
    return lines


def helpers_page(graft: str) -> list[str]:
    lines = ["# Every built-in helper", "", NOTICE]
    lines += ["Any rule file [can name](language.md#built-in-helpers) these functions, patterns"]
    lines += ["and sets. `graft list NAME` prints a definition."]
    for source, group in itertools.groupby(listed(graft, "--helpers"), source_of):
        path = source.relative_to(ROOT)
        lines += ["", f"## {path}", "", row("Helper", "Targets", "About"), "|---|---|---|"]
        for helper in group:
            is_set = helper["kind"] == "ops"
            shown = helper["source"] if is_set else f"{helper['kind']} {helper['signature']}"
            lines.append(row(f"`{shown}`", ", ".join(helper["targets"]), helper["doc"]))
    return lines


def signature(op: Any) -> str:
    def names(arguments: Any) -> str:
        return ", ".join(
            each["name"] + ("..." if each.get("variadic") else "?" if each["optional"] else "")
            for each in arguments
        )

    parts = [names(op["operands"]), names(op["params"])]
    return f"`{op['name']}({'; '.join(parts if parts[1] else parts[:1])})`"


def operators_page(graft: str) -> list[str]:
    lines = ["# Every built-in operator", "", NOTICE]
    lines += ["Operands stand before the `;`, parameters after it. `?` marks what may be absent."]
    lines += ["`graft list NAME` prints a whole declaration, with types, defaults and versions."]
    for dialect in DIALECTS:
        lines += ["", f"## {dialect}", ""]
        ops = sorted(listed(graft, "--operators", dialect)["ops"], key=lambda op: str(op["name"]))
        lines += [" ".join(["-", signature(op), *op["doc"].split()]) for op in ops]
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default=str(ROOT / "build/bin/graft"))
    parser.add_argument("--check", action="store_true", help="fail if a page is out of date")
    options = parser.parse_args()
    pages = {
        "rule-reference.md": rules_page,
        "helper-reference.md": helpers_page,
        "operator-reference.md": operators_page,
    }
    for name, make in pages.items():
        page = ROOT / "docs" / name
        text = "".join(f"{line}\n" for line in make(options.graft))
        if not options.check:
            page.write_text(text, encoding="utf-8")
        elif page.read_text(encoding="utf-8") != text:
            sys.exit(f"docs/{name} is out of date: run scripts/write_reference.py")
    return 0


if __name__ == "__main__":
    sys.exit(main())
