#include "cli/check_summary.h"

#include <map>

#include <nlohmann/json.hpp>

namespace graft::cli {
namespace {

using Trials = std::vector<Comparison::Trial>;

constexpr size_t kMaxListedGaps = 8;
constexpr size_t kMaxListedNames = 4;
constexpr const char* kVerdicts[] = {"equal", "different", "not_evaluated"};

// Returns a line for each list of sizes, such as "height, width = 32, 64".
std::string SizeLines(const Trials& trials) {
  std::map<std::string, std::vector<int64_t>> by_name;
  for (const Comparison::Trial& trial : trials) {
    for (const auto& [name, size] : trial.sizes) by_name[name].push_back(size);
  }
  std::map<std::vector<int64_t>, std::vector<std::string>> alike;
  for (const auto& [name, sizes] : by_name) alike[sizes].push_back(name);
  std::string text;
  for (const auto& [name, sizes] : by_name) {
    const std::vector<std::string>& names = alike[sizes];
    if (name != names[0]) continue;
    const size_t listed = std::min(names.size(), kMaxListedNames);
    Append(text, Join(std::span(names).first(listed)),
           listed < names.size() ? Cat(" and ", names.size() - listed, " more") : "", " = ",
           Join(sizes), '\n');
  }
  return text;
}

std::string DifferenceText(const Comparison& check, const RewriteReport& report) {
  if (check.trials.empty()) return Cat("check: ", check.detail, '\n');
  std::string text =
      Cat("check: the results differ: ", check.detail, '\n', DifferingTrialText(check.trials));
  for (const RewriteReport::RuleCount& count : report.rules) {
    if (count.rewrites > 0 && count.rule->rule.approximate)
      Append(text, "  `", count.rule->name, "` is approximate; --tolerance allows more\n");
  }
  return text + "  `graft bisect`, with the same model and rules, finds the rewrite\n";
}

}  // namespace

Json TrialsJson(const Trials& trials) {
  Json list = Json::array();
  for (const Comparison::Trial& trial : trials) {
    list.push_back({{"verdict", kVerdicts[trial.verdict]}, {"sizes", trial.sizes}});
    if (!trial.signature.empty()) list.back()["signature"] = trial.signature;
    if (!trial.detail.empty()) list.back()["reason"] = trial.detail;
  }
  return list;
}

std::string AgreeingTrialsText(const Trials& trials) {
  std::map<std::string, Trials> by_signature;
  for (const Comparison::Trial& trial : trials) {
    if (trial.verdict == Comparison::kEqual) by_signature[trial.signature].push_back(trial);
  }
  std::string text;
  for (const auto& [signature, agreeing] : by_signature) {
    if (!signature.empty())
      Append(text, "  the signature `", signature, "` agrees on ", Plural(agreeing.size(), "set"),
             '\n');
    text += Indented(SizeLines(agreeing), signature.empty() ? 2 : 4);
  }
  for (const Comparison::Trial& trial : trials) {
    if (trial.verdict != Comparison::kNotEvaluated) continue;
    Append(text, "  one more set shows nothing",
           trial.sizes.empty() ? "" : Cat(" (", SizesText(trial.sizes), ')'), ": ", trial.detail,
           '\n');
  }
  return text;
}

std::string DifferingTrialText(const Trials& trials) {
  if (trials.empty() || trials.back().verdict != Comparison::kDifferent ||
      trials.back().sizes.empty())
    return "";
  return Cat("  with ", SizesText(trials.back().sizes), '\n');
}

Json CheckJson(const Comparison& check) {
  Json json = {{"verdict", kVerdicts[check.verdict]},
               {"agreeing", check.agreeing},
               {"not_evaluated", check.not_evaluated},
               {"trials", TrialsJson(check.trials)}};
  if (check.verdict == Comparison::kDifferent) json["difference"] = check.detail;
  return json;
}

std::string CheckText(const Comparison& check, const RewriteReport& report, bool written) {
  if (check.verdict == Comparison::kDifferent) return DifferenceText(check, report);
  if (check.verdict == Comparison::kEqual) {
    const auto equal =
        std::ranges::count(check.trials, Comparison::kEqual, &Comparison::Trial::verdict);
    return Cat("check: the results agree on ", Plural(equal, "set"), " of inputs\n",
               AgreeingTrialsText(check.trials));
  }
  std::string text = "check: the results are NOT known to agree\n";
  const size_t listed = std::min(check.not_evaluated.size(), kMaxListedGaps);
  for (size_t i = 0; i < listed; ++i)
    Append(text, "  not evaluated: ", check.not_evaluated[i], '\n');
  if (listed < check.not_evaluated.size())
    Append(text, "  and ", check.not_evaluated.size() - listed, " more, which --json lists\n");
  if (!check.agreeing.empty())
    Append(text, "  no difference in ", Plural(check.agreeing.size(), "value"), " around that\n");
  return written ? text : text + "  --allow-unchecked writes the model all the same\n";
}

}  // namespace graft::cli
