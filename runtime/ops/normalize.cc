// Softmax and the normalisations.
#include <algorithm>
#include <cmath>

#include "runtime/ops/bounds.h"
#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

// A kernel that changes the first operand's elements in place, as doubles.
Kernel InPlace(absl::Status (*change)(const OpView&, Reals&)) {
  return [change](const OpView& op, const Result& result) -> absl::StatusOr<Tensor> {
    GRAFT_ASSIGN(Reals values, Widen(op, In(op, 0)));
    GRAFT_TRY(change(op, values));
    return Narrow(values, result);
  };
}

// Calls f(element) for each element of one lane.
template <typename F>
void ForLane(Reals& values, const Lanes& lanes, int64_t lane, F f) {
  const int64_t start = lanes.At(lane, 0);
  for (int64_t k = 0; k < lanes.size; ++k) f(values[start + k * lanes.inner]);
}

absl::Status LogSoftmax(const OpView& op, Reals& values) {
  const Lanes lanes = SoftmaxLanes(op);
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    double largest = -kInfinity;
    ForLane(values, lanes, lane, [&](double x) { largest = std::max(largest, x); });
    double sum = 0;
    ForLane(values, lanes, lane, [&](double& x) { sum += std::exp(x -= largest); });
    if (std::isnan(sum)) GRAFT_TRY(DisputedUnlessCompared(op, "Softmax of an infinity or NaN"));
    ForLane(values, lanes, lane, [offset = std::log(sum)](double& x) { x -= offset; });
  }
  return absl::OkStatus();
}

absl::Status Softmax(const OpView& op, Reals& values) {
  GRAFT_TRY(LogSoftmax(op, values));
  for (double& x : values) x = std::exp(x);
  return absl::OkStatus();
}

struct Moments {
  Reals means;
  Reals inverse_deviations;
};

// Gives each lane a root mean square of one, and if `center` a mean of zero.
absl::StatusOr<Moments> Standardize(const OpView& op, Reals& values, const Lanes& lanes,
                                    bool center = true) {
  if (lanes.size == 0) return Invalid("there is nothing to normalise");
  GRAFT_TRY(SpendScratch(op, {2, lanes.count()}));
  const double epsilon = FloatArg(op, "epsilon");
  Moments moments;
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    double sum = 0;
    if (center) ForLane(values, lanes, lane, [&](double x) { sum += x; });
    const double mean = moments.means.emplace_back(sum / lanes.size);
    double squares = 0;
    ForLane(values, lanes, lane, [&](double x) { squares += (x - mean) * (x - mean); });
    const double factor = 1 / std::sqrt(squares / lanes.size + epsilon);
    moments.inverse_deviations.push_back(factor);
    ForLane(values, lanes, lane, [&](double& x) { x = (x - mean) * factor; });
  }
  return moments;
}

// Calls f(element, parameter) with the operand's elements broadcast against the data's: from the
// right, or if `per_channel` along axis 1.
template <typename F>
void ForParameter(const OpView& op, int operand, bool per_channel, Reals& values, F f) {
  if (!op.has(operand)) return;
  const Shape& shape = In(op, 0).shape();
  const Tensor& parameter = In(op, operand);
  Shape aligned = parameter.shape();
  if (per_channel && shape.size() > 1) aligned.resize(shape.size() - 1, 1);
  ForEachBroadcast(shape, aligned, aligned,
                   [&](int64_t i, int64_t k, int64_t) { f(values[i], parameter.GetDouble(k)); });
}

absl::Status ScaleAndShift(const OpView& op, bool per_channel, Reals& values) {
  GRAFT_TRY(CheckFinite(In(op, 1)));
  ForParameter(op, 1, per_channel, values, [](double& x, double scale) { x *= scale; });
  ForParameter(op, 2, per_channel, values, [](double& x, double bias) { x += bias; });
  return absl::OkStatus();
}

// Every operand after the first is a vector with an element for each channel.
absl::Status InferPerChannel(const OpView& op, Type& out) {
  out.shape = op.type(0).shape;
  const Dim channels = !out.has_rank() ? Dim() : out.rank() > 1 ? (*out.shape)[1] : Dim(1);
  for (int i = 1; i < op.num_operands(); ++i) GRAFT_TRY(CheckShape(op, i, {channels}));
  return CheckMinRank(op, 0, 1);
}

absl::Status InferBatchNormalization(const OpView& op, Types& types) {
  for (size_t i = 1; i < types.size(); ++i) types[i].shape = op.type(3).shape;
  return IntArg(op, "spatial") == 0 ? InferSameShape(op, types[0]) : InferPerChannel(op, types[0]);
}

absl::StatusOr<Tensors> BatchNormalization(const OpView& op, std::span<const Type> types) {
  if (types.size() > 1 || IntArg(op, "training_mode") != 0 || IntArg(op, "spatial") == 0) {
    return Unsupported("only inference with a mean for each channel is evaluated");
  }
  GRAFT_ASSIGN(Reals values, Widen(op, In(op, 0)));
  const double epsilon = FloatArg(op, "epsilon");
  ForParameter(op, 3, true, values, [](double& x, double mean) { x -= mean; });
  ForParameter(op, 4, true, values,
               [epsilon](double& x, double variance) { x /= std::sqrt(variance + epsilon); });
  GRAFT_TRY(ScaleAndShift(op, true, values));
  return NarrowAll({&values}, types);
}

absl::Status InferInstanceNormalization(const OpView& op, Type& out) {
  GRAFT_TRY(CheckMinRank(op, 0, 3));
  return InferPerChannel(op, out);
}

