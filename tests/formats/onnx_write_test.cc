// What is written for a model, untouched or rewritten.
#include <gmock/gmock.h>

#include "dsl/graph/graph_text.h"
#include "formats/json/graph_json.h"
#include "tests/formats/onnx_fixture.h"

namespace graft::onnx {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

using OnnxWrite = OnnxFixture;

constexpr std::string_view kCancel = "rule r { Neg(Neg(x)) => x }";
constexpr std::string_view kNegate = "rule r { Sub(x, const c) => Add(x, -c) }";

TEST_F(OnnxWrite, AnUntouchedModelKeepsItsBytes) {
  EXPECT_EQ(Written(MustRead(OddModel())), OddModel());
}

TEST_F(OnnxWrite, AModelKeepsItsMeaningThroughJson) {
  const Graph graph = MustRead(OddModel());
  const absl::StatusOr<Graph> copy = ReadGraphJson(WriteGraphJson(graph), graph.shared_catalog());
  ASSERT_TRUE(copy.ok()) << copy.status();
  EXPECT_EQ(PrintGraph(MustRead(Written(*copy))), PrintGraph(graph));
}

TEST_F(OnnxWrite, AModelKeepsItsMeaningThroughText) {
  const std::string text = PrintGraph(MustRead(OddModel()));
  EXPECT_EQ(PrintGraph(MustRead(Written(testing::GraphFrom(text)))), text);
}

TEST_F(OnnxWrite, UnusedConstantsStayUnlessARuleLeftThemSo) {
  const std::string graph = GraphOf(
      Rewritten(ModelXy(Op("Sub", {"x", "w"}, {"y"}) + Initializer(FloatVector("w", {1, 2})) +
                        Initializer(FloatVector("spare", {3}))),
                kNegate));
  EXPECT_THAT(All(graph, GraphProto::kInitializer, TensorProto::kRawData),
              ElementsAre(RawFloats({3}), RawFloats({-1, -2})));
}

TEST_F(OnnxWrite, BeforeIrVersion4InitializersAreListedAsInputs) {
  const std::string graph =
      GraphOf(Rewritten(Model(Op("Sub", {"x", "w"}, {"y"}) + Initializer(FloatVector("w", {1, 2})) +
                                  Input("w") + Input("x") + Output("y"),
                              8, 3),
                        kNegate));
  const std::vector<std::string> names = All(graph, GraphProto::kInitializer, TensorProto::kName);
  ASSERT_EQ(names.size(), 1);
  EXPECT_THAT(All(graph, GraphProto::kInput, ValueInfoProto::kName), ElementsAre("x", names[0]));
}

TEST_F(OnnxWrite, AFunctionsNewConstantIsANode) {
  const std::string two = Attr("value_floats", AttributeType::kFloats,
                               Put(Packed(AttributeProto::kFloats), RawFloats({1, 2})));
  const std::string model = Rewritten(
      ModelXy(Op("F", {"x"}, {"y"}, Put(NodeProto::kDomain, "local"))) +
          LocalFunction({NodeBytes("Constant", {}, {"c"}, two), NodeBytes("Neg", {"c"}, {"d"}),
                         NodeBytes("Add", {"p", "d"}, {"q"})}),
      "pipeline default { phase fold_constants }");
  EXPECT_THAT(All(BytesOf(model, ModelProto::kFunction), FunctionProto::kNode, NodeProto::kOpType),
              ElementsAre("Constant", "Add"));
}

TEST_F(OnnxWrite, AConstantNodeMovesBeforeANewUse) {
  const std::string model =
      ModelXy(Op("Neg", {"x"}, {"t"}) + ConstantOp("c", FloatVector("", {1, 2})) +
              Op("Add", {"t", "c"}, {"y"}));
  const std::string graph =
      GraphOf(Rewritten(model, "rule r { Add(n @ Neg(x), const c) n => Mul(x, c) }"));
  EXPECT_THAT(OpTypes(graph), ElementsAre("Constant", "Mul", "Add"));
}

TEST_F(OnnxWrite, AnOperandIsAnAttributeWhereTheOpsetSaysSo) {
  const std::string_view rule = "rule r { Softmax(x, axis: _) => Clip(x, max: 6) }";
  const std::string softmax = Op("Softmax", {"x"}, {"y"}, IntAttr("axis", 0));
  const std::string old = GraphOf(Rewritten(ModelXy(softmax, 10), rule));
  const std::string_view clip = BytesOf(old, GraphProto::kNode);
  EXPECT_THAT(All(clip, NodeProto::kInput), ElementsAre("x"));
  EXPECT_EQ(BytesOf(BytesOf(clip, NodeProto::kAttribute), AttributeProto::kFloat), RawFloats({6}));
  EXPECT_THAT(All(old, GraphProto::kInitializer), IsEmpty());

  const std::string recent = GraphOf(Rewritten(ModelXy(softmax, 13), rule));
  EXPECT_THAT(
      All(BytesOf(recent, GraphProto::kNode), NodeProto::kInput),
      ElementsAre("x", "", All(recent, GraphProto::kInitializer, TensorProto::kName).at(0)));
}

TEST_F(OnnxWrite, ANewNodeCarriesMetadataAndAUniqueName) {
  const std::string about = Put(NodeProto::kName, "n") + Put(NodeProto::kDocString, "doc");
  const std::string graph =
      GraphOf(Rewritten(ModelXy(Op("Abs", {"x"}, {"t"}) + Op("Relu", {"t"}, {"y"}, about)),
                        "rule r { n @ Relu(Abs(x)) => Add(n(x), n(Neg(x))) }"));
  std::vector<std::string> names = All(graph, GraphProto::kNode, NodeProto::kName);
  std::erase(names, "");
  EXPECT_THAT(names, UnorderedElementsAre("n", "n_1", "n_2"));
  EXPECT_EQ(All(graph, GraphProto::kNode, NodeProto::kDocString).back(), "doc");
}

TEST_F(OnnxWrite, ValueInfoIsKeptForTheNamesThatRemain) {
  const std::string graph = GraphOf(Rewritten(
      ModelXy(Op("Abs", {"x"}, {"a"}) + Op("Neg", {"a"}, {"b"}) + Op("Neg", {"b"}, {"c"}) +
              Op("Relu", {"c"}, {"y"}) + Info(GraphProto::kValueInfo, "a") +
              Info(GraphProto::kValueInfo, "b") + Info(GraphProto::kValueInfo, "c")),
      kCancel));
  EXPECT_THAT(All(graph, GraphProto::kValueInfo, ValueInfoProto::kName), ElementsAre("a"));
}

TEST_F(OnnxWrite, StaleValueInfoDoesNotDescribeANewValue) {
  const std::string graph =
      GraphOf(Rewritten(ModelXy(Op("Abs", {"x"}, {"y"}) + Info(GraphProto::kValueInfo, "neg_1")),
                        "rule r { Abs(x) => Max(x, Neg(x)) }"));
  EXPECT_THAT(All(graph, GraphProto::kNode, NodeProto::kOutput), ElementsAre("neg_1", "y"));
  EXPECT_THAT(All(graph, GraphProto::kValueInfo), IsEmpty());
}

TEST_F(OnnxWrite, AnAnnotatedValueKeepsItsName) {
  const std::string graph = GraphOf(Rewritten(
      ModelXy(Op("Neg", {"x"}, {"t"}) + Op("Neg", {"t"}, {"u"}) + Op("Relu", {"u"}, {"y"}) +
              Put(GraphProto::kQuantizationAnnotation, Put(AnnotationProto::kTensorName, "u"))),
      kCancel));
  EXPECT_THAT(All(graph, GraphProto::kNode, NodeProto::kOutput), UnorderedElementsAre("u", "y"));
  EXPECT_THAT(All(graph, GraphProto::kOutput, ValueInfoProto::kName), ElementsAre("y"));
}

TEST_F(OnnxWrite, ADeclaredDomainIsImportedAndItsParametersAreConverted) {
  const std::string npu = R"(
    dialect npu (domain: "com.example") {
      enum Layout { NCHW, NHWC }
      op Move(x; to: Layout, fast: bool)
    })";
  const std::string model =
      Rewritten(ModelXy(Op("Abs", {"x"}, {"y"})),
                npu + "rule r { Abs(x) => npu.Move(x, to: NHWC, fast: true) }");
  EXPECT_THAT(All(model, ModelProto::kOpsetImport, OpsetProto::kDomain),
              ElementsAre("", "com.example"));
  EXPECT_EQ(BytesOf(GraphOf(model), GraphProto::kNode),
            NodeBytes("Move", {"x"}, {"y"},
                      Attr("to", AttributeType::kString, Put(AttributeProto::kString, "NHWC")) +
                          IntAttr("fast", 1) + Put(NodeProto::kDomain, "com.example")));
  const std::string back =
      Rewritten(model, npu + "rule r { npu.Move(x, to: NHWC, fast: true) => Abs(x) }");
  EXPECT_THAT(OpTypes(GraphOf(back)), ElementsAre("Abs"));
}

TEST_F(OnnxWrite, AGraphFromNoFileGetsWhatAModelNeeds) {
  const std::string model = Written(FromJson(R"({"version": 1, "dialect": "onnx", "graph": {
    "versions": [["", 13]],
    "inputs": [{"id": 0, "name": "x", "type": {"dtype": "F32", "shape": ["n"]}}],
    "constants": [{"id": 1, "name": "c", "tensor": {"dtype": "I8", "shape": [], "values": [1]}}],
    "nodes": [{"op": "Log", "domain": "mine", "operands": [0]}],
    "outputs": [{"name": "y", "value": 0}, {"name": "c", "value": 1}]}})"));
  EXPECT_EQ(IntegerOf(model, ModelProto::kIrVersion), 7);
  EXPECT_THAT(All(model, ModelProto::kOpsetImport, OpsetProto::kDomain), ElementsAre("", "mine"));
  EXPECT_EQ(BytesOf(GraphOf(model), GraphProto::kName), "main");
  EXPECT_THAT(OpTypes(GraphOf(model)), ElementsAre("Identity", "Log", "Constant"));
}

}  // namespace
}  // namespace graft::onnx
