#include "tools/explain/findings.h"

namespace graft::why {

bool Findings::IsOfInterest(const Sighting& sighting) const {
  return !at_ || sighting.lineage == at_ || std::ranges::count(sighting.reached, at_) > 0;
}

void Findings::AddFiring(const Sighting& sighting) {
  fired_at_.insert(sighting.lineage);
  if (IsOfInterest(sighting))
    fired_.push_back({sighting.rule, sighting.root, sighting.rewrites, sighting.matched});
}

void Findings::AddMiss(Sighting sighting) {
  if (!IsOfInterest(sighting)) return;
  const auto found = misses_.find(sighting.lineage);
  if (found == misses_.end() || found->second.progress < sighting.progress)
    misses_[sighting.lineage] = std::move(sighting);
}

void Findings::Finish(Explanation& explanation) {
  std::vector<const Sighting*> ranked;
  for (const auto& [lineage, miss] : misses_) {
    if (!fired_at_.contains(lineage) || miss.reason == Reason::kOnce) ranked.push_back(&miss);
  }
  // That the node asked about is no root matters only if nothing else reaches it.
  if (ranked.size() + fired_.size() > 1)
    std::erase_if(ranked,
                  [](const Sighting* s) { return s->progress.stage == Progress::kOtherRoot; });
  // A node that a `let` cannot build is as near a miss as a refused replacement.
  std::ranges::stable_sort(ranked, std::greater(), [](const Sighting* s) {
    return s->reason == Reason::kRefused ? std::max(s->progress, {Progress::kReplacement})
                                         : s->progress;
  });

  // Beside a nearer miss or a firing, it hardly matters which other operator a bare root has above
  // it.
  const auto is_far = [](const Sighting* s) {
    return s->reason == Reason::kOperator && s->matched.size() == 1 && s->hint.empty();
  };
  const bool has_nearer = !fired_.empty() || !std::ranges::all_of(ranked, is_far);

  using Key =
      std::tuple<const Transform*, Reason, const SourceFile*, uint32_t, uint32_t, std::string_view>;
  absl::flat_hash_map<Key, size_t> groups;
  for (const Sighting* miss : ranked) {
    const auto gist = has_nearer && is_far(miss) ? std::string_view() : miss->gist;
    const Key key = {miss->rule,       miss->reason,   miss->span.file,
                     miss->span.begin, miss->span.end, gist};
    const auto [group, is_new] = groups.try_emplace(key, explanation.misses.size());
    if (is_new) explanation.misses.push_back({*miss});
    explanation.misses[group->second].roots.push_back(miss->root);
  }
  explanation.fired = std::move(fired_);
}

}  // namespace graft::why
