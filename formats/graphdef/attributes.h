// A node's attributes, and how they relate to an operator's declaration.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "engine/ir/dialect.h"
#include "formats/graphdef/schema.h"

namespace graft::graphdef {

// The names and AttrValues of a NodeDef, sorted by name. Of a repeated name the last counts.
using Attributes = std::vector<std::pair<std::string_view, std::string_view>>;
Attributes AttributesOf(std::string_view node);
// Returns the AttrValue of that name, or an empty one if there is none.
std::string_view FindAttribute(const Attributes& attributes, std::string_view name);
void AddAttribute(Message& node, std::string_view name, const Message& value);

// Decodes an AttrValue. What has no other kind, such as a shape or a function, is opaque.
Datum DecodeAttribute(std::string_view value);
// Returns an AttrValue, which may borrow from `datum`.
absl::StatusOr<Message> EncodeAttribute(const Datum& datum);

// The attribute that counts a list of operands.
inline constexpr std::string_view kOperandCount = "N";
// Returns the index among the parameters of the one that counts a list of results, or -1.
int ResultCountParam(const OpDef& op);
// Returns whether files have the operator's only parameter, an axis, as a last operand of type
// `Tidx`.
inline bool HasTrailingAxis(const OpDef& op) { return op.declared() && op.name == "ConcatV2"; }
inline constexpr std::string_view kTrailingAxisType = "Tidx";

}  // namespace graft::graphdef
