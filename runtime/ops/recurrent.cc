// RNN, GRU and LSTM. They are evaluated with their default activations, on sequences of full
// length.
#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/matrix.h"

namespace graft::ops {
namespace {

enum Operand { kX, kW, kR, kBias, kLengths, kInitialH, kInitialC, kPeepholes };

// The kinds of cell, numbered by their gates.
enum Cell { kRnn = 1, kGru = 3, kLstm = 4 };

absl::Status InferRecurrent(Cell cell, const OpView& op, Types& types) {
  GRAFT_TRY(CheckChoice(op, "direction", {"forward", "reverse", "bidirectional"}));
  const bool batch_first = IntArg(op, "layout") != 0;
  const Dim directions = TextArg(op, "direction") == "bidirectional" ? 2 : 1;
  GRAFT_ASSIGN(const Dims x, DimsOfRank(op, kX, 3));
  GRAFT_ASSIGN(const Dims r, DimsOfRank(op, kR, 3));
  const Dim stated = op.arg("hidden_size").is_none() ? Dim() : Dim(IntArg(op, "hidden_size"));
  GRAFT_ASSIGN(const Dim hidden, Merge(r[2], stated));
  if (Negative(hidden)) return Invalid("`hidden_size` cannot be negative");
  const Dim& steps = x[batch_first];
  const Dim& batch = x[!batch_first];
  const Dim gates = hidden * static_cast<int64_t>(cell);
  const Dims state =
      batch_first ? Dims{batch, directions, hidden} : Dims{directions, batch, hidden};
  const Dims expected[] = {x,
                           {directions, gates, x[2]},
                           {directions, gates, hidden},
                           {directions, gates * 2},
                           {batch},
                           state,
                           state,
                           {directions, hidden * 3}};
  for (int i = 0; i < op.num_operands(); ++i) GRAFT_TRY(CheckShape(op, i, expected[i]));
  SetShape(types, 0,
           batch_first ? Dims{batch, steps, directions, hidden}
                       : Dims{steps, directions, batch, hidden});
  SetShape(types, 1, state);
  SetShape(types, 2, state);
  return absl::OkStatus();
}

absl::Status CheckPlain(Cell cell, const OpView& op, int64_t steps) {
  const Datum activations = op.arg("activations");
  for (size_t i = 0; !activations.is_none() && i < activations.list().size(); ++i) {
    const bool gate = cell != kRnn && i % (cell - 1) == 0;
    if (activations.list()[i].text() != (gate ? "Sigmoid" : "Tanh")) {
      return Unsupported("only the default activations are evaluated");
    }
  }
  for (int64_t i = 0; op.has(kLengths) && i < In(op, kLengths).size(); ++i) {
    if (In(op, kLengths).GetInt(i) != steps) return Unsupported("a sequence is cut short");
  }
  if (steps == 0) return Disputed("an empty sequence");
  if (!op.arg("clip").is_none() || IntArg(op, "input_forget") != 0) {
    return Unsupported("`clip` and `input_forget` are not evaluated");
  }
  return absl::OkStatus();
}

// One direction's weights, which take one sequence's state through one step.
struct Stepper {
  Cell cell;
  int64_t width;  // Of the input.
  int64_t n;      // Of the state.
  bool linear_before_reset;
  const double* w;
  const double* r;
  const double* bias;
  const double* peepholes;

  // The gates' sums from `first` on, of `count` gates, for the input or the state.
  Reals Project(const double* values, bool is_state, int first, int count) const {
    const int64_t size = is_state ? n : width;
    const double* offsets = bias + (first + (is_state ? cell : 0)) * n;
    Reals sums(offsets, offsets + count * n);
    MultiplyAdd((is_state ? r : w) + first * n * size, values, sums.data(), count * n, size, 1);
    return sums;
  }

  void Step(const double* x, double* h, double* c) const {
    Reals sums = Project(x, false, 0, cell);
    const Reals fed_back = Project(h, true, 0, cell == kGru ? 2 : cell);
    for (size_t i = 0; i < fed_back.size(); ++i) sums[i] += fed_back[i];
    if (cell == kGru) return FinishGru(sums, h);
    for (int64_t i = 0; i < n; ++i) h[i] = cell == kRnn ? std::tanh(sums[i]) : Lstm(sums, i, c[i]);
  }

