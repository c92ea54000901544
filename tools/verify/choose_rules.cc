#include "tools/verify/choose_rules.h"

#include <set>

#include "dsl/syntax/diagnostics.h"

namespace graft::verify {
namespace {

void AddRulesOf(const Transform& transform, std::set<const Transform*>& found) {
  if (!found.insert(&transform).second) return;
  for (const Transform::Phase& phase : transform.phases) {
    for (const Transform::Member& member : phase.members) AddRulesOf(*member.transform, found);
  }
}

}  // namespace

absl::StatusOr<std::vector<const Transform*>> ChooseRules(const Program& program,
                                                          bool has_own_files,
                                                          std::span<const std::string> only) {
  std::set<const Transform*> named;
  for (const std::string& name : only) {
    std::vector<const Transform*> transforms;
    std::vector<std::string_view> known;
    for (const Transform& transform : program.transforms) {
      known.push_back(transform.name);
      if (transform.name == name) transforms.push_back(&transform);
    }
    if (transforms.empty())
      return Invalid("there is no rule, group or pipeline `", name, '`', Suggestion(name, known));
    // The user's names hide built-in ones.
    const bool is_hidden = !std::ranges::all_of(transforms, &Transform::built_in);
    std::set<const Transform*> found;
    for (const Transform* transform : transforms) {
      if (!is_hidden || !transform->built_in) AddRulesOf(*transform, found);
    }
    if (std::ranges::count(found, Transform::Kind::kRule, &Transform::kind) == 0)
      return Invalid('`', name, "` holds no rule, and passes cannot be verified");
    named.merge(found);
  }
  std::vector<const Transform*> rules;
  for (const Transform& transform : program.transforms) {
    const bool is_own = !has_own_files || (!transform.built_in && !transform.imported);
    const bool wanted = only.empty() ? is_own : named.contains(&transform);
    if (wanted && transform.kind == Transform::Kind::kRule) rules.push_back(&transform);
  }
  std::ranges::stable_sort(rules, {}, &Transform::order);
  return rules;
}

absl::Status KeepTargets(const Program& program, std::span<const std::string> targets,
                         std::vector<const Transform*>& rules) {
  std::vector<std::string_view> known;
  for (const Dialect& dialect : program.catalog.dialects()) known.push_back(dialect.name);
  for (const std::string& name : targets) {
    if (std::ranges::count(known, name) == 0)
      return Invalid("there is no dialect `", name, '`', Suggestion(name, known));
  }
  std::erase_if(rules, [&](const Transform* rule) {
    return !targets.empty() && rule->target != nullptr &&
           std::ranges::count(targets, rule->target->name) == 0;
  });
  return absl::OkStatus();
}

std::vector<std::vector<Sample>> TestsOf(std::span<const Transform* const> rules,
                                         std::span<const TestCase> tests) {
  std::vector<std::vector<Sample>> samples(rules.size());
  for (const TestCase& test : tests) {
    std::set<const Transform*> applied;
    for (const Transform::Member& member : test.apply) AddRulesOf(*member.transform, applied);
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
