// Holds what a proof for every size takes each operator to do to what its kernel does. Each sketch
// of one node gets random numbers for its unknowns.
#include <gmock/gmock.h>

#include "tests/support/support.h"
#include "tests/support/terms.h"
#include "tools/prove/sizes/patterns.h"
#include "tools/prove/sizes/suspects.h"
#include "tools/verify/sample_evaluator.h"

namespace graft::testing {
namespace {

using prove::Number;
using prove::Term;
using prove::Terms;
using prove::sizes::Block;
using prove::sizes::Sizes;
using prove::sizes::Sketch;

class Trials {
 public:
  Trials(std::string_view target, std::string_view pattern, int max_rank, int rounds)
      : program_(ProgramFrom(Cat("target ", target, "\nrule one { n @ ", pattern, " => n }"))),
        summary_(*std::ranges::find(program_->rules, "one", &Rule::name)),
        empty_{CatalogOf(program_), summary_.dialects[0]},
        graph_(verify::ToGraph(empty_)),
        facts_(graph_),
        kinds_(summary_.rule, graph_) {
    prove::Odometer choices;
    do {
      Sketch sketch(terms_, choices, facts_);
      Frame frame(summary_.rule.frame_size);
      prove::sizes::Evaluation evaluation(sketch, prove::sizes::Evaluation::kAsRule, 0);
      const prove::sizes::Extent extent = {max_rank, DType::kF32};
      prove::sizes::PatternBuilder builder(sketch, extent, summary_, kinds_, evaluation, frame);
      const ValueId root = builder.BuildRoot(*summary_.rule.pattern);
      EXPECT_EQ(sketch.obstacle(), "") << pattern;
      if (sketch.has_ended()) continue;
      NumberElements(sketch, builder.nodes()[0]);
      for (int round = 0; round < rounds; ++round)
        Try({sketch, builder.nodes(), root, empty_}, round);
    } while (choices.Advance());
    EXPECT_GT(agreeing_, 0) << pattern;
    for (const std::string& graph : running_)
      EXPECT_TRUE(covered_.contains(graph)) << "no sketch stands for " << graph;
  }

 private:
  // Makes each element of a leaf its number in row order, plus 1000 times the operand's position.
  void NumberElements(Sketch& sketch, NodeId node) {
    for (int position = 0; const Datum& operand : sketch[node].operands) {
      ++position;
      if (operand.is_none() || sketch[operand.value()].is_listed) continue;
      Block& leaf = sketch[operand.value()];
      leaf.at = [this, &leaf, position](const Sizes& index) {
        Term offset = terms_.Constant(0);
        for (int i = 0; i < leaf.rank(); ++i)
          offset = terms_.Add(terms_.Multiply(offset, leaf.shape[i]), index[i]);
        return terms_.Add(offset, terms_.Constant(1000 * position));
      };
    }
  }

  // Returns the same number for an unknown in every sketch.
  Number Draw(Term unknown, int round) const {
    if (terms_[unknown].is_truth) return 1;
    std::mt19937 random(round * 1000 + terms_[unknown].detail);
    constexpr int kIntegers[] = {0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 4, -1, -1, -2, -3, -5};
    constexpr int kSizes[] = {0, 1, 1, 2, 2, 3, 3, 4};
    return terms_[unknown].is_not_negative ? kSizes[random() % 8] : kIntegers[random() % 16];
  }

