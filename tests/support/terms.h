// Computes terms with numbers, to hold their normal forms and the operators' formulas to the truth.
#pragma once

#include <cmath>
#include <functional>

#include "tools/prove/terms/terms.h"

namespace graft::testing {

// Gives 0 or 1 for a truth, and NaN for a function that terms do not know.
class TermValues {
 public:
  using Number = prove::Number;
  using Term = prove::Term;

  TermValues(const prove::Terms& terms, std::function<Number(int64_t name)> unknown)
      : terms_(terms), unknown_(std::move(unknown)) {}

  Number operator()(Term term) {
    if (const auto known = values_.find(term); known != values_.end()) return known->second;
    const Number value = Compute(term);
    return values_[term] = value;
  }

 private:
  Number Compute(Term term) {
    using Kind = prove::Terms::Kind;
    const prove::Terms::Node& node = terms_[term];
    const auto x = [&](size_t i = 0) { return (*this)(node.arguments[i]); };
    Number total = node.kind == Kind::kAnd ? 1 : node.kind == Kind::kMax ? -HUGE_VALL : 0;
    switch (node.kind) {
      case Kind::kSum:
        for (auto [monomial, product] : node.sum) {
          for (const auto& [atom, exponent] : terms_.monomial(monomial))
            product *= std::pow((*this)(atom), exponent);
          total += product;
        }
        return total;
      case Kind::kUnknown:
        return unknown_(node.detail);
      case Kind::kFunction: {
        const std::string& name = terms_.function_name(term);
        if (name == "quotient") return std::floor(x() / x(1));
        if (name == "remainder") return std::fmod(x(), x(1));
        if (name == "times") return x() * x(1);
        if (name == "taken") return std::ceil(x() / x(1));
        for (size_t i = 0; name == "offset" && i < node.arguments.size(); i += 2)
          total = total * x(i) + x(i + 1);
        if (name == "offset") return total;
        return name == "erf"   ? std::erf(x())
               : name == "sin" ? std::sin(x())
               : name == "cos" ? std::cos(x())
               : name == "pow" ? std::pow(x(), x(1))
                               : NAN;
      }
      case Kind::kChoice:
        return std::isnan(x()) ? NAN : x(x() != 0 ? 1 : 2);
      case Kind::kMax:
        for (size_t i = 0; i < node.arguments.size() && !std::isnan(total); ++i)
          total = x(i) <= total ? total : x(i);
        return total;
      case Kind::kGroup:
        return x();
      case Kind::kReciprocal:
        return 1 / x();
      case Kind::kRoot:
        return std::sqrt(x());
      case Kind::kExp:
        return std::exp(x());
      case Kind::kLog:
        return std::log(x());
      case Kind::kFloor:
        // A factor such as 1/75 is rounded here, and exact for the solver.
        return std::floor(x() + std::abs(x()) * 1e-15L);
      case Kind::kWrapped: {
        const auto [low, high] = prove::LimitsOf(node.dtype);
        return x() - (high - low + 1) * std::floor((x() - low) / (high - low + 1));
      }
      case Kind::kRounded:
        return RoundTo(node.dtype, static_cast<double>(x()));
      case Kind::kInfinity:
        return node.detail * HUGE_VALL;
      case Kind::kTrue:
        return 1;
      case Kind::kNot:
        return 1 - x();
      case Kind::kAnd:
        for (size_t i = 0; i < node.arguments.size(); ++i) total *= x(i);
        return total;
      case Kind::kNegative:
        return std::isnan(x()) ? NAN : Number(x() < 0);
      case Kind::kZero:
        return std::isnan(x()) ? NAN : Number(x() == 0);
    }
    return NAN;
  }

  const prove::Terms& terms_;
  std::function<Number(int64_t)> unknown_;
  absl::flat_hash_map<Term, Number> values_;
};

}  // namespace graft::testing
