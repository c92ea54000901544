// Sequences of tensors, and optionals. They are evaluated, but no constant can hold one.
#include <algorithm>
#include <utility>

#include "runtime/ops/bounds.h"
#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/shapes.h"
#include "runtime/ops/slice.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

// A longer sequence has one type for all its items, so that appending takes constant time.
constexpr int64_t kMaxListed = 64;

using Items = std::span<const Tensor>;

// ---- Types.

bool IsListed(const Type& sequence) { return sequence.length.Is(std::ssize(sequence.items)); }

// What holds of every item.
Type AnyItem(const Type& sequence) {
  if (sequence.items.empty()) return {};
  Type any = sequence.items[0];
  for (const Type& item : std::span(sequence.items).subspan(1)) any = Either(any, item);
  return any;
}

Type AsItem(const Type& type) { return {type.dtype, type.shape}; }

void SetItems(Type& sequence, Types items) {
  sequence.length = std::ssize(items);
  sequence.items = std::move(items);
  if (sequence.length.number() > kMaxListed) sequence.items = {AnyItem(sequence)};
}

// A position among `count` items, counted from the start. `last` is the highest that is valid.
absl::StatusOr<int64_t> ResolvePosition(int64_t position, int64_t count, int64_t last) {
  if (position >= -count && position <= last) return position < 0 ? position + count : position;
  return Invalid("position ", position, " is out of range for ", Plural(count, "item"));
}

// The position that an operand gives, or that lies `from_end` before the end if it is absent.
// Nothing unless the position and each item's type are known.
absl::StatusOr<std::optional<int64_t>> ListedPosition(const OpView& op, int operand,
                                                      int64_t from_end) {
  GRAFT_TRY(CheckOneElement(op, operand));
  const int64_t count = std::ssize(op.type(0).items);
  const Dim position = op.has(operand) ? ScalarOf(op, operand) : Dim(count - from_end);
  if (!IsListed(op.type(0)) || !position.is_number()) return std::nullopt;
  return ResolvePosition(position.number(), count, count - from_end);
}

absl::Status InferConstruct(const OpView& op, Types& types) {
  Types items;
  for (int i = 0; i < op.num_operands(); ++i) items.push_back(AsItem(op.type(i)));
  SetItems(types[0], std::move(items));
  return absl::OkStatus();
}

absl::Status InferLength(const OpView& op, Types& types) {
  types[0].shape = Dims();
  SetElements(types[0], {op.type(0).length});
  return absl::OkStatus();
}

absl::Status InferAt(const OpView& op, Types& types) {
  GRAFT_ASSIGN(const std::optional<int64_t> at, ListedPosition(op, 1, 1));
  types[0] = at ? op.type(0).items[*at] : AnyItem(op.type(0));
  return absl::OkStatus();
}

absl::Status InferInsert(const OpView& op, Types& types) {
  const Type& before = op.type(0);
  GRAFT_ASSIGN(const std::optional<int64_t> at, ListedPosition(op, 2, 0));
  if (at) {
    Types items = before.items;
    items.insert(items.begin() + *at, AsItem(op.type(1)));
    SetItems(types[0], std::move(items));
  } else {
    types[0].length = before.length + 1;
    const Type added = AsItem(op.type(1));
    types[0].items = {before.length.Is(0) ? added : Either(AnyItem(before), added)};
  }
  return absl::OkStatus();
}

absl::Status InferErase(const OpView& op, Types& types) {
  GRAFT_ASSIGN(const std::optional<int64_t> at, ListedPosition(op, 1, 1));
  if (at) {
    Types items = op.type(0).items;
    items.erase(items.begin() + *at);
    SetItems(types[0], std::move(items));
  } else {
    types[0].length = op.type(0).length - 1;
    types[0].items = {AnyItem(op.type(0))};
  }
  return absl::OkStatus();
}

