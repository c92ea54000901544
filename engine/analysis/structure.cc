// Gives every value of both graphs a class, so that values which are computed alike share one.
#include "engine/analysis/structure.h"

#include <cmath>
#include <map>

#include "engine/analysis/facts.h"
#include "engine/ir/order.h"
#include "engine/ir/regions.h"

namespace graft {
namespace {

using Class = int64_t;
using Key = std::pair<std::string, std::vector<Class>>;

bool CloseEnough(const Tensor& a, const Tensor& b) {
  if (!IsFloat(a.dtype()) || a.dtype() != b.dtype() || a.shape() != b.shape()) return a == b;
  const double tolerance = std::max(1e-6, Epsilon(a.dtype()));
  for (int64_t i = 0; i < a.size(); ++i) {
    const double x = a.GetDouble(i);
    const double y = b.GetDouble(i);
    const bool close = std::isfinite(y) && std::abs(x - y) <= tolerance * std::abs(y);
    if (x != y && !close && !(std::isnan(x) && std::isnan(y))) return false;
  }
  return true;
}

// What the two graphs share.
class Classes {
 public:
  Class Of(Key key) { return keys_.try_emplace(std::move(key), keys_.size()).first->second; }

  Class Of(const Tensor& tensor) {
    const auto close = std::ranges::find_if(
        tensors_, [&](const Tensor& other) { return CloseEnough(tensor, other); });
    const Class index = close - tensors_.begin();
    if (close == tensors_.end()) tensors_.push_back(tensor);
    return Of({"constant", {index}});
  }

  Class Of(const Datum& datum) {
    if (datum.Is(Datum::Kind::kTensor)) return Of(datum.tensor());
    if (datum.Is(Datum::Kind::kOpaque)) return Of({Cat("opaque ", datum.text()), {}});
    if (!datum.Is(Datum::Kind::kList)) return Of({datum.ToString(), {}});
    Key key = {"list", {}};
    for (const Datum& item : datum.list()) key.second.push_back(Of(item));
    return Of(std::move(key));
  }

 private:
  std::map<Key, Class> keys_;
  std::vector<Tensor> tensors_;
};

class Classifier {
 public:
  Classifier(Graph& graph, Classes& classes)
      : graph_(graph), facts_(graph), classes_(classes), values_(graph.value_limit()) {
    for (const RegionId region : TopRegions(graph)) regions.push_back(OfRegion(region, 0));
  }

  std::vector<Class> regions;
  std::vector<std::pair<Class, NodeId>> nodes;  // Each after those that it uses.

 private:
  Class OfRegion(RegionId region, int depth) {
    const std::vector<ValueId>& inputs = graph_.region(region).inputs;
    for (int i = 0; i < inputs.size(); ++i)
      values_[inputs[i].index] = classes_.Of({"input", {depth, i}});
    Key key = {"region", {}};
    for (const NodeId node : OrderedNodes(graph_, region)) {
      if (OnlyRenames(node)) {
        values_[graph_.output(node, 0).index] = OfValue(graph_.operand(node, 0));
      } else {
        key.second.push_back(OfNode(node, depth));
        nodes.emplace_back(key.second.back(), node);
      }
    }
    std::ranges::sort(key.second);
    key.second.push_back(-1 - static_cast<Class>(inputs.size()));
    for (const ValueId output : graph_.Outputs(region)) key.second.push_back(OfValue(output));
    return classes_.Of(std::move(key));
  }

  bool OnlyRenames(NodeId node) const {
    if (&graph_.op(node) != graph_.dialect().identity || !graph_.IsOutput(graph_.output(node, 0)))
      return false;
    const ValueId operand = graph_.operand(node, 0);
    const Value& value = graph_.value(operand);
    return value.kind == ValueKind::kInput || value.region != graph_.node(node).region ||
           graph_.IsOutput(operand);
  }

  Class Quantized(Class plain, ValueId value) {
    const std::optional<Quantization>& q = graph_.declared_type(value).quantization;
    return q ? classes_.Of({Cat(Join(q->scales), ';', Join(q->zero_points)), {plain, q->axis}})
             : plain;
  }

  Class OfValue(ValueId value) {
    if (!value) return classes_.Of(Datum());
    const Tensor* constant = graph_.constant(value);
    return Quantized(constant != nullptr ? classes_.Of(*constant) : values_[value.index], value);
  }

  Class OfNode(NodeId node, int depth) {
    const OpDef& op = graph_.op(node);
    Key key = {op.QualifiedName(), {}};
    for (int i = 0; i < std::max<int>(op.num_operands, graph_.node(node).num_operands); ++i) {
      const bool named = i < op.num_operands && op.args[i].kind != ArgKind::kAny;
      const Datum arg = named ? facts_.Arg(node, i) : Datum::Unknown("");
      key.second.push_back(arg.is_unknown() ? OfValue(graph_.operand(node, i)) : classes_.Of(arg));
    }
    if (op.commutative) std::ranges::sort(key.second);
    for (int i = 0; i < op.num_params(); ++i) {
      const Datum& stored = graph_.params(node)[i];
      if (!op.declared()) Append(key.first, ' ', op.param(i).name);
      key.second.push_back(stored.Is(Datum::Kind::kRegion) ? OfRegion(stored.region(), depth + 1)
                           : stored.Is(Datum::Kind::kOpaque)
                               ? classes_.Of(stored)
                               : classes_.Of(facts_.Arg(node, op.num_operands + i)));
    }
    const Class whole = classes_.Of(std::move(key));
    for (uint32_t i = 0; i < graph_.node(node).num_outputs; ++i) {
      values_[graph_.output(node, i).index] = classes_.Of({"output", {whole, i}});
    }
    return whole;
  }

  const Graph& graph_;
  Facts facts_;
  Classes& classes_;
  std::vector<Class> values_;
};

// The first node of `own` for which `other` has none left.
NodeId FirstUnpaired(const Classifier& own, const Classifier& other) {
  std::map<Class, int> left;
  for (const auto& entry : other.nodes) ++left[entry.first];
  for (const auto& [of_node, node] : own.nodes) {
    if (left[of_node]-- == 0) return node;
  }
  return {};
}

}  // namespace

std::optional<std::string> StructuralDifference(Graph& found, Graph& wanted) {
  Classes classes;
  const Classifier of_found(found, classes);
  const Classifier of_wanted(wanted, classes);
  if (of_found.regions == of_wanted.regions) return std::nullopt;
  const NodeId extra = FirstUnpaired(of_found, of_wanted);
  const NodeId missing = FirstUnpaired(of_wanted, of_found);
  if (extra && missing)
    return Cat("found ", found.Describe(extra), " where ", wanted.Describe(missing),
               " was expected");
  if (extra) return Cat(found.Describe(extra), " was not expected");
  if (missing) return Cat(wanted.Describe(missing), " is missing");
  return "the inputs or outputs differ";
}

}  // namespace graft
