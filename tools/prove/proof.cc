// Every case that is made must be proved. What is left to choose is how many are made, so the work
// goes on for a fixed effort, and the bound names the sets of cases that were finished by then.
#include "tools/prove/proof.h"

#include <numeric>

#include "tools/prove/bound.h"
#include "tools/prove/cases.h"
#include "tools/prove/cases/domains.h"
#include "tools/prove/cases/generalize.h"
#include "tools/prove/seeds.h"
#include "tools/verify/fire.h"
#include "tools/verify/search.h"

namespace graft::prove {
namespace {

// See Checker::effort.
constexpr int64_t kSeedEffort = 10'000;
constexpr int64_t kVariationEffort = 12'000;
constexpr int64_t kBoxEffort = 15'000;
constexpr int64_t kTransposeEffort = 400'000;
// What must be done for any bound at all may take so much.
constexpr int64_t kMostEffort = 300'000;

constexpr int64_t kLargestSmallSize = 4;
// Up to here a literal in a parameter may well be an axis, or a size that the pattern fixes.
constexpr int64_t kLargestRank = 8;
// A literal from here on is no size that a tensor can have.
constexpr int64_t kNoSize = INT32_MAX;

std::vector<int64_t> Between(int64_t first, int64_t last) {
  std::vector<int64_t> numbers(last - first + 1);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

class Proof {
 public:
  Proof(const std::shared_ptr<const Catalog>& catalog, const Rule& rule,
        std::span<const verify::Sample> tests, const Options& options,
        absl::FunctionRef<void()> pulse)
      : options_(options),
        summary_(rule),
        sites_(verify::SitesIn(summary_, tests)),
        under_test_{catalog, summary_, sites_},
        literals_(rule),
        cases_(rule, literals_, pulse),
        outcome_{&rule} {}

  Outcome Run() {
    if (Search() && CheckSeeds() && VaryBases() && PassLiterals() && ListBoxes()) {
      outcome_.kind = Outcome::kProved;
      outcome_.bound.parts.push_back(
          DescribeVariations(outcome_.bound.bases.size(), sizes_, numbers_));
      if (cases_.skips_empty_tensors)
        outcome_.bound.parts.emplace_back(
            "but not where runtimes disagree on a new node of an empty tensor");
    } else if (cases_.failure) {
      const auto& [form, finding] = *cases_.failure;
      outcome_.counterexample = cases_.checker().Refute(form, finding, under_test_);
      if (!outcome_.counterexample) outcome_.reason = finding.reason;
      if (!outcome_.counterexample) outcome_.place = form.ToString();
    }
    if (outcome_.counterexample) outcome_.kind = Outcome::kRefuted;
    if (outcome_.kind != Outcome::kProved) outcome_.bound = {};
    outcome_.cases = cases_.proved();
    return std::move(outcome_);
  }

 private:
  bool Open(std::string reason) {
    outcome_.reason = std::move(reason);
    return false;
  }
  int64_t Deadline(int64_t effort) const { return cases_.effort() + options_.effort * effort; }

  // The search refutes most wrong rules, and finds graphs on which the others fire.
  bool Search() {
    Seeds seeds(summary_.rule);
    verify::RuleUnderTest searching = under_test_;
    searching.on_instance = [&](const verify::Case& instance) { seeds.Offer(instance); };
    verify::SearchResult found = verify::Search(searching, options_.instances, options_.keep,
                                                verify::Key{} / options_.seed / 0);
    outcome_.kept = std::move(found.kept);
    outcome_.counterexample = std::move(found.counterexample);
    if (outcome_.counterexample) return false;
    if (found.instances == 0) return Open(found.nearest.reason);
    seeds_ = seeds.Take();
    if (seeds_.empty()) return Open(seeds.obstacle());
    for (size_t i = 0; i < found.reached.size(); ++i) {
      if (!found.reached[i] && summary_.alternatives[i].dialect == nullptr)
        unreached_ = summary_.alternatives[i].text;
    }
    return true;
  }

  bool CheckSeeds() {
    const int64_t deadline = Deadline(kSeedEffort);
    const int64_t limit = cases_.effort() + kMostEffort;
    std::set<std::string> structures;
    for (const Form& seed : seeds_) {
      const bool is_new = structures.insert(seed.Structure()).second;
      if (cases_.effort() > (is_new ? limit : deadline)) break;
      Learn(seed);
      std::vector<Form> forms = {WithFreeConstants(seed, cases_.checker(), literals_, {})};
      if (!literals_.tested.empty())
        forms.push_back(WithFreeConstants(seed, cases_.checker(), literals_, literals_.tested));
      for (Form& form : forms) {
        const int64_t proved = cases_.proved();
        if (!cases_.Check(form)) return false;
        const bool fires = cases_.proved() > proved;
        if (!cases_.CheckWithKin(form)) return false;
        if (fires) bases_.push_back(std::move(form));
      }
    }
    return !bases_.empty() || Open("it only fired for particular values that it does not name");
  }

  void Learn(const Form& seed) {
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

  bool VaryBases() {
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

  // Takes sizes and integers to both sides of each literal that may be compared with one.
  bool PassLiterals() {
    const Curiosity asked = cases_.tally.curiosity;
    Stance beyond;
    for (const int64_t literal : literals_.integers) {
      const bool is_placed =
          literals_.structural.contains(literal) || asked.placed.contains(literal);
      if (literal < kLargestSmallSize || (!is_placed && !asked.compared.contains(literal)))
        continue;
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
    if (!beyond.blurred.empty()) {
      const std::vector<int64_t> blurred(beyond.blurred.begin(), beyond.blurred.end());
      outcome_.bound.parts.push_back(
          Cat("either outcome of comparing a size with ", Ranges(blurred)));
    }
    return true;
  }

  // Returns the form with its sizes as small as lets the rule fire, but none below `least`.
  Form Shrunk(Form form, int64_t least) {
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

  // Returns whether each axis of a graph could be made longer than the literal, or nothing if a
  // case failed.
  std::optional<bool> Pass(int64_t literal) {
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

  // Returns whether every form of the box was proved by the deadline.
  bool Covers(const Box& box, const Stance& stance, int64_t deadline) {
    const auto may_try = [&] {
      cases_.checker().AddEffort(1);
      return cases_.effort() < deadline && !cases_.tally.is_partial;
    };
    cases_.tally = {};
    const BoxRequest request = {under_test_.catalog, summary_, literals_, under_test_.knowledge,
                                may_try};
    return ForEachForm(request, box,
                       [&](const Form& form) {
                         seen_.integers |= HasIntegers(form) && !stance.keeps_rank;
                         has_several_leaves_ |= std::ranges::count(form.is_free, true) > 1;
                         if (!stance.any_size) return cases_.CheckWithKin(form);
                         return cases_.CheckWithKin(
                             WithInputsDeclared(form, stance.keeps_rank ? Declared::kByOwnNames
                                                                        : Declared::kWithoutRank),
                             stance);
                       }) &&
           !cases_.tally.is_partial;
  }

  static bool HasIntegers(const Form& form) {
    return !VaryIntegers(form, {{0}}, [](const Form&) { return false; });
  }

  // The types and the opset of the first base, and all opsets.
  Box UsualBox() const {
    Box box = {.max_rank = 1, .sizes = Between(0, 2), .numbers = Between(-1, 2)};
    const Form& base = bases_[0];
    for (size_t i = 0; i < base.is_free.size(); ++i) {
      if (base.is_free[i]) box.types |= DTypeBit(base.sample.values[i].tensor.dtype());
    }
    if ((box.types & ~DTypeBit(DType::kBool)) != 0) box.types &= ~DTypeBit(DType::kBool);
    if (box.types == 0) box.types = DTypeBit(DType::kF32);
    const Dialect& dialect = *base.sample.dialect;
    if (dialect.newest > 0)
      box.versions = {verify::ToGraph(base.sample).VersionOf(dialect, Graph::kMain)};
    return box;
  }

  // Returns the box with all element types, and with all opsets if there are any.
  std::vector<Box> Widened(const Box& usual) const {
    std::vector<Box> boxes = {usual};
    boxes[0].types = kNumericTypes;
    if (usual.versions.empty()) return boxes;
    boxes.push_back(usual);
    const std::vector<int64_t> all = Between(1, bases_[0].sample.dialect->newest);
    boxes[1].versions.assign(all.begin(), all.end());
    return boxes;
  }

  // A failure here only means that small cases do not stand for large ones.
  void TryEverySize(const Box& usual) {
    if (summary_.roots.size() > 1) return;
    const auto covers = [&](const Box& box, const Stance& stance, int64_t effort) {
      const bool is_covered = Covers(box, stance, Deadline(effort)) && cases_.tally.fired > 0;
      cases_.failure.reset();
      return is_covered;
    };
    const auto claim = [&](std::string_view sizes, const Box& box) {
      outcome_.bound.parts.push_back(Describe(sizes, box, seen_));
      outcome_.bound.has_every_size = true;
    };
    const auto stands_for_more = [&](const Stance& stance) {
      const bool holds = cases_.Check(bases_[0], stance);
      cases_.failure.reset();
      return holds;
    };
    if (const Stance elementwise = {.any_size = true}; stands_for_more(elementwise)) {
      if (!covers(usual, elementwise, 4 * kBoxEffort)) return;
      for (const Box& box : Widened(usual)) {
        if (covers(box, elementwise, 2 * kBoxEffort)) claim("every size at every rank", box);
      }
      if (!outcome_.bound.has_every_size) claim("every size at every rank", usual);
      return;
    }
    const Stance transposing = {.any_size = true, .keeps_rank = true};
    if (!stands_for_more(transposing)) return;
    // With one leaf and no question about sizes, an axis of one is just a part of one of two.
    Box box = usual;
    box.max_rank = 2;
    box.sizes = {1, 2};
    has_several_leaves_ = false;
    if (!covers(box, transposing, 2 * kBoxEffort)) return;
    const bool is_plain = !has_several_leaves_ && !cases_.tally.curiosity.about_sizes;
    if (is_plain) box.sizes = {2};
    constexpr int kHighestRank = 5;
    for (Box higher = box; ++higher.max_rank <= kHighestRank; box = higher) {
      if (!covers(higher, transposing, is_plain ? kTransposeEffort : 2 * kBoxEffort)) break;
    }
    claim(Cat("every size at each rank up to ", box.max_rank), box);
    outcome_.bound.has_every_size = box.max_rank == kHighestRank;
  }

  bool ListBoxes() {
    const Box usual = UsualBox();
    for (const Pattern* root : summary_.roots) {
      ForEachPart(*root,
                  [&](const Pattern& part) { seen_.repeats |= part.Is<RepetitionPattern>(); });
    }
    std::vector<std::string> blurred = std::exchange(outcome_.bound.parts, {});
    TryEverySize(usual);
    bool has_box = !outcome_.bound.parts.empty();
    const int64_t deadline = Deadline(kBoxEffort);
    const auto add = [&](const Box& box) {
      if (!Covers(box, {}, deadline)) return false;
      if (cases_.tally.fired > 0)
        outcome_.bound.parts.push_back(Describe(DescribeShapes(box), box, seen_));
      has_box |= cases_.tally.fired > 0;
      return true;
    };
    // Each rank's box holds the one before, so only the last is named.
    Box box = usual;
    const size_t named = outcome_.bound.parts.size();
    for (; !outcome_.bound.has_every_size && box.max_rank <= 5 && add(box); ++box.max_rank) {
      if (outcome_.bound.parts.size() > named + 1)
        outcome_.bound.parts.erase(outcome_.bound.parts.begin() + named);
    }
    if (cases_.failure) return false;
    if (!unreached_.empty() && !has_box)
      return Open(Cat("no graph was found on which it fires through `", unreached_, '`'));
    std::ranges::move(blurred, std::back_inserter(outcome_.bound.parts));
    if (!passed_numbers_.empty()) {
      outcome_.bound.parts.push_back(
          DescribePassing({passed_sizes_.begin(), passed_sizes_.end()},
                          {passed_numbers_.begin(), passed_numbers_.end()}));
    }
    return true;
  }

  const Options& options_;
  const verify::RuleSummary summary_;
  const std::vector<verify::Case> sites_;
  verify::RuleUnderTest under_test_;
  const Literals literals_;
  Cases cases_;
  Outcome outcome_;

  std::vector<Form> seeds_;
  std::vector<Form> bases_;  // The seeds on which the rule fires once their constants are free.
  std::vector<Form> small_bases_;
  std::string unreached_;  // A branch of a `|` that no instance took.
  std::vector<int64_t> sizes_, numbers_;
  std::set<int64_t> passed_sizes_, passed_numbers_;
  Seen seen_;
  bool has_several_leaves_ = false;
};

}  // namespace

Outcome ProveRule(const std::shared_ptr<const Catalog>& catalog, const Rule& rule,
                  std::span<const verify::Sample> tests, const Options& options,
                  absl::FunctionRef<void()> pulse) {
  if (rule.approximate && std::ranges::count(options.even_if_approximate, rule.name) == 0)
    return {.rule = &rule, .reason = "it is `approximate`, so it may change results"};
  return Proof(catalog, rule, tests, options, pulse).Run();
}

}  // namespace graft::prove
