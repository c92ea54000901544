// Draws the nodes of one sample, with their operands and parameters.
//
// It knows no operator. It guesses from an argument's declared kind and from the tensors that the
// node has so far, and keeps the guess if the node can be evaluated.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "tools/verify/choices.h"
#include "tools/verify/op_knowledge.h"
#include "tools/verify/rule_summary.h"
#include "tools/verify/sample_evaluator.h"

namespace graft::verify {

inline constexpr DTypeSet kAllTypes = ~DTypeSet{0};

// What the rule asks of one operand or parameter.
struct ArgRequest {
  bool constant = false;
  bool present = false;
  // Suggestions, by Hint::Aspect.
  Datum::List values, shapes, ranks, dtypes;
};

class Sampler {
 public:
  using Node = Sample::Node;

  // `setting` has a catalog and a dialect, and perhaps versions.
  Sampler(Sample setting, const RuleSummary& summary, OpKnowledge& knowledge, Choices& choices);

  SampleEvaluator& evaluator() { return evaluator_; }
  // Returns why the last node that failed did so.
  const absl::Status& failure() const { return failure_; }

  // Decides whether the sample's tensors are quantized, before there are any.
  void MaybeQuantize();

  // Calls `fill`, with new decisions each time, until the node that it fills can be evaluated.
  // Returns the node's index.
  std::optional<int> AddNode(Key key, const OpDef& op, absl::FunctionRef<bool(Node&)> fill,
                             std::span<const Sample::Value> declared = {});
  // Adds a node of one of OpKnowledge::Unaries, on `operand`, or on a new input if that is absent.
  std::optional<int> AddUnary(Key key, bool bounded, int operand);
  void DrawOutputCount(Key key, Node& node, int at_least);

  // Returns the element types that an operand can have if the node's result is to have one of
  // `of_result`.
  DTypeSet OperandTypes(const OpDef& op, int position, DTypeSet of_result) const;
  // Returns the element types that the user of the next node takes.
  DTypeSet wanted_types() const { return wanted_types_; }
  void set_wanted_types(DTypeSet types) { wanted_types_ = types; }

  // These return false if the operand or parameter cannot hold what it is given.
  // These two fill an operand that is data: sampler_tensors.cc.
  bool DrawOperand(Key key, Node& node, int position, const ArgRequest& request);
  bool SetLiteral(Key key, Node& node, int position, const Datum& literal);
  // These three fill any argument that a rule can name, which is `none` to be absent:
  // sampler_args.cc.
  Datum DrawArg(Key key, const Node& node, int index, const ArgRequest& request);
  Datum DrawItem(Key key, const Node& node, int index, const ArgRequest& request);
  bool SetArg(Key key, Node& node, int index, Datum datum, const ArgRequest& request);

  int64_t DrawSize(Key key);
  // An input's elements differ between attempts, and a constant's stay.
  Tensor DrawElements(Key key, DType dtype, Shape shape, bool constant, const ArgRequest& request);
  DType DrawDType(Key key, DTypeSet allowed, DType usual);

  // Perhaps moves the inputs' elements to edges, hides some of their dimensions from the rule, and
  // gives the sample away.
  // No input becomes infinite unless the sample `ends_at_roots`: a further node could make a
  // finite result of an infinite one, which a rule may turn into NaN.
  Sample Finish(std::vector<int> outputs, bool ends_at_roots);
  // Returns whether an element or a size has been put at an edge.
  bool at_edge() const { return at_edge_; }

 private:
  const Shape& BaseShape();
  // Returns the shape of the node's first operand so far, or the sample's own.
  const Shape& AnchorShape(const Node& node);
  int64_t DrawNearbySize(Key key, const Node& node);
  DType OperandDType(Key key, const Node& node, int position, const ArgRequest& request);
  Shape DrawShape(Key key, const Node& node, int position, const ArgRequest& request);
  Shape DrawBroadcastShape(Key key, const Shape& anchor, bool widens);
  std::optional<Tensor> DrawTensor(Key key, const Node& node, int position, bool constant,
                                   const ArgRequest& request);
  bool IsIndexOperand(const Node& node, int position) const;

  // Returns whether a tensor of this shape would cost more than it can show.
  bool IsTooLarge(const Shape& shape);

  // Edges: sampler_edges.cc.
  // Returns the length of the sample's empty or long axes, if it is to have any.
  std::optional<int64_t> EdgeSize();
  std::vector<Exact> LandmarksSoFar(Key key);
  Tensor MoveToEdge(Key key, const Tensor& constant);
  void MaybeMoveInputsToEdges(bool may_be_infinite);

  // Quantization: sampler_quantized.cc.
  int AddData(Key key, const Node& node, int position, ValueKind kind, Tensor tensor);
  std::vector<Sample::Value> DrawResultTypes(Key key, const Node& node);
  Quantization DrawQuantization(Key key, DType dtype);

  Datum DrawScalar(Key key, const Node& node, int index, const ArgRequest& request);
  std::string VaryFormula(Key key, std::string text);
  int64_t DrawInt(Key key, const Node& node, const ArgRequest& request);
  double DrawReal(Key key, const ArgRequest& request);
  // Lists of integers: sampler_lists.cc.
  Shape DrawInts(Key key, const Node& node, int index, const ArgRequest& request);
  Shape DrawAxes(Key key, const Node& node, int64_t rank);
  Shape DrawPermutation(Key key, int64_t count);
  Shape DrawRegrouping(Key key, const Shape& shape);
  int64_t DrawLength(Key key, const Node& node);
  int64_t DrawAmount(Key key);

  SampleEvaluator evaluator_;
  const RuleSummary& summary_;
  OpKnowledge& knowledge_;
  Choices& choices_;
  DType storage_ = DType::kUnknown;  // The element type of quantized tensors, if any.
  DTypeSet wanted_types_ = kAllTypes;
  std::optional<Shape> base_shape_;
  bool drew_edge_size_ = false;
  std::optional<int64_t> edge_size_;
  bool at_edge_ = false;
  std::vector<Shape> lists_;   // The lists of integers that the sample's nodes have.
  size_t first_own_list_ = 0;  // The first of `lists_` that belongs to the node being filled.
  int caution_ = 0;  // Grows as the node keeps failing, and makes it leave out what it may.
  absl::Status failure_;
};

// Keeps the version of the dialect, or picks another.
void DrawVersion(Choices& choices, Sample& setting);

// Returns the operand at `position`, which is made if the node is too short to have it.
int& OperandOf(Sample::Node& node, int position);

}  // namespace graft::verify
