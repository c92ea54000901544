#include "cli/debug_flags.h"

#include <charconv>
#include <cmath>
#include <filesystem>

#include "driver/assumptions.h"
#include "driver/rules.h"

namespace graft::cli {

void EvaluationFlags::Declare(Flags& flags) {
  flags.Add("--input", files, "NAME=FILE.npy", "Evaluate with this array, not a seeded one");
  flags.Add("--dim", sizes, "NAME=N", "Evaluate with this size for a symbolic dimension");
  flags.Add("--tolerance", tolerance, "X", "The relative error that floats may have (1e-4)");
}

absl::StatusOr<CompareOptions> EvaluationFlags::For(const Graph& graph,
                                                    const RewriteOptions& run) const {
  CompareOptions options;
  GRAFT_ASSIGN(options.inputs, ParseInputs(graph, files, sizes));
  options.inputs.ranges = run.assumed.ranges;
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
                                const Interface& interface) {
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored))
    return Invalid(path, ": the model is read more than once, so it must be in a file");
  GRAFT_ASSIGN(Model model, ReadModel(path, program));
  GRAFT_TRY(ChangeInterface(model.graph, interface, Format::kText));
  return model;
}

void RunFlags::Declare(Flags& flags) {
  AddModel(flags, model);
  rules.Declare(flags);
  about_model.Declare(flags);
  shuffle.Declare(flags);
}

absl::StatusOr<std::unique_ptr<OpenRun>> RunFlags::Open() const {
  auto run = std::make_unique<OpenRun>();
  GRAFT_ASSIGN(const Loaded loaded, LoadRules(rules.files));
  run->program = loaded.program;
  run->rerun.read = [path = model, program = run->program, interface = about_model.interface] {
    return ReadAgain(path, program, interface);
  };
  GRAFT_ASSIGN(run->original, run->rerun.read());
  const Graph& graph = run->original->graph;
  GRAFT_ASSIGN(run->plan, ChoosePlan(*run->program, graph.dialect(), rules.selection()));
  run->rerun.plan = &run->plan;
  RewriteOptions& options = run->rerun.options;
  options.shuffle = shuffle.seed();
  GRAFT_ASSIGN(options.assumed, ParseAssumptions(graph, about_model.assumptions));
  GRAFT_ASSIGN(run->skipped, SkippedNodes::Matching(graph, about_model.skipped_nodes));
  if (!about_model.skipped_nodes.empty()) options.overseer = &run->skipped;
  return run;
}

}  // namespace graft::cli
