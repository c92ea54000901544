// Attention and RotaryEmbedding.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

// An operand as [batch, heads, length, head size]. With rank 3 the heads lie along its last axis.
absl::StatusOr<Dims> InHeads(const OpView& op, int operand, std::string_view head_count) {
  const Dims* dims = DimsOf(op, operand);
  if (dims == nullptr || dims->size() != 3) return DimsOfRank(op, operand, 4);
  const int64_t heads = IntArg(op, head_count);
  GRAFT_ASSIGN(const Dim size, DivideEvenly((*dims)[2], heads));
  return Dims{(*dims)[0], heads, (*dims)[1], size};
}

absl::Status InferAttention(const OpView& op, Types& types) {
  GRAFT_ASSIGN(const Dims q, InHeads(op, 0, "q_num_heads"));
  GRAFT_ASSIGN(const Dims k, InHeads(op, 1, "kv_num_heads"));
  GRAFT_ASSIGN(const Dims v, InHeads(op, 2, "kv_num_heads"));
  GRAFT_TRY(Merge(q[3], k[3]).status());
  GRAFT_TRY(Merge(k[2], v[2]).status());
  if (op.has(4) != op.has(5)) return Invalid("`past_key` and `past_value` go together");
  GRAFT_ASSIGN(const Dims past, DimsOfRank(op, 4, 4));
  const Dim total = op.has(4) ? past[2] + k[2] : k[2];
  // The mask's last axis may be shorter than the keys, and its others broadcast.
  if (const Dims* mask = DimsOf(op, 3); mask != nullptr && mask->size() <= 4) {
    for (size_t i = 0; i + 1 < mask->size(); ++i) {
      const Dim& size = (*mask)[i];
      if (size.is_number() && !size.Is(1)) GRAFT_TRY(Merge(size, q[4 - mask->size() + i]).status());
    }
  }
  if (const Dims* given = DimsOf(op, 0)) {
    types[0].shape =
        given->size() == 3 ? Dims{q[0], q[2], q[1] * v[3]} : Dims{q[0], q[1], q[2], v[3]};
  }
  SetShape(types, 1, Dims{k[0], k[1], total, k[3]});
  SetShape(types, 2, Dims{v[0], v[1], total, v[3]});
  SetShape(types, 3, Dims{q[0], q[1], q[2], total});
  return absl::OkStatus();
}

// The same for a kernel: the operand's elements in that order, after those of the cache `past`.
absl::StatusOr<Tensor> HeadsOf(const OpView& op, int operand, std::string_view head_count,
                               int past = -1) {
  Tensor heads = In(op, operand);
  GRAFT_TRY(op.Spend(2 * heads.StoredBytes(), 0));
  if (heads.rank() == 3) {
    const Shape s = *Numbers(*InHeads(op, operand, head_count));
    GRAFT_ASSIGN(heads, Transpose(heads.Reshaped({s[0], s[2], s[1], s[3]}), Shape{0, 2, 1, 3}));
  }
  if (past < 0 || !op.has(past)) return heads;
  GRAFT_TRY(op.Spend(In(op, past).StoredBytes(), 0));
  return Concat(std::vector{In(op, past), heads}, 2);
}

// The reverse, for a result with the layout of the first operand.
absl::StatusOr<Tensor> FromHeads(const Reals& values, const Shape& heads, const Result& result) {
  GRAFT_ASSIGN(Tensor tensor, Narrow(values, {result.dtype, heads}));
  if (result.shape.size() == 4) return tensor;
  GRAFT_ASSIGN(const Tensor rows, Transpose(tensor, Shape{0, 2, 1, 3}));
  return rows.Reshaped(result.shape);
}

// What the mask and `is_causal` add to the scores, which have the shape [batch, heads, rows, keys].
absl::StatusOr<Reals> ScoreBias(const OpView& op, const Shape& shape) {
  GRAFT_ASSIGN(Reals bias, Scratch(op, shape));
  const bool causal = IntArg(op, "is_causal") != 0;
  if (causal && op.has(4)) return Disputed("where the diagonal lies after a cache");
  if (causal && shape[2] == 1 && shape[3] > 1) return Disputed("which keys a lone query sees");
  if (op.has(3)) {
    const Tensor& given = In(op, 3);
    if (given.rank() == 0 || given.shape().back() != shape[3] || IsInteger(given.dtype()))
      return Disputed("a mask of integers, or one that is shorter than the keys");
    GRAFT_TRY(SpendScratch(op, shape));
    GRAFT_ASSIGN(const Tensor mask, BroadcastTo(given, shape));
    for (int64_t i = 0; i < mask.size(); ++i)
      bias[i] = IsFloat(mask.dtype()) ? mask.GetDouble(i) : std::log(GetWhole(mask, i) != 0);
  }
  for (int64_t i = 0; causal && i < std::ssize(bias); ++i) {
    if (i % shape[3] > i / shape[3] % shape[2]) bias[i] = -HUGE_VAL;
  }
  return bias;
}

