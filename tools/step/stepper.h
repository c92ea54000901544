// Walking back and forth through a run that has been recorded. Moving costs nothing; the model is
// made again only when something about it is asked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/explain/why.h"
#include "tools/step/rerun.h"

namespace graft {

class Stepper {
 public:
  using Step = Recording::Step;

  struct Breakpoint {
    std::string name;
    bool on_node;
    std::vector<size_t> positions;  // In rising order.
  };

  // The arguments must outlive it. `original` is the graph as the run finds it. With `taken_back`,
  // it also stops at the rewrites that do not stand at the end.
  Stepper(const Program& program, const Graph& original, const Rerun& run,
          const Recording& recording, bool taken_back);

  // Of the `size` stops, `position` lie behind. The model is as it was after the last of those.
  size_t position() const { return position_; }
  size_t size() const { return stops_.size(); }
  // Returns the rewrite at a position, or null for 0, the start.
  const Step* At(size_t position) const;
  void MoveTo(size_t position) { position_ = std::min(position, size()); }
  // Returns the position of the rewrite that has this number at the end.
  absl::StatusOr<size_t> PositionOf(size_t number) const;

  // Sets a breakpoint. The name is of a rule, pass, group or pipeline, or else, or with `on_node`,
  // a glob for nodes.
  absl::StatusOr<Breakpoint> Break(const std::string& name, bool on_node);
  // Deletes the breakpoint of that name, or all if the name is empty.
  absl::Status Delete(std::string_view name);
  const std::vector<Breakpoint>& breakpoints() const { return breakpoints_; }
  // Returns the position of the nearest breakpoint in that direction.
  std::optional<size_t> NextBreak(bool forward) const;

  // Describes a value. The name is one that this rewrite binds, unless it is in backquotes, or else
  // a value's or a node's. What the rewrite matched or removed is shown as it found it. Here and in
  // Why, a name may leave out the rewrite's folder (see FolderOf).
  absl::StatusOr<std::string> Print(std::string_view name);
  // Explains a rule on the graph as it is now. `node` may be empty.
  absl::StatusOr<WhyReport> Why(const std::string& rule, std::string_view node);
  // Draws this rewrite, as DOT.
  absl::StatusOr<std::string> Draw(int64_t radius) const;
  // Returns the model as it is now, for the caller to keep.
  absl::StatusOr<LoadedModel> ModelNow() const;

 private:
  size_t StepsMade() const { return position_ == 0 ? 0 : stops_[position_ - 1] + 1; }
  size_t StepsBefore() const;
  std::string FullName(const Graph& graph, std::string_view name) const;
  // The graph is valid until the next call.
  absl::StatusOr<Graph*> GraphAfter(size_t steps);

  const Program& program_;
  const Graph& original_;
  const Rerun& run_;
  const Recording& recording_;
  std::vector<size_t> stops_;  // Places in the recording.
  size_t position_ = 0;
  std::vector<Breakpoint> breakpoints_;
  std::optional<ModelAtStep> moment_;
  size_t moment_steps_ = 0;
};

}  // namespace graft
