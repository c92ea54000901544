// What is known of shapes and ranges before a model runs.
#include <cmath>

#include <gtest/gtest.h>

#include "tests/runtime/evaluate.h"

namespace graft::testing {
namespace {

struct TypeCase {
  const char* inputs;
  const char* body;
  const char* type;  // With "?" for each dimension that depends on a symbol such as `y[1]`.
};

void ExpectTypes(std::initializer_list<TypeCase> cases) {
  for (const TypeCase& row : cases) {
    Graph graph = GraphOf(row.inputs, row.body);
    Type type = Facts(graph).TypeOf(graph.Outputs(Graph::kMain)[0]);
    for (int i = 0; type.has_rank() && i < type.rank(); ++i) {
      if ((*type.shape)[i].ToString().find('[') != std::string::npos) (*type.shape)[i] = Dim();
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

TEST(Shapes, BroadcastToOneSymbolInAnyOrder) {
  ExpectTypes({
      {"x: f32[n], y: f32[m]", "Add(Mul(y, x), Add(x, Add(x, y)))", "f32[broadcast(m, n)]"},
      // A 0 in the shape copies a size that is then 0 too.
      {"x: f32[n, 4], y: f32[m, 4]", "Reshape(Add(x, y), Shape(x))", "f32[n, 4]"},
  });
}

TEST(Shapes, FollowSequences) {
  ExpectTypes({
      {"x: f32[n, 5]", "SequenceAt(SplitToSequence(x, i64[](2), axis: 1), i64[](-1))", "f32[n, 1]"},
      {"x: f32[n, 5], i: i64[]", "SequenceAt(SplitToSequence(x, i64[](2), axis: 1), i)", "f32[n, ?]"},
      {"x: f32[n, 5], i: i64[]", "SequenceAt(SplitToSequence(x, keepdims: 0), i)", "f32[5]"},
      {"x: f32[n, 5]", "ConcatFromSequence(SplitToSequence(x, keepdims: 0), axis: 1, new_axis: 1)", "f32[5, n]"},
      {"x: f32[n], y: f32[m]", "ConcatFromSequence(SequenceInsert(SequenceConstruct(x, x), y, i64[](1)), axis: 0)", "f32[m + 2*n]"},
      {"x: f32[n], y: f32[m]", "SequenceAt(SequenceErase(SequenceConstruct(x, y), i64[](0)), i64[](0))", "f32[m]"},
      {"x: f32[n], y: f32[m], i: i64[]", "SequenceAt(SequenceInsert(SequenceConstruct(x), y, i), i64[](0))", "f32[?]"},
      {"x: f32[n, 2]", "ConstantOfShape(Unsqueeze(SequenceLength(SplitToSequence(x)), [0]))", "f32[n]"},
  });
}

TEST(Shapes, FollowSignalsAndOnnxRuntimesOperators) {
  ExpectTypes({
      {"x: f32[n, s, 1]", "DFT(x, onesided: 1)", "f32[n, floor((s)/2) + 1, 2]"},
      {"x: f32[n, s, 2]", "DFT(x, i64[](16), inverse: 1)", "f32[n, 16, 2]"},
      {"x: f32[n, 128, 1]", "STFT(x, i64[](8), HannWindow(i64[](16)))", "f32[n, 15, 9, 2]"},
      {"x: f32[n, s, 8]", "ms.FastGelu(x, f32[8](random))", "f32[n, s, 8]"},
      {"x: f32[n, s, 8], y: f32[m, s, 8]", "a, _, _, b = ms.SkipLayerNormalization(x, y, f32[8](random)) return b", "f32[n, s, 8]"},
      {"x: f32[n, s, 8]", "ms.Attention(x, f32[8, 12](random), num_heads: 2)", "f32[n, s, 4]"},
      {"x: f32[n, 8, s]", "ms.FusedMatMul(x, f32[8, 3](random), transA: 1)", "f32[n, s, 3]"},
  });
}

TEST(Shapes, FollowEachCallOfAFunction) {
  Graph graph = GraphFrom(R"(target onnx
    graph (x: f32[n, 2], y: f32[5]) opset 21 {
      a: f32[1, 4] = "local"."outer"(x)
      b = "local"."outer"(y)
      c = "local"."endless"(y)
      return a, b, c
    }
    function "local"."twice" (v: f32[1, 2]) opset 21 { return Concat(v, v, axis: -1) }
    function "local"."outer" (v) opset 21 { return Neg("local"."twice"(v)) }
    function "local"."endless" (v) opset 21 { return Add("local"."endless"(v), "local"."endless"(v)) })");
  Facts facts(graph);
  EXPECT_EQ(facts.TypeOf(graph.Outputs(Graph::kMain)[0]).ToString(), "f32[n, 4]");
  EXPECT_EQ(facts.TypeOf(graph.Outputs(Graph::kMain)[1]).ToString(), "f32[10]");
  EXPECT_FALSE(facts.TypeOf(graph.Outputs(Graph::kMain)[2]).has_rank());
  EXPECT_FALSE(facts.TypeOf(graph.region(RegionId(1)).inputs[0]).has_rank());
}

TEST(Shapes, FollowAResizeOfOpset10) {
  Graph graph = GraphOf("x: f32[n, 3]", "Resize(x, scales: f32[2](1, 2))", 10);
  EXPECT_EQ(Facts(graph).TypeOf(graph.Outputs(Graph::kMain)[0]).ToString(), "f32[n, 6]");
}

TEST(Shapes, ClaimNothingUncertain) {
  ExpectTypes({
      // Either may be 1.
      {"x: f32[n], y: f32[m]", "Add(x, y)", "f32[broadcast(m, n)]"},
      // No runtime holds two dimensions to their one name, or a result to its declaration.
      {"x: f32[n], y: f32[n]", "Concat(x, y, axis: 0)", "f32[n + n#2]"},
      {"x: f32[n]", R"(y: f32[1] = "com.example"."Op"(x) return y)", "f32"},
      {"x: f32[n, 4]", "y: f32[4] = Squeeze(x) return y", "f32"},
      // An empty part may have any width.
      {"x: f32[n, a], y: f32[m, b]", "Concat(x, y, axis: 0)", "f32[m + n, ?]"},
      {"x: f32[n, a], y: f32[1, b]", "Concat(x, y, axis: 0)", "f32[n + 1, b]"},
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
