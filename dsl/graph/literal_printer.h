// Prints the names, types and constants of graph text.
#pragma once

#include <optional>
#include <string>

#include "engine/ir/dialect.h"
#include "engine/ir/tensor.h"
#include "engine/ir/type.h"

namespace graft {

// Prints a name, in backquotes unless it is a plain word.
std::string PrintName(std::string_view name);
std::string PrintString(std::string_view text);
std::string PrintType(const Type& type);
// Prints a constant. With `brief`, large data is left out.
std::string PrintTensor(const Tensor& tensor, const std::optional<Quantization>& quantization,
                        bool brief);
// Prints any parameter but a subgraph.
std::string PrintParam(const Datum& datum, ArgKind kind, bool brief);

}  // namespace graft
