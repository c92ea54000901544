#include "engine/run/plan.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "engine/match/automaton.h"

namespace graft {
namespace {

using TransformSet = absl::flat_hash_set<const Transform*>;

void AddWithMembers(const Transform* transform, TransformSet& set) {
  for (const Transform* one : WithMembers(*transform, /*into_pipelines=*/false)) set.insert(one);
}

class Planner {
 public:
  explicit Planner(const Switches& switches) : exact_only_(switches.exact_only) {
    for (const Transform* transform : switches.enabled) AddWithMembers(transform, enabled_);
    for (const Transform* transform : switches.disabled) AddWithMembers(transform, disabled_);
  }

  bool Placed(const Transform* transform) const { return placed_.contains(transform); }

  // The passes that have a place so far, and such rules as were not asked for by name.
  std::vector<const Transform*> GrowthLimited() const {
    std::vector<const Transform*> transforms;
    std::ranges::copy_if(
        placed_, std::back_inserter(transforms), [this](const Transform* transform) {
          return transform->Is<Pass>() || (transform->Is<Rule>() && !enabled_.contains(transform));
        });
    return transforms;
  }

  void Append(const Phases& phases, Plan& plan) {
    for (const auto& [members, costly] : phases) {
      Plan::Phase phase = {.costly = costly};
      TransformSet seen;
      for (const Group::Member& member : members) Add(member, seen, phase);
      std::ranges::sort(phase.rules, [](const Rule* a, const Rule* b) {
        return a->priority != b->priority ? a->priority > b->priority : a->order < b->order;
      });
      if (!phase.rules.empty() || !phase.passes.empty() || !phase.units.empty())
        plan.phases.push_back(std::move(phase));
    }
  }

 private:
  void Add(const Group::Member& member, TransformSet& seen, Plan::Phase& phase) {
    const Transform* transform = member.transform;
    const bool needs_enabling = member.opt_in || (exact_only_ && IsApproximate(*transform));
    if (disabled_.contains(transform) || (needs_enabling && !enabled_.contains(transform)) ||
        !seen.insert(transform).second)
      return;
    placed_.insert(transform);
    switch (transform->kind) {
      case Transform::Kind::kRule:
        return phase.rules.push_back(transform->As<Rule>());
      case Transform::Kind::kPass:
        return phase.passes.push_back(transform->As<Pass>());
      case Transform::Kind::kPipeline:
        return Append(transform->As<Pipeline>()->phases, phase.units.emplace_back());
      case Transform::Kind::kBackend:
        return;
      case Transform::Kind::kGroup:
        for (const Group::Member& inner : transform->As<Group>()->members) Add(inner, seen, phase);
    }
  }

  bool exact_only_;
  TransformSet enabled_;
  TransformSet disabled_;
  TransformSet placed_;
};

using Automata = absl::flat_hash_map<std::vector<const Rule*>, std::shared_ptr<const Automaton>>;

void AddAutomata(Plan& plan, Automata& automata) {
  for (Plan::Phase& phase : plan.phases) {
    for (Plan& unit : phase.units) AddAutomata(unit, automata);
    if (phase.rules.empty()) continue;
    std::shared_ptr<const Automaton>& automaton = automata[phase.rules];
    if (automaton == nullptr) automaton = std::make_shared<const Automaton>(phase.rules);
    phase.automaton = automaton;
  }
}

}  // namespace

Plan OutlinePlan(const Phases& phases, const Switches& switches) {
  Planner planner(switches);
  Plan plan;
  planner.Append(phases, plan);
  if (switches.limit_growth) plan.growth_limited = planner.GrowthLimited();
  Phases last(1);
  for (const Transform* transform : switches.enabled) {
    if (!planner.Placed(transform)) last[0].members.push_back({transform});
  }
  planner.Append(last, plan);
  return plan;
}

Plan MakePlan(const Phases& phases, const Switches& switches) {
  Plan plan = OutlinePlan(phases, switches);
  Automata automata;
  AddAutomata(plan, automata);
  return plan;
}

}  // namespace graft
