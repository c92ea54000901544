// A model that rules have changed must load wherever the original did.
#include <gmock/gmock.h>

#include "driver/model.h"
#include "dsl/graph/graph_text.h"
#include "tests/formats/onnx_fixture.h"

namespace graft::onnx {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kCancel = "rule r { Neg(Neg(x)) => x }";
constexpr std::string_view kDefault = "pipeline default { phase simplify }";

class OnnxChanged : public OnnxFixture {
 protected:
  static std::string Saved(Graph graph) {
    std::string bytes;
    testing::Must(WriteModel(graph, FormatId::kOnnx, Destination(&bytes)));
    return bytes;
  }
  static std::string FileOf(std::string_view text) { return Saved(testing::GraphFrom(text)); }

  std::string Applied(std::string_view model, std::string_view rules) {
    const Rules program = testing::ProgramFrom(Cat("target onnx\n", rules));
    Graph graph = testing::Must(Read(model, program));
    refusals_.clear();
    for (const auto& rule : testing::Must(testing::RewriteWith(*program, graph)).rules)
      refusals_ += rule.first_refusal;
    return Saved(std::move(graph));
  }
  // Returns what is written for the graph `text`, as text.
  std::string TextAfter(std::string_view text, std::string_view rules) {
    return PrintGraph(MustRead(Applied(FileOf(text), rules)));
  }
  static int64_t OpsetOf(std::string_view text) {
    return IntegerOf(BytesOf(FileOf(text), ModelProto::kOpsetImport), OpsetProto::kVersion);
  }

  std::string refusals_;
};

TEST_F(OnnxChanged, ACastToBooleansNeverComesToFollowOneThatTruncates) {
  const auto after = [this](std::string_view first_type) {
    return TextAfter(Cat("graph (x: i32[3]) opset 17 { y = Cast(Neg(Neg(Cast(x, to: ", first_type,
                         "))), to: BOOL) return y }"),
                     kCancel);
  };
  EXPECT_THAT(after("I8"), HasSubstr("Neg"));
  EXPECT_THAT(refusals_, HasSubstr("keeps apart two Casts"));
  EXPECT_THAT(after("I64"), Not(HasSubstr("Neg")));
}

TEST_F(OnnxChanged, AnInnerValueDeclaresOnlyWhatInferenceConfirms) {
  const std::string text = TextAfter(R"(graph (x: f32[n, 3], z: f32[m, 3]) opset 17 {
    stale: f32[1, 3] = Abs(x)
    misnamed: f32[n, 3] = Abs(z)
    joined: f32[both, 3] = Concat(x, z, axis: 0)
    doubled: f32[both, 3] = Concat(x, x, axis: 0)
    squeezed: f32[3] = Squeeze(x)
    plugged: f32[1, 3] = "com.example"."Plugin"(x)
    y: f32[?, ?] = Neg(Neg(Sum(stale, misnamed, joined, doubled, squeezed, plugged)))
    return y
  })",
                                     kCancel);
  for (const char* line : {"stale: f32[?, 3] =", "misnamed: f32[?, 3] =", "joined: f32[both, 3] =",
                           "doubled: f32[?, 3] =", "squeezed: f32 =", "plugged: f32[1, 3] ="})
    EXPECT_THAT(text, HasSubstr(line));
}

TEST_F(OnnxChanged, AShapeThatHoldsAtEverySizeTriedStaysUnproved) {
  const std::string text = TextAfter(R"(graph (x: f32[n, 6], z: f32[n, 6]) opset 17 {
    sum: f32[n, 6] = Add(x, z)
    heads: f32[n, 3, 2] = Reshape(x, Concat(Shape(z, end: 1), i64[2](-1, 2), axis: 0))
    capped: f32[2, 6] = Slice(x, starts: [0], ends: [2])
    found: i64[2, 5] = NonZero(x)
    a = Abs(sum)
    b = Abs(heads)
    c = Abs(capped)
    d = Abs(found)
    return a, b, c, d
  })",
                                     "rule r { Abs(x) => Sign(x) }");
  for (const char* line :
       {"sum: f32[n, 6] =", "heads: f32[n, 3, 2] =", "capped: f32[?, 6] =", "found: i64[2, ?] ="})
    EXPECT_THAT(text, HasSubstr(line));
}

