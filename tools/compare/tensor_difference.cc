#include "tools/compare/tensor_difference.h"

#include <cmath>

namespace graft {
namespace {

// The root mean square. Sentinels such as -FLT_MAX must not widen the tolerance for the rest.
double TypicalMagnitude(const Tensor& tensor) {
  double squares = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double value = tensor.GetDouble(i);
    if (std::abs(value) < 1e30) squares += value * value;
  }
  return std::sqrt(squares / static_cast<double>(std::max<int64_t>(tensor.size(), 1)));
}

double ErrorOf(double wanted, double found, double typical) {
  if (wanted == found || (std::isnan(wanted) && std::isnan(found))) return 0;
  const double error = std::abs(wanted - found) / (std::abs(wanted) + typical);
  return std::isnan(error) ? INFINITY : error;
}

std::string Shown(const Tensor& tensor, int64_t i) {
  if (!IsFloat(tensor.dtype())) return Cat(tensor.GetInt(i));
  const double value = tensor.GetDouble(i);
  return tensor.dtype() == DType::kF64 ? Cat(value) : Cat(static_cast<float>(value));
}

}  // namespace

std::optional<std::string> TensorDifference(const Tensor& wanted, const Tensor& found,
                                            std::optional<double> tolerance) {
  if (wanted.dtype() == DType::kOther && found.dtype() == DType::kOther) {
    const std::vector<Tensor>& items = wanted.items();
    if (found.items().size() != items.size())
      return Cat("has ", Plural(found.items().size(), "item"), " instead of ", items.size());
    for (size_t i = 0; i < items.size(); ++i) {
      if (const auto difference = TensorDifference(items[i], found.items()[i], tolerance))
        return Cat("differs in item ", i, ", which ", *difference);
    }
    return std::nullopt;
  }
  if (wanted.dtype() != found.dtype() || wanted.shape() != found.shape())
    return Cat("is ", found.type().ToString(), " instead of ", wanted.type().ToString());
  if (wanted == found) return std::nullopt;
  if (!IsNumeric(wanted.dtype())) return "has other elements";
  const bool is_float = IsFloat(wanted.dtype());
  const double allowed =
      is_float ? tolerance.value_or(std::max(1e-4, 8 * Epsilon(wanted.dtype()))) : 0;
  const double typical = TypicalMagnitude(wanted);
  int64_t first = 0;
  int64_t count = 0;
  for (int64_t i = 0; i < wanted.size(); ++i) {
    if (is_float ? ErrorOf(wanted.GetDouble(i), found.GetDouble(i), typical) <= allowed
                 : wanted.GetInt(i) == found.GetInt(i))
      continue;
    if (count++ == 0) first = i;
  }
  if (count == 0) return std::nullopt;
  return Cat("has ", Shown(found, first), " instead of ", Shown(wanted, first), " at element ",
             first, count > 1 ? Cat(" (", count, " of ", wanted.size(), " differ)") : "");
}

double RelativeError(const Tensor& wanted, const Tensor& found) {
  if (wanted.dtype() == DType::kOther && found.dtype() == DType::kOther &&
      wanted.size() == found.size()) {
    double error = 0;
    for (int64_t i = 0; i < wanted.size(); ++i)
      error = std::max(error, RelativeError(wanted.items()[i], found.items()[i]));
    return error;
  }
  if (!IsFloat(wanted.dtype()) || wanted.dtype() != found.dtype() ||
      wanted.shape() != found.shape())
    return INFINITY;
  const double typical = TypicalMagnitude(wanted);
  double error = 0;
  for (int64_t i = 0; i < wanted.size(); ++i)
    error = std::max(error, ErrorOf(wanted.GetDouble(i), found.GetDouble(i), typical));
  return error;
}

bool IsAllNan(const Tensor& tensor) {
  if (!IsFloat(tensor.dtype())) return false;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (!std::isnan(tensor.GetDouble(i))) return false;
  }
  return tensor.size() > 0;
}

}  // namespace graft
