// One run of TFLite's UnidirectionalSequenceLSTM in floats, from the state that its operands hold.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/ops/tfl_families.h"

namespace graft::ops {
namespace {

// The positions of the operands. Those of a gate are empty where a variant does without them.
struct Gate {
  int weights, recurrent, peephole, bias, norm;
};
constexpr int kNone = 24;
constexpr Gate kInputGate = {1, 5, 9, 12, 20};
constexpr Gate kForgetGate = {2, 6, 10, 13, 21};
constexpr Gate kCellGate = {3, 7, kNone, 14, 22};
constexpr Gate kOutputGate = {4, 8, 11, 15, 23};
constexpr int kProjection = 16;
constexpr int kProjectionBias = 17;
constexpr int kOutputState = 18;
constexpr int kCellState = 19;

using Row = std::span<double>;

void AddProduct(const Reals& matrix, Row vector, Row sums) {
  for (size_t i = 0; i < sums.size(); ++i)
    sums[i] +=
        std::inner_product(vector.begin(), vector.end(), matrix.data() + i * vector.size(), 0.0);
}

// A limit of zero means none.
double Clipped(double x, double limit) { return limit > 0 ? std::clamp(x, -limit, limit) : x; }

absl::StatusOr<double (*)(double)> ActivationNamed(std::string_view name) {
  if (name == "NONE") return +[](double x) { return x; };
  if (name == "TANH") return +[](double x) { return std::tanh(x); };
  if (name == "RELU") return +[](double x) { return std::max(x, 0.0); };
  if (name == "RELU6") return +[](double x) { return std::clamp(x, 0.0, 6.0); };
  if (name == "RELU_N1_TO_1") return +[](double x) { return Clipped(x, 1); };
  return Unsupported("graft cannot evaluate an LSTM with the activation ", name);
}

class Lstm {
 public:
  explicit Lstm(const OpView& op) : op_(op) {}

  absl::StatusOr<Tensor> Run() {
    GRAFT_TRY(Read());
    const bool time_major = IntArg(op_, "time_major") != 0;
    const Shape& shape = In(op_, 0).shape();
    const int64_t batch = shape[time_major ? 1 : 0];
    GRAFT_TRY(Check(kOutputState, {batch * outputs_}, /*flat=*/true));
    GRAFT_TRY(Check(kCellState, {batch * cells_}, /*flat=*/true));
    GRAFT_TRY(SpendSteps(op_, {shape[0], shape[1], 5, cells_, inputs_ + outputs_}));
    const Result result = {DType::kF32, {shape[0], shape[1], outputs_}};
    GRAFT_ASSIGN(Reals sequence, Scratch(op_, result.shape));
    for (int64_t i = 0; i < shape[0] * shape[1]; ++i) {
      const int64_t item = time_major ? i % batch : i / shape[1];
      const Row output = RowOf(kOutputState, item, outputs_);
      Step(RowOf(0, i, inputs_), output, RowOf(kCellState, item, cells_));
      std::ranges::copy(output, sequence.begin() + i * outputs_);
    }
    return Narrow(sequence, result);
  }

 private:
  absl::Status Read() {
    if (op_.num_operands() > kNone) return Invalid("an LSTM has at most ", kNone, " operands");
    if (IntArg(op_, "diagonal_recurrent_tensors") != 0)
      return Unsupported("graft cannot evaluate an LSTM with diagonal weights");
    for (int i = 0; i < op_.num_operands(); ++i) {
      if (!op_.has(i)) continue;
      if (In(op_, i).dtype() != DType::kF32 || In(op_, i).size() == 0)
        return Unsupported("graft evaluates only an LSTM of floats, none of them empty");
      GRAFT_TRY(CheckFinite(In(op_, i)));
      GRAFT_ASSIGN(operands_[i], Widen(op_, In(op_, i)));
    }
    GRAFT_ASSIGN(activation_, ActivationNamed(op_.arg("fused_activation_function").text()));
    cell_clip_ = FloatArg(op_, "cell_clip");
    projection_clip_ = FloatArg(op_, "proj_clip");
    const int last = kOutputGate.recurrent;
    if (!op_.has(0) || In(op_, 0).rank() != 3 || !op_.has(last) || In(op_, last).rank() != 2)
      return Invalid("an LSTM takes a sequence of rank 3 and matrices of weights");
    inputs_ = In(op_, 0).shape()[2];
    cells_ = In(op_, last).shape()[0];
    outputs_ = In(op_, last).shape()[1];
    for (const Gate& gate : {kInputGate, kForgetGate, kCellGate, kOutputGate}) {
      if (gate.weights == kInputGate.weights && !op_.has(gate.weights)) continue;
      GRAFT_TRY(Check(gate.weights, {cells_, inputs_}));
      GRAFT_TRY(Check(gate.recurrent, {cells_, outputs_}));
      GRAFT_TRY(Check(gate.bias, {cells_}));
      GRAFT_TRY(CheckShape(op_, gate.peephole, {cells_}));
      GRAFT_TRY(CheckShape(op_, gate.norm, {cells_}));
    }
    if (op_.has(kProjection) || outputs_ != cells_)
      GRAFT_TRY(Check(kProjection, {outputs_, cells_}));
    return CheckShape(op_, kProjectionBias, {outputs_});
  }

