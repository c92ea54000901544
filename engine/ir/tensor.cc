#include "engine/ir/tensor.h"

#include <atomic>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <mutex>

#include "engine/base/assert.h"
#include "engine/base/cause.h"
#include "engine/base/huge_pages.h"
#include "engine/ir/pieces.h"
#include "engine/ir/recipe.h"

namespace graft {
namespace {

static_assert(std::endian::native == std::endian::little, "Tensors view little-endian files.");

// Leaves room to count the bits of the widest element type.
constexpr int64_t kMaxElements = INT64_MAX / 256;
// Smaller tensors are measured again sooner than their extremes are remembered.
constexpr int64_t kLeastRememberedBytes = 64 << 10;

absl::StatusOr<int64_t> CheckedCount(const Shape& shape) {
  if (const auto count = ElementCount(shape)) return *count;
  return Invalid("the dimensions [", Join(shape), "] are negative or too large");
}

absl::Status StoreAsInteger(double value, Tensor& out, int64_t i) {
  if (value != std::floor(value))
    return Invalid(value, " is not a whole number, as ", DTypeName(out.dtype()), " needs");
  if (out.dtype() == DType::kU64 && value >= 0 && value < 0x1p64) {
    out.mutable_data<uint64_t>()[i] = static_cast<uint64_t>(value);
  } else if (value >= -0x1p63 && value < 0x1p63 && Fits(out.dtype(), static_cast<int64_t>(value))) {
    out.SetInt(i, static_cast<int64_t>(value));
  } else {
    return WithCause(Cause::kOverflow, Invalid(value, " overflows ", DTypeName(out.dtype())));
  }
  return absl::OkStatus();
}

}  // namespace

// What the copies of a large or deferred tensor work out once for all, on any thread.
struct Tensor::Shared {
  mutable std::mutex mutex;                      // Guards the next three.
  mutable std::shared_ptr<const void> owner;     // Keeps the data alive.
  mutable std::shared_ptr<const Recipe> recipe;  // It is let go once it has given the data.
  mutable std::optional<Extremes> extremes;
  mutable std::atomic<const char*> computed = nullptr;
};

std::optional<int64_t> ElementCount(std::span<const int64_t> shape) {
  int64_t count = 1;
  bool empty = false;
  for (const int64_t dim : shape) {
    // An empty tensor's other dimensions are bounded too, so that its strides cannot overflow.
    empty |= dim == 0;
    if (dim < 0 || __builtin_mul_overflow(count, dim == 0 ? 1 : dim, &count)) return std::nullopt;
  }
  if (count > kMaxElements) return std::nullopt;
  return empty ? 0 : count;
}

absl::StatusOr<Tensor> Tensor::View(DType dtype, Shape shape, std::string_view bytes,
                                    std::shared_ptr<const void> owner) {
  if (BitWidth(dtype) == 0)
    return Invalid("elements of type ", DTypeName(dtype), " cannot be stored as raw bytes");
  Tensor tensor;
  GRAFT_ASSIGN(tensor.size_, CheckedCount(shape));
  if (const int64_t needed = PackedBytes(dtype, tensor.size_); needed != bytes.size()) {
    return Invalid("the dimensions [", Join(shape), "] need ", needed, " bytes of ",
                   DTypeName(dtype), ", but there are ", bytes.size());
  }
  tensor.dtype_ = dtype;
  tensor.shape_ = std::move(shape);
  tensor.data_ = bytes.data();
  tensor.byte_size_ = std::ssize(bytes);
  tensor.has_shared_ = owner != nullptr && tensor.byte_size_ >= kLeastRememberedBytes;
  if (tensor.has_shared_) {
    const auto shared = std::make_shared<Shared>();
    shared->owner = std::exchange(owner, shared);
  }
  tensor.owner_ = std::move(owner);
  return tensor;
}

absl::StatusOr<Tensor> Tensor::FromBytes(DType dtype, Shape shape, std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  return View(dtype, std::move(shape), *owner, owner);
}

absl::StatusOr<Tensor> Tensor::FromStrings(Shape shape, std::vector<std::string> strings) {
  Tensor tensor;
  GRAFT_ASSIGN(tensor.size_, CheckedCount(shape));
  if (tensor.size_ != strings.size()) {
    return Invalid("the dimensions [", Join(shape), "] need ", tensor.size_,
                   " strings, but there are ", strings.size());
  }
  tensor.dtype_ = DType::kString;
  tensor.shape_ = std::move(shape);
  tensor.owner_ = std::make_shared<const std::vector<std::string>>(std::move(strings));
  return tensor;
}

Tensor Tensor::Sequence(std::vector<Tensor> items) {
  Tensor tensor;
  tensor.dtype_ = DType::kOther;
  tensor.size_ = std::ssize(items);
  tensor.shape_ = {tensor.size_};
  tensor.owner_ = std::make_shared<const std::vector<Tensor>>(std::move(items));
  return tensor;
}

Tensor Tensor::Optional(std::optional<Tensor> item) {
  return Sequence(item ? std::vector{*std::move(item)} : std::vector<Tensor>()).Reshaped({});
}

Tensor Tensor::Zeros(DType dtype, Shape shape) {
  const int64_t count = ElementCount(shape).value();
  if (dtype == DType::kString)
    return *FromStrings(std::move(shape), std::vector<std::string>(count));
  const size_t bytes = PackedBytes(dtype, count);
  // Unlike `new`, calloc does not write zeros over fresh pages.
  const std::shared_ptr<char> owner(static_cast<char*>(std::calloc(bytes + 1, 1)), std::free);
  if (owner == nullptr) throw std::bad_alloc();
  PreferHugePages(owner.get(), bytes);
  return *View(dtype, std::move(shape), {owner.get(), bytes}, owner);
}

Tensor Tensor::Deferred(DType dtype, Shape shape, std::shared_ptr<const Recipe> recipe) {
  GRAFT_ASSERT(IsNumeric(dtype));
  auto shared = std::make_shared<Shared>();
  shared->recipe = std::move(recipe);
  Tensor tensor;
  tensor.dtype_ = dtype;
  tensor.deferred_ = tensor.has_shared_ = true;
  tensor.size_ = ElementCount(shape).value();
  tensor.shape_ = std::move(shape);
  tensor.byte_size_ = PackedBytes(dtype, tensor.size_);
  tensor.owner_ = std::move(shared);
  return tensor;
}

const Tensor::Shared& Tensor::shared() const { return *static_cast<const Shared*>(owner_.get()); }

std::shared_ptr<const Recipe> Tensor::recipe() const {
  if (!deferred_) return nullptr;
  const std::scoped_lock lock(shared().mutex);
  return shared().recipe;
}

const char* Tensor::ComputeData() const {
  const Shared& all = shared();
  if (const char* data = all.computed) return data;
  const std::scoped_lock lock(all.mutex);
  if (all.computed != nullptr) return all.computed;
  Tensor whole = Zeros(dtype_, {size_});
  InParallel(size_, [&](int64_t first, int64_t end) {
    all.recipe->Compute(first, end - first,
                        whole.mutable_data<char>() + PackedBytes(dtype_, first));
  });
  all.owner = whole.owner_;
  all.recipe = nullptr;
  return all.computed = whole.data_;
}

std::string_view Tensor::ComputeBytesAt(int64_t offset, int64_t count, std::string& scratch) const {
  const std::shared_ptr<const Recipe> how = recipe();
  if (how == nullptr) return bytes().substr(offset, count);
  const int64_t width = PackedBytes(dtype_, 1);
  GRAFT_ASSERT(offset % width == 0 && count % width == 0 && offset + count <= byte_size_);
  if (std::ssize(scratch) < count) scratch.resize(count);
  how->Compute(offset / width, count / width, scratch.data());
  return {scratch.data(), static_cast<size_t>(count)};
}

Tensor Tensor::Computed() const {
  Tensor tensor = *this;
  tensor.data_ = data();
  tensor.deferred_ = false;
  return tensor;
}

Extremes Tensor::extremes() const {
  if (!has_shared_) return Measure(*this);
  std::unique_lock lock(shared().mutex);
  if (const std::optional<Extremes> known = shared().extremes) return *known;
  lock.unlock();
  const Extremes measured = Measure(*this);
  lock.lock();
  shared().extremes = measured;
  return measured;
}

Type Tensor::type() const {
  if (dtype_ == DType::kOther) return {dtype_};
  return {dtype_, Dims(shape_.begin(), shape_.end())};
}

const std::vector<Tensor>& Tensor::items() const {
  GRAFT_ASSERT(dtype_ == DType::kOther);
  return *static_cast<const std::vector<Tensor>*>(owner_.get());
}

const std::vector<std::string>& Tensor::strings() const {
  GRAFT_ASSERT(dtype_ == DType::kString);
  return *static_cast<const std::vector<std::string>*>(owner_.get());
}

int64_t Tensor::StoredBytes() const {
  int64_t total = byte_size_;
  if (dtype_ != DType::kString) return total;
  for (const std::string& text : strings()) total += static_cast<int64_t>(text.size()) + 1;
  return total;
}

double Tensor::GetDouble(int64_t i) const {
  switch (dtype_) {
    case DType::kF32:
      return elements<float>()[i];
    case DType::kF64:
      return elements<double>()[i];
    case DType::kF16:
    case DType::kBF16:
      return DecodeHalf(dtype_, elements<uint16_t>()[i]);
    case DType::kU64:
      return static_cast<double>(elements<uint64_t>()[i]);
    default:
      return static_cast<double>(GetInt(i));
  }
}

int64_t Tensor::GetInt(int64_t i) const {
  switch (dtype_) {
    case DType::kBool:
      return elements<uint8_t>()[i] != 0;
    case DType::kI8:
      return elements<int8_t>()[i];
    case DType::kI16:
      return elements<int16_t>()[i];
    case DType::kI32:
      return elements<int32_t>()[i];
    case DType::kU8:
      return elements<uint8_t>()[i];
    case DType::kU16:
      return elements<uint16_t>()[i];
    case DType::kU32:
      return elements<uint32_t>()[i];
    default:
      return elements<int64_t>()[i];
  }
}

void Tensor::SetDouble(int64_t i, double value) {
  if (dtype_ == DType::kF32) {
    mutable_data<float>()[i] = static_cast<float>(value);
  } else if (dtype_ == DType::kF64) {
    mutable_data<double>()[i] = value;
  } else {
    mutable_data<uint16_t>()[i] = EncodeHalf(dtype_, value);
  }
}

void Tensor::SetInt(int64_t i, int64_t value) {
  if (IsFloat(dtype_)) return SetDouble(i, static_cast<double>(value));
  if (dtype_ == DType::kBool) value = value != 0;
  const int width = BitWidth(dtype_) / 8;
  std::memcpy(mutable_data<char>() + i * width, &value, width);
}

Tensor Tensor::Reshaped(Shape shape) const {
  Tensor tensor = *this;
  tensor.shape_ = std::move(shape);
  return tensor;
}

bool Tensor::operator==(const Tensor& other) const {
  if (dtype_ != other.dtype_ || shape_ != other.shape_) return false;
  if (dtype_ == DType::kString) return strings() == other.strings();
  if (dtype_ == DType::kOther) return items() == other.items();
  return SameBytes(*this, other);
}

absl::StatusOr<Tensor> ConvertExactly(const Tensor& tensor, DType dtype) {
  const DType from = tensor.dtype();
  if (from == dtype) return tensor;
  if (!IsNumeric(from) || !IsNumeric(dtype)) {
    return Invalid("a constant of ", DTypeName(from), " cannot become one of ", DTypeName(dtype));
  }
  const bool narrows = from == DType::kF64 && dtype == DType::kF32;
  if (const std::shared_ptr<const Recipe> recipe = tensor.recipe();
      narrows && recipe != nullptr && LiesWithin(tensor, 0, FLT_MAX))
    return Tensor::Deferred(dtype, tensor.shape(), recipe->RoundedToF32());
  Tensor out = Tensor::Zeros(dtype, tensor.shape());
  int64_t i = 0;
  if (narrows) {
    const Elements<double> wide = tensor.elements<double>();
    auto* narrow = out.mutable_data<float>();
    for (; i < tensor.size() && std::abs(wide[i]) <= FLT_MAX; ++i)
      narrow[i] = static_cast<float>(wide[i]);
  }
  for (; i < tensor.size(); ++i) {
    if (IsFloat(dtype)) {
      const double value = tensor.GetDouble(i);
      out.SetDouble(i, value);
      if (std::isinf(out.GetDouble(i)) && !std::isinf(value))
        return WithCause(Cause::kOverflow, Invalid(value, " overflows ", DTypeName(dtype)));
    } else if (IsFloat(from)) {
      GRAFT_TRY(StoreAsInteger(tensor.GetDouble(i), out, i));
    } else {
      const int64_t value = tensor.GetInt(i);
      if (!Fits(dtype, value) || (from == DType::kU64 && value < 0)) {
        return WithCause(Cause::kOverflow,
                         Invalid(tensor.GetDouble(i), " overflows ", DTypeName(dtype)));
      }
      out.SetInt(i, value);
    }
  }
  return out;
}

}  // namespace graft
