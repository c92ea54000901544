// Interning, and the arithmetic of polynomials.
#include "tools/prove/terms/terms.h"

#include <algorithm>
#include <cmath>

namespace graft::prove {
namespace {

using Kind = Terms::Kind;

// A product with more summands than this is not multiplied out.
constexpr size_t kLongestProduct = 600;
constexpr Number kExactIntegers = 0x1p64L;
constexpr std::string_view kInfiniteArithmetic = "it computes with an infinity";

template <typename T>
void AppendBytes(std::string& key, T value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

bool IsWhole(Number value) { return std::nearbyint(value) == value; }

Terms::Monomial Product(const Terms::Monomial& a, const Terms::Monomial& b) {
  Terms::Monomial product = a;
  for (const auto& [atom, exponent] : b) {
    const auto place = std::ranges::lower_bound(product, atom, {}, [](auto p) { return p.first; });
    if (place == product.end() || place->first != atom)
      product.insert(place, {atom, exponent});
    else if (place->second == -exponent)
      product.erase(place);
    else
      place->second += exponent;
  }
  return product;
}

}  // namespace

std::pair<Number, Number> LimitsOf(DType dtype) {
  const Number count = std::ldexp(1.0L, BitWidth(dtype));
  return IsSigned(dtype) ? std::pair(-count / 2, count / 2 - 1) : std::pair(0.0L, count - 1);
}

Terms::Terms(Number tolerance) : tolerance_(tolerance) {
  InternMonomial({});
  Intern({Kind::kTrue});
  Intern({Kind::kNot, {kTrue}});
}

void Terms::Restart(int64_t steps) {
  failure_.clear();
  step_limit_ = steps_ + steps;
}

Term Terms::Fail(std::string_view why) {
  if (failure_.empty()) failure_ = why;
  return Intern({Kind::kSum});
}

bool Terms::Spend(int64_t steps) {
  steps_ += steps;
  if (steps_ > step_limit_) Fail("its terms grow too large");
  return failure_.empty();
}

uint32_t Terms::InternMonomial(const Monomial& monomial) {
  const auto [entry, is_new] = monomial_ids_.try_emplace(monomial, monomials_.size());
  if (is_new) monomials_.push_back(monomial);
  return entry->second;
}

Term Terms::Intern(Node node) {
  key_.clear();
  AppendBytes(key_, node.kind);
  AppendBytes(key_, node.dtype);
  AppendBytes(key_, node.detail);
  for (const Term argument : node.arguments) AppendBytes(key_, argument.id);
  for (const auto& [monomial, factor] : node.sum) {
    // A long double has padding, so it goes in as its exponent and two doubles.
    int exponent = 0;
    const Number digits = std::frexp(factor, &exponent);
    AppendBytes(key_, monomial);
    AppendBytes(key_, exponent);
    AppendBytes(key_, static_cast<double>(digits));
    AppendBytes(key_, static_cast<float>(digits - static_cast<double>(digits)));
  }
  steps_ += 1 + std::ssize(node.arguments);
  const auto [entry, is_new] = ids_.try_emplace(key_, Term{static_cast<uint32_t>(nodes_.size())});
  if (!is_new) return entry->second;
  Describe(node);
  if (node.is_whole) Bound(node);
  if (node.kind != Kind::kSum && !node.is_truth && !node.may_be_infinite)
    node.sum = {{InternMonomial({{entry->second, 1}}), 1}};
  nodes_.push_back(std::move(node));
  return entry->second;
}

Term Terms::Atom(Kind kind, Term argument, DType dtype) {
  if (nodes_[argument.id].may_be_infinite) return Fail(kInfiniteArithmetic);
  return Intern({.kind = kind, .arguments = {argument}, .dtype = dtype});
}

// Works out what is plain from the node's form.
void Terms::Describe(Node& node) const {
  const auto values = std::span(node.arguments).subspan(node.kind == Kind::kChoice);
  const auto all = [&](bool Node::* fact) {
    return std::ranges::all_of(values, [&](Term t) { return nodes_[t.id].*fact; });
  };
  const auto any = [&](bool Node::* fact) {
    return std::ranges::any_of(values, [&](Term t) { return nodes_[t.id].*fact; });
  };
  switch (node.kind) {
    case Kind::kSum:
      node.is_whole = node.is_not_negative = true;
      for (const auto& [monomial, factor] : node.sum) {
        bool is_positive = factor > 0;
        node.is_whole &= IsWhole(factor);
        node.is_not_negative &= factor > 0;
        for (const auto& [atom, exponent] : monomials_[monomial]) {
          node.is_whole &= exponent > 0 && nodes_[atom.id].is_whole;
          node.is_not_negative &= exponent % 2 == 0 || nodes_[atom.id].is_not_negative;
          is_positive &= nodes_[atom.id].is_positive;
        }
        node.is_positive |= is_positive;
      }
      node.is_positive &= node.is_not_negative;
      break;
    case Kind::kUnknown:
    case Kind::kFunction:
    case Kind::kWrapped:
      node.is_truth = node.dtype == DType::kBool;
      node.is_whole = IsInteger(node.dtype);
      node.is_not_negative = IsUnsigned(node.dtype);
      break;
    case Kind::kChoice:
    case Kind::kGroup:
    case Kind::kReciprocal:
      node.is_whole = node.kind != Kind::kReciprocal && all(&Node::is_whole);
      node.is_positive = all(&Node::is_positive);
      node.is_not_negative = all(&Node::is_not_negative);
      node.may_be_infinite = any(&Node::may_be_infinite);
      break;
    case Kind::kMax:
      node.is_whole = all(&Node::is_whole);
      node.is_positive = any(&Node::is_positive);
      node.is_not_negative = any(&Node::is_not_negative) || node.detail != 0;
      break;
    case Kind::kRoot:
    case Kind::kExp:
      node.is_positive = node.kind == Kind::kExp || all(&Node::is_positive);
      node.is_not_negative = true;
      break;
    case Kind::kFloor:
    case Kind::kRounded:
      node.is_whole = node.kind == Kind::kFloor || all(&Node::is_whole);
      node.is_not_negative = all(&Node::is_not_negative);
      break;
    case Kind::kLog:
      break;
    case Kind::kInfinity:
      node.may_be_infinite = true;
      break;
    case Kind::kTrue:
    case Kind::kNot:
    case Kind::kAnd:
    case Kind::kNegative:
    case Kind::kZero:
      node.is_truth = true;
      break;
  }
}

void Terms::Bound(Node& node) const {
  if (IsInteger(node.dtype)) std::tie(node.least, node.most) = LimitsOf(node.dtype);
  if (node.kind == Kind::kChoice || node.kind == Kind::kMax) {
    std::swap(node.least, node.most);
    for (const Term one : std::span(node.arguments).subspan(node.kind == Kind::kChoice)) {
      node.least = std::min(node.least, nodes_[one.id].least);
      node.most = std::max(node.most, nodes_[one.id].most);
    }
  }
  if (node.kind != Kind::kSum) return;
  Number least = 0;
  Number most = 0;
  for (const auto& [monomial, factor] : node.sum) {
    const Monomial& atoms = monomials_[monomial];
    if (atoms.size() > 1 || (atoms.size() == 1 && atoms[0].second != 1)) return;
    const Number a = factor * (atoms.empty() ? 1 : nodes_[atoms[0].first.id].least);
    const Number b = factor * (atoms.empty() ? 1 : nodes_[atoms[0].first.id].most);
    least += std::min(a, b);
    most += std::max(a, b);
    if (!(std::max({-a, a, -b, b, -least, most}) < kExactIntegers)) return;
  }
  node.least = least;
  node.most = most;
}

std::optional<Number> Terms::ValueOf(Term term) const {
  if (term == kTrue || term == kFalse) return term == kTrue;
  const Node& node = nodes_[term.id];
  if (node.kind == Kind::kInfinity) return node.detail * HUGE_VALL;
  if (node.kind != Kind::kSum) return std::nullopt;
  if (node.sum.empty()) return 0;
  return node.sum.back().monomial == 0 ? std::optional(node.sum[0].factor) : std::nullopt;
}

std::vector<Term> Terms::PartsOf(Term term) const {
  const Node& node = nodes_[term.id];
  std::vector<Term> parts(node.arguments.begin(), node.arguments.end());
  if (node.kind != Kind::kSum) return parts;
  for (const Summand& summand : node.sum) {
    for (const auto& [atom, exponent] : monomials_[summand.monomial]) parts.push_back(atom);
  }
  return parts;
}

const std::vector<Term>& Terms::UnknownsIn(Term term) {
  if (const auto known = unknowns_.find(term); known != unknowns_.end()) return *known->second;
  std::vector<Term> found;
  if (nodes_[term.id].kind == Kind::kUnknown) found.push_back(term);
  std::vector<Term> parts = PartsOf(term);
  std::ranges::sort(parts);
  parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
  for (const Term part : parts) std::ranges::copy(UnknownsIn(part), std::back_inserter(found));
  steps_ += std::ssize(found) / 8;
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return *(unknowns_[term] = std::make_unique<std::vector<Term>>(std::move(found)));
}

Number Terms::Snapped(Number factor) {
  const Number size = std::abs(factor);
  const Number whole = std::nearbyint(size);
  if (size == whole) return factor;
  // Beyond this an integer is near every number.
  const bool may_be_whole = size * tolerance_ < 1e-3L;
  if (may_be_whole && std::abs(size - whole) <= tolerance_ * size) return std::nearbyint(factor);
  // With a wide tolerance, 0.1666667 must become a sixth before it is multiplied by three.
  for (int denominator = 2; may_be_whole && tolerance_ > 1e-9L && denominator <= 12;
       ++denominator) {
    const Number fraction = std::nearbyint(factor * denominator) / denominator;
    if (std::abs(fraction - factor) <= tolerance_ * size) return fraction;
  }
  const auto near = fractions_.lower_bound(size * (1 - tolerance_));
  if (near != fractions_.end() && *near <= size * (1 + tolerance_))
    return std::copysign(*near, factor);
  fractions_.insert(size);
  return factor;
}

Term Terms::FromSum(Sum sum) {
  if (!Spend(std::ssize(sum))) return Fail("");
  std::ranges::sort(sum, {}, &Summand::monomial);
  size_t kept = 0;
  for (size_t i = 0; i < sum.size();) {
    Summand total = {sum[i].monomial, 0};
    Number fractions = 0;
    for (; i < sum.size() && sum[i].monomial == total.monomial; ++i) {
      const Number before = total.factor;
      const Number factor = sum[i].factor;
      total.factor += factor;
      if (!IsWhole(factor)) fractions += std::abs(factor);
      const bool is_lost = total.factor - before != factor || total.factor - factor != before;
      if (is_lost && std::abs(total.factor) >= kExactIntegers / 4)
        return Fail("it adds numbers of too different sizes");
    }
    if (!std::isfinite(total.factor)) return Fail("a number is too large");
    if (std::abs(total.factor) <= fractions * tolerance_ / 2) continue;
    total.factor = Snapped(total.factor);
    sum[kept++] = total;
  }
  sum.resize(kept);
  if (kept == 1 && sum[0].factor == 1) {
    const Monomial& only = monomials_[sum[0].monomial];
    if (only.size() == 1 && only[0].second == 1) return only[0].first;
  }
  return Intern({.kind = Kind::kSum, .sum = std::move(sum)});
}

Term Terms::FromMonomial(const Monomial& monomial, Number factor) {
  return FromSum({{InternMonomial(monomial), factor}});
}

Term Terms::Constant(Number value) {
  if (std::isnan(value)) return Fail("it computes with NaN");
  if (std::isinf(value)) return Intern({.kind = Kind::kInfinity, .detail = value > 0 ? 1 : -1});
  return FromSum({{0, value}});
}

Term Terms::Unknown(int64_t name, DType dtype) {
  return Intern({.kind = Kind::kUnknown, .detail = name, .dtype = dtype});
}

Term Terms::Function(std::string_view name, std::span<const Term> arguments, DType dtype) {
  if (std::ranges::any_of(arguments, [&](Term t) { return nodes_[t.id].may_be_infinite; }))
    return Fail(kInfiniteArithmetic);
  const auto [entry, is_new] = name_ids_.try_emplace(std::string(name), names_.size());
  if (is_new) names_.emplace_back(name);
  return Intern({Kind::kFunction, {arguments.begin(), arguments.end()}, entry->second, dtype});
}

int Terms::SignOfInfinity(Term a) const {
  return nodes_[a.id].kind == Kind::kInfinity ? static_cast<int>(nodes_[a.id].detail) : 0;
}

std::optional<Term> Terms::InBranches(Term a, Term b, absl::FunctionRef<Term(Term, Term)> apply) {
  for (const bool is_first : {true, false}) {
    const Node& node = nodes_[(is_first ? a : b).id];
    if (node.kind != Kind::kChoice || !node.may_be_infinite) continue;
    if (!Spend(1)) return Fail("");
    const auto on = [&](Term branch) { return is_first ? apply(branch, b) : apply(a, branch); };
    return Choice(node.arguments[0], on(node.arguments[1]), on(node.arguments[2]));
  }
  return std::nullopt;
}

Term Terms::Add(std::span<const Term> terms) {
  Sum sum;
  std::vector<Term> infinite;
  for (const Term term : terms) {
    const Node& node = nodes_[term.id];
    if (node.may_be_infinite) infinite.push_back(term);
    sum.insert(sum.end(), node.sum.begin(), node.sum.end());
  }
  Term total = FromSum(std::move(sum));
  for (const Term term : infinite) {
    if (const auto split = InBranches(total, term, [this](Term a, Term b) { return Add(a, b); }))
      total = *split;
    else
      total = SignOfInfinity(total) == -SignOfInfinity(term) ? Fail(kInfiniteArithmetic) : term;
  }
  return total;
}

Term Terms::Scale(Term a, Number factor) {
  if (factor == 1) return a;
  if (const auto split = InBranches(a, a, [&](Term one, Term) { return Scale(one, factor); }))
    return *split;
  if (const int sign = SignOfInfinity(a)) return Constant(sign * factor * HUGE_VALL);
  Sum sum = nodes_[a.id].sum;
  for (Summand& summand : sum) summand.factor *= factor;
  return FromSum(std::move(sum));
}

Term Terms::Multiply(Term a, Term b) {
  for (const auto& [factor, other] : {std::pair(a, b), std::pair(b, a)}) {
    const std::optional<Number> value = ValueOf(factor);
    if (value && std::isfinite(*value)) return Scale(other, *value);
  }
  if (nodes_[a.id].may_be_infinite || nodes_[b.id].may_be_infinite)
    return Fail(kInfiniteArithmetic);
  const Sum& left = nodes_[a.id].sum;
  const Sum& right = nodes_[b.id].sum;
  if (left.size() > 1 && right.size() > 1 && left.size() * right.size() > kLongestProduct)
    return Multiply(Atom(Kind::kGroup, a), Atom(Kind::kGroup, b));
  Sum sum;
  sum.reserve(left.size() * right.size());
  for (const Summand& x : left) {
    for (const Summand& y : right) {
      sum.push_back({InternMonomial(Product(monomials_[x.monomial], monomials_[y.monomial])),
                     x.factor * y.factor});
    }
  }
  return WithoutSquaredRoots(FromSum(std::move(sum)));
}

Term Terms::WithoutSquaredRoots(Term a) {
  const auto is_square = [this](const std::pair<Term, int>& power) {
    return nodes_[power.first.id].kind == Kind::kRoot && std::abs(power.second) > 1;
  };
  const auto has_square = [&](const Summand& summand) {
    return std::ranges::any_of(monomials_[summand.monomial], is_square);
  };
  if (std::ranges::none_of(nodes_[a.id].sum, has_square)) return a;
  std::vector<Term> parts;
  for (const Summand& summand : nodes_[a.id].sum) {
    Monomial rest;
    Term squares = Constant(1);
    for (auto power : monomials_[summand.monomial]) {
      if (is_square(power)) {
        squares = Multiply(squares, Power(nodes_[power.first.id].arguments[0], power.second / 2));
        power.second %= 2;
      }
      if (power.second != 0) rest.push_back(power);
    }
    parts.push_back(Multiply(FromMonomial(rest, summand.factor), squares));
  }
  return Add(parts);
}

Term Terms::Power(Term a, int exponent) {
  if (exponent < 0) a = Reciprocal(a);
  Term power = Constant(1);
  for (int i = 0; i < std::abs(exponent); ++i) power = Multiply(power, a);
  return power;
}

// `a` is not zero.
Terms::Factored Terms::Factor(Term a, absl::FunctionRef<bool(Term atom)> may_move) {
  Sum sum = nodes_[a.id].sum;
  std::map<Term, std::pair<int, size_t>> atoms;  // The least exponent, and how many have the atom.
  for (const Summand& summand : sum) {
    for (const auto& [atom, exponent] : monomials_[summand.monomial]) {
      auto& [least, count] = atoms.try_emplace(atom, exponent, 0).first->second;
      least = std::min(least, exponent);
      ++count;
    }
  }
  Monomial common;
  Monomial inverse;
  for (const auto& [atom, seen] : atoms) {
    const int exponent = seen.second == sum.size() ? seen.first : std::min(seen.first, 0);
    if (exponent == 0 || !may_move(atom)) continue;
    common.emplace_back(atom, exponent);
    inverse.emplace_back(atom, -exponent);
  }
  for (Summand& summand : sum)
    summand.monomial = InternMonomial(Product(monomials_[summand.monomial], inverse));
  const Number factor = std::abs(std::ranges::min(sum, {}, &Summand::monomial).factor);
  for (Summand& summand : sum) summand.factor /= factor;
  return {factor, std::move(common), WithoutSquaredRoots(FromSum(std::move(sum)))};
}

}  // namespace graft::prove
