#include "tools/verify/search.h"

#include <absl/container/flat_hash_set.h>

#include "tools/verify/shrink.h"
#include "tools/verify/traits.h"

namespace graft::verify {
namespace {

// Effort is counted in nodes evaluated, never in time, so that a verdict can be repeated.
constexpr int64_t kEffortPerInstance = 60;
constexpr int64_t kLeastEffort = 30'000;
constexpr int64_t kEffortPerAttempt = 4;
constexpr size_t kWalkers = 24;
// So many climbs aim at an alternative that has no instance, before there is any walking.
constexpr int kClimbsPerAlternative = 4;

bool HasLongAxis(const Sample& sample) {
  return std::ranges::any_of(sample.values, [](const Sample::Value& value) {
    return std::ranges::any_of(value.tensor.shape(), [](int64_t size) { return size > 64; });
  });
}

class Searcher {
 public:
  Searcher(RuleUnderTest& under_test, int64_t instances, int64_t keep, Key seed)
      : under_test_(under_test),
        wanted_(instances),
        keep_(keep),
        random_(seed),
        tallies_(under_test.summary.alternatives.size()) {}

  SearchResult Run() {
    for (const Case& test : under_test_.tests) under_test_.knowledge.LearnStrings(test.sample);
    const int64_t allowed = std::max(kLeastEffort, kEffortPerInstance * wanted_);
    while (effort_ < allowed && findings_.instances < wanted_ && !HasFound()) {
      // Both get an equal share of the effort, and at first each test is tried as it is.
      const bool walks = !walkers_.empty() && tests_tried_ == under_test_.tests.size() &&
                         climbing_effort_ * 2 > effort_ && !HasNeglectedAlternative();
      const int64_t start = effort_;
      walks ? Walk() : Climb();
      if (!walks) climbing_effort_ += effort_ - start;
    }
    for (const Tally& tally : tallies_) findings_.reached.push_back(tally.instances > 0);
    return std::move(findings_);
  }

 private:
  struct Outcome {
    Recipe recipe;
    bool fired = false;
    double progress = 0;
    bool is_extreme = false;  // Its outputs have no elements, or it has a long axis.
  };
  // Of one alternative.
  struct Tally {
    int climbs = 0;
    int instances = 0;
  };

  bool HasFound() const {
    return findings_.counterexample || (under_test_.EndsAtRefusal() && !findings_.refusal.empty());
  }

  bool HasNeglectedAlternative() const {
    return std::ranges::any_of(tallies_, [](const Tally& tally) {
      return tally.instances == 0 && tally.climbs < kClimbsPerAlternative;
    });
  }

  int NextGoal() {
    if (tallies_.empty() || random_.Chance(0.25)) return kNoGoal;
    const auto least = std::ranges::min_element(tallies_, {}, [](const Tally& tally) {
      return tally.climbs + std::min(tally.instances, 2) * kClimbsPerAlternative +
             tally.instances / 8;
    });
    ++least->climbs;
    return static_cast<int>(least - tallies_.begin());
  }

  void Climb() {
    const bool as_written = tests_tried_ < under_test_.tests.size();
    // A rule that is easy to satisfy is better served by new samples.
    const int patience = walkers_.empty() ? 60 : 25;
    const bool restarts =
        as_written || !climber_ || stalled_ > patience || (climber_->progress < 1 && stalled_ > 2);
    Recipe recipe;
    if (as_written) {
      recipe.test = static_cast<int>(tests_tried_++);
    } else if (!restarts) {
      recipe = climber_->recipe;
    } else if (!promising_.empty() && random_.Chance(0.15)) {
      recipe = promising_[random_.Below(promising_.size())];
    } else {
      goal_ = NextGoal();
      // What made one alternative fire is a good start for another.
      const Recipe* walker = walkers_.empty() ? nullptr : &walkers_[random_.Below(walkers_.size())];
      if (walker != nullptr && walker->test < 0 && goal_ != kNoGoal && random_.Chance(0.4))
        recipe = *walker;
    }
    Outcome outcome = Attempt(recipe, as_written, /*climbs=*/true);
    if (as_written && (outcome.fired || outcome.progress >= 1))
      promising_.push_back(outcome.recipe);
    if (outcome.fired) {
      if (walkers_.size() < kWalkers)
        walkers_.push_back(std::move(outcome.recipe));
      else
        walkers_[random_.Below(kWalkers)] = std::move(outcome.recipe);
      climber_.reset();
      return;
    }
    stalled_ = restarts || outcome.progress > climber_->progress ? 0 : stalled_ + 1;
    if (restarts || outcome.progress >= climber_->progress) climber_ = std::move(outcome);
  }

  void Walk() {
    if (!firsts_.empty() && random_.Chance(0.5)) {
      // The later a trait was found, the rarer it is.
      const int index = std::max(random_.Below(firsts_.size()), random_.Below(firsts_.size()));
      Attempt(Recipe(firsts_[index]), false, /*climbs=*/false);
      return;
    }
    Recipe& walker = walkers_[random_.Below(walkers_.size())];
    Outcome outcome = Attempt(walker, false, /*climbs=*/false);
    // Empty tensors satisfy most conditions and show little, and long ones cost much, so walkers
    // are kept from gathering there.
    if (outcome.fired && (!outcome.is_extreme || random_.Chance(0.1)))
      walker = std::move(outcome.recipe);
  }

