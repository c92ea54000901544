// The decisions from which an instance is generated.
//
// Each has a key that names its place, so a trace can be played again with a few of them changed:
// that is how instances are mutated and shrunk. Option 0 of a decision is its simplest.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

namespace graft::verify {

// A hashed path. It depends on no address, so it is the same in every run.
struct Key {
  uint64_t hash = 0;

  Key operator/(uint64_t step) const;
  Key operator/(std::string_view step) const;
};

// The standard's engines take longer to seed than an instance takes to build, and its
// distributions differ between libraries.
class Random {
 public:
  explicit Random(Key seed) : seed_(seed) {}

  uint64_t Next() { return (seed_ / count_++).hash; }
  int Below(size_t count) { return static_cast<int>(Next() % count); }
  double Unit() { return 0x1p-53 * static_cast<double>(Next() >> 11); }
  bool Chance(double probability) { return Unit() < probability; }

 private:
  Key seed_;
  uint64_t count_ = 0;
};

struct Decision {
  uint64_t key;
  int value;
  int options;
  bool rolled = false;  // It was drawn in this attempt, rather than taken over from an earlier one.
};

struct Trace {
  std::vector<Decision> decisions;
  Key salt;  // Seeds the inputs' elements.
};

// How well each option has done, so that the hopeless ones are seldom tried again.
class OptionStats {
 public:
  // `reward` is between 0 and 1.
  void Credit(const Decision& decision, double reward);
  void Discount(uint64_t key, std::span<double> weights) const;

 private:
  struct Tally {
    double tries = 0;
    double reward = 0;
  };
  absl::flat_hash_map<uint64_t, std::vector<Tally>> tallies_;
};

class Choices {
 public:
  // Plays `trace` again. What it does not decide gets its simplest option.
  explicit Choices(const Trace& trace);
  // Plays `trace` again, and leaves what it does not decide to chance.
  Choices(const Trace& trace, Random& random, OptionStats& stats);

  // Makes the decision come out another way.
  void Change(const Decision& decision) { held_[decision.key] = {decision.value, kAvoided}; }
  // New decisions get their simplest option, unless they have been taken back.
  void PreferSimplest() { simplest_ = true; }

  // Returns an index into `weights`, of which at least one is positive.
  int Pick(Key key, std::span<const double> weights);
  int Pick(Key key, std::initializer_list<double> weights) {
    return Pick(key, {weights.begin(), weights.size()});
  }
  int Below(Key key, size_t count);
  bool Maybe(Key key, double probability) { return Pick(key, {1 - probability, probability}) == 1; }
  template <typename Items>
  const auto& OneOf(Key key, const Items& items) {
    return items[Below(key, std::size(items))];
  }

  size_t Here() const { return trace_.decisions.size(); }
  // Takes back the decisions since `mark`, which have now failed so many times. Returns false if
  // they cannot come out differently.
  bool Retry(size_t mark, int failures);
  // Tells the statistics how the attempt ended.
  void Credit(double reward);

  const Trace& trace() const { return trace_; }

 private:
  enum State : uint8_t { kInherited, kRolled, kAvoided, kTakenBack };
  struct Held {
    int value;
    State state;
  };

  int Roll(Key key, std::span<const double> weights, int avoided);

  Random* random_ = nullptr;
  OptionStats* stats_ = nullptr;
  bool simplest_ = false;
  absl::flat_hash_map<uint64_t, Held> held_;
  Trace trace_;
};

}  // namespace graft::verify
