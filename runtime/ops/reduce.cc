// Operators that combine the elements along axes: reductions, global pools and running totals.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/ops/bounds.h"
#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

// How a reduction's range follows from its operand's.
enum class Spread { kUnknown, kSelects, kAverages, kKeepsSign, kNonNegative };

// Starting from `identity`, the elements are combined after `prepare`; then comes `finish`.
struct Reduction {
  const char* name;
  const Operation* combine;
  double identity;
  Spread spread;
  double (*prepare)(double) = nullptr;
  double (*finish)(double total, double count) = nullptr;
};

double Magnitude(double x) { return std::abs(x); }
double Square(double x) { return x * x; }

double LogAddExp(double a, double b) {
  const auto [low, high] = std::minmax(a, b);
  return high + std::log1p(std::exp(low - high));
}
constexpr Operation kLogAddExp = {LogAddExp, nullptr};

constexpr Reduction kMax = {"ReduceMax", &kMaximum, -kInfinity, Spread::kSelects};
constexpr Reduction kMean = {
    "ReduceMean",      &kAdd,   0,
    Spread::kAverages, nullptr, [](double total, double count) { return total / count; }};
constexpr Reduction kL1 = {"ReduceL1", &kAdd, 0, Spread::kNonNegative, Magnitude};
constexpr Reduction kL2 = {"ReduceL2", &kAdd,
                           0,          Spread::kNonNegative,
                           Square,     [](double total, double) { return std::sqrt(total); }};
constexpr Reduction kReductions[] = {
    kMax,
    kMean,
    kL1,
    kL2,
    {"ReduceMin", &kMinimum, kInfinity, Spread::kSelects},
    {"ReduceSum", &kAdd, 0, Spread::kKeepsSign},
    {"ReduceProd", &kMultiply, 1, Spread::kUnknown},
    {"ReduceSumSquare", &kAdd, 0, Spread::kNonNegative, Square},
    {"ReduceLogSum", &kAdd, 0, Spread::kUnknown, nullptr,
     [](double total, double) { return std::log(total); }},
    {"ReduceLogSumExp", &kLogAddExp, -kInfinity, Spread::kUnknown},
};

bool IsGlobalPool(const OpView& op) { return op.op().FindArg("axes") < 0; }

// The axes that are reduced, if they are known.
absl::StatusOr<std::optional<Shape>> ReducedAxes(const OpView& op, int64_t rank) {
  std::optional<Shape> axes = op.has(1) ? IntsOf(op, 1) : Shape();
  if (!axes) return axes;
  // On an empty tensor ONNX Runtime overlooks negative axes and `noop_with_empty_axes`.
  const bool overlooked =
      axes->empty() ? IntArg(op, "noop_with_empty_axes") != 0 : std::ranges::min(*axes) < 0;
  if (overlooked && Product(*DimsOf(op, 0)).Is(0)) return std::nullopt;
  if (axes->empty() && IntArg(op, "noop_with_empty_axes") == 0) axes = Iota(rank);
  if (IsGlobalPool(op)) std::erase_if(*axes, [](int64_t axis) { return axis < 2; });
  GRAFT_ASSIGN(axes, ResolveAxes(*axes, rank));
  return axes;
}

// Sums and products of a whole shape are how exporters count elements.
void ReduceElements(const Reduction& reduction, const OpView& op, Type& out) {
  const bool plain = reduction.prepare == nullptr && reduction.finish == nullptr;
  if (!plain || !Tracked(op.type(0)) || !Tracked(out) || !Product(*out.shape).Is(1)) return;
  const Dims elements = *ListOf(op, 0);
  if (reduction.combine == &kMultiply) SetElements(out, {Product(elements)});
  if (reduction.combine == &kAdd) {
    SetElements(out, {std::accumulate(elements.begin(), elements.end(), Dim(0))});
  }
}

