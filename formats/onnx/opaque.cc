#include "formats/onnx/opaque.h"

#include <algorithm>

#include "engine/ir/graph.h"
#include "formats/onnx/schema.h"
#include "formats/onnx/tensors.h"

namespace graft::onnx {
namespace {

using enum MessageKind;

// The fields through which a message can hold a tensor or a graph.
struct Nesting {
  MessageKind outer;
  Key key;
  MessageKind inner;
};
constexpr Nesting kNestings[] = {
    {kTrainingInfo, TrainingInfoProto::kInitialization, kGraph},
    {kTrainingInfo, TrainingInfoProto::kAlgorithm, kGraph},
    {kGraph, GraphProto::kNode, kNode},
    {kGraph, GraphProto::kInitializer, kTensor},
    {kGraph, GraphProto::kSparseInitializer, kSparse},
    {kNode, NodeProto::kAttribute, kAttribute},
    {kAttribute, AttributeProto::kTensor, kTensor},
    {kAttribute, AttributeProto::kTensors, kTensor},
    {kAttribute, AttributeProto::kGraph, kGraph},
    {kAttribute, AttributeProto::kGraphs, kGraph},
    {kAttribute, AttributeProto::kSparseTensor, kSparse},
    {kAttribute, AttributeProto::kSparseTensors, kSparse},
    {kSparse, SparseTensorProto::kValues, kTensor},
    {kSparse, SparseTensorProto::kIndices, kTensor},
};

struct Detacher {
  ExternalFiles& external;
  std::vector<std::string_view>& used_names;

  absl::StatusOr<Message> Copy(std::string_view message, MessageKind kind, int depth) {
    if (kind == kGraph && ++depth > kMaxRegionDepth) {
      return Invalid("subgraphs are nested over ", kMaxRegionDepth, " deep");
    }
    if (kind == kTensor && IsExternal(message)) {
      // The message borrows from the mapping, which `external` keeps.
      GRAFT_ASSIGN(const Tensor tensor, DecodeTensor(message, nullptr, external));
      return TensorEncoder(TensorEncoder::Placement::kInside, nullptr).Encode(tensor, message);
    }
    Message out;
    for (const Field& field : Fields(message)) {
      NoteUse(field, kind);
      const Nesting* nesting = std::ranges::find_if(
          kNestings, [&](const Nesting& n) { return n.outer == kind && n.key == field.key; });
      if (nesting == std::end(kNestings)) {
        out.BorrowRaw(field.whole);
      } else {
        GRAFT_ASSIGN(const Message inner, Copy(field.bytes, nesting->inner, depth));
        out.Nested(field.key, inner);
      }
    }
    return out;
  }

  void NoteUse(const Field& field, MessageKind kind) {
    if (kind == kNode && field.key == NodeProto::kInput) used_names.push_back(field.bytes);
    if (kind == kGraph && field.key == GraphProto::kOutput) {
      used_names.push_back(BytesOf(field.bytes, ValueInfoProto::kName));
    }
  }
};

}  // namespace

absl::StatusOr<std::string> Detach(std::string_view message, MessageKind kind,
                                   ExternalFiles& external,
                                   std::vector<std::string_view>& used_names) {
  GRAFT_ASSIGN(const Message copy, (Detacher{external, used_names}.Copy(message, kind, 0)));
  return copy.ToString();
}

}  // namespace graft::onnx
