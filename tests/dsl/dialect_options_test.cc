// What the options of a dialect's declaration change in the engine.
#include <gmock/gmock.h>

#include "engine/ir/calls.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

TEST(DialectOptions, CallsGoByNameOnlyIfDeclared) {
  const auto finds_callee = [](std::string_view options) {
    const auto program = ProgramFrom(Cat("dialect ir ", options, " { op First(x) }"));
    const Graph graph = GraphFrom(R"(target ir
      graph (x: f32[2]) { y = "local"."F"(x) return y }
      function "local"."F" (p) { q = First(p) return q })",
                                  program);
    const NodeId call = graph.value(graph.Outputs(Graph::kMain)[0]).producer;
    return static_cast<bool>(Callees(graph).Of(graph.op(call)));
  };
  EXPECT_FALSE(finds_callee(""));
  EXPECT_TRUE(finds_callee("(calls_by_name)"));
  EXPECT_TRUE(finds_callee(R"((domain: "ir"))"));
}

}  // namespace
}  // namespace graft::testing
