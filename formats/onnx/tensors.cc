#include "formats/onnx/tensors.h"

#include "formats/onnx/schema.h"
#include "formats/onnx/types.h"

namespace graft::onnx {
namespace {

constexpr size_t kMinExternalBytes = 1024;

// The field that holds elements of `dtype` when they are not raw.
Key TypedField(DType dtype) {
  switch (dtype) {
    case DType::kF32:
    case DType::kC64:
      return TensorProto::kFloatData;
    case DType::kF64:
    case DType::kC128:
      return TensorProto::kDoubleData;
    case DType::kI64:
      return TensorProto::kInt64Data;
    case DType::kU32:
    case DType::kU64:
      return TensorProto::kUint64Data;
    case DType::kString:
      return TensorProto::kStringData;
    default:
      return TensorProto::kInt32Data;
  }
}

// Each number holds one element's bits, or a byte of elements that are narrower.
std::string PackIntegers(const std::vector<Field>& fields, DType dtype) {
  std::vector<int64_t> numbers;
  for (const Field& field : fields) AppendIntegers(field, numbers);
  const size_t width = PackedBytes(dtype, 1);
  std::string bytes;
  bytes.reserve(numbers.size() * width);
  for (int64_t number : numbers) {
    if (dtype == DType::kBool) number = number != 0;
    bytes.append(reinterpret_cast<const char*>(&number), width);
  }
  return bytes;
}

absl::StatusOr<Tensor> DecodeTyped(std::string_view proto, DType dtype, Shape shape,
                                   const std::shared_ptr<const void>& owner) {
  const Key key = TypedField(dtype);
  std::vector<Field> fields;
  for (const Field& field : Fields(proto)) {
    if (field.key == key || field.key == Packed(key)) fields.push_back(field);
  }
  if (dtype == DType::kString) {
    std::vector<std::string> strings;
    for (const Field& field : fields) strings.emplace_back(field.bytes);
    return Tensor::FromStrings(std::move(shape), std::move(strings));
  }
  if (key == Varint(NumberOf(key))) {
    return Tensor::FromBytes(dtype, std::move(shape), PackIntegers(fields, dtype));
  }
  if (fields.size() == 1) return Tensor::View(dtype, std::move(shape), fields[0].bytes, owner);
  return Tensor::FromBytes(dtype, std::move(shape),
                           Join(fields, "", [](const Field& field) { return field.bytes; }));
}

// All but the name and the data, unless that is strings.
Message Heading(const Tensor& tensor) {
  Message out;
  for (const int64_t dim : tensor.shape()) out.Integer(TensorProto::kDims, dim);
  out.Integer(TensorProto::kDataType, CodeOf(tensor.dtype()));
  if (tensor.dtype() == DType::kString) {
    for (const std::string& text : tensor.strings()) out.Borrow(TensorProto::kStringData, text);
  }
  return out;
}

}  // namespace

bool IsExternal(std::string_view proto) {
  return IntegerOf(proto, TensorProto::kDataLocation) == TensorProto::kExternal;
}

absl::StatusOr<Tensor> DecodeTensor(std::string_view proto,
                                    const std::shared_ptr<const void>& owner,
                                    ExternalFiles& external) {
  Shape shape;
  int64_t code = 0;
  std::optional<std::string_view> raw;
  for (const Field& field : Fields(proto)) {
    if (field.key == TensorProto::kDims || field.key == Packed(TensorProto::kDims)) {
      AppendIntegers(field, shape);
    }
    if (field.key == TensorProto::kDataType) code = field.integer;
    if (field.key == TensorProto::kRawData) raw = field.bytes;
    if (field.key == TensorProto::kSegment) return Unsupported("it is stored in segments");
  }
  const std::optional<DType> dtype = DTypeOfCode(code);
  if (!dtype) return Unsupported("its element type, ", code, ", is unknown");
  if (*dtype == DType::kUnknown) return Invalid("it has no element type");
  if (IsExternal(proto)) return external.Load(proto, *dtype, std::move(shape));
  if (raw && !raw->empty()) return Tensor::View(*dtype, std::move(shape), *raw, owner);
  return DecodeTyped(proto, *dtype, std::move(shape), owner);
}

bool TensorEncoder::GoesOutside(const Tensor& tensor, std::string_view original) const {
  if (placement_ == Placement::kInside) return false;
  if (IsExternal(original)) return true;
  return tensor.byte_size() >= kMinExternalBytes &&
         (original.empty() || placement_ == Placement::kSpill);
}

Message TensorEncoder::Encode(const Tensor& tensor, std::string_view original) const {
  return Encode(tensor, BytesOf(original, TensorProto::kName), original);
}

Message TensorEncoder::Encode(const Tensor& tensor, std::string_view name,
                              std::string_view original) const {
  const bool outside = GoesOutside(tensor, original);
  if (!original.empty() && !outside && !IsExternal(original)) {
    return WithString(original, TensorProto::kName, name);
  }
  Message named;
  if (!name.empty() || FindField(original, TensorProto::kName)) {
    named.String(TensorProto::kName, name);
  }
  Message raw;
  Message extent;
  Message location;
  if (outside) {
    extent = data_->Add(tensor);
    location.Integer(TensorProto::kDataLocation, TensorProto::kExternal);
  } else if (tensor.dtype() != DType::kString) {
    raw.Borrow(TensorProto::kRawData, tensor);
  }
  if (original.empty()) {
    return Heading(tensor).Append(named).Append(raw).Append(extent).Append(location);
  }
  const Message none;
  return Patch(original, {{TensorProto::kFloatData, none},
                          {TensorProto::kInt32Data, none},
                          {TensorProto::kInt64Data, none},
                          {TensorProto::kName, named},
                          {TensorProto::kRawData, raw},
                          {TensorProto::kDoubleData, none},
                          {TensorProto::kUint64Data, none},
                          {TensorProto::kExternalData, extent},
                          {TensorProto::kDataLocation, location}});
}

}  // namespace graft::onnx
