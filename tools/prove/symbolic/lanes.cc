// The operators that work along axes: reductions, Softmax and the normalisations.
// A test holds each formula to the operator's kernel.
#include "tools/prove/symbolic/lanes.h"

#include "runtime/ops/define.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/walk.h"
#include "tools/prove/symbolic/step.h"

namespace graft::prove {
namespace {

using ops::IntArg;
using OfLane = Element (*)(Terms&, const Lane&);

template <typename Function>
Lane Each(Lane lane, Function function) {
  for (Element& x : lane) x = function(x);
  return lane;
}

Element Sum(Terms& terms, const Lane& lane) { return SumOf(terms, lane); }
Element Mean(Terms& terms, const Lane& lane) { return SumOf(terms, lane) / lane.size(); }
Element L1(Terms& terms, const Lane& lane) { return SumOf(terms, Each(lane, Abs)); }

Element Squares(Terms& terms, const Lane& lane) {
  return SumOf(terms, Each(lane, [](Element x) { return x * x; }));
}

Element L2(Terms& terms, const Lane& lane) { return Sqrt(Squares(terms, lane)); }
Element LogSumExp(Terms& terms, const Lane& lane) { return Log(SumOf(terms, Each(lane, Exp))); }
Element Largest(Terms& terms, const Lane& lane) { return MaxOf(terms, lane); }
Lane Negated(const Lane& lane) {
  return Each(lane, [](Element x) { return -x; });
}
Element Least(Terms& terms, const Lane& lane) { return -MaxOf(terms, Negated(lane)); }

Element Product(Terms& terms, const Lane& lane) {
  Element product = {&terms, terms.Constant(1)};
  // A long product is not multiplied out, so its form depends on the order of its factors.
  Lane sorted = lane;
  std::ranges::sort(sorted, {}, &Element::value);
  for (const Element& x : sorted) product = product * x;
  return product;
}

absl::Status Reduce(Step& step, OfLane combine) {
  const Array& x = step.in(0);
  const DType dtype = step.results[0].dtype;
  Shape kept = x.shape;
  for (int64_t axis = 2; step.op.op().FindArg("axes") < 0 && axis < kept.size(); ++axis)
    kept[axis] = 1;
  for (const int64_t axis : ops::IntsArg(step.op, "axes")) kept[axis] = 1;
  if (!step.op.arg("axes").is_none() && !step.op.arg("axes").ToInts())
    return absl::ResourceExhaustedError("no runtime takes axes that are no list");
  if (Volume(kept) != Volume(step.results[0].shape)) return absl::CancelledError();
  std::vector<Lane> lanes(Volume(kept));
  ForEachBroadcast(x.shape, kept, {}, [&](int64_t i, int64_t k, int64_t) {
    lanes[k].push_back(AsNumber(x.elements[i]));
  });
  const bool selects = combine == Largest || combine == Least;
  if (x.size() == 0 && selects && !IsFloat(dtype)) return absl::CancelledError();
  for (const Lane& lane : lanes) {
    const Element y = combine(step.context.terms, lane);
    step.out().push_back(IsFloat(dtype)          ? y
                         : dtype == DType::kBool ? -y < 0
                                                 : StoredAs(Truncated(y), dtype));
  }
  return absl::OkStatus();
}

Lane LaneOf(const Array& array, const Lanes& lanes, int64_t lane) {
  Lane elements;
  for (int64_t k = 0; k < lanes.size; ++k) elements.push_back(array.elements[lanes.At(lane, k)]);
  return elements;
}

// Makes the result of each lane of the first operand by `change`.
absl::Status ChangeLanes(Step& step, const Lanes& lanes, absl::FunctionRef<Lane(Lane)> change) {
  step.out().resize(step.in(0).size());
  for (int64_t lane = 0; lanes.size > 0 && lane < lanes.count(); ++lane) {
    const Lane changed = change(LaneOf(step.in(0), lanes, lane));
    for (int64_t k = 0; k < lanes.size; ++k) step.out()[lanes.At(lane, k)] = changed[k];
  }
  return absl::OkStatus();
}

Element IndexOfLargest(const Step& step, const Lane& lane) {
  const Element largest = MaxOf(step.context.terms, lane);
  const bool takes_last = IntArg(step.op, "select_last_index") != 0;
  const int64_t count = std::ssize(lane);
  Element index = largest.With(step.Of(takes_last ? 0 : count - 1).value);
  for (int64_t i = 1; i < count; ++i) {
    const int64_t k = takes_last ? i : count - 1 - i;
    index = Where(lane[k] < largest, index, step.Of(k));
  }
  return index;
}

Formula ArgExtreme(bool largest) {
  return [largest](Step& step) {
    const Lanes lanes(step.in(0).shape, ops::CheckedAxis(step.op));
    for (int64_t lane = 0; lane < lanes.count(); ++lane) {
      const Lane x = LaneOf(step.in(0), lanes, lane);
      step.out().push_back(IndexOfLargest(step, largest ? x : Negated(x)));
    }
    return absl::OkStatus();
  };
}

absl::Status Hardmax(Step& step) {
  return ChangeLanes(step, ops::SoftmaxLanes(step.op), [&](Lane lane) {
    const Element index = IndexOfLargest(step, lane);
    for (size_t k = 0; k < lane.size(); ++k) lane[k] = AsNumber(Equal(index, step.Of(k)));
    return lane;
  });
}

absl::Status LogSoftmax(Step& step) {
  return ChangeLanes(step, ops::SoftmaxLanes(step.op), [&](const Lane& lane) {
    const Element offset = LogSumExp(step.context.terms, lane);
    return Each(lane, [&](Element x) { return x - offset; });
  });
}

// Combines each element of the result with its own of an operand, which is broadcast from the right
// or lies along axis 1.
void WithOperand(Step& step, int operand, bool per_channel,
                 absl::FunctionRef<Element(Element, Element)> combine) {
  if (!step.node.has(operand)) return;
  const Shape& shape = step.in(0).shape;
  Shape aligned = step.in(operand).shape;
  if (per_channel && shape.size() > 1) aligned.resize(shape.size() - 1, 1);
  ForEachBroadcast(shape, aligned, {}, [&](int64_t i, int64_t k, int64_t) {
    step.out()[i] = combine(step.out()[i], step.in(operand).elements[k]);
  });
}

absl::Status ScaleAndShift(Step& step, bool per_channel) {
  WithOperand(step, 1, per_channel, [](Element x, Element scale) { return x * scale; });
  WithOperand(step, 2, per_channel, [](Element x, Element bias) { return x + bias; });
  return absl::OkStatus();
}

absl::Status Standardize(Step& step, const Lanes& lanes, bool centres, bool per_channel) {
  Terms& terms = step.context.terms;
  GRAFT_TRY(ChangeLanes(step, lanes, [&](Lane lane) {
    const Element mean = centres ? Mean(terms, lane) : step.Of(0);
    lane = Each(lane, [&](Element x) { return x - mean; });
    const Element factor =
        step.Of(1) / Sqrt(Squares(terms, lane) / lane.size() + step.Param("epsilon"));
    for (size_t i = 1; i < step.results.size(); ++i)
      step.results[i].elements.push_back(i == 1 ? mean : factor);
    return Each(lane, [&](Element x) { return x * factor; });
  }));
  return ScaleAndShift(step, per_channel);
}

Formula LayerNorm(bool centres) {
  return [centres](Step& step) {
    const Shape& shape = step.in(0).shape;
    return Standardize(step, Lanes(shape, ops::CheckedAxis(step.op), std::ssize(shape)), centres,
                       false);
  };
}

absl::Status GroupNorm(Step& step) {
  const Array& x = step.in(0);
  const bool has_groups = step.op.op().FindArg("num_groups") >= 0;
  const int64_t count = x.shape[0] * (has_groups ? IntArg(step.op, "num_groups") : x.shape[1]);
  return Standardize(step, Lanes({count, x.size() / count}, 1), true, true);
}

absl::Status BatchNorm(Step& step) {
  const Element epsilon = step.Param("epsilon");
  step.out() = step.in(0).elements;
  WithOperand(step, 3, true, [](Element x, Element mean) { return x - mean; });
  WithOperand(step, 4, true, [&](Element x, Element v) { return x / Sqrt(v + epsilon); });
  return ScaleAndShift(step, true);
}

absl::Status LpNorm(Step& step) {
  return ChangeLanes(
      step, Lanes(step.in(0).shape, ops::CheckedAxis(step.op)), [&](const Lane& lane) {
        const Element norm = (IntArg(step.op, "p") == 1 ? L1 : L2)(step.context.terms, lane);
        return Each(lane, [&](Element x) { return Where(AsTruth(norm), x / norm, step.Of(0)); });
      });
}

absl::Status Lrn(Step& step) {
  const int64_t size = IntArg(step.op, "size");
  return ChangeLanes(step, Lanes(step.in(0).shape, 1), [&](const Lane& lane) {
    Lane result;
    for (int64_t k = 0; k < std::ssize(lane); ++k) {
      const Lane near(lane.begin() + std::max<int64_t>(k - (size - 1) / 2, 0),
                      lane.begin() + std::min(k + size / 2 + 1, std::ssize(lane)));
      const Element level = Squares(step.context.terms, near) * step.Param("alpha") / size;
      result.push_back(lane[k] / Pow(level + step.Param("bias"), step.Param("beta")));
    }
    return result;
  });
}

}  // namespace

Lane Softmax(const Lane& lane) {
  const Lane powers = Each(lane, Exp);
  const Element share = lane[0].Of(1) / SumOf(*lane[0].terms, powers);
  return Each(powers, [&](Element power) { return power * share; });
}

void AddLanes(SemanticsTable& table) {
  const std::pair<const char*, OfLane> reductions[] = {
      {"ReduceSum", Sum},
      {"ReduceMean", Mean},
      {"GlobalAveragePool", Mean},
      {"ReduceMax", Largest},
      {"GlobalMaxPool", Largest},
      {"ReduceMin", Least},
      {"ReduceProd", Product},
      {"ReduceL1", L1},
      {"ReduceL2", L2},
      {"ReduceSumSquare", Squares},
      {"ReduceLogSum", [](Terms& terms, const Lane& lane) { return Log(SumOf(terms, lane)); }},
      {"ReduceLogSumExp", LogSumExp}};
  for (const auto& [name, combine] : reductions)
    table[Cat("onnx.", name)] = {[combine = combine](Step& step) { return Reduce(step, combine); }};
  table["onnx.GlobalLpPool"] = {
      [](Step& step) { return Reduce(step, IntArg(step.op, "p") == 1 ? L1 : L2); }};
  table["onnx.ArgMax"] = {ArgExtreme(true)};
  table["onnx.ArgMin"] = {ArgExtreme(false)};
  table["onnx.Hardmax"] = {Hardmax};
  table["onnx.Softmax"] = {
      [](Step& step) { return ChangeLanes(step, ops::SoftmaxLanes(step.op), Softmax); }};
  table["onnx.LogSoftmax"] = {LogSoftmax};
  table["onnx.LayerNormalization"] = {LayerNorm(true)};
  table["onnx.RMSNormalization"] = {LayerNorm(false)};
  table["onnx.InstanceNormalization"] = table["onnx.GroupNormalization"] = {GroupNorm};
  table["onnx.BatchNormalization"] = {BatchNorm};
  table["onnx.LpNormalization"] = {LpNorm};
  table["onnx.LRN"] = {Lrn};
}

}  // namespace graft::prove