absl::Status InferReduction(const Reduction& reduction, const OpView& op, Type& out) {
  const Dims* dims = DimsOf(op, 0);
  if (IsGlobalPool(op)) GRAFT_TRY(CheckMinRank(op, 0, 2));
  if (dims == nullptr) return absl::OkStatus();
  const bool keep = IsGlobalPool(op) || IntArg(op, "keepdims") != 0;
  GRAFT_ASSIGN(std::optional<Shape> axes, ReducedAxes(op, dims->size()));
  if (!axes) {
    if (keep) out.shape = Dims(dims->size());
    return absl::OkStatus();
  }
  std::ranges::sort(*axes, std::greater());
  out.shape = *dims;
  for (const int64_t axis : *axes) {
    (*out.shape)[axis] = 1;
    if (!keep) out.shape->erase(out.shape->begin() + axis);
  }
  ReduceElements(reduction, op, out);
  return absl::OkStatus();
}

// Integers are combined exactly here where doubles would round them. `kept` is the operand's shape
// with a 1 for each reduced axis.
absl::StatusOr<Tensor> ReduceWholes(const Operation& combine, const Tensor& x, const Shape& kept) {
  GRAFT_TRY(combine.Check(x));
  Tensor out = Tensor::Zeros(x.dtype(), kept);
  std::vector<bool> started(out.size());
  bool defined = true;
  ForEachBroadcast(x.shape(), kept, kept, [&](int64_t i, int64_t k, int64_t) {
    defined &= started[k] ? combine.Apply(out, k, x, i, out, k) : SetWhole(out, k, GetWhole(x, i));
    started[k] = true;
  });
  if (!defined) return UndefinedResult(x.dtype());
  return out;
}

absl::StatusOr<Tensor> ReduceReals(const Reduction& reduction, const OpView& op, const Shape& kept,
                                   const Result& result) {
  const Tensor& x = In(op, 0);
  GRAFT_TRY(reduction.combine->Check(x));
  if (reduction.combine == &kLogAddExp) GRAFT_TRY(CheckFinite(x));
  GRAFT_ASSIGN(Reals totals, Scratch(op, kept));
  std::ranges::fill(totals, reduction.identity);
  bool overflows = false;
  const bool whole = !IsFloat(x.dtype());
  const double limit = std::min(kExactInDouble, std::ldexp(1, BitWidth(x.dtype()) - 1));
  ForEachBroadcast(x.shape(), kept, kept, [&](int64_t i, int64_t k, int64_t) {
    const double term = reduction.prepare ? reduction.prepare(x.GetDouble(i)) : x.GetDouble(i);
    totals[k] = reduction.combine->real(totals[k], term);
    overflows |= whole && std::max(std::abs(term), std::abs(totals[k])) >= limit;
  });
  if (overflows) return UndefinedResult(x.dtype());
  const int64_t count = x.size() / result.size();
  for (double& total : totals) {
    if (reduction.finish != nullptr) total = reduction.finish(total, count);
    if (whole && reduction.spread == Spread::kAverages) total = std::trunc(total);
  }
  return Narrow(totals, result);
}

absl::StatusOr<Tensor> Reduce(const Reduction& reduction, const OpView& op, const Result& result) {
  const Tensor& x = In(op, 0);
  GRAFT_ASSIGN(const std::optional<Shape> known, ReducedAxes(op, x.rank()));
  if (!known) return Disputed("these axes");
  const Shape& axes = *known;
  const bool plain = reduction.prepare == nullptr && reduction.finish == nullptr;
  if (axes.empty() && op.version() < 18 && !plain) return Disputed("a reduction over no axes");
  if (x.size() == 0 && reduction.spread == Spread::kAverages) return Disputed("an empty mean");
  Shape kept = x.shape();
  for (const int64_t axis : axes) kept[axis] = 1;
  if (IsFloat(x.dtype()) || !plain || x.size() == 0)
    return ReduceReals(reduction, op, kept, result);
  GRAFT_ASSIGN(const Tensor out, ReduceWholes(*reduction.combine, x, kept));
  return out.Reshaped(result.shape);
}

