// Loading, building, walking and saving models.
#include "tests/api/support.h"
#include "tests/support/folder.h"

namespace graft::api_testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr char kSmall[] = R"(graph (x: f32[batch, 3]) opset 17 {
  w = f32[3](1, 2, 3)
  m = Mul(x, w) @ "scale"
  t = Transpose(Relu(m))
  return t, m
})";

TEST(Model, IsWalked) {
  const Model model = Parse(BuiltIn(), kSmall);
  EXPECT_EQ(model.dialect(), "onnx");
  EXPECT_EQ(model.version(), 17);
  const std::vector<Node> nodes = model.graph().nodes();
  ASSERT_THAT(Ops(nodes), ElementsAre("Mul", "Relu", "Transpose"));
  EXPECT_EQ(nodes[0].name(), "scale");
  EXPECT_EQ(nodes[0].operand(0), model.graph().inputs()[0]);
  EXPECT_THAT(nodes[0].operand(1).constant()->ToDoubles().value(), ElementsAre(1, 2, 3));
  EXPECT_THAT(nodes[0].result().users(), ElementsAre(nodes[1]));
  EXPECT_EQ(nodes[1].result().range().min, 0);
  EXPECT_THAT(nodes[2].params(), IsEmpty());
  EXPECT_THAT(*nodes[2].arg("perm").As<std::vector<int64_t>>(), ElementsAre(1, 0));
  EXPECT_EQ(nodes[2].arg("prem").kind(), Datum::Kind::kUnknown);
  const Graph::Output output = model.graph().outputs()[0];
  EXPECT_EQ(output.name, "t");
  EXPECT_EQ(output.value.producer(), nodes[2]);
  EXPECT_EQ(output.value.type().ToString(), "f32[3, batch]");
  EXPECT_EQ(output.value.type().shape->at(1).symbol(), "batch");
  EXPECT_FALSE(nodes[0].operand(2).producer().result().type().shape);
}

TEST(Model, GoesThroughMemoryAndFiles) {
  const std::string bytes = Parse(BuiltIn(), kSmall).Serialize(Format::kOnnx).value();
  Model model = Model::Parse(BuiltIn(), bytes).value();
  EXPECT_EQ(model.format(), Format::kOnnx);
  const testing::Folder folder;
  ASSERT_TRUE(model.Save(folder.Path("m.onnx")).ok());
  EXPECT_EQ(folder.Read("m.onnx"), bytes);
  const Tensor kept =
      *Model::Load(BuiltIn(), folder.Path("m.onnx"))->graph().nodes()[0].operand(1).constant();
  EXPECT_THAT(kept.ToInts().value(), ElementsAre(1, 2, 3));

  EXPECT_THAT(model.Serialize(Format::kTflite).status(), IsInvalid("cannot be stored as .tflite"));
  EXPECT_THAT(Model::Parse(BuiltIn(), "").status(), IsInvalid("empty"));
  EXPECT_FALSE(Model::Load(BuiltIn(), folder.Path("none.onnx")).ok());
}

TEST(Model, NeedsItsDialectInTheRuleSet) {
  const RuleSet onnx = RuleSet::Compile({.dialects = {"onnx"}}).value();
  const RuleSet tfl = RuleSet::Compile({.dialects = {"tfl"}}).value();
  Model model = Model::Parse(tfl, "target tfl graph (x: f32[2]) { y = Relu(x) return y }").value();
  const std::string tflite = model.Serialize(Format::kTflite).value();
  EXPECT_TRUE(Model::Parse(tfl, tflite).ok());
  EXPECT_THAT(Model::Parse(onnx, tflite).status().message(), ::testing::HasSubstr("tfl"));
  EXPECT_THAT(RuleSet::Compile({.dialects = {"onx"}}).status(), IsInvalid("no dialect `onx`"));
}

TEST(Tensor, ChecksItsData) {
  EXPECT_THAT(Tensor::FromInts(DType::kI8, {3}, {1, 2}).status(), IsInvalid("need 3 elements"));
  EXPECT_FALSE(Tensor::FromInts(DType::kI8, {1}, {300}).ok());
  EXPECT_FALSE(Tensor::FromDoubles(DType::kI32, {1}, {0.5}).ok());
  EXPECT_FALSE(Tensor::FromBytes(DType::kF32, {1}, "abc").ok());
  EXPECT_FALSE(Tensor::FromBytes(DType::kF32, {-1}, "").ok());
  EXPECT_FALSE(Tensor::FromStrings({1}, {"a"})->ToDoubles().ok());
  const std::string_view data = "\x01\x02";
  const Tensor view = Tensor::View(DType::kI16, {}, data, nullptr).value();
  EXPECT_EQ(view.bytes().data(), data.data());
  EXPECT_THAT(view.ToInts().value(), ElementsAre(0x201));
  EXPECT_EQ(Type::Of(DType::kI4, {3, 3}).ByteSize(), 5);
}

