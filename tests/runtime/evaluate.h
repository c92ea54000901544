// Evaluating graphs that are given as text.
#pragma once

#include <cmath>
#include <string_view>
#include <vector>

#include "engine/eval/evaluator.h"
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
  return EvaluateGraph(graph);
}

// Whether two tensors are equal, but for a relative `tolerance` in floats.
inline bool Close(const Tensor& got, const Tensor& want, double tolerance = 1e-5) {
  if (!IsFloat(want.dtype()) || got.type() != want.type()) return got == want;
  for (int64_t i = 0; i < want.size(); ++i) {
    const double a = got.GetDouble(i);
    const double b = want.GetDouble(i);
    const bool near = std::isfinite(b) && std::abs(a - b) <= tolerance * (1 + std::abs(b));
    if (!near && a != b && !(std::isnan(a) && std::isnan(b))) return false;
  }
  return true;
}

}  // namespace graft::testing
