// Keeping one of several values that are equal, however they came about.
#include <absl/hash/hash.h>

#include "engine/ir/equality.h"
#include "engine/ir/order.h"
#include "engine/ir/pieces.h"
#include "engine/ir/regions.h"
#include "engine/run/session.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/support.h"

namespace graft {
namespace {

// These constants may be equal, as far as they have been read.
using Candidates = std::vector<ValueId>;

// Splits each group by the hash of its constants, keeping their order, and drops those left alone.
std::vector<Candidates> Split(const Graph& graph, const std::vector<Candidates>& groups,
                              absl::FunctionRef<uint64_t(ValueId, const Tensor&)> hash) {
  std::vector<Candidates> parts;
  for (const Candidates& group : groups) {
    absl::flat_hash_map<uint64_t, size_t> places;
    for (const ValueId value : group) {
      const auto [place, is_new] =
          places.try_emplace(hash(value, *graph.constant(value)), parts.size());
      if (is_new) parts.emplace_back();
      parts[place->second].push_back(value);
    }
  }
  std::erase_if(parts, [](const Candidates& part) { return part.size() < 2; });
  return parts;
}

// A constant that is only ever written as an attribute takes no room of its own.
bool IsStored(const Graph& graph, ValueId constant) {
  for (const UseId use : graph.uses(constant)) {
    const Node& user = graph.node(graph.use(use).user);
    const ArgDef* arg = user.op->OperandAt(static_cast<int>(graph.operand_index(use)));
    if (!user.op->declared() || arg == nullptr ||
        !arg->StoredAsAttribute(graph.VersionOf(*user.op->dialect, user.region)))
      return true;
  }
  return false;
}

// Each step reads more of the weights than the one before, but of fewer.
std::vector<Candidates> LikelyEqualConstants(const Graph& graph) {
  std::vector<Candidates> groups(1);
  for (const RegionId region : LiveRegions(graph)) {
    for (const ValueId value : graph.Constants(region)) {
      if (IsStored(graph, value) && !graph.IsOutput(value)) groups[0].push_back(value);
    }
  }
  groups = Split(graph, groups, [&](ValueId value, const Tensor& tensor) {
    const Type type = {.quantization = graph.declared_type(value).quantization};
    return absl::HashOf(tensor.dtype(), tensor.shape(), graph.Intern(type).index);
  });
  groups = Split(graph, groups, [](ValueId, const Tensor& tensor) { return HashOfEnds(tensor); });
  return Split(graph, groups, [](ValueId, const Tensor& tensor) {
    return tensor.dtype() == DType::kString ? absl::HashOf(tensor.strings()) : HashOfBytes(tensor);
  });
}

bool HasKnownElements(const Type& type) {
  const auto all_known = [](const std::optional<Dims>& dims) {
    return dims && std::ranges::none_of(*dims, &Dim::is_unknown);
  };
  return type.dtype != DType::kUnknown && all_known(type.shape) && all_known(type.elements);
}

void MergeShapeValuesIn(Session& session, const Pass& pass, RegionId region) {
  const Graph& graph = session.graph();
  // Dimensions have one spelling, so values with the same elements have the same interned type.
  absl::flat_hash_map<TypeId, ValueId> firsts;
  for (const NodeId node : OrderedNodes(graph, region)) {
    for (const ValueId value : graph.outputs(node)) {
      if (!graph.is_used(value) || graph.op(node).effects) continue;
      const Type& type = session.facts().TypeOf(value);
      if (!HasKnownElements(type)) continue;
      ValueId& first = firsts[graph.Intern(type)];
      if (!first || graph.value(first).erased) {
        first = value;
        continue;
      }
      const NodeId involved[] = {node, graph.value(first).producer};
      session.Replace(pass, involved, [&] { return std::vector<Swap>{{value, first}}; });
    }
  }
}

}  // namespace

void MergeEqualConstants(Session& session, const Pass& pass) {
  const Graph& graph = session.graph();
  for (const Candidates& group : LikelyEqualConstants(graph)) {
    absl::flat_hash_map<RegionId, ValueId> originals;
    for (const ValueId value : group) {
      RegionId scope = graph.value(value).region;
      while (scope && !originals.contains(scope)) scope = graph.region(scope).parent;
      if (!scope) {
        originals[graph.value(value).region] = value;
      } else if (SameValue(graph, value, originals[scope])) {
        ReplaceConstant(session, pass, value, [&] { return originals[scope]; });
      }
    }
  }
}

void MergeEqualShapeValues(Session& session, const Pass& pass) {
  for (const RegionId region : LiveRegions(session.graph()))
    MergeShapeValuesIn(session, pass, region);
}

}  // namespace graft
