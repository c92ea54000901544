// How often each rule was tried in a run, and how long that took.
//
// Counts are exact. Reading the clock costs as much as a quick attempt, so in a long run the
// attempts of quick rules are timed only now and then, and stand for those in between.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "engine/run/observer.h"

namespace graft {

class Profile final : public Observer {
 public:
  struct Entry {
    const Transform* transform = nullptr;
    int64_t attempts = 0;  // A pass's attempts are its turns.
    // A rule's matches are the attempts in which its pattern and conditions held. A pass's are the
    // changes that it tried.
    int64_t matches = 0;
    int64_t taken_back = 0;
    double seconds = 0;
  };

  // Returns an entry for each transform that was tried, in file order.
  std::vector<Entry> Entries() const;

  bool ReadsDetails() const override { return false; }
  void TryBegins(const Transform& transform) override;
  void TryEnds(Session& session, const Transform& transform, int64_t matches) override;
  void Rewrote(Session& session, const RewriteEvent& event) override;
  void TookBack(Session& session, size_t kept, TakenBack why) override;

 private:
  using Clock = std::chrono::steady_clock;

  struct Tally : Entry {
    int64_t next_sample = 0;  // The attempt to time next.
    int64_t accounted = 0;    // The attempts that `seconds` stands for.
  };

  Tally& TallyOf(const Transform& transform);
  void AddSample(const Transform& transform, std::chrono::duration<double> time);

  std::vector<Tally> tallies_;             // By Transform::order.
  int64_t accounted_ = 0;                  // The sum over all tallies.
  Clock::time_point start_;                // When the attempt that is being timed began.
  std::vector<const Transform*> history_;  // The transform of each rewrite that stands.
};

}  // namespace graft
