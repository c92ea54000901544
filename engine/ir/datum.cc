#include "engine/ir/datum.h"

#include <algorithm>
#include <functional>

#include <absl/strings/escaping.h>

namespace graft {
namespace {

using Kind = Datum::Kind;

constexpr int kMaxNesting = 64;
constexpr size_t kShownItems = 16;

struct QuantizedTensor : Tensor {
  Quantization quantization;
};

Datum Nest(const Tensor& tensor, int axis, int64_t& next) {
  if (axis == tensor.rank()) return ElementOf(tensor, next++);
  Datum::List items;
  for (int64_t i = 0; i < tensor.shape()[axis]; ++i) items.push_back(Nest(tensor, axis + 1, next));
  return Datum::Of(std::move(items));
}

absl::Status Flatten(const Datum& datum, std::span<const int64_t> shape, Datum::List& leaves) {
  if (datum.Is(Kind::kTensor)) return Flatten(ToNested(datum.tensor()), shape, leaves);
  if (datum.Is(Kind::kList) != !shape.empty() ||
      (!shape.empty() && datum.list().size() != shape[0])) {
    return Invalid("the list's rows differ in length");
  }
  if (shape.empty()) {
    leaves.push_back(datum);
    return absl::OkStatus();
  }
  for (const Datum& item : datum.list()) GRAFT_TRY(Flatten(item, shape.subspan(1), leaves));
  return absl::OkStatus();
}

}  // namespace

Datum Datum::Unknown(const char* why) {
  return {Kind::kUnknown, 1, std::shared_ptr<const void>(std::shared_ptr<const void>(), why)};
}

Datum Datum::UnknownBecause(std::string why) { return Text(Kind::kUnknown, std::move(why)); }

Datum Datum::Decimal(double value) {
  Datum datum = Float(value);
  datum.natural_ = DType::kF32;
  return datum;
}

Datum Datum::Text(Kind kind, std::string text) {
  return {kind, 0, std::make_shared<const std::string>(std::move(text))};
}

Datum Datum::Of(const Dim& dim) {
  if (dim.is_number()) return Int(dim.number());
  return {Kind::kDim, 0, std::make_shared<const Dim>(dim)};
}

Datum Datum::Of(List items) {
  return {Kind::kList, 0, std::make_shared<const List>(std::move(items))};
}

Datum Datum::Of(Range range) { return {Kind::kRange, 0, std::make_shared<const Range>(range)}; }

Datum Datum::Of(Tensor tensor, ValueId source) {
  const DType dtype = tensor.dtype();
  Datum datum(Kind::kTensor, source.index, std::make_shared<const Tensor>(std::move(tensor)));
  datum.natural_ = dtype;
  return datum;
}

Datum Datum::Widened(Tensor tensor, DType natural) {
  Datum datum = Of(std::move(tensor));
  datum.natural_ = natural;
  return datum;
}

Datum Datum::Quantized(Tensor stored, Quantization quantization) {
  const std::shared_ptr<const Tensor> held = std::make_shared<const QuantizedTensor>(
      QuantizedTensor{std::move(stored), std::move(quantization)});
  Datum datum(Kind::kTensor, ValueId().index, held);
  datum.natural_ = held->dtype();
  datum.quantized_ = true;
  return datum;
}

const Quantization* Datum::quantization() const {
  return quantized_ ? &static_cast<const QuantizedTensor&>(Held<Tensor>()).quantization : nullptr;
}

Datum Datum::Ints(std::span<const int64_t> numbers) {
  List items;
  items.reserve(numbers.size());
  for (const int64_t number : numbers) items.push_back(Int(number));
  return Of(std::move(items));
}

Datum Datum::Of(const Dims& dims) {
  List items;
  items.reserve(dims.size());
  for (const Dim& dim : dims) items.push_back(Of(dim));
  return Of(std::move(items));
}

std::string_view Datum::text() const {
  if (bits_ != 0) return static_cast<const char*>(held_.get());  // From Unknown().
  return Held<std::string>();
}

Datum Datum::AsUnresolved() const {
  Datum datum = *this;
  datum.unresolved_ = true;
  return datum;
}

std::optional<std::vector<int64_t>> Datum::ToInts() const {
  if (kind_ != Kind::kList) return std::nullopt;
  std::vector<int64_t> numbers;
  numbers.reserve(list().size());
  for (const Datum& item : list()) {
    if (!item.Is(Kind::kInt)) return std::nullopt;
    numbers.push_back(item.as_int());
  }
  return numbers;
}

bool Datum::operator==(const Datum& other) const {
  if (kind_ != other.kind_) return false;
  switch (kind_) {
    case Kind::kDim:
      return Held<Dim>() == other.Held<Dim>();
    case Kind::kUnknown:
    case Kind::kString:
    case Kind::kEnum:
    case Kind::kOpaque:
      return text() == other.text();
    case Kind::kList:
      return list() == other.list();
    case Kind::kTensor:
      return tensor() == other.tensor();
    case Kind::kRange:
      return range().min == other.range().min && range().max == other.range().max;
    default:
      return bits_ == other.bits_;
  }
}

uint64_t Datum::Hash() const {
  auto hash = static_cast<uint64_t>(kind_);
  switch (kind_) {
    case Kind::kDim:
      return Held<Dim>().Hash();
    case Kind::kUnknown:
    case Kind::kString:
    case Kind::kEnum:
    case Kind::kOpaque:
      return std::hash<std::string_view>()(text());
    case Kind::kList:
      for (const Datum& item : list()) hash = hash * 1000003 + item.Hash();
      return hash;
    case Kind::kTensor:
      return tensor().size();
    default:
      return static_cast<uint64_t>(bits_) * 16 + hash;
  }
}

std::string Datum::ToString() const {
  switch (kind_) {
    case Kind::kNone:
      return "none";
    case Kind::kUnknown:
      return Cat("unknown (", text(), ')');
    case Kind::kBool:
      return bits_ != 0 ? "true" : "false";
    case Kind::kInt:
      return Cat(bits_);
    case Kind::kFloat:
      return Cat(as_double());
    case Kind::kDim:
      return dim().ToString();
    case Kind::kString:
      return Cat('"', absl::Utf8SafeCEscape(std::string(text())), '"');
    case Kind::kEnum:
      return std::string(text());
    case Kind::kDType:
      return std::string(DTypeName(dtype()));
    case Kind::kList: {
      const auto shown = std::span(list()).first(std::min(list().size(), kShownItems));
      return Cat('[', Join(shown, ", ", [](const Datum& item) { return item.ToString(); }),
                 shown.size() < list().size() ? ", ...]" : "]");
    }
    case Kind::kTensor:
      return Cat("a constant ", tensor().type().ToString());
    case Kind::kValue:
      return "a value";
    case Kind::kNode:
      return "a node";
    case Kind::kRegion:
      return "a subgraph";
    case Kind::kRange:
      return Cat(range().min, "..", range().max);
    case Kind::kOpaque:
      break;
  }
  return "an unreadable parameter";
}

Datum ElementOf(const Tensor& tensor, int64_t i) {
  if (tensor.dtype() == DType::kString) return Datum::String(tensor.strings()[i]);
  if (!IsNumeric(tensor.dtype())) return Datum::Unknown("the element type has no arithmetic");
  if (IsFloat(tensor.dtype())) return Datum::Float(tensor.GetDouble(i));
  const int64_t value = tensor.GetInt(i);
  if (tensor.dtype() == DType::kBool) return Datum::Bool(value != 0);
  if (tensor.dtype() == DType::kU64 && value < 0) return Datum::Unknown("an integer is too large");
  return Datum::Int(value);
}

Datum ToNested(const Tensor& tensor) {
  if (!IsNumeric(tensor.dtype()) && tensor.dtype() != DType::kString) {
    return Datum::Unknown("the element type has no arithmetic");
  }
  // A list takes 32 bytes an item, and an empty tensor can still have many rows.
  constexpr int64_t kMaxItems = int64_t{1} << 22;
  int64_t items = 1;
  for (const int64_t dim : tensor.shape()) items *= std::max<int64_t>(dim, 1);
  if (items > kMaxItems || tensor.rank() > kMaxNesting) {
    return Datum::Unknown("the tensor is too large for a list");
  }
  int64_t next = 0;
  return Nest(tensor, 0, next);
}

absl::StatusOr<Tensor> ToTensor(const Datum& datum) {
  if (datum.Is(Kind::kTensor)) return datum.tensor();
  Shape shape;
  const Datum* first = &datum;
  while (first != nullptr && first->Is(Kind::kList)) {
    shape.push_back(static_cast<int64_t>(first->list().size()));
    first = first->list().empty() ? nullptr : first->list().data();
  }
  if (first != nullptr && first->Is(Kind::kTensor)) {
    shape.insert(shape.end(), first->tensor().shape().begin(), first->tensor().shape().end());
  }
  Datum::List leaves;
  GRAFT_TRY(Flatten(datum, shape, leaves));
  const auto all = [&leaves](Kind kind) {
    return !leaves.empty() &&
           std::ranges::all_of(leaves, [kind](const Datum& d) { return d.Is(kind); });
  };
  if (all(Kind::kString)) {
    std::vector<std::string> strings;
    for (const Datum& leaf : leaves) strings.emplace_back(leaf.text());
    return Tensor::FromStrings(std::move(shape), std::move(strings));
  }
  DType dtype = all(Kind::kBool) ? DType::kBool : DType::kI64;
  for (const Datum& leaf : leaves) {
    if (leaf.Is(Kind::kDim))
      return Invalid("the dimension ", leaf.ToString(), " is not a known number");
    if (!leaf.is_number() && !leaf.Is(Kind::kBool))
      return Invalid(leaf.ToString(), " is not a number");
    if (leaf.Is(Kind::kFloat)) dtype = DType::kF64;
  }
  Tensor tensor = Tensor::Zeros(dtype, std::move(shape));
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (dtype == DType::kF64) {
      tensor.SetDouble(i, leaves[i].as_double());
    } else {
      tensor.SetInt(i, leaves[i].as_int());
    }
  }
  return tensor;
}

}  // namespace graft
