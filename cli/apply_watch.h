// What `apply` does beside rewriting, if it is asked to: trace, check, profile, and show progress.
#pragma once

#include <memory>
#include <string>

#include "cli/debug_flags.h"
#include "cli/progress.h"
#include "cli/summary.h"
#include "cli/trace.h"
#include "engine/run/origins.h"

namespace graft::cli {

struct WatchFlags {
  std::string trace;
  bool check = false;
  bool allow_unchecked = false;
  EvaluationFlags evaluation;
  ShuffleFlag shuffle;

  void Declare(Flags& flags);
};

// Watches one run. Without flags and without a terminal it adds nothing to it.
class RunWatch final : private GraphListener {
 public:
  // All three must outlive this.
  RunWatch(const WatchFlags& flags, Graph& graph, Progress& progress)
      : flags_(flags), graph_(graph), progress_(progress) {}
  RunWatch(const RunWatch&) = delete;
  RunWatch& operator=(const RunWatch&) = delete;
  ~RunWatch() override { graph_.RemoveListener(this); }

  // Adds itself to `options`, which must have their input ranges. `path` and `interface` are those
  // that gave the graph.
  absl::Status Start(const std::string& path, const std::shared_ptr<const Program>& program,
                     const Interface& interface, RewriteOptions& options);
  // Also gathers what only the summary's JSON has.
  void AddDetails(RewriteOptions& options);

  // Ends the trace, and returns the run's failure or its own.
  absl::Status RunEnded(const absl::Status& run);
  // After a run that succeeded. Returns whether the model may be written.
  bool Check(Summary& summary);
  void FillDetails(Summary& summary) const;

 private:
  void OperandChanged(NodeId user, ValueId before, ValueId after) override;
  void Truncated() override {}

  const WatchFlags& flags_;
  Graph& graph_;
  Progress& progress_;
  int64_t changes_ = 0;

  std::unique_ptr<Trace> trace_;

  std::optional<Model> original_;
  CompareOptions compare_;
  MatchedNodes matched_;

  Profile profile_;
  std::optional<OriginLog> origins_;
  std::vector<std::string_view> first_names_;  // By node.
};

}  // namespace graft::cli
