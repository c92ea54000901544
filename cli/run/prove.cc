// `prove`: shows that rules keep results, for all values.
#include "graft/prove.h"

#include <cstdio>
#include <map>

#include <nlohmann/json.hpp>

#include "cli/common/input.h"
#include "cli/common/progress.h"
#include "cli/run/searches.h"

namespace graft::cli {
namespace {

const char* NameOf(Proof::Kind kind) {
  return kind == Proof::Kind::kProved    ? "proved"
         : kind == Proof::Kind::kRefuted ? "refuted"
                                         : "open";
}

std::string AsText(const Proof& proof, bool with_bases) {
  const std::string title = Cat(proof.rule, " (", proof.target, ")");
  if (proof.kind == Proof::Kind::kProved) {
    std::string text = Cat("proved: ", title, " for all values, and\n");
    for (const std::string& part : proof.bound) Append(text, "  ", part, '\n');
    for (size_t i = 0; with_bases && i < proof.bases.size(); ++i)
      Append(text, "    ", OneLine(proof.bases[i]), '\n');
    return text;
  }
  const std::string head = Cat(Location(proof.source), ": ", NameOf(proof.kind), ": ", title, ": ");
  if (proof.counterexample) return head + CounterexampleAsText(*proof.counterexample);
  return Cat(head, OneLine(proof.reason), '\n',
             proof.place.empty() ? "" : Cat("  on ", OneLine(proof.place), '\n'));
}

std::string AsJson(const Proof& proof) {
  Json json = {{"version", 1},
               {"rule", proof.rule},
               {"target", proof.target},
               {"verdict", NameOf(proof.kind)},
               {"cases", proof.cases},
               {"file", proof.source.file},
               {"line", proof.source.line}};
  if (proof.kind == Proof::Kind::kProved) {
    json["bound"] = Join(proof.bound, "; ");
    json["every_size"] = proof.every_size;
    json["bases"] = proof.bases;
  } else if (proof.counterexample) {
    json["counterexample"] = CounterexampleAsJson(*proof.counterexample);
  } else {
    json["reason"] = OneLine(proof.reason);
    if (!proof.place.empty()) json["place"] = proof.place;
  }
  return DumpLine(json);
}

class ProveCommand final : public Command {
  void Declare(Flags& flags) override {
    AddSearchFlags(flags, files_, options_);
    flags.Add("--effort", options_.effort, "N", "Spend so many times the work on wider bounds (1)");
    flags.Add("--bases", with_bases_, "Print the base graphs that each bound speaks of");
    flags.Add("--allow-unchecked", options_.allow_unchecked, "Exit with 0 even if a rule is open");
    AddJson(flags, json_);
  }

  absl::StatusOr<Exit> Run() override {
    if (options_.save == kStandardStream)
      return Invalid("--save writes a folder, so it cannot take `-`");
    for (const std::string& path : files_) GRAFT_TRY(files().Reads("a rule file", path));
    Progress progress;
    std::map<Proof::Kind, int> counts;
    options_.on_progress = [&](std::string_view text) { progress.Show(text); };
    options_.on_verdict = [&](const Proof& proof) {
      ++counts[proof.kind];
      progress.Clear();
      Print(json_ ? AsJson(proof) : AsText(proof, with_bases_));
      std::fflush(stdout);
    };
    const absl::StatusOr<ProveReport> report = Prove(Sources(files_), options_);
    progress.Clear();
    if (!json_ && (report.ok() || !counts.empty())) {
      Print(Cat(counts[Proof::Kind::kProved], " proved, ", counts[Proof::Kind::kRefuted],
                " refuted, ", counts[Proof::Kind::kOpen], " open\n"));
    }
    GRAFT_TRY(report.status());
    return report->passed ? kSuccess : kFinding;
  }

  std::vector<std::string> files_;
  ProveOptions options_;
  bool with_bases_ = false;
  bool json_ = false;
};

const Registration<ProveCommand> kProve(
    71, "prove", "Prove that a rule keeps results, for all values",
    "  graft prove my.graft\n  graft prove --only merge_transposes --json\n\n"
    "The exit status is 1 if a rule is refuted or open.");

}  // namespace
}  // namespace graft::cli
