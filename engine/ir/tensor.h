// Constant tensors.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/status.h"
#include "engine/ir/dtype.h"
#include "engine/ir/type.h"

namespace graft {

using Shape = std::vector<int64_t>;
class Recipe;
struct Extremes;

// Returns the number of elements, unless a dimension is negative or their bytes would overflow.
std::optional<int64_t> ElementCount(std::span<const int64_t> shape);

// Returns the bytes that `count` packed elements of `dtype` take.
inline int64_t PackedBytes(DType dtype, int64_t count) { return (count * BitWidth(dtype) + 7) / 8; }

// Reads elements at any alignment: weights lie in the mapped file wherever it has them.
template <typename T>
struct Elements {
  const char* bytes;

  T operator[](int64_t i) const {
    T element;
    std::memcpy(&element, bytes + i * sizeof(T), sizeof(T));
    return element;
  }
};

// A dense row-major array, little-endian, with elements under 8 bits packed low bits first.
// Copies share their data, which never changes once the tensor has been handed on.
//
// A deferred tensor has a recipe in place of its data. Whatever reads its elements, or its bytes(),
// first computes them all and keeps them. BytesAt and engine/ir/pieces.h read it without that.
class Tensor {
 public:
  Tensor() = default;

  // Returns a tensor over `bytes`, which `owner` keeps alive. Fails if they are not what the shape
  // needs.
  static absl::StatusOr<Tensor> View(DType dtype, Shape shape, std::string_view bytes,
                                     std::shared_ptr<const void> owner);
  // Each of these two returns a tensor that owns its data.
  static absl::StatusOr<Tensor> FromBytes(DType dtype, Shape shape, std::string bytes);
  static absl::StatusOr<Tensor> FromStrings(Shape shape, std::vector<std::string> strings);
  // What is not a tensor is held as one of DType::kOther while a graph is evaluated. A sequence has
  // one axis, for its items. An optional has no axis, and one item or none. No file stores these.
  static Tensor Sequence(std::vector<Tensor> items);
  static Tensor Optional(std::optional<Tensor> item);
  // Returns zeros, to be filled through mutable_data() or Set. The caller has checked the size.
  static Tensor Zeros(DType dtype, Shape shape);
  // `dtype` must be numeric. The caller has checked the size.
  static Tensor Deferred(DType dtype, Shape shape, std::shared_ptr<const Recipe> recipe);

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t size() const { return size_; }
  Type type() const;

  std::string_view bytes() const { return {data(), static_cast<size_t>(byte_size_)}; }
  int64_t byte_size() const { return byte_size_; }  // Strings have no bytes.
  const std::vector<std::string>& strings() const;  // Requires DType::kString.
  const std::vector<Tensor>& items() const;         // Requires DType::kOther.
  int64_t StoredBytes() const;                      // Counts strings too.

  // Returns `count` bytes from `offset` on. Deferred ones are computed into `scratch`, and must be
  // whole elements.
  std::string_view BytesAt(int64_t offset, int64_t count, std::string& scratch) const {
    return deferred_ ? ComputeBytesAt(offset, count, scratch)
                     : std::string_view(data_ + offset, count);
  }
  // Returns an address that the tensors which share this one's data have too. It is that of the
  // data, unless the tensor is deferred.
  const void* address() const { return deferred_ ? owner_.get() : data_; }
  // Is false for a view that has no owner.
  bool keeps_data_alive() const { return owner_ != nullptr; }

  bool is_deferred() const { return deferred_; }
  // Returns null unless the tensor is deferred and nothing has computed it yet.
  std::shared_ptr<const Recipe> recipe() const;
  // Returns an equal tensor that is not deferred.
  Tensor Computed() const;
  // Requires a numeric type. A large tensor is read only for the first of its copies that asks.
  Extremes extremes() const;

  template <typename T>
  Elements<T> elements() const {
    return {data()};
  }
  // Gives write access to a tensor from Zeros() that has not been handed on. The data is aligned.
  template <typename T>
  T* mutable_data() {
    return reinterpret_cast<T*>(const_cast<char*>(data()));
  }

  // These four work on any IsNumeric type. GetInt requires an integer or boolean type, and wraps a
  // large U64. SetDouble requires a float type, and rounds; SetInt takes any, and wraps.
  double GetDouble(int64_t i) const;
  int64_t GetInt(int64_t i) const;
  void SetDouble(int64_t i, double value);
  void SetInt(int64_t i, int64_t value);

  // Returns the same data in another shape, which must have as many elements.
  Tensor Reshaped(Shape shape) const;

  // Two are equal if they have the same type, shape and bits. The data is read last.
  bool operator==(const Tensor& other) const;

 private:
  struct Shared;

  const char* data() const {
    if (deferred_) [[unlikely]]
      return ComputeData();
    return data_;
  }
  const char* ComputeData() const;
  std::string_view ComputeBytesAt(int64_t offset, int64_t count, std::string& scratch) const;
  const Shared& shared() const;

  DType dtype_ = DType::kUnknown;
  bool deferred_ = false;
  bool has_shared_ = false;  // `owner_` points to a Shared.
  Shape shape_;
  int64_t size_ = 0;
  const char* data_ = nullptr;
  int64_t byte_size_ = 0;
  std::shared_ptr<const void> owner_;
};

// Returns `tensor` with elements of `dtype`. Floats are rounded; the conversion fails where a value
// overflows the type or loses a fraction. A deferred F64 gives a deferred F32.
absl::StatusOr<Tensor> ConvertExactly(const Tensor& tensor, DType dtype);

}  // namespace graft
