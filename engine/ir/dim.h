// An integer that may be known only symbolically: a dimension, or an element of a shape tensor.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>

namespace graft {

// A number, a polynomial over symbols, or unknown. Symbols stand for sizes, so none is negative.
// Arithmetic that overflows or grows too long gives unknown.
class Dim {
 public:
  Dim() = default;                                          // Unknown.
  Dim(int64_t number) : known_(true), constant_(number) {}  // Implicit: a number is a dimension.
  static Dim Symbol(std::string_view name);
  // Returns a symbol for a size that has no name in the model, such as the count of a NonZero.
  // Messages show it as `text`. Two are one symbol if both arguments are equal.
  static Dim Unnamed(std::string_view text, uint64_t id);
  // Returns the symbol for the `ordinal`-th dimension that has this name, counted from 1. Each is a
  // size of its own, and the first is Symbol(name). Messages show the second as "name#2".
  static Dim Namesake(std::string_view name, uint32_t ordinal);

  bool is_unknown() const { return !known_; }
  bool is_number() const { return known_ && terms_ == nullptr; }
  int64_t number() const { return constant_; }  // Requires is_number().
  bool Is(int64_t number) const { return is_number() && constant_ == number; }
  // Returns the name, if this is exactly one symbol from Symbol() or Namesake(); otherwise null.
  const std::string* symbol() const;

  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  // Returns a / b where b provably divides a, wherever b is not zero; otherwise unknown.
  friend Dim ExactDiv(const Dim& a, const Dim& b);
  // Returns floor(a / b), where b is a number or provably divides a.
  friend Dim FloorDiv(const Dim& a, const Dim& b);
  // Where the order of the two is not certain, these hold a symbol that stands for a minimum.
  friend Dim Min(const Dim& a, const Dim& b);
  friend Dim Max(const Dim& a, const Dim& b) { return a + b - Min(a, b); }
  // Returns the number n, if this is Min(size, n).
  std::optional<int64_t> CapOn(const Dim& size) const;
  // Returns a symbol for the size to which two sizes broadcast, where either of them may be 1.
  friend Dim BroadcastSize(const Dim& a, const Dim& b);
  // Returns whether this is certainly zero wherever `size` is.
  bool VanishesWith(const Dim& size) const;

  // These bounds hold for every value of the symbols. INT64_MIN and INT64_MAX stand for none.
  struct Bounds {
    int64_t least = INT64_MIN;
    int64_t most = INT64_MAX;
  };
  Bounds bounds() const;
  // Returns this symbol, known to lie within `limits` as well. It no longer equals the one without
  // them.
  Dim Within(Bounds limits) const;

  // Returns each of the symbols once.
  std::vector<Dim> Symbols() const;
  // Returns this polynomial with `value` of each symbol in its place. A symbol that stands for a
  // minimum, a quotient or a broadcast is one symbol, whatever it was made from.
  Dim Substituted(absl::FunctionRef<Dim(const Dim& symbol)> value) const;

  // Each returns the answer if it holds for every value of the symbols, and otherwise nothing.
  friend std::optional<bool> Equal(const Dim& a, const Dim& b);
  friend std::optional<bool> Less(const Dim& a, const Dim& b);

  // Whether the two are written the same. Two unknowns are, but are not Equal.
  bool operator==(const Dim& other) const;
  uint64_t Hash() const;

  // Returns "3", "batch", "2*batch*seq + 1" or "?".
  std::string ToString() const;

 private:
  // Sizes are copied, hashed and compared far more often than they are made, and names can be long.
  struct Identity {
    std::string name;
    uint64_t hash;
    std::vector<Dim> broadcast_from;  // These are spelled in the name too.
  };
  struct Factor {
    std::shared_ptr<const Identity> identity;
    uint32_t ordinal = 1;
    int64_t least = 0;
    int64_t most = INT64_MAX;

    static Factor Named(std::string name, std::vector<Dim> broadcast_from = {});
    const std::string& name() const { return identity->name; }
    bool operator==(const Factor& other) const;
    std::strong_ordering operator<=>(const Factor& other) const;
  };
  using Factors = std::vector<Factor>;                     // Sorted, and repeated for powers.
  using Terms = std::vector<std::pair<Factors, int64_t>>;  // Sorted; no coefficient is zero.

  static Dim FromTerms(Terms terms);
  static Dim Atom(Factor factor);
  // Returns the name of a symbol for a function of `operands`, shown as `text`. Returns nothing if
  // it would be too long.
  static std::optional<std::string> Derived(std::string_view text, std::span<const Dim> operands);
  const Factor* AsFactor() const;  // Null unless this is exactly one symbol.
  Terms AllTerms() const;          // The constant is the term of the empty product.
  Bounds TermwiseBounds() const;

  bool known_ = false;
  int64_t constant_ = 0;
  std::shared_ptr<const Terms> terms_;
};

inline bool ProvablyEqual(const Dim& a, const Dim& b) { return Equal(a, b).value_or(false); }
inline bool ProvablyUnequal(const Dim& a, const Dim& b) { return !Equal(a, b).value_or(true); }

using Dims = std::vector<Dim>;

Dim Product(const Dims& dims);

// Returns the numbers, if every one of `dims` is a number.
std::optional<std::vector<int64_t>> Numbers(const Dims& dims);

}  // namespace graft
