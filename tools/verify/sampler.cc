// Whole nodes, and what holds for the whole sample.
#include "tools/verify/sampler.h"

#include <cmath>

namespace graft::verify {
namespace {

constexpr int kTriesPerNode = 8;
constexpr Key kSample = {1};

bool IsFinite(const Tensor& tensor) {
  for (int64_t i = 0; IsFloat(tensor.dtype()) && i < tensor.size(); ++i) {
    if (!std::isfinite(tensor.GetDouble(i))) return false;
  }
  return true;
}

// Inference may assume that dimensions of one name are equal, so those that are not lose theirs.
void KeepSymbolsTrue(Sample& sample) {
  std::map<std::string, int64_t> sizes;
  for (Sample::Value& value : sample.values) {
    if (value.kind != ValueKind::kInput || !value.type.has_rank()) continue;
    for (int axis = 0; axis < value.type.rank(); ++axis) {
      Dim& dim = (*value.type.shape)[axis];
      const int64_t size = value.tensor.shape()[axis];
      if (dim.is_unknown()) continue;
      if (dim.symbol() == nullptr || sizes.try_emplace(*dim.symbol(), size).first->second != size)
        dim = size;
    }
  }
}

// Whether the last node made an infinity or NaN out of numbers, of which it had some.
bool LeavesItsDomain(const Sample& sample) {
  const Sample::Node& node = sample.nodes.back();
  const auto finite = [&](int value) {
    return value == kAbsent || IsFinite(sample.values[value].tensor);
  };
  const auto empty = [&](int value) {
    return value != kAbsent && sample.values[value].tensor.size() == 0;
  };
  return !finite(node.first_output) && std::ranges::all_of(node.operands, finite) &&
         std::ranges::none_of(node.operands, empty);
}

}  // namespace

int& OperandOf(Sample::Node& node, int position) {
  if (position >= node.operands.size()) node.operands.resize(position + 1, kAbsent);
  return node.operands[position];
}

void DrawVersion(Choices& choices, Sample& setting) {
  const Dialect& dialect = *setting.dialect;
  if (dialect.newest == 0 || !choices.Maybe(kSample / "other version", 0.45)) return;
  // Old versions are many, and few operators exist in the oldest.
  std::vector<double> weights(std::min(dialect.newest, 64));
  for (size_t age = 0; age < weights.size(); ++age)
    weights[age] = 4 * age < 3 * weights.size() ? 5 : 1;
  std::erase_if(setting.versions,
                [&](const auto& entry) { return entry.first == dialect.version_key(); });
  setting.versions.emplace_back(dialect.version_key(),
                                dialect.newest - choices.Pick(kSample / "age", weights));
}

Sampler::Sampler(Sample setting, const RuleSummary& summary, OpKnowledge& knowledge,
                 Choices& choices)
    : evaluator_(std::move(setting)), summary_(summary), knowledge_(knowledge), choices_(choices) {}

std::optional<int> Sampler::AddNode(Key key, const OpDef& op, absl::FunctionRef<bool(Node&)> fill,
                                    std::span<const Sample::Value> declared) {
  const bool has_kernel = op.meaning != nullptr || (op.hooks != nullptr && op.hooks->kernel);
  if (!has_kernel || op.random || op.effects) {
    failure_ = Unsupported("graft cannot evaluate ", op.QualifiedName());
    return std::nullopt;
  }
  if (!op.dialect->Declares(op, evaluator_.VersionOf(op))) {
    failure_ = Invalid("there is no ", op.name, " in opset ", evaluator_.VersionOf(op));
    return std::nullopt;
  }
  const SampleEvaluator::Mark start = evaluator_.Here();
  const size_t first_decision = choices_.Here();
  first_own_list_ = lists_.size();
  for (int failures = 1;; ++failures) {
    caution_ = std::max(failures - 2, 0);
    Node node = {&op, {}, std::vector<Datum>(op.num_params())};
    absl::Status status = Invalid("an argument of ", op.name, " cannot have its value");
    if (fill(node)) {
      while (!node.operands.empty() && node.operands.back() == kAbsent) node.operands.pop_back();
      status = declared.empty() ? evaluator_.AddNode(node, DrawResultTypes(key, node))
                                : evaluator_.AddNode(node, declared);
      // A test may show what only some files have.
      if (status.ok() && declared.empty())
        status = evaluator_.CheckDemands(static_cast<int>(evaluator_.sample().nodes.size()) - 1);
      knowledge_.AskForStrings(evaluator_, node, status);
      if (status.ok() && std::ranges::count(node.params, Datum::String(kNoSuchString)) > 0)
        status = Unsupported("nothing says which strings it takes, such as a test");
    }
    // NaN hides all that follows it, so most samples do without.
    if (status.ok() && LeavesItsDomain(evaluator_.sample()) && !choices_.Maybe(key / "NaN", 0.1))
      status = Invalid(op.name, " gives no number");
    if (status.ok()) return static_cast<int>(evaluator_.sample().nodes.size()) - 1;
    failure_ = InContext(op.name, status);
    evaluator_.RollBack(start);
    lists_.resize(first_own_list_);
    if (failures == kTriesPerNode || !choices_.Retry(first_decision, failures)) return std::nullopt;
  }
}

std::optional<int> Sampler::AddUnary(Key key, bool bounded, int operand) {
  const std::vector<const OpDef*>& ops = knowledge_.Unaries(evaluator_.sample(), bounded);
  if (ops.empty()) return std::nullopt;
  return AddNode(key, *choices_.OneOf(key / "op", ops), [&](Node& node) {
    node.operands = {operand};
    return operand != kAbsent || DrawOperand(key / "operand", node, 0, {});
  });
}

void Sampler::DrawOutputCount(Key key, Node& node, int at_least) {
  const OpDef& op = *node.op;
  const int required =
      static_cast<int>(std::ranges::count(op.results, false, &ResultDef::optional));
  node.num_outputs = std::max({1, required, at_least});
  if (!op.results.empty() && op.results.back().variadic) {
    node.num_outputs += choices_.Pick(key / "outputs", {2, 4, 2, 0.5});
    const Datum count = op.output_count ? evaluator_.Declared(node, *op.output_count) : Datum();
    if (count.Is(Datum::Kind::kInt) && count.as_int() >= at_least && count.as_int() <= 64)
      node.num_outputs = static_cast<int>(count.as_int());
  } else if (node.num_outputs < op.results.size() && choices_.Maybe(key / "outputs", 0.1)) {
    ++node.num_outputs;
  }
}

int64_t Sampler::DrawSize(Key key) {
  if (const auto edge = EdgeSize(); edge && choices_.Maybe(key / "edge", 0.15)) return *edge;
  constexpr int64_t kSizes[] = {1, 2, 3, 4, 5, 6, 8, 0};
  return kSizes[choices_.Pick(key, {5, 6, 6, 4, 1.5, 1, 0.3, 0.12})];
}

const Shape& Sampler::BaseShape() {
  if (base_shape_) return *base_shape_;
  const Key key = kSample / "shape";
  Shape shape(choices_.Pick(key / "rank", {0.4, 1.2, 3, 3, 3, 0.3}));
  const bool all_equal = choices_.Maybe(key / "equal", 0.25);
  for (size_t i = 0; i < shape.size(); ++i) shape[i] = DrawSize(key / (all_equal ? 0 : i));
  // Large tensors cost time and show nothing more, unless it is by the length of one axis.
  const std::optional<int64_t> edge = shape.empty() ? std::nullopt : EdgeSize();
  const size_t edge_axis = edge ? choices_.Below(key / "edge axis", shape.size()) : 0;
  if (edge) shape[edge_axis] = 1;
  const int64_t most = edge > 0 ? std::clamp<int64_t>(1024 / *edge, 2, 24) : 160;
  for (int64_t& size : shape) size = std::min(size, most);
  while (ElementCount(shape) > most) --*std::ranges::max_element(shape);
  if (edge) shape[edge_axis] = *edge;
  return base_shape_.emplace(std::move(shape));
}

const Shape& Sampler::AnchorShape(const Node& node) {
  for (int i = 0; i < node.operands.size(); ++i) {
    if (node.operands[i] >= 0 && node.op->OperandAt(i)->kind == ArgKind::kAny)
      return evaluator_.tensor(node.operands[i]).shape();
  }
  return BaseShape();
}

Sample Sampler::Finish(std::vector<int> outputs, bool ends_at_roots) {
  MaybeMoveInputsToEdges(ends_at_roots);
  Sample sample = std::move(evaluator_.sample());
  sample.outputs = std::move(outputs);
  const Key key = kSample / "symbols";
  enum Style : uint8_t { kNumbers, kBySize, kByAxis, kRanks };
  const int style = choices_.Pick(key, {7, 1.5, 1.5, 0.2});
  int count = 0;
  for (Sample::Value& value : sample.values) {
    if (style == kNumbers || value.kind != ValueKind::kInput || !value.type.has_rank()) continue;
    const Key own = key / "input" / count++;
    for (int axis = 0; style != kRanks && axis < value.type.rank(); ++axis) {
      Dim& dim = (*value.type.shape)[axis];
      if (!dim.is_number()) continue;
      const int hidden = style == kBySize ? choices_.Pick(key / dim.number(), {1, 1})
                                          : choices_.Pick(own / axis, {4, 1, 1});
      if (hidden > 0) dim = hidden == 1 ? Dim::Symbol(Cat("size_", dim.number())) : Dim();
    }
    if (style == kRanks && choices_.Maybe(own, 0.5)) value.type.shape.reset();
  }
  KeepSymbolsTrue(sample);
  return sample;
}

}  // namespace graft::verify
