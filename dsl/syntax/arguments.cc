#include "dsl/syntax/arguments.h"

namespace graft {

StaticType TypeOfArg(const ArgDef& arg) {
  switch (arg.kind) {
    case ArgKind::kInt:
      return types::kInt;
    case ArgKind::kFloat:
    case ArgKind::kNumber:
      return types::kNumber;
    case ArgKind::kBool:
      return types::kBool;
    case ArgKind::kString:
      return types::kString;
    case ArgKind::kDType:
      return types::kDType;
    case ArgKind::kEnum:
      return types::kEnum;
    case ArgKind::kInts:
      return types::kInts;
    case ArgKind::kFloats:
      return StaticType::ListOf(types::kNumber);
    case ArgKind::kStrings:
      return StaticType::ListOf(types::kString);
    case ArgKind::kTensor:
      return types::kTensor;
    case ArgKind::kAny:
      return types::kAny.Without(types::kValue | types::kNode | types::kTensor | types::kRange);
    case ArgKind::kGraph:
      return StaticType::Of(Datum::Kind::kRegion);
    case ArgKind::kOpaque:
      break;
  }
  return StaticType::Of(Datum::Kind::kOpaque);
}

std::string NoSuchArg(const OpDef& op, std::string_view name) {
  std::vector<std::string_view> names;
  for (const ArgDef& arg : op.args) names.push_back(arg.name);
  const std::string suggestion = Suggestion(name, names);
  return Cat(op.name, " has no parameter `", name, '`',
             !suggestion.empty() || names.empty() ? suggestion : Cat("; it has ", Join(names)));
}

std::string TooManyOperands(const OpDef& op, size_t count) {
  const auto operands = std::span(op.args).first(op.num_operands);
  const bool exact = std::ranges::none_of(operands, &ArgDef::optional);
  const std::string names = Join(operands, ", ", [](const ArgDef& arg) { return arg.name; });
  return Cat(op.name, " takes ", exact ? "" : "at most ", Plural(operands.size(), "operand"),
             names.empty() ? "" : Cat(" (", names, ')'), ", not ", count);
}

}  // namespace graft
