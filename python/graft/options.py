"""The command line's flags, as keywords."""

from __future__ import annotations

import difflib
import os
import signal
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypedDict

from numpy.typing import ArrayLike

from graft._core import Cancel
from graft.reports import ConditionVerdict, Proof, Rewrite, Verdict

type Names = str | Iterable[str]
type StrPath = str | os.PathLike[str]


class InterfaceOptions(TypedDict, total=False):
    """Changes to what a model takes and gives, which come before any rule."""

    input_shapes: Mapping[str, Sequence[int | str]]
    outputs: Names
    add_outputs: Names
    rename: Mapping[str, str]


class NodeOptions(TypedDict, total=False):
    """Which nodes may match, and what is promised about the inputs."""

    skip_nodes: Names
    only_nodes: Names
    assume: Names


class MatchOptions(NodeOptions, InterfaceOptions, total=False):
    """The keywords of `match`."""

    shared: bool


class RunOptions(NodeOptions, InterfaceOptions, total=False):
    """The keywords that decide what a run does, which `apply` and `why` share."""

    pipeline: str | None
    only: Names
    enable: Names
    disable: Names
    backend: str | None
    partition: bool
    opset: int | None
    float16: bool
    keep_float32: Names
    max_rewrites: int | None
    shuffle: int | None
    cancel: Cancel | None


class ApplyOptions(RunOptions, total=False):
    """The keywords of `apply`."""

    check: bool
    inputs: Mapping[str, ArrayLike]
    dims: Mapping[str, int]
    tolerance: float | None
    allow_unchecked: bool
    forbid: Names
    details: bool
    track_origins: bool
    trace: StrPath | None
    on_rewrite: Callable[[Rewrite], object] | None
    on_progress: Callable[[str], object] | None


class SearchOptions(TypedDict, total=False):
    """The keywords that `verify`, `verify_conditions` and `prove` share."""

    only: Names
    targets: Names
    instances: int
    seed: int
    threads: int
    save: StrPath | None
    samples: int
    cancel: Cancel | None
    on_progress: Callable[[str], object] | None


class VerifyOptions(SearchOptions, total=False):
    """The keywords of `verify`."""

    on_verdict: Callable[[Verdict], object] | None


class ConditionOptions(SearchOptions, total=False):
    """The keywords of `verify_conditions`."""

    quick: bool
    on_verdict: Callable[[ConditionVerdict], object] | None


class ProveOptions(SearchOptions, total=False):
    """The keywords of `prove`."""

    effort: int
    on_verdict: Callable[[Proof], object] | None


def _names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _assignments(given: Mapping[str, object]) -> list[str]:
    return [f"{name}={value}" for name, value in given.items()]


def _shapes(given: Mapping[str, Sequence[int | str]]) -> list[str]:
    return [
        f"{name}={shape if isinstance(shape, str) else ','.join(map(str, shape))}"
        for name, shape in given.items()
    ]


_LISTS = "outputs add_outputs skip_nodes only_nodes assume only enable disable keep_float32 forbid"
_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys([*_LISTS.split(), "targets"], _names),
    "input_shapes": _shapes,
    "rename": _assignments,
    "dims": _assignments,
    "inputs": dict,
    "trace": os.fspath,
    "save": os.fspath,
}


def prepared(given: Mapping[str, object], kind: Any) -> dict[str, Any]:
    """Return keywords of one of the classes above as the extension reads them, without any None."""
    options = {}
    for name, value in given.items():
        if name not in kind.__optional_keys__:
            near = difflib.get_close_matches(name, kind.__optional_keys__, 1)
            hint = f"; did you mean `{near[0]}`?" if near else ""
            raise TypeError(f"there is no option `{name}` here{hint}")
        if value is None:
            continue
        try:
            options[name] = _CONVERSIONS[name](value) if name in _CONVERSIONS else value
        except (AttributeError, TypeError, ValueError) as error:
            raise TypeError(f"`{name}` cannot be {value!r}") from error
    return options


def ctrl_c_interrupts_this_thread() -> bool:
    """Return whether SIGINT raises KeyboardInterrupt here, so that it should stop a run."""
    return (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
