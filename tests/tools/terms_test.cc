// The normal form of terms, and the solver.
#include "tests/support/terms.h"

#include <random>

#include <gmock/gmock.h>

#include "tests/support/support.h"
#include "tools/prove/symbolic/element.h"
#include "tools/prove/terms/solver.h"

namespace graft::testing {
namespace {

using prove::Element;
using prove::Number;
using prove::Solver;
using prove::Terms;

struct Both {
  Element element;
  Number number;  // It is NaN or infinite where the element must be undefined.
};

Both RandomExpression(Terms& terms, std::span<const Number> unknowns, std::mt19937& random,
                      int depth) {
  if (depth == 0) {
    const size_t leaf = random() % (unknowns.size() + 1);
    const Number constant = static_cast<int>(random() % 9 - 4) / 2.0L;
    if (leaf == unknowns.size()) return {{&terms, terms.Constant(constant)}, constant};
    return {{&terms, terms.Unknown(static_cast<int64_t>(leaf), DType::kF64)}, unknowns[leaf]};
  }
  const auto [a, x] = RandomExpression(terms, unknowns, random, depth - 1);
  const auto [b, y] = RandomExpression(terms, unknowns, random, static_cast<int>(random() % depth));
  if (!std::isfinite(x)) return {a, NAN};
  if (!std::isfinite(y)) return {b, NAN};
  switch (random() % 11) {
    case 0:
      return {a + b, x + y};
    case 1:
      return {a - b, x - y};
    case 2:
      return {a * b, x * y};
    case 3:
      return {a / b, x / y};
    case 4:
      return {Max(a, b), std::max(x, y)};
    case 5:
      return {Min(a, b), std::min(x, y)};
    case 6:
      return {Abs(a), std::abs(x)};
    case 7:
      return {Sqrt(a), std::sqrt(x)};
    case 8:
      return std::abs(x) < 10 ? Both{Exp(a), std::exp(x)} : Both{a, x};
    case 9:
      return x != 0 ? Both{Log(a), std::log(x)} : Both{a, x};
    default:
      return {Where(a < b + 0.123L, a * a, -b), x < y + 0.123L ? x * x : -y};
  }
}

TEST(Terms, NormalFormsHaveTheValuesOfTheirExpressionsAndKnowTheirSigns) {
  std::mt19937 random(1);
  int compared = 0;
  int undefined = 0;
  for (int round = 0; round < 4000; ++round) {
    Terms terms(1e-13L);
    std::vector<Number> unknowns(2);
    for (Number& x : unknowns) x = std::uniform_real_distribution<double>(-2, 3)(random);
    const auto [element, number] = RandomExpression(terms, unknowns, random, 1 + round % 5);
    TermValues value(terms, [&](int64_t name) { return unknowns[name]; });
    ASSERT_EQ(terms.failure(), "") << round;
    if (!std::isfinite(number)) {
      EXPECT_NE(value(element.defined), 1) << round;
      ++undefined;
      continue;
    }
    // A difference that is zero only before rounding makes the numbers the wrong judge.
    if (value(element.defined) != 1) continue;
    ++compared;
    EXPECT_NEAR(value(element.value), number, 1e-7 * (1 + std::abs(number))) << round;
    EXPECT_TRUE(!terms[element.value].is_positive || number > 0) << round;
    EXPECT_TRUE(!terms[element.value].is_not_negative || number > -1e-9) << round;
  }
  EXPECT_GT(undefined, 200);
  EXPECT_GT(compared + undefined, 3980);
}

TEST(Terms, OneFunctionHasOneForm) {
  Terms terms(1e-13L);
  const Element x = {&terms, terms.Unknown(0, DType::kF32)};
  const Element y = {&terms, terms.Unknown(1, DType::kF32)};
  EXPECT_EQ(((x + y) * (x - y)).value, (x * x - y * y).value);
  EXPECT_EQ((Exp(x - y) / (Exp(x - y) + 1)).value, (Exp(x) / (Exp(x) + Exp(y))).value);
  EXPECT_EQ((Sqrt(x * 4) * Sqrt(x)).value, (x * 2).value);
  EXPECT_EQ((x / 3 * 3).value, x.value);
  EXPECT_NE((x * 1.0000001L).value, x.value);
  EXPECT_NE((x + 1e-30L).value, x.value);
  EXPECT_NE(Sqrt(x * x).value, x.value);
}

TEST(Solver, KnowsOrderAndTheEdgesOfTypes) {
  Terms terms(1e-13L);
  Solver solver(terms);
  const Element x = {&terms, terms.Unknown(0, DType::kF32)};
  const Element s = {&terms, terms.Unknown(1, DType::kF32)};
  const Element n = {&terms, terms.Unknown(2, DType::kI8)};
  const auto follows = [&](Element given, Element goal) {
    return Must(solver.Follows(given.value, goal.value));
  };
  const Element always = {&terms, Terms::kTrue};
  const Element commutes = Equal(Max(x, x.Of(0)) * s, Max(x * s, x.Of(0)));
  EXPECT_TRUE(follows(!(s < 0), commutes));
  EXPECT_FALSE(follows(always, commutes));
  EXPECT_TRUE(follows(always, n < 128));
  EXPECT_FALSE(follows(always, n < 127));
  EXPECT_TRUE(follows(n < 127, n < StoredAs(n + 1, DType::kI8)));
  EXPECT_FALSE(follows(always, n < StoredAs(n + 1, DType::kI8)));
  EXPECT_FALSE(follows(always, Equal(Converted(x, DType::kF32, DType::kF16), x)));
  EXPECT_EQ(solver.Guess((!(n < StoredAs(n + 1, DType::kI8))).value)->at(n.value), 127);
}

}  // namespace
}  // namespace graft::testing
