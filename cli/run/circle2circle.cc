// The command line of ONE's circle2circle. Its switches are the opt-in members of the pipeline of
// that name, so a new one needs no C++.
#include <map>

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "graft/apply.h"
#include "graft/query.h"

namespace graft::cli {
namespace {

constexpr const char* kName = "circle2circle";
constexpr const char* kDialect = "tfl";

// Flags of circle2circle, or of its older releases, that graft declines.
constexpr struct {
  const char* names;
  const char* why;
} kUncovered[] = {
    {"--quantize_with_minmax,--quantize_dequantize_weights,--quantize_weights,--requantize,"
     "--fake_quantize,--force_quantparam,--copy_quantparam,--fuse_bcq",
     "graft does not quantize"},
    {"--sparsify_tensor,--sparsify_traversal_order,--sparsify_format,--sparsify_block_size,"
     "--sparsify_block_map",
     "graft does not sparsify"},
    {"--change_outputs,--dynamic_batch_to_single_batch",
     "`graft apply` cuts and resizes such models"},
    {"--generate_profile_data", "graft writes no profiling tables"},
};

struct Switch {
  std::string needs;  // The switch whose pipeline it is a part of, if any.
  bool given = false;
};

class Circle2Circle final : public Command {
  void Declare(Flags& flags) override {
    // A list, so that the values of an uncovered flag do not hide the error about it.
    flags.Add("FILES", files_, "", "The Circle or TFLite file to read, then the file to write")
        .Required();
    flags.Add("-V,--verbose", verbose_, "Print how often each rule fired");
    flags.Add("--mute_warnings", muted_, "Print no warnings");
    flags.Add("--disable_validation,--exp_disable_sep_transposeconv_actfunc", ignored_,
              "Accepted, and without effect");

    rules_ = RuleSet::Compile({.dialects = {kDialect}});
    if (!rules_.ok()) return;
    for (const auto& [name, needs] : rules_->OptIns(kName)) switches_[name] = {needs};
    for (auto& [name, entry] : switches_) {
      flags.Add(Cat("--", name).c_str(), entry.given,
                entry.needs.empty() ? "" : Cat("With --", entry.needs).c_str());
    }
    for (const auto& [names, why] : kUncovered) {
      for (const absl::string_view name : absl::StrSplit(names, ',')) {
        const auto entry = uncovered_.try_emplace(std::string(name), Uncovered{why}).first;
        flags.Add(entry->first.c_str(), entry->second.given, Cat("Not covered: ", why).c_str());
      }
    }
  }

  absl::StatusOr<Exit> Run() override {
    GRAFT_TRY(rules_.status());
    GRAFT_ASSIGN(const ApplyOptions options, Options());
    if (files_.size() != 2)
      return Invalid(kName, " takes two files, the input and the output, but got ", Join(files_));
    GRAFT_TRY(files().ReadsModelAndRules(files_[0], {}));
    GRAFT_TRY(files().WritesModel("the output", files_[1], FileUses::Content::kRewritten, *rules_));
    const std::vector<std::string> dialects = DialectsToCompile(InputPath(files_[0]));
    if (!dialects.empty() && dialects[0] != kDialect) return WrongDialect();
    GRAFT_ASSIGN(Model model, Load(files_[0], *rules_));
    if (model.dialect() != kDialect) return WrongDialect();
    GRAFT_TRY(model.FormatFor(files_[1]).status());
    GRAFT_ASSIGN(const Report report, Apply(model, options));
    std::vector<std::string> warnings;
    GRAFT_TRY(model.Save(OutputPath(files_[1]), &warnings));

    for (const Report::Rule& rule : report.rules) {
      if (verbose_ && rule.rewrites > 0)
        Print(absl::StrFormat("%7d  %s\n", rule.rewrites, rule.name));
      if (rule.refusals > 0)
        warnings.push_back(Cat(rule.name, " is refused at ", rule.first_refusal));
    }
    if (muted_) return kSuccess;
    WarnOfQuantizedNodes(model, warnings);
    PrintWarnings(warnings);
    return kSuccess;
  }

  // Names each flag whose rules pass over nodes only because those are quantized.
  void WarnOfQuantizedNodes(Model& model, std::vector<std::string>& warnings) const {
    const auto quantized = FindMatches(
        model,
        "n @ _(_: _) where any([is_quantized(v) for v in [n[0], operands(n)...] if v != none])");
    if (!quantized.ok() || quantized->empty()) return;
    for (const auto& [name, entry] : switches_) {
      if (!entry.given || !entry.needs.empty()) continue;
      // A pass has no pattern, and so no misses to tell of.
      const auto why = Why(model, name, {.run = {.pipeline = kName, .enable = {name}}});
      if (!why.ok()) continue;
      const auto miss = std::ranges::find(why->misses, "quantized", &Explanation::Miss::reason);
      if (miss == why->misses.end() || miss->roots.empty()) continue;
      warnings.push_back(Cat("--", name, " does nothing on quantized tensors, such as those of ",
                             miss->roots[0].op, " `", miss->roots[0].name, '`'));
    }
  }

  absl::StatusOr<ApplyOptions> Options() const {
    for (const auto& [name, entry] : uncovered_) {
      if (entry.given) return Invalid(name, " is not covered: ", entry.why);
    }
    ApplyOptions options = {.pipeline = kName};
    for (const auto& [name, entry] : switches_) {
      if (!entry.given) continue;
      if (!entry.needs.empty() && !switches_.at(entry.needs).given)
        return Invalid("--", name, " needs --", entry.needs);
      options.enable.push_back(name);
    }
    return options;
  }

  absl::Status WrongDialect() const {
    return Invalid(files_[0], ": this is neither a Circle nor a TFLite model; use `graft apply`");
  }

  struct Uncovered {
    const char* why;
    bool given = false;
  };

  absl::StatusOr<RuleSet> rules_;
  std::vector<std::string> files_;
  std::map<std::string, Switch> switches_;
  std::map<std::string, Uncovered> uncovered_;
  bool verbose_ = false;
  bool muted_ = false;
  bool ignored_ = false;
};

const Registration<Circle2Circle> kCircle2Circle(
    140, kName, "Run just the rewrites that ONE's circle2circle has these flags for",
    "  graft circle2circle --fuse_batchnorm_with_conv --fold_cast in.circle out.circle");

}  // namespace
}  // namespace graft::cli
