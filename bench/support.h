// Rules and graphs from text, for benchmarks. A mistake in the text ends the program.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "engine/base/status.h"
#include "engine/ir/graph.h"
#include "engine/run/plan.h"

namespace graft::bench {

template <typename T>
T Must(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  std::fputs(Cat(result.status().message(), '\n').c_str(), stderr);
  std::exit(1);
}

// The built-in rules, and `rules` unless that is empty.
std::shared_ptr<const Program> ProgramFrom(const std::string& rules);
Graph GraphFrom(const std::string& text, const std::shared_ptr<const Program>& program);
// What `graft apply` would run, given the program's own file if it has one.
Plan PlanFor(const Program& program, const Dialect& dialect);

}  // namespace graft::bench
