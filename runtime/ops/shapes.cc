#include "runtime/ops/shapes.h"

#include <numeric>
#include <utility>

namespace graft::ops {
namespace {

std::string Shown(const Dims& dims) {
  return Cat('[', Join(dims, ", ", [](const Dim& dim) { return dim.ToString(); }), ']');
}

template <typename... Parts>
absl::Status BadOperand(const OpView& op, int operand, const Parts&... parts) {
  return Invalid("operand `", op.op().OperandAt(operand)->name, "` is ",
                 op.type(operand).ToString(), ", but must ", parts...);
}

// Nothing if the two provably clash.
std::optional<Dim> BroadcastDim(const Dim& a, const Dim& b) {
  if (a.Is(1)) return b;
  if (b.Is(1) || a == b) return a;
  if (a.is_number() && b.is_number()) return std::nullopt;
  // A size that is cut to a positive cap is 1 wherever the size is.
  if (b.CapOn(a) > 0) return a;
  if (a.CapOn(b) > 0) return b;
  const bool a_stays = ProvablyUnequal(a, 1);
  const bool b_stays = ProvablyUnequal(b, 1);
  if (a_stays && b_stays) {
    const absl::StatusOr<Dim> merged = Merge(a, b);
    return merged.ok() ? std::optional(*merged) : std::nullopt;
  }
  return a_stays ? a : b_stays ? b : BroadcastSize(a, b);
}

}  // namespace

bool NonNegative(const Dim& dim) { return !Less(dim, 0).value_or(true); }
bool Positive(const Dim& dim) { return Less(0, dim).value_or(false); }
bool Negative(const Dim& dim) { return Less(dim, 0).value_or(false); }

const Dims* DimsOf(const OpView& op, int operand) {
  return op.has(operand) && op.type(operand).has_rank() ? &*op.type(operand).shape : nullptr;
}

absl::StatusOr<Dims> DimsOfRank(const OpView& op, int operand, int64_t rank) {
  const Dims* dims = DimsOf(op, operand);
  if (dims == nullptr) return Dims(rank);
  if (dims->size() != rank) return BadOperand(op, operand, "have rank ", rank);
  return *dims;
}

Dims Part(const Dims& dims, int64_t first, int64_t last) {
  return {dims.begin() + first, last < 0 ? dims.end() : dims.begin() + last};
}

Dims Joined(Dims first, const Dims& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

absl::Status CheckShape(const OpView& op, int operand, const Dims& expected) {
  GRAFT_ASSIGN(const Dims dims, DimsOfRank(op, operand, expected.size()));
  for (size_t i = 0; i < dims.size(); ++i) {
    if (ProvablyUnequal(dims[i], expected[i])) {
      return BadOperand(op, operand, "have the shape ", Shown(expected));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckMinRank(const OpView& op, int operand, int64_t rank) {
  const Dims* dims = DimsOf(op, operand);
  if (dims == nullptr || dims->size() >= rank) return absl::OkStatus();
  return BadOperand(op, operand, "have rank ", rank, " or more");
}

absl::Status CheckOneElement(const OpView& op, int operand) {
  const Dims* dims = DimsOf(op, operand);
  if (dims == nullptr || !ProvablyUnequal(Product(*dims), 1)) return absl::OkStatus();
  return BadOperand(op, operand, "have one element");
}

absl::Status CheckBroadcastsTo(const OpView& op, int operand, const Dims& target) {
  const Dims* dims = DimsOf(op, operand);
  if (dims == nullptr) return absl::OkStatus();
  bool fits = dims->size() <= target.size();
  for (size_t i = 0; fits && i < dims->size(); ++i) {
    const Dim& dim = dims->rbegin()[i];
    fits = !ProvablyUnequal(dim, 1) || !ProvablyUnequal(dim, target.rbegin()[i]);
  }
  return fits ? absl::OkStatus() : BadOperand(op, operand, "broadcast to ", Shown(target));
}

absl::StatusOr<int64_t> ResolveAxis(int64_t axis, int64_t rank) {
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
  return Invalid("axis ", axis, " is out of range for rank ", rank);
}

absl::StatusOr<std::vector<int64_t>> ResolveAxes(std::vector<int64_t> axes, int64_t rank) {
  std::vector<bool> seen(rank);
  for (int64_t& axis : axes) {
    GRAFT_ASSIGN(axis, ResolveAxis(axis, rank));
    if (seen[axis]) return Invalid("axis ", axis, " is named twice");
    seen[axis] = true;
  }
  return axes;
}

std::vector<int64_t> Iota(int64_t count) {
  std::vector<int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

int64_t CheckedAxis(const OpView& op) {
  const int64_t axis = IntArg(op, "axis");
  return axis < 0 ? axis + op.type(0).rank() : axis;
}

Lanes SoftmaxLanes(const OpView& op) {
  const int64_t axis = CheckedAxis(op);
  return {In(op, 0).shape(), axis, op.version() < 13 ? In(op, 0).rank() : axis + 1};
}

absl::StatusOr<Dim> Merge(const Dim& a, const Dim& b) {
  if (ProvablyUnequal(a, b)) {
    return Invalid("the dimensions ", a.ToString(), " and ", b.ToString(), " must be equal");
  }
  const auto worth = [](const Dim& dim) {
    return dim.is_number() ? 3 : dim.symbol() != nullptr ? 2 : dim.is_unknown() ? 0 : 1;
  };
  return worth(b) > worth(a) ? b : a;
}

absl::StatusOr<Dim> Require(const OpView& op, const Dim& a, const Dim& b) {
  op.RequireEqual(a, b);
  return Merge(a, b);
}

absl::StatusOr<Dims> Broadcast(const Dims& a, const Dims& b) {
  Dims result = a.size() >= b.size() ? a : b;
  for (size_t i = 0; i < a.size() && i < b.size(); ++i) {
    std::optional<Dim> dim = BroadcastDim(a.rbegin()[i], b.rbegin()[i]);
    if (!dim) return Invalid("the shapes ", Shown(a), " and ", Shown(b), " do not broadcast");
    result.rbegin()[i] = *std::move(dim);
  }
  return result;
}

absl::StatusOr<Dim> DivideEvenly(const Dim& size, int64_t divisor) {
  if (divisor <= 0 || (size.is_number() && size.number() % divisor != 0)) {
    return Invalid(size.ToString(), " cannot be divided into ", divisor, " equal parts");
  }
  return FloorDiv(size, divisor);
}

absl::Status InferSameShape(const OpView& op, Type& out) {
  out.shape = op.type(0).shape;
  return absl::OkStatus();
}

absl::Status InferBroadcast(const OpView& op, Type& out) {
  Dims shape;
  bool ranked = true;
  for (int i = 0; i < op.num_operands(); ++i) {
    const Dims* dims = DimsOf(op, i);
    ranked &= dims != nullptr;
    if (dims == nullptr) continue;
    GRAFT_ASSIGN(shape, Broadcast(shape, *dims));
  }
  if (ranked) out.shape = std::move(shape);
  return absl::OkStatus();
}

absl::Status InferAlongAxis(const OpView& op, Type& out) {
  out.shape = op.type(0).shape;
  return out.has_rank() ? ResolveAxis(IntArg(op, "axis"), out.rank()).status() : absl::OkStatus();
}

absl::Status InferThinned(const OpView& op, Type& out) {
  if (op.arg("axis").is_none()) {
    out.shape = Dims(1);
    return absl::OkStatus();
  }
  GRAFT_TRY(InferAlongAxis(op, out));
  if (out.has_rank()) (*out.shape)[CheckedAxis(op)] = Dim();
  return absl::OkStatus();
}

Type Either(const Type& a, const Type& b) {
  Type type = {a.dtype == DType::kUnknown ? b.dtype : a.dtype};
  if (a.opaque == b.opaque) type.opaque = a.opaque;
  if (!a.has_rank() || !b.has_rank() || a.rank() != b.rank()) return type;
  type.shape = a.shape;
  for (int i = 0; i < a.rank(); ++i) {
    if (!ProvablyEqual((*a.shape)[i], (*b.shape)[i])) (*type.shape)[i] = Dim();
  }
  return type;
}

Type Repeatable(const Type& output) {
  Type type = {output.dtype, output.shape};
  for (int axis = 0; type.has_rank() && axis < type.rank(); ++axis) {
    if (!(*type.shape)[axis].is_number()) (*type.shape)[axis] = Dim();
  }
  return type;
}

void SetShape(Types& types, size_t output, std::optional<Dims> shape) {
  if (output < types.size()) types[output].shape = std::move(shape);
}

}  // namespace graft::ops
