#include "tools/compare/inputs.h"

#include <cmath>

#include <absl/container/flat_hash_set.h>

#include "engine/ir/random_tensor.h"
#include "formats/table/table.h"

namespace graft {
namespace {

// How many entries the use can pick from, if it is as indices. All dialects name such operands
// alike.
std::optional<int64_t> EntriesAt(Facts& facts, NodeId node, int position) {
  const Graph& graph = facts.graph();
  const OpDef& op = graph.op(node);
  const ArgDef* arg = op.OperandAt(position);
  if (arg == nullptr || (arg->name != "indices" && arg->name != "ids")) return std::nullopt;
  const auto number = [&](std::string_view name) {
    const Datum datum = op.FindArg(name) < 0 ? Datum() : facts.Arg(node, op.FindArg(name));
    return datum.is_number() && std::abs(datum.as_double()) < 0x1p53
               ? std::optional(static_cast<int64_t>(datum.as_double()))
               : std::nullopt;
  };
  if (op.FindArg("depth") >= 0) return number("depth");
  const ValueId table = graph.operand(node, position == 0 ? 1 : 0);
  if (!table || !facts.TypeOf(table).has_rank()) return std::nullopt;
  const Dims& dims = *facts.TypeOf(table).shape;
  const std::optional<int64_t> axis = arg->name == "ids" ? 0 : number("axis");
  std::optional<int64_t> least;
  for (int64_t i = 0; i < std::ssize(dims); ++i) {
    if (dims[i].is_number() && i == axis.value_or(i))
      least = std::min(least.value_or(INT64_MAX), dims[i].number());
  }
  return least;
}

// The least number of entries that the input's elements pick from, wherever they are moved or cast.
std::optional<int64_t> EntriesFor(Facts& facts, ValueId input) {
  const Graph& graph = facts.graph();
  std::optional<int64_t> least;
  absl::flat_hash_set<NodeId> seen;
  for (std::vector<ValueId> stack = {input}; !stack.empty();) {
    const ValueId value = stack.back();
    stack.pop_back();
    for (const UseId use : graph.uses(value)) {
      const NodeId user = graph.use(use).user;
      const int position = static_cast<int>(graph.operand_index(use));
      if (const std::optional<int64_t> entries = EntriesAt(facts, user, position))
        least = std::min(least.value_or(INT64_MAX), *entries);
      const bool passes = graph.op(user).moves_data || graph.op(user).name == "Cast";
      if (position != 0 || !passes || !seen.insert(user).second) continue;
      for (const ValueId output : graph.outputs(user)) stack.push_back(output);
    }
  }
  return least;
}

Range UsualRange(Facts& facts, ValueId input, int kind) {
  constexpr Range kFloats[] = {{-8, 8}, {-1, 1}, {0, 1}};
  constexpr Range kIntegers[] = {{0, 2}, {-9, 10}, {1, 5}};
  const Type& type = facts.graph().declared_type(input);
  const double count = std::ldexp(1.0, std::min(BitWidth(type.dtype), 16));
  if (IsInteger(type.dtype) && type.quantization)
    return IsSigned(type.dtype) ? Range{-count / 2, count / 2} : Range{0, count};
  if (const std::optional<int64_t> entries = EntriesFor(facts, input)) {
    int64_t limit = std::max<int64_t>(kind == 2 ? std::min<int64_t>(*entries, 2) : *entries, 1);
    while (IsInteger(type.dtype) && !Fits(type.dtype, limit - 1)) limit /= 2;
    return {0, static_cast<double>(limit)};
  }
  return IsFloat(type.dtype) ? kFloats[kind] : kIntegers[kind];
}

// Each is a numeral, which operators that parse their strings can read too.
absl::StatusOr<Tensor> SeededStrings(const Shape& shape, std::string_view seed) {
  const Tensor numbers = RandomTensor(DType::kI32, shape, seed, {0, 1000});
  std::vector<std::string> strings(numbers.size());
  for (int64_t i = 0; i < numbers.size(); ++i) strings[i] = Cat(numbers.GetInt(i));
  return Tensor::FromStrings(shape, std::move(strings));
}

absl::StatusOr<Tensor> SeededInput(Facts& facts, ValueId input, int seed, size_t place,
                                   const GivenInputs& given) {
  const Graph& graph = facts.graph();
  if (given.tensors.contains(input)) return given.tensors.at(input);
  if (const Tensor* fallback = graph.input_default(input)) return *fallback;
  Type type = graph.declared_type(input);
  if (!type.has_rank() && graph.format_state() != nullptr &&
      NativeFormatOf(graph.dialect()).rankless_input_is_scalar)
    type.shape.emplace();
  if (!IsNumeric(type.dtype) && type.dtype != DType::kString)
    return Unsupported("the input `", graph.name(input), "` holds neither numbers nor strings");
  if (!type.has_rank()) {
    return Unsupported("the input `", graph.name(input),
                       "` has no known rank; --input gives it an array");
  }
  Shape shape = *Numbers(*type.shape);
  if (ElementCount(shape).value_or(INT64_MAX) > kMaxSeededElements)
    return Unsupported("the input `", graph.name(input), "` is too large");
  if (type.dtype == DType::kString) return SeededStrings(shape, Cat(seed, ' ', place));
  Range bounds;
  for (const auto& [value, range] : given.ranges) {
    if (value == input) bounds = range;
  }
  return SeededTensor(type.dtype, std::move(shape), Cat(seed, ' ', place),
                      UsualRange(facts, input, seed % 3), bounds);
}

}  // namespace

Tensor SeededTensor(DType dtype, Shape shape, std::string_view seed, Range usual, Range bounds) {
  if (!IsFloat(dtype)) {
    const double most = std::ldexp(1.0, std::min(BitWidth(dtype), 53) - (IsSigned(dtype) ? 1 : 0));
    const double least = IsSigned(dtype) ? -most : 0;
    bounds = {std::clamp(std::ceil(bounds.min), least, most - 1),
              std::clamp(std::floor(bounds.max) + 1, least + 1, most)};
  }
  const double width = std::min(usual.max - usual.min, bounds.max - bounds.min);
  const double low = std::max(bounds.min, std::min(usual.min, bounds.max - width));
  return RandomTensor(dtype, std::move(shape), seed, {low, low + width});
}

absl::StatusOr<std::vector<Tensor>> SeededInputs(Graph& graph, RegionId entry, int seed,
                                                 const Sizes& sizes, const GivenInputs& given) {
  std::vector<Tensor> inputs;
  absl::Status status;
  WithSizes(graph, entry, sizes, [&](Facts& facts) {
    for (const ValueId input : graph.region(entry).inputs) {
      absl::StatusOr<Tensor> tensor = SeededInput(facts, input, seed, inputs.size(), given);
      status = tensor.status();
      if (!status.ok()) return;
      inputs.push_back(*std::move(tensor));
    }
  });
  GRAFT_TRY(status);
  return inputs;
}

}  // namespace graft
