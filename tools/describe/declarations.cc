#include "tools/describe/declarations.h"

#include <set>

#include <absl/strings/str_split.h>

#include "tools/describe/patterns.h"

namespace graft {
namespace {

constexpr size_t kColumns = 100;

// `start` and the words, on as many lines as they need.
std::string Wrapped(std::string start, const std::vector<std::string>& words,
                    std::string_view separator, std::string_view next_line) {
  size_t line = 0;
  for (const std::string& word : words) {
    const std::string piece = Cat(' ', word, &word == &words.back() ? "" : separator);
    if (start.size() - line + piece.size() > kColumns) {
      line = start.size() + 1;
      Append(start, '\n', next_line);
    }
    start += piece;
  }
  return start;
}

std::vector<std::string> MembersOf(const TypeVar& set) {
  std::vector<std::string> members;
  for (const auto& [types, versions] : set.members) {
    for (int i = 0; i < kDTypeCount; ++i) {
      if ((types & DTypeBit(static_cast<DType>(i))) == 0) continue;
      members.push_back(Cat(DTypeName(static_cast<DType>(i)),
                            versions.since > 0 ? Cat(" since ", versions.since) : "",
                            versions.until < INT_MAX ? Cat(" until ", versions.until) : ""));
    }
  }
  return members;
}

}  // namespace

std::string DocText(std::string_view doc, std::string_view indent) {
  if (doc.empty()) return "";
  return Join(absl::StrSplit(std::string(doc), '\n'), "",
              [&](const auto& line) { return Cat(indent, "/// ", line, '\n'); });
}

std::string DeclarationText(const OpDef& op) {
  return Cat(DocText(op.doc, "  "), "  ", op.declaration, '\n');
}

std::string DescribeOperator(const Program& program, const OpDef& op) {
  std::string text = Cat("dialect ", op.dialect->name, " {\n", DeclarationText(op));
  for (const TypeVar& set : op.type_vars) {
    if (DTypeNamed(set.name)) continue;
    Append(text, Wrapped(Cat("  types ", set.name, " ="), MembersOf(set), " |", "   "), '\n');
  }
  std::set<const EnumDef*> shown = {nullptr};
  for (const ArgDef& arg : op.args) {
    if (!shown.insert(arg.enumeration).second) continue;
    Append(
        text,
        Wrapped(Cat("  enum ", arg.enumeration->name, " {"), arg.enumeration->values, ",", "   "),
        " }\n");
  }
  const std::vector<std::string> rules = RulesThatMatch(program, op);
  return Cat(text, "}\n", rules.empty() ? "" : Wrapped("// Matched by", rules, ",", "//  ") + '\n');
}

std::vector<std::string> RulesThatMatch(const Program& program, const OpDef& op) {
  std::set<std::string> names;
  for (const Rule& rule : program.rules) {
    ForEachPart(rule, [&](const Pattern& part) {
      // `_(…)` has the operators of every dialect, and says nothing of this one.
      const auto* node = part.As<NodePattern>();
      if (node != nullptr && !node->any_operator && node->Find(op) != nullptr)
        names.insert(rule.name);
    });
  }
  return {names.begin(), names.end()};
}

}  // namespace graft
