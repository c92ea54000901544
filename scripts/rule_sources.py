"""The built-in rules as `graft list` describes them, with their text."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def knobs_for(graft: str, target: str) -> dict[str, Any]:
    """The rules, passes, groups and pipelines of that dialect, by name."""
    listed = json.loads(
        subprocess.run([graft, "list", "--json"], stdout=subprocess.PIPE, check=True).stdout
    )
    return {knob["name"]: knob for knob in listed if {target, "any"} & set(knob["targets"])}


def source_of(knob: Any) -> Path:
    return ROOT / str(knob["file"]).removeprefix("<built-in>/")


def members_of(name: str, knobs: dict[str, Any], opt_in: bool = True) -> list[str]:
    """The rules and passes that a name stands for, with or without those that need enabling."""
    if "phases" not in knobs[name]:
        return [name]
    inner = [each for phase in knobs[name]["phases"] for each in phase if opt_in or each[-1] != "?"]
    return list(
        dict.fromkeys(r for each in inner for r in members_of(each.rstrip("?"), knobs, opt_in))
    )
