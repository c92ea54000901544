// Deciding what replaces what, and whether that is allowed.
#include "engine/run/replacer.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "engine/eval/function_pool.h"
#include "engine/eval/interpreter.h"
#include "engine/eval/quantization_planner.h"
#include "engine/eval/real_numbers.h"
#include "engine/eval/wrap.h"
#include "engine/ir/equality.h"
#include "engine/ir/quantization.h"

namespace graft {
namespace {

// Real numbers that replace a quantized value become its integers. Anything else stays as it is.
absl::StatusOr<Datum> StoredLike(const Type& type, const Datum& datum) {
  const bool may_be_real =
      type.quantization && (!datum.Is(Datum::Kind::kTensor) || IsFloat(datum.natural_dtype()));
  const std::optional<Tensor> reals = may_be_real ? RealNumbersOf(datum) : std::nullopt;
  if (!reals) return datum;
  GRAFT_ASSIGN(Tensor stored,
               Quantized(*reals, type.dtype, *type.quantization, OutOfRange::kSaturates));
  return Datum::Quantized(std::move(stored), *type.quantization);
}

}  // namespace

Replacer::Replacer(Facts& facts, Builder& builder)
    : facts_(facts), graph_(facts.graph()), builder_(builder) {}

Replacer::~Replacer() = default;

// The rule does not fire, and that is no fault to report.
absl::Status Replacer::Declined(const Mismatch& why) const {
  if (probe_ != nullptr) probe_->Missed(why);
  return absl::CancelledError();
}

bool Replacer::Replace(const Rule& rule, const std::vector<Matched>& matched, Frame& frame,
                       int version) {
  const absl::Status status = TryReplace(rule, matched, frame, version);
  if (!status.ok() && !absl::IsCancelled(status)) refusal_.Update(status);
  return status.ok();
}

absl::Status Replacer::TryReplace(const Rule& rule, const std::vector<Matched>& matched,
                                  Frame& frame, int version) {
  swaps_.clear();
  activated_.clear();
  mended_ = absl::OkStatus();
  if (!rule.replacements.empty() && rule.replacements[0].expr->Is<CallExpr>() &&
      IsWrap(*rule.replacements[0].expr))
    return Wrap(Interpreter(facts_, frame, version, &builder_).Evaluate(*rule.replacements[0].expr),
                matched);
  for (const Replacement& replacement : rule.replacements) {
    const auto no_result = [&] {
      return Declined({.kind = Mismatch::Kind::kNoResult,
                       .index = static_cast<int>(&replacement - rule.replacements.data())});
    };
    Matched target = matched[0];
    if (replacement.slot >= 0) {
      const NodeId named = frame[replacement.slot]->node();
      const auto found = std::ranges::find_if(
          matched, [named](const Matched& m) { return m.node == named || m.bare == named; });
      if (found == matched.end()) return no_result();
      target = *found;
      if (replacement.output >= static_cast<int>(graph_.node(target.node).num_outputs))
        return no_result();
      target.value = graph_.output(target.node, std::max(replacement.output, 0));
    }
    if (absl::Status status = Plan(replacement, target, frame, version); !status.ok())
      return absl::IsCancelled(status) ? no_result() : status;
  }
  const bool has_one_output =
      rule.clauses_before_use_check == 0 && graph_.node(matched[0].node).num_outputs == 1;
  if (const UseId use = has_one_output ? UseId() : UseOfOtherOutput(matched))
    return Declined({Mismatch::Kind::kOtherOutput, nullptr, graph_.use(use).value, use});
  if (swaps_.size() != 1 || swaps_[0].before == swaps_[0].after) GRAFT_TRY(FollowSwaps());
  if (graph_.has_quantization() || graph_.dialect().quantizer != nullptr)
    GRAFT_TRY(SettleQuantization(matched));
  GRAFT_TRY(CheckTypes());
  if (ChangesNothing()) {
    if (mended_.ok()) return Declined({Mismatch::Kind::kNoChange});
    return Invalid(mended_.message(), ", and converting gives back what was matched");
  }
  GRAFT_TRY(Edit(matched));
  HandOnNodeNames();
  return absl::OkStatus();
}

absl::Status Replacer::Plan(const Replacement& replacement, const Matched& target, Frame& frame,
                            int version) {
  // The type is only a hint for new nodes and constants.
  const DType expected =
      replacement.expr->Is<VariableExpr>() ? DType::kUnknown : facts_.TypeOf(target.value).dtype;
  Datum result =
      Interpreter(facts_, frame, version, &builder_).Evaluate(*replacement.expr, expected);
  if (result.is_unknown()) return absl::CancelledError();
  const ValueId after = builder_.PlainValue(result);
  if (!after || target.bare || !swaps_.empty() ||
      graph_.value(target.value).kind == ValueKind::kAbsent)
    return PlanResults(replacement, target, std::move(result));
  swaps_.push_back({target.value, after});
  return absl::OkStatus();
}

// Plans a replacement that is more than one value: constants are made, and a list is dealt out.
absl::Status Replacer::PlanResults(const Replacement& replacement, const Matched& target,
                                   Datum result) {
  if (target.bare) {
    GRAFT_ASSIGN(result, PutActivationBack(target.node, result));
  }
  const auto results = builder_.Results(result);
  const bool all_outputs =
      result.Is(Datum::Kind::kList) && !results[0].Is(Datum::Kind::kList) && replacement.output < 0;
  if (!all_outputs && results.size() > 1)
    return Invalid("a list of values cannot replace one output");
  const size_t earlier = swaps_.size();
  for (uint32_t i = 0; i < std::min<size_t>(results.size(), graph_.node(target.node).num_outputs);
       ++i) {
    const ValueId before = all_outputs ? graph_.output(target.node, i) : target.value;
    if (graph_.value(before).kind == ValueKind::kAbsent || (all_outputs && results[i].is_none()))
      continue;
    if (results[i].is_unknown()) return absl::CancelledError();
    const DType dtype = facts_.TypeOf(before).dtype;
    const bool has_own_type = ValueIn(graph_, results[i]) || results[i].Is(Datum::Kind::kTensor);
    if (dtype == DType::kUnknown && !has_own_type && graph_.op(target.node).infers_shape()) {
      return Unsupported("the element type of the new constant is not known");
    }
    if (std::ranges::count(std::span(swaps_).first(earlier), before, &Swap::before) > 0)
      return Invalid("one value would be replaced twice");
    GRAFT_ASSIGN(const Datum stored, StoredLike(facts_.TypeOf(before), results[i]));
    GRAFT_ASSIGN(const ValueId after, builder_.Materialize(stored, dtype));
    if (stored.Is(Datum::Kind::kNode) && graph_.constant(after) != nullptr &&
        QuantizationOf(graph_, before) != nullptr && QuantizationOf(graph_, after) == nullptr) {
      return Invalid("nothing says what the integers of the new ", graph_.op(stored.node()).name,
                     " stand for; give it `quantized_like(REALS, VALUE)` as its operand");
    }
    swaps_.push_back({before, after});
  }
  return absl::OkStatus();
}

absl::StatusOr<Datum> Replacer::PutActivationBack(NodeId root, const Datum& result) {
  const OpDef& op = graph_.op(root);
  if (result.Is(Datum::Kind::kNode) && builder_.IsNew(result.node()) &&
      !graph_.is_used(result.node())) {
    const OpDef& built = graph_.op(result.node());
    if (built.fused_arg >= 0 && facts_.FusedActivation(result.node()) == nullptr) {
      Datum fused = builder_.Build(
          {.base = result.node(),
           .named = {{built.args[built.fused_arg].name, facts_.Arg(root, op.fused_arg)}}});
      if (!fused.is_unknown()) return fused;
      builder_.ClearRefusal();  // Not every operator takes every activation.
    }
  }
  Datum activated = builder_.Build({.op = facts_.FusedActivation(root),
                                    .operands = {result},
                                    .result_dtype = facts_.TypeOf(graph_.output(root, 0)).dtype});
  if (activated.is_unknown()) return builder_.refusal();
  activated_.push_back({graph_.output(root, 0), graph_.operand(activated.node(), 0)});
  return activated;
}

// Inner nodes have been checked by the binder.
UseId Replacer::UseOfOtherOutput(const std::vector<Matched>& matched) const {
  absl::flat_hash_set<ValueId> mentioned;
  for (const Matched& root : matched) {
    if (!root.is_root() || graph_.node(root.node).num_outputs < 2) continue;
    if (mentioned.empty()) {
      for (const Matched& match : matched) mentioned.insert(match.value);
      for (const Swap& swap : swaps_) mentioned.insert(swap.before);
    }
    for (const ValueId output : graph_.outputs(root.node)) {
      if (mentioned.contains(output)) continue;
      for (const UseId use : graph_.uses(output)) {
        if (!builder_.IsNew(graph_.use(use).user)) return use;
      }
    }
  }
  return {};
}

// A value that replaces another may be replaced itself.
absl::Status Replacer::FollowSwaps() {
  std::erase_if(swaps_, [](const Swap& swap) { return swap.before == swap.after; });
  absl::flat_hash_map<ValueId, const Swap*> by_before;
  for (const Swap& swap : swaps_) by_before.try_emplace(swap.before, &swap);
  for (Swap& swap : swaps_) {
    if (builder_.IsNew(swap.after)) continue;
    for (size_t steps = 0;; ++steps) {
      const auto next = by_before.find(swap.after);
      if (next == by_before.end()) break;
      if (steps > swaps_.size()) return Invalid("the replacements would make a cycle");
      swap.after = next->second->after;
    }
  }
  return absl::OkStatus();
}

absl::Status Replacer::SettleQuantization(const std::vector<Matched>& matched) {
  const OpDef* quantizer = graph_.dialect().quantizer;
  const auto quantizes = [&](NodeId node) { return &graph_.op(node) == quantizer; };
  if (!graph_.has_quantization() &&
      (quantizer == nullptr || std::ranges::none_of(graph_.AllNodeIds(start_.nodes), quantizes)))
    return absl::OkStatus();
  std::vector<QuantizationPlanner::Goal> goals;
  for (const auto& [before, after] : swaps_) goals.push_back({after, &facts_.TypeOf(before)});
  // An activation only clamps, so its operand may be rounded and clipped as its result is.
  for (const auto& [root, operand] : activated_) {
    if (builder_.IsNew(operand) && QuantizationOf(graph_, operand) == nullptr)
      goals.push_back({operand, &facts_.TypeOf(root)});
  }
  std::vector<NodeId> nodes;
  for (const Matched& match : matched) nodes.push_back(match.node);
  QuantizationPlanner planner(builder_);
  GRAFT_TRY(planner.Settle(goals, nodes));
  mended_ = planner.mended();

  for (size_t i = 0; i < swaps_.size(); ++i) {
    const ValueId after = swaps_[i].after = goals[i].value;
    const NodeId producer = graph_.value(after).producer;
    const Quantization* wanted = QuantizationOf(graph_, swaps_[i].before);
    const Quantization* own = QuantizationOf(graph_, after);
    if (own != nullptr && wanted != nullptr && *own != *wanted) {
      return Invalid(
          "the result would have ", Describe(*own), " instead of ", Describe(*wanted),
          quantizer != nullptr ? Cat("; write `", quantizer->name, "(…)` around it") : "");
    }
    // A new constant without a quantization of its own holds integers like those that it replaces.
    if (!builder_.IsNew(after) || (producer && graph_.op(producer).moves_data) ||
        (own != nullptr && facts_.TypeOf(after).dtype != goals[i].type->dtype) ||
        (own != nullptr && wanted == nullptr))
      continue;
    graph_.SetDeclaredType(after, graph_.value(swaps_[i].before).declared_type);
    facts_.Forget(after);
  }
  return absl::OkStatus();
}

absl::Status Replacer::CheckTypes() {
  for (const auto& [before, after] : swaps_) {
    const Type& was = facts_.TypeOf(before);
    const Type& is = facts_.TypeOf(after);
    if (&was != &is && ProvablyDiffer(was, is))
      return Invalid("the result would be ", is.ToString(), " instead of ", was.ToString());
  }
  return absl::OkStatus();
}

Replacer::Likeness Replacer::Compare(ValueId after, ValueId before) {
  if (SameValue(graph_, after, before)) return Likeness::kSame;
  if (!after || !before || !builder_.IsNew(after)) return Likeness::kDifferent;
  if (graph_.has_quantization() &&
      graph_.declared_type(after).quantization != graph_.declared_type(before).quantization)
    return Likeness::kDifferent;
  const NodeId a = graph_.value(after).producer;
  const NodeId b = graph_.value(before).producer;
  if (!a || !b || &graph_.op(a) != &graph_.op(b) ||
      graph_.output_index(after) != graph_.output_index(before)) {
    return Likeness::kDifferent;
  }
  return CompareNodes(a, b);
}

// The two have one operator, and `a` is new.
Replacer::Likeness Replacer::CompareNodes(NodeId a, NodeId b) {
  const OpDef& op = graph_.op(a);
  if (op.results.back().variadic && graph_.node(a).num_outputs != graph_.node(b).num_outputs)
    return Likeness::kDifferent;
  // Spelling out a default, or writing an axis another way, is no change.
  const auto same_arg = [&](int i) {
    const Datum x = facts_.Arg(a, i);
    const Datum y = facts_.Arg(b, i);
    return EqualByValue(x, y).value_or(!x.is_unknown() && x == y);
  };
  for (int i = 0; i < op.num_params(); ++i) {
    if (!(graph_.params(a)[i] == graph_.params(b)[i]) && !same_arg(op.num_operands + i))
      return Likeness::kDifferent;
  }
  // Rebuilt chains can be long; those that deep are taken to differ.
  constexpr int kMaxDepth = 1000;
  if (compare_depth_ >= kMaxDepth || !facts_.budget().Spend(0, Budget::kStepsPerItem))
    return Likeness::kDifferent;
  ++compare_depth_;
  const uint32_t count = std::max(graph_.node(a).num_operands, graph_.node(b).num_operands);
  const auto compare_operands = [&](uint32_t flip) {
    Likeness likeness = flip != 0 ? Likeness::kCommuted : Likeness::kSame;
    for (uint32_t i = 0; i < count && likeness != Likeness::kDifferent; ++i) {
      const Likeness one = Compare(graph_.operand(a, i), graph_.operand(b, i ^ flip));
      const bool named = i < op.num_operands && op.args[i].kind != ArgKind::kAny;
      if (one != Likeness::kDifferent || !named || !same_arg(static_cast<int>(i)))
        likeness = std::min(likeness, one);
    }
    return likeness;
  };
  Likeness likeness = compare_operands(0);
  if (likeness == Likeness::kDifferent && op.commutative && count == 2)
    likeness = compare_operands(1);
  --compare_depth_;
  return likeness;
}

// A rule that gives back what it matched would, in the other operand order, swap them for ever.
bool Replacer::ChangesNothing() {
  Likeness likeness = Likeness::kSame;
  for (const auto& [before, after] : swaps_) {
    const bool matters = graph_.is_used(before) || !graph_.is_used(graph_.value(before).producer);
    if (matters) likeness = std::min(likeness, Compare(after, before));
  }
  found_itself_ |= likeness == Likeness::kSame;
  return likeness != Likeness::kDifferent && found_itself_;
}

}  // namespace graft
