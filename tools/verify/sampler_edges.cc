// What chance would hardly draw: elements and sizes at a rule's landmarks and at the edges of
// types.
#include <cmath>

#include "tools/verify/sampler.h"

namespace graft::verify {
namespace {

constexpr Key kEdges = {2};
constexpr int64_t kLongestAxis = 1 << 20;
// Longer axes are drawn the more seldom the more they cost.
constexpr double kCheapAxis = 2048;
// Past the lengths at which narrow types stop counting, and kernels start another block.
constexpr int64_t kLongAxes[] = {9, 17, 33, 130, 259, 2051};

enum Edge : uint8_t { kLandmark, kTypeEdge, kMagnitude, kInfinity };

Edge DrawEdge(Choices& choices, Key key, bool may_be_infinite) {
  return static_cast<Edge>(choices.Pick(key, {5, 2, 2, may_be_infinite ? 1.5 : 0}));
}

// Returns `tensor` with one element, and that share of the others, at the edge.
Tensor WithEdge(const Tensor& tensor, Edge edge, double share, std::span<const Exact> landmarks,
                Random& random) {
  const DType dtype = tensor.dtype();
  if (tensor.size() == 0 || (edge == kInfinity && !IsFloat(dtype))) return tensor;
  Tensor result = Tensor::Zeros(dtype, tensor.shape());
  std::ranges::copy(tensor.bytes(), result.mutable_data<char>());
  const int64_t chosen = random.Below(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (i != chosen && !random.Chance(share)) continue;
    SetClamped(result, i,
               edge == kInfinity    ? (random.Chance(0.5) ? INFINITY : -INFINITY)
               : edge == kMagnitude ? OfAnyMagnitude(dtype, random)
               : edge == kTypeEdge || landmarks.empty() ? NearTypeEdge(dtype, random)
                                                        : NearLandmark(landmarks, dtype, random));
  }
  return result;
}

// Returns whether the value is an input that every user takes as data, and none as a parameter.
bool IsDataInput(const Sample& sample, int value) {
  const DType dtype = sample.values[value].tensor.dtype();
  if (sample.values[value].kind != ValueKind::kInput || !IsNumeric(dtype) || dtype == DType::kBool)
    return false;
  for (const Sample::Node& node : sample.nodes) {
    for (int i = 0; i < node.operands.size(); ++i) {
      if (node.operands[i] == value && node.op->OperandAt(i)->kind != ArgKind::kAny) return false;
    }
  }
  return true;
}

}  // namespace

std::optional<int64_t> Sampler::EdgeSize() {
  if (std::exchange(drew_edge_size_, true)) return edge_size_;
  const Key key = kEdges / "size";
  if (!choices_.Maybe(key, 0.08)) return std::nullopt;
  at_edge_ = true;
  std::vector<int64_t> sizes = {0};
  std::vector<double> weights = {4};
  const auto add = [&](int64_t size, double weight) {
    sizes.push_back(size);
    weights.push_back(weight * std::min(1.0, kCheapAxis / static_cast<double>(size)));
  };
  for (const int64_t size : kLongAxes) add(size, size > kCheapAxis ? 0.2 : 0.5);
  for (const auto* numbers : {&summary_.landmarks.own, &summary_.landmarks.declared}) {
    for (const Exact number : *numbers) {
      const Exact length = std::abs(number);
      if (length < 6 || length > kLongestAxis || length != std::floor(length)) continue;
      const auto size = static_cast<int64_t>(length);
      add(size - 1, 0.5);
      add(size, 1);
      add(size + 1, 2);
    }
  }
  return edge_size_ = sizes[choices_.Pick(key / "which", weights)];
}

std::vector<Exact> Sampler::LandmarksSoFar(Key key) {
  enum Source : uint8_t { kRule, kSample, kDeclarations };
  const Landmarks& spelled = summary_.landmarks;
  const int source =
      choices_.Pick(key, {spelled.own.empty() ? 0 : 2.0, 2, spelled.declared.empty() ? 0 : 1.5});
  if (source == kRule) return spelled.own;
  if (source == kDeclarations) return spelled.declared;
  std::vector<Exact> numbers = spelled.own;
  for (const Sample::Value& value : evaluator_.sample().values) {
    if (value.kind == ValueKind::kConstant) AddNumbers(Datum::Of(value.tensor), numbers);
  }
  for (const Node& node : evaluator_.sample().nodes) {
    for (const Datum& param : node.params) AddNumbers(param, numbers);
  }
  return numbers;
}

Tensor Sampler::MoveToEdge(Key key, const Tensor& constant) {
  at_edge_ = true;
  const Edge edge = DrawEdge(choices_, key / "edge", IsFloat(constant.dtype()));
  const double share = choices_.Maybe(key / "all", 0.5) ? 1 : 0;
  Random random(key / choices_.Below(key / "seed", 256));
  return WithEdge(constant, edge, share, LandmarksSoFar(key / "landmarks"), random);
}

// No rule sees its inputs' elements, so this comes last, when all the constants are known.
void Sampler::MaybeMoveInputsToEdges(bool may_be_infinite) {
  Sample& sample = evaluator_.sample();
  std::vector<int> inputs;
  bool has_floats = false;
  for (int value = 0; value < sample.values.size(); ++value) {
    if (!IsDataInput(sample, value)) continue;
    inputs.push_back(value);
    has_floats |= IsFloat(evaluator_.tensor(value).dtype());
  }
  const Key key = kEdges / "inputs";
  if (inputs.empty() || !choices_.Maybe(key, 0.35)) return;
  const Edge edge = DrawEdge(choices_, key / "edge", has_floats && may_be_infinite);
  // One element that overflows, or has no result, spoils the sample, so often only few are moved.
  constexpr double kShares[] = {0, 0.25, 1};
  const double share = choices_.OneOf(key / "share", kShares);
  if (inputs.size() > 1 && !choices_.Maybe(key / "all", 0.5))
    inputs = {choices_.OneOf(key / "which", inputs)};
  const std::vector<Exact> landmarks =
      edge == kLandmark ? LandmarksSoFar(key / "landmarks") : std::vector<Exact>();

  std::vector<Sample::Value> ordinary = sample.values;
  Random random(key / choices_.trace().salt.hash);
  for (const int input : inputs)
    evaluator_.Set(input, WithEdge(evaluator_.tensor(input), edge, share, landmarks, random));
  if (evaluator_.ComputeAll().ok())
    at_edge_ = true;
  else
    sample.values = std::move(ordinary);
}

}  // namespace graft::verify
