#include "tools/prove/cases/domains.h"

#include <numeric>

#include "engine/program/expr.h"

namespace graft::prove {
namespace {

// Dialects declare flags as integers. These words tell the counts that also start at 0 or 1.
bool IsFlag(const ArgDef& arg) {
  const Datum* usual = arg.default_value != nullptr ? arg.default_value->literal() : nullptr;
  if (usual == nullptr || arg.axis_rank != nullptr ||
      (*usual != Datum::Int(0) && *usual != Datum::Int(1)))
    return false;
  for (const std::string_view word : {"stride", "dilation", "group", "size", "multiplier", "_dim",
                                      "mask", "axis", "start", "heads", "mode"}) {
    if (arg.name.find(word) != std::string::npos && arg.name != "ceil_mode" &&
        arg.name != "training_mode")
      return false;
  }
  return arg.name.size() > 1;
}

}  // namespace

std::vector<int64_t> Between(int64_t first, int64_t last) {
  std::vector<int64_t> numbers(last - first + 1);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

std::vector<DType> TypesIn(DTypeSet types) {
  std::vector<DType> list;
  for (int i = 0; i < kDTypeCount; ++i) {
    if ((types & DTypeBit(static_cast<DType>(i))) != 0) list.push_back(static_cast<DType>(i));
  }
  return list;
}

std::vector<Datum> ValuesOf(const OpDef& op, int index, std::span<const int64_t> numbers,
                            DTypeSet types, verify::OpKnowledge& knowledge) {
  const ArgDef& arg = op.args[index];
  std::vector<Datum> values;
  if (arg.kind == ArgKind::kBool) return {Datum::Bool(false), Datum::Bool(true)};
  if (arg.kind == ArgKind::kInt && IsFlag(arg)) return {Datum::Int(0), Datum::Int(1)};
  if (arg.kind == ArgKind::kInt) {
    for (const int64_t number : numbers) values.push_back(Datum::Int(number));
  } else if (arg.kind == ArgKind::kDType) {
    for (const DType dtype : TypesIn(types)) values.push_back(Datum::Of(dtype));
  } else if (arg.kind == ArgKind::kEnum) {
    for (const std::string& name : arg.enumeration->values) values.push_back(Datum::Enum(name));
  } else if (arg.kind == ArgKind::kString) {
    for (const std::string& text : knowledge.Strings(op, index))
      values.push_back(Datum::String(text));
  }
  return values;
}

}  // namespace graft::prove
