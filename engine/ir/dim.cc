#include "engine/ir/dim.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <iterator>
#include <tuple>

#include "engine/base/text.h"

namespace graft {
namespace {

// Starts the name of a symbol that graft made up. Formats reject no name for starting with it,
// so Symbol() gives up on those that do.
constexpr char kMadeUp = '\0';
constexpr size_t kMaxTerms = 16;
constexpr size_t kMaxFactors = 8;
constexpr size_t kMaxDerivedText = 1024;
constexpr std::string_view kMinimum = "min(";

int64_t FloorQuotient(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }

// Arithmetic on bounds, which stops at the two numbers that stand for no bound.
int64_t Saturated(__int128 value) {
  return static_cast<int64_t>(std::clamp<__int128>(value, INT64_MIN, INT64_MAX));
}

// Returns the bounds of `constant` plus the terms, or minus them, by bounding each term alone. No
// coefficient that is `negated` may be INT64_MIN.
Dim::Bounds SumOfBounds(int64_t constant, const auto& terms, bool negated) {
  Dim::Bounds sum = {constant, constant};
  for (const auto& [product, written] : terms) {
    const int64_t coefficient = negated ? -written : written;
    int64_t least = 1;
    int64_t most = 1;
    for (const auto& factor : product) {
      least = Saturated(__int128{least} * factor.least);
      most = Saturated(__int128{most} * factor.most);
    }
    // The product is not negative, so its least value bounds the term on the side of zero.
    int64_t& near = coefficient > 0 ? sum.least : sum.most;
    int64_t& far = coefficient > 0 ? sum.most : sum.least;
    const int64_t open = coefficient > 0 ? INT64_MAX : INT64_MIN;
    if (near != ~open) near = Saturated(near + __int128{coefficient} * least);
    far = far == open || most == INT64_MAX ? open : Saturated(far + __int128{coefficient} * most);
  }
  return sum;
}

}  // namespace

Dim::Factor Dim::Factor::Named(std::string name, std::vector<Dim> broadcast_from) {
  const uint64_t hash = std::hash<std::string>()(name);
  return {
      std::make_shared<const Identity>(Identity{std::move(name), hash, std::move(broadcast_from)})};
}

bool Dim::Factor::operator==(const Factor& other) const {
  return std::tie(ordinal, least, most) == std::tie(other.ordinal, other.least, other.most) &&
         (identity == other.identity ||
          (identity->hash == other.identity->hash && name() == other.name()));
}

std::strong_ordering Dim::Factor::operator<=>(const Factor& other) const {
  if (identity != other.identity) {
    if (const std::strong_ordering order = name() <=> other.name(); std::is_neq(order))
      return order;
  }
  return std::tie(ordinal, least, most) <=> std::tie(other.ordinal, other.least, other.most);
}

Dim Dim::Atom(Factor factor) {
  Terms terms(1);
  terms[0].first.push_back(std::move(factor));
  terms[0].second = 1;
  return FromTerms(std::move(terms));
}

std::optional<std::string> Dim::Derived(std::string_view text, std::span<const Dim> operands) {
  // The symbols follow, with their lengths, so that the name is unambiguous whatever theirs are.
  std::string name = Cat(kMadeUp, text, kMadeUp);
  for (const Dim& operand : operands) {
    if (operand.is_unknown()) return std::nullopt;
    for (const auto& term : operand.AllTerms()) {
      for (const Factor& factor : term.first)
        Append(name, factor.name().size(), ' ', factor.name(), factor.ordinal, ' ');
      name += '+';
    }
  }
  if (name.size() > kMaxDerivedText) return std::nullopt;
  return name;
}

Dim Dim::Symbol(std::string_view name) { return Namesake(name, 1); }

Dim Dim::Namesake(std::string_view name, uint32_t ordinal) {
  if (name.empty() || name[0] == kMadeUp) return {};
  Factor factor = Factor::Named(std::string(name));
  factor.ordinal = ordinal;
  return Atom(std::move(factor));
}

Dim Dim::Unnamed(std::string_view text, uint64_t id) {
  return Atom(Factor::Named(Cat(kMadeUp, text, kMadeUp, id)));
}

const Dim::Factor* Dim::AsFactor() const {
  if (terms_ == nullptr || constant_ != 0 || terms_->size() != 1) return nullptr;
  const auto& [product, coefficient] = terms_->front();
  return coefficient == 1 && product.size() == 1 ? product.data() : nullptr;
}

const std::string* Dim::symbol() const {
  const Factor* factor = AsFactor();
  return factor != nullptr && factor->name()[0] != kMadeUp ? &factor->name() : nullptr;
}

Dim Dim::FromTerms(Terms terms) {
  if (terms.size() > 1) std::ranges::sort(terms);
  Dim result(0);
  size_t kept = 0;
  for (size_t i = 0; i < terms.size();) {
    auto& [product, sum] = terms[i];
    if (product.size() > kMaxFactors) return {};
    const size_t first = i;
    for (++i; i < terms.size() && terms[i].first == product; ++i) {
      if (__builtin_add_overflow(sum, terms[i].second, &sum)) return {};
    }
    if (product.empty()) {
      result.constant_ = sum;
    } else if (sum != 0) {
      std::swap(terms[kept++], terms[first]);
    }
  }
  if (kept > kMaxTerms) return {};
  terms.resize(kept);
  if (kept > 0) result.terms_ = std::make_shared<const Terms>(std::move(terms));
  return result;
}

Dim::Terms Dim::AllTerms() const {
  Terms all;
  if (constant_ != 0) all.push_back({{}, constant_});
  if (terms_ != nullptr) all.insert(all.end(), terms_->begin(), terms_->end());
  return all;
}

Dim::Bounds Dim::TermwiseBounds() const {
  if (is_unknown()) return {};
  return terms_ == nullptr ? Bounds{constant_, constant_} : SumOfBounds(constant_, *terms_, false);
}

Dim::Bounds Dim::bounds() const {
  const Bounds plain = TermwiseBounds();
  const auto is_raised = [](const auto& term) {
    return std::ranges::any_of(term.first, [](const Factor& factor) { return factor.least > 0; });
  };
  if (terms_ == nullptr || terms_->size() == 1 || std::ranges::none_of(*terms_, is_raised))
    return plain;
  // Counting each symbol from its least value lets terms cancel: n*m - n is not negative if m >= 1.
  const Bounds shifted = Substituted([](const Dim& symbol) {
                           Factor factor = *symbol.AsFactor();
                           const int64_t least = std::exchange(factor.least, 0);
                           if (factor.most != INT64_MAX) factor.most -= least;
                           return Atom(std::move(factor)) + least;
                         }).TermwiseBounds();
  return {std::max(plain.least, shifted.least), std::min(plain.most, shifted.most)};
}

Dim Dim::Within(Bounds limits) const {
  Factor factor = *AsFactor();
  factor.least = std::max(factor.least, limits.least);
  factor.most = std::min(factor.most, limits.most);
  return factor.least == factor.most ? Dim(factor.least) : Atom(std::move(factor));
}

Dims Dim::Symbols() const {
  if (AsFactor() != nullptr) return {*this};
  Dims symbols;
  if (terms_ == nullptr) return symbols;
  for (const auto& term : *terms_) {
    for (const Factor& factor : term.first) {
      if (Dim symbol = Atom(factor); std::ranges::count(symbols, symbol) == 0)
        symbols.push_back(std::move(symbol));
    }
  }
  return symbols;
}

Dim Dim::Substituted(absl::FunctionRef<Dim(const Dim&)> value) const {
  if (terms_ == nullptr) return *this;
  if (AsFactor() != nullptr) return value(*this);
  Dim sum = constant_;
  for (const auto& [factors, coefficient] : *terms_) {
    Dim product = coefficient;
    for (const Factor& factor : factors) product = product * value(Atom(factor));
    sum = sum + product;
  }
  return sum;
}

Dim operator+(const Dim& a, const Dim& b) {
  if (a.is_unknown() || b.is_unknown()) return {};
  if (a.is_number() || b.is_number()) {
    Dim sum = a.is_number() ? b : a;
    return __builtin_add_overflow(a.constant_, b.constant_, &sum.constant_) ? Dim() : sum;
  }
  Dim::Terms terms = a.AllTerms();
  std::ranges::move(b.AllTerms(), std::back_inserter(terms));
  return Dim::FromTerms(std::move(terms));
}

Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }

