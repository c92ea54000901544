// Scales and calibrated ranges, where the file says more or other things than the graph.
#include "formats/tflite/source.h"
#include "tests/formats/tflite_fixture.h"

namespace graft::tflite {
namespace {

TEST_F(TfliteTest, ABiasWithTheAxisOfItsWeightsIsReadAlongItsOwn) {
  Make(R"(graph (x: f32[2]) {
    bias = i8[2] quantized(scale: [2, 4], zero_point: [0, 0], axis: 3)(1)
    y = Add(Neg(x), Dequantize(bias))
    return y
  })");
  const Graph graph = Must(Read("in"));
  const ValueId bias = *graph.Constants(Graph::kMain).begin();
  EXPECT_EQ(graph.declared_type(bias).quantization, (Quantization{{2, 4}, {0, 0}, 0}));
}

TEST_F(TfliteTest, ACopyOfAGraphHasRangesOfItsOwn) {
  Make(kTwoTransposes);
  std::optional<Graph> original = Must(Read("in"));
  Graph copy = original->Copy();
  EXPECT_NE(&static_cast<const Source*>(copy.format_state())->ranges,
            &static_cast<const Source*>(original->format_state())->ranges);
  original.reset();
  EXPECT_EQ(Must(testing::RewriteWith(*program_, copy)).rewrites, 1);
  Must(WriteTflite(copy, folder_.Path("copy"), {}));
  ASSERT_EQ(Rewrite(), absl::OkStatus());
  EXPECT_EQ(folder_.Read("copy"), folder_.Read("out"));
}

}  // namespace
}  // namespace graft::tflite
