// `verify`: searches for graphs on which rules change results.
#include "tools/verify/verify.h"

#include <cstdio>

#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "cli/common_flags.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "driver/rules.h"
#include "tools/verify/choose_rules.h"
#include "tools/verify/evidence.h"

namespace graft::cli {
namespace {

using verify::Evidence;
using verify::Verdict;

std::string OneLine(std::string_view text) {
  const std::vector<std::string> words =
      absl::StrSplit(std::string(text), absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  return Join(words, " ");
}

std::string Unreached(const Verdict& verdict) {
  constexpr size_t kShown = 8;
  const auto shown = std::span(verdict.unreached).first(std::min(kShown, verdict.unreached.size()));
  if (shown.empty()) return "";
  const size_t rest = verdict.unreached.size() - shown.size();
  return Cat("  never reached: ",
             Join(shown, ", ", [](const auto& one) { return Cat('`', OneLine(one.text), '`'); }),
             rest > 0 ? Cat(" and ", rest, " more") : "", '\n');
}

std::string AsText(const Verdict& verdict, const std::string& saved) {
  const Transform& rule = *verdict.rule;
  const std::string title = Cat(rule.name, " (", verdict.target_name(), ")");
  if (verdict.kind == Verdict::kPassed)
    return Cat("passed: ", title, " on ", Plural(verdict.instances, "instance"), '\n',
               Unreached(verdict));
  const std::string head = Cat(rule.span.Location(), ": ", verdict.kind_name(), ": ", title, ": ");
  if (verdict.kind == Verdict::kUntested) return Cat(head, OneLine(verdict.reason), '\n');

  const Evidence evidence = EvidenceOf(rule, *verdict.counterexample);
  std::string details = Cat(evidence.test, "\nThe rule makes it ", evidence.rewritten, "\n\n");
  for (const auto& [name, tensor] : evidence.before)
    Append(details, "before: ", name, " = ", tensor, '\n');
  for (const auto& [name, tensor] : evidence.after)
    Append(details, "after:  ", name, " = ", tensor, '\n');
  if (!saved.empty()) Append(details, "saved in ", saved, '\n');
  return Cat(head, evidence.difference, "\n\n", Indented(details, 2), '\n');
}

std::string AsJson(const Verdict& verdict, const std::string& saved) {
  const Transform& rule = *verdict.rule;
  Json json = {{"version", 1},
               {"rule", rule.name},
               {"target", verdict.target_name()},
               {"verdict", verdict.kind_name()},
               {"instances", verdict.instances},
               {"attempts", verdict.attempts},
               {"file", rule.span.file->path},
               {"line", rule.span.line()}};
  if (verdict.kind == Verdict::kPassed) {
    json["unreached"] = Json::array();
    for (const verify::Alternative& one : verdict.unreached)
      json["unreached"].push_back(OneLine(one.text));
  } else if (verdict.kind == Verdict::kUntested) {
    json["reason"] = OneLine(verdict.reason);
  } else {
    const Evidence evidence = EvidenceOf(rule, *verdict.counterexample);
    const auto object = [](const Evidence::Named& named) {
      Json tensors = Json::object();
      for (const auto& [name, tensor] : named) tensors[name] = tensor;
      return tensors;
    };
    json["counterexample"] = {{"difference", evidence.difference},
                              {"test", evidence.test},
                              {"inputs", object(evidence.inputs)},
                              {"before", object(evidence.before)},
                              {"after", object(evidence.after)}};
    if (!saved.empty()) json["counterexample"]["saved"] = saved;
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

class VerifyCommand final : public Command {
  void Declare(Flags& flags) override {
    flags.Add("FILE", files_, "", "Rule files or folders; without any, the built-in rules");
    flags.Add("--only", only_, "NAME,...", "Verify just these rules, groups and pipelines")
        .CommaSeparated();
    flags.Add("--target", targets_, "DIALECT,...", "Verify the rules for just these targets")
        .CommaSeparated();
    flags.Add("--instances", options_.instances, "N", "Try so many graphs for each rule (2000)");
    flags.Add("--seed", options_.seed, "N", "Search other graphs (0)");
    flags.Add("--jobs", options_.threads, "N", "Use so many threads (one for each core)");
    flags.Add("--save", folder_, "DIR", "Write each counterexample as a model with its inputs");
    flags.Add("--samples", options_.keep, "N",
              "With --save, also write so many of each rule's instances that passed");
    flags.Add("--allow-unchecked", allow_unchecked_, "Exit with 0 even if a rule is untested");
    AddJson(flags, json_);
  }

  absl::StatusOr<Exit> Run() override {
    if (options_.instances == 0) return Invalid("--instances must be at least 1");
    if (options_.keep > 0 && folder_.empty()) return Invalid("--samples needs --save");
    if (folder_ == kStandardStream) return Invalid("--save writes a folder, so it cannot take `-`");
    for (const std::string& path : files_) GRAFT_TRY(files().Reads("a rule file", path));
    GRAFT_ASSIGN(const std::vector<std::string> paths, RuleFilesIn(files_));
    LoadRequest request = StandardRequest(paths);
    request.tests = paths.empty() ? LoadRequest::Tests::kBuiltIn : LoadRequest::Tests::kOwn;
    Diagnostics diagnostics;
    GRAFT_ASSIGN(const Loaded loaded, Load(request, diagnostics));
    files().HasRead(*loaded.program);
    GRAFT_ASSIGN(std::vector<const Transform*> rules,
                 verify::ChooseRules(*loaded.program, !paths.empty(), only_));
    GRAFT_TRY(verify::KeepTargets(*loaded.program, targets_, rules));
    options_.even_if_approximate = only_;

    const auto show = [&](const Transform& next, int64_t instances) {
      progress_.Show(Cat("verifying ", counts_[0] + counts_[1] + counts_[2] + 1, " of ",
                         rules.size(), ": ", next.name,
                         instances > 0 ? Cat(", ", Plural(instances, "instance")) : ""));
    };
    Verify(loaded, rules, options_, {[this](const Verdict& verdict) { Report(verdict); }, show});
    progress_.Clear();
    if (!json_) {
      Print(Cat(counts_[Verdict::kPassed], " passed, ", counts_[Verdict::kRefuted], " refuted, ",
                counts_[Verdict::kUntested], " untested\n"));
    }
    GRAFT_TRY(saving_);
    const bool is_unchecked = counts_[Verdict::kUntested] > 0 && !allow_unchecked_;
    return counts_[Verdict::kRefuted] > 0 || is_unchecked ? kFinding : kSuccess;
  }

  // The test of an earlier counterexample may by now be among the files that are verified.
  absl::Status SaveUnlessRead(const Transform& rule, const verify::Case& instance,
                              const std::string& folder) {
    GRAFT_TRY(files().MayWrite("--save", folder + "/test.graft"));
    return Save(rule, instance, folder);
  }

  void Report(const Verdict& verdict) {
    ++counts_[verdict.kind];
    const std::string stem = Cat(folder_, '/', verdict.rule->name, '.', verdict.target_name());
    const bool saves = !folder_.empty() && verdict.counterexample;
    if (saves) saving_.Update(SaveUnlessRead(*verdict.rule, *verdict.counterexample, stem));
    for (size_t i = 0; i < verdict.kept.size() && saving_.ok(); ++i)
      saving_.Update(SaveUnlessRead(*verdict.rule, verdict.kept[i], Cat(stem, '.', i)));
    const std::string saved = saves && saving_.ok() ? stem : "";
    progress_.Clear();
    Print(json_ ? AsJson(verdict, saved) : AsText(verdict, saved));
    std::fflush(stdout);
  }

  std::vector<std::string> files_;
  std::vector<std::string> only_;
  std::vector<std::string> targets_;
  verify::Options options_;
  std::string folder_;
  bool allow_unchecked_ = false;
  bool json_ = false;

  Progress progress_;
  size_t counts_[3] = {};  // By Verdict::Kind.
  absl::Status saving_;
};

const Registration<VerifyCommand> kVerify(
    70, "verify", "Search for a graph on which a rule changes results",
    "  graft verify my.graft\n  graft verify --only merge_transposes --instances 100000\n\n"
    "The exit status is 1 if a rule is refuted or untested.");

}  // namespace
}  // namespace graft::cli
