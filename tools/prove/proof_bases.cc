// The cases that come from the search's instances, and from single changes to those.
#include "tools/prove/cases/domains.h"
#include "tools/prove/cases/generalize.h"
#include "tools/prove/proof.h"

namespace graft::prove {
namespace {

// See Checker::effort.
constexpr int64_t kSeedEffort = 10'000;
constexpr int64_t kVariationEffort = 12'000;
// What must be done for any bound at all may take so much.
constexpr int64_t kMostEffort = 300'000;

constexpr int64_t kLargestSeed = 100;  // Elements.
constexpr int64_t kLargestSmallSize = 4;
// Up to here a literal in a parameter may well be an axis, or a size that the pattern fixes.
constexpr int64_t kLargestRank = 8;
// A literal from here on is no size that a tensor can have.
constexpr int64_t kNoSize = INT32_MAX;

}  // namespace

bool Proof::CheckSeeds() {
  const int64_t deadline = Deadline(kSeedEffort);
  const int64_t limit = cases_.effort() + kMostEffort;
  std::set<std::string> structures;
  for (const Form& seed : seeds_) {
    const bool is_new = structures.insert(seed.Structure()).second;
    if (cases_.effort() > (is_new ? limit : deadline)) break;
    // The search draws some very long axes, which are for PassLiterals to try.
    if (seed.LargestLeaf() > kLargestSeed && !bases_.empty()) continue;
    Learn(seed);
    const Form bare = WithFreeInputs(WithoutProducers(seed, summary_.rule));
    if (bare.sample.nodes.size() < seed.sample.nodes.size()) {
      // Nodes above the match may steer the rule. But they can make more of a case than it holds.
      for (const Form& form : Freed(seed)) {
        if (!cases_.Check(form) && !cases_.failure->finding.is_overwhelmed) return false;
        cases_.failure.reset();
      }
    }
    for (Form& form : Freed(bare)) {
      const int64_t proved = cases_.proved();
      if (!cases_.Check(form)) return false;
      const bool fires = cases_.proved() > proved;
      if (!cases_.CheckWithKin(form)) return false;
      if (fires) bases_.push_back(std::move(form));
    }
  }
  return !bases_.empty() || Open("it only fired for particular values that it does not name");
}

std::vector<Form> Proof::Freed(const Form& seed) {
  std::vector<Form> forms = {WithFreeConstants(seed, cases_.checker(), literals_, {})};
  if (!literals_.tested.empty())
    forms.push_back(WithFreeConstants(seed, cases_.checker(), literals_, literals_.tested));
  return forms;
}

void Proof::Learn(const Form& seed) {
  under_test_.knowledge.LearnStrings(seed.sample);
  const auto has_string = [](const verify::Sample::Node& node) {
    return std::ranges::count(node.op->args, ArgKind::kString, &ArgDef::kind) > 0;
  };
  if (std::ranges::none_of(seed.sample.nodes, has_string)) return;
  verify::SampleEvaluator evaluator(seed.sample);
  if (!evaluator.ComputeAll().ok()) return;
  for (const verify::Sample::Node& node : seed.sample.nodes)
    under_test_.knowledge.AskForStrings(evaluator, node, absl::OkStatus());
}

bool Proof::VaryBases() {
  const int64_t deadline = Deadline(kVariationEffort);
  const int64_t limit = cases_.effort() + kMostEffort;
  sizes_ = Between(0, kLargestSmallSize);
  numbers_ = Between(-2, kLargestSmallSize);
  const auto visit = [&](const Form& form) {
    return cases_.Check(form) && cases_.effort() < limit;
  };
  const auto visit_kin = [&](const Form& form) {
    return cases_.CheckWithKin(form) && cases_.effort() < limit;
  };
  size_t varied = 0;
  while (varied < bases_.size() && (varied == 0 || cases_.effort() < deadline)) {
    const Form& base = bases_[varied];
    if (!VarySizes(base, sizes_, varied == 0 ? FormVisitor(visit_kin) : FormVisitor(visit)) ||
        !VaryIntegers(base, numbers_, visit) || !VaryTheRest(base, under_test_.knowledge, visit))
      break;
    outcome_.bound.bases.push_back(bases_[varied++].ToString());
  }
  if (cases_.failure) return false;
  return varied > 0 || Open("its cases take too long");
}

bool Proof::PassLiterals() {
  const Curiosity asked = cases_.tally.curiosity;
  Stance beyond;
  for (const int64_t literal : literals_.integers) {
    const bool is_placed = literals_.structural.contains(literal) || asked.placed.contains(literal);
    if (literal < kLargestSmallSize || (!is_placed && !asked.compared.contains(literal))) continue;
    const std::optional<bool> is_passed = Pass(literal);
    if (!is_passed) return false;
    if (*is_passed || literal >= kNoSize) continue;
    if (is_placed && literal > kLargestRank)
      return Open(Cat("no case can have a size beyond its literal ", literal));
    if (!is_placed) beyond.blurred.insert(literal);
  }
  for (size_t i = 0; !beyond.blurred.empty() && i < outcome_.bound.bases.size(); ++i) {
    if (!cases_.Check(bases_[i], beyond)) return false;
  }
  blurred_ = std::move(beyond.blurred);
  return true;
}

Form Proof::Shrunk(Form form, int64_t least) {
  for (bool has_shrunk = true; has_shrunk;) {
    has_shrunk = !VarySizes(Form(form), {&least, 1}, [&](const Form& other) {
      if (other.Elements() >= form.Elements() || other.HasEmptyLeaf() ||
          cases_.checker().Check(other).kind != Finding::kProved)
        return true;
      form = other;
      return false;
    });
  }
  return form;
}

std::optional<bool> Proof::Pass(int64_t literal) {
  const auto visit = [&](const Form& form) { return cases_.CheckWithKin(form); };
  const int64_t above = literal + (literal < INT64_MAX);
  const std::vector<int64_t> numbers = {-above, -literal, literal - 1, literal, above};
  if (small_bases_.empty()) {
    std::set<std::string> structures;
    for (size_t i = 0; i < outcome_.bound.bases.size() && structures.size() < 3; ++i) {
      if (structures.insert(bases_[i].Structure()).second)
        small_bases_.push_back(Shrunk(bases_[i], 2));
    }
  }
  bool is_passed = false;
  for (const Form& small : small_bases_) {
    if (!VaryIntegers(small, numbers, [&](const Form& form) { return cases_.Check(form); }))
      return std::nullopt;
    if (literal >= kMaxElements) continue;
    // A long axis needs room, and costs as much as many cases.
    const Form base = small.LargestLeaf() * above > kMaxElements / 8 ? Shrunk(small, 1) : small;
    if (!VarySizes(base, {{literal}}, visit)) return std::nullopt;
    const int64_t graphs = cases_.tally.graphs;
    if (!VarySizes(base, {{above}}, visit)) return std::nullopt;
    is_passed |= cases_.tally.graphs > graphs && base.LargestLeaf() * above <= kMaxElements;
  }
  passed_numbers_.insert(numbers.begin(), numbers.end());
  if (is_passed) passed_sizes_.insert({literal, above});
  return is_passed;
}

}  // namespace graft::prove
