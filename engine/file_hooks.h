// What only a model's file knows and rules need, where one dialect serves several formats.
#pragma once

#include "engine/budget.h"
#include "engine/graph.h"
#include "engine/status.h"

namespace graft {

// A reader whose format has such things to say derives its state from this.
struct FileHooks : FormatState {
  // Null if the graph's format has none.
  static const FileHooks* Of(const Graph& graph) {
    return dynamic_cast<const FileHooks*>(graph.format_state());
  }

  // Fails, saying why, if the file cannot hold a node of `op` with these parameters.
  virtual absl::Status Admit(const OpDef& op, std::span<const Datum> params) const = 0;
  // The elements of a value that the file stores in some other form than a constant.
  virtual absl::StatusOr<Tensor> Decode(const Graph& graph, ValueId value,
                                        Budget& budget) const = 0;
};

}  // namespace graft
