// Evaluating graphs that are given as text.
#pragma once

#include <string_view>
#include <vector>

#include "engine/facts.h"
#include "tests/support/support.h"

namespace graft::testing {

inline constexpr int kNewestOpset = 26;

// A graph of `inputs` whose body is `body`, or if that has no `return`, returns that expression.
inline Graph GraphOf(std::string_view inputs, std::string_view body, int opset = kNewestOpset) {
  const bool is_expression = body.find("return") == std::string_view::npos;
  return GraphFrom(Cat("graph (", inputs, ") opset ", opset, " {\n", is_expression ? "return " : "",
                       body, "\n}"));
}

inline absl::StatusOr<std::vector<Tensor>> Evaluate(std::string_view body,
                                                    int opset = kNewestOpset) {
  Graph graph = GraphOf("", body, opset);
  return Facts(graph).Run(Graph::kMain, {});
}

}  // namespace graft::testing
