#include "tools/prove/terms/smt.h"

#include <cmath>

#include "engine/base/text.h"

namespace graft::prove {
namespace {

using Kind = Terms::Kind;

std::string Digits(Number whole) {
  char text[std::numeric_limits<Number>::max_exponent10 + 2];
  return std::string(text,
                     std::to_chars(text, std::end(text), whole, std::chars_format::fixed).ptr) +
         ".0";
}

// A factor is spelled as the simplest fraction that is as near as its arithmetic can tell.
std::string Spelled(Number value) {
  if (value < 0) return Cat("(- ", Spelled(-value), ')');
  if (std::floor(value) == value) return Digits(value);
  std::pair<Number, Number> fraction = {std::floor(value), 1};
  std::pair<Number, Number> earlier = {1, 0};
  for (Number rest = value - fraction.first;
       rest > 0 && std::abs(fraction.first / fraction.second - value) > value * 1e-15L;) {
    const Number step = std::floor(1 / rest);
    rest = 1 / rest - step;
    earlier = std::exchange(
        fraction, {step * fraction.first + earlier.first, step * fraction.second + earlier.second});
  }
  return Cat("(/ ", Digits(fraction.first), ' ', Digits(fraction.second), ')');
}

class Writer {
 public:
  Writer(const Terms& terms, Encoding encoding) : terms_(terms), encoding_(encoding) {}

  Script Write(std::span<const Term> truths) {
    for (const Term truth : truths) Assert(NameOf(truth));
    return std::move(script_);
  }

 private:
  template <typename... Parts>
  void Assert(const Parts&... parts) {
    script_.text += Cat("(assert ", parts..., ")\n");
  }

  std::string Declare(std::string_view sort) {
    std::string name = Cat('t', count_++);
    script_.text += Cat("(declare-const ", name, ' ', sort, ")\n");
    script_.has_integers |= sort == "Int";
    return name;
  }
  std::string Integer() { return Cat("(to_real ", Declare("Int"), ')'); }
  std::string Define(std::string_view sort, const std::string& value) {
    std::string name = Cat('t', count_++);
    script_.text += Cat("(define-fun ", name, " () ", sort, ' ', value, ")\n");
    return name;
  }

  void AssertWithin(const std::string& value, DType dtype) {
    const auto [low, high] = LimitsOf(dtype);
    Assert("(<= ", Spelled(low), ' ', value, ' ', Spelled(high), ')');
  }

  // Returns a function's result, of which nothing else is known.
  std::string Apply(const std::string& function, const std::vector<std::string>& arguments,
                    std::string_view sort = "Real") {
    script_.has_functions = true;
    if (!encoding_.has_functions || arguments.empty()) return Declare(sort);
    const auto [entry, is_new] =
        functions_.try_emplace(Cat(function, '/', arguments.size(), sort), functions_.size());
    if (is_new) {
      script_.text +=
          Cat("(declare-fun f", entry->second, " (",
              Join(std::vector<std::string>(arguments.size(), "Real"), " "), ") ", sort, ")\n");
    }
    script_.has_integers |= sort == "Int";
    return Define(sort, Cat("(f", entry->second, ' ', Join(arguments, " "), ')'));
  }

  std::string Reciprocal(const std::string& x) {
    if (const auto known = reciprocals_.find(x); known != reciprocals_.end()) return known->second;
    const std::string y = Apply("reciprocal", {x});
    script_.has_products = true;
    Assert("(and (= (< ", x, " 0.0) (< ", y, " 0.0)) (= (> ", x, " 0.0) (> ", y, " 0.0)))");
    if (encoding_.multiplies) Assert("(or (= ", x, " 0.0) (= (* ", x, ' ', y, ") 1.0))");
    return reciprocals_[x] = y;
  }

  std::string Product(const std::string& a, const std::string& b) {
    script_.has_products = true;
    if (encoding_.multiplies) return Cat("(* ", a, ' ', b, ')');
    const auto [entry, is_new] = products_.try_emplace(std::pair(a, b));
    if (!is_new) return entry->second;
    const std::string product = entry->second = Apply("product", {a, b});
    Assert("(= ", product, ' ', Apply("product", {b, a}), ')');
    Assert("(= (= ", product, " 0.0) (or (= ", a, " 0.0) (= ", b, " 0.0)))");
    Assert("(= (> ", product, " 0.0) (or (and (> ", a, " 0.0) (> ", b, " 0.0)) (and (< ", a,
           " 0.0) (< ", b, " 0.0))))");
    Assert("(=> (= ", a, " 1.0) (= ", product, ' ', b, "))");
    Assert("(=> (= ", b, " 1.0) (= ", product, ' ', a, "))");
    return product;
  }

  std::string SumOf(const Terms::Sum& sum) {
    std::string text = "(+ 0.0 0.0";
    for (const auto& [monomial, factor] : sum) {
      std::string product;
      for (const auto& [atom, exponent] : terms_.monomial(monomial)) {
        const std::string base = exponent > 0 ? NameOf(atom) : Reciprocal(NameOf(atom));
        for (int i = 0; i < std::abs(exponent); ++i)
          product = product.empty() ? base : Product(product, base);
      }
      text += product.empty() ? Cat(' ', Spelled(factor))
                              : Cat(" (* ", Spelled(factor), ' ', product, ')');
    }
    return text + ')';
  }

  std::string Maximum(const std::vector<std::string>& arguments) {
    const std::string y = Declare("Real");
    std::string any = "(or";
    for (const std::string& x : arguments) {
      Assert("(>= ", y, ' ', x, ')');
      any += Cat(" (= ", y, ' ', x, ')');
    }
    Assert(any, ')');
    return y;
  }

