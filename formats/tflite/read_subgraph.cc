// A subgraph's tensors, inputs and outputs. What each operator means is in read_node.cc.
#include <algorithm>

#include "formats/tflite/metadata.h"
#include "formats/tflite/reader.h"
#include "formats/tflite/tensors.h"

namespace graft::tflite {
namespace {

// It goes with its last user, but no two nodes of it are the same.
OpDef Removable(OpDef op) {
  op.effects = false;
  op.random = true;
  return op;
}

// Rules can replace the users of these two kinds of tensor.
const OpDef& StoredTensorOp(Graph& graph, std::string_view kind) {
  const auto plain = [&](std::string_view name) -> const OpDef& {
    return graph.UndeclaredOp(kTensorDomain, name, {});
  };
  static const OpDef kSparseOp = Removable(plain(kSparse));
  static const OpDef kVariableOp = Removable(plain(kVariable));
  if (kind == kSparse) return kSparseOp;
  return kind == kVariable ? kVariableOp : plain(kind);
}

}  // namespace

SubgraphReader::SubgraphReader(Graph& graph, Source& source, RegionId region)
    : graph_(graph),
      source_(source),
      region_(region),
      subgraph_(source.model.tables(model::kSubgraphs)[region.index]),
      tensors_(subgraph_.tables(subgraph::kTensors)),
      own_(source.subgraphs.emplace_back()),
      compressed_(HasMetadata(source.model, kCompressionMetadata)) {}

absl::Status SubgraphReader::Read() {
  GRAFT_TRY(ReadTypes());
  GRAFT_TRY(ReadInputs());
  const std::vector<Record>& operators = subgraph_.tables(subgraph::kOperators);
  for (int i = 0; i < operators.size(); ++i) {
    if (const absl::Status status = ReadOperator(operators[i], i); !status.ok())
      return InContext(Cat("operator ", i), status);
  }
  return ReadPorts();
}

absl::Status SubgraphReader::Check(int64_t index) const {
  return index >= 0 && index < std::ssize(tensors_) ? absl::OkStatus()
                                                    : Invalid("there is no tensor ", index);
}

absl::Status SubgraphReader::Pin(int64_t index) {
  if (index == -1) return absl::OkStatus();
  GRAFT_TRY(Check(index));
  own_.tensors[index].pinned = own_.tensors[index].referenced = true;
  return absl::OkStatus();
}

absl::Status SubgraphReader::ReadTypes() {
  own_.tensors.resize(tensors_.size());
  for (int i = 0; i < tensors_.size(); ++i) {
    const absl::StatusOr<Type> type = ReadType(tensors_[i], source_.flavor);
    if (!type.ok()) return InContext(Cat("tensor ", i), type.status());
    own_.tensors[i].type = graph_.Intern(*type);
    GRAFT_TRY(CheckBuffer(source_.model, tensors_[i].number(tensor::kBuffer)));
    if (!Peculiarity(tensors_[i], source_.flavor).empty()) own_.tensors[i].pinned = true;
    const Record& table = tensors_[i].table(tensor::kQuantization);
    if (!NamesTensors(table, source_.flavor)) continue;
    for (int slot = 0; slot < quantization::kDetailTensors; ++slot)
      GRAFT_TRY(Pin(table.table(quantization::kDetails).number(slot)));
  }
  return absl::OkStatus();
}

std::vector<int64_t> SubgraphReader::SignatureTensors() const {
  std::vector<int64_t> indices;
  for (const Record& entry : source_.model.tables(model::kSignatures)) {
    if (entry.number(signature::kSubgraph) != region_.index) continue;
    for (const int slot : {signature::kInputs, signature::kOutputs}) {
      for (const Record& alias : entry.tables(slot))
        indices.push_back(alias.number(signature::kTensor));
    }
  }
  return indices;
}

absl::Status SubgraphReader::ReadInputs() {
  // An operator that runs a subgraph resizes its inputs, whatever shapes they declare.
  const bool is_entry = region_ == Graph::kMain || !SignatureTensors().empty();
  for (const int index : subgraph_.numbers(subgraph::kInputs)) {
    GRAFT_TRY(Check(index));
    Type type = TypeOf(index);
    if (!is_entry && type.has_rank()) type.shape = Dims(type.rank());
    own_.tensors[index].type = graph_.Intern(type);
    Adopt(graph_.AddInput(region_, "", type), index);
  }
  return absl::OkStatus();
}

void SubgraphReader::Adopt(ValueId value, int index) {
  TensorSource& origin = own_.tensors[index];
  origin.value = value;
  graph_.SetName(value, tensors_[index].bytes(tensor::kName));
  graph_.SetDeclaredType(value, origin.type);
  source_.tensor_of.resize(graph_.value_limit(), -1);
  source_.tensor_of[value.index] = index;
  source_.ranges.Note(value, tensors_[index]);
}

absl::StatusOr<ValueId> SubgraphReader::ValueOf(int64_t index) {
  GRAFT_TRY(Check(index));
  if (!own_.tensors[index].value) {
    const absl::StatusOr<ValueId> value = ReadStored(static_cast<int>(index));
    if (!value.ok()) return InContext(Cat("tensor ", index), value.status());
    Adopt(*value, static_cast<int>(index));
  }
  return own_.tensors[index].value;
}

// A tensor that is neither an input nor the result of an operator.
absl::StatusOr<ValueId> SubgraphReader::ReadStored(int index) {
  const Record& entry = tensors_[index];
  const int64_t buffer = entry.number(tensor::kBuffer);
  const std::string_view data =
      buffer == 0 ? "" : DataOf(source_.model.tables(model::kBuffers)[buffer]);
  const Shape shape = ExampleShape(entry);
  std::string_view kind = Peculiarity(entry, source_.flavor);
  if (kind.empty() && data.empty() && ElementCount(shape) != 0) kind = "unset";
  if (kind.empty() && compressed_) kind = "compressed";
  if (kind.empty()) {
    GRAFT_ASSIGN(Tensor constant, ReadConstant(TypeOf(index).dtype, shape, data, source_.file));
    Type type = constant.type();
    type.quantization = TypeOf(index).quantization;
    own_.tensors[index].type = graph_.Intern(type);
    return graph_.AddConstant(region_, std::move(constant));
  }
  own_.tensors[index].pinned = true;
  return graph_.output(graph_.AddNode(region_, StoredTensorOp(graph_, kind), {}, {}, 1), 0);
}

absl::Status SubgraphReader::ReadOperator(const Record& entry, int position) {
  const std::vector<Record>& opcodes = source_.model.tables(model::kOpcodes);
  const int64_t opcode = entry.number(operation::kOpcode);
  if (opcode < 0 || opcode >= std::ssize(opcodes))
    return Invalid("there is no operator code ", opcode);
  std::vector<ValueId> operands;
  for (const int index : entry.numbers(operation::kInputs)) {
    GRAFT_ASSIGN(operands.emplace_back(), index == -1 ? ValueId() : ValueOf(index));
  }
  while (!operands.empty() && !operands.back()) operands.pop_back();
  for (const int index : entry.numbers(operation::kIntermediates)) GRAFT_TRY(Pin(index));
  const std::vector<int> outputs = entry.numbers(operation::kOutputs);
  for (const int index : outputs) {
    if (index != -1) GRAFT_TRY(Check(index));
  }

  const BoundOperator bound = Bind(entry, opcodes[opcode], operands);
  const NodeId node = graph_.AddNode(region_, *bound.op, bound.operands, bound.params,
                                     static_cast<int>(outputs.size()));
  source_.operator_of.resize(graph_.node_limit(), -1);
  source_.operator_of[node.index] = position;
  for (uint32_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] == -1) {
      graph_.MarkAbsent(graph_.output(node, i));
      continue;
    }
    if (own_.tensors[outputs[i]].value)
      source_.Freeze(
          Cat("an operator overwrites tensor ", outputs[i], " of subgraph ", region_.index));
    Adopt(graph_.output(node, i), outputs[i]);
  }
  return absl::OkStatus();
}

