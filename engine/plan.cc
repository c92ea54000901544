#include "engine/plan.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>

#include "engine/automaton.h"
#include "engine/shortcut.h"

namespace graft {
namespace {

using KnobSet = absl::flat_hash_set<const Knob*>;

void AddWithMembers(const Knob* knob, KnobSet& set) {
  if (!set.insert(knob).second || knob->kind != Knob::Kind::kGroup) return;
  for (const Knob::Member& member : knob->phases[0].members) AddWithMembers(member.knob, set);
}

class Planner {
 public:
  explicit Planner(const Switches& switches) : exact_only_(switches.exact_only) {
    for (const Knob* knob : switches.enabled) AddWithMembers(knob, enabled_);
    for (const Knob* knob : switches.disabled) AddWithMembers(knob, disabled_);
  }

  bool Placed(const Knob* knob) const { return placed_.contains(knob); }

  // The passes that have a place so far, and such rules as were not asked for by name.
  std::vector<const Knob*> GrowthLimited() const {
    std::vector<const Knob*> knobs;
    std::ranges::copy_if(placed_, std::back_inserter(knobs), [this](const Knob* knob) {
      return knob->kind == Knob::Kind::kPass ||
             (knob->kind == Knob::Kind::kRule && !enabled_.contains(knob));
    });
    return knobs;
  }

  void Append(const Phases& phases, Plan& plan) {
    for (const auto& [members, costly] : phases) {
      Plan::Phase phase = {.costly = costly};
      KnobSet seen;
      for (const Knob::Member& member : members) Add(member, seen, phase);
      std::ranges::sort(phase.rules, [](const Knob* a, const Knob* b) {
        return a->rule.priority != b->rule.priority ? a->rule.priority > b->rule.priority
                                                    : a->order < b->order;
      });
      std::vector<const Rule*> rules;
      for (const Knob* knob : phase.rules) rules.push_back(&knob->rule);
      if (!rules.empty()) {
        phase.automaton = std::make_shared<const Automaton>(rules);
        phase.shortcuts = std::make_shared<const Shortcuts>(rules);
      }
      if (!rules.empty() || !phase.passes.empty() || !phase.units.empty())
        plan.phases.push_back(std::move(phase));
    }
  }

 private:
  void Add(const Knob::Member& member, KnobSet& seen, Plan::Phase& phase) {
    const Knob* knob = member.knob;
    const bool needs_enabling = member.opt_in || (exact_only_ && knob->rule.approximate);
    if (disabled_.contains(knob) || (needs_enabling && !enabled_.contains(knob)) ||
        !seen.insert(knob).second)
      return;
    placed_.insert(knob);
    switch (knob->kind) {
      case Knob::Kind::kRule:
        return phase.rules.push_back(knob);
      case Knob::Kind::kPass:
        return phase.passes.push_back(knob);
      case Knob::Kind::kPipeline:
        return Append(knob->phases, phase.units.emplace_back());
      case Knob::Kind::kGroup:
        for (const Knob::Member& inner : knob->phases[0].members) Add(inner, seen, phase);
    }
  }

  bool exact_only_;
  KnobSet enabled_;
  KnobSet disabled_;
  KnobSet placed_;
};

}  // namespace

Plan MakePlan(const Phases& phases, const Switches& switches) {
  Planner planner(switches);
  Plan plan;
  planner.Append(phases, plan);
  if (switches.limit_growth) plan.growth_limited = planner.GrowthLimited();
  Phases last(1);
  for (const Knob* knob : switches.enabled) {
    if (!planner.Placed(knob)) last[0].members.push_back({knob});
  }
  planner.Append(last, plan);
  return plan;
}

}  // namespace graft
