#include "engine/ir/type.h"

#include <absl/strings/ascii.h>

#include "engine/base/text.h"

namespace graft {

uint64_t Type::Hash() const {
  auto hash = static_cast<uint64_t>(dtype) + 64 * length.Hash();
  for (const Type& item : items) hash = hash * 1000003 + item.Hash();
  for (const std::optional<Dims>* dims : {&shape, &elements}) {
    hash = hash * 3 + dims->has_value();
    if (!dims->has_value()) continue;
    for (const Dim& dim : **dims) hash = hash * 1000003 + dim.Hash();
  }
  if (quantization && !quantization->scales.empty()) {
    hash ^= std::hash<double>()(quantization->scales[0]);
  }
  return hash;
}

std::string Type::ToString() const {
  std::string text = dtype == DType::kUnknown ? "?" : std::string(DTypeName(dtype));
  absl::AsciiStrToLower(&text);
  if (shape) Append(text, '[', Join(*shape, ", ", [](const Dim& d) { return d.ToString(); }), ']');
  if (quantization) Append(text, " quantized by ", Join(quantization->scales));
  return text;
}

Type Storable(Type type) {
  type.elements.reset();
  type.length = Dim();
  type.items.clear();
  for (int axis = 0; type.has_rank() && axis < type.rank(); ++axis) {
    Dim& dim = (*type.shape)[axis];
    if (!dim.is_number()) dim = dim.symbol() != nullptr ? Dim::Symbol(*dim.symbol()) : Dim();
  }
  return type;
}

bool ProvablyDiffer(const Type& a, const Type& b) {
  if (a.dtype != DType::kUnknown && b.dtype != DType::kUnknown && a.dtype != b.dtype) return true;
  if (a.quantization != b.quantization) return true;
  if (!a.has_rank() || !b.has_rank()) return false;
  if (a.rank() != b.rank()) return true;
  for (int i = 0; i < a.rank(); ++i) {
    if (ProvablyUnequal((*a.shape)[i], (*b.shape)[i])) return true;
  }
  return false;
}

}  // namespace graft
