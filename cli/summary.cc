#include "cli/summary.h"

#include <map>

#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "cli/check_summary.h"
#include "dsl/syntax/excerpt.h"

namespace graft::cli {
namespace {

using Undeclared = graft_v1::Report::Undeclared;

constexpr size_t kMaxListedReasons = 8;
constexpr size_t kMaxListedOperators = 4;

Json RulesJson(const Summary& s) {
  struct Row {
    RewriteReport::RuleCount count;
    Profile::Entry profile;
  };
  std::map<int, Row> rows;
  for (const Profile::Entry& entry : s.profile)
    rows[entry.transform->order] = {{entry.transform}, entry};
  for (const RewriteReport::RuleCount& count : s.report.rules)
    rows[count.rule->order].count = count;
  Json rules = Json::array();
  for (const auto& [order, row] : rows) {
    rules.push_back({{"name", row.count.rule->name},
                     {"attempts", row.profile.attempts},
                     {"matches", row.profile.matches},
                     {"rewrites", row.count.rewrites},
                     {"taken_back", row.profile.taken_back},
                     {"refusals", row.count.refusals},
                     {"seconds", row.profile.seconds}});
    if (row.count.refusals > 0) rules.back()["first_refusal"] = row.count.first_refusal;
  }
  return rules;
}

int64_t CountNodes(const std::vector<Undeclared>& groups) {
  int64_t count = 0;
  for (const Undeclared& group : groups) count += group.nodes;
  return count;
}

Json UndeclaredJson(const std::vector<Undeclared>& groups) {
  Json reasons = Json::array();
  for (const Undeclared& group : groups) {
    reasons.push_back(
        {{"reason", group.reason}, {"nodes", group.nodes}, {"operators", group.operators}});
  }
  return {{"nodes", CountNodes(groups)}, {"reasons", reasons}};
}

std::string UndeclaredText(const std::vector<Undeclared>& groups) {
  if (groups.empty()) return "";
  std::string text =
      Cat("undeclared: ", Plural(CountNodes(groups), "node"), ", which no rule can match\n");
  const size_t listed = std::min(groups.size(), kMaxListedReasons);
  for (const Undeclared& group : std::span(groups).first(listed)) {
    const size_t named = std::min(group.operators.size(), kMaxListedOperators);
    const std::string line = Cat(Join(std::span(group.operators).first(named)),
                                 named < group.operators.size() ? " and others" : "", " (",
                                 Plural(group.nodes, "node"), "): ", group.reason);
    Append(text, "  ", Printable(line), '\n');
  }
  if (listed < groups.size())
    Append(text, "  and ", Plural(groups.size() - listed, "more reason"), ", which --json lists\n");
  return text;
}

}  // namespace

Json ToJson(const Summary& s) {
  Json json = {
      {"version", 1},
      {"nodes_before", s.nodes_before},
      {"nodes_after", s.nodes_after},
      {"bytes_before", s.bytes_before},
      {"bytes_after", s.bytes_after ? Json(*s.bytes_after) : Json()},
      {"rewrites", s.report.rewrites},
      {"stopped_early", s.report.stopped_early},
      {"rules", RulesJson(s)},
      {"forbidden", s.forbidden},
      {"undeclared", UndeclaredJson(s.undeclared)},
      {"seconds",
       {{"read", s.read}, {"rules", s.rules}, {"rewrite", s.rewrite}, {"write", s.write}}}};
  if (s.check) json["check"] = CheckJson(*s.check);
  Json& origins = json["origins"] = Json::array();
  for (const Summary::Origins& node : s.origins) {
    origins.push_back(
        {{"op", node.op}, {"name", node.name}, {"output", node.output}, {"from", node.from}});
  }
  return json;
}

std::string ToText(const Summary& s, std::string_view output) {
  std::string text =
      Cat(output, s.bytes_after ? ": " : " was not written: ", s.nodes_before, " -> ",
          Plural(s.nodes_after, "node"), ", ",
          s.bytes_after ? Cat(s.bytes_before, " -> ", *s.bytes_after, " bytes, ") : "",
          Plural(s.report.rewrites, "rewrite"),
          absl::StrFormat(" in %.0f ms\n", 1000 * (s.read + s.rules + s.rewrite + s.write)));
  for (const RewriteReport::RuleCount& count : s.report.rules) {
    if (count.rewrites > 0) text += absl::StrFormat("%7d  %s\n", count.rewrites, count.rule->name);
  }
  for (const RewriteReport::RuleCount& count : s.report.rules) {
    if (count.refusals == 0) continue;
    Append(text, "refused: ", count.rule->name,
           count.refusals > 1 ? Cat(" at ", count.refusals, " nodes, first") : "", " at ",
           count.first_refusal, '\n');
  }
  text += UndeclaredText(s.undeclared);
  for (const std::string& node : s.forbidden) Append(text, "forbidden: ", node, '\n');
  if (s.report.stopped_early) text += "stopped by --max-rewrites\n";
  return s.check ? text + CheckText(*s.check, s.report, s.bytes_after.has_value()) : text;
}

}  // namespace graft::cli
