// The cases that are all that the patterns match within ranges, and those that stand for every
// size.
#include "tools/prove/cases/domains.h"
#include "tools/prove/proof.h"
#include "tools/prove/sizes/every_size.h"

namespace graft::prove {
namespace {

// See Checker::effort.
constexpr int64_t kBoxEffort = 15'000;
constexpr int64_t kTransposeEffort = 400'000;
constexpr int64_t kUnknownSizesEffort = 600'000;

constexpr int kHighestRank = 5;

}  // namespace

bool Proof::ListBoxes() {
  const Box usual = UsualBox();
  for (const Pattern* root : summary_.roots) {
    ForEachPart(*root, [&](const Pattern& part) { seen_.repeats |= part.Is<RepetitionPattern>(); });
  }
  TryEverySize(usual);
  if (!cases_.failure && !outcome_.bound.has_every_size) TryUnknownSizes(usual);
  if (cases_.failure) return false;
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
  for (; !outcome_.bound.has_every_size && box.max_rank <= kHighestRank && add(box);
       ++box.max_rank) {
    if (outcome_.bound.parts.size() > named + 1)
      outcome_.bound.parts.erase(outcome_.bound.parts.begin() + named);
  }
  if (cases_.failure) return false;
  if (!unreached_.empty() && !has_box)
    return Open(Cat("no graph was found on which it fires through `", unreached_, '`'));
  if (!blurred_.empty()) {
    const std::vector<int64_t> blurred(blurred_.begin(), blurred_.end());
    outcome_.bound.parts.push_back(
        Cat("either outcome of comparing a size with ", Ranges(blurred)));
  }
  if (!passed_numbers_.empty()) {
    outcome_.bound.parts.push_back(
        DescribePassing({passed_sizes_.begin(), passed_sizes_.end()},
                        {passed_numbers_.begin(), passed_numbers_.end()}));
  }
  return true;
}

void Proof::TryEverySize(const Box& usual) {
  if (summary_.roots.size() > 1) return;
  const auto covers = [&](const Box& box, const Stance& stance, int64_t effort) {
    if (cases_.failure) return false;
    const bool is_covered = Covers(box, stance, Deadline(effort)) && cases_.tally.fired > 0;
    // Unless the small case fails in its own right.
    if (const std::optional<Cases::Failure> failure = std::exchange(cases_.failure, {}))
      cases_.Check(failure->form);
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
  for (Box higher = box; ++higher.max_rank <= kHighestRank; box = higher) {
    if (!covers(higher, transposing, is_plain ? kTransposeEffort : 2 * kBoxEffort)) break;
  }
  claim(Cat("every size at each rank up to ", box.max_rank), box);
  outcome_.bound.has_every_size = box.max_rank == kHighestRank;
}

void Proof::TryUnknownSizes(const Box& usual) {
  sizes::EverySize prover(summary_, bases_[0].sample, pulse_);
  const DType dtype = TypesIn(usual.types)[0];
  sizes::EverySize::Result best;
  int reached = 0;
  for (int rank = 2; rank <= kHighestRank; ++rank) {
    const int64_t before = prover.effort();
    sizes::EverySize::Result result =
        prover.Prove({rank, dtype}, options_.effort * kUnknownSizesEffort, literals_.tags);
    for (const Form& suspect : result.suspects) {
      if (cases_.CheckWithKin(suspect)) continue;
      // The bound does not take in this graph, so only a counterexample counts.
      if (cases_.checker().Refute(cases_.failure->form, cases_.failure->finding, under_test_))
        return;
      cases_.failure.reset();
    }
    if (!result.is_proved) break;
    best = std::move(result);
    reached = rank;
    // Each rank takes several times the work of the one before.
    if (3 * (prover.effort() - before) > options_.effort * kUnknownSizesEffort) break;
  }
  if (best.fired == 0) return;
  outcome_.cases += best.fired;
  outcome_.bound.has_every_size = reached == kHighestRank;
  outcome_.bound.parts.push_back(
      DescribeUnknownSizes({reached, dtype}, usual.versions, best.has_lists, best.has_axes));
}

bool Proof::Covers(const Box& box, const Stance& stance, int64_t deadline) {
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

bool Proof::HasIntegers(const Form& form) {
  return !VaryIntegers(form, {{0}}, [](const Form&) { return false; });
}

Box Proof::UsualBox() const {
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

std::vector<Box> Proof::Widened(const Box& usual) const {
  std::vector<Box> boxes = {usual};
  boxes[0].types = kNumericTypes;
  if (usual.versions.empty()) return boxes;
  boxes.push_back(usual);
  const std::vector<int64_t> all = Between(1, bases_[0].sample.dialect->newest);
  boxes[1].versions.assign(all.begin(), all.end());
  return boxes;
}

}  // namespace graft::prove
