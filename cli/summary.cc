#include "cli/summary.h"

#include <map>

#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

namespace graft::cli {
namespace {

constexpr size_t kMaxListedGaps = 8;

Json RulesJson(const Summary& s) {
  struct Row {
    RewriteReport::RuleCount count;
    Profile::Entry profile;
  };
  std::map<int, Row> rows;
  for (const Profile::Entry& entry : s.profile) rows[entry.knob->order] = {{entry.knob}, entry};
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

Json CheckJson(const Comparison& check) {
  constexpr const char* kVerdicts[] = {"equal", "different", "not_evaluated"};
  Json json = {{"verdict", kVerdicts[check.verdict]},
               {"agreeing", check.agreeing},
               {"not_evaluated", check.not_evaluated}};
  if (check.verdict == Comparison::kDifferent) json["difference"] = check.detail;
  return json;
}

std::string CheckText(const Comparison& check, const RewriteReport& report) {
  if (check.verdict == Comparison::kEqual)
    return Cat("check: the results agree on ", Plural(check.equal_trials, "set"), " of inputs\n");
  if (check.verdict == Comparison::kDifferent) {
    std::string text = Cat("check: the results differ: ", check.detail, '\n');
    for (const RewriteReport::RuleCount& count : report.rules) {
      if (count.rewrites > 0 && count.rule->rule.approximate)
        Append(text, "  `", count.rule->name, "` is approximate; --tolerance allows more\n");
    }
    return text + "  `graft bisect`, with the same model and rules, finds the rewrite\n";
  }
  std::string text = "check: the results are NOT known to agree\n";
  const size_t listed = std::min(check.not_evaluated.size(), kMaxListedGaps);
  for (size_t i = 0; i < listed; ++i)
    Append(text, "  not evaluated: ", check.not_evaluated[i], '\n');
  if (listed < check.not_evaluated.size())
    Append(text, "  and ", check.not_evaluated.size() - listed, " more, which --json lists\n");
  if (!check.agreeing.empty())
    Append(text, "  no difference in ", Plural(check.agreeing.size(), "value"), " around that\n");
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
  for (const std::string& node : s.forbidden) Append(text, "forbidden: ", node, '\n');
  if (s.report.stopped_early) text += "stopped by --max-rewrites\n";
  return s.check ? text + CheckText(*s.check, s.report) : text;
}

}  // namespace graft::cli
