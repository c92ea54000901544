"""The built-in rules as `graft list` describes them, with their text."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


def transforms_for(graft: str, target: str) -> dict[str, Any]:
    """The rules, passes, groups and pipelines of that dialect, by name."""
    listed = json.loads(
        subprocess.run([graft, "list", "--json"], stdout=subprocess.PIPE, check=True).stdout
    )
    return {
        transform["name"]: transform
        for transform in listed
        if {target, "any"} & set(transform["targets"])
    }


def source_of(transform: Any) -> Path:
    return ROOT / str(transform["file"]).removeprefix("<built-in>/")


def members_of(name: str, transforms: dict[str, Any], opt_in: bool = True) -> list[str]:
    """The rules and passes that a name stands for, with or without those that need enabling."""
    if "phases" not in transforms[name]:
        return [name]
    inner = [
        each for phase in transforms[name]["phases"] for each in phase if opt_in or each[-1] != "?"
    ]
    return list(
        dict.fromkeys(r for each in inner for r in members_of(each.rstrip("?"), transforms, opt_in))
    )
