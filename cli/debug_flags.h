// The flags that `apply` shares with the commands that look into its run.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/common_flags.h"
#include "driver/constraints.h"
#include "tools/compare/compare_results.h"
#include "tools/step/rerun.h"

namespace graft::cli {

// What models are evaluated on, and how closely their results must agree.
struct EvaluationFlags {
  std::vector<std::string> files;
  std::vector<std::string> sizes;
  std::string tolerance;

  void Declare(Flags& flags);
  bool any() const { return !files.empty() || !sizes.empty() || !tolerance.empty(); }
  absl::Status TellOfFiles(FileUses& uses) const;
  // Seeded inputs stay within the ranges that the run assumes.
  absl::StatusOr<CompareOptions> For(const Graph& graph, const FormerTypes& former,
                                     const RewriteOptions& run) const;
};

struct ShuffleFlag {
  void Declare(Flags& flags);
  std::optional<uint64_t> seed() const;

 private:
  int64_t seed_ = -1;
};

// The model as a run finds it, for those who need it more than once. `former`, unless null, is told
// the types that `interface` replaced.
absl::StatusOr<Model> ReadAgain(const std::string& path,
                                const std::shared_ptr<const Program>& program,
                                const Interface& interface, FormerTypes* former = nullptr);

// A run that can be repeated, with all that it points to.
struct OpenRun {
  std::shared_ptr<const Program> program;
  std::optional<Model> original;
  FormerTypes former_types;
  Plan plan;
  SkippedNodes skipped;
  Rerun rerun;
};

// A model, and all that decides what `apply` would do to it.
struct RunFlags {
  std::string model;
  RuleFlags rules;
  ModelFlags about_model;
  ShuffleFlag shuffle;

  void Declare(Flags& flags);
  absl::StatusOr<std::unique_ptr<OpenRun>> Open(FileUses& uses) const;
};

}  // namespace graft::cli
