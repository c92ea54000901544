#include "engine/program/static_type.h"

#include <utility>
#include <vector>

namespace graft {

std::string StaticType::ToString() const {
  static constexpr std::pair<StaticType, std::string_view> kNames[] = {
      {types::kValue, "a value"},      {types::kNode, "a node"},
      {types::kFloat, "a number"},     {types::kDim, "an integer"},
      {types::kBool, "a boolean"},     {types::kString, "a string"},
      {types::kEnum, "an enum value"}, {types::kDType, "an element type"},
      {types::kList, "a list"},        {types::kTensor, "a constant tensor"},
      {types::kRange, "a range"}};
  std::vector<std::string_view> names;
  for (const auto& [type, name] : kNames) {
    if (Overlaps(type) && !(type == types::kDim && Overlaps(types::kFloat))) names.push_back(name);
  }
  if (names.empty()) return Overlaps(types::kNone) ? "`none`" : "a subgraph";
  const std::string_view last = names.back();
  names.pop_back();
  return names.empty() ? std::string(last) : Cat(Join(names), " or ", last);
}

}  // namespace graft
