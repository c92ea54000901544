// Working out types and ranges on demand, operands first, and keeping them.
#include "engine/analysis/facts.h"
#include "engine/analysis/inference.h"
#include "engine/analysis/use_index.h"
#include "engine/base/source.h"
#include "engine/ir/op_hooks.h"

namespace graft {
namespace {

constexpr uint64_t kAxes = 1 << 16;

// What messages call a value in the names of its sizes. A long name keeps its end, since the
// symbols for functions of sizes spell it out, and are given up beyond a certain length.
std::string LabelOf(const Graph& graph, ValueId value) {
  constexpr size_t kMaxLength = 48;
  std::string_view name = graph.name(value);
  if (name.empty()) {
    const NodeId node = graph.value(value).producer;
    return Cat(node ? graph.op(node).name : "input", '#', value.index);
  }
  if (name.size() <= kMaxLength) return std::string(name);
  name.remove_prefix(name.size() - kMaxLength);
  while (!name.empty() && CountCharacters(name.substr(0, 1)) == 0) name.remove_prefix(1);
  return Cat("…", name);
}

// The symbol for a size of which nothing is known, such as `picked[1]`.
Dim OpenSize(const Graph& graph, uint64_t salt, ValueId value, int axis) {
  // The first ids are left to the symbols of InputSizes.
  return Dim::Unnamed(Cat(LabelOf(graph, value), '[', axis, ']'),
                      salt + (value.index + 1) * kAxes + axis);
}

// Whether OpenSize may have given this, under a name that the value had then.
bool MayBeOpenSize(const Dim& dim) {
  if (dim.is_number() || dim.symbol() != nullptr) return false;
  const std::vector<Dim> symbols = dim.Symbols();
  return symbols.size() == 1 && symbols[0] == dim;
}

// Whether Complete and CacheType leave the type as it is, unless a quantization is claimed.
bool IsComplete(const Type& type) {
  return type.dtype != DType::kUnknown && type.dtype != DType::kOther && type.has_rank() &&
         std::ranges::none_of(*type.shape, &Dim::is_unknown);
}

// Fills in from `claimed` what inference has left open.
void Complete(Type& type, const Type& claimed) {
  if (type.dtype == DType::kUnknown) type.dtype = claimed.dtype;
  if (type.dtype == DType::kOther) type.opaque = claimed.opaque;
  type.quantization = claimed.quantization;
  if (!type.has_rank()) type.shape = claimed.shape;
  if (!claimed.has_rank() || claimed.rank() != type.rank()) return;
  for (int axis = 0; axis < type.rank(); ++axis) {
    if ((*type.shape)[axis].is_unknown()) (*type.shape)[axis] = (*claimed.shape)[axis];
  }
}

}  // namespace

void Facts::SettleUpstream(ValueId value, absl::FunctionRef<bool(ValueId)> known,
                           absl::FunctionRef<bool(const OpDef&)> needs_operands,
                           absl::FunctionRef<void(ValueId)> settle) {
  absl::InlinedVector<ValueId, 16> stack = {value};
  const auto push_operands = [&](NodeId node) {
    for (const ValueId operand : graph_.operands(node)) {
      if (operand && !known(operand)) stack.push_back(operand);
    }
  };
  while (!stack.empty()) {
    value = stack.back();
    const size_t size = stack.size();
    const NodeId producer = graph_.value(value).producer;
    if (!known(value) && producer && needs_operands(graph_.op(producer)) && !IsBound(value)) {
      push_operands(producer);
      for (const RegionId subgraph : graph_.Subgraphs(producer))
        push_operands(graph_.region(subgraph).exit);
    }
    if (stack.size() > size) continue;
    stack.pop_back();
    if (known(value)) continue;
    // Each fact has a budget of its own: what is known must not depend on who asked first.
    const Budget saved = own_budget_;
    own_budget_.Renew();
    settle(value);
    own_budget_ = saved;
  }
}

TypeId Facts::TypeIdOf(ValueId value) {
  if (const TypeId cached = CachedType(value)) return cached;
  if (const NodeId node = graph_.value(value).producer;
      node && graph_.value(value).declared_type == TypeId(0) &&
      !InfersType(*this, graph_.op(node)) && !IsBound(value)) {
    return CacheTypeId(value, TypeId(0));
  }
  SettleUpstream(
      value, [this](ValueId v) { return static_cast<bool>(CachedType(v)); },
      [this](const OpDef& op) { return InfersType(*this, op); },
      [this](ValueId v) { SettleTypes(v); });
  return CachedType(value);
}

void Facts::CacheType(ValueId value, Type type) {
  for (int axis = 0; type.has_rank() && axis < std::min<int>(type.rank(), kAxes); ++axis) {
    Dim& dim = (*type.shape)[axis];
    if (dim.is_unknown()) dim = OpenSize(graph_, salt_, value, axis);
  }
  CacheTypeId(value, graph_.Intern(type));
}

TypeId Facts::CacheTypeId(ValueId value, TypeId type) {
  if (types_.empty()) types_.reserve(graph_.value_limit() * 3 / 2);
  if (types_.size() <= value.index) types_.resize(graph_.value_limit() + 16);
  return types_[value.index] = type;
}

void Facts::SettleTypes(ValueId value) {
  const NodeId node = graph_.value(value).producer;
  if (!node || IsBound(value)) {
    const Tensor* constant = ConstantOf(value);
    Type type = constant != nullptr ? constant->type() : Claimed(value);
    type.quantization = graph_.declared_type(value).quantization;
    return CacheType(value, std::move(type));
  }
  if (!InfersType(*this, graph_.op(node))) return CacheType(value, Claimed(value));
  const std::optional<TypeQuestion> question = QuestionFor(node);
  if (const TypeId known = question ? type_memo_.Find(*question) : TypeId()) {
    CacheTypeId(value, known);
    return;
  }
  const uint64_t reads_before = constants_read_;
  const bool is_complete = InferAndCache(node);
  if (question && is_complete && (!question->lacks_elements() || constants_read_ == reads_before))
    type_memo_.Keep(*question, CachedType(value));
}

bool Facts::InferAndCache(NodeId node) {
  std::vector<Type> types;
  if (!InferTypes(*this, node, types).ok()) types.assign(graph_.node(node).num_outputs, Type());
  const bool are_complete = std::ranges::all_of(types, IsComplete);
  for (uint32_t i = 0; i < types.size(); ++i) {
    const ValueId output = graph_.output(node, i);
    Complete(types[i], Claimed(output));
    if (!IsBound(output)) CacheType(output, std::move(types[i]));
  }
  return are_complete;
}

// The operands' types must be cached. Returns nothing unless the memo can serve the node.
std::optional<TypeQuestion> Facts::QuestionFor(NodeId id) const {
  constexpr uint32_t kMinNodes = 16;  // A smaller graph, as a meaning is, hardly repeats itself.
  const Node& node = graph_.node(id);
  const OpDef& op = *node.op;
  if (graph_.node_limit() < kMinNodes || op.hooks == nullptr || !op.hooks->infer_is_pure ||
      node.num_outputs != 1 || IsWide(graph_, id) ||
      graph_.declared_type(graph_.output(id, 0)).quantization)
    return std::nullopt;
  TypeQuestion question(op, graph_.VersionOf(*op.dialect, node.region),
                        node.region == Graph::kMain);
  for (const Datum& param : graph_.params(id)) {
    if (!question.AddParam(param)) return std::nullopt;
  }
  for (const ValueId operand : graph_.operands(id)) {
    question.AddOperand(operand ? CachedType(operand) : TypeId(),
                        operand ? ConstantOf(operand) : nullptr);
  }
  return question;
}

void Facts::ShapeDeclared(ValueId value) {
  if (!CachedType(value)) return;
  const Type& known = graph_.type(CachedType(value));
  Type completed = known;
  // A size that inference left open has the symbol that CacheType gave it.
  for (int axis = 0; known.has_rank() && axis < known.rank(); ++axis) {
    if (MayBeOpenSize((*known.shape)[axis])) (*completed.shape)[axis] = {};
  }
  const TypeId inferred = graph_.Intern(completed);
  Complete(completed, Claimed(value));
  if (graph_.Intern(completed) != inferred) Forget(value);
}

void Facts::AssumeRange(ValueId value, Range range) {
  ranges_.resize(graph_.value_limit());
  ranges_[value.index] = range;
}

Range Facts::RangeOf(ValueId value) {
  SettleUpstream(
      value, [this](ValueId v) { return v.index < ranges_.size() && ranges_[v.index]; },
      InfersRange,
      // InferRange asks for the type, and so caches it, which Forget() relies on.
      [this](ValueId v) { AssumeRange(v, InferRange(*this, v)); });
  return *ranges_[value.index];
}

}  // namespace graft