absl::Status SubgraphReader::ReadPorts() {
  own_.ports = subgraph_.numbers(subgraph::kOutputs);
  const size_t outputs = own_.ports.size();
  const std::vector<int> inputs = subgraph_.numbers(subgraph::kInputs);
  std::vector<int64_t> needed = SignatureTensors();
  // Scales may be computed, and then only the tensor that they belong to refers to them.
  for (const Record& entry : subgraph_.tables(subgraph::kOperators)) {
    for (const int index : entry.numbers(operation::kOutputs)) {
      if (index != -1 && own_.tensors[index].referenced) needed.push_back(index);
    }
  }
  for (const int64_t index : needed) {
    if (std::ranges::count(inputs, index) + std::ranges::count(own_.ports, index) == 0)
      own_.ports.push_back(static_cast<int>(index));
  }
  std::vector<Port> ports;
  std::vector<ValueId> values;
  for (const int index : own_.ports) {
    GRAFT_ASSIGN(values.emplace_back(), ValueOf(index));
    ports.push_back({std::string(tensors_[index].bytes(tensor::kName)), TypeOf(index),
                     ports.size() >= outputs});
  }
  graph_.SetOutputs(region_, std::move(ports), values);
  return absl::OkStatus();
}

}  // namespace graft::tflite
