// Types and constants. All are plain values, which belong to no model.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "graft/version.h"

namespace graft_v1 {

// An element type. The numbers behind the names may change, so do not store them.
enum class DType : uint8_t {
  kUnknown,
  kBool,
  kI8,
  kI16,
  kI32,
  kI64,
  kU8,
  kU16,
  kU32,
  kU64,
  kF16,
  kBF16,
  kF32,
  kF64,
  // The rest are stored and moved, but are not numeric: graft does no arithmetic on them.
  kString,
  kC64,
  kC128,
  kI4,
  kU4,
  kI2,
  kU2,
  kF8E4M3FN,
  kF8E4M3FNUZ,
  kF8E5M2,
  kF8E5M2FNUZ,
  kF8E8M0,
  kF4E2M1,
  kOther,  // Not a tensor: a sequence, a map, an optional.
};

// A dimension: a number, a symbol, an expression over symbols, or unknown. A copy keeps all that
// graft knows of it, so a shape function should pass on its operands' dimensions as they are.
class Dim {
 public:
  Dim() = default;  // Unknown.
  // A negative size is unknown.
  template <std::integral T>
  Dim(T size) : size_(static_cast<int64_t>(size)) {}
  // Dimensions with the same symbol are equal.
  static Dim Symbol(std::string_view name);

  // Returns nothing unless it is a number.
  std::optional<int64_t> size() const { return size_ < 0 ? std::nullopt : std::optional(size_); }
  // Returns an empty string unless it is exactly one symbol.
  std::string symbol() const;
  // Returns a text such as "3", "batch", "2*seq + 1" or "?".
  std::string ToString() const;

 private:
  friend Bridge;
  int64_t size_ = -1;
  std::shared_ptr<const void> symbolic_;
};

// A stored integer q stands for (q - zero_point) * scale. With several scales and zero points,
// there is one of each for each index along `axis`.
struct Quantization {
  std::vector<double> scales = {};
  std::vector<int64_t> zero_points = {};
  int64_t axis = 0;
};

// What is known of a value before the model runs.
struct Type {
  DType dtype = DType::kUnknown;
  std::optional<std::vector<Dim>> shape = {};  // Nothing if even the rank is unknown.
  std::optional<Quantization> quantization = {};

  // Returns a type of known rank, as in `Type::Of(DType::kF32, {Dim::Symbol("batch"), 3})`.
  static Type Of(DType dtype, std::vector<Dim> shape) { return {dtype, std::move(shape)}; }

  // Returns the bytes that a tensor of this type takes, or nothing unless its dimensions are
  // numbers and its elements have a fixed size.
  std::optional<int64_t> ByteSize() const;
  // Returns a text such as "f32[batch, 3]".
  std::string ToString() const;
};

// Bounds on every element of a value, other than NaN.
struct Range {
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
};

// A dense row-major array, little-endian, with elements under 8 bits packed low bits first. It
// never changes. Copies share their data and keep it alive, so a tensor may outlive its model.
class Tensor {
 public:
  using Shape = std::vector<int64_t>;

  // Each of these fails unless there is just as much data as the shape needs.

  // Copies nothing. `owner` keeps `bytes` alive and unchanged; if it is null, the caller does.
  static absl::StatusOr<Tensor> View(DType dtype, Shape shape, std::string_view bytes,
                                     std::shared_ptr<const void> owner);
  static absl::StatusOr<Tensor> FromBytes(DType dtype, Shape shape, std::string bytes);
  static absl::StatusOr<Tensor> FromStrings(Shape shape, std::vector<std::string> strings);
  // These two convert to the numeric type `dtype`. They round to a float type, and fail where a
  // number overflows or loses a fraction.
  static absl::StatusOr<Tensor> FromDoubles(DType dtype, Shape shape,
                                            const std::vector<double>& elements);
  static absl::StatusOr<Tensor> FromInts(DType dtype, Shape shape,
                                         const std::vector<int64_t>& elements);

  // There is no empty tensor to leave behind, so moving copies.
  Tensor(const Tensor&) = default;
  Tensor& operator=(const Tensor&) = default;

  DType dtype() const;
  const Shape& shape() const;
  int64_t size() const;  // It counts elements.

  // These two last as long as the tensor or a copy of it. The bytes may lie at any alignment.
  std::string_view bytes() const;                // Empty for strings.
  std::span<const std::string> strings() const;  // Empty for all else.

  // These two return the elements, converted as by FromDoubles and FromInts.
  absl::StatusOr<std::vector<double>> ToDoubles() const;
  absl::StatusOr<std::vector<int64_t>> ToInts() const;

 private:
  friend Bridge;
  explicit Tensor(std::shared_ptr<const void> rep) : rep_(std::move(rep)) {}
  std::shared_ptr<const void> rep_;
};

}  // namespace graft_v1
