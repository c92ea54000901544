#include "engine/ir/dialect.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/ir/op_hooks.h"

namespace graft {
namespace {

using Kind = Datum::Kind;

// Files store float parameters in 32 bits, so graphs hold them so rounded, whatever their source.
std::optional<Datum> AsFloat(const Datum& datum) {
  if (!datum.is_number()) return std::nullopt;
  const double rounded = RoundTo(DType::kF32, datum.as_double());
  if (std::isinf(rounded) && !std::isinf(datum.as_double())) return std::nullopt;
  return Datum::Float(rounded);
}

std::optional<Datum> AsInt(const Datum& datum) {
  if (datum.Is(Kind::kInt)) return datum;
  if (!datum.Is(Kind::kFloat)) return std::nullopt;
  const double value = datum.as_double();
  if (value != std::floor(value) || std::abs(value) > 0x1p53) return std::nullopt;
  return Datum::Int(static_cast<int64_t>(value));
}

std::optional<Datum> AsScalar(ArgKind kind, const EnumDef* enumeration, const Datum& datum) {
  const auto when = [&datum](bool fits) { return fits ? std::optional(datum) : std::nullopt; };
  if (datum.Is(Kind::kList) && datum.list().size() == 1)
    return AsScalar(kind, enumeration, datum.list()[0]);
  switch (kind) {
    case ArgKind::kInt:
      return AsInt(datum);
    case ArgKind::kFloat:
      return AsFloat(datum);
    case ArgKind::kNumber:
      return when(datum.is_number() || datum.Is(Kind::kBool));
    case ArgKind::kBool:
      return when(datum.Is(Kind::kBool));
    case ArgKind::kString:
      return when(datum.Is(Kind::kString));
    case ArgKind::kDType:
      return when(datum.Is(Kind::kDType));
    case ArgKind::kEnum:
      return when(datum.Is(Kind::kEnum) &&
                  std::ranges::count(enumeration->values, datum.text()) > 0);
    default:
      return std::nullopt;
  }
}

std::optional<Datum> AsList(ArgKind element, const Datum& datum) {
  if (!datum.Is(Kind::kList)) return std::nullopt;
  const auto is_int = [](const Datum& item) { return item.Is(Kind::kInt); };
  if (element == ArgKind::kInt && std::ranges::all_of(datum.list(), is_int)) return datum;
  Datum::List items;
  for (const Datum& item : datum.list()) {
    auto converted = item.Is(Kind::kList) ? std::nullopt : AsScalar(element, nullptr, item);
    if (!converted) return std::nullopt;
    items.push_back(*std::move(converted));
  }
  return Datum::Of(std::move(items));
}

// Whether `datum` is made only of what a file can store.
bool IsPlain(const Datum& datum) {
  if (datum.Is(Kind::kList)) return std::ranges::all_of(datum.list(), IsPlain);
  return datum.is_number() || datum.Is(Kind::kBool) || datum.Is(Kind::kString) ||
         datum.Is(Kind::kEnum) || datum.Is(Kind::kDType);
}

std::optional<Datum> Coerce(const ArgDef& arg, const Datum& datum) {
  if (arg.kind == ArgKind::kTensor) {
    if (datum.Is(Kind::kTensor) && datum.natural_dtype() == datum.tensor().dtype()) return datum;
    if (!datum.Is(Kind::kTensor)) return std::nullopt;
    auto narrowed = ConvertExactly(datum.tensor(), datum.natural_dtype());
    return narrowed.ok() ? std::optional(Datum::Of(*std::move(narrowed))) : std::nullopt;
  }
  if (datum.Is(Kind::kTensor)) return Coerce(arg, ToNested(datum.tensor()));
  switch (arg.kind) {
    case ArgKind::kAny:
      return IsPlain(datum) ? std::optional(datum) : std::nullopt;
    case ArgKind::kInts:
      return AsList(ArgKind::kInt, datum);
    case ArgKind::kFloats:
      return AsList(ArgKind::kFloat, datum);
    case ArgKind::kStrings:
      return AsList(ArgKind::kString, datum);
    case ArgKind::kGraph:
      return datum.Is(Kind::kRegion) ? std::optional(datum) : std::nullopt;
    default:
      return AsScalar(arg.kind, arg.enumeration, datum);
  }
}

}  // namespace

std::string_view ArgKindName(ArgKind kind) {
  static constexpr std::array<std::string_view, 14> kNames = {
      "any",  "int",  "float",  "number",  "bool",   "string", "dtype",
      "enum", "ints", "floats", "strings", "tensor", "graph",  "opaque"};
  return kNames[static_cast<int>(kind)];
}

DTypeSet TypeVar::In(int version) const {
  DTypeSet types = 0;
  for (const Member& member : members) {
    if (member.versions.Has(version)) types |= member.types;
  }
  return types;
}

bool OpDef::infers_shape() const {
  return (hooks != nullptr && hooks->infer) || result_shape != nullptr || meaning != nullptr;
}

const ArgDef* OpDef::OperandAt(int i) const {
  if (i < num_operands) return &args[i];
  return is_variadic() ? &args[num_operands - 1] : nullptr;
}

const ResultDef* OpDef::ResultAt(int i) const {
  if (i < results.size()) return &results[i];
  return !results.empty() && results.back().variadic ? &results.back() : nullptr;
}

int OpDef::FindArg(std::string_view arg_name) const {
  // Names of one length mostly differ in their first letter, which saves a call to compare them.
  for (const ArgDef& arg : args) {
    if (arg.name.size() != arg_name.size() || (!arg_name.empty() && arg.name[0] != arg_name[0]))
      continue;
    if (arg_name.size() == 1 || arg.name == arg_name) return static_cast<int>(&arg - args.data());
  }
  return -1;
}

std::string OpDef::QualifiedName() const {
  const std::string& prefix = dialect != nullptr ? dialect->name : domain;
  return prefix.empty() ? name : Cat(prefix, '.', name);
}

const OpDef* Dialect::FindOp(std::string_view op_name) const {
  const auto found = ops_by_name.find(op_name);
  return found == ops_by_name.end() ? nullptr : found->second;
}

const OpDef* Dialect::FindOp(std::string_view op_name, int version) const {
  const OpDef* op = FindOp(op_name);
  return op != nullptr && Declares(*op, version) ? op : nullptr;
}

Dialect& Catalog::AddDialect(std::string name) {
  Dialect& dialect = dialects_.emplace_back();
  dialect.name = std::move(name);
  return dialect;
}

OpDef& Catalog::AddOp(Dialect& dialect, std::string name) {
  OpDef& op = ops_.emplace_back();
  op.id = static_cast<int>(ops_.size());
  op.dialect = &dialect;
  op.name = std::move(name);
  dialect.ops.push_back(&op);
  dialect.ops_by_name[op.name] = &op;
  return op;
}

const Dialect* Catalog::FindDialect(std::string_view name) const {
  const auto found = std::ranges::find(dialects_.rbegin(), dialects_.rend(), name, &Dialect::name);
  return found == dialects_.rend() ? nullptr : &*found;
}

const Dialect* Catalog::FindDomain(std::string_view domain) const {
  // A vendor's dialect that is hidden by name gives up its domain too, since text could not name
  // its operators.
  const auto found = std::find_if(dialects_.rbegin(), dialects_.rend(), [&](const Dialect& each) {
    return each.domain == domain && (domain.empty() || FindDialect(each.name) == &each);
  });
  return found == dialects_.rend() ? nullptr : &*found;
}

absl::StatusOr<Datum> CoerceArg(const ArgDef& arg, const Datum& datum) {
  if (datum.is_none() || datum.Is(Kind::kOpaque)) return datum;
  if (auto coerced = Coerce(arg, datum)) return *std::move(coerced);
  const std::string wanted = arg.kind == ArgKind::kEnum
                                 ? Cat("one of ", Join(arg.enumeration->values))
                                 : std::string(ArgKindName(arg.kind));
  return Invalid('`', arg.name, "` takes ", wanted, ", not ", datum.ToString());
}

ArgKind ArgKindOf(const Datum& datum) {
  const auto all = [&datum](Kind kind) {
    return std::ranges::all_of(datum.list(), [kind](const Datum& item) { return item.Is(kind); });
  };
  switch (datum.kind()) {
    case Kind::kBool:
      return ArgKind::kBool;
    case Kind::kInt:
      return ArgKind::kInt;
    case Kind::kFloat:
      return ArgKind::kFloat;
    case Kind::kString:
      return ArgKind::kString;
    case Kind::kDType:
      return ArgKind::kDType;
    case Kind::kTensor:
      return ArgKind::kTensor;
    case Kind::kRegion:
      return ArgKind::kGraph;
    case Kind::kOpaque:
      return ArgKind::kOpaque;
    case Kind::kList:
      if (all(Kind::kInt)) return ArgKind::kInts;
      if (all(Kind::kString)) return ArgKind::kStrings;
      return std::ranges::all_of(datum.list(), &Datum::is_number) ? ArgKind::kFloats
                                                                  : ArgKind::kAny;
    default:
      return ArgKind::kAny;
  }
}

absl::Status CheckArity(const OpDef& op, int version, std::span<const ValueId> operands,
                        std::span<const Datum> params, int num_outputs) {
  const auto too_old = [&](std::string_view what) {
    return Invalid(op.name, " has no `", what, "` in opset ", version);
  };
  if (!op.versions.Has(version)) return Invalid("there is no ", op.name, " in opset ", version);
  if (operands.size() > op.num_operands && !op.is_variadic()) {
    return Invalid(op.name, " takes at most ", Plural(op.num_operands, "operand"), ", not ",
                   operands.size());
  }
  for (int i = 0; i < op.args.size(); ++i) {
    const ArgDef& arg = op.args[i];
    const bool given = i < op.num_operands ? i < operands.size() && operands[i]
                                           : !params[i - op.num_operands].is_none();
    if (given && !arg.versions.Has(version)) return too_old(arg.name);
    if (!given && !arg.optional && arg.versions.Has(version)) {
      return Invalid(op.name, " needs `", arg.name, '`');
    }
  }
  if (op.is_variadic() && !op.args[op.num_operands - 1].optional) {
    for (size_t i = op.num_operands; i < operands.size(); ++i) {
      if (!operands[i]) return Invalid("an operand of ", op.name, " is absent");
    }
  }
  if (num_outputs > 0 && op.ResultAt(num_outputs - 1) == nullptr) {
    return Invalid(op.name, " has at most ", Plural(op.results.size(), "output"), ", not ",
                   num_outputs);
  }
  for (int i = 0; i < op.results.size(); ++i) {
    const ResultDef& result = op.results[i];
    if (i < num_outputs && !result.versions.Has(version)) return too_old(result.name);
    if (i >= num_outputs && !result.optional && result.versions.Has(version)) {
      return Invalid(op.name, " has more than ", Plural(num_outputs, "output"));
    }
  }
  return absl::OkStatus();
}

}  // namespace graft
