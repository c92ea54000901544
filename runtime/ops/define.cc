#include "runtime/ops/define.h"

#include <algorithm>
#include <utility>

#include "engine/base/accepted.h"
#include "engine/base/budget.h"
#include "runtime/tensor/walk.h"

namespace graft::ops {
namespace {

// The engine cannot foresee the bytes of a result that repeats strings.
absl::Status SpendOnStrings(const OpView& op, int64_t count) {
  size_t longest = 0;
  for (int i = 0; i < op.num_operands(); ++i) {
    if (!op.has(i) || In(op, i).dtype() != DType::kString) continue;
    for (const std::string& text : In(op, i).strings()) longest = std::max(longest, text.size());
  }
  return SpendScratch(op, {count, static_cast<int64_t>((longest + sizeof(std::string)) / 8)});
}

absl::Status SpendOnElements(const OpView& op, std::span<const Result> results) {
  for (int i = 0; i < op.num_operands(); ++i) {
    if (op.has(i)) GRAFT_TRY(op.Spend(0, In(op, i).size()));
  }
  for (const Result& result : results) {
    GRAFT_TRY(op.Spend(0, result.size()));
    if (result.dtype == DType::kString) GRAFT_TRY(SpendOnStrings(op, result.size()));
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensors> RunKernel(const decltype(OpHooks::kernel)& kernel, const OpView& op,
                                  std::span<const Type> types) {
  std::vector<Result> foreseen;
  Tensors empty;
  for (const Type& type : types) {
    const absl::StatusOr<Result> result = ResultOf(type);
    if (!result.ok()) continue;
    foreseen.push_back(*result);
    if (result->size() == 0) empty.push_back(result->Zeros());
  }
  // The other dimensions of an empty result may be huge, so no kernel gets to loop over them.
  if (empty.size() == types.size()) return empty;
  GRAFT_TRY(SpendOnElements(op, foreseen));
  GRAFT_ASSIGN(Tensors tensors, kernel(op, types));
  if (tensors.size() < types.size()) return Unsupported("not every output can be computed");
  tensors.resize(types.size());
  return tensors;
}

absl::Status SpendProduct(const OpView& op, const Shape& factors, int64_t bytes_each) {
  const std::optional<int64_t> count = ElementCount(factors);
  return count ? op.Spend(*count * bytes_each, *count) : absl::ResourceExhaustedError(kOverBudget);
}

}  // namespace

int64_t Result::size() const { return Volume(shape); }

absl::StatusOr<Result> ResultOf(const Type& type) {
  std::optional<Shape> shape = type.shape ? Numbers(*type.shape) : std::nullopt;
  if (!shape || !ElementCount(*shape) || type.dtype == DType::kUnknown ||
      type.dtype == DType::kOther) {
    return Unsupported("the result's type is not certain");
  }
  return Result{type.dtype, *std::move(shape)};
}

void Define(Registry& registry, std::string_view name, Infer infer, Kernel kernel, Bound range) {
  decltype(OpHooks::kernel) general;
  if (kernel) {
    general = [kernel = std::move(kernel)](const OpView& op,
                                           std::span<const Type> types) -> absl::StatusOr<Tensors> {
      GRAFT_ASSIGN(const Result result, ResultOf(types[0]));
      GRAFT_ASSIGN(Tensor tensor, kernel(op, result));
      return Tensors{std::move(tensor)};
    };
  }
  decltype(OpHooks::infer) of_all;
  if (infer) {
    of_all = [infer = std::move(infer)](const OpView& op, Types& types) {
      return infer(op, types[0]);
    };
  }
  DefineGeneral(registry, name, std::move(of_all), std::move(general), std::move(range));
}

void DefineGeneral(Registry& registry, std::string_view name, decltype(OpHooks::infer) infer,
                   decltype(OpHooks::kernel) kernel, Bound range) {
  OpHooks& hooks = registry.ForOp(Cat(name.find('.') == name.npos ? "onnx." : "", name));
  hooks.infer_is_pure = infer != nullptr;
  hooks.infer = std::move(infer);
  hooks.range = std::move(range);
  if (!kernel) return;
  hooks.kernel = [kernel = std::move(kernel)](const OpView& op, std::span<const Type> types) {
    return RunKernel(kernel, op, types);
  };
}

Tensor Scalar(DType dtype, int64_t value) {
  Tensor scalar = Tensor::Zeros(dtype, {});
  scalar.SetInt(0, value);
  return scalar;
}

int64_t IntArg(const OpView& op, std::string_view name) {
  const Datum datum = op.arg(name);
  return datum.Is(Datum::Kind::kInt) || datum.Is(Datum::Kind::kBool) ? datum.as_int() : 0;
}

double FloatArg(const OpView& op, std::string_view name) {
  const Datum datum = op.arg(name);
  // A default is written in more digits than a file's attribute holds.
  return datum.is_number() ? RoundTo(DType::kF32, datum.as_double()) : 0;
}

std::string TextArg(const OpView& op, std::string_view name) {
  const Datum datum = op.arg(name);
  return datum.Is(Datum::Kind::kString) ? std::string(datum.text()) : "";
}

std::vector<int64_t> IntsArg(const OpView& op, std::string_view name) {
  return op.arg(name).ToInts().value_or(std::vector<int64_t>());
}

DType DTypeArg(const OpView& op, std::string_view name, DType otherwise) {
  const Datum datum = op.arg(name);
  const bool given = datum.Is(Datum::Kind::kDType) && datum.dtype() != DType::kUnknown;
  return given ? datum.dtype() : otherwise;
}

absl::Status CheckChoice(const OpView& op, std::string_view name,
                         std::initializer_list<std::string_view> choices) {
  const std::string text = TextArg(op, name);
  if (std::ranges::count(choices, text) > 0) return absl::OkStatus();
  return WithAccepted(Invalid('`', name, "` is \"", text, "\", but must be one of ", Join(choices)),
                      name, choices);
}

absl::Status SpendSteps(const OpView& op, const Shape& factors) {
  return SpendProduct(op, factors, 0);
}

absl::Status SpendScratch(const OpView& op, const Shape& factors) {
  return SpendProduct(op, factors, 8);
}

absl::Status Disputed(std::string_view what) { return Unsupported("runtimes disagree on ", what); }

absl::Status DisputedUnlessCompared(const OpView& op, std::string_view what) {
  return op.only_compared() ? absl::OkStatus() : Disputed(what);
}

}  // namespace graft::ops