  // For an operand that must be there. With `flat`, only its number of elements counts.
  absl::Status Check(int operand, const Shape& shape, bool flat = false) const {
    if (op_.has(operand) &&
        (flat ? Shape{In(op_, operand).size()} : In(op_, operand).shape()) == shape)
      return absl::OkStatus();
    return Invalid("operand ", operand, " of the LSTM is absent or does not fit the others");
  }

  Row RowOf(int operand, int64_t row, int64_t length) {
    return Row(operands_[operand]).subspan(row * length, length);
  }

  Reals Opening(const Gate& gate, Row input, Row output, Row cell,
                double (*activation)(double)) const {
    Reals sums(cells_);
    AddProduct(operands_[gate.weights], input, sums);
    AddProduct(operands_[gate.recurrent], output, sums);
    for (int64_t i = 0; op_.has(gate.peephole) && i < cells_; ++i)
      sums[i] += operands_[gate.peephole][i] * cell[i];
    if (op_.has(gate.norm)) {
      const double mean = std::accumulate(sums.begin(), sums.end(), 0.0) / cells_;
      for (double& sum : sums) sum -= mean;
      const double variance =
          std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / cells_;
      for (int64_t i = 0; i < cells_; ++i)
        sums[i] *= operands_[gate.norm][i] / std::sqrt(variance + 1e-8);
    }
    for (int64_t i = 0; i < cells_; ++i) sums[i] = activation(sums[i] + operands_[gate.bias][i]);
    return sums;
  }

  void Step(Row input, Row output, Row cell) const {
    const Reals kept = Opening(kForgetGate, input, output, cell, Sigmoid);
    const Reals update = Opening(kCellGate, input, output, cell, activation_);
    const Reals admitted =
        op_.has(kInputGate.weights) ? Opening(kInputGate, input, output, cell, Sigmoid) : Reals();
    for (int64_t i = 0; i < cells_; ++i) {
      const double share = admitted.empty() ? 1 - kept[i] : admitted[i];
      cell[i] = Clipped(kept[i] * cell[i] + share * update[i], cell_clip_);
    }
    Reals shown = Opening(kOutputGate, input, output, cell, Sigmoid);
    for (int64_t i = 0; i < cells_; ++i) shown[i] *= activation_(cell[i]);
    if (op_.has(kProjection)) {
      Reals projected = op_.has(kProjectionBias) ? operands_[kProjectionBias] : Reals(outputs_);
      AddProduct(operands_[kProjection], shown, projected);
      for (double& value : projected) value = Clipped(value, projection_clip_);
      shown = std::move(projected);
    }
    std::ranges::copy(shown, output.begin());
  }

  const OpView& op_;
  std::array<Reals, kNone> operands_;
  double (*activation_)(double) = nullptr;
  double cell_clip_ = 0;
  double projection_clip_ = 0;
  int64_t inputs_ = 0;
  int64_t cells_ = 0;
  int64_t outputs_ = 0;
};

absl::StatusOr<Tensors> SequenceLstm(const OpView& op, std::span<const Type>) {
  GRAFT_ASSIGN(Tensor sequence, Lstm(op).Run());
  return Tensors{std::move(sequence)};
}

}  // namespace

void DefineTflLstm(Registry& registry) {
  DefineGeneral(registry, "tfl.UnidirectionalSequenceLSTM", nullptr, SequenceLstm);
}

}  // namespace graft::ops
