#include "tools/prove/symbolic/array.h"

#include <charconv>
#include <cmath>

#include "runtime/tensor/layout.h"

namespace graft::prove {

bool Array::IsConstant() const {
  return std::ranges::all_of(elements, [](const Element& e) { return e.constant().has_value(); });
}

Tensor Array::ToTensor() const {
  Tensor tensor = Tensor::Zeros(dtype, shape);
  for (int64_t i = 0; i < size(); ++i) {
    const Number value = *elements[i].constant();
    if (IsFloat(dtype))
      tensor.SetDouble(i, static_cast<double>(value));
    else
      tensor.SetInt(i, value < 0 ? static_cast<int64_t>(value) : static_cast<uint64_t>(value));
  }
  return tensor;
}

Tensor Filled(DType dtype, Shape shape, double value) {
  Tensor tensor = Tensor::Zeros(dtype, std::move(shape));
  const int64_t whole = std::isnan(value) ? 0
                        : value >= 0x1p63 ? INT64_MAX
                                          : static_cast<int64_t>(std::max(value, -0x1p63));
  for (int64_t i = 0; i < tensor.size(); ++i)
    IsFloat(dtype) ? tensor.SetDouble(i, value) : tensor.SetInt(i, whole);
  return tensor;
}

absl::StatusOr<Array> Broadcast(std::span<const ArrayRef> operands, DType dtype,
                                absl::FunctionRef<Element(std::span<const Element>)> combine) {
  Array result = {dtype};
  for (const ArrayRef& operand : operands) {
    std::optional<Shape> shape = BroadcastShapes(result.shape, operand->shape);
    if (!shape) return Invalid("the shapes do not broadcast");
    result.shape = *std::move(shape);
  }
  const size_t width = operands.size();
  std::vector<Element> rows(Volume(result.shape) * width);
  for (size_t k = 0; k < width; ++k) {
    ForEachBroadcast(result.shape, operands[k]->shape, {}, [&](int64_t i, int64_t at, int64_t) {
      rows[i * width + k] = operands[k]->elements[at];
    });
  }
  for (size_t i = 0; i < rows.size(); i += width)
    result.elements.push_back(combine(std::span(rows).subspan(i, width)));
  return result;
}

void Context::Reset() {
  working_type = DType::kUnknown;
  has_mixed_places = false;
  tags_.clear();
  exact_.clear();
}

void Context::AddTag(double tag, bool is_whole, ArrayRef stands_for) {
  tags_[{tag, is_whole}] = std::move(stands_for);
}

Datum Context::NewTag(ArrayRef stands_for) {
  constexpr double kFirstTag = 1234.5625;
  const double tag = kFirstTag + static_cast<double>(tags_.size());
  AddTag(tag, false, std::move(stands_for));
  return Datum::Float(tag);
}

const ArrayRef* Context::FindTag(const Datum& number) const {
  if (!number.is_number() || std::isnan(number.as_double())) return nullptr;
  const auto found = tags_.find({number.as_double(), number.Is(Datum::Kind::kInt)});
  return found == tags_.end() ? nullptr : &found->second;
}

void Context::AddExact(double number, DType dtype) {
  const double rounded = RoundTo(dtype, number);
  if (std::isnormal(rounded) && rounded != number && std::floor(rounded) != rounded)
    exact_[{rounded, dtype}] = number;
}

Element Context::Constant(double number, DType dtype) {
  if (std::isfinite(number) && std::floor(number) != number && RoundTo(dtype, number) == number) {
    constexpr int kDigitsOfFloat = 6;
    char text[32];
    const auto end =
        std::to_chars(text, std::end(text), number, std::chars_format::general, kDigitsOfFloat);
    double decimal = 0;
    std::from_chars(text, end.ptr, decimal);
    if (const auto exact = exact_.find({number, dtype}); exact != exact_.end())
      number = exact->second;
    else if (dtype == DType::kF32 && RoundTo(dtype, decimal) == number)
      number = decimal;
  }
  return {&terms, terms.Constant(number)};
}

absl::StatusOr<Array> Context::Constants(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (!IsNumeric(dtype)) {
    return Unsupported("it has ", dtype == DType::kOther ? "sequences" : DTypeName(dtype),
                       ", for which there are no terms");
  }
  Array array = {dtype, tensor.shape()};
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (IsFloat(dtype)) {
      array.elements.push_back(Constant(tensor.GetDouble(i), dtype));
      continue;
    }
    const int64_t bits = tensor.GetInt(i);
    const Number value = dtype == DType::kU64 ? Number(static_cast<uint64_t>(bits)) : Number(bits);
    array.elements.push_back(
        {&terms, dtype == DType::kBool ? Terms::Truth(bits != 0) : terms.Constant(value)});
  }
  return array;
}

Element Context::Parameter(const Datum& number) {
  if (const ArrayRef* tagged = FindTag(number); tagged != nullptr && *tagged != nullptr)
    return (*tagged)->elements[0];
  if (number.Is(Datum::Kind::kFloat)) return Constant(number.as_double(), DType::kF32);
  return {&terms, terms.Constant(number.is_none() ? 0 : static_cast<Number>(number.as_int()))};
}

}  // namespace graft::prove
