// The options of builtin operators.
#include "formats/tflite/options.h"

#include <algorithm>
#include <bit>

#include "engine/program/expr.h"

namespace graft::tflite {
namespace {

using Kind = Datum::Kind;

// The one enum value whose number is not its position.
constexpr std::string_view kShuffled = "SHUFFLED16x1FLOAT32";
constexpr int kShuffledNumber = 127;

int64_t EnumNumber(const ArgDef& arg, std::string_view name) {
  const std::vector<std::string>& values = arg.enumeration->values;
  return name == kShuffled ? kShuffledNumber : std::ranges::find(values, name) - values.begin();
}

// Unknown if the number stands for nothing.
Datum ReadNumber(int64_t number, const ArgDef& arg, TfliteFlavor flavor) {
  switch (arg.kind) {
    case ArgKind::kBool:
      return Datum::Bool(number != 0);
    case ArgKind::kFloat:
      return Datum::Float(std::bit_cast<float>(static_cast<int32_t>(number)));
    case ArgKind::kDType:
      if (DTypeOf(number, flavor) != DType::kOther) return Datum::Of(DTypeOf(number, flavor));
      break;
    case ArgKind::kEnum:
      for (const std::string& name : arg.enumeration->values) {
        if (EnumNumber(arg, name) == number && HasEnumValue(flavor, name)) return Datum::Enum(name);
      }
      break;
    default:
      return Datum::Int(number);
  }
  return Datum::Unknown("the option has a value that is not declared");
}

template <typename T, typename Make>
Datum ReadList(const Record& options, int slot, Make make) {
  Datum::List items;
  for (const T item : options.numbers<T>(slot)) items.push_back(make(item));
  return Datum::Of(std::move(items));
}

Datum ReadVector(const Record& options, int slot, const ArgDef& arg) {
  if (!options.has(slot)) return {};
  if (arg.kind == ArgKind::kString) return Datum::String(std::string(options.bytes(slot)));
  const char code = options[slot].code;
  if (code == 'F') return ReadList<float>(options, slot, Datum::Float);
  if (code == 'L') return ReadList<int64_t>(options, slot, Datum::Int);
  return code == 'I' ? ReadList<int32_t>(options, slot, Datum::Int)
                     : ReadList<uint8_t>(options, slot, Datum::Int);
}

absl::Status CheckFits(int64_t number, char code) {
  const int width = WidthOf(code);
  return width == 8 || Fits(width == 4 ? DType::kI32 : DType::kI8, number)
             ? absl::OkStatus()
             : Invalid(number, " is out of range");
}

absl::StatusOr<int64_t> NumberOf(const Datum& datum, const ArgDef& arg, TfliteFlavor flavor) {
  if (arg.kind == ArgKind::kFloat)
    return std::bit_cast<int32_t>(static_cast<float>(datum.as_double()));
  if (arg.kind == ArgKind::kDType) return CodeOf(datum.dtype(), flavor);
  if (arg.kind != ArgKind::kEnum) return datum.as_int();
  if (!HasEnumValue(flavor, datum.text())) return Invalid("only Circle has ", datum.text());
  return EnumNumber(arg, datum.text());
}

absl::Status WriteOption(const Datum& datum, const ArgDef& arg, char code, int slot,
                         TfliteFlavor flavor, Record& options) {
  if (datum.is_unknown()) return Invalid(datum.text());
  if (datum.Is(Kind::kString)) {
    options.SetBytes(slot, code, std::string(datum.text()));
    return absl::OkStatus();
  }
  std::string bytes;
  int64_t number = 0;
  const ArgDef element = {.kind = code == 'F' ? ArgKind::kFloat : ArgKind::kInt};
  const bool is_list = datum.Is(Kind::kList);
  for (const Datum& item : is_list ? std::span(datum.list()) : std::span(&datum, 1)) {
    GRAFT_ASSIGN(number, NumberOf(item, is_list ? element : arg, flavor));
    GRAFT_TRY(CheckFits(number, code));
    bytes.append(reinterpret_cast<const char*>(&number), WidthOf(code));
  }
  is_list ? options.SetBytes(slot, code, std::move(bytes)) : options.SetNumber(slot, code, number);
  return absl::OkStatus();
}

}  // namespace

bool HasEnumValue(TfliteFlavor flavor, std::string_view name) {
  return name != kShuffled || flavor == TfliteFlavor::kCircle;
}

std::optional<std::vector<Datum>> ReadOptions(const Record& entry, const Builtin& builtin,
                                              const OpDef& op, TfliteFlavor flavor) {
  const int tag = static_cast<uint8_t>(entry.number(builtin.tag_slot()));
  if (!builtin.fields.empty() && tag != 0 && tag != std::abs(builtin.tag)) return std::nullopt;
  // Without the table the runtime takes every option for zero, whatever the schema's default.
  const bool has_table = entry.has(builtin.tag_slot() + 1);
  const Record& options = entry.table(builtin.tag_slot() + 1);
  for (size_t slot = builtin.fields.size(); slot < builtin.all_fields.size(); ++slot) {
    if (!options.bytes(static_cast<int>(slot)).empty()) return std::nullopt;
  }
  std::vector<Datum> params;
  for (int slot = 0; slot < builtin.fields.size(); ++slot) {
    const char code = builtin.fields[slot];
    if (code == '-') continue;
    if (params.size() == op.num_params()) return std::nullopt;
    const ArgDef& arg = op.param(static_cast<int>(params.size()));
    const bool is_one = has_table && !options.has(slot) && (code == 'y' || code == 'j');
    const Datum datum = IsNumber(code) ? ReadNumber(is_one ? 1 : options.number(slot), arg, flavor)
                                       : ReadVector(options, slot, arg);
    if (datum.is_unknown()) return std::nullopt;
    const Expr* usual = arg.default_value;
    const bool is_usual =
        usual != nullptr && usual->kind == Expr::Kind::kLiteral && usual->literal == datum;
    params.push_back(is_usual ? Datum() : datum);
  }
  if (params.size() != op.num_params()) return std::nullopt;
  return params;
}

absl::Status WriteOptions(std::span<const Datum> params, const Builtin& builtin, const OpDef& op,
                          TfliteFlavor flavor, Record& entry) {
  if (params.size() != builtin.fields.size() - std::ranges::count(builtin.fields, '-'))
    return Invalid("its parameters are not the options of the builtin operator");
  if (builtin.tag == 0) return absl::OkStatus();
  Record options;
  for (int slot = 0, i = 0; slot < builtin.fields.size(); ++slot) {
    if (builtin.fields[slot] == '-') continue;
    const ArgDef& arg = op.param(i);
    if (const Datum& datum = params[i++]; !datum.is_none()) {
      GRAFT_TRY(InContext(arg.name,
                          WriteOption(datum, arg, builtin.fields[slot], slot, flavor, options)));
    }
  }
  entry.SetNumber(builtin.tag_slot(), 'b', std::abs(builtin.tag));
  entry.SetTable(builtin.tag_slot() + 1, std::move(options));
  return absl::OkStatus();
}

}  // namespace graft::tflite