absl::Status InferGroupNormalization(const OpView& op, Type& out) {
  GRAFT_TRY(CheckMinRank(op, 0, 2));
  const Dims* dims = DimsOf(op, 0);
  GRAFT_TRY(DivideEvenly(dims ? (*dims)[1] : Dim(), IntArg(op, "num_groups")).status());
  return InferPerChannel(op, out);
}

absl::Status NormalizeGroups(const OpView& op, int64_t groups, Reals& values) {
  const int64_t count = In(op, 0).shape()[0] * groups;
  GRAFT_TRY(Standardize(op, values, Lanes({count, In(op, 0).size() / count}, 1)).status());
  return ScaleAndShift(op, true, values);
}

absl::Status InferLayerNormalization(const OpView& op, Types& types) {
  GRAFT_TRY(InferAlongAxis(op, types[0]));
  for (size_t i = 1; i < types.size(); ++i)
    types[i].dtype = DTypeArg(op, "stash_type", DType::kF32);
  if (!types[0].has_rank()) return absl::OkStatus();
  Dims dims = *types[0].shape;
  GRAFT_TRY(CheckBroadcastsTo(op, 1, dims));
  GRAFT_TRY(CheckBroadcastsTo(op, 2, dims));
  std::fill(dims.begin() + CheckedAxis(op), dims.end(), Dim(1));
  SetShape(types, 1, dims);
  SetShape(types, 2, dims);
  return absl::OkStatus();
}

absl::StatusOr<Tensors> NormalizeLayer(const OpView& op, std::span<const Type> types, bool center) {
  const Tensor& x = In(op, 0);
  GRAFT_ASSIGN(Reals values, Widen(op, x));
  const Lanes lanes(x.shape(), CheckedAxis(op), x.rank());
  GRAFT_ASSIGN(const Moments moments, Standardize(op, values, lanes, center));
  GRAFT_TRY(ScaleAndShift(op, false, values));
  return NarrowAll({&values, &moments.means, &moments.inverse_deviations}, types);
}

absl::Status InferLpNormalization(const OpView& op, Type& out) {
  if (IntArg(op, "p") != 1 && IntArg(op, "p") != 2) return Invalid("`p` must be 1 or 2");
  return InferAlongAxis(op, out);
}

absl::Status LpNormalization(const OpView& op, Reals& values) {
  const Lanes lanes(In(op, 0).shape(), CheckedAxis(op));
  const auto p = static_cast<double>(IntArg(op, "p"));
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    double sum = 0;
    ForLane(values, lanes, lane, [&](double x) { sum += std::pow(std::abs(x), p); });
    ForLane(values, lanes, lane,
            [norm = std::pow(sum, 1 / p)](double& x) { x = norm == 0 ? 0 : x / norm; });
  }
  return absl::OkStatus();
}

absl::Status InferLrn(const OpView& op, Type& out) {
  if (IntArg(op, "size") < 1) return Invalid("`size` must be positive");
  GRAFT_TRY(CheckMinRank(op, 0, 2));
  return InferSameShape(op, out);
}

absl::Status Lrn(const OpView& op, Reals& values) {
  const Tensor& x = In(op, 0);
  const Lanes lanes(x.shape(), 1);
  const int64_t size = IntArg(op, "size");
  GRAFT_TRY(SpendSteps(op, {x.size(), size}));
  const double alpha = FloatArg(op, "alpha") / size;
  const double beta = FloatArg(op, "beta");
  const double bias = FloatArg(op, "bias");
  for (int64_t i = 0; i < x.size(); ++i) {
    const int64_t channel = i / lanes.inner % lanes.size;
    const int64_t last = std::min(size / 2, lanes.size - 1 - channel);
    double squares = 0;
    for (int64_t k = -std::min((size - 1) / 2, channel); k <= last; ++k) {
      squares += std::pow(x.GetDouble(i + k * lanes.inner), 2);
    }
    values[i] /= std::pow(bias + alpha * squares, beta);
  }
  return absl::OkStatus();
}

}  // namespace

void DefineNormalize(Registry& registry) {
  Define(registry, "Softmax", InferAlongAxis, InPlace(Softmax), Always({0, 1}));
  Define(registry, "LogSoftmax", InferAlongAxis, InPlace(LogSoftmax), Always({-kInfinity, 0}));
  DefineGeneral(registry, "BatchNormalization", InferBatchNormalization, BatchNormalization);
  Define(registry, "InstanceNormalization", InferInstanceNormalization,
         InPlace([](const OpView& op, Reals& x) {
           return NormalizeGroups(op, In(op, 0).shape()[1], x);
         }));
  Define(registry, "GroupNormalization", InferGroupNormalization,
         InPlace([](const OpView& op, Reals& x) {
           return NormalizeGroups(op, IntArg(op, "num_groups"), x);
         }));
  DefineGeneral(registry, "LayerNormalization", InferLayerNormalization,
                [](const OpView& op, std::span<const Type> types) {
                  return NormalizeLayer(op, types, true);
                });
  DefineGeneral(registry, "RMSNormalization", InferLayerNormalization,
                [](const OpView& op, std::span<const Type> types) {
                  return NormalizeLayer(op, types, false);
                });
  Define(registry, "LpNormalization", InferLpNormalization, InPlace(LpNormalization));
  Define(registry, "LRN", InferLrn, InPlace(Lrn));
  Define(registry, "MeanVarianceNormalization", InferSameShape);
}

}  // namespace graft::ops