  // The gates are update, reset and candidate.
  void FinishGru(const Reals& sums, double* h) const {
    Reals state(h, h + n);
    for (int64_t i = 0; !linear_before_reset && i < n; ++i) state[i] *= Sigmoid(sums[n + i]);
    const Reals fed_back = Project(state.data(), true, 2, 1);
    for (int64_t i = 0; i < n; ++i) {
      const double reset = linear_before_reset ? Sigmoid(sums[n + i]) : 1;
      const double update = Sigmoid(sums[i]);
      h[i] = (1 - update) * std::tanh(sums[2 * n + i] + reset * fed_back[i]) + update * h[i];
    }
  }

  // The gates are input, output, forget and candidate.
  double Lstm(const Reals& sums, int64_t i, double& c) const {
    const auto gate = [&](int k) { return Sigmoid(sums[k * n + i] + peepholes[k * n + i] * c); };
    c = gate(2) * c + gate(0) * std::tanh(sums[3 * n + i]);
    return gate(1) * std::tanh(c);
  }
};

// The operands as doubles, with zeros for those that are absent.
absl::StatusOr<std::vector<Reals>> WidenAll(const OpView& op, int64_t largest_absent) {
  std::vector<Reals> all(kPeepholes + 1);
  for (int i = 0; i < all.size(); ++i) {
    GRAFT_ASSIGN(all[i], op.has(i) ? Widen(op, In(op, i)) : Scratch(op, {largest_absent}));
  }
  return all;
}

absl::StatusOr<Tensors> Recur(Cell cell, const OpView& op, std::span<const Type> types) {
  const bool batch_first = IntArg(op, "layout") != 0;
  const Shape& x = In(op, kX).shape();
  const auto [steps, batch, width] = std::tuple(x[batch_first], x[!batch_first], x[2]);
  const int64_t directions = In(op, kR).shape()[0];
  const int64_t n = In(op, kR).shape()[2];
  GRAFT_TRY(CheckPlain(cell, op, steps));
  GRAFT_TRY(SpendSteps(op, {steps, batch, directions, cell * n, width + n}));
  GRAFT_ASSIGN(std::vector<Reals> in,
               WidenAll(op, directions * n * std::max<int64_t>(batch, 2 * kLstm)));
  GRAFT_ASSIGN(Reals y, Scratch(op, {steps, directions, batch, n}));
  const bool reverse = TextArg(op, "direction") == "reverse";
  for (int64_t d = 0; d < directions; ++d) {
    const Stepper stepper = {cell,
                             width,
                             n,
                             IntArg(op, "linear_before_reset") != 0,
                             in[kW].data() + d * cell * n * width,
                             &in[kR][d * cell * n * n],
                             &in[kBias][d * 2 * cell * n],
                             &in[kPeepholes][d * 3 * n]};
    for (int64_t i = 0; i < steps * batch; ++i) {
      const int64_t b = i % batch;
      const int64_t t = reverse || d == 1 ? steps - 1 - i / batch : i / batch;
      const int64_t row = batch_first ? b * steps + t : t * batch + b;
      const int64_t state = (batch_first ? b * directions + d : d * batch + b) * n;
      stepper.Step(in[kX].data() + row * width, &in[kInitialH][state], &in[kInitialC][state]);
      const int64_t to = batch_first ? row * directions + d : (t * directions + d) * batch + b;
      std::copy_n(&in[kInitialH][state], n, &y[to * n]);
    }
  }
  return NarrowAll({&y, &in[kInitialH], &in[kInitialC]}, types);
}

}  // namespace

void DefineRecurrent(Registry& registry) {
  for (const auto& entry : {std::pair("RNN", kRnn), {"GRU", kGru}, {"LSTM", kLstm}}) {
    const Cell cell = entry.second;
    DefineGeneral(
        registry, entry.first,
        [cell](const OpView& op, Types& types) { return InferRecurrent(cell, op, types); },
        [cell](const OpView& op, std::span<const Type> types) { return Recur(cell, op, types); });
  }
}

}  // namespace graft::ops
