// What the graph holds for a model, and which models are refused.
#include <gmock/gmock.h>

#include "tests/formats/onnx_fixture.h"

namespace graft::onnx {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class OnnxRead : public OnnxFixture {
 protected:
  // The constant that a model with this initializer has.
  Tensor Decoded(const std::string& tensor) {
    const Graph graph = MustRead(Model(Initializer(tensor) + Output("w")));
    return *graph.constant(graph.Outputs(Graph::kMain)[0]);
  }
  bool IsDeclared(const std::string& model) {
    const Graph graph = MustRead(model);
    return graph.op(LastNode(graph)).declared();
  }
  static NodeId LastNode(const Graph& graph) { return graph.region(Graph::kMain).nodes.back(); }
};

TEST_F(OnnxRead, TypedFieldsHoldElementsOrTheirBits) {
  const auto int32s = [](int64_t a, int64_t b) {
    return Put(TensorProto::kInt32Data, a) + Put(TensorProto::kInt32Data, b);
  };
  EXPECT_EQ(Decoded(Vector("w", 2, 10) + int32s(0x3c00, 0xc000)).GetDouble(1), -2);  // F16
  EXPECT_EQ(Decoded(Vector("w", 2, 3) + int32s(5, -7)).GetInt(1), -7);               // I8
  EXPECT_EQ(Decoded(Vector("w", 3, 22) + int32s(0x21, 0x03)).bytes(), "\x21\x03");   // I4
  EXPECT_EQ(Decoded(Vector("w", 1, 12) + Put(TensorProto::kUint64Data, 1U << 31)).GetInt(0),
            1U << 31);
  EXPECT_EQ(
      Decoded(Vector("w", 2, 7) + Put(Packed(TensorProto::kInt64Data), "\x01\x80\x01")).GetInt(1),
      128);
  EXPECT_EQ(Decoded(Vector("w", 2) + Put(Packed(TensorProto::kFloatData), RawFloats({1, 2})))
                .GetDouble(1),
            2);
  EXPECT_THAT(Decoded(Vector("w", 1, 8) + Put(TensorProto::kStringData, "a")).strings(),
              ElementsAre("a"));
}

TEST_F(OnnxRead, AListedInitializerIsConstantOnlyBeforeIrVersion4) {
  const std::string graph = Initializer(FloatVector("w", {1, 2})) + Input("w") + Output("w");
  const Graph old = MustRead(Model(graph, 8, 3));
  EXPECT_NE(old.constant(old.Outputs(Graph::kMain)[0]), nullptr);
  EXPECT_TRUE(old.region(Graph::kMain).inputs.empty());
  const Graph recent = MustRead(Model(graph));
  EXPECT_NE(recent.input_default(recent.Outputs(Graph::kMain)[0]), nullptr);
}

TEST_F(OnnxRead, ATrainableInitializerIsNotConstant) {
  const Graph graph = MustRead(
      Model(Initializer(FloatVector("w", {1, 2})) + Output("w")) +
      Put(ModelProto::kTrainingInfo, Entry(TrainingInfoProto::kUpdateBinding, "w", "new")));
  EXPECT_EQ(graph.constant(graph.Outputs(Graph::kMain)[0]), nullptr);
}

TEST_F(OnnxRead, AnOldAttributeIsAConstantOperand) {
  const Graph graph = MustRead(ModelXy(Op("TopK", {"x"}, {"y", "i"}, IntAttr("k", 2)), 9));
  const Tensor* k = graph.constant(graph.operand(LastNode(graph), 1));
  ASSERT_NE(k, nullptr);
  EXPECT_EQ(k->type().ToString(), "i64[1]");
  EXPECT_EQ(k->GetInt(0), 2);
}

TEST_F(OnnxRead, ANodeThatDoesNotFitItsDeclarationIsUndeclared) {
  EXPECT_TRUE(IsDeclared(ModelXy(Op("Softmax", {"x"}, {"y"}, IntAttr("axis", 0)))));
  EXPECT_TRUE(IsDeclared(ModelXy(Op("Relu", {"x"}, {"y"}, Put(NodeProto::kDomain, "ai.onnx")))));
  EXPECT_FALSE(IsDeclared(ModelXy(Op("Softmax", {"x"}, {"y"}, IntAttr("axle", 0)))));
  EXPECT_FALSE(IsDeclared(ModelXy(Op("Softmax", {"x"}, {"y"}, IntsAttr("axis", {0})))));
  EXPECT_FALSE(IsDeclared(ModelXy(Op("Squeeze", {"x"}, {"y"}, IntsAttr("axes", {0})), 13)));
  EXPECT_FALSE(IsDeclared(ModelXy(Op("Squeeze", {"x", "x"}, {"y"}), 11)));
  EXPECT_FALSE(IsDeclared(ModelXy(Op("Add", {"x"}, {"y"}))));
  EXPECT_FALSE(IsDeclared(ModelXy(Op("TopK", {"x", "x"}, {"y", ""}))));
  EXPECT_FALSE(IsDeclared(ModelXy(Op("Add", {"x", "x"}, {"y"}), 6)));
  EXPECT_FALSE(IsDeclared(ModelXy(Op("Relu", {"x"}, {"y"}), 999)));
}

TEST_F(OnnxRead, NodesOutOfOrderAreSorted) {
  const std::string branch = GraphAttr("body", Op("Abs", {"t"}, {"inner"}) + Output("inner"));
  const std::string model = ModelXy(Op("Custom", {}, {"y"}, branch) + Op("Neg", {"x"}, {"t"}));
  EXPECT_THAT(OpTypes(GraphOf(Written(MustRead(model)))), ElementsAre("Neg", "Custom"));
}

TEST_F(OnnxRead, BadModelsSayWhatIsWrong) {
  EXPECT_THAT(ErrorOf(ModelXy(Op("Add", {"x", "y"}, {"t"}) + Op("Relu", {"t"}, {"y"}))),
              HasSubstr("cycle"));
  EXPECT_THAT(ErrorOf(ModelXy(Op("Add", {"x", "gone"}, {"y"}))), HasSubstr("`gone`"));
  EXPECT_THAT(ErrorOf(ModelXy("")), HasSubstr("the output `y`"));
  EXPECT_THAT(ErrorOf(ModelXy(Op("Relu", {"x"}, {"x"}))), HasSubstr("defined twice"));
  for (const int64_t size : {int64_t{4}, int64_t{-1}, int64_t{1} << 62}) {
    EXPECT_THAT(
        ErrorOf(ModelXy(Initializer(Vector("y", size) + Put(TensorProto::kRawData, "1234")))),
        HasSubstr("the initializer `y`: the dimensions"));
  }
  EXPECT_THAT(ErrorOf(Put(ModelProto::kIrVersion, 8)), HasSubstr("one graph"));
  EXPECT_THAT(ErrorOf(ModelXy(Op("Relu", {"x"}, {"y"})).substr(0, 20)), HasSubstr("cut short"));
}

TEST_F(OnnxRead, SubgraphsNestUpToTheLimit) {
  const auto nested = [](int depth) {
    std::string graph = Op("Neg", {"x"}, {"y"}) + Output("y");
    for (int i = 0; i < depth; ++i)
      graph = Op("Custom", {}, {"y"}, GraphAttr("body", graph)) + Output("y");
    return Model(graph + Input("x"));
  };
  EXPECT_EQ(MustRead(nested(kMaxRegionDepth)).node_count(), kMaxRegionDepth + 1);
  EXPECT_THAT(ErrorOf(nested(kMaxRegionDepth + 1)), HasSubstr("nested over 100"));
}

TEST_F(OnnxRead, EveryDamagedByteGivesAModelOrAnError) {
  const std::string intact = OddModel();
  int refused = 0;
  for (size_t i = 0; i < intact.size(); ++i) {
    std::string damaged = intact;
    damaged[i] = static_cast<char>(damaged[i] ^ (1 << (i % 8)));
    const absl::StatusOr<Graph> graph = Read(damaged);
    refused += !graph.ok();
    if (graph.ok() && WriteOnnx(*graph, folder_.Path("out.onnx")).ok()) {
      EXPECT_EQ(MustRead(folder_.Read("out.onnx")).node_count(), graph->node_count()) << i;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST(LooksLikeOnnx, TellsModelsFromText) {
  EXPECT_TRUE(LooksLikeOnnx(ModelXy("").substr(0, 5)));
  EXPECT_FALSE(LooksLikeOnnx(""));
  EXPECT_FALSE(LooksLikeOnnx("<!DOCTYPE html>"));
  EXPECT_FALSE(LooksLikeOnnx("target onnx\ngraph (x: f32[2]) { return x }"));
}

}  // namespace
}  // namespace graft::onnx