Dim operator*(const Dim& a, const Dim& b) {
  if (a.Is(0) || b.Is(0)) return 0;
  if (a.is_unknown() || b.is_unknown()) return {};
  int64_t coefficient = 0;
  if (a.is_number() && b.is_number()) {
    return __builtin_mul_overflow(a.constant_, b.constant_, &coefficient) ? Dim() : coefficient;
  }
  if (a.Is(1) || b.Is(1)) return a.Is(1) ? b : a;
  Dim::Terms terms;
  const Dim::Factors none;
  // Calls `visit` on each term until it returns false, and returns whether it never did.
  const auto all_terms = [&none](const Dim& dim, auto visit) {
    return (dim.constant_ == 0 || visit(none, dim.constant_)) &&
           (dim.terms_ == nullptr || std::ranges::all_of(*dim.terms_, [&](const auto& term) {
              return visit(term.first, term.second);
            }));
  };
  const bool fits = all_terms(a, [&](const Dim::Factors& left, int64_t m) {
    return all_terms(b, [&](const Dim::Factors& right, int64_t n) {
      auto& [product, factor] = terms.emplace_back();
      product.reserve(left.size() + right.size());
      std::ranges::merge(left, right, std::back_inserter(product));
      return !__builtin_mul_overflow(m, n, &factor);
    });
  });
  return fits ? Dim::FromTerms(std::move(terms)) : Dim();
}

