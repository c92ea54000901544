// Reading a node's arguments, building new nodes, and working out their results.
#include "tools/prove/sizes/evaluation.h"
#include "tools/prove/sizes/formulas.h"
#include "tools/prove/symbolic/element.h"

namespace graft::prove::sizes {
namespace {

using Kind = Datum::Kind;

bool IsEmptyList(const Datum& datum) { return datum.Is(Kind::kList) && datum.list().empty(); }

// Returns numbers as an argument of that kind holds them.
Datum Coerced(const ArgDef& arg, const Datum& numbers) {
  const bool is_list = numbers.Is(Kind::kList);
  if (arg.kind == ArgKind::kInts && !is_list) return Datum::Of(Datum::List{numbers});
  const bool is_one =
      arg.kind == ArgKind::kInt || arg.kind == ArgKind::kFloat || arg.kind == ArgKind::kNumber;
  return is_one && is_list && numbers.list().size() == 1 ? Coerced(arg, numbers.list()[0])
                                                         : numbers;
}

// Returns false if the lists are ragged, or an item is no number.
bool Gather(Sketch& sketch, const Datum& datum, size_t depth, Shape& shape, Sizes& elements) {
  if (!datum.Is(Kind::kList)) {
    const std::optional<Symbol> number = sketch.Scalar(datum);
    if (number) elements.push_back(AsNumber({&sketch.terms, number->value}).value);
    return number && depth == shape.size();
  }
  if (depth == shape.size() && elements.empty()) shape.push_back(std::ssize(datum.list()));
  return depth < shape.size() && shape[depth] == datum.list().size() &&
         std::ranges::all_of(
             datum.list(),
             [&](const Datum& item) { return Gather(sketch, item, depth + 1, shape, elements); });
}

DType ResultType(Sketch& sketch, const Step& step) {
  const OpDef& op = *step.op;
  const int var = op.results[0].type_var;
  for (int i = 0; i < std::ssize(step.operands); ++i) {
    const bool is_alike = var < 0 ? op.moves_data && i == 0 : op.OperandAt(i)->type_var == var;
    if (is_alike && !step.operands[i].is_none() &&
        sketch[step.operands[i].value()].dtype != DType::kUnknown)
      return sketch[step.operands[i].value()].dtype;
  }
  const int to = op.FindArg("to");
  return to >= 0 && step.Stored(to).Is(Kind::kDType) ? step.Stored(to).dtype() : DType::kUnknown;
}

}  // namespace

struct Evaluation::Request {
  const NewNodeExpr* site;
  const OpDef* op;
  NodeId base;
  Datum::List operands;
  bool has_all_operands;
  std::vector<std::pair<std::string_view, Datum>> named;
  int min_outputs;
};

Datum Evaluation::Declared(NodeId node, const Expr& expr) {
  if (const Datum* literal = expr.literal()) return *literal;
  // Declarations may refer to each other without end.
  constexpr int kMaxDepth = 24;
  if (sketch_.declarations_open == kMaxDepth) sketch_.GiveUp("a declaration is too deep");
  ++sketch_.declarations_open;
  Evaluation inner(sketch_, sight_, sketch_[node].version, node);
  inner.resolves_axes_ = resolves_axes_;
  Frame frame(sketch_[node].op->frame_size);
  Datum result = inner.ValueOf(expr, frame);
  --sketch_.declarations_open;
  Rely(inner.relied_);
  return result;
}

std::optional<int64_t> Evaluation::AxisRank(NodeId node, int index) {
  Evaluation exact(sketch_, kExact, version_);
  exact.resolves_axes_ = false;
  const Datum rank = exact.Declared(node, *sketch_[node].op->args[index].axis_rank);
  if (rank.Is(Kind::kInt)) return rank.as_int();
  sketch_.GiveUp("the rank that an axis counts in is not known");
  return std::nullopt;
}

Datum Evaluation::StoredArg(NodeId node, int index) {
  const ArgDef& arg = sketch_[node].op->args[index];
  Datum stored = sketch_[node].Stored(index);
  if (!stored.Is(Kind::kValue)) return stored;
  Block& block = sketch_[stored.value()];
  if (!block.is_listed && arg.kind == ArgKind::kNumber && block.rank() == 0) {
    Rely(block.is_constant);
    return sketch_.Plain(sketch_.At(block, {}));
  }
  // How an axis is spelled makes no difference while it counts in the same rank.
  const bool is_settled = block.counts_in > 0 && arg.axis_rank != nullptr &&
                          (!resolves_axes_ || AxisRank(node, index) == block.counts_in);
  const int64_t counts_in = is_settled ? std::exchange(block.counts_in, 0) : 0;
  stored = Nested(stored.value());
  block.counts_in = counts_in;
  return sketch_.IsOpaque(stored) ? stored : Coerced(arg, stored);
}

// Where the engine cannot work a default out, it is `none`.
Datum Evaluation::DefaultArg(NodeId node, int index) {
  const Expr* usual = sketch_[node].op->args[index].DefaultIn(sketch_[node].version);
  if (usual == nullptr) return {};
  Evaluation inner(sketch_, sight_, version_);
  inner.resolves_axes_ = resolves_axes_;
  Datum datum = inner.Declared(node, *usual);
  if (sight_ == kExact) return datum;
  for (const Datum& item : datum.Is(Kind::kList) ? datum.list() : Datum::List{datum}) {
    if (const Symbol* symbol = sketch_.SymbolIn(item)) inner.Rely(symbol->is_plain);
  }
  return !datum.is_unknown() && sketch_.Decide(inner.relied_) ? datum : Datum().AsUnresolved();
}

Datum Evaluation::Arg(NodeId node, int index) {
  const ArgDef& arg = sketch_[node].op->args[index];
  Datum datum = StoredArg(node, index);
  if (datum.is_none() || (arg.nonempty && IsEmptyList(datum))) datum = DefaultArg(node, index);
  if (arg.axis_rank == nullptr || !resolves_axes_ || datum.is_none() || datum.is_unknown())
    return datum;
  const std::optional<Datum> plain = Concrete(datum);
  const std::optional<Shape> axes =
      plain ? Coerced({.kind = ArgKind::kInts}, *plain).ToInts() : std::nullopt;
  if (!axes) return sketch_.Opaque();
  Shape resolved = *axes;
  for (int64_t& axis : resolved) {
    const int64_t rank = axis < 0 ? AxisRank(node, index).value_or(0) : 0;
    if (axis < -rank) return sight_ == kExact ? *plain : sketch_.Opaque();
    axis += rank;
  }
  return plain->Is(Kind::kList) ? Datum::Ints(resolved) : Datum::Int(resolved[0]);
}

Datum Evaluation::DeclaredArg(int index) {
  const Step& step = sketch_[declared_];
  const ArgDef& arg = step.op->args[index];
  if (index >= step.op->num_operands || arg.kind != ArgKind::kAny) return Arg(declared_, index);
  if (!arg.variadic) return step.Stored(index);
  return Datum::Of(Datum::List(
      step.operands.begin() + std::min<size_t>(index, step.operands.size()), step.operands.end()));
}

Datum::List Evaluation::Results(const Datum& datum) const {
  const auto is_value = [this](const Datum& item) {
    return sketch_.ValueIn(item) || item.Is(Kind::kTensor) || sketch_.IsOpaque(item);
  };
  return datum.Is(Kind::kList) && std::ranges::any_of(datum.list(), is_value) ? datum.list()
                                                                              : Datum::List{datum};
}

ValueId Evaluation::Materialize(const Datum& datum, DType dtype) {
  if (const ValueId value = sketch_.ValueIn(datum)) return value;
  const bool is_tensor = datum.Is(Kind::kTensor);
  Shape shape;
  Sizes elements;
  if (Gather(sketch_, is_tensor ? ToNested(datum.tensor()) : datum, 0, shape, elements)) {
    const bool is_whole =
        std::ranges::all_of(elements, [this](Term element) { return terms_[element].is_whole; });
    if (dtype == DType::kUnknown && is_whole) dtype = DType::kI64;
    return sketch_.AddListed(dtype, is_tensor ? datum.tensor().shape() : shape, elements);
  }
  // The engine makes no constant of what is unknown or absent.
  const std::function<bool(const Datum&)> has_gap = [&](const Datum& part) {
    return part.Is(Kind::kList) ? std::ranges::any_of(part.list(), has_gap)
                                : part.is_unknown() || part.is_none();
  };
  if (!has_gap(datum)) sketch_.GiveUp("it computes a constant that cannot be followed");
  return {};
}

Datum Evaluation::NewNode(const NewNodeExpr& node, const OpDef* op, const Datum& base,
                          Frame& frame) {
  Request request = {.site = &node,
                     .op = op,
                     .has_all_operands = std::ranges::any_of(node.operands, &ListItem::spread),
                     .min_outputs = node.min_outputs};
  if (Datum failure = AppendAll(node.operands, frame, request.operands); !failure.is_none())
    return failure;
  Datum::List given = request.operands;
  for (const auto& [name, value] : node.named)
    given.push_back(request.named.emplace_back(name, ValueOf(*value, frame)).second);
  if (std::ranges::any_of(given, &Datum::is_unknown)) return NotKnown();
  if (op != nullptr) return Build(request);
  if (sketch_.IsOpaque(base)) return sketch_.Opaque();

  // A chain is rebuilt innermost first, each link on the one before.
  const bool is_chain = base.Is(Kind::kList);
  if (request.operands.empty() && is_chain) return NotKnown();
  Datum result = request.operands.empty() ? Datum() : request.operands[0];
  for (const Datum& link : is_chain ? std::span(base.list()) : std::span(&base, 1)) {
    if (!link.Is(Kind::kNode)) return sketch_.IsOpaque(link) ? sketch_.Opaque() : NotKnown();
    if (!request.operands.empty()) request.operands[0] = result;
    request.base = link.node();
    result = Build(request);
    if (!result.Is(Kind::kNode)) break;
  }
  return result;
}

// Returns false where the engine's builder refuses.
bool Evaluation::SetOperands(const Request& request, Step& step) {
  const OpDef& op = *step.op;
  if (request.operands.size() > op.num_operands && !op.is_variadic()) return false;
  if (op.is_variadic() && request.has_all_operands) step.operands.resize(op.num_operands - 1);
  step.operands.resize(std::max(step.operands.size(), request.operands.size()));
  std::ranges::copy(request.operands, step.operands.begin());
  for (const auto& [name, datum] : request.named) {
    const int index = op.FindArg(name);
    if (index < 0) return false;
    if (index >= op.num_operands) {
      const ValueId value = sketch_.ValueIn(datum);
      const Datum plain = value                     ? Nested(value)
                          : datum.Is(Kind::kTensor) ? ToNested(datum.tensor())
                                                    : datum;
      const bool stays = plain.is_none() || sketch_.IsOpaque(plain);
      step.params[index - op.num_operands] = stays ? plain : Coerced(op.args[index], plain);
      continue;
    }
    step.operands.resize(std::max<size_t>(step.operands.size(), index + 1));
    step.operands[index] = datum;
  }
  for (int i = 0; i < std::ssize(step.operands); ++i) {
    Datum& operand = step.operands[i];
    if (operand.is_none()) continue;
    const bool is_value = sketch_.ValueIn(operand) || operand.Is(Kind::kTensor);
    operand = Datum::Of(
        Materialize(is_value ? operand : Coerced(*op.OperandAt(i), operand), DType::kUnknown));
    if (operand.is_none()) return false;
  }
  while (!step.operands.empty() && step.operands.back().is_none()) step.operands.pop_back();
  std::vector<ValueId> values;
  for (const Datum& operand : step.operands) values.push_back(sketch_.ValueIn(operand));
  for (int i = 0; i < std::max<int>(op.num_operands, values.size()); ++i) {
    if (!op.OperandAt(i)->optional && (i >= values.size() || !values[i])) return false;
  }
  return true;
}

bool Evaluation::CountOutputs(const Request& request, NodeId node) {
  Step& step = sketch_[node];
  step.num_outputs = std::max(step.num_outputs, request.min_outputs);
  if (step.op->output_count == nullptr) return true;
  const Datum declared = Declared(node, *step.op->output_count);
  const std::optional<Datum> count = Concrete(declared);
  constexpr int kMostOutputs = 64;
  if (!count || (count->Is(Kind::kInt) && count->as_int() > kMostOutputs))
    sketch_.GiveUp("the number of a new node's outputs depends on a size");
  else if (count->Is(Kind::kInt) && count->as_int() > 0)
    step.num_outputs = static_cast<int>(count->as_int());
  else
    return request.base || request.min_outputs > 0;
  return !sketch_.has_ended();
}

Datum Evaluation::Build(const Request& request) {
  Step step = request.base ? sketch_[request.base]
                           : Step{.op = request.op,
                                  .version = sketch_.VersionOf(*request.op),
                                  .params = Datum::List(request.op->num_params())};
  // In another operator of the same kind, two places of a meaning need not have the same operator.
  if (declared_ && !sketch_[declared_].variant.empty())
    step.variant = Cat(sketch_[declared_].variant, '@', reinterpret_cast<uintptr_t>(request.site));
  step.is_new = !declared_ || sketch_[declared_].is_new;
  step.outputs.clear();
  const OpDef& op = *step.op;
  // The engine may refuse the node for reasons that are not followed here.
  Rely(Terms::kFalse);
  if (!op.dialect->Declares(op, step.version) || !SetOperands(request, step)) return NotKnown();
  const NodeId node = sketch_.Add(step);
  if (!CountOutputs(request, node)) return NotKnown();
  for (int i = 0; i < std::ssize(op.args); ++i) {
    if (!request.base && step.version < op.args[i].old_default_before && step.Stored(i).is_none())
      sketch_.GiveUp("it builds a node of an old opset");
    const bool is_given_as_list =
        i >= op.num_operands ||
        (i < request.operands.size() && request.operands[i].Is(Kind::kList)) ||
        std::ranges::any_of(request.named, [&](const auto& named) {
          return named.first == op.args[i].name && named.second.Is(Kind::kList);
        });
    if (op.args[i].nonempty && is_given_as_list && IsEmptyList(StoredArg(node, i)) &&
        !IsEmptyList(Arg(node, i)))
      return NotKnown();
  }
  if (Run(node)) return Datum::Of(node);
  if (step.is_new) sketch_.GiveUp(Cat("a new ", op.name, " may be ill-formed"));
  return NotKnown();
}

std::vector<Block> Evaluation::ByMeaning(NodeId node, Term& needs) {
  const Step& step = sketch_[node];
  const Datum meant = Declared(node, *step.op->meaning);
  if (meant.is_none() || meant.is_unknown()) return {};
  const Datum activation = step.op->fused_arg < 0 ? Datum() : step.Stored(step.op->fused_arg);
  std::vector<Block> results;
  for (const Datum& item : Results(meant)) {
    const ValueId value = Materialize(item, DType::kUnknown);
    if (!value) return {};
    const Block& block = sketch_[value];
    needs = terms_.And(needs, block.is_defined);
    results.push_back(activation.is_none() ? block
                                           : Mapped(sketch_, block, Cat(activation.Hash())));
  }
  return results;
}

bool Evaluation::Run(NodeId node) {
  Step& step = sketch_[node];
  const OpDef& op = *step.op;
  Evaluation exact(sketch_, kExact, step.version);
  const auto read = [&](int arg) { return exact.Arg(node, arg); };
  Use use = {sketch_, step, read};
  Term may_fold = Terms::Truth(step.is_new);
  for (int i = 0; i < std::ssize(step.operands); ++i) {
    if (step.operands[i].is_none()) continue;
    Block& operand = sketch_[step.operands[i].value()];
    if (op.OperandAt(i)->axis_rank == nullptr) sketch_.Spell(operand);
    use.Need(operand.is_defined);
    may_fold = terms_.And(may_fold, operand.is_constant);
  }
  std::vector<Block> results;
  if (const Formula formula = FormulaOf(op)) {
    results = formula(use);
    for (Block& result : results) result.dtype = ResultType(sketch_, step);
  } else if (op.meaning != nullptr && !HasKernel(op) && !op.random && !op.effects) {
    results = exact.ByMeaning(node, use.needs);
  } else if (HasKernel(op) || step.is_new) {
    sketch_.GiveUp(Cat("there is no formula for the indices of ", op.name));
  }
  if (sketch_.has_ended() || results.size() < step.num_outputs) return false;
  if (may_fold != Terms::kFalse) may_fold = terms_.And(may_fold, sketch_.Fresh(DType::kBool));
  const bool moves_numbers = op.moves_data && use.in(0).is_listed;
  for (int i = 0; i < step.num_outputs; ++i) {
    Block& result = results[i];
    result.is_listed =
        (result.is_listed || moves_numbers) && std::ranges::all_of(result.shape, [this](Term size) {
          return terms_.ValueOf(size) >= 0 && terms_.ValueOf(size) <= 64;
        });
    result.is_defined = use.needs;
    result.is_constant = may_fold;
    result.producer = node;
    result.output = i;
    step.outputs.push_back(sketch_.Add(std::move(result)));
  }
  return true;
}

}  // namespace graft::prove::sizes
