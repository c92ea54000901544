#include "tools/compare/evaluate.h"

#include <cmath>
#include <ranges>

#include "engine/eval/evaluate_node.h"
#include "engine/eval/meaning.h"
#include "engine/ir/op_hooks.h"
#include "engine/ir/order.h"
#include "engine/ir/random_tensor.h"
#include "engine/ir/regions.h"
#include "engine/run/replacer.h"
#include "tools/compare/inputs.h"

namespace graft {
namespace {

// A network's activations need more room than the constants that rules fold.
constexpr int64_t kLeastBudgetedConstant = int64_t{32} << 20;
// Functions may each call the next twice.
constexpr int64_t kMaxCalledNodes = 1'000'000;

using Tensors = std::vector<Tensor>;

Tensor Jittered(const Tensor& tensor, int64_t least_size, std::string_view seed) {
  if (!IsFloat(tensor.dtype()) || tensor.size() < least_size) return tensor;
  const double epsilon = Epsilon(tensor.dtype());
  const Tensor errors = RandomTensor(DType::kF32, tensor.shape(), seed, {-epsilon, epsilon});
  Tensor result = Tensor::Zeros(tensor.dtype(), tensor.shape());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    // Whole numbers, such as masks and positions, are mostly exact.
    const double value = tensor.GetDouble(i);
    result.SetDouble(i, value == std::floor(value) ? value : value * (1 + errors.GetDouble(i)));
  }
  return result;
}

class Evaluator {
 public:
  // `called_nodes` counts the nodes of all the function calls of one evaluation.
  Evaluator(Facts& facts, const EvaluateOptions& options, int64_t& called_nodes)
      : graph_(facts.graph()), facts_(facts), options_(options), called_nodes_(called_nodes) {}

  absl::StatusOr<Evaluation> Run(std::span<const Tensor> inputs, int depth) {
    const RegionId region = depth == 0 ? options_.entry : Graph::kMain;
    Known known;
    for (size_t i = 0; i < inputs.size(); ++i)
      Bind(graph_.region(region).inputs[i], inputs[i], known);

    absl::flat_hash_map<ValueId, NodeId> last_reader;
    for (const ValueId output : graph_.Outputs(region)) last_reader[output] = NodeId();
    std::vector<NodeId> needed;
    const std::vector<NodeId> ordered = OrderedNodes(graph_, region);
    for (const NodeId node : ordered | std::views::reverse) {
      bool matters = HasEffects(graph_, node);
      for (const ValueId output : graph_.outputs(node)) matters |= last_reader.contains(output);
      if (!matters) continue;
      needed.push_back(node);
      for (const ValueId value : ValuesRead(graph_, node)) last_reader.try_emplace(value, node);
    }

    Evaluation result;
    size_t done = 0;
    for (const NodeId node : needed | std::views::reverse) {
      if (depth == 0 && options_.progress) options_.progress(done++, needed.size());
      GRAFT_ASSIGN(Tensors results, Step(node, known, depth, result));
      for (uint32_t i = 0; i < results.size(); ++i)
        known[graph_.output(node, i)] = std::move(results[i]);
      for (const ValueId value : ValuesRead(graph_, node)) {
        if (last_reader.at(value) == node) known.erase(value);
      }
    }
    result.outputs = Lookup(graph_.Outputs(region), known);
    return result;
  }

 private:
  using Known = absl::flat_hash_map<ValueId, Tensor>;

  void Bind(ValueId input, const Tensor& tensor, Known& known) {
    known[input] = tensor;
    const Type& type = graph_.declared_type(input);
    if (!type.has_rank()) return;
    for (int axis = 0; axis < std::min(type.rank(), tensor.rank()); ++axis)
      sizes_.try_emplace(SizeName((*type.shape)[axis], axis), tensor.shape()[axis]);
  }

  Evaluation::Values Lookup(const std::vector<ValueId>& values, const Known& known) const {
    Evaluation::Values tensors(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      if (known.contains(values[i])) tensors[i] = known.at(values[i]);
      if (values[i] && graph_.constant(values[i]) != nullptr)
        tensors[i] = *graph_.constant(values[i]);
    }
    return tensors;
  }

