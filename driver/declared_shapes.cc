#include "driver/declared_shapes.h"

#include <absl/functional/function_ref.h>

#include "engine/facts.h"
#include "engine/regions.h"

namespace graft {
namespace {

// The new type of a value, or of a port that it feeds, given the declared one.
using Revise = absl::FunctionRef<Type(ValueId, const Type&)>;

void ReviseValues(Graph& graph, Revise revise) {
  for (ValueId value(0); value.index < graph.value_limit(); ++value.index) {
    const Value& held = graph.value(value);
    const bool is_given = held.kind == ValueKind::kInput && held.region == Graph::kMain;
    if (held.erased || is_given || held.declared_type == TypeId(0) || !IsLive(graph, held.region))
      continue;
    graph.SetDeclaredType(value, graph.Intern(revise(value, graph.declared_type(value))));
  }
}

void RevisePorts(Graph& graph, RegionId id, Revise revise) {
  const Region& region = graph.region(id);
  for (uint32_t i = 0; i < region.ports.size(); ++i) {
    const Type type = revise(graph.operand(region.exit, i), region.ports[i].type);
    graph.SetPortType(id, i, graph.Intern(type));
  }
}

// `type` with the `inferred` shape, but its own dimensions where inference has nothing to store.
Type WithShapeOf(const Type& inferred, Type type) {
  const std::optional<Dims> declared = type.shape;
  if (!inferred.has_rank()) return type;
  type.shape = Storable(inferred).shape;
  for (int i = 0; declared && declared->size() == type.rank() && i < type.rank(); ++i) {
    if ((*type.shape)[i].is_unknown()) (*type.shape)[i] = (*declared)[i];
  }
  return type;
}

}  // namespace

void CorrectDeclaredTypes(Graph& graph) {
  Facts facts(graph);
  const auto correct = [&](ValueId value, const Type& declared) {
    const Type& inferred = facts.TypeOf(value);
    return ProvablyDiffer(inferred, declared) ? Storable(inferred) : declared;
  };
  ReviseValues(graph, correct);
  for (const RegionId region : LiveRegions(graph)) RevisePorts(graph, region, correct);
}

void RenewDeclaredShapes(Graph& graph, bool narrowed) {
  const auto forget_sizes = [&](ValueId, Type type) {
    for (int i = 0; type.has_rank() && i < type.rank(); ++i) {
      if (!narrowed || !(*type.shape)[i].is_number()) (*type.shape)[i] = Dim();
    }
    return type;
  };
  // Even a rank can follow from a size, as that of a Squeeze does.
  const auto forget = [&](ValueId value, Type type) {
    if (!narrowed) type.shape.reset();
    return forget_sizes(value, std::move(type));
  };
  ReviseValues(graph, forget);
  for (const RegionId region : LiveRegions(graph)) {
    if (region != Graph::kMain) RevisePorts(graph, region, forget);
  }
  // A model's outputs must have a rank.
  Facts facts(graph);
  RevisePorts(graph, Graph::kMain, [&](ValueId value, const Type& declared) {
    return WithShapeOf(facts.TypeOf(value), narrowed ? declared : forget_sizes(value, declared));
  });
}

}  // namespace graft
