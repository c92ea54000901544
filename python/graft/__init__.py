"""Rewrites ONNX, TFLite, Circle and TensorFlow models by rules.

    result = graft.apply(onnx.load("model.onnx"))
    result.model, result.report.nodes_after

The classes of reports are in graft.reports, and the keywords of each call in graft.options.
"""

from graft import options, reports
from graft._core import Cancel, DType, Graph, Node, Operation, Unknown, Value, version
from graft.building import Editor, GraphBuilder, PassContext
from graft.display import Picture
from graft.errors import (
    AbortedError,
    CancelledError,
    CheckError,
    Error,
    HookError,
    IllTyped,
    NoAnswer,
    RuleError,
    UnsupportedError,
)
from graft.model import Builder, Model, load
from graft.pieces import Piece, extract
from graft.queries import Difference, Explanation, Match, Matches, diff, match, why
from graft.reports import Report, Rewrite
from graft.rewriting import Result, apply
from graft.rules import (
    Rules,
    format_rules,
    lint,
    prove,
    test,
    update_tests,
    verify,
    verify_conditions,
)
from graft.tensors import Quantization, Type

__version__: str = version

__all__ = [
    "AbortedError",
    "Builder",
    "Cancel",
    "CancelledError",
    "CheckError",
    "DType",
    "Difference",
    "Editor",
    "Error",
    "Explanation",
    "Graph",
    "GraphBuilder",
    "HookError",
    "IllTyped",
    "Match",
    "Matches",
    "Model",
    "NoAnswer",
    "Node",
    "Operation",
    "PassContext",
    "Picture",
    "Piece",
    "Quantization",
    "Report",
    "Result",
    "Rewrite",
    "RuleError",
    "Rules",
    "Type",
    "Unknown",
    "UnsupportedError",
    "Value",
    "apply",
    "diff",
    "extract",
    "format_rules",
    "lint",
    "load",
    "match",
    "options",
    "prove",
    "reports",
    "test",
    "update_tests",
    "verify",
    "verify_conditions",
    "why",
]
