#include "tools/describe/rule_names.h"

#include <map>

#include "dsl/syntax/syntax.h"
#include "tools/describe/patterns.h"

namespace graft {
namespace {

using Name = std::pair<std::string, int>;
using NamesByPlace = std::map<uint32_t, Name>;

bool Holds(Span outer, Span inner) {
  return outer.file == inner.file && outer.begin <= inner.begin && inner.end <= outer.end;
}

void AddTarget(const Syntax& syntax, const Target& target, NamesByPlace& names) {
  if (target.slot >= 0) names[syntax.span.begin] = {std::string(syntax.text()), target.slot};
  for (size_t i = 0; i < target.items.size(); ++i) AddTarget(syntax[i], target.items[i], names);
}

}  // namespace

std::vector<Name> BoundNames(const Transform& rule) {
  if (rule.kind != Transform::Kind::kRule || rule.span.file == nullptr) return {};
  Diagnostics none;
  const SyntaxTree tree = ParseRules(*rule.span.file, none);
  const auto syntax = std::ranges::find_if(
      tree.root.children, [&](const Syntax& item) { return Holds(item.span, rule.span); });
  if (syntax == tree.root.children.end()) return {};

  NamesByPlace by_place;
  std::map<int, int> lists;  // The slot that gathers each slot of a repetition.
  why::ForEachPart(rule.rule, [&](const Pattern& part) {
    for (const auto& [inner, outer] : part.gathered) lists[inner] = outer;
    if (part.slot < 0 || !Holds(syntax->span, part.span)) return;
    int slot = part.slot;
    while (lists.contains(slot)) slot = lists[slot];
    const std::string_view text = part.span.text();
    by_place[part.span.begin] = {std::string(text.substr(0, text.find_first_of("?[ \t\r\n/"))),
                                 slot};
  });
  const Clause* clause = rule.rule.clauses.data();
  for (const Syntax& part : syntax->children) {
    if (part.tag == Tag::kLet) AddTarget(part[0], clause->target, by_place);
    if (part.tag == Tag::kLet || part.tag == Tag::kWhere || part.tag == Tag::kAlso) ++clause;
  }
  std::vector<Name> names;
  for (auto& [place, name] : by_place) {
    if (std::ranges::count(names, name.first, &Name::first) == 0) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace graft
