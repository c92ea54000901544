// Building strings. Debian's Abseil has a string_view of its own, so absl::StrCat takes no
// std::string_view, and it rounds floats to six digits.
#pragma once

#include <charconv>
#include <string>
#include <string_view>
#include <type_traits>

namespace graft {

// Appends strings, characters and numbers. A float gets the fewest digits that read back the same.
template <typename... Parts>
void Append(std::string& out, const Parts&... parts) {
  const auto one = [&out]<typename Part>(const Part& part) {
    if constexpr (std::is_same_v<Part, char>) {
      out += part;
    } else if constexpr (std::is_arithmetic_v<Part>) {
      char digits[32];
      out.append(digits, std::to_chars(digits, digits + sizeof digits, part).ptr);
    } else if constexpr (std::is_convertible_v<const Part&, std::string_view>) {
      out += std::string_view(part);
    } else {
      out.append(part.data(), part.size());
    }
  };
  (one(parts), ...);
}

template <typename... Parts>
std::string Cat(const Parts&... parts) {
  std::string out;
  Append(out, parts...);
  return out;
}

// Returns `show(item)` for each item, with `separator` between them.
template <typename Items, typename Show>
std::string Join(const Items& items, std::string_view separator, Show show) {
  std::string out;
  bool first = true;
  for (const auto& item : items) {
    Append(out, first ? "" : separator, show(item));
    first = false;
  }
  return out;
}

template <typename Items>
std::string Join(const Items& items, std::string_view separator = ", ") {
  return Join(items, separator, [](const auto& item) { return item; });
}

// Returns "1 node" or "2 nodes".
inline std::string Plural(size_t count, std::string_view noun) {
  return Cat(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace graft
