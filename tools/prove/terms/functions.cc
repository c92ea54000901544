// The functions whose laws the normal form knows. Each takes out of its argument what it can.
#include <cmath>

#include "tools/prove/terms/terms.h"

namespace graft::prove {
namespace {

// Larger multiples of one exponent are atoms of their own.
constexpr Number kLargestExponent = 16;

}  // namespace

Term Terms::Reciprocal(Term a) {
  if (const auto split = InBranches(a, a, [this](Term one, Term) { return Reciprocal(one); }))
    return *split;
  if (const std::optional<Number> value = ValueOf(a)) return Constant(*value == 0 ? 0 : 1 / *value);
  const auto [factor, common, rest] = Factor(a, [](Term) { return true; });
  Term result = Constant(1 / factor);
  for (const auto& [atom, exponent] : common) {
    const Node& node = nodes_[atom.id];
    const bool is_undone = node.kind == Kind::kReciprocal && exponent > 0;
    result = Multiply(
        result, is_undone ? Power(node.arguments[0], exponent) : FromMonomial({{atom, -exponent}}));
  }
  if (const std::optional<Number> value = ValueOf(rest))
    return *value == 0 ? rest : Scale(result, 1 / *value);
  const Number sign = nodes_[rest.id].sum[0].factor < 0 ? -1 : 1;
  return Multiply(Scale(result, sign), Atom(Kind::kReciprocal, Scale(rest, sign)));
}

Term Terms::WithoutDenominators(Term a) {
  constexpr int kMostDenominators = 4;
  for (int round = 0; round < kMostDenominators; ++round) {
    std::pair<Term, int> highest;
    for (const Summand& summand : nodes_[a.id].sum) {
      for (const auto& power : monomials_[summand.monomial]) {
        if (nodes_[power.first.id].kind == Kind::kReciprocal) highest = std::max(highest, power);
      }
    }
    if (highest.second <= 0) break;
    std::map<int, Sum> by_exponent;
    for (const Summand& summand : nodes_[a.id].sum) {
      Monomial rest = monomials_[summand.monomial];
      const auto place = std::ranges::find(rest, highest.first, &Monomial::value_type::first);
      const int exponent = place == rest.end() ? 0 : place->second;
      if (place != rest.end()) rest.erase(place);
      by_exponent[exponent].push_back({InternMonomial(rest), summand.factor});
    }
    std::vector<Term> parts;
    for (auto& [exponent, sum] : by_exponent) {
      parts.push_back(Multiply(FromSum(std::move(sum)), Power(nodes_[highest.first.id].arguments[0],
                                                              highest.second - exponent)));
    }
    a = Add(parts);
  }
  return a;
}

Term Terms::Root(Term a) {
  if (const std::optional<Number> value = ValueOf(a))
    return Constant(std::sqrt(std::max<Number>(*value, 0)));
  if (nodes_[a.id].may_be_infinite) return Atom(Kind::kRoot, a);
  const Factored parts = Factor(a, [](Term) { return false; });
  const Sum& sum = nodes_[parts.rest.id].sum;
  if (sum.size() == 1 && sum[0].factor == 1) {
    Monomial halved = monomials_[sum[0].monomial];
    if (std::ranges::all_of(halved, [](const auto& power) { return power.second % 2 == 0; })) {
      for (auto& power : halved) power.second /= 2;
      return Scale(Abs(FromMonomial(halved)), std::sqrt(parts.factor));
    }
  }
  return Scale(Atom(Kind::kRoot, parts.rest), std::sqrt(parts.factor));
}

Term Terms::Exp(Term a) {
  if (const auto split = InBranches(a, a, [this](Term one, Term) { return Exp(one); }))
    return *split;
  if (const int sign = SignOfInfinity(a)) return sign > 0 ? a : Constant(0);
  Monomial powers;
  Number factor = 1;
  for (const auto& [monomial, times] : nodes_[a.id].sum) {
    const Number size = std::abs(times);
    if (monomial == 0 && size < 1000) {
      factor = std::exp(times);
      continue;
    }
    const bool is_power = std::nearbyint(size) == size && size <= kLargestExponent;
    powers.emplace_back(Atom(Kind::kExp, FromSum({{monomial, is_power ? 1 : size}})),
                        static_cast<int>(is_power ? times : times / size));
  }
  std::ranges::sort(powers);
  return FromMonomial(powers, factor);
}

Term Terms::Log(Term a) {
  if (const auto split = InBranches(a, a, [this](Term one, Term) { return Log(one); }))
    return *split;
  if (const std::optional<Number> value = ValueOf(a))
    return Constant(*value < 0 ? 0 : std::log(*value));
  const auto [factor, common, rest] =
      Factor(a, [this](Term atom) { return nodes_[atom.id].is_positive; });
  std::vector<Term> parts = {Constant(std::log(factor)),
                             ValueOf(rest) ? Constant(0) : Atom(Kind::kLog, rest)};
  for (const auto& [atom, exponent] : common) {
    const Node& node = nodes_[atom.id];
    const Term logarithm = node.kind == Kind::kExp          ? node.arguments[0]
                           : node.kind == Kind::kReciprocal ? Negate(Log(node.arguments[0]))
                                                            : Atom(Kind::kLog, atom);
    parts.push_back(Scale(logarithm, exponent));
  }
  return Add(parts);
}

Term Terms::Floor(Term a) {
  if (const std::optional<Number> value = ValueOf(a)) return Constant(std::floor(*value));
  return nodes_[a.id].is_whole ? a : Atom(Kind::kFloor, a);
}

Term Terms::Wrapped(Term a, DType dtype) {
  const auto [low, high] = LimitsOf(dtype);
  a = Unwrapped(a, dtype);
  const Node& node = nodes_[a.id];
  if (std::ranges::any_of(node.sum, [](Summand s) { return std::abs(s.factor) > 0x1p64L; }))
    return Fail("an integer is too large");
  if (const std::optional<Number> value = ValueOf(a)) {
    const Number count = high - low + 1;
    const Number rest = std::fmod(*value, count);
    return Constant(rest < low ? rest + count : rest > high ? rest - count : rest);
  }
  return node.least >= low && node.most <= high ? a : Atom(Kind::kWrapped, a, dtype);
}

Term Terms::Unwrapped(Term a, DType dtype) const {
  const Node& node = nodes_[a.id];
  const bool is_as_wide = node.kind == Kind::kWrapped && BitWidth(node.dtype) >= BitWidth(dtype);
  return is_as_wide ? node.arguments[0] : a;
}

Term Terms::Rounded(Term a, DType dtype) {
  if (const auto split = InBranches(a, a, [&](Term one, Term) { return Rounded(one, dtype); }))
    return *split;
  if (const std::optional<Number> value = ValueOf(a))
    return Constant(RoundTo(dtype, static_cast<double>(*value)));
  const DType own = nodes_[a.id].dtype;
  const bool is_held = IsFloat(own) ? own == dtype || BitWidth(own) < BitWidth(dtype)
                                    : IsInteger(own) && LimitsOf(own).second * Epsilon(dtype) <= 2;
  return is_held ? a : Atom(Kind::kRounded, a, dtype);
}

}  // namespace graft::prove
