"""Grows a model step by step. ONNX Runtime runs each step, so a step may guess its parameters."""

from __future__ import annotations

import enum
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper

Array = Any
Feeds = dict[str, Array]
Dim = int | str
Step = Callable[["Builder"], str]

OPSETS = [9, 10, 11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 22, 23, 23]
MAX_ELEMENTS = 4000
MAX_MAGNITUDE = 100

# The opset from which these attributes are operands.
OPERANDS_SINCE = {
    "Slice": (10, "starts ends axes steps"),
    "Pad": (11, "pads value axes"),
    "Clip": (11, "min max"),
    "Squeeze": (13, "axes"),
    "Unsqueeze": (13, "axes"),
    "Split": (13, "split"),
    "ReduceSum": (13, "axes"),
    **{f"Reduce{kind}": (18, "axes") for kind in ("Mean", "Max", "Min", "Prod", "L2")},
}
ROUNDING = set(
    "Add Sub Mul Div Pow Sqrt Reciprocal Sum Mean Erf Tanh Sigmoid HardSigmoid LeakyRelu PRelu Sin "
    "Cos Softmax LogSoftmax MatMul Gemm Einsum Conv ConvTranspose AveragePool BatchNormalization "
    "LayerNormalization ReduceSum ReduceMean ReduceProd ReduceL2 If Loop".split()
)
# These would turn a rounding error into a large one.
JUMPING = set("Floor Ceil Round Sign Less Greater Equal ArgMax QuantizeLinear".split())


class Rejected(Exception):
    """The step does not fit the values that it picked."""


class Error(float, enum.Enum):
    """How far a rewrite may move a value, relative to its magnitude."""

    NONE = 0.0
    FLOAT = 1e-3
    HALF = 3e-2


@dataclass
class Value:
    name: str
    runs: list[Array]  # For each of the model's feeds.

    @property
    def rank(self) -> int:
        return int(self.runs[0].ndim)

    @property
    def dims(self) -> list[int]:
        """In the first run."""
        return list(self.runs[0].shape)

    @property
    def dtype(self) -> Any:
        return self.runs[0].dtype

    def is_static(self, axis: int) -> bool:
        return len({run.shape[axis] for run in self.runs}) == 1


@dataclass
class Sample:
    model: onnx.ModelProto
    feeds: list[Feeds]
    errors: dict[str, Error]  # For each output.


@dataclass
class Draft:
    """What one step adds."""

    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: list[onnx.TensorProto] = field(default_factory=list)
    inputs: list[onnx.ValueInfoProto] = field(default_factory=list)
    read: dict[str, Value] = field(default_factory=dict)


def session_of(model: bytes, optimised: bool = False) -> ort.InferenceSession:
    options = ort.SessionOptions()
    if not optimised:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    return ort.InferenceSession(model, options, ["CPUExecutionProvider"])


def info_of(name: str, dtype: Any, dims: Sequence[Dim | None] | None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), dims)


def unsized_info(value: Value) -> onnx.ValueInfoProto:
    return info_of(value.name, value.dtype, [None] * value.rank)


def is_tame(run: Array) -> bool:
    if not isinstance(run, np.ndarray):  # A sequence.
        return False
    small = run.dtype.kind != "f" or bool(np.all(np.abs(run) <= MAX_MAGNITUDE))
    return small and run.size <= MAX_ELEMENTS and run.ndim <= 6


