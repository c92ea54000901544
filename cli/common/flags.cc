#include "cli/common/flags.h"

#include <algorithm>
#include <charconv>
#include <climits>
#include <cmath>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "cli/common/input.h"
#include "cli/common/output.h"

namespace graft::cli {
namespace {

// Splits "NAME=FILE" after the sign. Without one, all is FILE.
std::pair<std::string, std::string> SplitAssignment(const std::string& text) {
  const size_t start = text.find('=') + 1;
  return {text.substr(0, start), text.substr(start)};
}

std::string NameOfInlineRule(size_t index) {
  return index == 0 ? "command_line" : Cat("command_line_", index + 1);
}

}  // namespace

void AddJson(Flags& flags, bool& json) { flags.Add("--json", json, "Print JSON"); }

void AddModel(Flags& flags, std::string& path) {
  flags.Add("MODEL", path, "", "An ONNX, TFLite, Circle, GraphDef, .graph or graph JSON file, or -")
      .Required();
}

void RuleFlags::Declare(Flags& flags) {
  flags.Add("--rules", files, "FILE_OR_DIR",
            "Run these files' `default` pipeline, or else all their rules");
  flags.Add("-e", inline_rules, "RULE", "Run this rule, as in 'Relu(x) => Max(x, 0)'");
  flags.Add("--pipeline", choice.pipeline, "NAME", "Run this pipeline; `none` runs nothing");
  flags.Add("--only", choice.only, "NAME,...", "Run these rules, groups and pipelines as one phase")
      .CommaSeparated()
      .Excludes("--pipeline");
  flags.Add("--enable", choice.enable, "NAME,...", "Run this too").CommaSeparated();
  flags.Add("--disable", choice.disable, "NAME,...", "Leave this out").CommaSeparated();
  flags.Add("--backend", choice.backend, "NAME",
            "Lower the nodes that this back end does not take");
  flags.Add("--partition", choice.partition,
            "Wrap the back end's nodes as functions, and leave the rest to the host");
  flags.Add("--opset", opset, "N", "Convert the model to this opset");
  flags.Add("--float16", choice.float16, "Convert weights and arithmetic to 16-bit floats");
  flags
      .Add("--keep-float32", choice.keep_float32, "GLOB,...",
           "With --float16, keep the nodes of these names or operators in 32 bits")
      .CommaSeparated();
}

absl::StatusOr<api::RuleSet> RuleFlags::Compile(Command& command, const std::string& model,
                                                const api::ApplyOptions* run) const {
  GRAFT_ASSIGN(api::RuleSet rules, command.CompileFor(model, files, run));
  if (inline_rules.empty()) return rules;
  if (std::ranges::count(files, kStandardStream) > 0)
    return Invalid("-e cannot be used with rules from standard input");
  GRAFT_ASSIGN(const api::Model read, LoadInputModel(model, rules));
  // All that is added stands on a line of its own, which no error shows.
  std::string preamble = Cat("target ", read.dialect());
  for (const std::string& file : rules.files())
    Append(preamble, " import ",
           Json(std::filesystem::absolute(file).string())
               .dump(-1, ' ', false, Json::error_handler_t::replace));
  api::RuleSources sources = command.SourcesFor(model, files, run, /*adds_rules=*/true);
  for (size_t i = 0; i < inline_rules.size(); ++i) {
    sources.texts.push_back(
        {i == 0 ? "-e" : Cat("-e #", i + 1),
         Cat(preamble, " rule ", NameOfInlineRule(i), " {\n", inline_rules[i], "\n}")});
  }
  return api::RuleSet::Compile(sources);
}

void ModelFlags::Declare(Flags& flags) {
  flags.Add("--input-shape", interface.input_shapes, "NAME=1,3,224,224",
            "Give an input this shape; a word is a dynamic size");
  flags.Add("--output", interface.outputs, "NAME",
            "Keep this output, or cut the model at this tensor; the others go");
  flags.Add("--add-output", interface.added_outputs, "GLOB", "Make these tensors further outputs");
  flags.Add("--rename", interface.renames, "OLD=NEW", "Rename an input, an output or a tensor");
  flags.Add("--only-node", only_nodes, "GLOB", "Let rewrites match only the nodes of these names");
  flags.Add("--skip-node", skipped_nodes, "GLOB", "Let no rewrite match the nodes of these names");
  flags.Add("--assume", assumptions, "FACT",
            "Promise 'x in 0..9', 'seq >= 1', 'total == past + seq', names or declared");
}

api::ApplyOptions RunOptions(const RuleFlags& rules, const ModelFlags& model) {
  api::ApplyOptions options = rules.choice;
  if (rules.opset >= 0) options.opset = static_cast<int>(std::min<int64_t>(rules.opset, INT_MAX));
  for (size_t i = 0; i < rules.inline_rules.size(); ++i)
    options.enable.push_back(NameOfInlineRule(i));
  options.only_nodes = model.only_nodes;
  options.skip_nodes = model.skipped_nodes;
  options.assume = model.assumptions;
  return options;
}

void EvaluationFlags::Declare(Flags& flags) {
  flags.Add("--input", files, "NAME=FILE.npy", "Evaluate with this array, not a seeded one");
  flags.Add("--dim", sizes, "NAME=N", "Evaluate with this size for a symbolic dimension");
  flags.Add("--tolerance", tolerance, "X", "The relative error that floats may have (1e-4)");
}

absl::Status EvaluationFlags::TellOfFiles(FileUses& uses) const {
  for (const std::string& text : files)
    GRAFT_TRY(uses.Reads("an array of --input", SplitAssignment(text).second));
  return absl::OkStatus();
}

absl::StatusOr<api::CheckOptions> EvaluationFlags::Options() const {
  api::CheckOptions options = {.sizes = sizes};
  for (const std::string& text : files) {
    const auto [name, argument] = SplitAssignment(text);
    options.input_files.push_back(name + InputPath(argument));
  }
  if (tolerance.empty()) return options;
  double number = -1;
  const char* end = tolerance.data() + tolerance.size();
  if (std::from_chars(tolerance.data(), end, number).ptr != end || !std::isfinite(number) ||
      number < 0)
    return Invalid("--tolerance ", tolerance, ": give a number that is not negative, such as 1e-3");
  options.tolerance = number;
  return options;
}

void ShuffleFlag::Declare(Flags& flags) {
  flags.Add("--shuffle", seed_, "SEED", "Visit nodes in another order, which must not matter");
}

std::optional<uint64_t> ShuffleFlag::seed() const {
  return seed_ < 0 ? std::nullopt : std::optional<uint64_t>(seed_);
}

}  // namespace graft::cli
