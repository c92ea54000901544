// How often each rule was tried in a run, and how long that took.
//
// Counts are exact. Reading the clock costs as much as a quick attempt, so in a long run the
// attempts of quick rules are timed only now and then, and stand for those in between.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "engine/program/program.h"

namespace graft {

class Profile {
 public:
  struct Entry {
    const Transform* transform = nullptr;
    int64_t attempts = 0;  // For a pass: its turns.
    // The attempts in which the pattern and the conditions held. For a pass: the changes it tried.
    int64_t matches = 0;
    int64_t taken_back = 0;
    double seconds = 0;
  };

  // Of the transforms that were tried, in file order.
  std::vector<Entry> Entries() const;

  // ---- For the session.

  // Calls `attempt`, and returns what it does.
  template <typename Attempt>
  bool Measure(const Transform& transform, Attempt attempt) {
    Tally& tally = TallyOf(transform);
    if (++tally.attempts < tally.next_sample) return attempt();
    const Clock::time_point start = Clock::now();
    const bool result = attempt();
    AddSample(transform, Clock::now() - start);
    return result;
  }
  void CountMatch(const Transform& transform) { ++TallyOf(transform).matches; }
  void CountTakenBack(const Transform& transform) { ++TallyOf(transform).taken_back; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Tally : Entry {
    int64_t next_sample = 0;  // The attempt to time next.
    int64_t accounted = 0;    // The attempts that `seconds` stands for.
  };

  Tally& TallyOf(const Transform& transform) {
    if (static_cast<size_t>(transform.order) >= tallies_.size()) Grow(transform.order);
    return tallies_[transform.order];
  }
  void Grow(size_t order);
  void AddSample(const Transform& transform, std::chrono::duration<double> time);

  std::vector<Tally> tallies_;  // By Transform::order.
  int64_t accounted_ = 0;       // Of all transforms.
};

}  // namespace graft
