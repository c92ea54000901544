#include "formats/onnx/oldest_opset.h"

#include <algorithm>

#include <absl/cleanup/cleanup.h>

#include "engine/analysis/facts.h"
#include "engine/eval/builder.h"
#include "engine/ir/regions.h"

namespace graft::onnx {
namespace {

// Older opsets have limits that no declaration states, such as on negative axes and indices.
constexpr int kOldest = 13;
// From this opset on, Identity, If and Loop take optionals as well as sequences.
constexpr int kWithOptionals = 16;

// These operators' floating-point operands must have one type before the opset given.
constexpr std::pair<std::string_view, int> kUntiedSince[] = {{"BatchNormalization", 15},
                                                             {"QuantizeLinear", 23}};

// What can be told of a node in one opset.
struct NodeTraits {
  bool is_well_typed;
  bool means_as_declared;
  std::vector<const Type*> results;  // They are interned.

  bool operator==(const NodeTraits&) const = default;
};

NodeTraits TraitsOf(Facts& facts, NodeId node) {
  facts.budget().Renew();
  NodeTraits traits = {facts.CheckTypes(node).ok(), facts.MeansAsDeclared(node)};
  for (uint32_t i = 0; i < facts.graph().node(node).num_outputs; ++i)
    traits.results.push_back(&facts.TypeOf(facts.graph().output(node, i)));
  return traits;
}

// Returns the opset that the types of the node's operands ask for, beyond its declaration.
int OpsetForOperands(Facts& facts, NodeId node) {
  const OpDef& op = facts.graph().op(node);
  DTypeSet floats = 0;
  for (const ValueId operand : facts.graph().Operands(node)) {
    const DType dtype = operand ? facts.TypeOf(operand).dtype : DType::kUnknown;
    if (dtype == DType::kOther) return kWithOptionals;
    if (IsFloat(dtype)) floats |= DTypeBit(dtype);
  }
  for (const auto& [name, opset] : kUntiedSince) {
    if (op.name == name && std::popcount(floats) > 1) return opset;
  }
  return kOldest;
}

bool HasSameForm(const Graph& graph, NodeId id, int opset) {
  const NodeInstance node(graph, id);
  const OpDef& op = *node.op;
  for (int i = 0; i < op.args.size(); ++i) {
    const bool is_absent =
        i < op.num_operands ? !graph.operand(id, i) : node.params[i - op.num_operands].is_none();
    if (is_absent && op.args[i].DefaultIn(opset) != op.args[i].default_value) return false;
  }
  return op.dialect->Declares(op, opset) &&
         CheckArity(op, opset, node.operands, node.params, node.num_outputs).ok() &&
         CheckAttributes(graph, op, opset, node.operands).ok();
}

// The element types of inputs and constants came with the opset in which Constant got them.
bool HasElementTypes(Facts& facts, const Dialect& standard, int opset) {
  const Graph& graph = facts.graph();
  const OpDef* constant = standard.FindOp("Constant");
  if (constant == nullptr || constant->type_vars.empty()) return true;
  const DTypeSet later =
      constant->type_vars[0].In(standard.DefaultVersion()) & ~constant->type_vars[0].In(opset);
  for (const ValueId value : graph.AllValueIds()) {
    if (graph.value(value).erased || graph.value(value).producer) continue;
    if ((later & DTypeBit(facts.TypeOf(value).dtype)) != 0) return false;
  }
  return true;
}

}  // namespace

int OldestOpset(Graph& graph, const Dialect& standard) {
  const int newest = standard.DefaultVersion();
  int oldest = kOldest;
  std::vector<std::pair<NodeId, NodeTraits>> nodes;
  {
    Facts facts(graph);
    for (const RegionId region : TopRegions(graph)) {
      // A function's own opset must agree with the model's on the operators that it uses.
      for (const auto& [domain, version] : graph.region(region).versions) {
        if (domain.empty()) oldest = std::max(oldest, version);
      }
      for (const NodeId node : NodesWithin(graph, region)) {
        const OpDef& op = graph.op(node);
        if (!op.declared() && op.domain.empty() && !graph.IsExit(node)) return newest;
        if (op.dialect != &standard) continue;
        oldest = std::max(oldest, OpsetForOperands(facts, node));
        nodes.emplace_back(node, TraitsOf(facts, node));
      }
    }
  }
  auto& versions = graph.mutable_region(Graph::kMain).versions;
  int& opset = versions.emplace_back("", oldest).second;
  const absl::Cleanup restore = [&versions] { versions.pop_back(); };
  for (; opset < newest; ++opset) {
    const auto has_form = [&](const auto& each) { return HasSameForm(graph, each.first, opset); };
    if (!std::ranges::all_of(nodes, has_form)) continue;
    Facts facts(graph);
    const auto reads_alike = [&](const auto& each) {
      return TraitsOf(facts, each.first) == each.second;
    };
    if (HasElementTypes(facts, standard, opset) && std::ranges::all_of(nodes, reads_alike)) break;
  }
  return opset;
}

}  // namespace graft::onnx
