// What a file says about its operators and tensors, after rewrites.
#include "formats/tflite/ranges.h"
#include "tests/formats/tflite_fixture.h"

namespace graft::tflite {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

class TfliteMetadataTest : public TfliteTest {
 protected:
  TfliteMetadataTest() {
    program_ = testing::ProgramFrom(Cat(kRules, R"(
      rule fuse { Relu(sum @ Add(_, _)) => sum(fused_activation_function: RELU) }
      rule up { Relu(c @ TransposeConv(_, _, _, ..)) => c(fused_activation_function: RELU) }
      rule scale { Mul(fc @ FullyConnected(x, const w), const k) => fc(x, w * k) }
      rule lower { Square(x) => Mul(Abs(x), x) })"));
  }

  // Rewrites a model that has these control edges, and returns those of the result.
  std::vector<ControlEdge> EdgesAfter(std::string_view text,
                                      const std::vector<ControlEdge>& edges) {
    Record root = Make(text);
    std::string table = {1, 1, static_cast<char>(edges.size())};
    for (const auto& [first, second] : edges)
      table += {static_cast<char>(2 * first), static_cast<char>(2 * second)};
    AddMetadata(root, kControlDependencies, table);
    Store(root);
    return Must(ReadControlEdges(Rewritten()))[0];
  }

  // Writes "in", with a range from -n to n for each named tensor.
  void MakeCalibrated(std::string_view text, const std::map<std::string, float>& bounds) {
    Record root = Make(text);
    for (const auto& [name, bound] : bounds) {
      Record range;
      range.SetNumbers(quantization::kMin, kFloats, std::vector{-bound});
      range.SetNumbers(quantization::kMax, kFloats, std::vector{bound});
      WriteRange(&range, TensorNamed(root, name));
    }
    Store(root);
  }

  static std::vector<float> Bounds(const Record& entry) {
    const Record& table = entry.table(tensor::kQuantization);
    std::vector<float> bounds = table.numbers<float>(quantization::kMin);
    for (const float most : table.numbers<float>(quantization::kMax)) bounds.push_back(most);
    return bounds;
  }
};

TEST_F(TfliteMetadataTest, TheCodeOfAnOperatorThatIsGoneGoesToo) {
  Store(Make("graph (x: f32[2]) { y = Tanh(Square(x)) return y }"));
  const Record root = Rewritten();
  EXPECT_THAT(Operators(root), ElementsAre("Abs 1", "Mul 1", "Tanh 1"));
  EXPECT_EQ(root.tables(model::kOpcodes).size(), 3);
}

TEST_F(TfliteMetadataTest, AControlEdgePassesToTheFusedOperator) {
  constexpr std::string_view kText = R"(graph (x: f32[2]) {
    a = Exp(x) b = Add(x, x) c = Relu(b) d = Tanh(x)
    return a, c, d
  })";
  EXPECT_THAT(EdgesAfter(kText, {{0, 1}, {1, 3}}), ElementsAre(Pair(0, 1), Pair(1, 2)));
  EXPECT_THAT(EdgesAfter(kText, {{0, 2}, {2, 3}}), ElementsAre(Pair(0, 1), Pair(1, 2)));
  EXPECT_THAT(EdgesAfter(kText, {{1, 2}}), IsEmpty());
}

TEST_F(TfliteMetadataTest, AFusedOperatorMovesInFrontOfWhatWaitsForIt) {
  EXPECT_THAT(EdgesAfter("graph (x: f32[2]) { a = Add(x, x) b = Tanh(x) c = Relu(a) return b, c }",
                         {{0, 1}}),
              ElementsAre(Pair(0, 1)));
  EXPECT_THAT(Operators(Tables("out")), ElementsAre("Add 1", "Tanh 1"));
}

TEST_F(TfliteMetadataTest, OperatorsStayInOrderWhenOneBetweenThemGoes) {
  constexpr std::string_view kText = R"(graph (x: f32[2, 3]) {
    a = Exp(x) b = Transpose(x, [1, 0]) c = Transpose(b, [1, 0]) d = Tanh(c) e = Abs(x)
    return a, d, e
  })";
  EXPECT_THAT(EdgesAfter(kText, {{0, 1}, {1, 4}}), UnorderedElementsAre(Pair(0, 1), Pair(0, 2)));
}

