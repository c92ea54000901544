// Where a result is undefined, disputed or too costly, evaluation fails and says why.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/base/cause.h"
#include "tests/runtime/evaluate.h"

namespace graft::testing {
namespace {

struct Case {
  const char* body;
  const char* reason;
  int opset = kNewestOpset;
};

void ExpectRefusals(std::initializer_list<Case> cases) {
  for (const Case& row : cases) {
    const std::string message(Evaluate(row.body, row.opset).status().message());
    EXPECT_THAT(message, ::testing::HasSubstr(row.reason)) << row.body;
  }
}

TEST(Refusals, TellAnOverflowFromOtherFaults) {
  EXPECT_TRUE(HasCause(Evaluate("Abs(i8[1](-128))", kNewestOpset).status(), Cause::kOverflow));
  const absl::Status other = Evaluate("Gather(f32[1](0), i64[1](3))", kNewestOpset).status();
  EXPECT_TRUE(absl::IsInvalidArgument(other));
  EXPECT_FALSE(HasCause(other, Cause::kOverflow));
}

// clang-format off
TEST(Refusals, UndefinedResults) {
  ExpectRefusals({
      {"Div(i32[1](1), i32[1](0))", "undefined"},
      {"Mod(i64[1](1), i64[1](0))", "undefined"},
      {"Div(i32[1](-2147483648), i32[1](-1))", "overflows I32"},
      {"Abs(i8[1](-128))", "overflows I8"},
      {"Sub(u8[1](1), u8[1](2))", "overflows U8"},
      {"Mul(BitwiseNot(u64[1](0)), BitwiseNot(u64[1](0)))", "overflows U64"},
      {"Pow(i32[1](2), i32[1](-1))", "undefined"},
      {"ReduceSum(i32[2](2147483647, 1))", "overflows I32"},
      {"MatMul(i64[1](4294967296), i64[1](4294967296))", "too large"},
      {"BitShift(u8[1](1), u8[1](8), direction: \"LEFT\")", "undefined"},
      {"Cast(f32[1](nan), to: I32)", "has no value"},
      {"Cast(f32[1](256), to: U8)", "has no value"},
      {"Gather(f32[2](1, 2), i64[1](2))", "out of range"},
      {"GatherND(f32[2](1, 2), i64[1](-3))", "out of range"},
      {"ScatterElements(f32[2](1, 2), i64[1](2), f32[1](0))", "out of range"},
      {"ArgMax(f32[0]())", "not certain"},
      {"Dropout(f32[1](1), f32[](0.5), bool[](true))", "random"},
      {"RandomUniformLike(f32[1](1))", "cannot evaluate"},
  });
}

TEST(Refusals, DisputedResults) {
  ExpectRefusals({
      {"Max(f32[1](nan), f32[1](1))", "disagree"},
      {"Attention(f32[1, 1, 1, 1](1), f32[1, 1, 1, 1](1), f32[1, 1, 1, 1](1), bool[1, 1](false))", "disagree"},
      {"Attention(f32[1, 1, 1, 1](1), f32[1, 1, 2, 1](1), f32[1, 1, 2, 1](2, 4), is_causal: 1)", "disagree"},
      {"QLinearConv(u8[1, 1, 1](1), f32[](1), u8[](0), u8[1, 1, 1](1), f32[](1), u8[](0), f32[](2), u8[](0))", "disagree"},
      {"QLinearMatMul(u8[1](16), f32[](1), u8[](0), u8[1](16), f32[](1), u8[](0), f32[](1), u8[](0))", "disagree"},
      {"DynamicQuantizeLinear(f32[2](0))", "disagree"},
      {"Sign(f32[1](nan))", "disagree"},
      {"Softmax(f32[2](-inf, -inf))", "disagree"},
      {"NonZero(f32[](1))", "disagree"},
      {"ReduceSum(f32[2, 0](), [-1])", "not certain"},
      {"AveragePool(f32[1, 1, 2, 2](random), kernel_shape: [2, 1], pads: [1, 0, 1, 0], count_include_pad: 1)", "disagree"},
      {"ConvTranspose(f32[1, 1, 2](1, 2), f32[1, 1, 1](1), output_shape: [3])", "disagree"},
      {"ScatterND(f32[2](1, 2), i64[2, 1](0, 0), f32[2](5, 6))", "disagree"},
      {"Pad(f32[2](1, 2), [2, 0], mode: \"reflect\")", "disagree"},
      {"v, i = TopK(f32[2](1, 2), i64[1](2), sorted: 0) return v", "disagree"},
      {"Resize(f32[10](random), none, f32[1](0.7))", "not certain"},
      {"Slice(f32[3](1, 2, 3), [2], [9223372036854775807], [0], [-1])", "not certain"},
  });
}

TEST(Refusals, HugeWork) {
  ExpectRefusals({
      {"Expand(f32[1](1), [1000000000000])", "budget"},
      {"Tile(f32[2, 2](random), [4611686018427387904, 4611686018427387904])", "not certain"},
      {"Range(i64[](-9223372036854775807), i64[](9223372036854775807), i64[](1))", "not certain"},
      {"MaxPool(f32[1, 1, 1](1), kernel_shape: [2000000000], pads: [1999999999, 0])", "budget"},
      {"a = ConstantOfShape([2000, 2000]) return MatMul(a, a)", "budget"},
      {"y = Loop(none, none, body: graph (i: i64[], c: bool[]) { return c, i }) return y", "budget"},
  });
}

TEST(Refusals, IllTypedNodes) {
  ExpectRefusals({
      {"Add(f32[2](1, 2), f32[3](1, 2, 3))", "do not broadcast"},
      {"Reshape(f32[4](random), [3, -1])", "equal parts"},
      {"Reshape(f32[4](random), [-1, -1])", "only one -1"},
      {"Reshape(f32[4](random), [4, 0])", "no axis 1"},
      {"Transpose(f32[2, 2](random), perm: [0, 0])", "not a permutation"},
      {"Squeeze(f32[2](random), [0])", "must be equal"},
      {"ReduceSum(f32[2, 2](random), [1, -1])", "named twice"},
      {"Softmax(f32[2](random), axis: -2)", "out of range"},
      {"Concat(f32[2](random), f32[1, 2](random), axis: 0)", "rank 1"},
      {"a, b = Split(f32[3](random), [1, 1]) return a", "must be equal"},
      {"Slice(f32[3](random), [0], [1], [0], [0])", "cannot be 0"},
      {"Gemm(f32[2](random), f32[2, 2](random))", "rank 2"},
      {"Gemm(f32[1, 2](random), f32[2, 2](random), f32[2, 2](random))", "broadcast to"},
      {"Einsum(f32[2](random), equation: \"i->j\")", "no input has"},
      {"Conv(f32[1, 1, 3](random), f32[2, 1, 1](random), f32[2, 1](random))", "rank 1"},
      {"Conv(f32[1, 1, 3](random), f32[1, 1, 4](random))", "larger than"},
      {"Conv(f32[1, 1, 3](random), f32[1, 1, 1](random), pads: [1, 1], auto_pad: \"SAME_UPPER\")", "exclude each other"},
      {"MaxPool(f32[1, 1, 3](random), kernel_shape: [2], strides: [0])", "1 or more"},
  });
}
// clang-format on

}  // namespace
}  // namespace graft::testing
