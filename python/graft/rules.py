"""Compiling rules, and the checks that need no model."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from graft import _core
from graft._core import Operation
from graft.building import PassContext
from graft.errors import Error
from graft.options import ConditionOptions, ProveOptions, StrPath, VerifyOptions, prepared
from graft.reports import ConditionVerdict, Lint, Outcome, Proof, Verdict
from graft.tensors import Array, Type

type RuleSources = StrPath | Iterable[StrPath]


def _running(function: Callable[[PassContext], object]) -> Callable[[_core.Scope], object]:
    return lambda scope: function(PassContext(scope))


def _owned(hooks: Mapping[str, Callable[..., Any]] | None) -> dict[str, Callable[..., Any]]:
    """Return each hook in a wrapper that only its Rules holds, for the extension's weak links."""
    for name, hook in (hooks or {}).items():
        if not callable(hook):
            raise TypeError(f"the hook `{name}` cannot be {hook!r}")
    return {name: functools.partial(hook) for name, hook in (hooks or {}).items()}


class Rules:
    """Rules, compiled beside the built-in ones. They never change, so threads can share them.

    `sources` is the text of a rule file, the Path of a file or folder, or a list of those.
    `functions` gives each `extern fn` by its name, and `passes` each `pass`. `shapes`, `ranges`
    and `kernels` go by a qualified operator, such as "npu.Clamp". Errors in the sources raise
    RuleError.
    """

    def __init__(
        self,
        sources: RuleSources = (),
        *,
        functions: Mapping[str, Callable[..., Any]] | None = None,
        passes: Mapping[str, Callable[[PassContext], object]] | None = None,
        shapes: Mapping[str, Callable[[Operation], Type | Sequence[Type]]] | None = None,
        ranges: Mapping[str, Callable[[Operation], tuple[float, float]]] | None = None,
        kernels: Mapping[str, Callable[[Operation], Array | Sequence[Array]]] | None = None,
    ) -> None:
        self._files: list[str] = []
        self._texts: dict[str, str] = {}
        is_list = isinstance(sources, Iterable) and not isinstance(sources, str | bytes)
        for source in sources if is_list else [sources]:  # type: ignore[union-attr]
            self._add(source)
        self._hooks = {
            "functions": _owned(functions),
            "passes": {name: _running(function) for name, function in _owned(passes).items()},
            "shapes": _owned(shapes),
            "ranges": _owned(ranges),
            "kernels": _owned(kernels),
        }
        self._compiled = _core.compile(self)

    def _add(self, source: object) -> None:
        if isinstance(source, os.PathLike):
            self._files.append(os.path.abspath(source))
        elif not isinstance(source, str):
            raise TypeError(f"rules are a text or a Path, not {type(source).__name__}")
        elif source.endswith(".graft") and "\n" not in source:
            raise Error(f"a string is the text of rules; for a file, give Path({source!r})")
        else:
            name = f"<rules {len(self._texts) + 1}>" if self._texts else "<rules>"
            self._texts[name] = source

    @property
    def files(self) -> list[Path]:
        """The files that were read, with those in folders and those that were imported."""
        return [Path(file) for file in self._compiled.files]

    def opt_ins(self, pipeline: str = "default") -> list[str]:
        """Return the members of a pipeline that run only if `enable` names them."""
        return self._compiled.opt_ins(pipeline)

    def __repr__(self) -> str:
        return f"<Rules {', '.join([*self._files, *self._texts]) or 'built in'}>"


@functools.cache
def _built_in() -> Rules:
    return Rules()


def as_rules(given: Rules | RuleSources | None) -> Rules:
    """Return the rules that an argument stands for. None stands for the built-in ones."""
    if given is None:
        return _built_in()
    return given if isinstance(given, Rules) else Rules(given)


def test(rules: Rules | RuleSources | None = None) -> list[Outcome]:
    """Run the `test` blocks, and return an outcome for each test and target."""
    return _core.test(as_rules(rules))


vars(test)["__test__"] = False  # So that pytest does not collect it from a module that imports it.


def update_tests(rules: Rules | RuleSources) -> list[tuple[str, str]]:
    """Make each failing test in files expect what its rules give, unless that changes results.

    Returns the file and the name of each test that was changed.
    """
    return _core.update_tests(as_rules(rules))


def lint(rules: Rules | RuleSources | None = None) -> list[Lint]:
    """Return warnings of unused names, and of rules that cannot fire, as `graft check` does."""
    return _core.lint(as_rules(rules))


def verify(
    rules: Rules | RuleSources | None = None, **options: Unpack[VerifyOptions]
) -> list[Verdict]:
    """Search for graphs on which rules change results. Each rule and target gets a verdict."""
    return _core.verify(as_rules(rules), prepared(options, VerifyOptions))


def verify_conditions(
    rules: Rules | RuleSources | None = None, **options: Unpack[ConditionOptions]
) -> list[ConditionVerdict]:
    """Drop each condition of the rules in turn, and tell what it is there for."""
    return _core.verify_conditions(as_rules(rules), prepared(options, ConditionOptions))


def prove(rules: Rules | RuleSources | None = None, **options: Unpack[ProveOptions]) -> list[Proof]:
    """Prove that rules keep results, for all values. Each rule and target gets a verdict."""
    return _core.prove(as_rules(rules), prepared(options, ProveOptions))


def format_rules(text: str) -> str:
    """Return the text of a rule file with its spaces and indentation set, as `graft fmt` does."""
    return _core.format("<rules>", text)
