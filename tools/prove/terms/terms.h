// Numbers and truths over unknowns, in a normal form.
//
// A number is a polynomial over atoms, and an atom is an unknown or a function of other terms.
// Terms are interned, so two with the same normal form have the same id. Every function is total
// here: whoever divides or takes a root keeps the condition under which that is defined, and a
// normal form need only hold under it. So x / x is 1.
#pragma once

#include <cmath>
#include <compare>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "engine/ir/dtype.h"

namespace graft::prove {

// It holds every 64-bit integer exactly.
using Number = long double;

// Returns the lowest and the highest value of an integer type.
std::pair<Number, Number> LimitsOf(DType dtype);

struct Term {
  uint32_t id = 0;

  auto operator<=>(const Term&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, Term term) {
    return H::combine(std::move(state), term.id);
  }
};

class Terms {
 public:
  enum class Kind : uint8_t {
    kSum,         // A polynomial that is not just one atom.
    kUnknown,     // A number or a truth. `detail` is its name.
    kFunction,    // Only equal arguments give equal results. `detail` indexes the names.
    kChoice,      // The second argument if the first holds, else the third.
    kMax,         //
    kGroup,       // Its argument, a sum that is not multiplied out.
    kReciprocal,  // Of a sum. That of an atom is a negative power.
    kRoot,        //
    kExp,         //
    kLog,         //
    kFloor,       //
    kWrapped,     // An integer, modulo the range of `dtype`.
    kRounded,     // The nearest value of the float type `dtype`.
    kInfinity,    // `detail` is its sign.
    kTrue,        //
    kNot,         //
    kAnd,         //
    kNegative,    // Whether the argument is below zero.
    kZero,        // Whether the argument is zero.
  };
  using Arguments = absl::InlinedVector<Term, 3>;
  // Atoms with their exponents, sorted.
  using Monomial = absl::InlinedVector<std::pair<Term, int>, 4>;
  struct Summand {
    uint32_t monomial;  // The empty one is 0.
    Number factor;
  };
  using Sum = std::vector<Summand>;  // Sorted by monomial.

  struct Node {
    Kind kind;
    Arguments arguments;
    int64_t detail = 0;
    DType dtype = DType::kUnknown;  // Also of an unknown or a function.
    Sum sum;                        // Every finite number has one.
    Number least = -HUGE_VALL;      // These two bound an integer.
    Number most = HUGE_VALL;
    bool is_truth = false;
    bool is_whole = false;
    bool is_positive = false;
    bool is_not_negative = false;
    bool may_be_infinite = false;  // It is an infinity, or a choice that has one.
  };

  static constexpr Term kTrue{0};
  static constexpr Term kFalse{1};

  // Two factors are one if they differ by less than `tolerance`, relatively, and are not both
  // integers.
  explicit Terms(Number tolerance);

  const Node& operator[](Term term) const { return nodes_[term.id]; }
  const Monomial& monomial(uint32_t index) const { return monomials_[index]; }
  const std::string& function_name(Term term) const { return names_[nodes_[term.id].detail]; }
  // Returns the value of a constant, which may be an infinity, or 0 or 1 for a truth.
  std::optional<Number> ValueOf(Term term) const;
  // Returns the terms that this one is directly made of.
  std::vector<Term> PartsOf(Term term) const;
  // Returns the unknowns in a term, sorted.
  const std::vector<Term>& UnknownsIn(Term term);
  // Returns the truths of which this one is the conjunction.
  Arguments Conjuncts(Term truth) const;

  // Once a term could not be made, this tells why, and the terms made since mean nothing.
  const std::string& failure() const { return failure_; }
  // Forgets a failure, and allows so much more work.
  void Restart(int64_t steps);
  int64_t steps_taken() const { return steps_; }

