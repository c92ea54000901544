// The values that parameters hold and that expressions compute.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/ids.h"
#include "engine/ir/dim.h"
#include "engine/ir/dtype.h"
#include "engine/ir/tensor.h"

namespace graft {

// A datum is immutable and cheap to copy. Each accessor requires its kind.
class Datum {
 public:
  enum class Kind : uint8_t {
    kNone,     // An absent parameter or operand.
    kUnknown,  // A fact that is missing. The text says which.
    kBool,
    kInt,
    kFloat,
    kDim,  // A symbolic integer. One that is a number is a kInt.
    kString,
    kEnum,
    kDType,
    kList,
    kTensor,
    kValue,
    kNode,
    kRegion,  // A subgraph, as a parameter.
    kRange,
    kOpaque,  // A parameter that only its format can read, such as a reference to a caller's.
  };
  using List = std::vector<Datum>;

  Datum() = default;
  // `why` must be a literal, which costs nothing; UnknownBecause takes any text.
  static Datum Unknown(const char* why);
  static Datum UnknownBecause(std::string why);
  static Datum Bool(bool value) { return {Kind::kBool, value}; }
  static Datum Int(int64_t value) { return {Kind::kInt, value}; }
  static Datum Float(double value) { return {Kind::kFloat, std::bit_cast<int64_t>(value)}; }
  // Returns a float as a rule spells it, which also equals what a narrower type rounds it to.
  static Datum Decimal(double value);
  static Datum String(std::string text) { return Text(Kind::kString, std::move(text)); }
  static Datum Enum(std::string name) { return Text(Kind::kEnum, std::move(name)); }
  static Datum Opaque(std::string bytes) { return Text(Kind::kOpaque, std::move(bytes)); }
  static Datum Of(const Dim& dim);
  static Datum Of(DType dtype) { return {Kind::kDType, static_cast<int64_t>(dtype)}; }
  static Datum Of(List items);
  static Datum Of(ValueId value) { return value ? Datum(Kind::kValue, value.index) : Datum(); }
  static Datum Of(NodeId node) { return {Kind::kNode, node.index}; }
  static Datum Of(RegionId region) { return {Kind::kRegion, region.index}; }
  static Datum Of(Range range);
  // `source` is the graph's constant that the tensor is, if any.
  static Datum Of(Tensor tensor, ValueId source = {});
  // Returns the result of arithmetic, held wider than the `natural` type of the constants it came
  // from.
  static Datum Widened(Tensor tensor, DType natural);
  // Returns stored integers that are no constant of the graph yet, with what they stand for.
  static Datum Quantized(Tensor stored, Quantization quantization);
  static Datum Ints(std::span<const int64_t> numbers);
  static Datum Of(const Dims& dims);

  Kind kind() const { return kind_; }
  bool Is(Kind kind) const { return kind_ == kind; }
  bool is_none() const { return kind_ == Kind::kNone; }
  bool is_unknown() const { return kind_ == Kind::kUnknown; }
  bool is_number() const { return kind_ == Kind::kInt || kind_ == Kind::kFloat; }
  bool is_decimal() const { return kind_ == Kind::kFloat && natural_ != DType::kUnknown; }
  bool is_true() const { return kind_ == Kind::kBool && bits_ != 0; }
  bool is_false() const { return kind_ == Kind::kBool && bits_ == 0; }

  int64_t as_int() const { return bits_; }  // Needs a kInt or kBool.
  double as_double() const {                // Needs a kFloat, kInt or kBool.
    return kind_ == Kind::kFloat ? std::bit_cast<double>(bits_) : static_cast<double>(bits_);
  }
  Dim dim() const { return kind_ == Kind::kDim ? Held<Dim>() : Dim(bits_); }  // Also for kInt.
  std::string_view text() const;  // Needs a kString, kEnum, kOpaque or kUnknown.
  DType dtype() const { return static_cast<DType>(bits_); }
  const List& list() const { return Held<List>(); }
  const Tensor& tensor() const { return Held<Tensor>(); }
  // Returns what Quantized() was given, or null. A constant of the graph has its own in its type.
  const Quantization* quantization() const;
  DType natural_dtype() const { return natural_; }  // Needs a kTensor.
  ValueId value() const { return ValueId(bits_); }  // A kTensor gives its source.
  NodeId node() const { return NodeId(bits_); }
  RegionId region() const { return RegionId(bits_); }
  Range range() const { return Held<Range>(); }

  // Returns whether this is a parameter that cannot be put in its usual form while a rank is
  // unknown: a `none` whose default needs the rank, or a negative axis. It can be passed on, but
  // few things are known of it.
  bool unresolved() const { return unresolved_; }
  Datum AsUnresolved() const;

  // Returns the numbers of a list of kInt; otherwise nothing.
  std::optional<std::vector<int64_t>> ToInts() const;

  // Two are equal if they have the same kind and content, bit for bit.
  bool operator==(const Datum& other) const;
  uint64_t Hash() const;

  // Returns the datum roughly as a rule would spell it, for messages.
  std::string ToString() const;

 private:
  Datum(Kind kind, int64_t bits, std::shared_ptr<const void> held = nullptr)
      : kind_(kind), bits_(bits), held_(std::move(held)) {}
  static Datum Text(Kind kind, std::string text);
  template <typename T>
  const T& Held() const {
    return *static_cast<const T*>(held_.get());
  }

  Kind kind_ = Kind::kNone;
  bool unresolved_ = false;
  bool quantized_ = false;
  DType natural_ = DType::kUnknown;
  int64_t bits_ = 0;
  std::shared_ptr<const void> held_;
};

// Returns the i-th element as a number, a boolean or a string; unknown if it cannot be one.
Datum ElementOf(const Tensor& tensor, int64_t i);

// Returns a tensor as a number, a boolean, a string, or nested lists of them. It is unknown for
// element types without arithmetic.
Datum ToNested(const Tensor& tensor);

// Returns a number, a boolean, a string or nested lists as a tensor, with elements of BOOL, I64,
// F64 or STRING. Fails for ragged lists and symbols.
absl::StatusOr<Tensor> ToTensor(const Datum& datum);

}  // namespace graft
