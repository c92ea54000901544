// `verify`: searches for graphs on which rules change results.
#include "graft/verify.h"

#include <cstdio>
#include <map>

#include <nlohmann/json.hpp>

#include "cli/common/input.h"
#include "cli/common/progress.h"
#include "cli/run/conditions.h"
#include "cli/run/searches.h"

namespace graft::cli {
namespace {

const char* NameOf(Verdict::Kind kind) {
  return kind == Verdict::Kind::kPassed    ? "passed"
         : kind == Verdict::Kind::kRefuted ? "refuted"
                                           : "untested";
}

std::string Unreached(const Verdict& verdict) {
  constexpr size_t kShown = 8;
  std::span<const std::string> all = verdict.unreached;
  const bool only_floats = !all.empty() && all[0] == "(quantized)";
  const char* floats =
      only_floats ? "  the rule is `quantized`, but was tried only on floats and plain integers\n"
                  : "";
  all = all.subspan(only_floats ? 1 : 0);
  const auto shown = all.first(std::min(kShown, all.size()));
  if (shown.empty()) return floats;
  const size_t rest = all.size() - shown.size();
  return Cat(floats, "  never reached: ",
             Join(shown, ", ", [](const auto& one) { return Cat('`', OneLine(one), '`'); }),
             rest > 0 ? Cat(" and ", rest, " more") : "", '\n');
}

std::string AsText(const Verdict& verdict) {
  const std::string title = Cat(verdict.rule, " (", verdict.target, ")");
  if (verdict.kind == Verdict::Kind::kPassed)
    return Cat("passed: ", title, " on ", Plural(verdict.instances, "instance"), '\n',
               Unreached(verdict));
  const std::string head =
      Cat(Location(verdict.source), ": ", NameOf(verdict.kind), ": ", title, ": ");
  if (!verdict.counterexample) return Cat(head, OneLine(verdict.reason), '\n');
  return head + CounterexampleAsText(*verdict.counterexample);
}

std::string AsJson(const Verdict& verdict) {
  Json json = {{"version", 1},
               {"rule", verdict.rule},
               {"target", verdict.target},
               {"verdict", NameOf(verdict.kind)},
               {"instances", verdict.instances},
               {"attempts", verdict.attempts},
               {"file", verdict.source.file},
               {"line", verdict.source.line}};
  if (verdict.kind == Verdict::Kind::kPassed) {
    json["unreached"] = Json::array();
    for (const std::string& one : verdict.unreached) json["unreached"].push_back(OneLine(one));
  } else if (!verdict.counterexample) {
    json["reason"] = OneLine(verdict.reason);
  } else {
    json["counterexample"] = CounterexampleAsJson(*verdict.counterexample);
  }
  return DumpLine(json);
}

class VerifyCommand final : public Command {
  void Declare(Flags& flags) override {
    AddSearchFlags(flags, files_, options_);
    flags.Add("--allow-unchecked", options_.allow_unchecked,
              "Exit with 0 even if a rule is untested, or a condition unexplained");
    flags.Add("--conditions", conditions_,
              "Drop each condition in turn, and tell what it guards against");
    flags.Add("--quick", quick_,
              "With --conditions, search only where no mark or test explains one");
    AddJson(flags, json_);
  }

  absl::StatusOr<Exit> Run() override {
    if (options_.save == kStandardStream)
      return Invalid("--save writes a folder, so it cannot take `-`");
    for (const std::string& path : files_) GRAFT_TRY(files().Reads("a rule file", path));
    if (conditions_) return RunConditions(Sources(files_), options_, quick_, json_);
    if (quick_) return Invalid("--quick needs --conditions");
    Progress progress;
    std::map<Verdict::Kind, int> counts;
    options_.on_progress = [&](std::string_view text) { progress.Show(text); };
    options_.on_verdict = [&](const Verdict& verdict) {
      ++counts[verdict.kind];
      progress.Clear();
      Print(json_ ? AsJson(verdict) : AsText(verdict));
      std::fflush(stdout);
    };
    const absl::StatusOr<VerifyReport> report = Verify(Sources(files_), options_);
    progress.Clear();
    // The verdicts hold even if a counterexample could not be saved.
    if (!json_ && (report.ok() || !counts.empty())) {
      Print(Cat(counts[Verdict::Kind::kPassed], " passed, ", counts[Verdict::Kind::kRefuted],
                " refuted, ", counts[Verdict::Kind::kUntested], " untested\n"));
    }
    GRAFT_TRY(report.status());
    return report->passed ? kSuccess : kFinding;
  }

  std::vector<std::string> files_;
  VerifyOptions options_;
  bool conditions_ = false;
  bool quick_ = false;
  bool json_ = false;
};

const Registration<VerifyCommand> kVerify(
    70, "verify", "Search for a graph on which a rule changes results",
    "  graft verify my.graft\n  graft verify --only merge_transposes --instances 100000\n"
    "  graft verify my.graft --conditions\n\n"
    "The exit status is 1 if a rule is refuted or untested, or a condition is unexplained.");

}  // namespace
}  // namespace graft::cli
