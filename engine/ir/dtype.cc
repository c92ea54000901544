#include "engine/ir/dtype.h"

#include <array>
#include <bit>
#include <cmath>

namespace graft {
namespace {

struct Entry {
  std::string_view name;
  int bits;
};

constexpr std::array<Entry, kDTypeCount> kTypes = {{
    {"UNKNOWN", 0}, {"BOOL", 8},     {"I8", 8},         {"I16", 16},   {"I32", 32},
    {"I64", 64},    {"U8", 8},       {"U16", 16},       {"U32", 32},   {"U64", 64},
    {"F16", 16},    {"BF16", 16},    {"F32", 32},       {"F64", 64},   {"STRING", 0},
    {"C64", 64},    {"C128", 128},   {"I4", 4},         {"U4", 4},     {"I2", 2},
    {"U2", 2},      {"F8E4M3FN", 8}, {"F8E4M3FNUZ", 8}, {"F8E5M2", 8}, {"F8E5M2FNUZ", 8},
    {"F8E8M0", 8},  {"F4E2M1", 4},   {"OTHER", 0},
}};

}  // namespace

int BitWidth(DType type) { return kTypes[static_cast<int>(type)].bits; }

std::string_view DTypeName(DType type) { return kTypes[static_cast<int>(type)].name; }

std::optional<DType> DTypeNamed(std::string_view name) {
  for (int i = 1; i < kDTypeCount; ++i) {
    if (name.ends_with(kTypes[i].name.back()) && kTypes[i].name == name)
      return static_cast<DType>(i);
  }
  return std::nullopt;
}

double RoundTo(DType type, double value) {
  if (type == DType::kF64) return value;
  if (type == DType::kF32) return static_cast<float>(value);
  return DecodeHalf(type, EncodeHalf(type, value));
}

double LargestFinite(DType type) {
  const int max_exponent = type == DType::kF16 ? 15 : type == DType::kF64 ? 1023 : 127;
  return std::ldexp(2 - Epsilon(type), max_exponent);
}

double Epsilon(DType type) {
  switch (type) {
    case DType::kF16:
      return 0x1p-10;
    case DType::kBF16:
      return 0x1p-7;
    case DType::kF32:
      return 0x1p-23;
    default:
      return 0x1p-52;
  }
}

uint16_t EncodeHalf(DType type, double value) {
  if (type == DType::kF16) return std::bit_cast<uint16_t>(static_cast<_Float16>(value));
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
  if (std::isnan(value)) return (bits >> 16) | 0x40;
  return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;  // To nearest, ties to even.
}

float DecodeHalf(DType type, uint16_t bits) {
  if (type == DType::kF16) return std::bit_cast<_Float16>(bits);
  return std::bit_cast<float>(uint32_t{bits} << 16);
}

bool Fits(DType type, int64_t value) {
  if (type == DType::kBool) return value == 0 || value == 1;
  const int bits = BitWidth(type);
  if (IsUnsigned(type)) return value >= 0 && (bits == 64 || value < (int64_t{1} << bits));
  if (bits == 64) return true;
  const int64_t limit = int64_t{1} << (bits - 1);
  return value >= -limit && value < limit;
}

}  // namespace graft
