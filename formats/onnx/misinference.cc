#include "formats/onnx/misinference.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "engine/analysis/node_view.h"
#include "engine/ir/calls.h"
#include "formats/onnx/inference_operands.h"

namespace graft::onnx {
namespace {

using NodeSet = absl::flat_hash_set<NodeId>;

bool IsStandard(const OpDef& op) { return op.declared() && op.dialect->domain == ""; }

Shape IntsOf(const NodeView& node, std::string_view name) {
  return node.arg(name).ToInts().value_or(Shape());
}

bool IsNumber(const Type& type, size_t axis) {
  return type.has_rank() && axis < type.shape->size() && (*type.shape)[axis].is_number();
}

// graft's inference gives no number where the specification and the runtime disagree.
bool HasDisputedWindow(const NodeView& node, const Type& result) {
  const Shape kernel = IntsOf(node, "kernel_shape");
  const Shape strides = IntsOf(node, "strides");
  const Shape pads = IntsOf(node, "pads");
  const Shape dilations = IntsOf(node, "dilations");
  const bool is_pool = node.op().name.ends_with("Pool");
  if (!is_pool && node.op().name != "Conv") return false;
  const bool rounds_up = node.version() < 22 && node.arg("ceil_mode") == Datum::Int(1);
  for (size_t i = 0; i < std::min(kernel.size(), strides.size()); ++i) {
    if (IsNumber(result, 2 + i)) continue;
    if (IsNumber(node.type(0), 2 + i)) return true;
    // The input's size may come to be known. Then a last window that starts in the padding would be
    // counted, and so would a dilation that the runtime leaves out of automatic padding.
    const bool is_automatic = pads.size() != 2 * kernel.size();
    const Dim reach = Dim(kernel[i]) - (is_automatic ? 0 : pads[kernel.size() + i]);
    if (rounds_up && (is_automatic || Less(reach, strides[i]).value_or(true))) return true;
    if (is_pool && is_automatic && i < dilations.size() && dilations[i] > 1) return true;
  }
  return false;
}

// Before ONNX 1.21, inference gives an empty axis one element when it is read backwards.
bool ReversesEmptyAxis(const NodeView& slice) {
  const std::optional<Dims>& dims = slice.type(0).shape;
  return dims && std::ranges::count(*dims, Dim(0)) > 0 &&
         std::ranges::any_of(IntsOf(slice, "steps"), [](int64_t step) { return step < 0; });
}

// Before opset 11, inference takes the two branches of an If to have the same shapes.
bool HasUnlikeBranches(const NodeView& node) {
  return !std::ranges::equal(node.SubgraphTypes(node.arg("then_branch").region()),
                             node.SubgraphTypes(node.arg("else_branch").region()), {}, &Type::shape,
                             &Type::shape);
}

// Returns the branch that the node always takes, if it is an If with a known condition.
RegionId TakenBranch(Facts& facts, NodeId node) {
  const Graph& graph = facts.graph();
  if (!IsStandard(graph.op(node)) || graph.op(node).name != "If") return {};
  const ValueId condition = graph.operand(node, 0);
  const Tensor* constant = graph.constant(condition);
  const std::optional<Dims>& elements = facts.TypeOf(condition).elements;
  Dim value = elements && elements->size() == 1 ? elements->front() : Dim();
  if (constant != nullptr && constant->dtype() == DType::kBool && constant->size() == 1)
    value = constant->GetInt(0);
  const Datum taken = NodeView(facts, node).arg(value.Is(0) ? "else_branch" : "then_branch");
  return value.is_number() && taken.Is(Datum::Kind::kRegion) ? taken.region() : RegionId();
}

// Returns whether inlining drops the node: it is such an If, or lies in the other branch of one.
bool IsRuledOut(Facts& facts, NodeId node) {
  const Graph& graph = facts.graph();
  if (TakenBranch(facts, node)) return true;
  for (NodeId owner; (owner = graph.region(graph.node(node).region).owner); node = owner) {
    const RegionId taken = TakenBranch(facts, owner);
    if (taken && taken != graph.node(node).region) return true;
  }
  return false;
}

// Calls `visit` with the producer of each operand whose computed content inference would read.
template <typename Visit>
void ForComputedShapes(const Graph& graph, NodeId node, Visit visit) {
  for (uint32_t i = 0; i < graph.node(node).num_operands; ++i) {
    const ValueId operand = graph.operand(node, i);
    if (operand && graph.value(operand).producer && InferenceReads(graph.op(node), i))
      visit(graph.value(operand).producer);
  }
}

// Inference loses a shape that is computed, or that passes through control flow.
bool HidesShapes(const Graph& graph, NodeId node) {
  bool hides = graph.node(node).has_subgraphs;
  ForComputedShapes(graph, node, [&hides](NodeId) { hides = true; });
  return hides;
}

// It also loses the size that a Reshape leaves open, unless all of the operand's are numbers.
bool MayHideShapes(const Graph& graph, NodeId node) {
  return HidesShapes(graph, node) ||
         (IsStandard(graph.op(node)) && graph.op(node).name == "Reshape");
}

// Requires MayHideShapes.
bool LosesSizes(Facts& facts, NodeId node) {
  if (HidesShapes(facts.graph(), node)) return true;
  const std::optional<Dims>& dims = facts.TypeOf(facts.graph().operand(node, 0)).shape;
  return !dims || !Numbers(*dims);
}

// Returns `starts` and all nodes that `next` leads to from them.
template <typename Next>
NodeSet Reach(std::vector<NodeId> starts, Next next) {
  NodeSet seen(starts.begin(), starts.end());
  while (!starts.empty()) {
    const NodeId node = starts.back();
    starts.pop_back();
    next(node, [&](NodeId other) {
      if (other && seen.insert(other).second) starts.push_back(other);
    });
  }
  return seen;
}

template <typename Visit>
void ForProducers(const Graph& graph, NodeId node, Visit visit) {
  for (const ValueId operand : graph.Operands(node)) {
    if (!operand) continue;
    const Value& value = graph.value(operand);
    visit(value.kind == ValueKind::kInput ? graph.region(value.region).owner : value.producer);
  }
  for (const RegionId subgraph : graph.Subgraphs(node)) visit(graph.region(subgraph).exit);
}

template <typename Visit>
void ForUsers(const Graph& graph, NodeId node, Visit visit) {
  if (graph.IsExit(node)) visit(graph.region(graph.node(node).region).owner);
  for (const ValueId output : graph.outputs(node)) {
    for (const NodeId user : graph.users(output)) visit(user);
  }
}

// Returns `nodes`, and the calls that run one of them. Inference follows a call into its function.
std::vector<NodeId> WithCalls(const Graph& graph, const std::vector<NodeId>& nodes) {
  const Callees callees(graph);
  absl::flat_hash_map<RegionId, std::vector<NodeId>> calls;
  for (const NodeId node : graph.Nodes()) {
    if (const RegionId body = callees.Of(graph.op(node))) calls[body].push_back(node);
  }
  const NodeSet all = Reach(nodes, [&](NodeId node, auto visit) {
    RegionId top = graph.node(node).region;
    while (graph.region(top).parent) top = graph.region(top).parent;
    std::ranges::for_each(std::exchange(calls[top], {}), visit);
  });
  return {all.begin(), all.end()};
}

}  // namespace

bool IsMisinferred(Facts& facts, NodeId node) {
  const Graph& graph = facts.graph();
  const OpDef& op = graph.op(node);
  if (!IsStandard(op) || graph.node(node).num_outputs == 0) return false;
  const Type& result = facts.TypeOf(graph.output(node, 0));
  facts.budget().Renew();
  if (!result.has_rank() && !facts.CheckTypes(node).ok()) return true;
  const bool has_window = op.FindArg("kernel_shape") >= 0;
  if (!has_window && op.name != "Squeeze" && op.name != "Slice" && op.name != "If") return false;
  const NodeView view(facts, node);
  if (!view.readable()) return false;
  if (has_window) return HasDisputedWindow(view, result);
  if (op.name == "Slice") return ReversesEmptyAxis(view);
  if (view.version() >= 11) return false;
  return op.name == "If" ? HasUnlikeBranches(view) : !std::ranges::is_sorted(IntsOf(view, "axes"));
}

std::vector<NodeId> NodesThatHideShapes(Facts& facts) {
  const Graph& graph = facts.graph();
  std::vector<NodeId> nodes;
  for (const NodeId node : graph.AllNodeIds()) {
    if (!graph.node(node).erased) nodes.push_back(node);
  }
  if (std::ranges::none_of(nodes, [&](NodeId node) { return MayHideShapes(graph, node); }))
    return {};
  std::erase_if(
      nodes, [&](NodeId node) { return !IsMisinferred(facts, node) || IsRuledOut(facts, node); });
  if (nodes.empty()) return {};
  nodes = WithCalls(graph, nodes);

  NodeSet around = Reach(nodes, [&](NodeId node, auto visit) { ForProducers(graph, node, visit); });
  around.merge(Reach(nodes, [&](NodeId node, auto visit) { ForUsers(graph, node, visit); }));
  std::vector<NodeId> hiding;
  std::vector<NodeId> shapes;
  for (const NodeId node : around) {
    if (!MayHideShapes(graph, node) || !LosesSizes(facts, node)) continue;
    hiding.push_back(node);
    ForComputedShapes(graph, node, [&shapes](NodeId producer) { shapes.push_back(producer); });
  }
  // The runtime's optimiser folds what is constant, so a shape's whole computation must stay.
  const NodeSet computing = Reach(shapes, [&](NodeId node, auto visit) {
    const std::string& name = graph.op(node).name;
    if (name != "Shape" && name != "Size") ForProducers(graph, node, visit);
  });
  hiding.insert(hiding.end(), computing.begin(), computing.end());
  return hiding;
}

}  // namespace graft::onnx