absl::Status InferMap(const OpView& op, Types& types) {
  const Types body = op.SubgraphTypes(op.arg("body").region());
  if (body.size() != types.size()) return Invalid("`body` needs one output for each of the node's");
  for (size_t i = 0; i < types.size(); ++i) {
    types[i].length = op.type(0).length;
    types[i].items = {Repeatable(body[i])};
  }
  return absl::OkStatus();
}

absl::Status InferConcatFrom(const OpView& op, Types& types) {
  const Type& sequence = op.type(0);
  const Type any = AnyItem(sequence);
  types[0].dtype = any.dtype;
  if (!any.has_rank()) return absl::OkStatus();
  const bool stacks = IntArg(op, "new_axis") != 0;
  GRAFT_ASSIGN(const int64_t axis, ResolveAxis(IntArg(op, "axis"), any.rank() + stacks));
  Dims shape = *any.shape;
  if (stacks) {
    shape.insert(shape.begin() + axis, sequence.length);
  } else if (IsListed(sequence)) {
    std::vector<Dims> parts;
    for (const Type& item : sequence.items) parts.push_back(*item.shape);
    GRAFT_ASSIGN(shape, JoinedShape(op, parts, axis));
  } else {
    shape[axis] = shape[axis] * sequence.length;
  }
  types[0].shape = std::move(shape);
  return absl::OkStatus();
}

// The sizes of SplitToSequence's parts along an axis of `size`, if their number is known.
absl::StatusOr<std::optional<Dims>> PartSizes(const OpView& op, const Dim& size) {
  const Dims* split = DimsOf(op, 1);
  if (split != nullptr && !split->empty()) {
    GRAFT_ASSIGN(std::optional<Dims> parts, SizesOf(op, 1));
    Dim total = parts ? Dim(0) : Dim();
    for (const Dim& part : parts.value_or(Dims())) total = total + part;
    GRAFT_TRY(Require(op, total, size).status());
    return parts;
  }
  const Dim each = !op.has(1) ? Dim(1) : split != nullptr ? ScalarOf(op, 1) : Dim();
  if (!each.is_number() || !size.is_number()) return std::nullopt;
  if (each.number() < 1) return Invalid("a part cannot have size ", each.number());
  GRAFT_TRY(SpendScratch(op, {size.number() / each.number(), sizeof(Dim)}));
  Dims parts(size.number() / each.number(), each);
  if (const int64_t rest = size.number() % each.number(); rest > 0) parts.emplace_back(rest);
  return parts;
}

bool DropsAxis(const OpView& op) { return !op.has(1) && IntArg(op, "keepdims") == 0; }

absl::Status InferSplitTo(const OpView& op, Types& types) {
  const Type whole = AsItem(op.type(0));
  types[0].items = {{whole.dtype}};
  // With a `split`, the specification ignores `keepdims`, and ONNX Runtime does not always.
  if (!whole.has_rank() || (op.has(1) && IntArg(op, "keepdims") == 0)) return absl::OkStatus();
  GRAFT_ASSIGN(const int64_t axis, ResolveAxis(IntArg(op, "axis"), whole.rank()));
  const auto part_of_size = [&](const Dim& size) {
    Type part = whole;
    (*part.shape)[axis] = size;
    if (DropsAxis(op)) part.shape->erase(part.shape->begin() + axis);
    return part;
  };
  if (!op.has(1)) {
    types[0].length = (*whole.shape)[axis];
    types[0].items = {part_of_size(1)};
    return absl::OkStatus();
  }
  GRAFT_ASSIGN(const std::optional<Dims> sizes, PartSizes(op, (*whole.shape)[axis]));
  if (!sizes) {
    types[0].items = {part_of_size(Dim())};
    return absl::OkStatus();
  }
  Types items;
  for (const Dim& size : *sizes) items.push_back(part_of_size(size));
  SetItems(types[0], std::move(items));
  return absl::OkStatus();
}

// ---- Kernels.

