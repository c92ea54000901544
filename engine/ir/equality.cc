#include "engine/ir/equality.h"

#include <cmath>

namespace graft {
namespace {

using Kind = Datum::Kind;

bool IsArithmetic(const Datum& d) { return d.is_number() || d.Is(Kind::kBool) || d.Is(Kind::kDim); }

std::optional<bool> EqualLists(const Datum::List& a, const Datum::List& b) {
  if (a.size() != b.size()) return false;
  std::optional<bool> all = true;
  for (size_t i = 0; i < a.size(); ++i) {
    const std::optional<bool> one = EqualByValue(a[i], b[i]);
    if (one == false) return false;
    if (!one) all.reset();
  }
  return all;
}

std::optional<bool> EqualNumbers(const Datum& a, const Datum& b) {
  if (a.Is(Kind::kFloat) || b.Is(Kind::kFloat)) {
    if (a.Is(Kind::kDim) || b.Is(Kind::kDim)) return std::nullopt;
    const auto rounds_to = [](const Datum& from, const Datum& to) {
      return from.is_decimal() && !to.is_decimal() && std::isnormal(to.as_double()) &&
             RoundTo(DType::kF32, from.as_double()) == to.as_double();
    };
    if (a.kind() == b.kind() && (rounds_to(a, b) || rounds_to(b, a))) return true;
    // A long double holds every int64 exactly.
    const auto exact = [](const Datum& d) -> long double {
      if (d.Is(Kind::kFloat)) return d.as_double();
      return static_cast<long double>(d.as_int());
    };
    return exact(a) == exact(b);
  }
  // Axis -1 of an unknown rank may or may not be axis 3.
  const bool mixed_signs = (a.as_int() < 0) != (b.as_int() < 0);
  if ((a.unresolved() || b.unresolved()) && mixed_signs) return std::nullopt;
  return Equal(a.dim(), b.dim());
}

}  // namespace

std::optional<bool> EqualByValue(const Datum& a, const Datum& b) {
  for (const Datum* d : {&a, &b}) {
    if (d->is_unknown() || d->Is(Kind::kOpaque) || (d->is_none() && d->unresolved()))
      return std::nullopt;
  }
  if (IsArithmetic(a) && IsArithmetic(b)) return EqualNumbers(a, b);
  if (a.Is(Kind::kList) && b.Is(Kind::kList)) return EqualLists(a.list(), b.list());
  if (a.Is(Kind::kTensor) != b.Is(Kind::kTensor)) {
    return a.Is(Kind::kTensor) ? EqualByValue(ToNested(a.tensor()), b) : EqualByValue(b, a);
  }
  return a == b;
}

bool SameValue(const Graph& graph, ValueId a, ValueId b) {
  if (a == b) return true;
  if (!a || !b || graph.constant(a) == nullptr || graph.constant(b) == nullptr) return false;
  return graph.declared_type(a).quantization == graph.declared_type(b).quantization &&
         *graph.constant(a) == *graph.constant(b);
}

ValueId ValueIn(const Graph& graph, const Datum& datum) {
  if (datum.Is(Kind::kValue) || datum.Is(Kind::kTensor)) return datum.value();
  if (datum.Is(Kind::kNode) && graph.node(datum.node()).num_outputs > 0)
    return graph.output(datum.node(), 0);
  return {};
}

}  // namespace graft
