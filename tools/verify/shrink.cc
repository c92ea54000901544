#include "tools/verify/shrink.h"

#include <cmath>

#include "tools/verify/cut.h"

namespace graft::verify {
namespace {

constexpr int kMaxRounds = 6;
constexpr int kRandomTries = 400;
constexpr int64_t kMaxSimplifiedElements = 64;
// In units of Sample::Size. Only a counterexample that needs a very long axis comes near it.
constexpr int64_t kMaxEffort = 20'000'000;

class Shrinker {
 public:
  Shrinker(RuleUnderTest& under_test, Recipe recipe, Case found)
      : under_test_(under_test), recipe_(std::move(recipe)), best_(std::move(found)) {}

  Case Run() {
    for (int round = 0; round < kMaxRounds; ++round) {
      const int64_t size = best_.sample.Size();
      LowerEachDecision();
      ChangeSeveral();
      if (best_.sample.Size() == size) break;
    }
    LowerEachDecision();
    while (CutOnce()) {
    }
    for (int value = 0; value < best_.sample.values.size(); ++value) {
      MakePlainInput(value);
      SimplifyElements(value);
    }
    return std::move(best_);
  }

 private:
  bool Refutes(Sample& sample, int root) {
    if (effort_ > kMaxEffort) return false;
    effort_ += sample.Size();
    const std::optional<Judgement> judgement = under_test_.Try(sample, root);
    if (judgement) effort_ += 100 * judgement->nodes;
    return judgement && under_test_.IsAimedAt(judgement->kind);
  }

  bool Accept(Choices& choices) {
    if (effort_ > kMaxEffort / 2) return false;
    Generated generated = under_test_.Generate(recipe_.test, choices);
    if (!generated.sample || generated.sample->Size() > best_.sample.Size() ||
        !Refutes(*generated.sample, generated.root)) {
      return false;
    }
    recipe_.trace = choices.trace();
    best_ = {*std::move(generated.sample), generated.root};
    return true;
  }

  void LowerEachDecision() {
    constexpr int kSalts = 3;  // Fewer elements may need other inputs to show the difference.
    constexpr int kOptions = 4;
    for (size_t i = 0; i < recipe_.trace.decisions.size(); ++i) {
      const int tries = kSalts * std::min(recipe_.trace.decisions[i].value, kOptions);
      for (int attempt = 0; attempt < tries; ++attempt) {
        Trace trace = recipe_.trace;
        // A key can occur several times.
        for (Decision& decision : trace.decisions) {
          if (decision.key == recipe_.trace.decisions[i].key) decision.value = attempt / kSalts;
        }
        if (attempt % kSalts > 0) trace.salt = {random_.Next()};
        if (Choices choices(trace); Accept(choices)) break;
      }
    }
  }

  // A rank and the lists that depend on it, say, can only shrink together.
  void ChangeSeveral() {
    for (int attempt = 0; attempt < kRandomTries && !recipe_.trace.decisions.empty(); ++attempt) {
      Trace trace = recipe_.trace;
      const size_t count = trace.decisions.size();
      const Decision lowered = trace.decisions[random_.Below(count)];
      const int value = random_.Below(std::max(lowered.value, 1));
      for (Decision& decision : trace.decisions) {
        if (decision.key == lowered.key) decision.value = value;
      }
      Choices choices(trace, random_, stats_);
      while (random_.Chance(0.65)) choices.Change(trace.decisions[random_.Below(count)]);
      Accept(choices);
    }
  }

  // Drops nodes that the difference does not need, which no decision does for the graph of a test.
  bool CutOnce() {
    const auto accept = [this](std::optional<Case> part) {
      if (!part || part->sample.nodes.size() >= best_.sample.nodes.size() ||
          !Refutes(part->sample, part->root)) {
        return false;
      }
      best_ = *std::move(part);
      return true;
    };
    for (size_t i = 0; i < best_.sample.outputs.size(); ++i) {
      std::vector<int> others = best_.sample.outputs;
      others.erase(others.begin() + i);
      if (accept(WithOutputs(best_, others))) return true;
    }
    for (int value = 0; value < best_.sample.values.size(); ++value) {
      if (best_.sample.values[value].kind != ValueKind::kResult) continue;
      if (accept(WithOutputs(best_, {value})) || accept(WithInputFor(best_, value))) return true;
    }
    return false;
  }

  // A reader expects a graph to have an input, and its sizes to be numbers.
  void MakePlainInput(int index) {
    Sample sample = best_.sample;
    Sample::Value& value = sample.values[index];
    if (value.kind == ValueKind::kResult ||
        (value.kind == ValueKind::kConstant && !sample.Inputs().empty())) {
      return;
    }
    value.kind = ValueKind::kInput;
    value.type.dtype = value.tensor.dtype();
    value.type.shape = value.tensor.type().shape;
    if (Refutes(sample, best_.root)) best_.sample = std::move(sample);
  }

  bool AcceptTensor(int value, const Tensor& tensor) {
    if (tensor == best_.sample.values[value].tensor) return true;
    SampleEvaluator evaluator(best_.sample);
    evaluator.Set(value, tensor);
    if (!evaluator.ComputeAll().ok() || evaluator.sample().Size() > best_.sample.Size() ||
        !Refutes(evaluator.sample(), best_.root)) {
      return false;
    }
    best_.sample = std::move(evaluator.sample());
    return true;
  }

  void SimplifyElements(int value) {
    const Sample::Value leaf = best_.sample.values[value];
    const DType dtype = leaf.tensor.dtype();
    // A constant's integers are axes and sizes, which the decisions have dealt with.
    if (leaf.kind == ValueKind::kResult || !IsNumeric(dtype) ||
        (leaf.kind == ValueKind::kConstant && !IsFloat(dtype))) {
      return;
    }
    const auto with = [&](auto element) {
      const Tensor& old = best_.sample.values[value].tensor;
      Tensor tensor = Tensor::Zeros(dtype, old.shape());
      for (int64_t i = 0; i < tensor.size(); ++i) {
        const std::optional<int64_t> whole = element(i);
        if (whole || !IsFloat(dtype))
          tensor.SetInt(i, whole ? *whole : old.GetInt(i));
        else
          tensor.SetDouble(i, old.GetDouble(i));
      }
      return tensor;
    };
    // Counting shows best where elements go.
    const bool counts = dtype != DType::kBool && leaf.tensor.size() < 128;
    if (counts && AcceptTensor(value, with([](int64_t i) { return i + 1; }))) return;
    // Equal elements are printed once.
    if (!counts && AcceptTensor(value, with([](int64_t) { return 1; }))) return;
    for (int64_t k = 0; k < std::min(leaf.tensor.size(), kMaxSimplifiedElements); ++k) {
      const double old = leaf.tensor.GetDouble(k);
      const int64_t rounded = std::abs(old) < 1e9 ? std::llround(old) : 0;
      for (const int64_t whole : {int64_t{0}, int64_t{old < 0 ? -1 : 1}, rounded}) {
        const auto one = [&](int64_t i) { return i == k ? std::optional(whole) : std::nullopt; };
        if (AcceptTensor(value, with(one))) break;
      }
    }
  }

  RuleUnderTest& under_test_;
  Recipe recipe_;
  Case best_;
  Random random_{{}};
  OptionStats stats_;
  int64_t effort_ = 0;
};

}  // namespace

Case Shrink(RuleUnderTest& under_test, Recipe recipe, Case found) {
  return Shrinker(under_test, std::move(recipe), std::move(found)).Run();
}

}  // namespace graft::verify