  void Try(const prove::sizes::Match& match, int round) {
    Sketch& sketch = match.sketch;
    const prove::sizes::Step& step = sketch[match.nodes[0]];
    prove::Assignment numbers;
    const auto draw = [&](Term term) {
      for (const Term unknown : terms_.UnknownsIn(term)) numbers[unknown] = Draw(unknown, round);
    };
    for (const Datum::List* args : {&step.operands, &step.params}) {
      for (const Datum& arg : *args) {
        if (const auto* symbol = sketch.SymbolIn(arg)) draw(symbol->value);
        if (!arg.Is(Datum::Kind::kValue)) continue;
        const Block& block = sketch[arg.value()];
        std::ranges::for_each(block.is_listed ? sketch.Listed(block) : block.shape, draw);
      }
    }
    prove::Form form = *prove::sizes::InstanceOf(match, numbers);
    const verify::Sample::Node node = form.sample.nodes[0];
    for (int i = 0; i < std::ssize(node.operands); ++i) {
      if (node.operands[i] == verify::kAbsent || !form.is_free[node.operands[i]]) continue;
      Tensor& tensor = form.sample.values[node.operands[i]].tensor;
      for (int64_t k = 0; k < tensor.size(); ++k) tensor.SetInt(k, 1000 * (i + 1) + k);
    }
    const std::string graph = form.ToString();
    verify::SampleEvaluator evaluator(form.sample);
    const bool runs = evaluator.ComputeAll().ok();
    if (step.op->output_count != nullptr &&
        evaluator.Declared(node, *step.op->output_count) != Datum::Int(node.num_outputs))
      return;
    // The sizes of a Reshape's result are unknowns of their own.
    const Sizes& shape = sketch[step.outputs[0]].shape;
    for (size_t i = 0; runs && i < shape.size(); ++i) {
      const Shape& real = evaluator.tensor(node.first_output).shape();
      if (terms_[shape[i]].kind == Terms::Kind::kUnknown && i < real.size())
        numbers.try_emplace(shape[i], real[i]);
    }
    std::map<int64_t, Number> by_name;
    for (const Term unknown : terms_.UnknownsIn(sketch.given()))
      by_name[terms_[unknown].detail] = Draw(unknown, round);
    for (const auto& [unknown, number] : numbers) by_name[terms_[unknown].detail] = number;
    TermValues value(terms_, [&](int64_t name) { return by_name.at(name); });

    // No kernel checks a node whose result is empty.
    if (runs && evaluator.tensor(node.first_output).size() > 0) running_.insert(graph);
    if (value(sketch.given()) != 1) return;
    covered_.insert(graph);
    const bool is_reduction = step.op->name.starts_with("Reduce") || step.op->name == "Sum";
    if (!runs && is_reduction && form.HasEmptyLeaf()) return;
    // What these require of their amounts is not followed, as the engine checks it.
    if (!runs && step.op->dialect->name == "tfl" && step.op->name.starts_with("Pad")) return;
    ASSERT_TRUE(runs) << graph;
    for (int i = 0; i < node.num_outputs; ++i)
      Compare(sketch, sketch[step.outputs[i]], evaluator.tensor(node.first_output + i), value,
              graph);
  }

  void Compare(Sketch& sketch, const Block& block, const Tensor& expected, TermValues& value,
               const std::string& graph) {
    Shape shape;
    for (const Term size : block.shape) shape.push_back(static_cast<int64_t>(value(size)));
    ASSERT_EQ(shape, expected.shape()) << graph;
    ++agreeing_;
    for (int64_t k = 0; k < expected.size(); k += 1 + k / 4) {
      Sizes index(shape.size());
      for (int64_t axis = block.rank(), rest = k; axis-- > 0; rest /= shape[axis])
        index[axis] = terms_.Constant(rest % shape[axis]);
      for (const Term element : {sketch.At(block, index), sketch.InOrder(block, sketch.Of(k))}) {
        // What an operator does to elements is no part of its formula.
        if (std::isnan(value(element))) continue;
        ASSERT_EQ(value(element), expected.GetDouble(k)) << "element " << k << " of " << graph;
      }
    }
  }

  std::shared_ptr<const Program> program_;
  verify::RuleSummary summary_;
  verify::Sample empty_;
  Graph graph_;
  Facts facts_;
  prove::sizes::Kinds kinds_;
  Terms terms_{1e-13L};
  int agreeing_ = 0;
  std::set<std::string> running_, covered_;
};

TEST(IndexFormulas, AgreeWithTheKernelsOfOnnx) {
  for (const char* op :
       {"Concat", "Expand", "Flatten", "Reshape", "Slice", "Split", "Squeeze", "Tile", "Transpose",
        "Unsqueeze", "Add", "PRelu", "Where", "Clip", "ReduceSum", "Softmax"})
    Trials("onnx", Cat(op, "(_: _)"), 2, 60);
  for (const char* op : {"Flatten", "Squeeze", "Transpose", "Unsqueeze"})
    Trials("onnx", Cat(op, "(_: _)"), 3, 10);
  Trials("onnx", "Pad(_: _)", 2, 100);
}

TEST(IndexFormulas, AgreeWithTheMeaningsOfTensorFlowAndTfLite) {
  for (const char* target : {"tf", "tfl"}) {
    for (const char* op :
         {"BroadcastTo", "ExpandDims", "MirrorPad", "Pack", "Pad", "PadV2", "Reshape", "Slice",
          "Split", "SplitV", "Squeeze", "Tile", "Transpose", "Sum"})
      Trials(target, Cat(op, "(_: _)"), 2, 60);
  }
  Trials("tfl", "Unpack(_: _)", 2, 60);
}

}  // namespace
}  // namespace graft::testing
