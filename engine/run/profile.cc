#include "engine/run/profile.h"

#include <algorithm>

namespace graft {
namespace {

// Beside an attempt this long, the clock costs under one percent.
constexpr double kSlowSeconds = 8e-6;
// A run of fewer attempts is timed whole. Each further so many widen the gaps by one.
constexpr int64_t kAttemptsPerGap = 1024;
// A prime, so that the samples do not fall in step with a network's repeated blocks.
constexpr int64_t kMaxGap = 61;
// A sample stands for no more than this in each attempt that was not timed. A longer one was
// probably interrupted, and if not, the attempts that follow it are all timed.
constexpr double kMaxGuessSeconds = 8 * kSlowSeconds;

}  // namespace

Profile::Tally& Profile::TallyOf(const Transform& transform) {
  const size_t order = transform.order;
  if (order >= tallies_.size()) tallies_.resize(std::max(order + 1, 2 * tallies_.size()));
  return tallies_[order];
}

void Profile::TryBegins(const Transform& transform) {
  Tally& tally = TallyOf(transform);
  if (++tally.attempts >= tally.next_sample) start_ = Clock::now();
}

void Profile::TryEnds(Session& /*session*/, const Transform& transform, int64_t matches) {
  Tally& tally = TallyOf(transform);
  tally.matches += matches;
  if (tally.attempts >= tally.next_sample) AddSample(transform, Clock::now() - start_);
}

void Profile::Rewrote(Session& /*session*/, const RewriteEvent& event) {
  history_.push_back(&event.transform);
}

void Profile::TookBack(Session& /*session*/, size_t kept, TakenBack /*why*/) {
  for (; history_.size() > kept; history_.pop_back()) ++TallyOf(*history_.back()).taken_back;
}

void Profile::AddSample(const Transform& transform, std::chrono::duration<double> time) {
  Tally& tally = TallyOf(transform);
  const int64_t weight = tally.attempts - std::exchange(tally.accounted, tally.attempts);
  accounted_ += weight;
  tally.transform = &transform;
  tally.seconds +=
      time.count() + std::min(time.count(), kMaxGuessSeconds) * static_cast<double>(weight - 1);
  const bool always = transform.kind == Transform::Kind::kPass ||
                      tally.seconds > kSlowSeconds * static_cast<double>(tally.attempts);
  tally.next_sample =
      tally.attempts + (always ? 1 : std::min(1 + accounted_ / kAttemptsPerGap, kMaxGap));
}

std::vector<Profile::Entry> Profile::Entries() const {
  std::vector<Entry> entries;
  for (const Tally& tally : tallies_) {
    if (tally.transform == nullptr) continue;
    entries.push_back(tally);
    entries.back().seconds *=
        static_cast<double>(tally.attempts) / static_cast<double>(tally.accounted);
  }
  return entries;
}

}  // namespace graft
