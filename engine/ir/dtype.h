// Element types.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace graft {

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
  // The rest are stored and moved, but have no arithmetic in the engine.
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
inline constexpr int kDTypeCount = static_cast<int>(DType::kOther) + 1;

constexpr bool IsSigned(DType t) { return t >= DType::kI8 && t <= DType::kI64; }
constexpr bool IsUnsigned(DType t) { return t >= DType::kU8 && t <= DType::kU64; }
constexpr bool IsInteger(DType t) { return IsSigned(t) || IsUnsigned(t); }
constexpr bool IsFloat(DType t) { return t >= DType::kF16 && t <= DType::kF64; }
// Returns whether Tensor::GetDouble and its kin can read the type.
constexpr bool IsNumeric(DType t) { return t >= DType::kBool && t <= DType::kF64; }

// Returns the bits of one element, or 0 for kUnknown, kString and kOther.
int BitWidth(DType type);

// Returns the name as rules spell it: "F32". Graph text spells it in lower case.
std::string_view DTypeName(DType type);
std::optional<DType> DTypeNamed(std::string_view name);

// A set of element types, one bit each.
using DTypeSet = uint64_t;
constexpr DTypeSet DTypeBit(DType type) { return DTypeSet{1} << static_cast<int>(type); }

// Returns `value` rounded to the nearest that the float type `type` holds.
double RoundTo(DType type, double value);

// Returns the distance from 1 to the next value of the float type `type`.
double Epsilon(DType type);
// Returns the largest finite value of the float type `type`.
double LargestFinite(DType type);

// These convert between floats and the bits of kF16 or kBF16.
uint16_t EncodeHalf(DType type, double value);
float DecodeHalf(DType type, uint16_t bits);

// Returns whether the integer or boolean type `type` holds `value`.
bool Fits(DType type, int64_t value);

}  // namespace graft
