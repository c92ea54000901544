#include "cli/debug_flags.h"

#include <charconv>
#include <cmath>

#include "cli/input.h"
#include "driver/assumptions.h"
#include "driver/rules.h"

namespace graft::cli {
namespace {

// Splits "NAME=FILE" after the sign. Without one, all is FILE.
std::pair<std::string, std::string> SplitAssignment(const std::string& text) {
  const size_t start = text.find('=') + 1;
  return {text.substr(0, start), text.substr(start)};
}

}  // namespace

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

absl::StatusOr<CompareOptions> EvaluationFlags::For(const Graph& graph, const FormerTypes& former,
                                                    const RewriteOptions& run) const {
  std::vector<std::string> arrays;
  for (const std::string& text : files) {
    const auto [name, argument] = SplitAssignment(text);
    arrays.push_back(name + InputPath(argument));
  }
  CompareOptions options = {.former_types = former};
  GRAFT_ASSIGN(options.inputs, ParseInputs(graph, arrays, sizes));
  options.inputs.ranges = run.assumed.ranges;
  options.inputs.size_facts = run.assumed.sizes;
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

absl::StatusOr<Model> ReadAgain(const std::string& path,
                                const std::shared_ptr<const Program>& program,
                                const Interface& interface, FormerTypes* former) {
  GRAFT_ASSIGN(Model model, ReadInputModel(path, program));
  Graph& graph = model.graph;
  FormerTypes types;
  for (const ValueId input : graph.region(Graph::kMain).inputs)
    types[input] = graph.declared_type(input);
  GRAFT_TRY(ChangeInterface(graph, interface, Format::kText));
  std::erase_if(types,
                [&](const auto& old) { return old.second == graph.declared_type(old.first); });
  if (former != nullptr) *former = std::move(types);
  return model;
}

void RunFlags::Declare(Flags& flags) {
  AddModel(flags, model);
  rules.Declare(flags);
  about_model.Declare(flags);
  shuffle.Declare(flags);
}

absl::StatusOr<std::unique_ptr<OpenRun>> RunFlags::Open(FileUses& uses) const {
  GRAFT_TRY(uses.ReadsModelAndRules(model, rules.files));
  auto run = std::make_unique<OpenRun>();
  GRAFT_ASSIGN(const Loaded loaded, LoadRules(rules.files));
  run->program = loaded.program;
  run->rerun.read = [path = model, program = run->program, interface = about_model.interface] {
    return ReadAgain(path, program, interface);
  };
  GRAFT_ASSIGN(run->original,
               ReadAgain(model, run->program, about_model.interface, &run->former_types));
  uses.HasRead(*run->program, *run->original);
  const Graph& graph = run->original->graph;
  GRAFT_ASSIGN(run->plan, ChoosePlan(*run->program, graph.dialect(), rules.selection()));
  run->rerun.plan = &run->plan;
  RewriteOptions& options = run->rerun.options;
  options.shuffle = shuffle.seed();
  GRAFT_ASSIGN(options.assumed, ParseAssumptions(graph, about_model.assumptions));
  GRAFT_ASSIGN(run->skipped, SkippedNodes::Matching(graph, about_model.skipped_nodes));
  if (!about_model.skipped_nodes.empty()) options.gate = &run->skipped;
  return run;
}

}  // namespace graft::cli