TEST_F(TfliteMetadataTest, AnEdgeThatFusionMakesCircularPassesToWhatCameBefore) {
  constexpr std::string_view kText = R"(graph (x: f32[2]) {
    a = Exp(x) b = Add(a, x) c = Tanh(x) d = Relu(b)
    return c, d
  })";
  EXPECT_THAT(EdgesAfter(kText, {{1, 2}, {2, 3}}), UnorderedElementsAre(Pair(0, 1), Pair(1, 2)));
}

TEST_F(TfliteMetadataTest, TheRuntimeVersionIsRaisedAndNeverLowered) {
  const auto after = [this](std::string stated) {
    Record root = Make(R"(graph (x: f32[1, 2, 2, 1]) {
      y = Relu(TransposeConv([1, 2, 2, 1], f32[1, 1, 1, 1](2), x, padding: SAME))
      return y
    })");
    stated.resize(16);
    AddMetadata(root, "min_runtime_version", stated);
    Store(root);
    const std::string_view text = MetadataAt(Rewritten(), 0);
    EXPECT_EQ(text.size(), 16);
    return text.substr(0, text.find('\0'));
  };
  EXPECT_EQ(after("1.9.0"), "2.13.0");
  EXPECT_EQ(after("2.9.0"), "2.13.0");
  EXPECT_EQ(after("2.14.1"), "2.14.1");
}

TEST_F(TfliteMetadataTest, ARangeFollowsItsElementsThroughSeveralRewrites) {
  MakeCalibrated(R"(graph (x: f32[2, 3]) {
    a = Transpose(x, [1, 0]) b = Relu(a) c = Relu(b) d = Transpose(c, [1, 0]) y = Tanh(d)
    return y
  })",
                 {{"x", 5}, {"a", 5}, {"b", 4}, {"c", 3}, {"d", 3}, {"y", 1}});
  Record root = Rewritten();
  ASSERT_THAT(Operators(root), ElementsAre("Relu 1", "Relu 1", "Tanh 1"));
  EXPECT_THAT(Bounds(TensorOf(root, 0, operation::kOutputs, 0)), ElementsAre(-4, 4));
  EXPECT_THAT(Bounds(TensorOf(root, 1, operation::kOutputs, 0)), ElementsAre(-3, 3));
  EXPECT_THAT(Bounds(TensorOf(root, 2, operation::kOutputs, 0)), ElementsAre(-1, 1));
}

TEST_F(TfliteMetadataTest, AFusedLayerHasTheLastRangeAndItsWeightsAreMeasured) {
  MakeCalibrated(R"(graph (x: f32[1, 2]) {
    w = f32[1, 2](-1, 2)
    a = FullyConnected(x, w) b = Mul(a, f32[1](3)) y = Tanh(b)
    return y
  })",
                 {{"w", 2}, {"a", 10}, {"b", 30}});
  Record root = Rewritten();
  EXPECT_THAT(Bounds(TensorOf(root, 0, operation::kOutputs, 0)), ElementsAre(-30, 30));
  EXPECT_THAT(Bounds(TensorOf(root, 0, operation::kInputs, 1)), ElementsAre(-3, 6));
}

TEST_F(TfliteMetadataTest, ARewriteThatWouldLoseARangeIsRefused) {
  const auto refusal = [this](std::string_view text, const std::string& name) {
    MakeCalibrated(text, {{name, 1}});
    Graph graph = Must(Read("in"));
    const RewriteReport report = Must(testing::RewriteWith(*program_, graph));
    return report.rewrites == 0 ? report.rules.at(0).first_refusal : "";
  };
  constexpr std::string_view kSquare = "graph (x: f32[2]) { y = Square(x) return y }";
  EXPECT_THAT(refusal(kSquare, "y"), HasSubstr("nothing says those of the new Abs"));
  EXPECT_EQ(refusal(kSquare, "x"), "");
  EXPECT_THAT(refusal(kTwoTransposes, "b"), HasSubstr("of `b` would be lost"));
}

}  // namespace
}  // namespace graft::tflite
