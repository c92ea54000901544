// Holds what a proof takes each operator to do to what its kernel does, on random nodes.
#include <gmock/gmock.h>

#include "tests/support/support.h"
#include "tests/support/terms.h"
#include "tools/prove/cases/generalize.h"
#include "tools/prove/symbolic/scene.h"
#include "tools/verify/compare.h"
#include "tools/verify/generate.h"

namespace graft::testing {
namespace {

using prove::Number;

struct Tally {
  int agreeing = 0;
  std::string difference;
};

void Compare(const verify::Case& instance, Tally& tally) {
  const prove::Form form = prove::WithFreeInputs(instance);
  const std::vector<verify::Sample::Value>& values = form.sample.values;
  const std::vector<bool> is_structural = form.StructuralValues();
  prove::Terms terms(1e-13L);
  prove::Context context(terms);
  Graph graph = verify::ToGraph(form.sample);
  prove::Scene scene(context, graph, Builder::kStorable);
  std::vector<Number> numbers;
  for (uint32_t i = 0, leaf = 0; i < values.size(); ++i) {
    if (!form.IsLeaf(static_cast<int>(i))) continue;
    prove::Array array = Must(context.Constants(values[i].tensor));
    for (prove::Element& element : array.elements) {
      if (is_structural[i]) break;
      numbers.push_back(*element.constant());
      element.value = terms.Unknown(std::ssize(numbers) - 1, array.dtype);
    }
    scene.Set(ValueId(leaf++), prove::Share(std::move(array)));
  }
  TermValues value(terms, [&](int64_t name) { return numbers[name]; });
  const verify::Sample::Node& root = form.sample.nodes[form.root];
  for (int output = 0; output < root.num_outputs; ++output) {
    const absl::StatusOr<prove::ArrayRef> array =
        scene.ArrayOf(graph.output(NodeId(form.root), output));
    if (!array.ok()) return;
    const Tensor& expected = values[root.first_output + output].tensor;
    if ((*array)->shape != expected.shape() || (*array)->dtype != expected.dtype())
      tally.difference = "the type of " + form.ToString();
    for (int64_t i = 0; tally.difference.empty() && i < expected.size(); ++i) {
      const prove::Element& element = (*array)->elements[i];
      const Number found = value(element.value);
      if (value(element.defined) != 1 || !std::isfinite(found)) continue;
      const double wanted = expected.GetDouble(i);
      if (std::abs(found - wanted) <= 2e-3 * (1 + std::abs(wanted)))
        ++tally.agreeing;
      else if (std::isfinite(wanted))
        tally.difference =
            Cat(static_cast<double>(found), " instead of ", wanted, " in ", form.ToString());
    }
  }
}

// Halves round too coarsely to judge by, and large numbers drown the small ones beside them.
bool IsPlain(const verify::Sample& sample) {
  for (const verify::Sample::Node& node : sample.nodes) {
    for (const Datum& param : node.params) {
      if (param.is_number() && !(std::abs(param.as_double()) < 1000)) return false;
    }
  }
  if (prove::Obstacle(sample)) return false;
  return std::ranges::all_of(sample.values, [](const auto& value) {
    const Tensor& tensor = value.tensor;
    for (int64_t i = 0; i < tensor.size(); ++i) {
      if (!(std::abs(tensor.GetDouble(i)) < 1000)) return false;
    }
    return tensor.size() <= 200 && (!IsFloat(tensor.dtype()) || BitWidth(tensor.dtype()) > 16);
  });
}

std::map<std::string, Tally> TalliesOf(std::string_view target, int rounds) {
  const auto program = ProgramFrom(Cat("target ", target, "\nrule any { n @ _(_: _) => n }"));
  const Rule& rule = *std::ranges::find(program->rules, "any", &Rule::name);
  const verify::RuleSummary summary(rule);
  verify::OpKnowledge knowledge;
  verify::Random random({});
  std::map<std::string, Tally> tallies;
  for (int goal = 0; goal < std::ssize(summary.alternatives); ++goal) {
    verify::OptionStats stats;
    for (int round = 0; round < rounds; ++round) {
      verify::Choices choices({}, random, stats);
      const verify::Generated made =
          FromPattern(CatalogOf(program), summary, goal, knowledge, choices);
      choices.Credit(made.sample ? 1 : 0.02);
      if (!made.sample || !IsPlain(*made.sample)) continue;
      Tally& tally = tallies[made.sample->nodes[made.root].op->name];
      Tally own;
      Compare({*made.sample, made.root}, own);
      tally.agreeing += own.agreeing;
      if (!own.difference.empty() && verify::IsSteady(*made.sample))
        tally.difference = own.difference;
    }
  }
  return tallies;
}

void ExpectAgreement(const std::map<std::string, Tally>& tallies,
                     std::initializer_list<const char*> tried) {
  for (const auto& [op, tally] : tallies) EXPECT_EQ(tally.difference, "") << op;
  for (const char* op : tried)
    EXPECT_TRUE(tallies.contains(op) && tallies.at(op).agreeing > 0) << op;
}

TEST(Formulas, AgreeWithTheKernelsOfOnnx) {
  ExpectAgreement(TalliesOf("onnx", 120), {"ArgMin",
                                           "Attention",
                                           "AveragePool",
                                           "BatchNormalization",
                                           "Cast",
                                           "Celu",
                                           "Clip",
                                           "Conv",
                                           "ConvInteger",
                                           "ConvTranspose",
                                           "CumSum",
                                           "DequantizeLinear",
                                           "Gelu",
                                           "Gemm",
                                           "GroupNormalization",
                                           "Hardmax",
                                           "LRN",
                                           "LayerNormalization",
                                           "LpNormalization",
                                           "MatMulInteger",
                                           "MaxPool",
                                           "Mod",
                                           "Pad",
                                           "Pow",
                                           "QLinearMatMul",
                                           "QuantizeLinear",
                                           "ReduceLogSumExp",
                                           "Resize",

                                           "Round",
                                           "Shrink",
                                           "Softmax"});
}

// Chance seldom makes a node of this operator.
TEST(Formulas, AgreeWithTheKernelOfRotaryEmbedding) {
  for (const char* node :
       {"RotaryEmbedding(x, cos, sin, i64[1, 2](1, 0), interleaved: 1)",
        "RotaryEmbedding(x, Unsqueeze(cos, axes: [0]), Unsqueeze(sin, axes: [0]))",
        "RotaryEmbedding(Reshape(x, shape: [1, 2, 8]), cos, sin, i64[1, 2](1, 1), num_heads: 2)"}) {
    verify::SampleEvaluator evaluator(*verify::FromGraph(GraphFrom(
        Cat("graph () { x = f32[1, 2, 2, 4](1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)"
            " cos = f32[2, 2](1, 2, 3, 5) sin = f32[2, 2](7, 11, 13, 17) y = ",
            node, " return y }"))));
    ASSERT_TRUE(evaluator.ComputeAll().ok()) << node;
    Tally tally;
    Compare({evaluator.sample(), static_cast<int>(evaluator.sample().nodes.size()) - 1}, tally);
    EXPECT_EQ(tally.agreeing, 16) << tally.difference;
  }
}

TEST(Formulas, AgreeWithTheMeaningsOfTflite) {
  ExpectAgreement(TalliesOf("tfl", 120),
                  {"Add", "Conv2D", "FullyConnected", "Mean", "PadV2", "StridedSlice"});
}

}  // namespace
}  // namespace graft::testing
