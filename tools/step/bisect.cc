#include "tools/step/bisect.h"

#include <bit>
#include <set>

namespace graft {
namespace {

// The middle of the longest stretch without a try, if there is any.
std::optional<size_t> NextTry(const Boundary& boundary, const std::set<size_t>& tried) {
  size_t start = 0;
  size_t length = 1;
  for (auto from = tried.find(boundary.good); *from != boundary.bad; ++from) {
    if (const size_t gap = *std::next(from) - *from; gap > length) {
      start = *from;
      length = gap;
    }
  }
  return length > 1 ? std::optional(start + length / 2) : std::nullopt;
}

}  // namespace

absl::StatusOr<Boundary> Bisect(size_t rewrites, std::string detail,
                                absl::FunctionRef<absl::StatusOr<Assessment>(size_t)> judge) {
  Boundary boundary = {.bad = rewrites, .detail = std::move(detail)};
  std::set<size_t> tried = {0, rewrites};
  for (int64_t patience = 4 * std::bit_width(rewrites); patience > 0;) {
    const std::optional<size_t> next = NextTry(boundary, tried);
    if (!next) break;
    tried.insert(*next);
    ++boundary.tries;
    GRAFT_ASSIGN(Assessment judgement, judge(*next));
    if (judgement.kind == Assessment::kGood) {
      boundary.good = *next;
    } else if (judgement.kind == Assessment::kBad) {
      boundary.bad = *next;
      boundary.detail = std::move(judgement.detail);
    } else {
      boundary.unknown = std::move(judgement.detail);
      --patience;
    }
  }
  return boundary;
}

Assessment ResultJudge::Judge(ModelAtStep& moment) {
  std::optional<int> only_trial;
  if (difference_ && !difference_->trials.empty()) only_trial = difference_->trials.back().number;
  const Comparison comparison = reference_.Compare(moment.model.graph, &moment.matched, only_trial);
  trials_ = comparison.trials;
  if (comparison.verdict == Comparison::kDifferent) {
    difference_ = comparison;
    return {Assessment::kBad, comparison.detail};
  }
  const bool good =
      comparison.verdict == Comparison::kEqual ||
      (difference_ && std::ranges::count(comparison.agreeing, difference_->differing) > 0);
  return {good ? Assessment::kGood : Assessment::kUnknown, comparison.detail};
}

}  // namespace graft
