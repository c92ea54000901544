#include "tools/verify/choices.h"

#include <algorithm>
#include <numeric>

#include <absl/container/inlined_vector.h>

namespace graft::verify {
namespace {

using Weights = absl::InlinedVector<double, 32>;

}  // namespace

Key Key::operator/(uint64_t step) const {
  // The finalizer of SplitMix64.
  uint64_t bits = hash + (step + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return {bits ^ (bits >> 31)};
}

Key Key::operator/(std::string_view step) const {
  uint64_t bits = 0;
  for (const unsigned char c : step) bits = bits * 0x100000001b3 + c;
  return *this / bits;
}

void OptionStats::Credit(const Decision& decision, double reward) {
  std::vector<Tally>& tallies = tallies_[decision.key];
  tallies.resize(std::max<size_t>(tallies.size(), decision.options));
  tallies[decision.value].tries += 1;
  tallies[decision.value].reward += reward;
}

// An option is never favoured, which would narrow the search, nor ruled out.
void OptionStats::Discount(uint64_t key, std::span<double> weights) const {
  const auto found = tallies_.find(key);
  if (found == tallies_.end()) return;
  Tally all;
  for (const Tally& one : found->second) all = {all.tries + one.tries, all.reward + one.reward};
  for (size_t i = 0; i < std::min(weights.size(), found->second.size()); ++i) {
    const Tally& one = found->second[i];
    const double lift = (one.reward + 1) / (one.tries * all.reward / all.tries + 1);
    weights[i] *= std::clamp(1.5 * lift, 0.03, 1.0);
  }
}

Choices::Choices(const Trace& trace) : trace_{{}, trace.salt} {
  held_.reserve(trace.decisions.size() + 32);
  trace_.decisions.reserve(trace.decisions.size() + 32);
  for (const Decision& decision : trace.decisions)
    held_[decision.key] = {decision.value, kInherited};
}

Choices::Choices(const Trace& trace, Random& random, OptionStats& stats) : Choices(trace) {
  random_ = &random;
  stats_ = &stats;
  trace_.salt = {random.Next()};
}

int Choices::Pick(Key key, std::span<const double> weights) {
  const auto [entry, is_new] = held_.try_emplace(key.hash, Held{-1, kTakenBack});
  Held& held = entry->second;
  const bool decided = held.state == kInherited || held.state == kRolled;
  if (!decided || held.value >= weights.size() || weights[held.value] <= 0) {
    const auto first = std::ranges::find_if(weights, [](double weight) { return weight > 0; });
    held = {random_ == nullptr || (simplest_ && is_new)
                ? static_cast<int>(first - weights.begin())
                : Roll(key, weights, held.state == kAvoided ? held.value : -1),
            kRolled};
  }
  if (weights.size() > 1) {
    trace_.decisions.push_back(
        {key.hash, held.value, static_cast<int>(weights.size()), held.state == kRolled});
  }
  return held.value;
}

int Choices::Roll(Key key, std::span<const double> weights, int avoided) {
  Weights odds(weights.begin(), weights.end());
  stats_->Discount(key.hash, odds);
  if (avoided >= 0 && avoided < odds.size()) odds[avoided] *= 1e-9;
  double rest = random_->Unit() * std::accumulate(odds.begin(), odds.end(), 0.0);
  int chosen = 0;
  for (int i = 0; i < odds.size() && rest >= 0; ++i) {
    if (odds[i] > 0) chosen = i;
    rest -= odds[i];
  }
  return chosen;
}

int Choices::Below(Key key, size_t count) { return Pick(key, Weights(count, 1.0)); }

bool Choices::Retry(size_t mark, int failures) {
  if (random_ == nullptr || mark == Here()) return false;
  // What worked in an earlier attempt is given up slowly.
  const double doubt = 0.12 * (failures - 1);
  for (size_t i = mark; i < Here(); ++i) {
    const Decision& decision = trace_.decisions[i];
    if (decision.rolled) stats_->Credit(decision, 0);
    if (decision.rolled || random_->Chance(doubt)) held_[decision.key].state = kTakenBack;
  }
  trace_.decisions.resize(mark);
  return true;
}

void Choices::Credit(double reward) {
  for (const Decision& decision : trace_.decisions) {
    if (decision.rolled) stats_->Credit(decision, reward);
  }
}

}  // namespace graft::verify
