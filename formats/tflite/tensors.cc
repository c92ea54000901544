#include "formats/tflite/tensors.h"

#include <algorithm>

#include <absl/strings/numbers.h>

namespace graft::tflite {
namespace {

constexpr int64_t kWord = sizeof(int32_t);

std::optional<Quantization> ReadQuantization(const Record& table) {
  const std::vector<float> scales = table.numbers<float>(quantization::kScales);
  if (scales.empty()) return std::nullopt;
  Quantization result = {{scales.begin(), scales.end()},
                         table.numbers<int64_t>(quantization::kZeroPoints)};
  // One zero point may stand for all.
  const int64_t first = result.zero_points.empty() ? 0 : result.zero_points[0];
  result.zero_points.resize(scales.size(), first);
  if (scales.size() > 1) result.axis = table.number(quantization::kAxis);
  return result;
}

Record WriteQuantization(const Quantization& given) {
  Record table;
  table.SetNumbers(quantization::kScales, kFloats,
                   std::vector<float>(given.scales.begin(), given.scales.end()));
  table.SetNumbers(quantization::kZeroPoints, kLongs, given.zero_points);
  if (given.axis != 0) table.SetNumber(quantization::kAxis, kInt, given.axis);
  return table;
}

// A count, an offset for each string and for the end, and the bytes.
absl::StatusOr<Tensor> ReadStrings(Shape shape, std::string_view data) {
  const Elements<int32_t> words = {data.data()};
  const int64_t count = std::ssize(data) < kWord ? 0 : words[0];
  if (count < 0 || (count > 0 && (count + 2) * kWord > std::ssize(data)))
    return Invalid("its list of strings is damaged");
  std::vector<std::string> strings;
  for (int64_t i = 1; i <= count; ++i) {
    if (words[i] < 0 || words[i] > words[i + 1] || words[i + 1] > std::ssize(data))
      return Invalid("one of its strings lies outside its data");
    strings.emplace_back(data.substr(words[i], words[i + 1] - words[i]));
  }
  return Tensor::FromStrings(std::move(shape), std::move(strings));
}

}  // namespace

Shape ExampleShape(const Record& entry) {
  const std::vector<int32_t> shape = entry.numbers(tensor::kShape);
  return {shape.begin(), shape.end()};
}

absl::StatusOr<Type> ReadType(const Record& entry, TfliteFlavor flavor) {
  Type type = {.dtype = DTypeOf(entry.number(tensor::kType), flavor),
               .quantization = ReadQuantization(entry.table(tensor::kQuantization))};
  // Early converters gave a bias the axis of its weights.
  if (type.quantization && ExampleShape(entry).size() == 1) type.quantization->axis = 0;
  if (type.dtype == DType::kOther) type.opaque = Cat(entry.number(tensor::kType));
  const bool has_signature = !entry.bytes(tensor::kSignature).empty();
  const std::vector<int32_t> dims =
      entry.numbers(has_signature ? tensor::kSignature : tensor::kShape);
  if (dims.empty() && entry.number(tensor::kHasRank) == 0) return type;
  type.shape.emplace();
  for (const int32_t dim : dims) {
    if (dim < -1) return Invalid("it has a dimension of ", dim);
    type.shape->push_back(dim < 0 ? Dim() : Dim(dim));
  }
  return type;
}

std::string_view Peculiarity(const Record& entry, TfliteFlavor flavor) {
  if (entry.has(tensor::kSparsity)) return "sparse";
  if (entry.number(tensor::kStorage) != 0)
    return flavor == TfliteFlavor::kCircle ? "compressed" : "external";
  if (entry.table(tensor::kQuantization).number(quantization::kDetailsTag) != 0 ||
      DTypeOf(entry.number(tensor::kType), flavor) == DType::kOther)
    return "opaque";
  return entry.number(tensor::kIsVariable) != 0 ? "variable" : "";
}

absl::StatusOr<Tensor> ReadConstant(DType dtype, Shape shape, std::string_view data,
                                    std::shared_ptr<const void> owner) {
  if (dtype == DType::kString) return ReadStrings(std::move(shape), data);
  // Some writers pad the data.
  if (const std::optional<int64_t> count = ElementCount(shape))
    data = data.substr(0, PackedBytes(dtype, *count));
  return Tensor::View(dtype, std::move(shape), data, std::move(owner));
}

absl::Status WriteShape(const std::optional<Dims>& dims, const Shape& example, Record& entry) {
  std::vector<int32_t> shape;
  std::vector<int32_t> signature;
  for (size_t axis = 0; dims && axis < dims->size(); ++axis) {
    const Dim& dim = (*dims)[axis];
    const int64_t size = dim.is_number() ? dim.number() : example[axis];
    if (size < 0 || size > INT32_MAX) return Invalid("a dimension cannot be ", size);
    shape.push_back(static_cast<int32_t>(size));
    signature.push_back(dim.is_number() ? shape.back() : -1);
  }
  entry.SetNumbers(tensor::kShape, kInts, shape);
  entry.Clear(tensor::kSignature);
  if (signature != shape) entry.SetNumbers(tensor::kSignature, kInts, signature);
  entry.SetNumber(tensor::kHasRank, kByte, dims ? 1 : 0);
  return absl::OkStatus();
}

absl::Status WriteType(const Type& type, const Shape& example, TfliteFlavor flavor, Record& entry) {
  int code = 0;
  // A resource or a variant has kept its code.
  if (type.dtype != DType::kOther || !absl::SimpleAtoi(type.opaque, &code)) {
    GRAFT_ASSIGN(code, CodeOf(type.dtype, flavor));
  }
  entry.SetNumber(tensor::kType, kByte, code);
  GRAFT_TRY(WriteShape(type.shape, example, entry));
  // A table that says the same may also hold the tensor's minimum and maximum.
  if (type.quantization != ReadQuantization(entry.table(tensor::kQuantization)))
    entry.SetTable(tensor::kQuantization,
                   WriteQuantization(type.quantization.value_or(Quantization())));
  return absl::OkStatus();
}

absl::StatusOr<Record> WriteConstant(const Tensor& constant) {
  Record entry;
  if (constant.is_deferred()) {
    entry.Edit(buffer::kData, kBulkData).deferred = std::make_shared<const Tensor>(constant);
    return entry;
  }
  if (constant.dtype() != DType::kString) {
    // The runtime takes a tensor with an empty vector of data for a damaged one.
    if (constant.size() > 0) entry.Edit(buffer::kData, kBulkData).bytes = constant.bytes();
    return entry;
  }
  const int64_t header = (constant.size() + 2) * kWord;
  std::string data(header, '\0');
  std::vector<int32_t> words = {static_cast<int32_t>(constant.size()),
                                static_cast<int32_t>(header)};
  for (const std::string& text : constant.strings())
    words.push_back(static_cast<int32_t>((data += text).size()));
  if (data.size() > INT32_MAX) return Invalid("its strings take more than 2 GiB");
  std::memcpy(data.data(), words.data(), header);
  entry.SetBytes(buffer::kData, kBulkData, std::move(data));
  return entry;
}

}  // namespace graft::tflite
