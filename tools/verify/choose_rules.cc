#include "tools/verify/choose_rules.h"

#include <map>
#include <set>

#include "dsl/syntax/diagnostics.h"

namespace graft::verify {

absl::StatusOr<std::vector<const Rule*>> ChooseRules(const Program& program, bool has_own_files,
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
    bool has_rule = false;
    for (const Transform* transform : transforms) {
      if (is_hidden && transform->built_in) continue;
      for (const Transform* member : WithMembers(*transform)) {
        named.insert(member);
        has_rule |= member->Is<Rule>();
      }
    }
    if (!has_rule) return Invalid('`', name, "` holds no rule, and passes cannot be verified");
  }
  std::vector<const Rule*> rules;
  for (const Rule& rule : program.rules) {
    const bool is_own = !has_own_files || (!rule.built_in && !rule.imported);
    if (only.empty() ? is_own : named.contains(&rule)) rules.push_back(&rule);
  }
  std::ranges::stable_sort(rules, {}, &Transform::order);
  return rules;
}

std::string TargetOf(const Rule& rule) {
  return rule.target != nullptr ? rule.target->name : "any";
}

absl::Status KeepTargets(const Program& program, std::span<const std::string> targets,
                         std::vector<const Rule*>& rules) {
  std::vector<std::string_view> known;
  for (const Dialect& dialect : program.catalog.dialects()) known.push_back(dialect.name);
  for (const std::string& name : targets) {
    if (std::ranges::count(known, name) == 0)
      return Invalid("there is no dialect `", name, '`', Suggestion(name, known));
  }
  std::erase_if(rules, [&](const Rule* rule) {
    return !targets.empty() && rule->target != nullptr &&
           std::ranges::count(targets, rule->target->name) == 0;
  });
  return absl::OkStatus();
}

std::vector<std::vector<const TestCase*>> TestCasesOf(std::span<const Rule* const> rules,
                                                      std::span<const TestCase> tests) {
  std::vector<std::vector<const TestCase*>> cases(rules.size());
  for (const TestCase& test : tests) {
    std::set<const Transform*> applied;
    for (const Group::Member& member : test.apply)
      std::ranges::copy(WithMembers(*member.transform), std::inserter(applied, applied.end()));
    for (size_t i = 0; i < rules.size(); ++i) {
      if (applied.contains(rules[i])) cases[i].push_back(&test);
    }
  }
  return cases;
}

std::vector<std::vector<Sample>> TestsOf(std::span<const Rule* const> rules,
                                         std::span<const TestCase> tests) {
  std::map<const TestCase*, std::optional<Sample>> read;
  std::vector<std::vector<Sample>> samples;
  for (const std::vector<const TestCase*>& cases : TestCasesOf(rules, tests)) {
    samples.emplace_back();
    for (const TestCase* test : cases) {
      const auto [entry, is_new] = read.try_emplace(test);
      if (is_new) entry->second = FromGraph(test->graph());
      if (entry->second) samples.back().push_back(*entry->second);
    }
  }
  return samples;
}

}  // namespace graft::verify
