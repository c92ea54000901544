#include "formats/graphdef/tensors.h"

#include <algorithm>
#include <charconv>

namespace graft::graphdef {
namespace {

struct DataType {
  int64_t number;
  DType dtype;
  Key list;  // The field that holds its values when `tensor_content` does not.
};
constexpr DataType kDataTypes[] = {
    {1, DType::kF32, TensorProto::kFloats},
    {2, DType::kF64, TensorProto::kDoubles},
    {3, DType::kI32, TensorProto::kInts},
    {4, DType::kU8, TensorProto::kInts},
    {5, DType::kI16, TensorProto::kInts},
    {6, DType::kI8, TensorProto::kInts},
    {7, DType::kString, TensorProto::kStrings},
    {8, DType::kC64, TensorProto::kComplexes},
    {9, DType::kI64, TensorProto::kInt64s},
    {10, DType::kBool, TensorProto::kBools},
    {14, DType::kBF16, TensorProto::kHalves},
    {17, DType::kU16, TensorProto::kInts},
    {18, DType::kC128, TensorProto::kDoubleComplexes},
    {19, DType::kF16, TensorProto::kHalves},
    {22, DType::kU32, TensorProto::kUint32s},
    {23, DType::kU64, TensorProto::kUint64s},
};

// The typed list as little-endian elements.
std::string ListedBytes(std::string_view message, DType dtype) {
  const Key key = std::ranges::find(kDataTypes, dtype, &DataType::dtype)->list;
  std::string bytes;
  std::vector<int64_t> integers;
  for (const Field& field : Fields(message)) {
    if (field.key != key && field.key != Packed(key)) continue;
    if (key == Varint(NumberOf(key))) {
      AppendIntegers(field, integers);
    } else {
      bytes += field.bytes;
    }
  }
  for (int64_t integer : integers) {
    if (dtype == DType::kBool) integer = integer != 0 ? 1 : 0;
    bytes.append(reinterpret_cast<const char*>(&integer), BitWidth(dtype) / 8);
  }
  return bytes;
}

// Takes from `spare_bytes` what `count` more items of `size` bytes need, if it has that much.
bool Afford(int64_t count, int64_t size, int64_t& spare_bytes) {
  if (count > spare_bytes / size) return false;
  spare_bytes -= std::max<int64_t>(count, 0) * size;
  return true;
}

absl::StatusOr<std::optional<Tensor>> SpellOutNumbers(std::string_view message, DType dtype,
                                                      const Shape& shape, int64_t& spare_bytes) {
  const int64_t count = *ElementCount(shape);
  const int64_t width = BitWidth(dtype) / 8;
  std::string bytes = ListedBytes(message, dtype);
  if (bytes.size() % width != 0) return Invalid("the tensor's last value is incomplete");
  if (!Afford(count - std::ssize(bytes) / width, width, spare_bytes)) return std::nullopt;
  const std::string last =
      bytes.empty() ? std::string(width, '\0') : bytes.substr(bytes.size() - width);
  bytes.reserve(count * width);
  while (std::ssize(bytes) < count * width) bytes += last;
  bytes.resize(count * width);
  return Tensor::FromBytes(dtype, shape, std::move(bytes));
}

absl::StatusOr<std::optional<Tensor>> SpellOutStrings(std::string_view message, const Shape& shape,
                                                      int64_t& spare_bytes) {
  const int64_t count = *ElementCount(shape);
  std::vector<std::string> strings;
  for (const Field& field : Fields(message)) {
    if (field.key == TensorProto::kStrings) strings.emplace_back(field.bytes);
  }
  const std::string last = strings.empty() ? "" : strings.back();
  const int64_t size = std::ssize(last) + int64_t{sizeof(std::string)};
  if (!Afford(count - std::ssize(strings), size, spare_bytes)) return std::nullopt;
  strings.resize(count, last);
  return Tensor::FromStrings(shape, std::move(strings));
}

}  // namespace

Type DecodeDataType(int64_t number) {
  const DataType* found = std::ranges::find(kDataTypes, number, &DataType::number);
  if (found != std::end(kDataTypes)) return {found->dtype};
  return {.dtype = DType::kOther, .opaque = Cat(number)};
}

absl::StatusOr<int64_t> EncodeDataType(const Type& type) {
  const DataType* found = std::ranges::find(kDataTypes, type.dtype, &DataType::dtype);
  if (found != std::end(kDataTypes)) return found->number;
  if (type.dtype == DType::kUnknown) return Unsupported("an element type is not known");
  int64_t number = 0;
  std::from_chars(type.opaque.data(), type.opaque.data() + type.opaque.size(), number);
  if (number != 0) return number;
  return Unsupported("a GraphDef cannot hold ", DTypeName(type.dtype));
}

std::optional<Dims> DecodeShape(std::string_view message) {
  if (IntegerOf(message, ShapeProto::kUnknownRank) != 0) return std::nullopt;
  Dims dims;
  for (const Field& field : Fields(message)) {
    if (field.key != ShapeProto::kDim) continue;
    const int64_t size = IntegerOf(field.bytes, ShapeProto::kDimSize);
    dims.push_back(size < 0 ? Dim() : Dim(size));
  }
  return dims;
}

Message EncodeShape(const std::optional<Dims>& shape) {
  Message out;
  if (!shape) return out.Integer(ShapeProto::kUnknownRank, 1);
  for (const Dim& dim : *shape) {
    out.Nested(ShapeProto::kDim,
               Message().Integer(ShapeProto::kDimSize, dim.is_number() ? dim.number() : -1));
  }
  return out;
}

Type TypeOfTensor(std::string_view message) {
  Type type = DecodeDataType(IntegerOf(message, TensorProto::kDType));
  type.shape = DecodeShape(BytesOf(message, TensorProto::kShape));
  return type;
}

absl::StatusOr<std::optional<Tensor>> DecodeTensor(std::string_view message,
                                                   const std::shared_ptr<const void>& owner,
                                                   int64_t& spare_bytes) {
  const Type type = TypeOfTensor(message);
  const std::optional<Shape> shape = type.has_rank() ? Numbers(*type.shape) : std::nullopt;
  if (!shape || !ElementCount(*shape)) return Invalid("no tensor can be ", type.ToString());
  if (type.dtype == DType::kOther) return std::nullopt;
  const std::string_view content = BytesOf(message, TensorProto::kContent);
  if (type.dtype == DType::kString)
    return content.empty() ? SpellOutStrings(message, *shape, spare_bytes) : std::nullopt;
  if (content.empty()) return SpellOutNumbers(message, type.dtype, *shape, spare_bytes);
  return Tensor::View(type.dtype, *shape, content, owner);
}

absl::StatusOr<Message> EncodeTensor(const Tensor& tensor) {
  const Type type = tensor.type();
  GRAFT_ASSIGN(const int64_t number, EncodeDataType(type));
  Message out;
  out.Integer(TensorProto::kDType, number).Nested(TensorProto::kShape, EncodeShape(type.shape));
  if (tensor.dtype() == DType::kString) {
    for (const std::string& text : tensor.strings()) out.Borrow(TensorProto::kStrings, text);
  } else if (tensor.size() > 0) {
    out.Borrow(TensorProto::kContent, tensor);
  }
  return out;
}

}  // namespace graft::graphdef