  // ---- Numbers, in terms.cc.
  Term Constant(Number value);
  Term Unknown(int64_t name, DType dtype);
  Term Function(std::string_view name, std::span<const Term> arguments, DType dtype);
  Term Add(Term a, Term b) { return Add({{a, b}}); }
  Term Add(std::span<const Term> terms);
  Term Subtract(Term a, Term b) { return Add(a, Negate(b)); }
  Term Negate(Term a) { return Scale(a, -1); }
  Term Scale(Term a, Number factor);
  Term Multiply(Term a, Term b);
  Term Power(Term a, int exponent);

  // ---- Functions, in functions.cc.
  Term Reciprocal(Term a);
  Term Root(Term a);
  Term Exp(Term a);
  // Returns a sum that is zero just where `a` is, and has no reciprocal of a sum outside its atoms.
  Term WithoutDenominators(Term a);
  Term Log(Term a);
  Term Floor(Term a);
  Term Wrapped(Term a, DType dtype);
  // Returns an integer that is the same as `a` modulo the range of `dtype`, and perhaps simpler.
  Term Unwrapped(Term a, DType dtype) const;
  Term Rounded(Term a, DType dtype);

  // ---- Order and logic, in logic.cc.
  Term Max(std::span<const Term> terms);
  Term Max(Term a, Term b) { return Max({{a, b}}); }
  Term Min(Term a, Term b) { return Negate(Max(Negate(a), Negate(b))); }
  Term Abs(Term a);
  Term Choice(Term condition, Term a, Term b);
  Term Less(Term a, Term b);
  Term Equal(Term a, Term b);
  Term Not(Term a);
  Term And(std::span<const Term> truths);
  Term And(Term a, Term b) { return a == kTrue ? b : b == kTrue || a == b ? a : And({{a, b}}); }
  Term Or(Term a, Term b) { return Not(And(Not(a), Not(b))); }
  static Term Truth(bool value) { return value ? kTrue : kFalse; }

  // ---- In substitute.cc.
  using Substitution = absl::flat_hash_map<Term, Term>;
  // Returns the unknowns that `truth` plainly says are constants or other unknowns, with those.
  Substitution ConstantsIn(Term truth);
  // `done` starts as the substitution, and remembers the parts.
  Term Substituted(Term term, Substitution& done);

 private:
  // A sum as `factor * common * rest`, where the first factor of `rest` is 1 or -1 and no atom
  // divides all of it.
  struct Factored {
    Number factor;
    Monomial common;
    Term rest;
  };

  Term Intern(Node node);
  Term Atom(Kind kind, Term argument, DType dtype = DType::kUnknown);
  void Describe(Node& node) const;
  void Bound(Node& node) const;
  uint32_t InternMonomial(const Monomial& monomial);
  Term FromSum(Sum sum);
  Term FromMonomial(const Monomial& monomial, Number factor = 1);
  Number Snapped(Number factor);
  Factored Factor(Term a, absl::FunctionRef<bool(Term atom)> may_move);
  Term WithoutSquaredRoots(Term a);
  void FindConstants(Term truth, Substitution& constants);
  Term Fail(std::string_view why);
  bool Spend(int64_t steps);
  // Applies `apply` within the branches of whichever term is a choice that may be infinite. Returns
  // nothing if neither is.
  std::optional<Term> InBranches(Term a, Term b, absl::FunctionRef<Term(Term, Term)> apply);
  int SignOfInfinity(Term a) const;

  Number tolerance_;
  std::deque<Node> nodes_;
  absl::flat_hash_map<std::string, Term> ids_;
  std::deque<Monomial> monomials_;
  absl::flat_hash_map<Monomial, uint32_t> monomial_ids_;
  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, int64_t> name_ids_;
  absl::flat_hash_map<Term, std::unique_ptr<std::vector<Term>>> unknowns_;
  std::set<Number> fractions_;  // The magnitudes of the factors so far that are not integers.
  std::string key_;
  std::string failure_;
  int64_t steps_ = 0;
  int64_t step_limit_ = INT64_MAX;
};

}  // namespace graft::prove
