// Changing the graph: redirecting uses, handing on names, and erasing what is left unused.
#include <absl/container/flat_hash_set.h>

#include "engine/ir/file_hooks.h"
#include "engine/ir/order.h"
#include "engine/ir/regions.h"
#include "engine/run/replacer.h"

namespace graft {
namespace {

bool AddsRank(const Type& type, const Type& known) {
  return type.has_rank() && !known.has_rank() && !type.quantization && !known.quantization;
}

}  // namespace

absl::Status Replacer::Edit(const std::vector<Matched>& matched) {
  if (const FileHooks* file = FileHooks::Of(graph_))
    GRAFT_TRY(file->CarryOver(facts_, swaps_, ValueId(start_.values)));
  kept_.clear();
  for (const auto& [before, after] : swaps_) {
    if (!graph_.is_used(before) && !graph_.is_used(graph_.value(before).producer))
      kept_.push_back(graph_.value(after).producer);
  }
  bool changed = !kept_.empty();
  for (const Swap& swap : swaps_) {
    const NodeId exit = graph_.region(graph_.value(swap.before).region).exit;
    ValueId carrier = swap.after;
    if (graph_.IsOutput(swap.before)) {
      GRAFT_ASSIGN(carrier, CarrierOfPort(swap));
    } else if (builder_.IsNew(swap.after) && graph_.name(swap.after).empty()) {
      TakeOver(swap.before, swap.after);
    }
    const UseId first_old_use = graph_.value(swap.after).first_use;
    for (const UseId use : graph_.uses(swap.before)) {
      const NodeId user = graph_.use(use).user;
      const ValueId after = user == exit ? carrier : swap.after;
      if (graph_.region_limit() > 1) GRAFT_TRY(CheckVisible(after, user));
      if (after != swap.before) graph_.SetOperand(use, after);
      changed |= after != swap.before;
    }
    GRAFT_TRY(RestoreLevels(swap, first_old_use));
  }
  if (!changed) return Declined({Mismatch::Kind::kNoChange});
  EraseUnused(matched);
  return protected_->empty() ? absl::OkStatus() : CheckProtectedNodes(matched);
}

// Returns the value that is to feed the port, under the port's name.
absl::StatusOr<ValueId> Replacer::CarrierOfPort(const Swap& swap) {
  const RegionId region = graph_.value(swap.before).region;
  const OpDef* identity = graph_.dialect().identity;
  ValueId carrier = swap.after;
  if (!CanBecomeOutput(swap)) {
    if (const Tensor* constant = graph_.constant(swap.after)) {
      carrier = graph_.AddConstant(region, *constant);
    } else if (identity == nullptr) {
      return swap.after;
    } else {
      const NodeId old = graph_.value(swap.before).producer;
      if (&graph_.op(old) == identity && graph_.operand(old, 0) == swap.after) return swap.before;
      // Which sequences, optionals and maps it takes varies, and a type does not tell them apart.
      if (facts_.TypeOf(swap.before).dtype == DType::kOther)
        return Invalid("an output that is not a tensor would need a new ", identity->name);
      const Datum built = builder_.Build({.op = identity, .operands = {Datum::Of(swap.after)}});
      if (built.is_unknown()) return builder_.refusal();
      carrier = graph_.output(built.node(), 0);
    }
  }
  TakeOver(swap.before, carrier);
  for (const NodeId user : graph_.users(carrier)) GRAFT_TRY(CheckVisible(carrier, user));
  return carrier;
}

void Replacer::TakeOver(ValueId before, ValueId after) {
  graph_.CopyName(before, after);
  const bool is_new = builder_.IsNew(after);
  // An old value that becomes an output learns from the port what it would on reading the file.
  const TypeId declared = graph_.value(before).declared_type;
  if (is_new ? declared != TypeId(0)
             : AddsRank(graph_.type(declared), graph_.declared_type(after))) {
    graph_.SetDeclaredType(after, declared);
    is_new ? facts_.Forget(after) : facts_.ShapeDeclared(after);
  }
  if (!is_new) return;
  const NodeId old = graph_.value(before).producer;
  const NodeId heir = graph_.value(after).producer;
  if (!heir || !graph_.name(heir).empty()) return;
  graph_.CopyName(old, heir);
  graph_.SetSource(heir, graph_.node(old).source);
}

// The value's new users may have a level below that of its node. Raising them finds any cycle that
// they close. They head its list of uses, and the old ones, which may be very many, are in order
// already.
absl::Status Replacer::RestoreLevels(const Swap& swap, UseId first_old_use) {
  const ValueId value = swap.after;
  const NodeId start = graph_.value(value).producer;
  if (!start) return absl::OkStatus();
  const RegionId region = graph_.node(start).region;
  const uint32_t level = graph_.node(start).level;
  UseId low = graph_.value(value).first_use;
  while (low != first_old_use && graph_.node(graph_.use(low).user).region == region &&
         graph_.node(graph_.use(low).user).level > level) {
    low = graph_.use(low).next;
  }
  return low == first_old_use ? absl::OkStatus() : RaiseLevels(swap, first_old_use);
}

[[gnu::noinline]] absl::Status Replacer::RaiseLevels(const Swap& swap, UseId first_old_use) {
  const ValueId value = swap.after;
  const NodeId start = graph_.value(value).producer;
  const RegionId region = graph_.node(start).region;
  const uint32_t level = graph_.node(start).level;
  // Very many nodes can have one level, and only the search for a cycle has to go through them.
  const bool is_acyclic = swaps_.size() == 1 && IsPlainlyIndependent(graph_, value, swap.before);
  absl::flat_hash_set<NodeId> seen;
  stack_.clear();
  const auto push_users = [&](ValueId used, UseId end) {
    for (UseId use = graph_.value(used).first_use; use != end; use = graph_.use(use).next) {
      const NodeId user = graph_.AncestorIn(region, graph_.use(use).user);
      if (is_acyclic && graph_.node(user).level == level) continue;
      if (graph_.node(user).level <= level && seen.insert(user).second) stack_.push_back(user);
    }
  };
  push_users(value, first_old_use);
  while (!stack_.empty()) {
    const NodeId node = stack_.back();
    stack_.pop_back();
    if (node == start)
      return Invalid("the replacement depends on what it replaces, which would make a cycle");
    graph_.SetLevel(node, level);
    for (const ValueId output : graph_.outputs(node)) push_users(output, {});
  }
  return absl::OkStatus();
}

bool Replacer::ReplaceNode(NodeId node, std::span<const ValueId> values) {
  GRAFT_ASSERT(values.empty() || values.size() == graph_.node(node).num_outputs);
  swaps_.clear();
  for (uint32_t i = 0; i < graph_.node(node).num_outputs; ++i) {
    swaps_.push_back({graph_.output(node, i), values.empty() ? ValueId() : values[i]});
  }
  if (!values.empty()) return Edit({}).ok();
  kept_.clear();
  EraseUnused({});
  return !erased_.empty();
}

bool Replacer::ReplaceValues(NodeId root, std::vector<Swap> swaps) {
  pass_root_ = root;
  swaps_ = std::move(swaps);
  return CheckTypes().ok() && Edit({}).ok();
}

// A rule that spells a node out answers for its effects. A pass hands them on to what it adds.
bool Replacer::MayLoseEffects(NodeId node, const std::vector<Matched>& matched) const {
  if (pass_root_) return node == pass_root_;
  return builder_.IsNew(node) || std::ranges::count(matched, node, &Matched::node) > 0;
}

inline void Replacer::LoosenOperands(NodeId node) {
  for (const ValueId operand : graph_.operands(node)) {
    if (operand) loose_.push_back(operand);
  }
  if (graph_.node(node).has_subgraphs) LoosenCaptures(node);
}

[[gnu::noinline]] void Replacer::LoosenCaptures(NodeId node) {
  for (const RegionId subgraph : graph_.Subgraphs(node)) {
    LoosenOperands(graph_.region(subgraph).exit);
    for (const NodeId inner : graph_.Nodes(subgraph)) LoosenOperands(inner);
  }
}

[[gnu::flatten]] void Replacer::EraseUnused(const std::vector<Matched>& matched) {
  erased_.clear();
  loose_.clear();
  loosened_.clear();
  for (const Swap& swap : swaps_) loose_.push_back(swap.before);
  for (const ValueId value : graph_.AllValueIds(start_.values)) {
    if (!graph_.is_used(value)) loose_.push_back(value);
  }

  while (!loose_.empty()) {
    const ValueId value = loose_.back();
    loose_.pop_back();
    if (graph_.is_used(value)) {
      loosened_.push_back(value);
      continue;
    }
    if (graph_.value(value).erased) continue;
    if (graph_.constant(value) != nullptr) graph_.EraseConstant(value);
    const NodeId node = graph_.value(value).producer;
    if (!node || std::ranges::count(kept_, node) > 0) continue;
    const Node& content = graph_.node(node);
    if (content.num_outputs > 1 && graph_.is_used(node)) continue;
    if ((content.op->effects || content.has_subgraphs) && HasEffects(graph_, node) &&
        !MayLoseEffects(node, matched)) {
      continue;
    }
    LoosenOperands(node);
    graph_.EraseNode(node);
    erased_.push_back(node);
  }
}

void Replacer::HandOnNodeNames() {
  for (const NodeId node : graph_.AllNodeIds(start_.nodes)) {
    const NodeId base = builder_.BaseOf(node);
    if (base && graph_.node(base).erased && graph_.name(node).empty()) graph_.CopyName(base, node);
  }
}

}  // namespace graft