bool IsSequence(const Tensor& value) { return value.dtype() == DType::kOther && value.rank() == 1; }
bool IsOptional(const Tensor& value) { return value.dtype() == DType::kOther && value.rank() == 0; }

// The items of the first operand, with the work of copying them paid for.
absl::StatusOr<Items> ItemsOf(const OpView& op) {
  if (!IsSequence(In(op, 0))) return Invalid("the first operand is not a sequence");
  GRAFT_TRY(op.Spend(0, In(op, 0).size() * static_cast<int64_t>(sizeof(Tensor))));
  return Items(In(op, 0).items());
}

absl::StatusOr<int64_t> Position(const OpView& op, int operand, Items items, int64_t from_end) {
  const int64_t last = std::ssize(items) - from_end;
  return ResolvePosition(op.has(operand) ? In(op, operand).GetInt(0) : last, std::ssize(items),
                         last);
}

Tensors OneSequence(Tensors items) { return {Tensor::Sequence(std::move(items))}; }

absl::StatusOr<Tensors> Construct(const OpView& op, std::span<const Type>) {
  Tensors items;
  for (int i = 0; i < op.num_operands(); ++i) items.push_back(In(op, i));
  return OneSequence(std::move(items));
}

absl::StatusOr<Tensors> Length(const OpView& op, std::span<const Type>) {
  GRAFT_ASSIGN(const Items items, ItemsOf(op));
  return Tensors{Scalar(DType::kI64, std::ssize(items))};
}

absl::StatusOr<Tensors> At(const OpView& op, std::span<const Type>) {
  GRAFT_ASSIGN(const Items items, ItemsOf(op));
  GRAFT_ASSIGN(const int64_t at, Position(op, 1, items, 1));
  return Tensors{items[at]};
}

absl::StatusOr<Tensors> Insert(const OpView& op, std::span<const Type>) {
  GRAFT_ASSIGN(const Items items, ItemsOf(op));
  GRAFT_ASSIGN(const int64_t at, Position(op, 2, items, 0));
  if (!items.empty() && items[0].dtype() != In(op, 1).dtype())
    return Invalid("the items of a sequence have one element type");
  Tensors more(items.begin(), items.end());
  more.insert(more.begin() + at, In(op, 1));
  return OneSequence(std::move(more));
}

absl::StatusOr<Tensors> Erase(const OpView& op, std::span<const Type>) {
  GRAFT_ASSIGN(const Items items, ItemsOf(op));
  GRAFT_ASSIGN(const int64_t at, Position(op, 1, items, 1));
  Tensors fewer(items.begin(), items.end());
  fewer.erase(fewer.begin() + at);
  return OneSequence(std::move(fewer));
}

absl::StatusOr<Tensors> Map(const OpView& op, std::span<const Type> types) {
  GRAFT_ASSIGN(const Items items, ItemsOf(op));
  std::vector<Tensors> columns(types.size());
  for (size_t row = 0; row < items.size(); ++row) {
    Tensors inputs;
    for (int i = 0; i < op.num_operands(); ++i) {
      if (!op.has(i) || (IsSequence(In(op, i)) && In(op, i).size() != std::ssize(items)))
        return Invalid("the operands are tensors, and sequences of one length");
      inputs.push_back(IsSequence(In(op, i)) ? In(op, i).items()[row] : In(op, i));
    }
    GRAFT_ASSIGN(const Tensors outputs, op.Run(op.arg("body").region(), inputs));
    for (size_t i = 0; i < columns.size(); ++i) columns[i].push_back(outputs[i]);
  }
  Tensors sequences;
  for (Tensors& column : columns) sequences.push_back(Tensor::Sequence(std::move(column)));
  return sequences;
}

