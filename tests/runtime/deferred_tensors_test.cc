// Arithmetic on weights that is put off until they are written.
#include <future>

#include <gmock/gmock.h>

#include "engine/ir/pieces.h"
#include "engine/ir/random_tensor.h"
#include "engine/ir/recipe.h"
#include "engine/ir/underflow.h"
#include "runtime/tensor/arithmetic.h"
#include "runtime/tensor/layout.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using enum BasicOp;
using enum DType;
using ::testing::HasSubstr;

Tensor Random(const Shape& shape, std::string_view seed, DType dtype = kF32) {
  return RandomTensor(dtype, shape, seed, {-2, 2});
}

Tensor Filled(const Shape& shape, double value, const std::map<int64_t, double>& others = {}) {
  Tensor tensor = Tensor::Zeros(kF32, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetDouble(i, value);
  for (const auto& [i, other] : others) tensor.SetDouble(i, other);
  return tensor;
}

Tensor Deferred(BasicOp op, const Tensor& a, const Tensor& b) {
  return Combine(op, a, b, BroadcastShapes(a.shape(), b.shape()).value());
}

Tensor Narrowed(const Tensor& tensor) { return Must(ConvertExactly(tensor, kF32)); }

Tensor OneByOne(BasicOp op, const Tensor& a, const Tensor& b, DType dtype) {
  Tensor out = Tensor::Zeros(dtype, BroadcastShapes(a.shape(), b.shape()).value());
  ForEachBroadcast(out.shape(), a.shape(), b.shape(), [&](int64_t i, int64_t j, int64_t k) {
    const double x = a.GetDouble(j);
    const double y = b.GetDouble(k);
    out.SetDouble(i, op == kAdd        ? x + y
                     : op == kSubtract ? x - y
                     : op == kMultiply ? x * y
                                       : x / y);
  });
  return out;
}

std::string Streamed(const Tensor& tensor) {
  std::string bytes;
  EXPECT_TRUE(Stream(tensor, [&](std::string_view piece) {
                bytes += piece;
                return absl::OkStatus();
              }).ok());
  return bytes;
}

TEST(DeferredTensors, HaveTheBitsOfPlainArithmeticInEveryPart) {
  const std::pair<Shape, Shape> shapes[] = {
      {{}, {}},           {{2051}, {}},           {{37, 5, 3, 3}, {37, 1, 1, 1}},
      {{67, 33}, {33}},   {{3, 1100}, {3, 1100}}, {{7, 1, 19}, {1, 23, 1}},
      {{1}, {2, 1, 1030}}};
  for (const auto& [left, right] : shapes) {
    for (const BasicOp op : {kAdd, kSubtract, kMultiply, kDivide}) {
      const Tensor a = Random(left, "a");
      const Tensor b = Random(right, "b", kF64);
      const Tensor narrow = Narrowed(Deferred(op, a, b));
      const Tensor wanted = OneByOne(op, a, b, kF32);
      std::string scratch;
      for (int64_t at = 0; at < wanted.byte_size(); at += 404) {
        const int64_t count = std::min<int64_t>(wanted.byte_size() - at, 4500);
        ASSERT_EQ(narrow.BytesAt(at, count, scratch), wanted.bytes().substr(at, count));
      }
      const Extremes bounds = BoundsOf(narrow);
      EXPECT_LE(bounds.least, wanted.extremes().least);
      EXPECT_GE(bounds.largest, wanted.extremes().largest);
      EXPECT_EQ(Deferred(op, b, a).bytes(), OneByOne(op, b, a, kF64).bytes());
    }
  }
}

TEST(DeferredTensors, AreStreamedComparedAndMeasuredWithoutBeingKept) {
  const Tensor w = Random({2500, 1000}, "w");
  const Tensor k = Random({2500, 1}, "k");
  const Tensor product = Narrowed(Deferred(kMultiply, w, k));
  const Tensor wanted = OneByOne(kMultiply, w, k, kF32);
  EXPECT_TRUE(Streamed(product) == wanted.bytes());
  EXPECT_TRUE(product == wanted);
  EXPECT_EQ(HashOfBytes(product), HashOfBytes(wanted));
  EXPECT_EQ(HashOfEnds(product), HashOfEnds(wanted));
  EXPECT_EQ(product.extremes().largest, wanted.extremes().largest);
  Tensor other = OneByOne(kMultiply, w, k, kF32);
  other.SetDouble(other.size() / 2, 7);
  EXPECT_FALSE(product == other);
  const auto fail = [](std::string_view /*piece*/) { return Invalid("the disk is full"); };
  EXPECT_EQ(Stream(product, fail).message(), "the disk is full");
  EXPECT_NE(product.recipe(), nullptr);
}

TEST(DeferredTensors, RoundAtEachFoldOfAChainWhoseCostIsBounded) {
  const Tensor k = Random({64, 1}, "k");
  Tensor folded = Random({64, 128}, "w");
  Tensor wanted = folded;
  for (int i = 0; i < 20; ++i) {
    const BasicOp op = i % 2 == 0 ? kMultiply : kDivide;
    folded = ForKeeping(Narrowed(Deferred(op, folded, k)));
    wanted = OneByOne(op, wanted, k, kF32);
    ASSERT_TRUE(folded.is_deferred());
    EXPECT_LE(CostOf(folded).steps, 4);
  }
  EXPECT_TRUE(folded == wanted);
}

TEST(DeferredTensors, AreNotKeptWhereThatCostsMemoryOrNeedsBorrowedData) {
  const Tensor w = Random({64, 128}, "w");
  const auto stays_deferred = [](const Tensor& weights) {
    return ForKeeping(Narrowed(Deferred(kMultiply, weights, Filled({}, 3)))).is_deferred();
  };
  EXPECT_TRUE(stays_deferred(w));
  EXPECT_FALSE(stays_deferred(Random({4, 4}, "w")));
  EXPECT_FALSE(stays_deferred(Random({64, 128}, "w", kF64)));
  EXPECT_FALSE(stays_deferred(Must(Tensor::View(kF32, w.shape(), w.bytes(), nullptr))));
}

TEST(DeferredTensors, OverflowOnlyIfAnElementDoes) {
  const Tensor k = Filled({200, 1}, 1, {{199, 1e20}});
  const auto narrowing = [&](int64_t large) {
    return ConvertExactly(Deferred(kMultiply, Filled({200, 100}, 1, {{large, 1e20}}), k), kF32);
  };
  EXPECT_TRUE(Must(narrowing(0)).is_deferred());
  EXPECT_THAT(std::string(narrowing(19'999).status().message()), HasSubstr("overflows F32"));
}

TEST(DeferredTensors, MayLoseAFewElementsButNoChannel) {
  const auto underflow = [](const Tensor& w, const Tensor& k) {
    const Tensor exact = Deferred(kMultiply, w, k);
    const Tensor stored = Narrowed(exact);
    std::string message(CheckUnderflow(exact, stored).message());
    EXPECT_NE(stored.recipe(), nullptr);
    return message;
  };
  const Tensor w = Filled({200, 100}, 1e-20);
  EXPECT_EQ(underflow(Filled({200, 100}, 1, {{19'999, 1e-30}}), Filled({}, 1e-20)), "");
  EXPECT_THAT(underflow(w, Filled({200, 1}, 1, {{199, 1e-30}})), HasSubstr("underflows F32"));
  EXPECT_THAT(underflow(w, Filled({100}, 1, {{50, 1e-30}})), HasSubstr("underflows F32"));
}

TEST(DeferredTensors, CanBeReadByManyThreadsAtOnce) {
  const Tensor w = Random({300, 1000}, "w");
  const Tensor k = Random({1000}, "k");
  const Tensor product = Narrowed(Deferred(kMultiply, w, k));
  const Tensor wanted = OneByOne(kMultiply, w, k, kF32);
  std::vector<std::future<bool>> readers;
  for (int i = 0; i < 6; ++i) {
    readers.push_back(std::async(std::launch::async, [&, i] {
      return wanted.bytes() == (i % 2 == 0 ? Streamed(product) : std::string(product.bytes()));
    }));
  }
  for (std::future<bool>& reader : readers) EXPECT_TRUE(reader.get());
  EXPECT_EQ(product.recipe(), nullptr);
}

TEST(Extremes, SeeEveryPlace) {
  for (const DType dtype : {kF16, kF32, kF64}) {
    for (int64_t place = 0; place < 35; ++place) {
      const auto with = [&](double value) {
        return Must(ConvertExactly(Filled({35}, 1, {{place, value}}), dtype)).extremes();
      };
      EXPECT_EQ(with(-3).largest, 3);
      EXPECT_EQ(with(-0.5).least, 0.5);
      EXPECT_FALSE(with(-0.5).has_zero);
      EXPECT_TRUE(with(-0.0).has_zero);
      EXPECT_EQ(with(0).least, 1);
      EXPECT_TRUE(std::isnan(with(NAN).largest));
    }
  }
}

}  // namespace
}  // namespace graft::testing