  // The node's results, or none.
  absl::StatusOr<Tensors> Step(NodeId node, const Known& known, int depth, Evaluation& result) {
    const auto add_gap = [&](std::string_view reason, Tensors stand_ins) {
      result.gaps[node] = {std::string(reason), Lookup(graph_.Operands(node), known), stand_ins};
      return stand_ins;
    };
    if (const auto gap = options_.known_gaps.find(node);
        depth == 0 && gap != options_.known_gaps.end())
      return add_gap("", gap->second);
    const RegionId region = graph_.node(node).region;
    for (const ValueId value : ValuesRead(graph_, node)) {
      if (graph_.value(value).region == region && graph_.constant(value) == nullptr &&
          !known.contains(value))
        return Tensors();
    }

    // The kernels take constants, so the node is given some for a moment.
    Transaction for_a_moment(graph_);
    for (const NodeId user : NodesWithin(graph_, node)) {
      for (const UseId use : graph_.operand_uses(user)) {
        const auto tensor = known.find(graph_.use(use).value);
        if (tensor == known.end()) continue;
        const ValueId constant = graph_.AddConstant(region, tensor->second);
        if (graph_.has_quantization())
          graph_.SetDeclaredType(constant, graph_.Intern(facts_.TypeOf(tensor->first)));
        graph_.SetOperand(use, constant);
      }
    }
    absl::StatusOr<Tensors> results = Compute(node, depth);
    const bool is_gap = !results.ok() && (!absl::IsInvalidArgument(results.status()) ||
                                          (options_.undefined_is_gap && IsWellTypedLeaf(node)));
    const Tensors stand_ins =
        is_gap && depth == 0 && options_.make_up_results ? MakeUp(node) : Tensors();
    for_a_moment.RollBack();

    if (is_gap) return add_gap(Cat(results.status().message()), stand_ins);
    GRAFT_TRY(InContext(graph_.Describe(node), results.status()));
    for (size_t i = 0; options_.jitter && !graph_.op(node).moves_data && i < results->size(); ++i)
      (*results)[i] =
          Jittered((*results)[i], options_.least_jittered, Cat(*options_.jitter, ' ', node.index));
    return results;
  }

  // Within a call or a subgraph, the fault may still be one of types.
  bool IsWellTypedLeaf(NodeId node) {
    return graph_.op(node).declared() && !graph_.node(node).has_subgraphs &&
           facts_.CheckTypes(node).ok();
  }

  absl::StatusOr<Tensors> Compute(NodeId node, int depth) {
    const OpDef& op = graph_.op(node);
    facts_.budget().Renew();
    if (facts_.CalleeOf(op)) return Call(node, depth + 1);
    // Kernels know each version, but a `means` clause holds only where the requirements do.
    if (op.meaning != nullptr && !(op.hooks != nullptr && op.hooks->kernel) &&
        !facts_.MeansAsDeclared(node))
      return Unsupported("the node does not meet what the declaration of ", op.name, " requires");
    return EvaluateNode(facts_, node, INT64_MAX);
  }

  absl::StatusOr<Tensors> Call(NodeId node, int depth) {
    Meaning call(facts_, node);
    GRAFT_TRY(call.status());
    called_nodes_ += call.facts().graph().node_count() + 1;
    if (called_nodes_ > kMaxCalledNodes) return Unsupported("functions call each other too often");
    GRAFT_ASSIGN(Evaluation inner, Evaluator(call.facts(), options_, called_nodes_).Run({}, depth));
    if (!inner.gaps.empty()) return Unsupported(inner.gaps.begin()->second.reason);
    Tensors results;
    for (std::optional<Tensor>& output : inner.outputs) {
      if (!output) return Unsupported("the function gives no such result");
      results.push_back(*std::move(output));
    }
    return results;
  }

  Tensors MakeUp(NodeId node) {
    Tensors results;
    for (const ValueId value : graph_.outputs(node)) {
      if (!graph_.is_used(value)) {
        results.emplace_back();
        continue;
      }
      // Made-up results need only be plausible, so a declared shape will do.
      Type type = facts_.TypeOf(value);
      if (!type.has_rank()) type.shape = graph_.declared_type(value).shape;
      const std::optional<Shape> shape = ShapeWith(type, sizes_);
      const auto is_named = [](const Dim& dim) {
        return dim.is_number() || dim.symbol() != nullptr;
      };
      if (!IsNumeric(type.dtype) || type.elements || !shape ||
          !std::ranges::all_of(*type.shape, is_named) ||
          ElementCount(*shape).value_or(INT64_MAX) > kMaxSeededElements)
        return {};
      results.push_back(SeededTensor(type.dtype, *shape, Cat("gap ", value.index),
                                     IsFloat(type.dtype) ? Range{-1, 1} : Range{0, 2},
                                     facts_.RangeOf(value)));
    }
    return results;
  }

  Graph& graph_;
  Facts& facts_;
  const EvaluateOptions& options_;
  int64_t& called_nodes_;
  Sizes sizes_;
};

}  // namespace

std::vector<ValueId> ValuesRead(const Graph& graph, NodeId node) {
  std::vector<ValueId> values;
  for (const NodeId user : NodesWithin(graph, node)) {
    for (const ValueId operand : graph.Operands(user)) {
      if (operand) values.push_back(operand);
    }
  }
  return values;
}

absl::StatusOr<Evaluation> Evaluate(Graph& graph, std::span<const Tensor> inputs,
                                    const EvaluateOptions& options) {
  Facts facts(graph);
  facts.set_only_compared();
  if (const Budget wide(kLeastBudgetedConstant); wide.byte_limit() > facts.budget().byte_limit())
    facts.budget() = wide;
  int64_t called_nodes = 0;
  return Evaluator(facts, options, called_nodes).Run(inputs, 0);
}

}  // namespace graft
