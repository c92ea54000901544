// Ranges that work out their items as they go, for `for` loops and the algorithms of std::ranges.
#pragma once

#include <cstddef>
#include <iterator>
#include <utility>
#include <vector>

namespace graft {

// Makes a range of a cursor, which has Done(), Current() and Advance(). It is its own iterator.
template <typename Cursor>
class LazyRange {
 public:
  using value_type = decltype(std::declval<const Cursor&>().Current());
  using difference_type = std::ptrdiff_t;

  explicit LazyRange(Cursor cursor) : cursor_(cursor) {}

  LazyRange begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  std::vector<value_type> ToVector() const {
    std::vector<value_type> items;
    for (const value_type item : *this) items.push_back(item);
    return items;
  }

  value_type operator*() const { return cursor_.Current(); }
  LazyRange& operator++() {
    cursor_.Advance();
    return *this;
  }
  void operator++(int) { cursor_.Advance(); }
  bool operator==(std::default_sentinel_t) const { return cursor_.Done(); }

 private:
  Cursor cursor_;
};

}  // namespace graft
