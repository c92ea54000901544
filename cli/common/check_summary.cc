#include "cli/common/check_summary.h"

#include <map>

#include <nlohmann/json.hpp>

namespace graft::cli {
namespace {

using Outcome = ResultCheck::Outcome;
using Trials = std::vector<ResultCheck::Trial>;

constexpr size_t kMaxListedGaps = 8;
constexpr size_t kMaxListedNames = 4;

const char* NameOf(Outcome outcome) {
  return outcome == Outcome::kEqual       ? "equal"
         : outcome == Outcome::kDifferent ? "different"
                                          : "not_evaluated";
}

std::string SizesText(const std::map<std::string, int64_t>& sizes) {
  return Join(sizes, ", ", [](const auto& size) { return Cat(size.first, " = ", size.second); });
}

// Returns a line for each list of sizes, such as "height, width = 32, 64".
std::string SizeLines(const Trials& trials) {
  std::map<std::string, std::vector<int64_t>> by_name;
  for (const ResultCheck::Trial& trial : trials) {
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

std::string DifferenceText(const ResultCheck& check, const Report& report) {
  if (check.trials.empty()) return Cat("check: ", check.detail, '\n');
  std::string text =
      Cat("check: the results differ: ", check.detail, '\n', DifferingTrialText(check.trials));
  for (const Report::Rule& rule : report.rules) {
    if (rule.rewrites > 0 && rule.approximate)
      Append(text, "  `", rule.name, "` is approximate; --tolerance allows more\n");
  }
  return text + "  `graft bisect`, with the same model and rules, finds the rewrite\n";
}

}  // namespace

Json TrialsJson(const Trials& trials) {
  Json list = Json::array();
  for (const ResultCheck::Trial& trial : trials) {
    list.push_back({{"verdict", NameOf(trial.outcome)}, {"sizes", trial.sizes}});
    if (!trial.signature.empty()) list.back()["signature"] = trial.signature;
    if (!trial.detail.empty()) list.back()["reason"] = trial.detail;
  }
  return list;
}

std::string AgreeingTrialsText(const Trials& trials) {
  std::map<std::string, Trials> by_signature;
  for (const ResultCheck::Trial& trial : trials) {
    if (trial.outcome == Outcome::kEqual) by_signature[trial.signature].push_back(trial);
  }
  std::string text;
  for (const auto& [signature, agreeing] : by_signature) {
    if (!signature.empty())
      Append(text, "  the signature `", signature, "` agrees on ", Plural(agreeing.size(), "set"),
             '\n');
    text += Indented(SizeLines(agreeing), signature.empty() ? 2 : 4);
  }
  for (const ResultCheck::Trial& trial : trials) {
    if (trial.outcome != Outcome::kNotEvaluated) continue;
    Append(text, "  one more set shows nothing",
           trial.sizes.empty() ? "" : Cat(" (", SizesText(trial.sizes), ')'), ": ", trial.detail,
           '\n');
  }
  return text;
}

std::string DifferingTrialText(const Trials& trials) {
  if (trials.empty() || trials.back().outcome != Outcome::kDifferent || trials.back().sizes.empty())
    return "";
  return Cat("  with ", SizesText(trials.back().sizes), '\n');
}

Json CheckJson(const ResultCheck& check) {
  Json json = {{"verdict", NameOf(check.outcome)},
               {"agreeing", check.agreeing},
               {"not_evaluated", check.not_evaluated},
               {"trials", TrialsJson(check.trials)}};
  if (check.outcome == Outcome::kDifferent) json["difference"] = check.detail;
  return json;
}

std::string CheckText(const ResultCheck& check, const Report& report) {
  if (check.outcome == Outcome::kDifferent) return DifferenceText(check, report);
  if (check.outcome == Outcome::kEqual) {
    const auto equal =
        std::ranges::count(check.trials, Outcome::kEqual, &ResultCheck::Trial::outcome);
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
  return check.accepted ? text : text + "  --allow-unchecked writes the model all the same\n";
}

}  // namespace graft::cli