TEST(Builder, MakesAModelThatCanBeSaved) {
  Builder builder = Builder::Create(BuiltIn(), "onnx", 17).value();
  const Value x = builder.AddInput("x", Type::Of(DType::kF32, {2, 3})).value();
  const Value go = builder.AddInput("go", Type::Of(DType::kBool, {})).value();
  const auto branch = [&](const char* op) {
    EXPECT_TRUE(builder.BeginSubgraph().ok());
    EXPECT_TRUE(builder.AddOutput(op, builder.AddNode({op, {x}})->result()).ok());
    return builder.EndSubgraph().value();
  };
  const Node choice =
      builder
          .AddNode({"If", {go}, {{"then_branch", branch("Neg")}, {"else_branch", branch("Abs")}}})
          .value();
  const Node flat = builder.AddNode({"Reshape", {choice.result()}, {{"shape", {6}}}}).value();
  EXPECT_EQ(flat.result().type().ToString(), "f32[6]");
  const Node other = builder
                         .AddNode({.op = "com.example.Op",
                                   .operands = {flat.result()},
                                   .params = {{"mode", "fast"}},
                                   .results = {{DType::kF32}},
                                   .undeclared = true})
                         .value();
  ASSERT_TRUE(builder.AddOutput("y", other.result()).ok());

  const std::string bytes = std::move(builder).Finish()->Serialize(Format::kOnnx).value();
  const Model read = Model::Parse(BuiltIn(), bytes).value();
  const std::vector<Node> nodes = read.graph().nodes();
  ASSERT_THAT(Ops(nodes), ElementsAre("If", "Reshape", "Op"));
  EXPECT_THAT(Ops(nodes[0].arg("else_branch").As<Graph>()->nodes()), ElementsAre("Abs"));
  EXPECT_EQ(nodes[2].dialect(), "com.example");
  EXPECT_EQ(nodes[2].arg("mode").As<std::string>(), "fast");
}

TEST(Builder, RefusesMistakesAndGoesOn) {
  EXPECT_THAT(Builder::Create(BuiltIn(), "onx").status(), IsInvalid("`onnx`"));
  Builder builder = Builder::Create(BuiltIn(), "onnx", 13).value();
  const Value x = builder.AddInput("x", Type::Of(DType::kF32, {2})).value();
  const Value z = builder.AddInput("z", Type::Of(DType::kF32, {3})).value();
  const Model other = Parse(BuiltIn(), kSmall);
  const auto add = [&](const NodeSpec& spec) { return builder.AddNode(spec).status(); };
  EXPECT_THAT(builder.AddInput("x", {}).status(), IsInvalid("a name of its own"));
  EXPECT_THAT(add({"Rellu", {x}}), IsInvalid("`Relu`"));
  EXPECT_THAT(add({"Gelu", {x}}), IsInvalid("opset 13"));
  EXPECT_THAT(add({"Relu", {other.graph().inputs()[0]}}), IsInvalid("another model's"));
  EXPECT_THAT(add({"Softmax", {x}, {{"axes", 0}}}), IsInvalid("axes"));
  EXPECT_THAT(add({"Relu", {x}, {}, {{DType::kI8}}}), IsInvalid("its result is f32[2]"));
  EXPECT_FALSE(add({"Softmax", {x}, {{"axis", "last"}}}).ok());
  EXPECT_FALSE(add({"Add", {x}}).ok());
  EXPECT_FALSE(add({"Add", {x, z}}).ok());
  EXPECT_FALSE(add({"Reshape", {x}, {{"shape", {5}}}}).ok());
  EXPECT_FALSE(builder.EndSubgraph().ok());

  ASSERT_TRUE(builder.AddOutput("y", builder.AddNode({"Relu", {x}})->result()).ok());
  Model model = std::move(builder).Finish().value();
  Model expected =
      Parse(BuiltIn(), "graph (x: f32[2], z: f32[3]) opset 13 { y = Relu(x) return y }");
  EXPECT_EQ(Text(model), Text(expected));
}

TEST(Builder, OriginsLastThroughSeveralRuns) {
  const RuleSet rules = Rules(R"(rule first { Neg(Exp(x)) => Sin(x) }
                                 rule second { Cos(Sin(x)) => Tanh(x) })");
  Builder builder = Builder::Create(rules, "onnx").value();
  Value value = builder.AddInput("x", {DType::kF32}).value();
  int64_t id = 100;
  for (const char* op : {"Exp", "Neg", "Cos", "Abs"})
    value = builder.AddNode({.op = op, .operands = {value}, .host_id = id++})->result();
  ASSERT_TRUE(builder.AddOutput("y", value).ok());
  Model model = std::move(builder).Finish().value();
  for (const char* rule : {"first", "second"}) ASSERT_TRUE(Apply(model, {.only = {rule}}).ok());

  const std::vector<Node> nodes = model.graph().nodes();
  ASSERT_THAT(Ops(nodes), ElementsAre("Tanh", "Abs"));
  EXPECT_FALSE(nodes[0].host_id());
  ASSERT_THAT(Ops(nodes[0].origins()), ElementsAre("Exp", "Neg", "Cos"));
  EXPECT_EQ(nodes[0].origins()[1].host_id(), 101);
  EXPECT_TRUE(nodes[0].origins()[1].removed());
  EXPECT_THAT(nodes[1].origins(), ElementsAre(value.producer()));
}

}  // namespace
}  // namespace graft::api_testing
