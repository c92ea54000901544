#include "formats/onnx/types.h"

#include <algorithm>
#include <array>

#include "formats/onnx/schema.h"

namespace graft::onnx {
namespace {

using enum DType;

constexpr std::array kByCode = {
    kUnknown,    kF32,    kU8,         kI8,  kU16, kI16,    kI32,    kI64,  kString,
    kBool,       kF16,    kF64,        kU32, kU64, kC64,    kC128,   kBF16, kF8E4M3FN,
    kF8E4M3FNUZ, kF8E5M2, kF8E5M2FNUZ, kU4,  kI4,  kF4E2M1, kF8E8M0, kU2,   kI2};

// Some exporters give one of these names to every dimension that they do not know, so two
// dimensions that share it need not be equal.
bool IsPlaceholder(std::string_view name) {
  return name == "?" || name == "*" || name == "-1" || name == "None";
}

Dim DecodeDim(std::string_view bytes) {
  Dim dim;
  for (const Field& field : Fields(bytes)) {
    if (field.key == TypeProto::kDimValue) dim = field.integer >= 0 ? Dim(field.integer) : Dim();
    if (field.key == TypeProto::kDimParam) {
      dim = IsPlaceholder(field.bytes) ? Dim() : Dim::Symbol(field.bytes);
    }
  }
  return dim;
}

std::optional<Type> DecodeTensorType(std::string_view bytes) {
  const std::optional<DType> dtype = DTypeOfCode(IntegerOf(bytes, TypeProto::kElementType));
  if (!dtype) return std::nullopt;
  Type type{.dtype = *dtype};
  if (const std::optional<Field> shape = FindField(bytes, TypeProto::kShape)) {
    type.shape.emplace();
    for (const Field& field : Fields(shape->bytes)) {
      if (field.key == TypeProto::kDim) type.shape->push_back(DecodeDim(field.bytes));
    }
  }
  return type;
}

bool CanStay(std::string_view original, const Dim& dim, UnknownDims unknowns) {
  if (DecodeDim(original) != dim) return false;
  if (!dim.is_unknown() || unknowns == UnknownDims::kAsRead) return true;
  return !FindField(original, TypeProto::kDimValue) &&
         (unknowns == UnknownDims::kNotNegative || !FindField(original, TypeProto::kDimParam));
}

Message EncodeDim(std::string_view original, const Dim& dim, UnknownDims unknowns) {
  if (CanStay(original, dim, unknowns)) return Message().BorrowRaw(original);
  Message value;
  Message name;
  if (dim.is_number()) value.Integer(TypeProto::kDimValue, dim.number());
  if (dim.symbol() != nullptr) name.String(TypeProto::kDimParam, *dim.symbol());
  return Patch(original, {{TypeProto::kDimValue, value}, {TypeProto::kDimParam, name}});
}

Message EncodeShape(std::string_view original, const Dims& dims, UnknownDims unknowns) {
  std::vector<std::string_view> originals;
  for (const Field& field : Fields(original)) {
    if (field.key == TypeProto::kDim) originals.push_back(field.bytes);
  }
  if (originals.size() != dims.size()) originals.assign(dims.size(), {});
  Message shape;
  for (size_t i = 0; i < dims.size(); ++i)
    shape.Nested(TypeProto::kDim, EncodeDim(originals[i], dims[i], unknowns));
  return shape;
}

// The `type` field of a ValueInfoProto, whose TypeProto was `original`. A tensor type must have an
// element type, so without one there is no field.
Message TypeField(std::string_view original, const Type& type, UnknownDims unknowns) {
  if (type.dtype == kUnknown) return {};
  if (type.dtype == kOther) return Message().String(ValueInfoProto::kType, type.opaque);
  Message tensor;
  tensor.Integer(TypeProto::kElementType, CodeOf(type.dtype));
  if (type.shape) {
    const std::string_view shape =
        BytesOf(BytesOf(original, TypeProto::kTensorType), TypeProto::kShape);
    tensor.Nested(TypeProto::kShape, EncodeShape(shape, *type.shape, unknowns));
  }
  Message out = Message().Nested(TypeProto::kTensorType, tensor);
  if (const auto denotation = FindField(original, TypeProto::kDenotation))
    out.BorrowRaw(denotation->whole);
  return Message().Nested(ValueInfoProto::kType, out);
}

}  // namespace

std::optional<DType> DTypeOfCode(int64_t code) {
  return code >= 0 && code < kByCode.size() ? std::optional(kByCode[code]) : std::nullopt;
}

int64_t CodeOf(DType dtype) {
  const auto* found = std::ranges::find(kByCode, dtype);
  return found == kByCode.end() ? 0 : found - kByCode.begin();
}

Type DecodeType(std::string_view bytes) {
  std::optional<Type> type = Type();
  for (const Field& field : Fields(bytes)) {
    if (field.key == TypeProto::kDenotation) continue;
    type = field.key == TypeProto::kTensorType ? DecodeTensorType(field.bytes) : std::nullopt;
  }
  return type ? *std::move(type) : Type{.dtype = kOther, .opaque = std::string(bytes)};
}

absl::StatusOr<Message> EncodeValueInfo(std::string_view original, std::string_view name,
                                        const Type& type, UnknownDims unknowns) {
  if (type.quantization) return Unsupported('`', name, "` is quantized, which no ONNX type can be");
  const std::string_view was = BytesOf(original, ValueInfoProto::kType);
  const bool needs_blanks = unknowns != UnknownDims::kAsRead && type.dtype != kUnknown &&
                            type.has_rank() && std::ranges::any_of(*type.shape, &Dim::is_unknown);
  if (!needs_blanks && type == DecodeType(was))
    return WithString(original, ValueInfoProto::kName, name);
  return Patch(original, {{ValueInfoProto::kName, Message().String(ValueInfoProto::kName, name)},
                          {ValueInfoProto::kType, TypeField(was, type, unknowns)}});
}

}  // namespace graft::onnx
