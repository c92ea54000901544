// Indexing, slicing, joining and permutations.
#include <cmath>
#include <numeric>

#include "engine/analysis/facts.h"
#include "engine/ir/equality.h"
#include "runtime/builtins/builtins.h"
#include "runtime/builtins/elementwise.h"
#include "runtime/builtins/quantization.h"
#include "runtime/tensor/layout.h"

namespace graft {
namespace {

using Kind = Datum::Kind;

constexpr const char* kNotAPermutation = "the list is not a permutation of the right length";

// Of a list, or along a tensor's first axis.
std::optional<int64_t> LengthOf(const Datum& datum) {
  if (datum.Is(Kind::kList)) return datum.list().size();
  return datum.tensor().rank() > 0 ? std::optional(datum.tensor().shape()[0]) : std::nullopt;
}

Datum Select(const Call& call, std::span<const int64_t> indices) {
  Budget& budget = call.facts.budget();
  if (call[0].Is(Kind::kTensor)) {
    const Tensor& tensor = call[0].tensor();
    const int64_t row = tensor.StoredBytes() / std::max<int64_t>(tensor.shape()[0], 1);
    if (!budget.Spend(row * std::ssize(indices), row * std::ssize(indices)))
      return Datum::Unknown(kOverBudget);
    return Datum::Widened(Take(tensor, 0, indices), call[0].natural_dtype());
  }
  Datum::List items;
  for (const int64_t index : indices) items.push_back(call[0].list()[index]);
  return Datum::Of(std::move(items));
}

Datum Index(const Call& call) {
  const int64_t length = LengthOf(call[0]).value_or(0);
  const int64_t index = call[1].as_int() + (call[1].as_int() < 0 ? length : 0);
  if (call[1].unresolved())
    return Datum::Unknown("a negative axis counts in a rank that is not known");
  if (index < 0 || index >= length) return Datum::Unknown("the index is out of range");
  if (call[0].Is(Kind::kList)) return call[0].list()[index];
  const Shape& shape = call[0].tensor().shape();
  if (shape.size() == 1) return ElementOf(call[0].tensor(), index);
  const Datum row = Select(call, {&index, 1});
  return row.is_unknown() ? row
                          : Datum::Widened(row.tensor().Reshaped({shape.begin() + 1, shape.end()}),
                                           row.natural_dtype());
}

Datum Slice(const Call& call) {
  const std::optional<int64_t> length = LengthOf(call[0]);
  const int64_t step = call[3].is_none() ? 1 : call[3].as_int();
  if (!length || step == 0 || std::ranges::any_of(call.args.subspan(1), &Datum::unresolved)) {
    return Datum::Unknown("the slice has no meaning here");
  }
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = *length + lowest;
  const auto bound = [&](const Datum& given, bool high) {
    if (given.is_none()) return high ? highest : lowest;
    return std::clamp(given.as_int() + (given.as_int() < 0 ? *length : 0), lowest, highest);
  };
  const int64_t start = bound(call[1], step < 0);
  const int64_t span = bound(call[2], step > 0) - start;
  const int64_t count =
      span == 0 || (span < 0) != (step < 0) ? 0 : (span - (step > 0 ? 1 : -1)) / step + 1;
  if (!call.facts.budget().SpendItems(count)) return Datum::Unknown(kOverBudget);
  std::vector<int64_t> indices(count);
  for (int64_t i = 0; i < count; ++i) indices[i] = start + i * step;
  return Select(call, indices);
}

Datum Flattened(const Call& call) {
  Datum::List items;
  for (const Datum& part : call[0].list()) {
    if (part.is_unknown()) return part;
    const auto more = part.Is(Kind::kList) ? std::span(part.list()) : std::span(&part, 1);
    if (!call.facts.budget().SpendItems(std::ssize(more))) return Datum::Unknown(kOverBudget);
    items.insert(items.end(), more.begin(), more.end());
  }
  return Datum::Of(std::move(items));
}

Datum Joined(const Call& call) {
  if (!call.facts.budget().SpendItems(std::ssize(call[0].list()) + std::ssize(call[1].list())))
    return Datum::Unknown(kOverBudget);
  Datum::List items = call[0].list();
  items.insert(items.end(), call[1].list().begin(), call[1].list().end());
  return Datum::Of(std::move(items));
}

Datum Contains(const Call& call) {
  const Graph& graph = call.facts.graph();
  if (!call.facts.budget().Spend(0, std::ssize(call[1].list()) * 8))
    return Datum::Unknown(kOverBudget);
  Datum result = Datum::Bool(false);
  for (const Datum& item : call[1].list()) {
    const ValueId a = ValueIn(graph, call[0]);
    const ValueId b = ValueIn(graph, item);
    const std::optional<bool> equal = a && b ? SameValue(graph, a, b) : EqualByValue(call[0], item);
    if (equal == true) return Datum::Bool(true);
    if (!equal) result = Datum::Unknown("it is not known whether an item is equal");
  }
  return result;
}

Datum Iota(const Call& call) {
  const int64_t count = std::max<int64_t>(call[0].as_int(), 0);
  if (call[0].unresolved())
    return Datum::Unknown("a negative axis counts in a rank that is not known");
  if (!call.facts.budget().SpendItems(count)) return Datum::Unknown(kOverBudget);
  Datum::List items;
  for (int64_t i = 0; i < count; ++i) items.push_back(Datum::Int(i));
  return Datum::Of(std::move(items));
}

Datum Sorted(const Call& call) {
  Datum::List items = call[0].list();
  const auto sortable = [](const Datum& d) {
    return d.is_number() && !d.unresolved() && !std::isnan(d.as_double());
  };
  if (!std::ranges::all_of(items, sortable))
    return Datum::Unknown("only known numbers can be sorted");
  if (!call.facts.budget().SpendItems(std::ssize(items))) return Datum::Unknown(kOverBudget);
  std::ranges::stable_sort(items, {}, [](const Datum& d) {
    return d.Is(Kind::kInt) ? static_cast<long double>(d.as_int()) : d.as_double();
  });
  return Datum::Of(std::move(items));
}

std::optional<std::vector<int64_t>> Permutation(const Datum& datum, size_t length) {
  auto perm = (datum.Is(Kind::kTensor) ? ToNested(datum.tensor()) : datum).ToInts();
  return perm && perm->size() == length && IsPermutation(*perm) ? perm : std::nullopt;
}

Datum Permute(const Call& call) {
  const auto perm = Permutation(call[1], call[0].list().size());
  return perm ? Select(call, *perm) : Datum::Unknown(kNotAPermutation);
}

Datum Inverse(const Call& call) {
  const auto perm = Permutation(call[0], call[0].list().size());
  if (!perm) return Datum::Unknown(kNotAPermutation);
  std::vector<int64_t> inverse(perm->size());
  for (size_t i = 0; i < perm->size(); ++i) inverse[(*perm)[i]] = static_cast<int64_t>(i);
  return Datum::Ints(inverse);
}

Datum Compose(const Call& call) {
  if (!call.facts.budget().SpendItems(call[1].as_int())) return Datum::Unknown(kOverBudget);
  std::vector<int64_t> order(call[1].as_int());
  std::iota(order.begin(), order.end(), 0);
  for (const Datum& next : call[0].list()) {
    auto perm = Permutation(next, order.size());
    if (!perm) return Datum::Unknown(kNotAPermutation);
    for (int64_t& axis : *perm) axis = order[axis];
    order = *std::move(perm);
  }
  return Datum::Ints(order);
}

Datum Length(const Call& call) {
  const std::optional<int64_t> length = LengthOf(call[0]);
  return length ? Datum::Int(*length) : Datum::Unknown("a scalar has no length");
}

Datum Characters(const Call& call) {
  if (!call.facts.budget().SpendItems(std::ssize(call[0].text())))
    return Datum::Unknown(kOverBudget);
  Datum::List items;
  const auto continues = [](char byte) { return (byte & 0xC0) == 0x80; };  // In UTF-8.
  for (std::string_view rest = call[0].text(); !rest.empty();) {
    const size_t size = std::find_if_not(rest.begin() + 1, rest.end(), continues) - rest.begin();
    items.push_back(Datum::String(std::string(rest.substr(0, size))));
    rest.remove_prefix(size);
  }
  return Datum::Of(std::move(items));
}

}  // namespace

void RegisterListFunctions(Registry& registry) {
  using namespace types;
  const StaticType sequence = kList | kTensor;
  const StaticType bound = kInt | kNone;
  registry.AddFunction("[]", KeepingQuantization({{sequence, kInt}, kAny, Index}));
  registry.AddFunction("[:]",
                       KeepingQuantization({{sequence, bound, bound, bound}, sequence, Slice}));
  registry.AddFunction("++", {{kList, kList}, kList, Joined});
  registry.AddFunction("flatten", {{kList}, kList, Flattened});
  registry.AddFunction("in", {{kAny, kList}, kBool, Contains});
  registry.AddFunction(
      "len",
      {.params = {sequence}, .result = kInt, .body = Length, .role = Function::Role::kLength});
  registry.AddFunction("characters", {{kString}, StaticType::ListOf(kString), Characters});
  registry.AddFunction("iota", {{kInt}, kInts, Iota});
  registry.AddFunction("sorted", {{kList}, StaticType::ListOf(kNumber), Sorted});
  registry.AddFunction("permute", {{kList, kList}, kList, Permute});
  registry.AddFunction("inverse", {{kList}, kInts, Inverse});
  registry.AddFunction("compose", {{kList, kInt}, kInts, Compose});
}

}  // namespace graft
