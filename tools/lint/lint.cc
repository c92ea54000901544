#include "tools/lint/lint.h"

#include <map>

#include "dsl/sema/library.h"
#include "dsl/syntax/excerpt.h"
#include "engine/program/backend.h"
#include "engine/run/plan.h"
#include "tools/lint/lints.h"
#include "tools/lint/rival_index.h"

namespace graft {
namespace {

using lint::Finding;
using RuleList = std::vector<const Rule*>;

Warning WarningOf(const char* lint, const Finding& finding, LineIndex& lines) {
  const Span span = finding.span;
  const int line = lines.LineOf(span);
  return {lint,
          {span.file->path, line, span.column(), Printable(finding.message), Excerpt(span, line),
           span.begin, span.end}};
}

bool IsDefinition(const Syntax& item) {
  return item.tag == Tag::kPattern || item.tag == Tag::kFunction || item.tag == Tag::kExtern ||
         item.tag == Tag::kOps;
}

void AddMentions(const Syntax& syntax, absl::flat_hash_set<std::string_view>& names) {
  if (syntax.tag == Tag::kName) names.insert(syntax.text());
  if (syntax.tag == Tag::kTest) return;
  for (const Syntax& child : syntax.children.subspan(IsDefinition(syntax) ? 1 : 0))
    AddMentions(child, names);
}

void AddPhases(const Plan& plan, std::vector<RuleList>& phases) {
  for (const Plan::Phase& phase : plan.phases) {
    phases.push_back(phase.rules);
    for (const Plan& unit : phase.units) AddPhases(unit, phases);
  }
}

// The rules of each phase that these transforms make up, in the order in which they are tried.
// Without a `default` pipeline, a user's rules also run as one phase.
std::vector<RuleList> RulesByPhase(const std::vector<const Transform*>& transforms) {
  std::vector<RuleList> phases;
  std::map<const Dialect*, Pipeline::Phase> loose;
  bool has_default = false;
  for (const Transform* transform : transforms) {
    if (transform->Is<Rule>() && !transform->built_in)
      loose[transform->target].members.push_back({transform});
    if (!transform->Is<Pipeline>()) continue;
    has_default |= transform->name == "default";
    AddPhases(OutlinePlan(PhasesOf(*transform), {.exact_only = transform->built_in}), phases);
  }
  if (has_default) return phases;
  // Of a back end's lowerings, the cheapest fires rather than the first.
  absl::flat_hash_set<const Transform*> lowerings;
  for (const Transform* transform : transforms) {
    if (!transform->Is<Backend>()) continue;
    for (const Transform* one : LoweringsOf(*transform->As<Backend>())) lowerings.insert(one);
  }
  for (auto& [target, phase] : loose) {
    std::erase_if(phase.members, [&](const Group::Member& member) {
      return lowerings.contains(member.transform);
    });
    AddPhases(OutlinePlan({phase}, {}), phases);
  }
  return phases;
}

// Returns a rule that pre-empts it, for each rule that loses in every phase that it is in.
absl::flat_hash_map<const Rule*, const Rule*> Winners(const std::vector<RuleList>& phases) {
  absl::flat_hash_map<const Rule*, const Rule*> winners;
  for (const RuleList& phase : phases) {
    lint::RivalIndex earlier;
    for (const Rule* rule : phase) {
      const auto [entry, is_new] = winners.try_emplace(rule);
      if (is_new || entry->second != nullptr) entry->second = earlier.FirstToPreEmpt(*rule);
      earlier.Add(*rule);
    }
  }
  absl::erase_if(winners, [](const auto& entry) { return entry.second == nullptr; });
  return winners;
}

Finding PreEmpted(const Rule& rule, const Rule& winner, LineIndex& lines) {
  const Span at = winner.span;
  return {rule.span, Cat('`', winner.name, "` (", at.file->path, ':', lines.LineOf(at), ':',
                         at.column(), ") is tried first and matches wherever `", rule.name,
                         "` does; give this rule a higher `priority`, or remove it")};
}

// A rule with several targets is of some use if it can fire for one.
template <typename Lint>
std::optional<Finding> ForEveryTarget(const RuleList& versions, Lint lint) {
  std::optional<Finding> first;
  for (const Rule* version : versions) {
    const std::optional<Finding> finding = lint(*version);
    if (!finding) return std::nullopt;
    if (!first) first = finding;
  }
  return first;
}

}  // namespace

void Linter::Check(const std::shared_ptr<const Program>& program, const std::string& path) {
  const auto is_checked = [&](const SourceFile& file) { return path.empty() || file.path == path; };
  LineIndex lines;
  absl::flat_hash_set<std::string_view> mentioned;
  for (const Unit& unit : program->parsed->units) {
    if (!read_.insert(unit.file->path).second && !is_checked(*unit.file)) continue;
    AddMentions(unit.tree->root, mentioned);
    if (is_checked(*unit.file)) CheckNames(unit.tree->root, lines);
  }
  for (const std::string_view name : mentioned) mentioned_.emplace(name);

  std::vector<const Transform*> transforms;
  std::map<int, RuleList> rules;  // By Transform::order, which a rule's targets share.
  for (const Transform& transform : program->transforms) {
    if (!is_checked(*transform.span.file)) continue;
    transforms.push_back(&transform);
    if (const auto* rule = transform.As<Rule>()) rules[rule->order].push_back(rule);
  }
  const auto winners = Winners(RulesByPhase(transforms));
  const auto why_pre_empted = [&](const Rule& rule) -> std::optional<Finding> {
    const auto winner = winners.find(&rule);
    if (winner == winners.end()) return std::nullopt;
    return PreEmpted(rule, *winner->second, lines);
  };
  for (const auto& [order, versions] : rules) {
    if (const auto never = ForEveryTarget(
            versions, [&](const Rule& rule) { return lint::WhyNeverMatches(program, rule); })) {
      warnings_.push_back(WarningOf("never-matches", *never, lines));
    } else if (const auto late = ForEveryTarget(versions, why_pre_empted)) {
      warnings_.push_back(WarningOf("pre-empted", *late, lines));
    }
  }
}

void Linter::CheckNames(const Syntax& file, LineIndex& lines) {
  // A file without rules is there to be imported.
  const bool has_rules = file.Find(Tag::kRule) != nullptr;
  for (const Syntax& item : file.children) {
    for (const Finding& finding : lint::UnusedNames(item))
      warnings_.push_back(WarningOf("unused-name", finding, lines));
    if (!has_rules || !IsDefinition(item)) continue;
    const Span name = item[0].span;
    definitions_.emplace_back(
        name.text(),
        WarningOf("unused-name", {name, Cat("none of the files checked uses `", name.text(), '`')},
                  lines));
  }
}

std::vector<Warning> Linter::Finish() {
  for (const auto& [name, warning] : definitions_) {
    if (!mentioned_.contains(name)) warnings_.push_back(warning);
  }
  std::ranges::stable_sort(warnings_, {}, [](const Warning& warning) {
    const Diagnostic& at = warning.diagnostic;
    return std::tie(at.path, at.line, at.column);
  });
  return std::move(warnings_);
}

namespace lint {

std::vector<const Expr*> ConditionsOf(const Rule& rule) {
  std::vector<const Expr*> conditions;
  const std::function<void(const Expr*)> add = [&](const Expr* condition) {
    if (const auto* all = condition->As<AndExpr>())
      std::ranges::for_each(all->operands, add);
    else
      conditions.push_back(condition);
  };
  for (const Clause& clause : rule.clauses) {
    if (const auto* where = clause.As<WhereClause>()) add(where->condition);
  }
  return conditions;
}

bool AnyPart(const Expr& expr, const std::function<bool(const Expr&)>& test) {
  std::set<const DefinedFunction*> entered;
  for (std::vector<const Expr*> pending = {&expr}; !pending.empty();) {
    const Expr& part = *pending.back();
    pending.pop_back();
    if (test(part)) return true;
    std::ranges::copy(ChildrenOf(part), std::back_inserter(pending));
    const auto* call = part.As<ApplyExpr>();
    if (call != nullptr && entered.insert(call->function).second)
      pending.push_back(call->function->body);
  }
  return false;
}

}  // namespace lint
}  // namespace graft