Dim ExactDiv(const Dim& a, const Dim& b) {
  if (a.is_unknown() || b.is_unknown() || b.Is(0)) return {};
  if (b.Is(-1)) return a * -1;
  if (a.Is(0)) return 0;
  // Most sizes are one term: a number times some symbols.
  const auto is_one_term = [](const Dim& dim) {
    return dim.terms_ == nullptr || (dim.constant_ == 0 && dim.terms_->size() == 1);
  };
  if (is_one_term(a) && is_one_term(b)) {
    const Dim::Factors none;
    const Dim::Factors& dividend = a.terms_ ? a.terms_->front().first : none;
    const Dim::Factors& divisor = b.terms_ ? b.terms_->front().first : none;
    const int64_t m = a.terms_ ? a.terms_->front().second : a.constant_;
    const int64_t n = b.terms_ ? b.terms_->front().second : b.constant_;
    if (m == INT64_MIN || m % n != 0 || !std::ranges::includes(dividend, divisor)) return {};
    if (dividend.size() == divisor.size()) return m / n;
    if (b.Is(1)) return a;
    Dim::Terms terms(1);
    std::ranges::set_difference(dividend, divisor, std::back_inserter(terms[0].first));
    terms[0].second = m / n;
    return Dim::FromTerms(std::move(terms));
  }
  // Long division, always by the term of the highest degree.
  const auto leading = [](const Dim& dim) {
    return std::ranges::max(dim.AllTerms(), [](const auto& x, const auto& y) {
      return x.first.size() != y.first.size() ? x.first.size() < y.first.size() : x.first > y.first;
    });
  };
  const auto [divisor, n] = leading(b);
  Dim quotient = 0;
  Dim rest = a;
  for (size_t step = 0; step <= kMaxTerms && !rest.is_unknown(); ++step) {
    if (rest.Is(0)) return quotient;
    const auto [dividend, m] = leading(rest);
    if (m == INT64_MIN || m % n != 0 || !std::ranges::includes(dividend, divisor)) break;
    Dim::Factors product;
    std::ranges::set_difference(dividend, divisor, std::back_inserter(product));
    const Dim term = Dim::FromTerms({{std::move(product), m / n}});
    quotient = quotient + term;
    rest = rest - term * b;
  }
  return {};
}