absl::StatusOr<Tensors> ConcatFrom(const OpView& op, std::span<const Type>) {
  GRAFT_ASSIGN(const Items items, ItemsOf(op));
  if (items.empty()) return Invalid("an empty sequence cannot be joined");
  const int64_t axis = IntArg(op, "axis");
  const bool stacks = IntArg(op, "new_axis") != 0;
  for (const Tensor& item : items) {
    if (item.dtype() == DType::kOther) return Invalid("an item is not a tensor");
    if (!stacks) GRAFT_TRY(op.Spend(item.StoredBytes(), item.size()));
  }
  GRAFT_ASSIGN(Tensor joined,
               stacks ? Stack(op, Tensors(items.begin(), items.end()), axis) : Concat(items, axis));
  return Tensors{std::move(joined)};
}

absl::StatusOr<Tensors> SplitTo(const OpView& op, std::span<const Type>) {
  const Tensor& whole = In(op, 0);
  if (op.has(1) && IntArg(op, "keepdims") == 0)
    GRAFT_TRY(DisputedUnlessCompared(op, "whether `keepdims` counts beside a `split`"));
  GRAFT_ASSIGN(const int64_t axis, ResolveAxis(IntArg(op, "axis"), whole.rank()));
  GRAFT_ASSIGN(const std::optional<Dims> sizes, PartSizes(op, whole.shape()[axis]));
  if (!sizes) return Unsupported("the sizes of the parts are not certain");
  GRAFT_TRY(op.Spend(whole.StoredBytes() + std::ssize(*sizes) * sizeof(Tensor), whole.size()));
  Cuts cuts(*op.type(0).shape);
  Tensors parts;
  for (const Dim& size : *sizes) {
    cuts.sizes[axis] = size;
    GRAFT_ASSIGN(const Tensor part, cuts.Apply(whole));
    cuts.starts[axis] = cuts.starts[axis] + size;
    Shape shape = part.shape();
    if (DropsAxis(op)) shape.erase(shape.begin() + axis);
    parts.push_back(part.Reshaped(std::move(shape)));
  }
  return OneSequence(std::move(parts));
}

absl::StatusOr<Tensors> Wrap(const OpView& op, std::span<const Type>) {
  return Tensors{Tensor::Optional(op.has(0) ? std::optional(In(op, 0)) : std::nullopt)};
}

absl::Status InferUnwrap(const OpView& op, Types& types) {
  if (op.type(0).dtype != DType::kOther) types[0] = AsItem(op.type(0));
  return absl::OkStatus();
}

absl::StatusOr<Tensors> Unwrap(const OpView& op, std::span<const Type>) {
  if (!IsOptional(In(op, 0))) return Tensors{In(op, 0)};
  if (In(op, 0).items().empty()) return Invalid("the optional is empty");
  return In(op, 0).items();
}

absl::StatusOr<Tensor> HasElement(const OpView& op, const Result&) {
  return Scalar(DType::kBool, op.has(0) && !(IsOptional(In(op, 0)) && In(op, 0).items().empty()));
}

}  // namespace

void DefineSequence(Registry& registry) {
  DefineGeneral(registry, "SequenceEmpty", InferConstruct, Construct);
  DefineGeneral(registry, "SequenceConstruct", InferConstruct, Construct);
  DefineGeneral(registry, "SequenceLength", InferLength, Length, Always(kNonNegative));
  DefineGeneral(registry, "SequenceAt", InferAt, At);
  DefineGeneral(registry, "SequenceInsert", InferInsert, Insert);
  DefineGeneral(registry, "SequenceErase", InferErase, Erase);
  DefineGeneral(registry, "SequenceMap", InferMap, Map);
  DefineGeneral(registry, "ConcatFromSequence", InferConcatFrom, ConcatFrom);
  DefineGeneral(registry, "SplitToSequence", InferSplitTo, SplitTo);
  DefineGeneral(registry, "Optional", nullptr, Wrap);
  DefineGeneral(registry, "OptionalGetElement", InferUnwrap, Unwrap);
  const auto scalar = [](const OpView&, Type& out) { return out.shape = Dims(), absl::OkStatus(); };
  Define(registry, "OptionalHasElement", scalar, HasElement);
}

}  // namespace graft::ops
