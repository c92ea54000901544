// Attention and RotaryEmbedding. A test holds each formula to the operator's kernel.
#include <cmath>

#include "runtime/ops/define.h"
#include "runtime/tensor/walk.h"
#include "tools/prove/symbolic/lanes.h"
#include "tools/prove/symbolic/step.h"

namespace graft::prove {
namespace {

// A tensor seen as [batch, heads, length, width]. With rank 3 the heads lie along its last axis.
struct Heads {
  Heads(const Shape& shape, int64_t count)
      : is_flat(shape.size() == 3),
        batch(shape[0]),
        heads(is_flat ? count : shape[1]),
        length(shape[is_flat ? 1 : 2]),
        width(is_flat ? shape[2] / count : shape[3]) {}

  int64_t Row(int64_t b, int64_t h, int64_t at) const {
    return width * (is_flat ? (b * length + at) * heads + h : (b * heads + h) * length + at);
  }

  bool is_flat;
  int64_t batch, heads, length, width;
};

// Returns the keys or the values after those of their cache, with rank 4.
Array WithPast(const Step& step, int operand, int past) {
  const Heads own(step.in(operand).shape, ops::IntArg(step.op, "kv_num_heads"));
  const int64_t cached = step.node.has(past) ? step.in(past).shape[2] : 0;
  Array all = {step.in(operand).dtype, {own.batch, own.heads, cached + own.length, own.width}};
  for (int64_t head = 0; head < own.batch * own.heads; ++head) {
    for (int64_t at = 0; at < cached + own.length; ++at) {
      const Element* row =
          at < cached ? &step.in(past).elements[(head * cached + at) * own.width]
                      : &step.in(operand)
                             .elements[own.Row(head / own.heads, head % own.heads, at - cached)];
      all.elements.insert(all.elements.end(), row, row + own.width);
    }
  }
  return all;
}

// Returns what the mask and `is_causal` add to scores of this shape.
Lane ScoreBias(const Step& step, const Shape& shape) {
  const Element barred = step.Of(-HUGE_VALL);
  const bool is_causal = ops::IntArg(step.op, "is_causal") != 0;
  Lane bias;
  ForEachBroadcast(shape, step.node.has(3) ? step.in(3).shape : Shape(), {},
                   [&](int64_t i, int64_t k, int64_t) {
                     const Element mask = step.node.has(3) ? step.in(3).elements[k] : step.Of(0);
                     const bool is_later = is_causal && i % shape[3] > i / shape[3] % shape[2];
                     bias.push_back(is_later          ? barred
                                    : mask.is_truth() ? Where(mask, step.Of(0), barred)
                                                      : mask);
                   });
  return bias;
}

absl::Status Attention(Step& step) {
  Terms& terms = step.context.terms;
  const int64_t head_count = ops::IntArg(step.op, "q_num_heads");
  const Heads q(step.in(0).shape, head_count);
  const Heads y(step.results[0].shape, head_count);
  const Array keys = WithPast(step, 1, 4);
  const Array values = WithPast(step, 2, 5);
  const int64_t count = keys.shape[2];
  const Element scale = step.op.arg("scale").is_none() ? step.Of(1 / std::sqrt(Number(q.width)))
                                                       : step.Param("scale");
  const Lane bias = ScoreBias(step, {q.batch, q.heads, q.length, count});
  step.out().resize(Volume(step.results[0].shape));
  for (int64_t row = 0; row < q.batch * q.heads * q.length; ++row) {
    const int64_t head = row / q.length;
    const int64_t first_key = head / (q.heads / keys.shape[1]) * count;
    const int64_t query = q.Row(head / q.heads, head % q.heads, row % q.length);
    Lane scores;
    for (int64_t j = 0; j < count; ++j) {
      Lane products;
      for (int64_t i = 0; i < q.width; ++i)
        products.push_back(step.in(0).elements[query + i] *
                           keys.elements[(first_key + j) * q.width + i]);
      scores.push_back(SumOf(terms, products) * scale + bias[row * count + j]);
    }
    const Lane weights = Softmax(scores);
    for (int64_t i = 0; i < y.width; ++i) {
      Lane parts;
      for (int64_t j = 0; j < count; ++j)
        parts.push_back(weights[j] * values.elements[(first_key + j) * y.width + i]);
      const Element sum = SumOf(terms, parts);
      // Runtimes disagree on a scale that is not positive.
      step.out()[y.Row(head / q.heads, head % q.heads, row % q.length) + i] =
          sum.With(sum.value, (-scale < 0).value);
    }
  }
  for (size_t i = 1; i < step.results.size(); ++i)
    step.results[i].elements = (i == 1 ? keys : values).elements;
  return absl::OkStatus();
}

absl::Status RotaryEmbedding(Step& step) {
  const Heads x(step.in(0).shape, ops::IntArg(step.op, "num_heads"));
  const int64_t given = ops::IntArg(step.op, "rotary_embedding_dim");
  const int64_t pairs = (given == 0 ? x.width : given) / 2;
  const bool is_interleaved = ops::IntArg(step.op, "interleaved") != 0;
  step.out() = step.in(0).elements;
  for (int64_t row = 0; row < x.batch * x.heads * x.length; ++row) {
    const int64_t head = row / x.length;
    int64_t position = head / x.heads * x.length + row % x.length;
    if (step.node.has(3))
      position = static_cast<int64_t>(*step.in(3).elements[position].constant());
    const int64_t start = x.Row(head / x.heads, head % x.heads, row % x.length);
    for (int64_t i = 0; i < pairs; ++i) {
      Element& a = step.out()[start + (is_interleaved ? 2 * i : i)];
      Element& b = step.out()[start + (is_interleaved ? 2 * i + 1 : pairs + i)];
      const Element cos = step.in(1).elements[position * pairs + i];
      const Element sin = step.in(2).elements[position * pairs + i];
      std::tie(a, b) = std::pair(a * cos - b * sin, a * sin + b * cos);
    }
  }
  return absl::OkStatus();
}

}  // namespace

void AddAttention(SemanticsTable& table) {
  table["onnx.Attention"] = {Attention};
  table["onnx.RotaryEmbedding"] = {RotaryEmbedding};
}

}  // namespace graft::prove
