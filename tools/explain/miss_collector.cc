#include "tools/explain/miss_collector.h"

namespace graft::explain {

bool MissCollector::IsOfInterest(const TracedAttempt& traced) const {
  return !at_ || traced.lineage == at_ || std::ranges::count(traced.reached, at_) > 0;
}

void MissCollector::AddFiring(const TracedAttempt& traced) {
  fired_at_.insert(traced.lineage);
  if (IsOfInterest(traced))
    fired_.push_back({traced.rule, traced.root, traced.rewrites, traced.matched});
}

void MissCollector::AddMiss(TracedAttempt traced) {
  if (!IsOfInterest(traced)) return;
  const auto found = misses_.find(traced.lineage);
  if (found == misses_.end() || found->second.progress < traced.progress)
    misses_[traced.lineage] = std::move(traced);
}

void MissCollector::Finish(WhyReport& explanation) {
  std::vector<const TracedAttempt*> ranked;
  for (const auto& [lineage, miss] : misses_) {
    // Where the rule does fire, its inner nodes beneath another operator are no news.
    if (miss.has_other_root() && !fired_at_.empty() && lineage != at_) continue;
    if (!fired_at_.contains(lineage) || miss.reason == Reason::kOnce) ranked.push_back(&miss);
  }
  // That the node asked about is no root matters only if nothing else reaches it.
  if (ranked.size() + fired_.size() > 1)
    std::erase_if(ranked, [](const TracedAttempt* s) {
      return s->progress.stage == AttemptProgress::kOtherRoot;
    });
  // A node that a `let` cannot build is as near a miss as a refused replacement.
  std::ranges::stable_sort(ranked, std::greater(), [](const TracedAttempt* s) {
    return s->reason == Reason::kRefused ? std::max(s->progress, {AttemptProgress::kReplacement})
                                         : s->progress;
  });

  // Beside a nearer miss or a firing, it hardly matters which other operator a bare root has above
  // it.
  const auto is_far = [](const TracedAttempt* s) {
    return s->reason == Reason::kOperator && s->matched.size() == 1 && s->hint.empty();
  };
  const bool has_nearer = !fired_.empty() || !std::ranges::all_of(ranked, is_far);

  using Key =
      std::tuple<const Transform*, Reason, const SourceFile*, uint32_t, uint32_t, std::string_view>;
  absl::flat_hash_map<Key, size_t> groups;
  for (const TracedAttempt* miss : ranked) {
    const auto gist = has_nearer && is_far(miss) ? std::string_view() : miss->gist;
    const Key key = {miss->rule,       miss->reason,   miss->span.file,
                     miss->span.begin, miss->span.end, gist};
    const auto [group, is_new] = groups.try_emplace(key, explanation.misses.size());
    if (is_new) explanation.misses.push_back({*miss});
    explanation.misses[group->second].roots.push_back(miss->root);
  }
  explanation.fired = std::move(fired_);
}

}  // namespace graft::explain
