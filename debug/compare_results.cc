#include "debug/compare_results.h"

#include <cmath>

#include "debug/tensor_difference.h"
#include "engine/order.h"

namespace graft {
namespace {

constexpr int kTrials = 3;
// How far disturbed rounding moves a result is a matter of chance, and so is how far a rewrite
// does.
constexpr int kJitterSamples = 8;
// Small tensors may be sizes, with which a disturbed model fails, so some samples spare them.
constexpr int kSparingSamples = 2;
constexpr int64_t kSmallTensor = 64;
constexpr double kNoiseMargin = 16;
constexpr double kMaxRoundingError = 0.05;

const Tensor* Pointer(const std::optional<Tensor>& tensor) { return tensor ? &*tensor : nullptr; }

Comparison NotEvaluated(std::string_view why) {
  return {.verdict = Comparison::kNotEvaluated, .not_evaluated = {std::string(why)}};
}

bool Survives(const Graph& before, const Graph& after, NodeId node) {
  return node.index < after.node_limit() && !after.node(node).erased &&
         after.op(node).QualifiedName() == before.op(node).QualifiedName() &&
         after.node(node).first_output == before.node(node).first_output &&
         after.node(node).num_outputs == before.node(node).num_outputs &&
         after.node(node).num_operands == before.node(node).num_operands &&
         std::ranges::equal(after.params(node), before.params(node));
}

// The original's values that follow from made-up results which the rewritten model does not share.
absl::flat_hash_set<ValueId> Tainted(const Graph& graph, const Evaluation& wanted,
                                     const EvaluateOptions& shared) {
  absl::flat_hash_set<ValueId> tainted;
  if (wanted.gaps.empty()) return tainted;
  for (const NodeId node : OrderedNodes(graph, Graph::kMain)) {
    const auto gap = shared.known_gaps.find(node);
    const bool taints = wanted.gaps.contains(node)
                            ? gap == shared.known_gaps.end() || gap->second.empty()
                            : std::ranges::any_of(ValuesRead(graph, node),
                                                  [&](ValueId v) { return tainted.contains(v); });
    for (uint32_t i = 0; taints && i < graph.node(node).num_outputs; ++i)
      tainted.insert(graph.output(node, i));
  }
  return tainted;
}

// One line for each operator and reason.
void ListGaps(const Graph& graph, const Evaluation& evaluation, std::string_view prefix,
              std::vector<std::string>& lines) {
  using Key = std::pair<std::string_view, std::string_view>;
  std::map<Key, size_t> counts;
  for (const auto& [node, gap] : evaluation.gaps) ++counts[{graph.op(node).name, gap.reason}];
  for (const auto& [node, gap] : evaluation.gaps) {
    const size_t count = std::exchange(counts[{graph.op(node).name, gap.reason}], 0);
    if (count == 0 || gap.reason.empty()) continue;
    lines.push_back(Cat(prefix, graph.Describe(node),
                        count > 1 ? Cat(" and ", count - 1, " more") : "", ": ", gap.reason));
  }
}

std::optional<std::string> ChangedInput(const Graph& before, const Graph& after) {
  const std::vector<ValueId>& old = before.region(Graph::kMain).inputs;
  const std::vector<ValueId>& now = after.region(Graph::kMain).inputs;
  if (old.size() != now.size() ||
      before.region(Graph::kMain).ports.size() != after.region(Graph::kMain).ports.size())
    return "the rules changed the number of inputs or outputs";
  for (size_t i = 0; i < old.size(); ++i) {
    if (ProvablyDiffer(before.declared_type(old[i]), after.declared_type(now[i])))
      return Cat("the rules changed the type of the input `", before.name(old[i]), '`');
  }
  return std::nullopt;
}

}  // namespace

Reference::Reference(Graph& original, CompareOptions options)
    : original_(original), options_(std::move(options)) {
  const auto is_fixed = [&](ValueId input) {
    return options_.inputs.tensors.contains(input) || original.input_default(input) != nullptr;
  };
  trials_.resize(std::ranges::all_of(original.region(Graph::kMain).inputs, is_fixed) ? 1 : kTrials);
}

EvaluateOptions Reference::Telling(int seed, std::string_view which) const {
  if (!options_.progress) return {};
  return {.progress = [this, seed, which](size_t done, size_t all) {
    options_.progress(Cat("input ", seed + 1, " of ", trials_.size(), ", ", which, " model, node ",
                          done + 1, " of ", all));
  }};
}

absl::StatusOr<Reference::Trial> Reference::MakeTrial(int seed) {
  EvaluateOptions how = Telling(seed, "original");
  how.make_up_results = true;
  GivenInputs given = options_.inputs;
  given.sizes = ChooseSizes(original_, seed, options_.inputs.sizes);
  GRAFT_ASSIGN(const std::vector<Tensor> inputs, SeededInputs(original_, seed, given));
  if (Trial trial = {inputs, Evaluate(original_, inputs, how)}; trial.wanted.ok()) return trial;
  for (const Sizes& sizes : OtherSizes(given.sizes, options_.inputs.sizes)) {
    given.sizes = sizes;
    const absl::StatusOr<std::vector<Tensor>> others = SeededInputs(original_, seed, given);
    if (!others.ok()) continue;
    if (Trial trial = {*others, Evaluate(original_, *others, how)}; trial.wanted.ok()) return trial;
  }
  how.undefined_is_gap = true;
  return Trial{inputs, Evaluate(original_, inputs, how)};
}

bool Reference::IsRounding(int seed, Place place, const Tensor& found) {
  Trial& trial = *trials_[seed];
  const Tensor& wanted = *place(*trial.wanted);
  const double error = RelativeError(wanted, found);
  if (options_.tolerance || error > kMaxRoundingError) return false;
  for (int sample = 0; sample < kJitterSamples; ++sample) {
    if (sample == trial.jittered.size()) {
      EvaluateOptions how = Telling(seed, "disturbed");
      how.jitter = sample;
      how.least_jittered = sample < kSparingSamples ? kSmallTensor : 0;
      for (const auto& [node, gap] : trial.wanted->gaps) how.known_gaps[node] = gap.stand_ins;
      trial.jittered.push_back(Evaluate(original_, trial.inputs, how));
    }
    const Tensor* moved = trial.jittered[sample].ok() ? place(*trial.jittered[sample]) : nullptr;
    const double noise = moved != nullptr ? RelativeError(wanted, *moved) : 0;
    if (std::isfinite(noise) && error <= kNoiseMargin * noise) return true;
  }
  return false;
}

Comparison Reference::CompareOnce(Graph& rewritten, const absl::flat_hash_set<NodeId>* matched,
                                  int seed) {
  if (!trials_[seed]) {
    absl::StatusOr<Trial> trial = MakeTrial(seed);
    if (!trial.ok()) return NotEvaluated(Cat(trial.status().message()));
    trials_[seed] = *std::move(trial);
  }
  const absl::StatusOr<Evaluation>& wanted = trials_[seed]->wanted;
  if (!wanted.ok())
    return NotEvaluated(Cat("the original fails on these inputs: ", wanted.status().message()));

  EvaluateOptions how = Telling(seed, "rewritten");
  for (const auto& [node, gap] : wanted->gaps) {
    if (!Survives(original_, rewritten, node)) continue;
    // A rule that matched the node may rely on what it computes.
    const bool untouched =
        !original_.op(node).declared() || (matched != nullptr && !matched->contains(node));
    how.known_gaps[node] = untouched ? gap.stand_ins : std::vector<Tensor>();
  }
  Comparison result = {Comparison::kNotEvaluated};
  ListGaps(original_, *wanted, "", result.not_evaluated);
  const absl::StatusOr<Evaluation> found = Evaluate(rewritten, trials_[seed]->inputs, how);
  if (!found.ok()) {
    const std::string failure = Cat("after the rewrite, ", found.status().message());
    if (wanted->gaps.empty()) return {Comparison::kDifferent, failure};
    result.not_evaluated.push_back(failure);
    return result;
  }
  ListGaps(rewritten, *found, "after the rewrite, ", result.not_evaluated);

  const absl::flat_hash_set<ValueId> tainted = Tainted(original_, *wanted, how);
  // Whether the two could be compared.
  const auto compare = [&](const std::string& label, ValueId value, Place place) {
    const Tensor* a = place(*wanted);
    const Tensor* b = place(*found);
    if (a == nullptr || b == nullptr || tainted.contains(value)) return false;
    const std::optional<std::string> difference = TensorDifference(*a, *b, options_.tolerance);
    if (!difference && IsAllNan(*a)) {
      result.not_evaluated.push_back(Cat(label, " is all NaN on these inputs"));
    } else if (!difference) {
      result.agreeing.push_back(label);
    } else if (IsRounding(seed, place, *b)) {
      result.agreeing.push_back(label);
      result.not_evaluated.push_back(
          Cat(label, ' ', *difference, ", but on these inputs rounding alone moves it as far"));
    } else if (result.verdict != Comparison::kDifferent) {
      result.verdict = Comparison::kDifferent;
      result.detail = Cat(label, ' ', *difference);
      result.differing = label;
    }
    return true;
  };
  const Region& main = original_.region(Graph::kMain);
  for (size_t i = 0; i < main.ports.size(); ++i) {
    const std::string label = Cat("the output `", main.ports[i].name, '`');
    if (main.ports[i].hidden) continue;
    if (main.ports[i].type != rewritten.region(Graph::kMain).ports[i].type) {
      result.not_evaluated.push_back("the rules changed the type of " + label);
    } else if (!compare(label, original_.operand(main.exit, i),
                        [i](const Evaluation& e) { return Pointer(e.outputs[i]); })) {
      result.not_evaluated.push_back(label + " depends on what could not be evaluated");
    }
  }
  for (const auto& [node, gap] : wanted->gaps) {
    if (!how.known_gaps.contains(node) || !found->gaps.contains(node)) continue;
    for (size_t i = 0; i < gap.operands.size(); ++i) {
      const ValueId operand = original_.operand(node, i);
      const NodeId producer = operand ? original_.value(operand).producer : NodeId();
      // An input, a constant or a made-up result that is still in its place is no evidence.
      if ((producer && !wanted->gaps.contains(producer)) || operand != rewritten.operand(node, i)) {
        compare(Cat("operand ", i, " of ", original_.Describe(node)), operand,
                [i, at = node](const Evaluation& e) {
                  return e.gaps.contains(at) ? Pointer(e.gaps.at(at).operands[i]) : nullptr;
                });
      }
    }
  }
  if (result.verdict != Comparison::kDifferent && result.not_evaluated.empty())
    result.verdict = Comparison::kEqual;
  return result;
}

Comparison Reference::Compare(Graph& rewritten, const absl::flat_hash_set<NodeId>* matched,
                              std::optional<int> only_trial) {
  std::optional<Comparison> best;
  if (const std::optional<std::string> change = ChangedInput(original_, rewritten))
    best = NotEvaluated(*change);
  const int trials = best ? 0 : static_cast<int>(trials_.size());
  int equal_trials = 0;
  for (int seed = 0; seed < trials; ++seed) {
    if (seed != only_trial.value_or(seed)) continue;
    Comparison one = CompareOnce(rewritten, matched, seed);
    one.trial = seed;
    if (one.verdict == Comparison::kDifferent) return one;
    equal_trials += one.verdict == Comparison::kEqual ? 1 : 0;
    const auto merit = [](const Comparison& c) {
      return std::pair(c.verdict == Comparison::kEqual, c.agreeing.size());
    };
    if (!best || merit(one) > merit(*best)) best = std::move(one);
  }
  best->equal_trials = equal_trials;
  if (!best->not_evaluated.empty()) best->detail = best->not_evaluated[0];
  return *std::move(best);
}

Comparison CompareResults(Graph& before, Graph& after) {
  return Reference(before, {}).Compare(after);
}

}  // namespace graft
