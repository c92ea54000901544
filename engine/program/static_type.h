// What is known of an expression when its file is loaded.
#pragma once

#include <cstdint>
#include <string>

#include "engine/ir/datum.h"

namespace graft {

// The kinds of Datum that an expression may give and, if one is a list, that its items may be.
struct StaticType {
  static constexpr uint32_t kAll = UINT32_MAX;
  uint32_t kinds = kAll;
  uint32_t items = kAll;

  static constexpr StaticType Of(Datum::Kind kind) {
    return {1U << static_cast<int>(kind), kind == Datum::Kind::kList ? kAll : 0};
  }
  static constexpr StaticType ListOf(StaticType item) {
    return {Of(Datum::Kind::kList).kinds, item.kinds};
  }

  constexpr bool Allows(Datum::Kind kind) const { return (kinds & Of(kind).kinds) != 0; }
  constexpr bool Overlaps(StaticType other) const { return (kinds & other.kinds) != 0; }
  constexpr bool Within(StaticType other) const { return (kinds & ~other.kinds) == 0; }
  constexpr StaticType item() const { return {items == 0 ? kAll : items, kAll}; }
  constexpr StaticType Without(StaticType other) const { return {kinds & ~other.kinds, items}; }
  constexpr StaticType operator|(StaticType other) const {
    return {kinds | other.kinds, items | other.items};
  }
  bool operator==(const StaticType&) const = default;

  // Describes the type for a message, as in "a number or a list".
  std::string ToString() const;
};

namespace types {

inline constexpr StaticType kAny;
inline constexpr StaticType kNone = StaticType::Of(Datum::Kind::kNone);
inline constexpr StaticType kBool = StaticType::Of(Datum::Kind::kBool);
inline constexpr StaticType kInt = StaticType::Of(Datum::Kind::kInt);
inline constexpr StaticType kFloat = StaticType::Of(Datum::Kind::kFloat);
inline constexpr StaticType kDim = kInt | StaticType::Of(Datum::Kind::kDim);
inline constexpr StaticType kNumber = kDim | kFloat;
inline constexpr StaticType kString = StaticType::Of(Datum::Kind::kString);
inline constexpr StaticType kEnum = StaticType::Of(Datum::Kind::kEnum);
inline constexpr StaticType kDType = StaticType::Of(Datum::Kind::kDType);
inline constexpr StaticType kList = StaticType::Of(Datum::Kind::kList);
inline constexpr StaticType kInts = StaticType::ListOf(kDim);
inline constexpr StaticType kTensor = StaticType::Of(Datum::Kind::kTensor);
inline constexpr StaticType kValue = StaticType::Of(Datum::Kind::kValue);
inline constexpr StaticType kNode = StaticType::Of(Datum::Kind::kNode);
inline constexpr StaticType kRange = StaticType::Of(Datum::Kind::kRange);
// The kinds that arithmetic takes.
inline constexpr StaticType kArray = kBool | kNumber | kList | kTensor;

}  // namespace types
}  // namespace graft
