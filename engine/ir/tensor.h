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

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t size() const { return size_; }
  Type type() const;

  std::string_view bytes() const { return bytes_; }  // Empty for strings.
  const std::vector<std::string>& strings() const;   // Requires DType::kString.
  const std::vector<Tensor>& items() const;          // Requires DType::kOther.
  int64_t StoredBytes() const;                       // Counts strings too.

  template <typename T>
  Elements<T> elements() const {
    return {bytes_.data()};
  }
  // Gives write access to a tensor from Zeros() that has not been handed on. The data is aligned.
  template <typename T>
  T* mutable_data() {
    return reinterpret_cast<T*>(const_cast<char*>(bytes_.data()));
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
  DType dtype_ = DType::kUnknown;
  Shape shape_;
  int64_t size_ = 0;
  std::string_view bytes_;
  std::shared_ptr<const void> owner_;
};

// Returns `tensor` with elements of `dtype`. Floats are rounded; the conversion fails where a value
// overflows the type or loses a fraction.
absl::StatusOr<Tensor> ConvertExactly(const Tensor& tensor, DType dtype);

}  // namespace graft
