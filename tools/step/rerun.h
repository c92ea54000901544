// Going back to any moment of a run. Runs are deterministic, so the model is read and rewritten
// once more, as far as that moment.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "driver/model.h"
#include "engine/run/rewriter.h"
#include "tools/step/recorder.h"

namespace graft {

// Notes the nodes that rewrites match, for Reference::Compare.
class MatchedNodes final : public Observer {
 public:
  void Rewrote(Session& /*session*/, const RewriteEvent& event) override {
    nodes.insert(event.matched.begin(), event.matched.end());
  }

  absl::flat_hash_set<NodeId> nodes;
};

// All that decides what a run does.
struct Rerun {
  // Gives the model as the run finds it, with the same ids each time.
  std::function<absl::StatusOr<LoadedModel>()> read;
  const Plan* plan;
  RewriteOptions options;
};

struct Recording {
  struct Step : RewriteRecord {
    std::optional<TakenBack> taken_back;
  };

  std::vector<Step> steps;   // In the order in which they were made.
  std::vector<size_t> kept;  // The indices of the steps that stand at the end.
  absl::Status failure;      // It is an error if the rules never stop.
};

absl::StatusOr<Recording> Record(const Rerun& run);

struct ModelAtStep {
  LoadedModel model;
  absl::flat_hash_set<NodeId> matched;
  std::string picture;  // Shows the last step, as DOT.
};

// Returns the model after so many of the recording's `steps`. With a `radius`, it draws the last.
absl::StatusOr<ModelAtStep> RunUntil(const Rerun& run, size_t steps,
                                     std::optional<int64_t> radius = std::nullopt);

}  // namespace graft
