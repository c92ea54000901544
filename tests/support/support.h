// Rules and graphs from text, for tests. A mistake in the text throws, which fails the test.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/sema/loader.h"
#include "engine/ir/graph.h"
#include "engine/run/rewriter.h"

namespace graft::testing {

// The value, or an exception with the error's message.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(std::string(result.status().message()));
  return *std::move(result);
}

// The built-in rules alone, loaded once.
const std::shared_ptr<const Program>& BuiltIns();

// Loads "main.graft" out of `files`, with its tests.
absl::StatusOr<Loaded> LoadTexts(const std::map<std::string, std::string>& files);
std::shared_ptr<const Program> ProgramFrom(std::string_view rules);

// `text` is a whole `.graph` file, or just its `graph`, whose target is then onnx.
Graph GraphFrom(std::string_view text, const std::shared_ptr<const Program>& program = BuiltIns());

// Runs what `graft apply --rules` would.
absl::StatusOr<RewriteReport> RewriteWith(const Program& program, Graph& graph,
                                          const RewriteOptions& options = {});

// A path in the source tree.
std::string SourcePath(std::string_view relative);
// The text of the file there.
std::string SourceText(std::string_view relative);

}  // namespace graft::testing