Dim FloorDiv(const Dim& a, const Dim& b) {
  if (Dim exact = ExactDiv(a, b); !exact.is_unknown()) return exact;
  if (a.is_unknown() || !b.is_number() || b.Is(0) || b.Is(-1)) return {};
  const int64_t n = b.number();
  if (a.is_number()) return FloorQuotient(a.number(), n);
  if (n < 0) return {};
  // Whole multiples of n leave the quotient, so that equal quotients are written alike.
  const Dim whole = FloorQuotient(a.constant_, n);
  const Dim rest = a - whole * n;
  if (rest.is_unknown()) return {};
  if (Dim exact = ExactDiv(rest - rest.constant_, n); !exact.is_unknown()) return exact + whole;
  const Dim::Bounds bounds = rest.bounds();
  auto quotient = Dim::Derived(Cat("floor((", rest.ToString(), ")/", n, ')'), {&rest, 1});
  if (bounds.least < 0 || !quotient) return {};
  const int64_t most = bounds.most == INT64_MAX ? INT64_MAX : bounds.most / n;
  return Dim::Atom(Dim::Factor::Named(*std::move(quotient))).Within({bounds.least / n, most}) +
         whole;
}

Dim Min(const Dim& a, const Dim& b) {
  if (const std::optional<bool> less = Less(a, b)) return *less ? a : b;
  if (const std::optional<bool> less = Less(b, a)) return *less ? b : a;
  const Dim gap = a - b;
  if (gap.is_unknown()) return {};
  // What the two share stays outside, which leaves a minimum that cannot be negative.
  Dim::Terms positive = gap.AllTerms();
  std::erase_if(positive, [](const auto& term) { return term.second < 0; });
  const Dim more = Dim::FromTerms(std::move(positive));
  const Dim less = more - gap;
  const bool swap = less.is_number() || (!more.is_number() && less.ToString() < more.ToString());
  const Dim& first = swap ? less : more;
  const Dim& second = swap ? more : less;
  const std::string text = Cat(kMinimum, first.ToString(), ", ", second.ToString(), ')');
  std::optional<std::string> minimum = Dim::Derived(text, Dims{first, second});
  if (!minimum) return {};
  const Dim::Bounds x = first.bounds();
  const Dim::Bounds y = second.bounds();
  return a - more +
         Dim::Atom(Dim::Factor::Named(*std::move(minimum)))
             .Within({std::min(x.least, y.least), std::min(x.most, y.most)});
}

Dim BroadcastSize(const Dim& a, const Dim& b) {
  // Broadcasting is associative and idempotent, so one symbol serves a set of sizes.
  Dims parts;
  for (const Dim* size : {&a, &b}) {
    const Dim::Factor* factor = size->AsFactor();
    const bool is_broadcast = factor != nullptr && !factor->identity->broadcast_from.empty();
    for (const Dim& part : is_broadcast ? factor->identity->broadcast_from : Dims{*size}) {
      if (std::ranges::count(parts, part) == 0) parts.push_back(part);
    }
  }
  std::ranges::sort(parts, {}, &Dim::AllTerms);
  const std::string text = Cat("broadcast(", Join(parts, ", ", std::mem_fn(&Dim::ToString)), ')');
  std::optional<std::string> name = Dim::Derived(text, parts);
  if (!name) return {};
  Dim::Factor size = Dim::Factor::Named(*std::move(name), parts);
  size.least = INT64_MAX;
  size.most = 0;
  for (const Dim& part : parts) {
    size.least = std::clamp<int64_t>(part.bounds().least, 0, size.least);
    size.most = std::max(part.bounds().most, size.most);
  }
  return Dim::Atom(std::move(size));
}

