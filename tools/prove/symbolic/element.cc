#include "tools/prove/symbolic/element.h"

#include <cmath>

namespace graft::prove {
namespace {

Term AllDefined(Terms& terms, std::span<const Element> elements) {
  Terms::Arguments conditions;
  for (const Element& element : elements) {
    if (element.defined != Terms::kTrue) conditions.push_back(element.defined);
  }
  return terms.And(conditions);
}

Terms::Arguments ValuesOf(std::span<const Element> elements) {
  Terms::Arguments values;
  for (const Element& element : elements) values.push_back(element.value);
  return values;
}

std::optional<Element> PlainPower(Element base, Number exponent) {
  constexpr Number kLargestExponent = 8;
  const Number halves = 2 * exponent;
  if (std::abs(exponent) > kLargestExponent || std::floor(halves) != halves) return std::nullopt;
  Element power = std::floor(exponent) == exponent ? base.With(base.Of(1).value) : Sqrt(base);
  for (int i = 0; i < static_cast<int>(std::abs(exponent)); ++i) power = power * base;
  return exponent < 0 ? base.Of(1) / power : power;
}

}  // namespace

Element operator+(Element a, Element b) {
  return a.With(a.terms->Add(a.value, b.value), b.defined);
}

Element operator-(Element a) { return a.With(a.terms->Negate(a.value)); }

Element operator*(Element a, Element b) {
  return a.With(a.terms->Multiply(a.value, b.value), b.defined);
}

Element operator/(Element a, Element b) {
  return a * b.With(b.terms->Reciprocal(b.value), AsTruth(b).value);
}

Element operator<(Element a, Element b) {
  return a.With(a.terms->Less(AsNumber(a).value, AsNumber(b).value), b.defined);
}

Element operator!(Element a) { return a.With(a.terms->Not(a.value)); }

Element operator&(Element a, Element b) {
  return a.With(a.terms->And(a.value, b.value), b.defined);
}

Element Equal(Element a, Element b) {
  if (a.is_truth() != b.is_truth()) return Equal(AsNumber(a), AsNumber(b));
  return a.With(a.terms->Equal(a.value, b.value), b.defined);
}

Element Where(Element condition, Element a, Element b) {
  Terms& terms = *condition.terms;
  return condition.With(terms.Choice(condition.value, a.value, b.value),
                        terms.Choice(condition.value, a.defined, b.defined));
}

Element Max(Element a, Element b) { return a.With(a.terms->Max(a.value, b.value), b.defined); }

Element Abs(Element a) { return a.With(a.terms->Abs(a.value)); }

Element Sqrt(Element a) { return a.With(a.terms->Root(a.value), (!(a < 0)).value); }

Element Exp(Element a) { return a.With(a.terms->Exp(a.value)); }

Element Log(Element a) {
  const bool is_zero = a.terms->ValueOf(a.value) == 0;  // Its logarithm is minus infinity.
  return a.With(a.terms->Log(a.value), is_zero ? Terms::kTrue : (-a < 0).value);
}

Element Floor(Element a) { return a.With(a.terms->Floor(a.value)); }

Element Truncated(Element a) {
  return (*a.terms)[a.value].is_whole ? a : Where(a < 0, -Floor(-a), Floor(a));
}

Element RoundedToEven(Element a) {
  if ((*a.terms)[a.value].is_whole) return a;
  const Element up = Floor(a + 0.5L);
  return Where(Equal(up, a + 0.5L) & (Floor(up / 2) < up / 2), up - 1, up);
}

Element Pow(Element base, Element exponent) {
  if (const std::optional<Number> known = exponent.constant()) {
    if (const std::optional<Element> plain = PlainPower(base, *known)) return *plain;
    if (const std::optional<Number> number = base.constant(); number > 0)
      return base.Of(std::pow(*number, *known));
  }
  Terms& terms = *base.terms;
  Element power = Uninterpreted(terms, "pow", {{base, exponent}}, DType::kF64, true);
  const Element is_whole = Equal(Floor(exponent), exponent);
  const Element is_zero = Equal(base, base.Of(0));
  power = power.With(power.value, ((-base < 0) | Where(is_zero, !(exponent < 0), is_whole)).value);
  // An unknown exponent that a condition singles out is most likely one of these.
  if (terms[exponent.value].kind != Terms::Kind::kUnknown) return power;
  for (const Number plain : {0.0L, 0.5L, 1.0L, 2.0L, 3.0L, 4.0L}) {
    for (const Number sign : {1, -1})
      power = Where(Equal(exponent, base.Of(sign * plain)), *PlainPower(base, sign * plain), power);
  }
  return power;
}

Element Uninterpreted(Terms& terms, std::string_view name, std::span<const Element> arguments,
                      DType dtype, bool is_total) {
  const Terms::Arguments values = ValuesOf(arguments);
  // A result that is called F64 is not taken for one that a narrower float holds.
  const Element result = {&terms,
                          terms.Function(name, values, IsFloat(dtype) ? DType::kF64 : dtype),
                          AllDefined(terms, arguments)};
  if (is_total) return result;
  return result.With(result.value, terms.Function(std::string(name) + '?', values, DType::kBool));
}

Element SumOf(Terms& terms, std::span<const Element> elements) {
  return {&terms, terms.Add(ValuesOf(elements)), AllDefined(terms, elements)};
}

Element MaxOf(Terms& terms, std::span<const Element> elements) {
  return {&terms, terms.Max(ValuesOf(elements)), AllDefined(terms, elements)};
}

Element AsNumber(Element a) { return a.is_truth() ? Where(a, a.Of(1), a.Of(0)) : a; }

Element AsTruth(Element a) { return a.is_truth() ? a : !Equal(a, a.Of(0)); }

Element StoredAs(Element a, DType dtype) {
  if (dtype == DType::kBool) return AsTruth(a);
  a = AsNumber(a);
  return IsInteger(dtype) ? a.With(a.terms->Wrapped(a.value, dtype)) : a;
}

Element Converted(Element a, DType from, DType to) {
  if (from == to) return a;
  if (from == DType::kBool) return AsNumber(a);
  if (IsFloat(to)) {
    const bool is_held =
        IsFloat(from) ? BitWidth(from) < BitWidth(to) : LimitsOf(from).second * Epsilon(to) <= 2;
    return is_held ? a : a.With(a.terms->Rounded(a.value, to));
  }
  if (!IsFloat(from) || to == DType::kBool) return StoredAs(a, to);
  const Element whole = Truncated(a);
  const auto [low, high] = LimitsOf(to);
  return whole.With(whole.value, ((!(whole < low)) & (whole < high + 1)).value);
}

}  // namespace graft::prove
