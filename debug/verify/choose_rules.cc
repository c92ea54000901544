#include "debug/verify/choose_rules.h"

#include <set>

#include "dsl/diagnostics.h"

namespace graft::verify {
namespace {

void AddRulesOf(const Knob& knob, std::set<const Knob*>& found) {
  if (!found.insert(&knob).second) return;
  for (const Knob::Phase& phase : knob.phases) {
    for (const Knob::Member& member : phase.members) AddRulesOf(*member.knob, found);
  }
}

}  // namespace

absl::StatusOr<std::vector<const Knob*>> ChooseRules(const Program& program, bool has_own_files,
                                                     std::span<const std::string> only) {
  std::set<const Knob*> named;
  for (const std::string& name : only) {
    std::vector<const Knob*> knobs;
    std::vector<std::string_view> known;
    for (const Knob& knob : program.knobs) {
      known.push_back(knob.name);
      if (knob.name == name) knobs.push_back(&knob);
    }
    if (knobs.empty())
      return Invalid("there is no rule, group or pipeline `", name, '`', Suggestion(name, known));
    // The user's names hide built-in ones.
    const bool is_hidden = !std::ranges::all_of(knobs, &Knob::built_in);
    std::set<const Knob*> found;
    for (const Knob* knob : knobs) {
      if (!is_hidden || !knob->built_in) AddRulesOf(*knob, found);
    }
    if (std::ranges::count(found, Knob::Kind::kRule, &Knob::kind) == 0)
      return Invalid('`', name, "` holds no rule, and passes cannot be verified");
    named.merge(found);
  }
  std::vector<const Knob*> rules;
  for (const Knob& knob : program.knobs) {
    const bool is_own = !has_own_files || (!knob.built_in && !knob.imported);
    const bool wanted = only.empty() ? is_own : named.contains(&knob);
    if (wanted && knob.kind == Knob::Kind::kRule) rules.push_back(&knob);
  }
  std::ranges::stable_sort(rules, {}, &Knob::order);
  return rules;
}

absl::Status KeepTargets(const Program& program, std::span<const std::string> targets,
                         std::vector<const Knob*>& rules) {
  std::vector<std::string_view> known;
  for (const Dialect& dialect : program.catalog.dialects()) known.push_back(dialect.name);
  for (const std::string& name : targets) {
    if (std::ranges::count(known, name) == 0)
      return Invalid("there is no dialect `", name, '`', Suggestion(name, known));
  }
  std::erase_if(rules, [&](const Knob* rule) {
    return !targets.empty() && rule->target != nullptr &&
           std::ranges::count(targets, rule->target->name) == 0;
  });
  return absl::OkStatus();
}

std::vector<std::vector<Sample>> TestsOf(std::span<const Knob* const> rules,
                                         std::span<const TestCase> tests) {
  std::vector<std::vector<Sample>> samples(rules.size());
  for (const TestCase& test : tests) {
    std::set<const Knob*> applied;
    for (const Knob::Member& member : test.apply) AddRulesOf(*member.knob, applied);
    std::optional<Sample> sample;
    for (size_t i = 0; i < rules.size(); ++i) {
      if (!applied.contains(rules[i])) continue;
      if (!sample) sample = FromGraph(test.graph());
      if (sample) samples[i].push_back(*sample);
    }
  }
  return samples;
}

}  // namespace graft::verify