bool Dim::VanishesWith(const Dim& size) const {
  if (!ExactDiv(*this, size).is_unknown()) return true;
  const Factor* factor = AsFactor();
  return factor != nullptr &&
         std::ranges::any_of(factor->identity->broadcast_from,
                             [&](const Dim& part) { return part.VanishesWith(size); });
}

std::optional<int64_t> Dim::CapOn(const Dim& size) const {
  // A minimum is written with its number first.
  const std::string text = ToString();
  int64_t cap = 0;
  if (!text.starts_with(kMinimum)) return std::nullopt;
  std::from_chars(text.data() + kMinimum.size(), text.data() + text.size(), cap);
  return Min(size, cap) == *this ? std::optional(cap) : std::nullopt;
}

std::optional<bool> Equal(const Dim& a, const Dim& b) {
  if (a.is_number() && b.is_number()) return a.constant_ == b.constant_;
  if (a.is_unknown() || b.is_unknown()) return std::nullopt;
  if (a == b) return true;
  if (Less(a, b).value_or(false) || Less(b, a).value_or(false)) return false;
  return std::nullopt;
}

std::optional<bool> Less(const Dim& a, const Dim& b) {
  if (a.is_number() && b.is_number()) return a.constant_ < b.constant_;
  const auto bounds_of_gap = [&]() -> Dim::Bounds {
    // A number and one term are the commonest case, which needs no new polynomial.
    const Dim::Terms* terms = a.is_number()   ? b.terms_.get()
                              : b.is_number() ? a.terms_.get()
                                              : nullptr;
    int64_t constant = 0;
    if (terms == nullptr || terms->size() > 1 || terms->front().second == INT64_MIN ||
        a.constant_ == INT64_MIN || __builtin_sub_overflow(b.constant_, a.constant_, &constant))
      return (b - a).bounds();
    return SumOfBounds(constant, *terms, /*negated=*/b.is_number());
  };
  const Dim::Bounds gap = bounds_of_gap();
  if (gap.least > 0) return true;
  if (gap.most <= 0) return false;
  return std::nullopt;
}

bool Dim::operator==(const Dim& other) const {
  if (known_ != other.known_ || constant_ != other.constant_) return false;
  return terms_ == other.terms_ || (terms_ && other.terms_ && *terms_ == *other.terms_);
}

uint64_t Dim::Hash() const {
  uint64_t hash = static_cast<uint64_t>(constant_) * 2 + known_;
  if (terms_ == nullptr) return hash;
  for (const auto& [product, coefficient] : *terms_) {
    hash = hash * 31 + coefficient;
    for (const Factor& factor : product) hash = hash * 31 + factor.identity->hash + factor.ordinal;
  }
  return hash;
}

std::string Dim::ToString() const {
  if (is_unknown()) return "?";
  if (is_number()) return Cat(constant_);
  const auto shown = [](const Factor& factor) {
    const std::string& name = factor.name();
    if (name[0] == kMadeUp) return name.substr(1, name.find(kMadeUp, 1) - 1);
    return factor.ordinal == 1 ? name : Cat(name, '#', factor.ordinal);
  };
  std::string text = Join(*terms_, " + ", [&](const auto& term) {
    return Cat(term.second == 1 ? "" : Cat(term.second, '*'), Join(term.first, "*", shown));
  });
  if (constant_ != 0) Append(text, " + ", constant_);
  return text;
}

Dim Product(const Dims& dims) {
  Dim product = 1;
  // Numbers multiply quickly only until a symbol joins them.
  for (const bool numbers : {true, false}) {
    for (const Dim& dim : dims) {
      if (dim.is_number() == numbers) product = product * dim;
    }
  }
  return product;
}

std::optional<std::vector<int64_t>> Numbers(const Dims& dims) {
  std::vector<int64_t> numbers;
  for (const Dim& dim : dims) {
    if (!dim.is_number()) return std::nullopt;
    numbers.push_back(dim.number());
  }
  return numbers;
}

}  // namespace graft
