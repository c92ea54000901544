// The run that `apply` would make, for the commands that go through it again and again.
#pragma once

#include <memory>
#include <string>

#include "api/run.h"
#include "cli/common/flags.h"
#include "cli/inspect/inside.h"
#include "tools/step/rerun.h"

namespace graft::cli {

struct RepeatableRun {
  api::RuleSet rules;
  api::Model original;  // It is the model as the run finds it.
  RunSetup setup;
  Rerun rerun;  // It points into `setup`.

  Graph& graph() const { return Inside(original).graph; }
};

// A model, and all that decides what `apply` would do to it.
struct RunFlags {
  std::string model;
  RuleFlags rules;
  ModelFlags about_model;
  ShuffleFlag shuffle;

  void Declare(Flags& flags);
  absl::StatusOr<std::unique_ptr<RepeatableRun>> Open(Command& command) const;
};

}  // namespace graft::cli