absl::StatusOr<Tensors> Attention(const OpView& op, std::span<const Type> types) {
  if (op.has(6) || op.num_outputs() > 3 || FloatArg(op, "softcap") != 0 ||
      !op.arg("softmax_precision").is_none())
    return Unsupported("only plain attention, with a mask and a cache, is evaluated");
  GRAFT_ASSIGN(const Result result, ResultOf(types[0]));
  GRAFT_ASSIGN(const Tensor queries, HeadsOf(op, 0, "q_num_heads"));
  GRAFT_ASSIGN(const Tensor keys, HeadsOf(op, 1, "kv_num_heads", 4));
  GRAFT_ASSIGN(const Tensor values, HeadsOf(op, 2, "kv_num_heads", 5));
  const Shape& qs = queries.shape();
  const Shape& vs = values.shape();
  if (queries.size() == 0 || values.size() == 0) return Disputed("attention among no elements");
  if (qs[0] != vs[0] || qs[1] % vs[1] != 0 || keys.shape() != Shape{vs[0], vs[1], vs[2], qs[3]})
    return Invalid("the queries, keys and values do not fit each other");
  const int64_t width = qs[3];
  const int64_t count = vs[2];
  const double scale = op.arg("scale").is_none() ? 1 / std::sqrt(width) : FloatArg(op, "scale");
  if (!(scale > 0)) return Disputed("a scale that is not positive");
  for (const Tensor* each : {&queries, &keys, &values}) GRAFT_TRY(CheckFinite(*each));
  GRAFT_TRY(SpendSteps(op, {qs[0], qs[1], qs[2], count, width + vs[3]}));
  GRAFT_ASSIGN(const Reals q, Widen(op, queries));
  GRAFT_ASSIGN(const Reals k, Widen(op, keys));
  GRAFT_ASSIGN(const Reals v, Widen(op, values));
  GRAFT_ASSIGN(Reals scores, ScoreBias(op, {qs[0], qs[1], qs[2], count}));
  GRAFT_ASSIGN(Reals y, Scratch(op, result.shape));
  for (int64_t row = 0; row < qs[0] * qs[1] * qs[2]; ++row) {
    const int64_t first_key = row / qs[2] / (qs[1] / vs[1]) * count;
    const double* query = &q[row * width];
    const std::span<double> weights(&scores[row * count], count);
    for (int64_t j = 0; j < count; ++j)
      weights[j] +=
          scale * std::inner_product(query, query + width, &k[(first_key + j) * width], 0.0);
    const double largest = std::ranges::max(weights);
    double total = 0;
    for (double& weight : weights) total += weight = std::exp(weight - largest);
    // In floats, a large bias on every key swallows the scores.
    if (std::isnan(total) || std::abs(largest) > 1e6) return Disputed("a row that is all masked");
    for (int64_t j = 0; j < count; ++j) {
      for (int64_t i = 0; i < vs[3]; ++i)
        y[row * vs[3] + i] += weights[j] / total * v[(first_key + j) * vs[3] + i];
    }
  }
  GRAFT_ASSIGN(const Tensor attended, FromHeads(y, {qs[0], qs[1], qs[2], vs[3]}, result));
  return Tensors{attended, keys, values};
}

absl::Status InferRotaryEmbedding(const OpView& op, Type& out) {
  GRAFT_TRY(InHeads(op, 0, "num_heads").status());
  const Dims* cos = DimsOf(op, 1);
  const Dims* sin = DimsOf(op, 2);
  for (size_t i = 0; cos != nullptr && sin != nullptr && i < cos->size(); ++i) {
    if (cos->size() == sin->size() && (*cos)[i].is_number() && (*sin)[i].is_number())
      GRAFT_TRY(Merge((*cos)[i], (*sin)[i]).status());
  }
  return InferSameShape(op, out);
}

// The table `operand` as [batch, length, pairs].
absl::StatusOr<Reals> RotaryTable(const OpView& op, int operand, const Shape& shape) {
  const Tensor& table = In(op, operand);
  const bool fits = op.has(3) ? table.rank() == 2 && table.shape()[1] == shape[2] &&
                                    In(op, 3).shape() == Shape{shape[0], shape[1]}
                              : table.shape() == shape;
  if (!fits) return Disputed("a table or positions that would have to be broadcast");
  if (!op.has(3)) return Widen(op, table);
  Shape rows(In(op, 3).size());
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    rows[i] = static_cast<int64_t>(GetWhole(In(op, 3), i));
    if (rows[i] < 0 || rows[i] >= table.shape()[0]) return Invalid("a position is out of range");
  }
  GRAFT_TRY(SpendScratch(op, shape));
  return Widen(op, Take(table, 0, rows));
}

absl::StatusOr<Tensor> RotaryEmbedding(const OpView& op, const Result& result) {
  GRAFT_ASSIGN(const Tensor heads, HeadsOf(op, 0, "num_heads"));
  const Shape& shape = heads.shape();
  const int64_t given = IntArg(op, "rotary_embedding_dim");
  const int64_t width = given == 0 ? shape[3] : given;
  if (width < 0 || width > shape[3] || width % 2 != 0)
    return Invalid("the rotated part must be an even number of a head's elements");
  const int64_t pairs = width / 2;
  GRAFT_ASSIGN(const Reals cos, RotaryTable(op, 1, {shape[0], shape[2], pairs}));
  GRAFT_ASSIGN(const Reals sin, RotaryTable(op, 2, {shape[0], shape[2], pairs}));
  GRAFT_ASSIGN(Reals x, Widen(op, heads));
  const bool interleaved = IntArg(op, "interleaved") != 0;
  for (int64_t row = 0; row < heads.size() / shape[3]; ++row) {
    const int64_t angles = (row / shape[2] / shape[1] * shape[2] + row % shape[2]) * pairs;
    for (int64_t i = 0; i < pairs; ++i) {
      double& a = x[row * shape[3] + (interleaved ? 2 * i : i)];
      double& b = x[row * shape[3] + (interleaved ? 2 * i + 1 : pairs + i)];
      std::tie(a, b) = std::pair(a * cos[angles + i] - b * sin[angles + i],
                                 a * sin[angles + i] + b * cos[angles + i]);
    }
  }
  return FromHeads(x, shape, result);
}

}  // namespace

void DefineAttention(Registry& registry) {
  DefineGeneral(registry, "Attention", InferAttention, Attention);
  Define(registry, "RotaryEmbedding", InferRotaryEmbedding, RotaryEmbedding);
}

}  // namespace graft::ops
