#include "formats/onnx/declared_shapes.h"

#include <absl/container/flat_hash_map.h>

#include "engine/analysis/facts.h"
#include "engine/ir/calls.h"
#include "engine/ir/regions.h"
#include "formats/declared_types.h"
#include "formats/onnx/misinference.h"
#include "formats/onnx/trial_sizes.h"

namespace graft::onnx {
namespace {

bool IsStandard(const OpDef& op) { return op.declared() && op.dialect->domain == ""; }

bool IsOwnedBy(const Graph& graph, RegionId region, std::string_view op) {
  const NodeId owner = graph.region(region).owner;
  return owner && graph.op(owner).name == op;
}

struct Axis {
  ValueId value;
  int index;
};

// Decides how much of each declaration a changed graph keeps.
class Corrector {
 public:
  explicit Corrector(Graph& graph) : graph_(graph), facts_(graph), callees_(graph) {
    for (const ValueId input : graph.region(Graph::kMain).inputs) {
      const Type& declared = graph.declared_type(input);
      for (int axis = 0; declared.has_rank() && axis < declared.rank(); ++axis) {
        if (const std::string* name = (*declared.shape)[axis].symbol())
          named_.try_emplace(*name, Axis{input, axis});
      }
    }
  }

  Type OfValue(ValueId value, const Type& declared) {
    const Value& held = graph_.value(value);
    // Runtimes make a subgraph's inputs as they are declared.
    if (held.kind == ValueKind::kInput && graph_.region(held.region).parent) return declared;
    const Type& inferred = facts_.TypeOf(value);
    if (IsNeeded(value)) return ProvablyDiffer(inferred, declared) ? Storable(inferred) : declared;
    // What it says of the shapes in a sequence or an optional cannot be checked.
    if (declared.dtype == DType::kOther) return {};
    Type type = declared;
    if (inferred.dtype != DType::kUnknown) type.dtype = inferred.dtype;
    if (!declared.has_rank()) return type;
    // Nothing is added, since ONNX's own inference may go wrong on a size that it did not know.
    if (!inferred.has_rank() || inferred.rank() != declared.rank()) type.shape.reset();
    for (int axis = 0; type.has_rank() && axis < type.rank(); ++axis) {
      Dim& dim = (*type.shape)[axis];
      if (!Confirms({value, axis}, dim)) dim = Dim();
    }
    return type;
  }

  Type OfPort(RegionId region, ValueId value, Type declared) {
    const Type& inferred = facts_.TypeOf(value);
    if (ProvablyDiffer(inferred, declared)) return Storable(inferred);
    // A model's outputs must have a rank, also those that were chosen from among its inner values.
    if (region == Graph::kMain && !declared.has_rank() && !inferred.has_rank())
      declared.shape = graph_.declared_type(value).shape;
    if (!declared.has_rank() || IsNeeded(value) || HasForeignOwner(graph_, region)) return declared;
    if (IsOwnedBy(graph_, region, "If")) return OfValue(value, declared);
    // Callers and loops read these, so they stay unless another node may be misled by them.
    if (!graph_.use(graph_.value(value).first_use).next) return declared;
    for (int axis = 0; axis < declared.rank(); ++axis) {
      Dim& dim = (*declared.shape)[axis];
      if (!MayMislead({value, axis}, dim)) continue;
      const Dim size = SizeOf({value, axis});
      dim = size.symbol() != nullptr ? Dim::Symbol(*size.symbol()) : Dim();
    }
    return declared;
  }

 private:
  // Returns whether the declaration tells a runtime what it cannot work out: the result of a
  // plugin's operator, or of one on which ONNX's inference is wrong.
  bool IsNeeded(ValueId value) {
    const NodeId node = graph_.value(value).producer;
    if (!node) return false;
    const OpDef& op = graph_.op(node);
    if (IsStandard(op)) return IsMisinferred(facts_, node);
    return op.declared() ? !facts_.TypeOf(value).has_rank() : !callees_.Of(op);
  }

  Dim SizeOf(Axis axis) {
    const Type& type = facts_.TypeOf(axis.value);
    return type.has_rank() && axis.index < type.rank() ? (*type.shape)[axis.index] : Dim();
  }

  ShapeTrials::Sizes TrialsOf(Axis axis) {
    if (!trials_) trials_.emplace(graph_);
    return trials_->Of(axis.value, axis.index);
  }

  // Runtimes fuse by these shapes, so one that cannot be proved still stays if trials bear it out.
  // A name claims only that all dimensions of that name are equal.
  bool Confirms(Axis axis, const Dim& declared) {
    if (declared.is_unknown()) return true;
    const Dim size = SizeOf(axis);
    const std::string* name = declared.symbol();
    if (name == nullptr) {
      return ProvablyEqual(size, declared) ||
             ShapeTrials::Agree(TrialsOf(axis), {declared, declared, declared});
    }
    if (size.symbol() != nullptr && *size.symbol() == *name) return true;
    const Axis first = named_.try_emplace(*name, axis).first->second;
    return ProvablyEqual(size, SizeOf(first)) ||
           ShapeTrials::Agree(TrialsOf(axis), TrialsOf(first));
  }

  // Hosts bind an output's dimensions by name, so a name stays unless it is evidently that of
  // another size: of another input's, or of one that the dimension is a multiple or a part of.
  bool MayMislead(Axis axis, const Dim& declared) {
    if (Confirms(axis, declared)) return false;
    const std::string* name = declared.symbol();
    if (name == nullptr) return true;
    const Axis first = named_.at(*name);
    const Dim size = SizeOf(axis);
    if (graph_.value(first.value).kind != ValueKind::kInput || size.is_number()) return false;
    return size.symbol() != nullptr || Less(size, SizeOf(first)).has_value() ||
           Less(SizeOf(first), size).has_value();
  }

  Graph& graph_;
  Facts facts_;
  Callees callees_;
  std::optional<ShapeTrials> trials_;             // They are made when first needed.
  absl::flat_hash_map<std::string, Axis> named_;  // The first dimension that has each name.
};

}  // namespace

void CorrectDeclaredTypes(Graph& graph) {
  Corrector corrector(graph);
  for (const RegionId region : LiveRegions(graph)) {
    RevisePorts(graph, region, [&](ValueId value, const Type& declared) {
      return corrector.OfPort(region, value, declared);
    });
  }
  ReviseValues(graph, [&](ValueId value, const Type& declared) {
    return corrector.OfValue(value, declared);
  });
}

bool HasForeignOwner(const Graph& graph, RegionId region) {
  const NodeId owner = graph.region(region).owner;
  return owner && !IsStandard(graph.op(owner));
}

bool IsLoopControl(const Graph& graph, ValueId value) {
  const RegionId region = graph.value(value).region;
  const std::vector<ValueId>& inputs = graph.region(region).inputs;
  return IsOwnedBy(graph, region, "Loop") && inputs.size() >= 2 &&
         (value == inputs[0] || value == inputs[1]);
}

}  // namespace graft::onnx
