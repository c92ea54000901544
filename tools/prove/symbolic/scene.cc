#include "tools/prove/symbolic/scene.h"

#include "engine/match/packed_constants.h"
#include "tools/prove/symbolic/apply.h"

namespace graft::prove {

ValueId Scene::AddOperand(const ArrayRef& array, bool with_witness) {
  if (array == nullptr) return {};
  const bool is_constant = array->IsConstant();
  const Tensor tensor = is_constant ? array->ToTensor() : Filled(array->dtype, array->shape, 1);
  const ValueId value = is_constant || with_witness
                            ? graph().AddConstant(Graph::kMain, tensor)
                            : graph().AddInput(Graph::kMain, "", tensor.type());
  Set(value, array);
  return value;
}

void Scene::NoteFolding(NodeId node) {
  for (uint32_t i = 0; i < graph().node(node).num_outputs; ++i) {
    const Datum output = builder_.Output(node, i);
    if (output.Is(Datum::Kind::kTensor)) folded_[output.value()] = graph().output(node, i);
  }
}

void Scene::Forget(ValueId first) {
  arrays_.erase(arrays_.lower_bound(first), arrays_.end());
  folded_.erase(folded_.lower_bound(first), folded_.end());
}

absl::StatusOr<std::vector<ArrayRef>> Scene::Run(NodeId node, std::vector<ArrayRef> operands) {
  const OpDef& op = graph().op(node);
  const std::span<const Datum> params = graph().params(node);
  return Apply(context_, {graph().shared_catalog(),
                          &op,
                          graph().VersionOf(*op.dialect, Graph::kMain),
                          std::move(operands),
                          {params.begin(), params.end()},
                          static_cast<int>(graph().node(node).num_outputs)});
}

absl::StatusOr<ArrayRef> Scene::ArrayOf(ValueId value) {
  if (!value) return nullptr;
  if (const auto known = arrays_.find(value); known != arrays_.end()) return known->second;
  if (const auto folded = folded_.find(value); folded != folded_.end())
    return ArrayOf(folded->second);
  if (const Tensor* constant = graph().constant(value)) {
    GRAFT_ASSIGN(Array array, context_.Constants(*constant));
    return arrays_[value] = Share(std::move(array));
  }
  const NodeId node = graph().value(value).producer;
  if (!node) return Unsupported("an input is not a tensor of numbers");
  std::vector<ArrayRef> operands;
  for (const ValueId operand : graph().Operands(node)) {
    GRAFT_ASSIGN(operands.emplace_back(), ArrayOf(operand));
  }
  GRAFT_ASSIGN(const std::vector<ArrayRef> results, Run(node, std::move(operands)));
  for (uint32_t i = 0; i < results.size(); ++i) arrays_[graph().output(node, i)] = results[i];
  return arrays_[value];
}

absl::StatusOr<ArrayRef> Scene::ArrayAfter(ValueId value, const std::map<ValueId, ValueId>& swaps) {
  Arrays done;
  return After(value, swaps, done);
}

absl::StatusOr<ArrayRef> Scene::After(ValueId value, const std::map<ValueId, ValueId>& swaps,
                                      Arrays& done) {
  if (!value) return nullptr;
  if (const auto [entry, is_new] = done.try_emplace(value); !is_new) {
    if (entry->second == nullptr) return absl::AbortedError("the replacements make a cycle");
    return entry->second;
  }
  if (const auto swap = swaps.find(value); swap != swaps.end()) {
    GRAFT_ASSIGN(done[value], After(swap->second, swaps, done));
    return done[value];
  }
  const NodeId node = graph().value(value).producer;
  std::vector<ArrayRef> operands;
  bool is_changed = false;
  for (const ValueId operand : node ? graph().Operands(node) : std::vector<ValueId>()) {
    GRAFT_ASSIGN(operands.emplace_back(), After(operand, swaps, done));
    const auto before = arrays_.find(operand);
    is_changed |= operand && (before == arrays_.end() || before->second != operands.back());
  }
  if (!is_changed) {
    GRAFT_ASSIGN(done[value], ArrayOf(value));
    return done[value];
  }
  GRAFT_ASSIGN(const std::vector<ArrayRef> results, Run(node, std::move(operands)));
  return done[value] = results[graph().output_index(value)];
}

bool Scene::IsWitness(ValueId value) {
  if (const ValueId packed = value ? StorageOf(graph(), value) : ValueId())
    return IsWitness(packed);
  if (!value || graph().constant(value) == nullptr) return false;
  if (!arrays_.contains(value) && !folded_.contains(value)) return false;
  const absl::StatusOr<ArrayRef> array = ArrayOf(value);
  return !array.ok() || !(*array)->IsConstant();
}

}  // namespace graft::prove