  std::string Unknown(Term term, DType dtype) {
    const std::string name = dtype == DType::kBool ? Declare("Bool")
                             : IsInteger(dtype)    ? Integer()
                                                   : Declare("Real");
    if (IsInteger(dtype)) AssertWithin(name, dtype);
    script_.unknowns.emplace_back(term, name);
    return name;
  }

  std::string Function(Term term, std::vector<std::string> arguments) {
    const Terms::Node& node = terms_[term];
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (terms_[node.arguments[i]].is_truth)
        arguments[i] = Cat("(ite ", arguments[i], " 1.0 0.0)");
    }
    const std::string name = Cat('.', terms_.function_name(term));
    if (!node.is_whole) return Apply(name, arguments, node.is_truth ? "Bool" : "Real");
    const std::string y = Cat("(to_real ", Apply(name, arguments, "Int"), ')');
    AssertWithin(y, node.dtype);
    return y;
  }

  // Returns the result of a function that rises, and is `at_zero` there.
  std::string Rising(const std::string& function, const std::string& x, std::string_view at_zero) {
    const std::string y = Apply(function, {x});
    Assert("(and (=> (<= ", x, " 0.0) (<= ", y, ' ', at_zero, ")) (=> (>= ", x, " 0.0) (>= ", y,
           ' ', at_zero, ")))");
    auto& earlier = rising_[function];
    for (size_t i = 0; i < std::min<size_t>(earlier.size(), 12); ++i) {
      const auto& [a, b] = earlier[i];
      Assert("(and (=> (<= ", x, ' ', a, ") (<= ", y, ' ', b, ")) (=> (>= ", x, ' ', a, ") (>= ", y,
             ' ', b, ")))");
    }
    earlier.emplace_back(x, y);
    return y;
  }

  std::string Translate(Term term) {
    const Terms::Node& node = terms_[term];
    std::vector<std::string> arguments;
    for (const Term argument : node.arguments) arguments.push_back(NameOf(argument));
    std::string x = arguments.empty() ? "" : arguments[0];
    std::string y;
    switch (node.kind) {
      case Kind::kSum:
        return Define("Real", SumOf(node.sum));
      case Kind::kUnknown:
        return Unknown(term, node.dtype);
      case Kind::kFunction:
        return Function(term, std::move(arguments));
      case Kind::kChoice:
        return Define("Real", Cat("(ite ", Join(arguments, " "), ')'));
      case Kind::kMax:
        return Maximum(arguments);
      case Kind::kGroup:
        return x;
      case Kind::kReciprocal:
        return Reciprocal(x);
      case Kind::kRoot:
        y = Rising("root", x, "0.0");
        script_.has_products = true;
        Assert("(and (>= ", y, " 0.0) (= (> ", x, " 0.0) (> ", y, " 0.0)))");
        if (encoding_.multiplies) Assert("(or (< ", x, " 0.0) (= (* ", y, ' ', y, ") ", x, "))");
        return y;
      case Kind::kExp:
        y = Rising("exp", x, "1.0");
        Assert("(> ", y, " 0.0)");
        return y;
      case Kind::kLog:
        return Rising("log", Cat("(- ", x, " 1.0)"), "0.0");
      case Kind::kFloor:
        y = Integer();
        Assert("(and (<= ", y, ' ', x, ") (< ", x, " (+ ", y, " 1.0)))");
        return y;
      case Kind::kWrapped:
        y = Define("Real", Cat("(- ", x, " (* ", Digits(std::ldexp(1.0L, BitWidth(node.dtype))),
                               ' ', Integer(), "))"));
        AssertWithin(y, node.dtype);
        return y;
      case Kind::kRounded:
        y = Rising(Cat("round", DTypeName(node.dtype)), x, "0.0");
        if (terms_[node.arguments[0]].is_whole) {
          const std::string limit = Digits(2 / Epsilon(node.dtype));
          Assert("(=> (<= (- ", limit, ") ", x, ' ', limit, ") (= ", y, ' ', x, "))");
        }
        return y;
      case Kind::kInfinity:  // Comparisons have done away with these.
        return Declare("Real");
      case Kind::kTrue:
        return "true";
      case Kind::kNot:
        return Cat("(not ", x, ')');
      case Kind::kAnd:
        return Define("Bool", Cat("(and ", Join(arguments, " "), ')'));
      case Kind::kNegative:
        return Cat("(< ", x, " 0.0)");
      case Kind::kZero:
        return Cat("(= ", x, " 0.0)");
    }
    return y;
  }

  std::string NameOf(Term term) {
    if (const auto known = names_.find(term); known != names_.end()) return known->second;
    std::string name = Translate(term);
    return names_[term] = std::move(name);
  }

  const Terms& terms_;
  Encoding encoding_;
  Script script_;
  int count_ = 0;
  absl::flat_hash_map<Term, std::string> names_;
  absl::flat_hash_map<std::string, size_t> functions_;
  absl::flat_hash_map<std::string, std::string> reciprocals_;
  absl::flat_hash_map<std::pair<std::string, std::string>, std::string> products_;
  // The arguments and results so far of each function that rises.
  absl::flat_hash_map<std::string, std::vector<std::pair<std::string, std::string>>> rising_;
};

}  // namespace

Script ToSmt(const Terms& terms, std::span<const Term> truths, Encoding encoding) {
  return Writer(terms, encoding).Write(truths);
}

}  // namespace graft::prove