TEST_F(OnnxChanged, AStaleOutputMisleadsNoOtherNode) {
  const std::string text = TextAfter(R"(graph (x: f32[n, 3]) opset 17 {
    t = Relu(x)
    u = Squeeze(x)
    sized: f32[1, 3] = Neg(Neg(t))
    ranked: f32[3] = Neg(Neg(u))
    alone: f32[1, 3] = Abs(x)
    a = Shape(t)
    b = Shape(u)
    return sized, ranked, alone, a, b
  })",
                                     kCancel);
  EXPECT_THAT(text, HasSubstr("sized: f32[n, 3] = Relu(x)"));
  EXPECT_THAT(text, HasSubstr("ranked: f32[3] = Identity(u)"));
  EXPECT_THAT(text, HasSubstr("alone: f32[1, 3] = Abs(x)"));
}

TEST_F(OnnxChanged, ANegativeDimensionBecomesBlankAndKeepsItsDenotation) {
  const std::string denotation = Put(Bytes(3), "DATA_BATCH");
  const auto info = [](std::string_view name, const std::string& dim) {
    const std::string tensor = Put(TypeProto::kElementType, kFloatCode) +
                               Put(TypeProto::kShape, Put(TypeProto::kDim, dim));
    return Put(ValueInfoProto::kName, name) +
           Put(ValueInfoProto::kType,
               Put(TypeProto::kTensorType, tensor) + Put(TypeProto::kDenotation, "TENSOR"));
  };
  const std::string negative = Put(TypeProto::kDimValue, -1) + denotation;
  const std::string model =
      Model(Op("Abs", {"x"}, {"y"}) + Put(GraphProto::kInput, info("x", negative)) +
            Put(GraphProto::kOutput, info("y", negative)));
  EXPECT_EQ(Applied(model, kCancel), model);
  const std::string graph = GraphOf(Applied(model, "rule r { Abs(x) => Relu(x) }"));
  EXPECT_EQ(BytesOf(graph, GraphProto::kInput), info("x", denotation));
  EXPECT_EQ(BytesOf(graph, GraphProto::kOutput), info("y", denotation));
}

TEST_F(OnnxChanged, AnIdleReshapeStaysOnlyNearANodeThatOnnxWouldMisinfer) {
  const auto ops_after = [&](int opset, std::string_view expression) {
    const std::string text =
        Cat("graph (x: f32[n, 1, 5], other: f32[n, 1, 3], go: bool[]) opset ", opset,
            " {\n t = Reshape(x, Shape(x))\n y = ", expression, "\n return y }");
    return OpTypes(GraphOf(Applied(FileOf(text), kDefault)));
  };
  const std::string pool = "MaxPool(t, kernel_shape: [2], strides: [2], ceil_mode: 1";
  EXPECT_THAT(ops_after(13, pool + ", pads: [1, 1])"), Contains("Reshape"));
  EXPECT_THAT(refusals_, HasSubstr("ONNX's own inference"));
  EXPECT_THAT(ops_after(22, pool + ", pads: [1, 1])"), ElementsAre("MaxPool"));
  EXPECT_THAT(ops_after(13, pool + ")"), ElementsAre("MaxPool"));
  EXPECT_THAT(ops_after(9, "Squeeze(t, axes: [1, 0])"), Contains("Shape"));
  EXPECT_THAT(ops_after(9, "Squeeze(t, axes: [0, 1])"), Not(Contains("Shape")));
  EXPECT_THAT(ops_after(13, "Concat(t, other, axis: 0)"), Contains("Reshape"));

  const std::string branches = R"(, then_branch: graph () { a = Squeeze(t, axes: [2]) return a },
                                    else_branch: graph () { b = Abs(t) return b }))";
  EXPECT_THAT(ops_after(13, "If(go" + branches), Contains("Reshape"));
  EXPECT_THAT(ops_after(13, "If(bool[](false)" + branches), ElementsAre("Abs"));

  const std::string unlike = R"(If(go, then_branch: graph () { a = Flatten(t) return a },
                                       else_branch: graph () { b = Abs(t) return b }))";
  EXPECT_THAT(ops_after(10, unlike), Contains("Reshape"));
  EXPECT_THAT(ops_after(11, unlike), ElementsAre("If"));
}

TEST_F(OnnxChanged, ASubgraphKeepsTheNamesThatItsOperatorLooksUp) {
  const std::string body = Op("Abs", {"x"}, {"y"}) + Input("x") + Output("y");
  const std::string graph =
      GraphOf(Applied(ModelXy(Op("Neg", {"x"}, {"a"}) + Op("Neg", {"a"}, {"b"}) +
                              Op("Search", {"b"}, {"y"}, GraphAttr("decoder", body))),
                      kCancel));
  EXPECT_THAT(OpTypes(graph), ElementsAre("Search"));
  EXPECT_THAT(graph, HasSubstr(body));
}

