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

}  // namespace

void Profile::Grow(size_t order) { tallies_.resize(std::max(order + 1, 2 * tallies_.size())); }

void Profile::AddSample(const Transform& transform, std::chrono::duration<double> time) {
  Tally& tally = TallyOf(transform);
  const int64_t weight = tally.attempts - std::exchange(tally.accounted, tally.attempts);
  accounted_ += weight;
  tally.transform = &transform;
  tally.seconds += time.count() * static_cast<double>(weight);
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