class Builder:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.opset = self.rng.choice(OPSETS)
        self.symbolic = self.rng.choice([0, 0.2, 0.5])
        last = {"n": 0, "m": 2} if self.chance(0.15) else {"n": 4, "m": 4}
        self.sizes = [{"n": 2, "m": 3}, {"n": 1, "m": self.rng.choice([1, 5])}, last]
        self.whole = Draft()
        self.draft = Draft()
        self.values: list[Value] = []
        self.unread: dict[str, Value] = {}
        self.errors: dict[str, Error] = {}
        self.dtype: Any = np.dtype(np.float32)  # Of the value that was picked last.
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def one_of(self, *choices: Any) -> Any:
        return self.rng.choice(choices)

    def usually(self, right: Any, *near_misses: Any) -> Any:
        return right if self.chance(0.88) else self.rng.choice(near_misses)

    def name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def axis(self, rank: int) -> int:
        return self.rng.randrange(-rank, rank) if self.opset >= 11 else self.rng.randrange(rank)

    def axes(self, rank: int) -> list[int]:
        axes = self.rng.sample(range(rank), self.rng.randint(1, min(rank, 2)))
        return [axis - rank if self.opset >= 11 and self.chance(0.3) else axis for axis in axes]

    def random_array(self, dims: Sequence[int], dtype: Any) -> Array:
        """Multiples of a quarter, so that there are ties and zeros."""
        whole = self.numbers.integers(0 if np.dtype(dtype).kind in "ub" else -12, 13, dims)
        scaled = {"f": whole / 4, "b": whole > 6}.get(np.dtype(dtype).kind, whole)
        return np.asarray(scaled, dtype)

    def input(self, dims: Sequence[Dim], dtype: Any = np.float32) -> Value:
        shapes = [[sizes[d] if isinstance(d, str) else d for d in dims] for sizes in self.sizes]
        value = Value(self.name(), [self.random_array(shape, dtype) for shape in shapes])
        self.draft.inputs.append(info_of(value.name, value.dtype, dims))
        self.draft.read[value.name] = value
        return value

    def dim(self) -> Dim:
        dim: Dim = self.one_of(*"nm") if self.chance(self.symbolic) else self.one_of(1, 2, 2, 3, 4)
        return dim

    def pick(self, *ranks: int, kinds: str = "f") -> Value:
        """Mostly the latest value that fits, and otherwise an earlier one or a new input."""
        ranks = ranks or (1, 2, 3, 4, 5)
        fitting = [v for v in self.values if v.rank in ranks and v.dtype.kind in kinds]
        if fitting and self.chance(0.85):
            value = fitting[-1] if self.chance(0.8) else self.rng.choice(fitting)
        else:
            dtype = {"f": np.float32, "i": np.int32, "u": np.uint8, "b": np.bool_}[kinds[0]]
            value = self.input([self.dim() for _ in range(self.rng.choice(ranks))], dtype)
        self.dtype = value.dtype
        self.draft.read[value.name] = value
        return value

    def like(self, x: Value) -> Value:
        """A value of the same type and shape, which may be x."""
        shapes = [run.shape for run in x.runs]
        alike = [
            v for v in self.values if v.dtype == x.dtype and [r.shape for r in v.runs] == shapes
        ]
        value = self.rng.choice(alike[-4:] or [x])
        self.draft.read[value.name] = value
        return value

    def constant(self, content: Any, dtype: Any = None) -> str:
        tensor = numpy_helper.from_array(
            np.asarray(content).astype(dtype or self.dtype), self.name()
        )
        if self.chance(0.2):
            self.draft.nodes.append(helper.make_node("Constant", [], [tensor.name], value=tensor))
        else:
            self.draft.constants.append(tensor)
        return str(tensor.name)

    def ints(self, content: Any) -> str:
        return self.constant(content, np.int64)

    def weights(self, *dims: int) -> str:
        return self.constant(self.numbers.uniform(-0.8, 0.8, dims))

    def outputs_of(self, op: str, count: int, *operands: str | Value, **params: Any) -> list[str]:
        """Parameters that are None are left out, and the others are stored as the opset wants."""
        inputs = [each.name if isinstance(each, Value) else each for each in operands]
        since, moved = OPERANDS_SINCE.get(op, (0, ""))
        for key in moved.split() if self.opset >= since else []:
            given = params.pop(key, None)
            dtype = np.int64 if isinstance(given, list) else None
            inputs.append("" if given is None else self.constant(given, dtype))
        while inputs and not inputs[-1]:
            inputs.pop()
        if any(given == [] for given in params.values()):
            raise Rejected
        error = max((self.errors.get(name, Error.NONE) for name in inputs), default=Error.NONE)
        if op in ("Shape", "Size"):
            error = Error.NONE
        elif error and (op in JUMPING or (op == "Cast" and params["to"] not in (1, 10, 11))):
            raise Rejected
        elif self.dtype == np.float16 or (op == "Cast" and params["to"] == 10):
            error = Error.HALF
        elif op in ROUNDING and self.dtype.kind == "f":
            error = max(error, Error.FLOAT)
        outputs = [self.name() for _ in range(count)]
        self.errors |= dict.fromkeys(outputs, error)
        self.draft.nodes.append(helper.make_node(op, inputs, outputs, **params))
        return outputs

    def op(self, op: str, *operands: str | Value, **params: Any) -> str:
        return self.outputs_of(op, 1, *operands, **params)[0]

    def either_way(self, op: str, a: str | Value, b: str | Value) -> str:
        return self.op(op, a, b) if self.chance(0.6) else self.op(op, b, a)

    def model_of(
        self, draft: Draft, inputs: list[onnx.ValueInfoProto], outputs: list[onnx.ValueInfoProto]
    ) -> onnx.ModelProto:
        graph = helper.make_graph(draft.nodes, "main", inputs, outputs, draft.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def run_draft(self, names: list[str]) -> list[Value]:
        read = self.draft.read.values()
        outputs = [onnx.ValueInfoProto(name=name) for name in names]
        model = self.model_of(self.draft, [unsized_info(value) for value in read], outputs)
        try:
            session = session_of(model.SerializeToString())
            feeds = [{v.name: v.runs[i] for v in read} for i in range(len(self.sizes))]
            results = [session.run(names, each) for each in feeds]
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise Rejected from error
        return [Value(name, [each[i] for each in results]) for i, name in enumerate(names)]

    def attempt(self, step: Step) -> None:
        """Adds the step if it runs. Now and then a value from its inside is offered to others."""
        self.draft = Draft()
        result = step(self)
        inside = [name for node in self.draft.nodes for name in node.output if name != result]
        shared = self.rng.sample(inside, 1) if inside and self.chance(0.12) else []
        made = self.run_draft([*shared, result])
        if not all(is_tame(run) and run.ndim == v.rank for v in made for run in v.runs):
            raise Rejected
        self.values += [self.draft.read[info.name] for info in self.draft.inputs] + made
        for name in self.draft.read:
            if self.chance(0.95):
                self.unread.pop(name, None)
        self.unread |= {value.name: value for value in made}
        self.whole.nodes += self.draft.nodes
        self.whole.constants += self.draft.constants
        self.whole.inputs += self.draft.inputs

    def declare_first_run(self, graph: onnx.GraphProto, inputs: set[str]) -> None:
        """Declares some shapes as an export at the sizes of the first run would have left them."""
        outputs = {info.name: info for info in graph.output}
        for value in self.values:
            if value.name not in inputs and self.chance(0.3):
                info = outputs[value.name] if value.name in outputs else graph.value_info.add()
                info.CopyFrom(info_of(value.name, value.dtype, value.dims))

    def finish(self) -> Sample:
        outputs = [unsized_info(value) for value in self.unread.values()]
        model = self.model_of(self.whole, self.whole.inputs, outputs)
        names = {info.name for info in self.whole.inputs}
        if self.chance(0.3):
            self.declare_first_run(model.graph, names)
        inputs = [value for value in self.values if value.name in names]
        feeds = [{v.name: v.runs[i] for v in inputs} for i in range(len(self.sizes))]
        return Sample(model, feeds, {n: self.errors.get(n, Error.NONE) for n in self.unread})
