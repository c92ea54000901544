#include "formats/onnx/trial_sizes.h"

#include <absl/container/flat_hash_map.h>

#include "engine/analysis/facts.h"
#include "engine/ir/regions.h"

namespace graft::onnx {
namespace {

// The open dimensions get the sizes `first`, `first + step` and so on.
struct Series {
  int64_t first;
  int64_t step;
};
constexpr Series kTrials[] = {{3, 2}, {8, 4}, {1, 0}};

void FixInputs(Graph& graph, Series series) {
  absl::flat_hash_map<std::string, int64_t> named;
  int64_t next = series.first;
  for (const ValueId input : graph.region(Graph::kMain).inputs) {
    Type type = graph.declared_type(input);
    for (int axis = 0; type.has_rank() && axis < type.rank(); ++axis) {
      Dim& dim = (*type.shape)[axis];
      if (dim.is_number()) continue;
      dim = dim.symbol() != nullptr ? named.try_emplace(*dim.symbol(), next).first->second : next;
      if (dim.Is(next)) next += series.step;
    }
    graph.SetDeclaredType(input, graph.Intern(type));
  }
}

}  // namespace

ShapeTrials::ShapeTrials(Graph& graph) {
  for (size_t trial = 0; trial < types_.size(); ++trial) {
    const Transaction taken_back(graph);
    FixInputs(graph, kTrials[trial]);
    Facts facts(graph);
    for (const ValueId value : graph.AllValueIds()) {
      const bool is_live = !graph.value(value).erased && IsLive(graph, graph.value(value).region);
      types_[trial].push_back(is_live ? &facts.TypeOf(value) : &graph.type(TypeId(0)));
    }
  }
}

ShapeTrials::Sizes ShapeTrials::Of(ValueId value, int axis) const {
  Sizes sizes;
  for (size_t trial = 0; trial < types_.size(); ++trial) {
    const Type& type = *types_[trial][value.index];
    if (type.has_rank() && axis < type.rank() && (*type.shape)[axis].is_number())
      sizes[trial] = (*type.shape)[axis];
  }
  return sizes;
}

bool ShapeTrials::Agree(const Sizes& a, const Sizes& b) {
  return ProvablyEqual(a[0], b[0]) && ProvablyEqual(a[1], b[1]) && !ProvablyUnequal(a[2], b[2]);
}

}  // namespace graft::onnx
