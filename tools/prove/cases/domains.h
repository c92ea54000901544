// The values that a parameter takes in the cases of a proof.
#pragma once

#include <span>
#include <vector>

#include "tools/verify/op_knowledge.h"

namespace graft::prove {

inline constexpr DTypeSet kNumericTypes = DTypeBit(DType::kString) - DTypeBit(DType::kBool);

// Returns the numbers from `first` to `last`.
std::vector<int64_t> Between(int64_t first, int64_t last);

std::vector<DType> TypesIn(DTypeSet types);

// Returns the values of the argument `op.args[index]` if it is one integer, flag, element type,
// string or enum value. An integer is one of `numbers`, and an element type one of `types`.
std::vector<Datum> ValuesOf(const OpDef& op, int index, std::span<const int64_t> numbers,
                            DTypeSet types, verify::OpKnowledge& knowledge);

}  // namespace graft::prove
