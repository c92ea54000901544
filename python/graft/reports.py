"""What graft reports, as plain data. The extension gives each class its fields in their order."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from graft._core import Node, Value

type CheckVerdict = Literal["equal", "different", "not_evaluated"]


class Output(NamedTuple):
    """An output of a graph. It keeps its name whichever value comes to feed it."""

    name: str
    value: Value


class Place(NamedTuple):
    """A node, by its operator and its name, or else its first result's."""

    op: str
    name: str


@dataclass(frozen=True)
class Source:
    """A part of a rule file. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    text: str


@dataclass(frozen=True)
class Diagnostic:
    """An error in rules. Its line and column are 0 if it has no place."""

    file: str
    line: int
    column: int
    message: str
    excerpt: str


@dataclass(frozen=True)
class Lint(Diagnostic):
    """A warning about rules. `lint` is its kind, such as "unused-name"."""

    lint: str


@dataclass(frozen=True)
class Rewrite:
    """One rewrite, as a listener hears of it. The root is the first of `matched`."""

    rule: str
    matched: list[Node]
    added: list[Node]
    removed: list[Node]


@dataclass(frozen=True)
class RuleCount:
    """What one rule did in a run. The fields from `attempts` on need `details=True`."""

    name: str
    rewrites: int
    refusals: int
    first_refusal: str
    approximate: bool
    attempts: int
    matches: int
    taken_back: int
    seconds: float


@dataclass(frozen=True)
class Undeclared:
    """Nodes that no declaration describes, for one reason. No rule can match them."""

    reason: str
    nodes: int
    operators: list[str]


@dataclass(frozen=True)
class Origins:
    """A node of the result, and the names of the original nodes that it stands for."""

    node: Place
    output: str
    originals: list[str]


@dataclass(frozen=True)
class Illegal:
    """A node that the back end does not take, and why each of its lowerings failed."""

    node: Place
    output: str
    reason: str
    lowerings: list[str]


@dataclass(frozen=True)
class Trial:
    """The comparison of results on one set of inputs."""

    verdict: CheckVerdict
    signature: str
    sizes: dict[str, int]
    detail: str


@dataclass(frozen=True)
class Check:
    """The comparison of a model's results before and after a run."""

    accepted: bool
    verdict: CheckVerdict
    detail: str
    agreeing: list[str]
    not_evaluated: list[str]
    trials: list[Trial]


@dataclass(frozen=True)
class Seconds:
    """The time that the stages of a run took."""

    planning: float
    rewriting: float
    checking: float


@dataclass(frozen=True)
class Report:
    """What a run did. `origins` needs `details=True`, and `regions` needs `partition=True`."""

    nodes_before: int
    nodes_after: int
    rewrites: int
    stopped_early: bool
    rules: list[RuleCount]
    undeclared: list[Undeclared]
    forbidden: list[Place]
    check: Check | None
    origins: list[Origins]
    illegal: list[Illegal]
    regions: int | None
    seconds: Seconds


@dataclass(frozen=True)
class Note:
    """A remark on a miss."""

    text: str
    source: Source | None


@dataclass(frozen=True)
class Miss:
    """One reason for which a rule fails. The message is about the first of `roots`."""

    rule: str
    reason: str
    source: Source
    message: str
    notes: list[Note]
    hint: str
    roots: list[Place]


@dataclass(frozen=True)
class Firing:
    """A node at which a rule fires."""

    rule: str
    root: Place


@dataclass(frozen=True)
class Change:
    """A node, input or output that differs between two models."""

    kind: Literal["removed", "added", "changed", "rewired"]
    op: str
    name: str
    text: str
    details: list[str]


@dataclass(frozen=True)
class Outcome:
    """What became of one `test` block, for one target."""

    name: str
    target: str
    source: Source
    passed: bool
    failure: str
    not_evaluated: str


@dataclass(frozen=True)
class Counterexample:
    """The smallest graph found on which a rule changes results. Tensors are graph text."""

    difference: str
    test: str
    rewritten: str
    inputs: dict[str, str]
    before: dict[str, str]
    after: dict[str, str]
    saved: str


@dataclass(frozen=True)
class Verdict:
    """What `verify` found for one rule and target. `reason` tells why a rule is untested."""

    rule: str
    target: str
    verdict: Literal["passed", "refuted", "untested"]
    source: Source
    instances: int
    attempts: int
    unreached: list[str]
    reason: str
    counterexample: Counterexample | None


@dataclass(frozen=True)
class ConditionVerdict:
    """What `verify_conditions` found for one condition. Texts that do not apply are empty.

    Without the condition the test named `test` fails, or the engine gives the `refusal`. For one
    that is unexplained, `example` is a test block that would hold it.
    """

    rule: str
    target: str
    condition: Source
    verdict: Literal["needed", "marked", "held", "spares", "unexplained"]
    mark: str
    test: str
    refusal: str
    example: str
    instances: int
    counterexample: Counterexample | None


@dataclass(frozen=True)
class Proof:
    """What `prove` found for one rule and target.

    `bound` describes the graphs for which the rule is proved, and `bases` lists those that it
    speaks of. `reason` tells why a rule is open, and `place` on which graph.
    """

    rule: str
    target: str
    verdict: Literal["proved", "refuted", "open"]
    source: Source
    cases: int
    bound: list[str]
    bases: list[str]
    every_size: bool
    reason: str
    place: str
    counterexample: Counterexample | None
