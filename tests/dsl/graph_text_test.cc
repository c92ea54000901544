#include "dsl/graph/graph_text.h"

#include <gmock/gmock.h>

#include "engine/analysis/structure.h"
#include "tests/support/random_programs.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::HasSubstr;

TEST(GraphText, PrintThenParseGivesTheSameGraph) {
  for (int seed = 0; seed < 25; ++seed) {
    RandomPrograms random(seed);
    const auto program = ProgramFrom(random.Rules(4, "=> Diff(Step(x, k: 7), 3)"));
    Graph graph = GraphFrom(random.Graph(60), program);
    Must(RewriteWith(*program, graph, {.max_rewrites = seed}));  // New values have no names yet.
    const std::string text = PrintGraph(graph);
    Graph again = GraphFrom(text, program);
    EXPECT_EQ(StructuralDifference(again, graph), std::nullopt) << text;
    EXPECT_EQ(PrintGraph(again), text);
  }
}

TEST(GraphText, HonoursTheTypeOnAConstantsName) {
  const auto read = [](std::string_view constant) {
    const std::string text = Cat("target tfl graph () { w", constant, " return w }");
    const absl::StatusOr<Graph> graph = ReadGraphText({"test", text}, CatalogOf(BuiltIns()));
    return graph.ok() ? PrintGraph(*graph) : Cat(graph.status().message());
  };
  const std::string half = "i8[2] quantized(scale: 0.5, zero_point: 1)";
  EXPECT_THAT(read(Cat(": ", half, " = i8[2](1, 2)")), HasSubstr("quantized(scale"));
  EXPECT_EQ(read(Cat(": ", half, " = i8[2](1, 2)")), read(Cat(" = ", half, "(1, 2)")));
  EXPECT_EQ(read(": i8[n] = i8[2](1, 2)"), read(" = i8[2](1, 2)"));
  for (const char* type : {"u8[2]", "i8[3]", "i8[2] quantized(scale: 2.0, zero_point: 1)"})
    EXPECT_THAT(read(Cat(": ", type, " = ", half, "(1, 2)")), HasSubstr("does not fit")) << type;
}

TEST(GraphText, KeepsEveryBitOfEveryElementType) {
  std::mt19937 bits(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const auto dtype = static_cast<DType>(bits() % kDTypeCount);
    const int64_t count = trial % 10 == 0 ? 70 : bits() % 4;
    if (BitWidth(dtype) == 0) continue;
    std::string bytes(PackedBytes(dtype, count), '\0');
    for (char& byte : bytes) byte = static_cast<char>(bits() % 3 == 0 ? 0 : bits());
    const Tensor tensor = Must(Tensor::FromBytes(dtype, {count}, bytes));
    Graph graph(CatalogOf(BuiltIns()), BuiltIns()->catalog.FindDialect("onnx"));
    const ValueId constant = graph.AddConstant(Graph::kMain, tensor);
    graph.SetOutputs(Graph::kMain, {{"y"}}, {&constant, 1});
    const Graph again = GraphFrom(PrintGraph(graph));
    ASSERT_TRUE(*again.constant(again.Outputs(Graph::kMain)[0]) == tensor) << PrintGraph(graph);
  }
}

TEST(GraphText, HoldsAllThatAModelDoes) {
  const std::string text = R"(target onnx

graph "main" (`in/put:0`: f32[`a batch`, ?, 3], `return`: i8[2] quantized(scale: [0.1], zero_point: [-3]), w: f32[1] = f32[1](0.5), s: other "IgA=") opset 13, "com.x" 2 {
  meta "key" = "two\nlines \377"
  words = string[2]("a", "\"")
  _, `\140`: f32 = "com.x"."Odd"(w, none, words, words, alpha: 1.0, list: [1.5, 2.0], text: "é", raw: opaque "AQI=") @ "node \"1\""
  "com.x"."Log"(s)
  clipped = Clip(w, max: f32[](6))
  y = If(bool[](1), else_branch: graph () {
    e = Reshape(`in/put:0`, shape: [-1])
    return e
  }, then_branch: graph () {
    return clipped as t: f32[1]
  })
  return y, hidden clipped
}

function "local"."F" (a) opset 12 {
  b = Softmax(a)
  return b
}
)";
  const std::string printed = PrintGraph(GraphFrom(text));
  EXPECT_EQ(PrintGraph(GraphFrom(printed)), printed);
  for (const char* part :
       {"`in/put:0`: f32[`a batch`, ?, 3]", "quantized(scale: [0.1], zero_point: [-3])",
        "= f32[1](0.5)", "opset 13, \"com.x\" 2", R"("two\nlines \377")",
        R"(_, `\140`: f32 = "com.x"."Odd"(w, none, words, words, alpha: 1.0, list: [1.5, 2.0])",
        R"(opaque "AQI=") @ "node \"1\"")", "Clip(w, max: f32[](6))", "return clipped as t: f32[1]",
        "return y, hidden clipped", R"(function "local"."F" (a) opset 12)", R"(s: other "IgA=")"}) {
    EXPECT_THAT(printed, HasSubstr(part));
  }
}

TEST(GraphText, PointsAtWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"graph (image: f32[2]) {\ny = Relu(imgae) return y }",
       "2:10: error: the value `imgae` is not defined above; did you mean `image`?"},
      {"graph (x: f32[2]) { y = Relu(y) return y }", "`y` is not defined above"},
      {"graph (x: f32[2]) { x = Relu(x) return x }", "`x` is already defined"},
      {"graph (x: f32[2]) { y = Rleu(x) return y }", "did you mean `Relu`?"},
      {"graph (x: f32[2]) opset 9 { y = Gelu(x) return y }", "Gelu is not declared for opset 9"},
      {"graph (x: f32[2]) opset 9 { y = Clip(x, x) return y }", "must be a constant in opset 9"},
      {"graph (x: f32[2]) { y = Add(x) return y }", "Add needs `B`"},
      {"graph (x: f33[2]) { return x }", "unknown element type `f33`"},
      {"graph () { y = f32[3](1, 2) return y }", "need 3 values, but there are 2"},
      {"graph () { y = u8[1](256) return y }", "256 overflows U8"},
      {"graph () { y = f32[100000, 100000](random) return y }", "take more than 512 MiB"},
      {"graph (x: f32[2]) { y = Relu(x) }", "expected `name = …` or `return`, found `}`"},
      {"target mine graph () { return }", "unknown dialect `mine`"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT([text = text] { GraphFrom(text); },
                ::testing::ThrowsMessage<std::runtime_error>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace graft::testing