// How many elements go into each result.
Dim TermCount(const OpView& op) {
  const Dims* dims = DimsOf(op, 0);
  if (dims == nullptr) return {};
  const absl::StatusOr<std::optional<Shape>> axes = ReducedAxes(op, dims->size());
  if (!axes.ok() || !*axes) return {};
  Dim count = 1;
  for (const int64_t axis : **axes) count = count * (*dims)[axis];
  return count;
}

Range ReductionBounds(const Reduction& reduction, const OpView& op) {
  const DType dtype = op.type(0).dtype;
  switch (reduction.spread) {
    case Spread::kSelects:
      // The extreme of no elements is an infinity.
      return Positive(TermCount(op)) ? op.range(0)
                                     : Hull(op.range(0), Spanning({reduction.identity}));
    case Spread::kAverages:
      return MeanOf(op.range(0), TermCount(op), dtype);
    case Spread::kKeepsSign:
      return SignOf(op.range(0), dtype);
    case Spread::kNonNegative:
      // Over no axes some runtimes pass the operand on as it is.
      return IntArg(op, "noop_with_empty_axes") == 0 ? SignOf(kNonNegative, dtype) : Range();
    default:
      return {};
  }
}

void DefineReduction(Registry& registry, std::string_view name, const Reduction& reduction) {
  Define(
      registry, name,
      [&reduction](const OpView& op, Type& out) { return InferReduction(reduction, op, out); },
      [&reduction](const OpView& op, const Result& result) {
        return Reduce(reduction, op, result);
      },
      [&reduction](const OpView& op) { return ReductionBounds(reduction, op); });
}

absl::StatusOr<Tensor> GlobalLpPool(const OpView& op, const Result& result) {
  const int64_t p = IntArg(op, "p");
  if (p != 1 && p != 2) return Unsupported("only the first two norms are evaluated");
  return Reduce(p == 1 ? kL1 : kL2, op, result);
}

absl::Status InferRunning(const OpView& op, Type& out) {
  GRAFT_TRY(CheckOneElement(op, 1));
  out.shape = op.type(0).shape;
  const Dim axis = ScalarOf(op, 1);
  if (!out.has_rank() || !axis.is_number()) return absl::OkStatus();
  return ResolveAxis(axis.number(), out.rank()).status();
}

absl::StatusOr<Tensor> Running(const Operation& combine, int identity, const OpView& op) {
  const Tensor& x = In(op, 0);
  GRAFT_TRY(combine.Check(x));
  const Lanes lanes(x.shape(), *ResolveAxis(In(op, 1).GetInt(0), x.rank()));
  const bool exclusive = IntArg(op, "exclusive") != 0;
  const bool reverse = IntArg(op, "reverse") != 0;
  const int64_t step = reverse ? -lanes.inner : lanes.inner;
  Tensor out = Tensor::Zeros(x.dtype(), x.shape());
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    int64_t at = lanes.At(lane, reverse ? lanes.size - 1 : 0);
    out.SetInt(at, identity);
    bool defined = exclusive || combine.Apply(out, at, x, at, out, at);
    for (int64_t k = 1; k < lanes.size; ++k, at += step) {
      defined &= combine.Apply(out, at, x, exclusive ? at : at + step, out, at + step);
    }
    if (!defined) return UndefinedResult(x.dtype());
  }
  return out;
}

}  // namespace

void DefineReduce(Registry& registry) {
  for (const Reduction& reduction : kReductions)
    DefineReduction(registry, reduction.name, reduction);
  DefineReduction(registry, "GlobalAveragePool", kMean);
  DefineReduction(registry, "GlobalMaxPool", kMax);
  Define(
      registry, "GlobalLpPool",
      [](const OpView& op, Type& out) { return InferReduction(kL2, op, out); }, GlobalLpPool,
      Always(kNonNegative));
  Define(
      registry, "CumSum", InferRunning,
      [](const OpView& op, const Result&) { return Running(kAdd, 0, op); },
      [](const OpView& op) { return SignOf(op.range(0), op.type(0).dtype); });
  Define(registry, "CumProd", InferRunning,
         [](const OpView& op, const Result&) { return Running(kMultiply, 1, op); });
}

}  // namespace graft::ops