  Outcome Attempt(const Recipe& parent, bool as_written, bool climbs) {
    Choices choices(parent.trace, random_, experiences_[parent.test]);
    if (as_written) choices.PreferSimplest();
    const std::vector<Decision>& decisions = parent.trace.decisions;
    for (bool more = !decisions.empty(); more; more = random_.Chance(0.6))
      choices.Change(decisions[random_.Below(decisions.size())]);

    Generated generated = under_test_.Generate(parent.test, choices, climbs ? goal_ : kNoGoal);
    ++findings_.attempts;
    effort_ += kEffortPerAttempt + generated.effort;
    Outcome outcome = {{parent.test, choices.trace()}};
    NearMiss miss;
    if (!generated.sample) {
      // What graft lacks says more than what one guess got wrong.
      const bool lacks = absl::IsUnimplemented(generated.failure);
      miss.progress = (lacks ? 1 : 0.5) * (generated.nodes + 1) / (generated.nodes + 2.0) - 1;
      if (findings_.instances == 0)
        miss.reason = Cat(lacks ? "" : "no valid graph was found: ", generated.failure.message());
    } else if (const auto judgement = under_test_.Try(*generated.sample, generated.root)) {
      effort_ += std::max<int64_t>(judgement->nodes - kEffortPerInstance, 0);
      outcome.fired = judgement->kind != Judgement::kUndecided;
      outcome.is_extreme = std::ranges::count(judgement->after, 0, &Tensor::size) > 0 ||
                           (generated.at_edge && HasLongAxis(*generated.sample));
      miss = {1000, judgement->detail};
      if (outcome.fired) Count(generated, outcome.recipe, judgement->kind);
    } else if (climbs) {
      miss = WhyNot(under_test_.summary, *generated.sample, generated.root);
      if (findings_.refusal.empty()) findings_.refusal = miss.refusal;
    }
    // An instance that cannot be judged is no place to climb from.
    outcome.progress = miss.progress < 1000 ? miss.progress : 0;
    if (findings_.instances == 0 && miss.progress > findings_.nearest.progress)
      findings_.nearest = std::move(miss);
    choices.Credit(outcome.fired ? 1 : generated.sample ? 0.25 : 0.02);
    return outcome;
  }

  void Count(const Generated& generated, const Recipe& recipe, Judgement::Kind kind) {
    ++findings_.instances;
    if (under_test_.on_instance) under_test_.on_instance({*generated.sample, generated.root});
    findings_.reached_quantized |=
        std::ranges::any_of(generated.sample->values,
                            [](const Sample::Value& v) { return v.type.quantization.has_value(); });
    const size_t known = traits_.size();
    for (const uint64_t trait : TraitsOf(*generated.sample)) traits_.insert(trait);
    if (traits_.size() > known && !HasLongAxis(*generated.sample)) firsts_.push_back(recipe);
    for (const int alternative : generated.alternatives) ++tallies_[alternative].instances;
    if (recipe.test >= 0 && findings_.instances <= under_test_.tests.size()) {
      for (const int alternative : AlternativesIn(under_test_.summary, *generated.sample))
        ++tallies_[alternative].instances;
    }
    if (under_test_.IsAimedAt(kind)) {
      Case found = {*generated.sample, generated.root};
      findings_.counterexample =
          under_test_.shrinks ? Shrink(under_test_, recipe, std::move(found)) : std::move(found);
    } else if (keep_ > 0 && !generated.at_edge) {  // At the edges each runtime has its own ways.
      Keep(generated);
    }
  }

  // Reservoir sampling, on a generator of its own, so that keeping changes no verdict.
  void Keep(const Generated& generated) {
    const int64_t place = static_cast<int64_t>(keeper_.Next() % findings_.instances);
    const bool has_room = findings_.kept.size() < keep_;
    if (!has_room && place >= keep_) return;
    if (std::optional<Case> kept = under_test_.ForRuntimes({*generated.sample, generated.root}))
      (has_room ? findings_.kept.emplace_back() : findings_.kept[place]) = *std::move(kept);
  }

  RuleUnderTest& under_test_;
  int64_t wanted_;
  int64_t keep_;
  Random random_;
  std::vector<Tally> tallies_;  // By RuleSummary::alternatives.
  Random keeper_{{}};
  std::map<int, OptionStats> experiences_;  // By Recipe::test.
  SearchResult findings_;
  int64_t effort_ = 0;
  int64_t climbing_effort_ = 0;

  size_t tests_tried_ = 0;
  std::vector<Recipe> promising_;  // The tests that the pattern matches, whether or not it fires.
  std::optional<Outcome> climber_;
  int goal_ = kNoGoal;  // The climber's.
  int stalled_ = 0;
  std::vector<Recipe> walkers_;
  absl::flat_hash_set<uint64_t> traits_;
  std::vector<Recipe> firsts_;  // The instances that had a trait before any other.
};

}  // namespace

SearchResult Search(RuleUnderTest under_test, int64_t instances, int64_t keep, Key seed) {
  return Searcher(under_test, instances, keep, seed).Run();
}

}  // namespace graft::verify
