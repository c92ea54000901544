// Every format writes folded weights without keeping them, and as it would write plain ones.
#include <gmock/gmock.h>

#include "driver/model.h"
#include "formats/onnx/external_data.h"
#include "tests/support/folder.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

// Two layers, whose folded weights are equal. Their factors have been folded unless `is_plain`.
Graph Layers(std::string_view target, std::string_view layer, bool is_plain) {
  const auto line = [&](const char* y, const char* x) {
    return is_plain ? Cat(y, " = ", layer, '(', x, ", f32[128, 128](6))\n")
                    : Cat(y, " = Mul(", layer, '(', x, ", f32[128, 128](2)), 3.0)\n");
  };
  const auto program = ProgramFrom(Cat("target ", target, " rule r { Mul(", layer,
                                       "(x, const w), const k) => ", layer, "(x, w * k) }"));
  Graph graph = GraphFrom(Cat("target ", target, " graph (x: f32[1, 128], z: f32[1, 128]) {\n",
                              line("a", "x"), line("b", "z"), "return a, b }"),
                          program);
  EXPECT_EQ(Must(RewriteWith(*program, graph)).rewrites, is_plain ? 0 : 2);
  return graph;
}

std::vector<Tensor> WeightsOf(const Graph& graph) {
  std::vector<Tensor> weights;
  for (const ValueId value : graph.Constants(Graph::kMain)) {
    if (graph.constant(value)->rank() == 2) weights.push_back(*graph.constant(value));
  }
  return weights;
}

TEST(DeferredWeights, AreWrittenInEveryBinaryFormat) {
  const std::tuple<const char*, const char*, FormatId> cases[] = {
      {"onnx", "MatMul", FormatId::kOnnx},
      {"tf", "MatMul", FormatId::kGraphDef},
      {"tfl", "FullyConnected", FormatId::kTflite}};
  for (const auto& [target, layer, format] : cases) {
    Graph folded = Layers(target, layer, false);
    std::string bytes;
    Must(WriteModel(folded, format, Destination(&bytes), nullptr));
    for (const Tensor& weights : WeightsOf(folded)) EXPECT_NE(weights.recipe(), nullptr) << target;

    const std::vector<Tensor> read = WeightsOf(Must(ParseModel(bytes, BuiltIns())).graph);
    ASSERT_EQ(read.size(), 2) << target;
    EXPECT_TRUE(read == WeightsOf(Layers(target, layer, true))) << target;
    // TFLite stores equal buffers once.
    EXPECT_EQ(read[0].address() == read[1].address(), format == FormatId::kTflite);
  }
}

TEST(DeferredWeights, GoIntoADataFileOnceEach) {
  const std::vector<Tensor> weights = WeightsOf(Layers("onnx", "MatMul", false));
  onnx::DataFile data("model.data");
  for (const Tensor& tensor : {weights[0], weights[1], weights[0].Reshaped({16'384})})
    data.Add(tensor);
  const std::string written = data.content().ToString();
  EXPECT_NE(weights[0].recipe(), nullptr);
  EXPECT_TRUE(written == Cat(weights[0].bytes(), weights[1].bytes()));
}

TEST(DeferredWeights, MayReplaceTheFileThatTheyAreComputedFrom) {
  const Folder folder;
  folder.Write("model.graph", R"(target onnx graph (x: f32[1, 1024]) {
    y = Mul(MatMul(x, f32[1024, 1024](2)), 3.0)
    return y
  })");
  ASSERT_EQ(folder
                .Shell("graft apply model.graph --pipeline none -o model.onnx && "
                       "graft apply model.onnx -o model.onnx")
                .err,
            "");
  const std::vector<Tensor> weights =
      WeightsOf(Must(ReadModel(folder.Path("model.onnx"), BuiltIns())).graph);
  ASSERT_EQ(weights.size(), 1);
  Tensor wanted = Tensor::Zeros(DType::kF32, {1024, 1024});
  std::fill_n(wanted.mutable_data<float>(), wanted.size(), 6);
  EXPECT_TRUE(weights[0] == wanted);
}

}  // namespace
}  // namespace graft::testing
