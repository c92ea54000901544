#include "tools/explain/fact_tracer.h"

#include <cmath>

#include "driver/rules.h"
#include "engine/analysis/meaning.h"
#include "tools/describe/describe.h"

namespace graft::explain {
namespace {

// Each miss makes a walk of its own, so in a deep model they must end somewhere.
constexpr size_t kMaxBoundSteps = 100;
constexpr size_t kMaxConstantSteps = 100;
constexpr int kMaxShapeSteps = 5000;

// Greater is tighter.
double Tightness(Range range, FactTracer::Bound bound) {
  return bound == FactTracer::Bound::kLower ? range.min : -range.max;
}

std::string NamePath(const Graph& graph, std::span<const ValueId> path) {
  constexpr size_t kMaxNamed = 3;
  const auto named = path.first(std::min(path.size(), kMaxNamed));
  return Cat(Join(named, ", ", [&](ValueId value) { return Describe(graph, value); }),
             path.size() > named.size() ? Cat(" and ", path.size() - named.size(), " more") : "");
}

}  // namespace

bool HasOwnMeaning(const OpDef& op) {
  return op.meaning != nullptr && !op.meaning->span.file->path.starts_with(kBuiltInFolder);
}

bool FactTracer::IsModelInput(ValueId value) const {
  return graph_.value(value).kind == ValueKind::kInput &&
         graph_.value(value).region == Graph::kMain;
}

// Whether the node would give a tighter bound if its computed operands lay in 0..1.
bool FactTracer::FollowsOperands(ValueId value, Bound bound) {
  if (supposed_ == nullptr) supposed_ = std::make_unique<Facts>(graph_);
  std::vector<ValueId> operands = graph_.Operands(graph_.value(value).producer);
  std::erase_if(operands, [&](ValueId v) { return !v || graph_.constant(v) != nullptr; });
  for (const ValueId operand : operands) supposed_->Forget(operand);
  supposed_->Forget(value);
  for (const ValueId operand : operands) {
    supposed_->TypeOf(operand);  // Forget stops at a value whose type is not cached.
    supposed_->AssumeRange(operand, {0, 1});
  }
  return Tightness(supposed_->RangeOf(value), bound) > Tightness(facts_.RangeOf(value), bound);
}

// The operand from which the value inherits its bound, or none if its own node is the cause.
ValueId FactTracer::SourceOfBound(ValueId value, Bound bound) {
  const NodeId node = graph_.value(value).producer;
  if (!node) return {};
  const double own = Tightness(facts_.RangeOf(value), bound);
  for (const ValueId operand : graph_.Operands(node)) {
    if (operand && graph_.constant(operand) == nullptr &&
        Tightness(facts_.RangeOf(operand), bound) <= own)
      return FollowsOperands(value, bound) ? operand : ValueId();
  }
  return {};
}

ValueId FactTracer::TraceBound(ValueId value, Bound bound, Miss& miss) {
  std::vector<ValueId> path;
  for (ValueId source; path.size() < kMaxBoundSteps && (source = SourceOfBound(value, bound));)
    path.push_back(std::exchange(value, source));
  const Range range = facts_.RangeOf(value);
  const bool is_lost = std::isinf(Tightness(range, bound));
  const bool is_quantized = facts_.TypeOf(value).quantization.has_value();
  const std::string_view side = bound == Bound::kLower ? "lower" : "upper";
  std::string text;
  if (is_lost && !graph_.value(value).producer) {
    Append(text, Describe(graph_, value), " has no ", side, " bound");
  } else {
    Append(text, "the ", side, " bound ",
           path.size() == kMaxBoundSteps ? "comes from above "
           : is_lost                     ? "is lost at "
                                         : "comes from ",
           Describe(graph_, value),
           is_quantized ? ", which is quantized"
           : std::isinf(range.min) && std::isinf(range.max)
               ? ", whose elements may be anything"
               : Cat(", whose elements lie in ", Describe(range)));
  }
  miss.notes.push_back({std::move(text)});
  std::ranges::reverse(path);
  if (!path.empty()) {
    miss.notes.push_back({Cat("such ", bound == Bound::kLower ? "low" : "high",
                              " values get through ", NamePath(graph_, path))});
  }
  miss.at_fault.push_back(value);
  if (IsModelInput(value) && !is_quantized) {
    miss.hint = Cat("if you know the input's bounds, promise them: --assume ",
                    ShellWord(Cat(graph_.name(value), " in LOW..HIGH")));
  }
  return value;
}

bool FactTracer::FollowsFromConstants(ValueId value) const {
  std::vector<ValueId> pending = {value};
  for (size_t i = 0; i < pending.size(); ++i) {
    if (!pending[i] || graph_.constant(pending[i]) != nullptr) continue;
    const NodeId node = graph_.value(pending[i]).producer;
    if (!node || i > kMaxConstantSteps || graph_.node(node).has_subgraphs) return false;
    const OpDef& op = graph_.op(node);
    if (op.effects || op.random || op.stays_unfolded) return false;
    std::ranges::copy(graph_.Operands(node), std::back_inserter(pending));
  }
  return true;
}

bool FactTracer::HasFixedShape(ValueId value) {
  const Type& type = facts_.TypeOf(value);
  return type.has_rank() && std::ranges::all_of(*type.shape, &Dim::is_number);
}

ValueId FactTracer::InputWith(const Dim& dim) {
  for (const ValueId input : graph_.region(Graph::kMain).inputs) {
    const Type& type = facts_.TypeOf(input);
    if (type.has_rank() && std::ranges::count(*type.shape, dim) > 0) return input;
  }
  return {};
}

void FactTracer::TraceShape(ValueId value, Miss& miss) {
  const bool of_rank = !facts_.TypeOf(value).has_rank();
  const auto lacks_it = [&](ValueId v) {
    if (!v) return false;
    const Type& type = facts_.TypeOf(v);
    if (of_rank) return !type.has_rank();
    return !HasFixedShape(v) || (type.elements && !Numbers(*type.elements));
  };
  NodeId node = graph_.value(value).producer;
  for (int steps = 0; node && graph_.op(node).infers_shape() && steps < kMaxShapeSteps; ++steps) {
    const std::vector<ValueId> operands = graph_.Operands(node);
    const auto source = std::ranges::find_if(operands, lacks_it);
    if (source == operands.end()) break;
    value = *source;
    node = graph_.value(value).producer;
  }
  const Type& type = facts_.TypeOf(value);
  std::string text =
      type.has_rank()
          ? Cat(Describe(graph_, value), " is ", type.ToString(), ", whose shape is not fixed")
          : Cat("the rank of ", Describe(graph_, value), " is not known");
  if (node) {
    text += graph_.op(node).infers_shape() ? ": it does not follow from the operands' types"
                                           : ": graft infers no shapes for that operator";
  }
  miss.notes.push_back({std::move(text)});
  miss.at_fault.push_back(value);
  if (node && HasOwnMeaning(graph_.op(node))) {
    if (const Meaning meaning(facts_, node); !meaning.status().ok())
      miss.notes.push_back(
          {std::string(meaning.status().message()), graph_.op(node).meaning->span});
  }
  if (!IsModelInput(value)) return;
  const auto example = [](const Dim& dim) { return dim.is_number() ? dim.ToString() : "1"; };
  const std::string sizes = type.has_rank() ? Join(*type.shape, ",", example) : "1,3,224,224";
  miss.hint = Cat("if the input's shape is fixed, say so, as in --input-shape ",
                  ShellWord(Cat(graph_.name(value), '=', sizes)));
}

}  // namespace graft::explain
