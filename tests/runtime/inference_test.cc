// What is known of shapes and ranges before a model runs.
#include <cmath>

#include <gtest/gtest.h>

#include "tests/runtime/evaluate.h"

namespace graft::testing {
namespace {

struct TypeCase {
  const char* inputs;
  const char* body;
  const char* type;  // With "?" for each dimension that depends on an anonymous symbol.
};

void ExpectTypes(std::initializer_list<TypeCase> cases) {
  for (const TypeCase& row : cases) {
    Graph graph = GraphOf(row.inputs, row.body);
    Type type = Facts(graph).TypeOf(graph.Outputs(Graph::kMain)[0]);
    for (int i = 0; type.has_rank() && i < type.rank(); ++i) {
      if ((*type.shape)[i].ToString().find('?') != std::string::npos) (*type.shape)[i] = Dim();
    }
    EXPECT_EQ(type.ToString(), row.type) << row.body;
  }
}

// clang-format off
TEST(Shapes, FollowSymbols) {
  ExpectTypes({
      {"x: f32[n, 1], y: f32[m]", "Add(x, y)", "f32[n, m]"},
      {"x: f32[n], y: f32[3]", "Add(x, y)", "f32[3]"},
      {"x: f32[n, 4], y: f32[m, 4]", "Concat(x, y, x, axis: 0)", "f32[m + 2*n, 4]"},
      {"x: f32[n, s, 8]", "Reshape(x, [-1, 2])", "f32[4*n*s, 2]"},
      {"x: f32[n, s, 8]", "Reshape(x, [0, 0, -1, 2])", "f32[n, s, 4, 2]"},
      {"x: f32[n, 8]", "Slice(x, [0, -3], [9223372036854775807, 8])", "f32[n, 3]"},
      {"x: f32[n]", "Slice(x, [0], [5])", "f32[min(5, n)]"},
      {"x: f32[n]", "Slice(x, [-1], [-9223372036854775807], [0], [-1])", "f32[n]"},
      {"x: f32[n, 3, h, 9]", "Conv(x, f32[4, 3, 3, 3](random), strides: [2, 2], pads: [1, 1, 1, 1])", "f32[n, 4, floor((h + 1)/2), 5]"},
      {"x: f32[n, h]", "Resize(x, none, f32[2](1, 2))", "f32[n, 2*h]"},
      {"x: f32[b, 1, m, 4], y: f32[3, 4, n]", "MatMul(x, y)", "f32[b, 3, m, n]"},
      {"x: f32[s, b, 2]", "LSTM(x, f32[1, 12, 2](random), f32[1, 12, 3](random), hidden_size: 3)", "f32[s, 1, b, 3]"},
      {"q: f32[b, s, 8], k: f32[b, t, 4]", "Attention(q, k, k, q_num_heads: 4, kv_num_heads: 2)", "f32[b, s, 8]"},
      {"x: f32[n, 3]", "QuantizeLinear(x, f32[](1))", "u8[n, 3]"},
  });
}

TEST(Shapes, FollowChainsOfShapeOperators) {
  ExpectTypes({
      {"x: f32[n, s, 8]", "Reshape(x, Concat(Slice(Shape(x), [0], [2]), i64[2](2, -1), axis: 0))", "f32[n, s, 2, 4]"},
      {"x: f32[n, s]", "Range(i64[](0), Gather(Shape(x), i64[](1)), i64[](1))", "i64[s]"},
      {"x: f32[n, s]", "ConstantOfShape(Mul(ReduceProd(Shape(x)), i64[](2)))", "f32[2*n*s]"},
      {"x: f32[n]", "ConstantOfShape(Cast(Cast(Shape(x), to: I32), to: I64))", "f32[n]"},
      {"x: f32[n], y: f32[1, 3]",
       R"(s = Concat(Shape(x), i64[1](-1), axis: 0)
          return Expand(y, Where(Equal(s, i64[](-1)), i64[](1), s)))", "f32[n, 3]"},
      {"x: f32[s]", "Add(x, Slice(f32[512](random), i64[1](0), Shape(x)))", "f32[s]"},
  });
}

TEST(Shapes, ClaimNothingUncertain) {
  ExpectTypes({
      // Either may be 1.
      {"x: f32[n], y: f32[m]", "Add(x, y)", "f32[?]"},
      {"x: f32[n, 1]", "Squeeze(x)", "f32"},
      // An entry that is 0 copies a dimension.
      {"x: f32[n, m]", "Reshape(x, Gather(Shape(x), i64[2](1, 0)))", "f32[?, ?]"},
      {"x: f32[n, m]", "Reshape(x, Gather(Shape(x), i64[2](1, 0)), allowzero: 1)", "f32[m, n]"},
      // Eight bits may not hold it, and division truncates.
      {"x: f32[n]", "ConstantOfShape(Cast(Cast(Shape(x), to: I8), to: I64))", "f32[?]"},
      {"x: f32[n]", "ConstantOfShape(Div(Sub(Shape(x), i64[](1)), i64[](2)))", "f32[?]"},
      {"x: f32[n, 3]", "NonZero(x)", "i64[2, ?]"},
      {"c: bool[], x: f32[n, 2], y: f32[m, 2]",
       "z = If(c, then_branch: graph () { return x }, else_branch: graph () { return y }) return z", "f32[?, 2]"},
  });
}

TEST(Ranges, AreAsTightAsRulesNeed) {
  const std::pair<const char*, Range> cases[] = {
      {"Relu(x)", {0, INFINITY}},
      {"Neg(Exp(x))", {-INFINITY, 0}},
      {"Sub(Mul(Sigmoid(x), f32[](4)), f32[](1))", {-1, 3}},
      {"Clip(x, f32[](5), f32[](3))", {3, 3}},
      {"Min(Abs(x), f32[](6))", {0, 6}},
      {"Pow(x, f32[](2))", {0, INFINITY}},
      {"Reciprocal(Relu(x))", {}},  // Relu may give minus zero.
      {"Pad(Softmax(x), [0, 0, 1, 0, 0, 1], f32[](-2))", {-2, 1}},
      {"MaxPool(Relu(x), kernel_shape: [3], pads: [1, 1])", {0, INFINITY}},
      {"MaxPool(Relu(x), kernel_shape: [1], pads: [1, 1])", {}},
      {"GlobalAveragePool(Transpose(Relu(x)))", {0, INFINITY}},
      {"Add(Cast(IsNaN(x), to: I8), i8[](126))", {126, 127}},
      {"Add(Cast(IsNaN(x), to: I8), i8[](127))", {-128, 127}},
  };
  for (const auto& [body, wanted] : cases) {
    Graph graph = GraphOf("x: f32[n, 2, 8]", body);
    const Range range = Facts(graph).RangeOf(graph.Outputs(Graph::kMain)[0]);
    EXPECT_EQ(std::pair(range.min, range.max), std::pair(wanted.min, wanted.max)) << body;
  }
}
// clang-format on

}  // namespace
}  // namespace graft::testing
