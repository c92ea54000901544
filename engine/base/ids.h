// Typed indices into a graph's arenas.
#pragma once

#include <compare>
#include <cstdint>
#include <utility>

#include "engine/base/lazy_range.h"

namespace graft {

// A default-constructed id refers to nothing, and is false.
template <typename Tag>
struct Id {
  static constexpr uint32_t kNone = UINT32_MAX;
  uint32_t index = kNone;

  constexpr Id() = default;
  constexpr explicit Id(uint64_t at) : index(static_cast<uint32_t>(at)) {}
  constexpr explicit operator bool() const { return index != kNone; }
  constexpr auto operator<=>(const Id&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, Id id) {
    return Hash::combine(std::move(hash), id.index);
  }
};

template <typename Id>
struct IdCursor {
  uint32_t at;
  uint32_t end;

  bool Done() const { return at >= end; }
  Id Current() const { return Id(at); }
  void Advance() { ++at; }
};
template <typename Id>
using IdRange = LazyRange<IdCursor<Id>>;

// Returns the ids from `first` up to, but without, `end`.
template <typename Id>
IdRange<Id> IdsBetween(uint32_t first, uint32_t end) {
  return IdRange<Id>({first, end});
}

using NodeId = Id<struct NodeTag>;
using ValueId = Id<struct ValueTag>;
using UseId = Id<struct UseTag>;
using RegionId = Id<struct RegionTag>;
using TypeId = Id<struct TypeTag>;

}  // namespace graft
