// The limit on what one evaluation may allocate and compute.
#pragma once

#include <algorithm>
#include <cstdint>

namespace graft {

// One attempt at a rule has one budget, which grows with the model's largest constant so that any
// real weight can be worked on. Spend is called before allocating.
class Budget {
 public:
  static constexpr int64_t kBaseBytes = int64_t{128} << 20;
  static constexpr int64_t kBaseSteps = int64_t{1} << 30;
  // Arithmetic widens a constant up to eightfold, and a rule does several steps of it.
  static constexpr int64_t kBytesPerConstantByte = 64;
  // A step is about one multiplication in a kernel; one item of a list costs this many.
  static constexpr int64_t kStepsPerItem = 64;

  explicit Budget(int64_t largest_constant)
      : byte_limit_(kBaseBytes + kBytesPerConstantByte * largest_constant),
        step_limit_(kBaseSteps + kBytesPerConstantByte * largest_constant) {}

  void Renew() { bytes_ = steps_ = 0, exhausted_ = false; }

  // Spends so much and returns true, or spends nothing and returns false if less is left.
  bool Spend(int64_t bytes, int64_t steps) {
    if (bytes < 0 || steps < 0 || bytes > byte_limit_ - bytes_ || steps > step_limit_ - steps_) {
      exhausted_ = true;
      return false;
    }
    bytes_ += bytes;
    steps_ += steps;
    return true;
  }
  bool SpendItems(int64_t count) {
    constexpr int64_t kBytesPerItem = 32;
    count = std::min(count, kBaseSteps);
    return Spend(count * kBytesPerItem, count * kStepsPerItem);
  }

  // Returns whether a Spend has failed since Renew.
  bool exhausted() const { return exhausted_; }
  int64_t bytes_spent() const { return bytes_; }
  int64_t steps_spent() const { return steps_; }
  int64_t byte_limit() const { return byte_limit_; }
  int64_t step_limit() const { return step_limit_; }

 private:
  int64_t byte_limit_;
  int64_t step_limit_;
  int64_t bytes_ = 0;
  int64_t steps_ = 0;
  bool exhausted_ = false;
};

inline constexpr const char* kOverBudget = "the evaluation is over its size or step budget";

}  // namespace graft
