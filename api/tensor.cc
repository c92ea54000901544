#include "graft/tensor.h"

#include "api/bridge.h"

namespace graft_v1 {
namespace {

// The two enums are converted by their numbers.
#define GRAFT_SAME(name) (static_cast<int>(DType::name) == static_cast<int>(graft::DType::name))
static_assert(GRAFT_SAME(kBool) && GRAFT_SAME(kI8) && GRAFT_SAME(kI64) && GRAFT_SAME(kU64) &&
              GRAFT_SAME(kBF16) && GRAFT_SAME(kF64) && GRAFT_SAME(kString) && GRAFT_SAME(kI4) &&
              GRAFT_SAME(kU2) && GRAFT_SAME(kF8E5M2) && GRAFT_SAME(kF4E2M1) && GRAFT_SAME(kOther));
#undef GRAFT_SAME

absl::StatusOr<Tensor> Wrapped(const absl::StatusOr<graft::Tensor>& tensor) {
  GRAFT_TRY(tensor.status());
  return Bridge::Public(*tensor);
}

// `given` is the element type that T is.
template <typename T>
absl::StatusOr<Tensor> Converted(graft::DType given, const std::vector<T>& elements, DType dtype,
                                 Tensor::Shape shape) {
  const auto count = graft::ElementCount(shape);
  if (count && *count != std::ssize(elements)) {
    return Invalid("the dimensions [", graft::Join(shape), "] need ",
                   graft::Plural(*count, "element"), ", not ", elements.size());
  }
  const auto* first = reinterpret_cast<const char*>(elements.data());
  GRAFT_ASSIGN(const graft::Tensor wide,
               graft::Tensor::FromBytes(given, std::move(shape),
                                        std::string(first, first + elements.size() * sizeof(T))));
  return Wrapped(graft::ConvertExactly(wide, Bridge::Private(dtype)));
}

template <typename T>
absl::StatusOr<std::vector<T>> ElementsAs(graft::DType wanted, const Tensor& tensor) {
  GRAFT_ASSIGN(const graft::Tensor wide, graft::ConvertExactly(Bridge::Private(tensor), wanted));
  std::vector<T> elements(wide.size());
  for (int64_t i = 0; i < wide.size(); ++i) elements[i] = wide.elements<T>()[i];
  return elements;
}

}  // namespace

DType Bridge::Public(graft::DType dtype) { return static_cast<DType>(dtype); }

graft::DType Bridge::Private(DType dtype) {
  return dtype <= DType::kOther ? static_cast<graft::DType>(dtype) : graft::DType::kUnknown;
}

Dim Bridge::Public(const graft::Dim& dim) {
  if (dim.is_number()) return dim.number();
  Dim result;
  if (!dim.is_unknown()) result.symbolic_ = std::make_shared<const graft::Dim>(dim);
  return result;
}

graft::Dim Bridge::Private(const Dim& dim) {
  if (dim.symbolic_ != nullptr) return *static_cast<const graft::Dim*>(dim.symbolic_.get());
  return dim.size_ < 0 ? graft::Dim() : graft::Dim(dim.size_);
}

Dim Dim::Symbol(std::string_view name) {
  return name.empty() || name == "?" ? Dim() : Bridge::Public(graft::Dim::Symbol(name));
}

std::string Dim::symbol() const {
  const graft::Dim dim = Bridge::Private(*this);
  return dim.symbol() != nullptr ? *dim.symbol() : "";
}

std::string Dim::ToString() const { return Bridge::Private(*this).ToString(); }

Type Bridge::Public(const graft::Type& type) {
  Type result = {Public(type.dtype)};
  if (type.shape) result.shape.emplace();
  for (int i = 0; type.shape && i < type.rank(); ++i)
    result.shape->push_back(Public((*type.shape)[i]));
  if (const auto& q = type.quantization) result.quantization = {q->scales, q->zero_points, q->axis};
  return result;
}

graft::Type Bridge::Private(const Type& type) {
  graft::Type result = {Private(type.dtype)};
  if (type.shape) result.shape.emplace();
  for (size_t i = 0; type.shape && i < type.shape->size(); ++i)
    result.shape->push_back(Private((*type.shape)[i]));
  if (const auto& q = type.quantization) result.quantization = {q->scales, q->zero_points, q->axis};
  return result;
}

std::optional<int64_t> Type::ByteSize() const {
  const graft::Type type = Bridge::Private(*this);
  const auto numbers = type.shape ? graft::Numbers(*type.shape) : std::nullopt;
  const auto count = numbers ? graft::ElementCount(*numbers) : std::nullopt;
  if (!count || graft::BitWidth(type.dtype) == 0) return std::nullopt;
  return graft::PackedBytes(type.dtype, *count);
}

std::string Type::ToString() const { return Bridge::Private(*this).ToString(); }

Tensor Bridge::Public(const graft::Tensor& tensor) {
  return Tensor(std::make_shared<const graft::Tensor>(tensor));
}

const graft::Tensor& Bridge::Private(const Tensor& tensor) {
  return *static_cast<const graft::Tensor*>(tensor.rep_.get());
}

absl::StatusOr<Tensor> Tensor::View(DType dtype, Shape shape, std::string_view bytes,
                                    std::shared_ptr<const void> owner) {
  return Wrapped(
      graft::Tensor::View(Bridge::Private(dtype), std::move(shape), bytes, std::move(owner)));
}

absl::StatusOr<Tensor> Tensor::FromBytes(DType dtype, Shape shape, std::string bytes) {
  return Wrapped(
      graft::Tensor::FromBytes(Bridge::Private(dtype), std::move(shape), std::move(bytes)));
}

absl::StatusOr<Tensor> Tensor::FromStrings(Shape shape, std::vector<std::string> strings) {
  return Wrapped(graft::Tensor::FromStrings(std::move(shape), std::move(strings)));
}

absl::StatusOr<Tensor> Tensor::FromDoubles(DType dtype, Shape shape,
                                           const std::vector<double>& elements) {
  return Converted(graft::DType::kF64, elements, dtype, std::move(shape));
}

absl::StatusOr<Tensor> Tensor::FromInts(DType dtype, Shape shape,
                                        const std::vector<int64_t>& elements) {
  return Converted(graft::DType::kI64, elements, dtype, std::move(shape));
}

DType Tensor::dtype() const { return Bridge::Public(Bridge::Private(*this).dtype()); }
const Tensor::Shape& Tensor::shape() const { return Bridge::Private(*this).shape(); }
int64_t Tensor::size() const { return Bridge::Private(*this).size(); }
std::string_view Tensor::bytes() const { return Bridge::Private(*this).bytes(); }

std::span<const std::string> Tensor::strings() const {
  if (dtype() != DType::kString) return {};
  return Bridge::Private(*this).strings();
}

absl::StatusOr<std::vector<double>> Tensor::ToDoubles() const {
  return ElementsAs<double>(graft::DType::kF64, *this);
}

absl::StatusOr<std::vector<int64_t>> Tensor::ToInts() const {
  return ElementsAs<int64_t>(graft::DType::kI64, *this);
}

}  // namespace graft_v1
