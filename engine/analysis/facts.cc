// Keeping facts up to date. They are worked out in the files facts_*.cc.
#include "engine/analysis/facts.h"

#include "engine/analysis/input_sizes.h"
#include "engine/analysis/use_index.h"
#include "engine/ir/calls.h"

namespace graft {
namespace {

int64_t LargestConstant(const Graph& graph) {
  int64_t largest = 0;
  for (const RegionId region : graph.AllRegionIds()) {
    for (const ValueId constant : graph.region(region).constants) {
      largest = std::max(largest, graph.constant(constant)->byte_size());
    }
  }
  return largest;
}

}  // namespace

NodeInstance::NodeInstance(const Graph& graph, NodeId node) {
  op = &graph.op(node);
  version = op->dialect != nullptr ? graph.VersionOf(*op->dialect, graph.node(node).region) : 0;
  for (const ValueId operand : graph.operands(node)) storage_.push_back(operand);
  operands = storage_;
  params = graph.params(node);
  num_outputs = graph.node(node).num_outputs;
}

Facts::Facts(Graph& graph)
    : graph_(graph),
      names_hold_(graph.declarations_hold()),
      declarations_hold_(graph.declarations_hold()),
      own_budget_(LargestConstant(graph)) {
  graph_.AddListener(this);
}

Facts::Facts(Graph& graph, const Assumptions& assumed) : Facts(graph) {
  declarations_hold_ |= assumed.declared;
  names_hold_ |= assumed.names || assumed.declared;
  // A fact that is of no use was reported where it was read.
  for (const SizeFact& fact : assumed.sizes) input_sizes().Assume(fact).IgnoreError();
  LearnSizes();
  for (const auto& [input, range] : assumed.ranges) {
    TypeOf(input);  // With its type cached, a pass that converts the input drops the range too.
    AssumeRange(input, range);
  }
}

Facts::Facts(Graph& graph, Facts& outer, NodeId node) : Facts(graph) {
  outermost_ = outer.outermost_;
  budget_ = outer.budget_;
  salt_ = (outer.salt_ + node.index + 1) * 0x9e3779b97f4a7c15;
  depth_ = outer.depth_ + 1;
  // A function's nodes really run, but a declared meaning may ask more than the operator's kernel.
  if (outer.graph_.node(node).region == Graph::kMain && !outer.graph_.op(node).declared())
    needs_ = outer.needs_;
}

Facts::~Facts() { graph_.RemoveListener(this); }

UseIndex& Facts::use_index() {
  if (use_index_ == nullptr) use_index_ = std::make_unique<UseIndex>(graph_);
  return *use_index_;
}

RegionId Facts::CalleeOf(const OpDef& op) {
  if (op.declared() || model().region_limit() == 1) return {};
  std::unique_ptr<Callees>& callees = outermost_->callees_;
  if (callees == nullptr) callees = std::make_unique<Callees>(model());
  callees->CatchUp();
  return callees->Of(op);
}

const Tensor* Facts::ConstantOf(ValueId value) const {
  ++constants_read_;
  if (const Tensor* constant = graph_.constant(value)) return constant;
  if (bound_.empty()) return nullptr;
  const auto found = bound_.find(value);
  return found == bound_.end() ? nullptr : &found->second;
}

void Facts::Bind(ValueId value, Tensor tensor) {
  Unbind(value);
  bound_[value] = std::move(tensor);
}

void Facts::Unbind(ValueId value) {
  bound_.erase(value);
  Forget(value);
}

void Facts::OperandChanged(NodeId user, ValueId before, ValueId after) {
  // Most rewrites keep the type, and then all that was inferred below still stands.
  const bool same_facts = before && after && CachedType(before) &&
                          CachedType(before) == CachedType(after) &&
                          graph_.constant(before) == nullptr && graph_.constant(after) == nullptr &&
                          (before.index >= ranges_.size() || !ranges_[before.index]);
  if (!same_facts) Forget(user);
}

void Facts::Truncated() {
  if (callees_ != nullptr) callees_->CatchUp();
  types_.resize(std::min<size_t>(types_.size(), graph_.value_limit()));
  ranges_.resize(std::min<size_t>(ranges_.size(), graph_.value_limit()));
}

void Facts::Forget(NodeId node) {
  absl::InlinedVector<NodeId, 16> stack = {node};
  while (!stack.empty()) {
    node = stack.back();
    stack.pop_back();
    if (graph_.IsExit(node)) node = graph_.region(graph_.node(node).region).owner;
    if (!node) continue;
    if (use_index_ != nullptr) use_index_->Doubt(node);
    for (const ValueId output : graph_.outputs(node)) {
      // A fact is only ever worked out from facts that are cached, so the walk can stop here.
      if (!CachedType(output) || IsBound(output)) continue;
      types_[output.index] = {};
      if (output.index < ranges_.size()) ranges_[output.index].reset();
      for (const NodeId user : graph_.users(output)) stack.push_back(user);
    }
  }
}

void Facts::Forget(ValueId value) {
  if (!CachedType(value)) return;
  types_[value.index] = {};
  if (value.index < ranges_.size()) ranges_[value.index].reset();
  if (use_index_ != nullptr) use_index_->Doubt(graph_.value(value).producer);
  for (const NodeId user : graph_.users(value)) Forget(user);
}

}  // namespace graft
