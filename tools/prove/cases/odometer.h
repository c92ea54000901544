// Lists every way in which a piece of code can make its choices, by running it once for each.
#pragma once

#include <cstddef>
#include <iterator>
#include <utility>
#include <vector>

namespace graft::prove {

// Counts through all sequences of choices. What is not asked is not counted, so a form that fails
// early stands for all that begin like it.
class Odometer {
 public:
  // `count` is positive.
  size_t Choose(size_t count) {
    if (count == 1) return 0;
    if (next_ == digits_.size()) digits_.emplace_back(0, count);
    return digits_[next_++].first;
  }
  template <typename Items>
  auto OneOf(const Items& items) {
    return std::data(items)[Choose(std::size(items))];
  }

  // Moves on to the next sequence, or returns false if there is none.
  bool Advance() {
    next_ = 0;
    while (!digits_.empty() && ++digits_.back().first == digits_.back().second) digits_.pop_back();
    return !digits_.empty();
  }

 private:
  std::vector<std::pair<size_t, size_t>> digits_;  // Each choice, and how many there were.
  size_t next_ = 0;
};

}  // namespace graft::prove