TEST_F(OnnxChanged, ASubgraphDoesNotComeToUseAValueThatItsInputHides) {
  const std::string body = Op("Add", {"x", "b"}, {"sum"}) + Input("x") + Output("sum");
  const std::string model = ModelXy(Op("Neg", {"x"}, {"a"}) + Op("Neg", {"a"}, {"b"}) +
                                    Op("Search", {"x"}, {"y"}, GraphAttr("decoder", body)));
  EXPECT_EQ(Applied(model, kCancel), model);
  EXPECT_THAT(refusals_, HasSubstr("its own input hides"));
}

TEST_F(OnnxChanged, TwinOptionalsStayApart) {
  const std::string model = Model(Op("Optional", {"x"}, {"y"}) + Op("Optional", {"x"}, {"z"}) +
                                      Input("x") + Put(GraphProto::kOutput, Put(Bytes(1), "y")) +
                                      Put(GraphProto::kOutput, Put(Bytes(1), "z")),
                                  15);
  EXPECT_THAT(OpTypes(GraphOf(Applied(model, kDefault))), ElementsAre("Optional", "Optional"));
}

TEST_F(OnnxChanged, ASparseInitializerDoesNotBecomeAnOutput) {
  const std::string sparse =
      Put(SparseTensorProto::kValues, FloatVector("s", {1})) +
      Put(SparseTensorProto::kIndices, Vector("", 1, 7) + Put(TensorProto::kInt64Data, 1)) +
      Put(SparseTensorProto::kDims, 2);
  const std::string model = ModelXy(Op("Neg", {"s"}, {"a"}) + Op("Neg", {"a"}, {"y"}) +
                                    Put(GraphProto::kSparseInitializer, sparse));
  const std::string graph = GraphOf(Applied(model, kCancel));
  EXPECT_THAT(OpTypes(graph), ElementsAre("Identity"));
  EXPECT_THAT(All(graph, GraphProto::kSparseInitializer), ElementsAre(sparse));
}

TEST_F(OnnxChanged, AShardingFollowsItsTensorAndItsNodeIsNotReplaced) {
  const auto sharding = [](std::string_view tensor) {
    return Put(NodeProto::kDeviceConfiguration,
               Put(Bytes(1), "pair") + Put(DeviceConfigurationProto::kSharding,
                                           Put(ShardingProto::kTensorName, tensor)));
  };
  const std::string model =
      ModelXy(Op("Neg", {"x"}, {"a"}, sharding("x")) + Op("Neg", {"a"}, {"b"}, sharding("a")) +
              Op("Abs", {"b"}, {"y"}, sharding("b")));
  EXPECT_THAT(All(GraphOf(Applied(model, kCancel)), GraphProto::kNode),
              ElementsAre(NodeBytes("Abs", {"x"}, {"y"}, sharding("x"))));
  EXPECT_THAT(OpTypes(GraphOf(Applied(model, "rule r { Abs(x) => Relu(x) }"))), Contains("Abs"));
  EXPECT_THAT(refusals_, HasSubstr("placed on devices"));
}

TEST_F(OnnxChanged, NoOperatorOfTfliteIsWritten) {
  const std::string model = ModelXy(Op("Erf", {"x"}, {"y"}));
  EXPECT_EQ(Applied(model, "rule r { Erf(x) => tfl_custom.Erf(x) }"), model);
  EXPECT_THAT(refusals_, HasSubstr("cannot hold tfl_custom.Erf"));
  EXPECT_ANY_THROW(FileOf("graph (x: f32[2]) { y = tfl_custom.Erf(x) return y }"));
}

TEST_F(OnnxChanged, AGraphWithoutAnOpsetGetsTheOldestThatMeansTheSame) {
  const auto opset_for = [](std::string_view expression) {
    return OpsetOf(
        Cat("graph (x: f32[1, 2, 5], i: i32[2], axes: i64[1]) { y = ", expression, " return y }"));
  };
  EXPECT_EQ(opset_for("Relu(x)"), 13);
  EXPECT_EQ(opset_for("Relu(i)"), 14);
  EXPECT_EQ(opset_for("ReduceMax(x, axes: [0])"), 13);
  EXPECT_EQ(opset_for("ReduceMax(x, axes)"), 18);
  EXPECT_EQ(opset_for("Gelu(x)"), 20);
  EXPECT_EQ(opset_for("DFT(Unsqueeze(x, axes: [3]))"), 20);
  EXPECT_EQ(opset_for("MaxPool(x, kernel_shape: [2], strides: [2], pads: [1, 1], ceil_mode: 1)"),
            22);
  EXPECT_EQ(OpsetOf("graph (x: f32[2]) opset 21 { y = Relu(x) return y }"), 21);
}

}  // namespace
}  // namespace graft::onnx
