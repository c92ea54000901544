// One element of a tensor as a term, with the condition under which it is a real number.
#pragma once

#include <span>

#include "tools/prove/terms/terms.h"

namespace graft::prove {

// The operators are those of real numbers. An element is undefined where it comes from a division
// by zero, or from the root or the logarithm of what has none.
struct Element {
  Terms* terms = nullptr;
  Term value;
  Term defined = Terms::kTrue;

  bool is_truth() const { return (*terms)[value].is_truth; }
  // Returns the value if it is a constant.
  std::optional<Number> constant() const {
    return defined == Terms::kTrue ? terms->ValueOf(value) : std::nullopt;
  }
  // Returns a constant of the same Terms.
  Element Of(Number number) const { return {terms, terms->Constant(number)}; }
  // Returns a function of this element that is defined where this one is and `condition` holds.
  Element With(Term result, Term condition = Terms::kTrue) const {
    return {terms, result, terms->And(defined, condition)};
  }
};

Element operator+(Element a, Element b);
Element operator-(Element a);
Element operator*(Element a, Element b);
Element operator/(Element a, Element b);
Element operator<(Element a, Element b);
Element operator!(Element a);
Element operator&(Element a, Element b);
inline Element operator-(Element a, Element b) { return a + -b; }
inline Element operator|(Element a, Element b) { return !((!a) & (!b)); }
inline Element operator+(Element a, Number b) { return a + a.Of(b); }
inline Element operator-(Element a, Number b) { return a + a.Of(-b); }
inline Element operator*(Element a, Number b) { return a * a.Of(b); }
inline Element operator/(Element a, Number b) { return a / a.Of(b); }
inline Element operator<(Element a, Number b) { return a < a.Of(b); }

Element Equal(Element a, Element b);
// Only the chosen one of the two need be defined.
Element Where(Element condition, Element a, Element b);
Element Max(Element a, Element b);
inline Element Min(Element a, Element b) { return -Max(-a, -b); }
Element Abs(Element a);
Element Sqrt(Element a);
Element Exp(Element a);
Element Log(Element a);
Element Floor(Element a);
Element Truncated(Element a);
Element RoundedToEven(Element a);
Element Pow(Element base, Element exponent);
// Returns a function of which nothing is known. Unless it `is_total`, neither is where it is
// defined.
Element Uninterpreted(Terms& terms, std::string_view name, std::span<const Element> arguments,
                      DType dtype, bool is_total);

// These combine any number of elements. The largest of none is minus infinity.
Element SumOf(Terms& terms, std::span<const Element> elements);
Element MaxOf(Terms& terms, std::span<const Element> elements);

// Returns 0 or 1 for a truth, and a number as it is.
Element AsNumber(Element a);
// Returns whether a number is not zero, and a truth as it is.
Element AsTruth(Element a);
// Returns the result of arithmetic as `dtype` holds it: an integer wraps round, and a float stays.
Element StoredAs(Element a, DType dtype);
// Returns an operand of a sum or a product that is to be StoredAs `dtype`, and so need not wrap
// itself.
inline Element Unwrapped(Element a, DType dtype) {
  return IsInteger(dtype) ? a.With(a.terms->Unwrapped(a.value, dtype)) : a;
}
// Returns what a Cast gives. A float is rounded unless `to` holds every value of `from`.
Element Converted(Element a, DType from, DType to);

}  // namespace graft::prove
