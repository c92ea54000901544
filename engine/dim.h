// An integer that may be known only symbolically: a dimension, or an element of a shape tensor.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graft {

// A number, a polynomial over symbols, or unknown. Symbols stand for sizes, so none is negative.
// Arithmetic that overflows or grows too long gives unknown.
class Dim {
 public:
  Dim() = default;                                          // Unknown.
  Dim(int64_t number) : known_(true), constant_(number) {}  // Implicit: a number is a dimension.
  static Dim Symbol(std::string_view name);
  // A symbol for a size that has no name in the model, such as the count of a NonZero.
  static Dim Anonymous(uint64_t id);

  bool is_unknown() const { return !known_; }
  bool is_number() const { return known_ && terms_ == nullptr; }
  int64_t number() const { return constant_; }  // Requires is_number().
  bool Is(int64_t number) const { return is_number() && constant_ == number; }
  // The name, if this is exactly one symbol from Symbol(); otherwise null.
  const std::string* symbol() const;

  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  // a / b where b provably divides a, wherever b is not zero; otherwise unknown.
  friend Dim ExactDiv(const Dim& a, const Dim& b);
  // floor(a / b), where b is a number or provably divides a.
  friend Dim FloorDiv(const Dim& a, const Dim& b);
  // Where the order of the two is not certain, these hold a symbol that stands for a minimum.
  friend Dim Min(const Dim& a, const Dim& b);
  friend Dim Max(const Dim& a, const Dim& b) { return a + b - Min(a, b); }
  // The number n, if this is Min(size, n).
  std::optional<int64_t> CapOn(const Dim& size) const;

  // The answer if it holds for every value of the symbols, and otherwise nothing.
  friend std::optional<bool> Equal(const Dim& a, const Dim& b);
  friend std::optional<bool> Less(const Dim& a, const Dim& b);

  // Whether the two are written the same. Two unknowns are, but are not Equal.
  bool operator==(const Dim& other) const;
  uint64_t Hash() const;

  // "3", "batch", "2*batch*seq + 1", "?".
  std::string ToString() const;

 private:
  using Factors = std::vector<std::string>;                // Symbols, sorted, repeated for powers.
  using Terms = std::vector<std::pair<Factors, int64_t>>;  // Sorted; no coefficient is zero.

  static Dim FromTerms(Terms terms);
  static Dim Atom(std::string name);
  // A symbol for a function of `operands`, shown as `text`.
  static Dim Derived(std::string_view text, std::initializer_list<const Dim*> operands);
  Terms AllTerms() const;  // The constant is the term of the empty product.
  bool TermsHaveSign(int sign) const;

  bool known_ = false;
  int64_t constant_ = 0;
  std::shared_ptr<const Terms> terms_;
};

inline bool ProvablyEqual(const Dim& a, const Dim& b) { return Equal(a, b).value_or(false); }
inline bool ProvablyUnequal(const Dim& a, const Dim& b) { return !Equal(a, b).value_or(true); }

using Dims = std::vector<Dim>;

Dim Product(const Dims& dims);

// The numbers, if every one of `dims` is a number.
std::optional<std::vector<int64_t>> Numbers(const Dims& dims);

}  // namespace graft
